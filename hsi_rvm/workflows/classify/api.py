"""`classify` and `predict`, and their keywords."""

from collections.abc import Sequence

from hsi_rvm import limits
from hsi_rvm.errors import HsiRvmError
from hsi_rvm.io.sources import FilePath, Source
from hsi_rvm.keywords import checks_keywords
from hsi_rvm.model.model import Model
from hsi_rvm.model.store import as_model
from hsi_rvm.progress import Progress, silent
from hsi_rvm.tasks.commands import require_classes, require_values
from hsi_rvm.workflows.classify.application import Application
from hsi_rvm.workflows.classify.provenance import MapSettings
from hsi_rvm.workflows.classify.results import Classified, Predicted
from hsi_rvm.workflows.classify.workers import Resources


@checks_keywords
def classify(
    cube: Source,
    model: Model | FilePath = "run",
    output: FilePath | None = None,
    *,
    probabilities: FilePath | bool = False,
    confidence: FilePath | bool = False,
    novelty: FilePath | bool = False,
    max_novelty: float | None = None,
    min_confidence: float = 0.0,
    min_area: int = 0,
    layer: Source | Sequence[Source] = (),
    mask: Source | None = None,
    nodata: float | None = None,
    white: Source | None = None,
    dark: Source | None = None,
    keep_clouds: bool = False,
    gain: float | None = None,
    align: bool = True,
    force: bool = False,
    jobs: int | None = None,
    memory: int = limits.DEFAULT_MEGABYTES,
    scheduler: str | None = None,
    overwrite: bool = False,
    progress: Progress | None = None,
) -> Classified:
    """Give each pixel of a cube its class.

    Parameters
    ----------
    cube : path, array (rows, cols, bands) or (samples, bands), xarray object or Cube
        A library or a table of spectra will do too.
    model : Model or path
        A model of classes, its file, or the folder that `train` wrote.
    output : path, optional
        A .tif, .hdr, .mat or .png map, .gpkg polygons, or a .csv for a table. Without it, the map
        is returned.
    probabilities : path or bool
        A file for each class's probability, or True to return (rows, cols, classes).
    confidence : path or bool
        A file for the probability that the mapped class is right, or True to return (rows, cols).
    novelty : path or bool
        A file for how unlike every label a pixel is, or True to return (rows, cols). 1 is the edge
        of the area of applicability.
    max_novelty : float, optional
        More novel pixels stay unclassified. The default is 3, or inf for a model of format 1 or
        2, which classifies every pixel.
    min_confidence : float
        Less sure pixels stay unclassified.
    min_area : int
        Patches of fewer pixels join their largest neighbour.
    layer : raster or list of rasters
        Each extra layer that the model was trained with.
    mask : raster (rows, cols) or polygons, optional
        Pixels where it is 0, or outside the polygons, count as nodata.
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
    jobs : int, optional
        Threads. The default is all cores, and the result does not depend on it.
    memory : int
        The megabytes to stay within, beside any arrays that are returned.
    scheduler : str, optional
        The address of a Dask cluster to run the blocks on.
    overwrite : bool
        Replace earlier files.
    progress : function of (str, float), optional
        Called with the name of the current step, and the share of it that is done.

    Returns
    -------
    Classified
        With `classes` (rows, cols), `confidence`, `probabilities`, `novelty`, `legend` and
        `summary`.
    """
    if not 0 <= min_confidence <= 1:
        raise HsiRvmError(f"min_confidence is {min_confidence}. It must lie from 0 to 1.")
    if not (min_area >= 0 and min_area % 1 == 0):
        raise HsiRvmError(f"min_area is {min_area}. It must be a whole number of pixels.")
    fitted, model_files = as_model(model)
    require_classes(fitted)
    asked = {
        "probabilities": probabilities,
        "confidence": confidence,
        "novelty": novelty,
        "classes": output or True,
    }
    settings = MapSettings(min_confidence, int(min_area), gain, align, max_novelty)
    resources = Resources(jobs, memory, scheduler)
    application = Application(
        fitted, model_files, asked, settings, force, resources, overwrite, progress or silent
    )
    summary, grid, arrays = application.to(
        cube, layer=layer, mask=mask, nodata=nodata, white=white, dark=dark, keep_clouds=keep_clouds
    )
    return Classified(fitted.legend, summary, grid, **arrays)


@checks_keywords
def predict(
    cube: Source,
    model: Model | FilePath = "run",
    output: FilePath | None = None,
    *,
    uncertainty: FilePath | bool = False,
    novelty: FilePath | bool = False,
    max_novelty: float | None = None,
    layer: Source | Sequence[Source] = (),
    mask: Source | None = None,
    nodata: float | None = None,
    white: Source | None = None,
    dark: Source | None = None,
    keep_clouds: bool = False,
    gain: float | None = None,
    align: bool = True,
    force: bool = False,
    jobs: int | None = None,
    memory: int = limits.DEFAULT_MEGABYTES,
    scheduler: str | None = None,
    overwrite: bool = False,
    progress: Progress | None = None,
) -> Predicted:
    """Give each pixel of a cube its quantities, or its fraction of each class.

    Parameters
    ----------
    cube : path, array (rows, cols, bands) or (samples, bands), xarray object or Cube
        A library or a table of spectra will do too.
    model : Model or path
        A model of quantities or fractions, its file, or the folder that `train` wrote.
    output : path, optional
        A .tif, .hdr or .mat file, or a .csv for a table. Without it, the values are returned.
    uncertainty : path or bool
        A file for each value's standard deviation, or True to return it in the values' shape.
    novelty : path or bool
        A file for how unlike every label a pixel is, or True to return (rows, cols). 1 is the edge
        of the area of applicability.
    max_novelty : float, optional
        More novel pixels get no value. The default is 3, or inf for a model of format 2, which
        gives every pixel one.
    layer : raster or list of rasters
        Each extra layer that the model was trained with.
    mask : raster (rows, cols) or polygons, optional
        Pixels where it is 0, or outside the polygons, count as nodata.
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
    jobs : int, optional
        Threads. The default is all cores, and the result does not depend on it.
    memory : int
        The megabytes to stay within, beside any arrays that are returned.
    scheduler : str, optional
        The address of a Dask cluster to run the blocks on.
    overwrite : bool
        Replace earlier files.
    progress : function of (str, float), optional
        Called with the name of the current step, and the share of it that is done.

    Returns
    -------
    Predicted
        With `values` (rows, cols) or (rows, cols, names), `uncertainty`, `novelty`, `names` and
        `summary`.
    """
    fitted, model_files = as_model(model)
    require_values(fitted)
    asked = {"uncertainty": uncertainty, "novelty": novelty, "values": output or True}
    settings = MapSettings(gain=gain, align=align, max_novelty=max_novelty)
    resources = Resources(jobs, memory, scheduler)
    application = Application(
        fitted, model_files, asked, settings, force, resources, overwrite, progress or silent
    )
    summary, grid, arrays = application.to(
        cube, layer=layer, mask=mask, nodata=nodata, white=white, dark=dark, keep_clouds=keep_clouds
    )
    return Predicted(fitted.names, summary, grid, **arrays)
