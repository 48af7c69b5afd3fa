"""Looking at all the cubes of a batch before any is mapped."""

from collections.abc import Callable, Sequence
from contextlib import suppress

import numpy as np

from hsi_rvm.compute.threads import single_threaded_blas
from hsi_rvm.features.familiarity import Likeness
from hsi_rvm.features.sharing import POOLED_SPECTRA, Member, shared_judgements
from hsi_rvm.io.cubes.cube import Cube
from hsi_rvm.io.grid import Grid
from hsi_rvm.model.matcher import Look, Matcher
from hsi_rvm.progress import Progress

_SHARING = (Likeness.FAMILIAR, Likeness.ALIGNED, Likeness.UNFAMILIAR)
_FEWEST_POOLED = 16  # spectra of one cube


def _are_tiles(grids: Sequence[Grid]) -> list[bool]:
    """Whether each lies beside another on the map, and not for the most part on top of it."""
    import shapely  # slow to import

    outlines = np.full(len(grids), None)
    for number, grid in enumerate(grids):
        if grid.transform:  # a pixel wider, so that neighbours overlap
            rows = np.array([-1, -1, grid.rows + 1, grid.rows + 1])
            cols = np.array([-1, grid.cols + 1, grid.cols + 1, -1])
            outlines[number] = shapely.Polygon(np.column_stack(grid.to_map(rows, cols)))
    ones, others = shapely.STRtree(outlines).query(outlines, "intersects")
    overlaps = shapely.area(shapely.intersection(outlines[ones], outlines[others]))
    smaller = np.minimum(shapely.area(outlines[ones]), shapely.area(outlines[others]))
    are_beside = overlaps < smaller / 2
    pairs = zip(ones[are_beside], others[are_beside], strict=True)
    tiles = {one for one, other in pairs if grids[one].crs == grids[other].crs}
    return [number in tiles for number in range(len(grids))]


def batch_looks(
    matcher: Matcher, names: Sequence[str], opened: Callable[[str], Cube], progress: Progress
) -> dict[str, Look]:
    """By name. Cubes that agree on a correction all get it.

    A table, or a cube that fails, is passed over. It fails again in its turn, and is reported then.
    """
    familiarity = matcher.familiarity
    if len(names) < 2 or not matcher.align or familiarity is None:
        return {}
    looks = {}
    grids = {}
    for number, name in enumerate(names):
        progress("Comparing the cubes", number / len(names))
        with suppress(Exception):
            cube = opened(name)
            looks[name] = matcher.look_at(cube)
            if looks[name].judgement.likeness in _SHARING:
                grids[name] = cube.grid
    if all(looks[name].judgement.likeness == Likeness.FAMILIAR for name in grids):
        return looks

    count = max(2 * POOLED_SPECTRA // len(grids), _FEWEST_POOLED)
    members = {}
    with single_threaded_blas():
        for name, is_tile in zip(grids, _are_tiles(list(grids.values())), strict=True):
            with suppress(Exception):
                spectra = matcher.judged_spectra(opened(name), looks[name])
                if len(spectra):
                    own = looks[name].judgement
                    members[name] = Member.of(own, spectra, count, is_tile, familiarity.scene)
        if len(members) < 2:
            return looks
        shared = shared_judgements(familiarity, matcher.sensor.position, list(members.values()))
    for name, judgement in zip(members, shared, strict=True):
        looks[name] = looks[name]._replace(judgement=judgement)
    return looks
