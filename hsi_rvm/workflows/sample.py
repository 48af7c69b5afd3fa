"""A stratified random sample of a map, from which `evaluate` estimates accuracy and areas."""

from typing import NamedTuple

import numpy as np

from hsi_rvm import limits
from hsi_rvm.arrays import Array, ranks_within
from hsi_rvm.assess.mapped import AreaTally
from hsi_rvm.assess.stratified import allocate
from hsi_rvm.errors import HsiRvmError
from hsi_rvm.io.areas import PixelAreas
from hsi_rvm.io.cubes.formats import open_raster
from hsi_rvm.io.labels.class_map import ClassMap
from hsi_rvm.io.labels.registry import ClassRegistry
from hsi_rvm.io.labels.strata import strata_columns
from hsi_rvm.io.opening import as_image, open_cube
from hsi_rvm.io.sources import FilePath, Source
from hsi_rvm.keywords import checks_keywords
from hsi_rvm.legend import UNCLASSIFIED, Legend
from hsi_rvm.workflows.point_files import PointFiles


class _Drawn(NamedTuple):
    pixels: Array  # flat positions in the map
    strata: Array
    waits: Array

    def take(self, index: Array) -> "_Drawn":
        return _Drawn(self.pixels[index], self.strata[index], self.waits[index])


def _first_to_arrive(drawn: _Drawn, points: Array) -> _Drawn:
    """In each stratum, at most its number of points, in order of their waits."""
    ordered = drawn.take(np.lexsort((drawn.waits, drawn.strata)))
    return ordered.take(ranks_within(ordered.strata) < points[ordered.strata])


def _draw(
    mapped: ClassMap, points: Array, areas: PixelAreas | None, rng: np.random.Generator
) -> _Drawn:
    """This many points in each stratum, in one pass.

    Each pixel waits a random time, the shorter the larger it is, and the first to arrive are drawn.
    """
    drawn = _Drawn(np.zeros(0, int), np.zeros(0, int), np.zeros(0))
    latest = np.where(points > 0, np.inf, 0)  # the wait that still earns a place
    for window, block in mapped.blocks():
        pixels = np.flatnonzero(block != UNCLASSIFIED)
        strata = np.searchsorted(mapped.legend.ids, block.ravel()[pixels])
        waits = rng.standard_exponential(len(pixels))
        if areas:
            waits /= areas.within(window).ravel()[pixels]
        pixels += window.top * mapped.raster.grid.cols
        early = _Drawn(pixels, strata, waits).take(waits < latest[strata])
        drawn = _first_to_arrive(_Drawn(*map(np.append, drawn, early)), points)
        counts = np.bincount(drawn.strata, minlength=len(points))
        full = (counts == points) & (points > 0)
        latest[full] = drawn.waits[counts.cumsum()[full] - 1]
    return drawn


def _allocated(pixels: Array, shares: Array, n: int) -> Array:
    present = pixels > 0
    if n < 2 * present.sum():
        raise HsiRvmError(
            f"n is {n}, but each of {present.sum()} classes needs two points. "
            f"Give -n {50 * present.sum()} or so."
        )
    points = np.zeros_like(pixels)
    points[present] = allocate(pixels[present], shares[present], n)
    return points


@checks_keywords
def sample(
    class_map: Source,
    n: int = 500,
    output: FilePath | None = None,
    *,
    seed: int = 0,
    page: FilePath | None = None,
    cube: Source | None = None,
    overwrite: bool = False,
) -> dict[str, Array]:
    """Draw random points from each class of a map, for `evaluate` to measure accuracy and areas.

    Parameters
    ----------
    class_map : path or array (rows, cols)
        The map, of class ids.
    n : int
        How many points.
    output : path, optional
        A .gpkg or .csv file for the points, with an empty field "class" to fill in.
    seed : int
        Of the random draw.
    page : path, optional
        An HTML file on which to label the points. It needs `cube`.
    cube : raster (rows, cols, bands), optional
        The map's cube, for the page.
    overwrite : bool
        Replace earlier files.

    Returns
    -------
    dict of arrays (n,)
        "row", "col", "predicted" and the design's columns. The order is random, so the first
        points are a random sample too.
    """
    limits.check(n, limits.SAMPLE_POINTS, "Points", "Ask for fewer.")
    if page and cube is None:
        raise HsiRvmError("A page shows the points on the map's cube. Give it with --cube.")
    raster = open_raster(class_map, labels=True)
    scene = None if cube is None else as_image(open_cube(cube))
    inputs = raster.files + scene.files if scene else raster.files
    files = PointFiles.checked(output, page, n, inputs, overwrite)
    mapped = ClassMap.open(raster, ClassRegistry(Legend()))
    mapped.check_cube(scene)

    tally = AreaTally(raster.grid, mapped.legend)
    for window, block in mapped.blocks():
        tally.add(window, block)
    pixels, hectares = tally.areas(mapped.legend)
    if not pixels.any():
        raise HsiRvmError(f"{raster.name} has no classified pixel. Check the map.")
    sizes = pixels if hectares is None else hectares
    shares = sizes / sizes.sum()
    points = _allocated(pixels, shares, n)

    rng = np.random.default_rng(seed)
    drawn = _draw(mapped, points, tally.pixel_areas, rng)
    drawn = drawn.take(rng.permutation(len(drawn.pixels)))
    row, col = np.divmod(drawn.pixels, raster.grid.cols)
    names = list(mapped.legend.names.values())
    table = {
        "row": row,
        "col": col,
        "predicted": np.array(names, object)[drawn.strata],
        "confidence": np.full(len(row), np.nan),
    }
    design = strata_columns(np.array(mapped.legend.ids), points, shares, pixels, hectares)
    table |= {name: column[drawn.strata] for name, column in design.items()}
    files.write(table, "sample", raster.grid, scene, names)
    return table
