"""Finds the bounding box of every label."""

import numpy as np

from ..runtime.compile import Array, read_only, serial, unsigned
from ..runtime.vectors import bitmask, load_clipped, lowest_bit

_LANES = 32


@serial
def _stretch_boxes(labels: Array, edges: Array) -> None:
    """Each run of one label along a row stretches its (top, left, bottom, right)."""
    height, width = labels.shape
    for row in range(height):
        line, left = labels[row], 0
        for at in range(0, width, _LANES):
            ends = bitmask(load_clipped(line, at, _LANES) != load_clipped(line, at + 1, _LANES))
            while ends:  # Zeros follow the line, and end any run but one of the background.
                right = at + lowest_bit(ends) + 1
                box = edges[unsigned(line[unsigned(left)])]
                box[0], box[1] = min(box[0], row), min(box[1], left)
                box[2], box[3] = row + 1, max(box[3], right)
                left, ends = right, ends & (ends - 1)


def regions_of(labels: Array, highest: int) -> Array:
    """Rows of (label, top, left, height, width), from contiguous int32 labels up to `highest`."""
    edges = np.zeros((highest + 1, 4), np.int32)
    edges[:, :2] = labels.shape
    _stretch_boxes(read_only(labels), edges)
    found = np.flatnonzero(edges[1:, 2]) + 1
    return np.column_stack([found, edges[found, :2], edges[found, 2:] - edges[found, :2]])
