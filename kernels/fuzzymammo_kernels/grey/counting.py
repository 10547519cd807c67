"""Counts pixels by level, in a table of `COPIES` rows of ``levels + RUN`` counters."""

import numpy as np

from ..runtime.compile import Array, as_flags, read_only, serial, step, unsigned
from ..runtime.vectors import bitmask, load, splat, store

RUN = 32  # Pixels to a vector.
COPIES = 4  # Neighbours are often equal, and increments of one counter wait for each other.
ALL_INSIDE = 2**RUN - 1


@step
def count_run(pixels: Array, start: int, table: Array) -> None:
    """Count `RUN` pixels, in turn in each of the table's `COPIES` rows."""
    first = pixels[unsigned(start)]
    if not bitmask(load(pixels, start, RUN) != first):
        table[0, first] += RUN
        return
    bits, top = np.iinfo(pixels.dtype).bits, np.iinfo(pixels.dtype).max
    for group in range(RUN // COPIES):
        four = bitmask(load(pixels, start + COPIES * group, COPIES))  # Loads are what is scarce.
        for copy in range(COPIES):
            table[unsigned(copy), unsigned(four >> copy * bits & top)] += 1


@step
def merge_copies(table: Array, apart: int, start: int, stop: int) -> None:
    """Move these counters, and up to 7 more, to the first of `COPIES` tables that lie `apart`."""
    for at in range(start, stop, 8):
        sums = load(table, at, 8)
        for copy in range(1, COPIES):
            sums += load(table, copy * apart + at, 8)
            store(table, copy * apart + at, splat(np.uint32(0), 8))
        store(table, at, sums)


@serial
def _count_all(pixels: Array, inside: Array, table: Array) -> None:
    masked, whole_runs = len(inside) > 0, len(pixels) - len(pixels) % RUN
    for start in range(0, whole_runs, RUN):
        kept = bitmask(load(inside, start, RUN) != 0) if masked else ALL_INSIDE
        if kept == ALL_INSIDE:
            count_run(pixels, start, table)
        elif kept:
            for lane in range(RUN):
                table[lane % COPIES, pixels[unsigned(start + lane)]] += kept >> lane & 1
    for at in range(whole_runs, len(pixels)):
        table[0, pixels[at]] += not masked or inside[at] != 0
    merge_copies(table, table.shape[1], 0, table.shape[1] - RUN)


def histogram(pixels: Array, mask: Array | None) -> Array:
    """Counts of every value of contiguous uint8 or uint16 `pixels`, under a mask of their shape."""
    table = np.zeros((COPIES, 256**pixels.itemsize + RUN), np.uint32)
    _count_all(read_only(pixels).reshape(-1), as_flags(mask).reshape(-1), table)
    return table[0, :-RUN].astype(np.int64)
