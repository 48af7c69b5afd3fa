"""A stratified random sample of a map, from which `evaluate` estimates accuracy and areas."""

import os

import numpy as np

from hsi_rvm import limits
from hsi_rvm.arrays import Array
from hsi_rvm.assess.mapped import AreaTally
from hsi_rvm.assess.stratified import allocate
from hsi_rvm.errors import HsiRvmError
from hsi_rvm.io.areas import PixelAreas
from hsi_rvm.io.cubes.formats import open_cube, open_raster
from hsi_rvm.io.labels.class_map import ClassMap
from hsi_rvm.io.labels.classes import Classes
from hsi_rvm.io.labels.strata import strata_columns
from hsi_rvm.io.sources import Source
from hsi_rvm.legend import Legend
from hsi_rvm.workflows.chips import PointFiles


def _draw(
    mapped: ClassMap, points: Array, areas: PixelAreas | None, rng: np.random.Generator
) -> tuple[Array, Array]:
    """The flat positions and strata of this many points in each, in one pass.

    Each pixel waits a random time, the shorter the larger it is, and the first to arrive are drawn.
    """
    ids, cols = np.array(mapped.legend.ids), mapped.raster.grid.cols
    flat, strata, waits = np.zeros(0, int), np.zeros(0, int), np.zeros(0)
    latest = np.where(points > 0, np.inf, 0)  # the wait that still earns a place
    for window, block in mapped.blocks():
        at = np.flatnonzero(block >= 0)
        own, wait = np.searchsorted(ids, block.ravel()[at]), rng.standard_exponential(len(at))
        if areas:
            wait /= areas.within(window).ravel()[at]
        early = wait < latest[own]
        flat = np.append(flat, at[early] + window.top * cols)
        strata, waits = np.append(strata, own[early]), np.append(waits, wait[early])
        order = np.lexsort((waits, strata))
        rank = np.arange(len(order)) - np.searchsorted(strata[order], strata[order])
        last, kept = order[rank == points[strata[order]] - 1], order[rank < points[strata[order]]]
        latest[strata[last]] = waits[last]
        flat, strata, waits = flat[kept], strata[kept], waits[kept]
    return flat, strata


def sample(
    class_map: Source,
    n: int = 500,
    output: str | os.PathLike[str] | None = None,
    *,
    seed: int = 0,
    page: str | os.PathLike[str] | None = None,
    cube: Source | None = None,
    overwrite: bool = False,
) -> dict[str, Array]:
    """`n` points stratified by mapped class: "row", "col", "predicted" and the design's columns.

    They are written to `output` if it names a .gpkg or .csv file. `page` is an HTML file that shows
    them on the map's `cube`. Their order is random, so the first of them are a random sample too.
    """
    limits.check(n, limits.SAMPLE_POINTS, "Points", "Ask for fewer.")
    if page and cube is None:
        raise HsiRvmError("A page shows the points on the map's cube. Give it with --cube.")
    raster, scene = open_raster(class_map, labels=True), None if cube is None else open_cube(cube)
    files = PointFiles.checked(
        output, page, n, [*raster.files, *(scene.files if scene else ())], overwrite
    )
    mapped = ClassMap.open(raster, Classes(Legend()))
    mapped.check_cube(scene)
    tally = AreaTally(raster.grid, mapped.legend)
    for window, block in mapped.blocks():
        tally.add(window, block)
    pixels, hectares = tally.areas(mapped.legend)
    if not (present := pixels > 0).any():
        raise HsiRvmError(f"{raster.name} has no classified pixel. Check the map.")
    if n < 2 * present.sum():
        raise HsiRvmError(
            f"n is {n}, but each of {present.sum()} classes needs two points. "
            f"Give -n {50 * present.sum()} or so."
        )
    sizes = pixels if hectares is None else hectares
    shares, points = sizes / sizes.sum(), np.zeros_like(pixels)
    points[present] = allocate(pixels[present], shares[present], n)
    rng = np.random.default_rng(seed)
    flat, strata = _draw(mapped, points, tally.pixel_areas, rng)
    order, names = rng.permutation(len(flat)), list(mapped.legend.names.values())
    (row, col), strata = np.divmod(flat[order], raster.grid.cols), strata[order]
    table = {
        "row": row,
        "col": col,
        "predicted": np.array(names, object)[strata],
        "confidence": np.full(len(row), np.nan),
    }
    design = strata_columns(np.array(mapped.legend.ids), points, shares, hectares)
    table |= {name: column[strata] for name, column in design.items()}
    files.write(table, "sample", raster.grid, scene, names)
    return table
