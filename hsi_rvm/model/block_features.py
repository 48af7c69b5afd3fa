"""Keeping the features of a block's samples, and of the pixels that walks from them end on."""

from collections import deque

import numpy as np

from hsi_rvm.arrays import Array, between
from hsi_rvm.features.feature_table import FeatureTable, walk_numbers
from hsi_rvm.features.walks import Walks
from hsi_rvm.model.extractor import Lines
from hsi_rvm.model.scattered import SampleBlock

_WALKED_LINES = 8  # whose walks are taken together


def block_features(
    lines: Lines, block: SampleBlock, walked: Array, walks: Walks, chances: Array, by_column: bool
) -> FeatureTable:
    """`lines` cover the block and the walks' reach. `chances` are those of the `walked` samples.

    The lines stream past once. A walk needs the links up to its reach ahead, and may end as far
    behind. So each line is held back until no walk can end on it, and is then cut to what is kept.
    """
    own = np.column_stack(lines.window.local(block.lines, block.places))
    starts = own[walked]
    ends = np.zeros((len(starts), len(walks.smoothing), walks.count, 2), np.int64)  # lines, places
    kept = np.zeros(lines.valid.shape, bool)
    kept[*own.T] = True
    count = len(kept)
    delay = 2 * walks.reach + _WALKED_LINES
    held: deque[Array] = deque()
    end_count = ends[..., 0].size
    store = np.empty((len(own) + end_count, lines.size), np.float32)
    stored = 0
    for at in range(count + delay):
        if at < count:
            held.append(next(lines.features))
        if walks.reach and at % _WALKED_LINES == 0:
            linked = at - walks.reach  # walks from the lines before this have all their links
            due = between(starts[:, 0], linked - _WALKED_LINES, linked)
            if due.stop > due.start:
                ends[due] = walks.ends(lines.links, starts[due], chances[due], by_column)
                kept[ends[due, ..., 0], ends[due, ..., 1]] = True
        if at >= delay:
            found = held.popleft().T[kept[at - delay]]
            store[stored : stored + len(found)] = found
            stored += len(found)

    kept_pixels = np.flatnonzero(kept)

    def rows_in_store(positions: Array) -> Array:
        flat = positions[..., 0] * lines.window.shape[1] + positions[..., 1]
        return np.asarray(np.searchsorted(kept_pixels, flat))

    return FeatureTable(
        store=store[:stored],
        ends=rows_in_store(ends).astype(np.int32),
        own=rows_in_store(own),
        walk=walk_numbers(walked),
        valid=lines.valid[*own.T],
    )
