"""Which pixels to label next."""

from collections.abc import Sequence

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.compute.threads import single_threaded_blas
from hsi_rvm.errors import HsiRvmError
from hsi_rvm.io.cubes.cube import Cube
from hsi_rvm.io.cubes.patches import sample_patches
from hsi_rvm.io.labels.formats import read_files
from hsi_rvm.io.labels.labels import LabelFile, LabelRequest
from hsi_rvm.io.opening import as_image, open_cube, with_mask
from hsi_rvm.io.sources import FilePath, Source, listed
from hsi_rvm.keywords import checks_keywords
from hsi_rvm.learn.querying import most_useful
from hsi_rvm.model.matched import MatchedModel
from hsi_rvm.model.model import Model
from hsi_rvm.model.store import as_model
from hsi_rvm.samples import Samples
from hsi_rvm.tasks.commands import require_suggestions
from hsi_rvm.workflows.point_files import PointFiles

MOST = 1000
_CANDIDATES = 20_000  # pixels with data


def _candidates(cube: Cube, known: list[LabelFile], rng: np.random.Generator) -> Samples:
    """Random unlabelled pixels that the cube's mask keeps."""
    sample = sample_patches(cube, 4)
    live_share = max(sample.live.sum() / sample.looked_at, 0.05)
    area = cube.grid.whole.size
    count = min(int(_CANDIDATES / live_share), area)
    flat = np.sort(rng.choice(area, count, replace=False))
    drawn = Samples.at(*np.divmod(flat, cube.grid.cols))
    for file in known:
        drawn = drawn.take(~np.isin(drawn.keys, file.samples.keys))
    if cube.mask is None:
        return drawn
    return drawn.take(cube.mask.keeps_at(drawn.row, drawn.col))


def _best(
    matched: MatchedModel, candidates: Samples, n: int, rng: np.random.Generator, jobs: int | None
) -> dict[str, Array]:
    nothing = HsiRvmError(f"{matched.cube.name} has no unlabelled pixel with data. Check the mask.")
    if not len(candidates):
        raise nothing
    predictor = matched.predictor
    valid, planes = matched.scene.predictions_at(predictor, candidates, jobs)
    if not valid.any():
        raise nothing
    inputs = planes["inputs"][:, valid].T
    probabilities = planes["probabilities"][:, valid].T
    labelled = predictor.head.all_experts[-1].prototypes.vectors
    best = most_useful(inputs, probabilities, labelled, n, rng)
    chosen = candidates.take(np.flatnonzero(valid)[best])
    names = np.array(list(predictor.legend.names.values()), object)
    return {
        "row": chosen.row.astype(int),
        "col": chosen.col.astype(int),
        "predicted": names[probabilities[best].argmax(axis=1)],
        "confidence": probabilities[best].max(axis=1).astype(float).round(3),
    }


@checks_keywords
def suggest(
    cube: Source,
    model: Model | FilePath = "run",
    n: int = 20,
    output: FilePath | None = None,
    *,
    labels: Source | Sequence[Source] = (),
    label_field: str | None = None,
    page: FilePath | None = None,
    layer: Source | Sequence[Source] = (),
    mask: Source | None = None,
    nodata: float | None = None,
    white: Source | None = None,
    dark: Source | None = None,
    keep_clouds: bool = False,
    gain: float | None = None,
    align: bool = True,
    force: bool = False,
    seed: int = 0,
    jobs: int | None = None,
    overwrite: bool = False,
) -> dict[str, Array]:
    """Find the most useful pixels to label next.

    Parameters
    ----------
    cube : path, array (rows, cols, bands), xarray object or Cube
        Where to look.
    model : Model or path
        A model of classes, its file, or the folder that `train` wrote.
    n : int
        How many pixels.
    output : path, optional
        A .gpkg or .csv file for the points, with an empty field "class" to fill in.
    labels : path, array (rows, cols), GeoDataFrame, or a list of them
        The labels so far, whose pixels are never suggested.
    label_field : str, optional
        The field of those labels that holds their class.
    page : path, optional
        An HTML file on which to label the points.
    layer : raster or list of rasters
        Each extra layer that the model was trained with.
    mask : raster (rows, cols) or polygons, optional
        Pixels where it is 0, or outside the polygons, are never suggested.
    nodata : float, optional
        The stored value that means no data, in place of the file's own.
    white, dark : raster (lines, cols, bands), optional
        A laboratory scan's references, which turn it into reflectance.
    keep_clouds : bool
        Do not mask by the product's cloud flags.
    gain : float, optional
        Multiply the cube by this to reach the model's units, and skip the check of units.
    align : bool
        Correct a cube whose radiometry differs from the training scene's.
    force : bool
        Use even a cube that the model does not recognise.
    seed : int
        Of the random draw of candidates.
    jobs : int, optional
        Threads. The default is all cores.
    overwrite : bool
        Replace earlier files.

    Returns
    -------
    dict of arrays (n,)
        "row", "col", "predicted" and "confidence", with the most useful pixel first.
    """
    if not 1 <= n <= MOST:
        raise HsiRvmError(f"n is {n}. Ask for 1 to {MOST} pixels at a time.")
    fitted, model_files = as_model(model)
    require_suggestions(fitted)
    opened = open_cube(
        cube, white=white, dark=dark, keep_clouds=keep_clouds, nodata=nodata, layer=layer
    )
    image = as_image(opened, "Classify it, and label its least sure rows.")
    masked = with_mask(image, mask)
    request = LabelRequest(label_field, named_ids=frozenset(fitted.legend.ids))
    known = read_files(listed(labels), image, request)
    inputs = [*model_files, *masked.files, *(path for file in known for path in file.files)]
    files = PointFiles.checked(output, page, n, inputs, overwrite)

    rng = np.random.default_rng(seed)
    with single_threaded_blas():
        # The mask limits where to ask. The context still sees past it, as it did in training.
        matched = fitted.matcher(gain, align, force).to_cube(image)
        table = _best(matched, _candidates(masked, known, rng), n, rng, jobs)
    files.write(table, "suggestions", image.grid, image, fitted.names)
    return table
