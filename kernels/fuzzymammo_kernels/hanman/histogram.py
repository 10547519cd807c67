"""A window's histogram on the CPU, packed as a list of the levels that occur and their counts.

`table` holds `TABLES` zeroed rows of one counter per level; every step leaves it zeroed again,
except `count_column`.
"""

import numpy as np

from ..runtime.compile import Array, step
from ..runtime.lanewise import maximum, minimum
from ..runtime.vectors import bitmask, convert, greatest, least, load, splat, store, total

RUN = 32  # Pixels to a vector. Buffers have this much slack, twice over.
TABLES = 4
_ALL_INSIDE = 2**RUN - 1
# Comparing every pixel with each level beats scattered increments up to about here.
_FEW_LEVELS = 56


@step
def gather(images: Array, mask: Array, at: int, mask_at: int, window: int, pixels: Array) -> int:
    """Copy the pixels of a window that are inside the mask, and return their number.

    `at` and `mask_at` are flat offsets of the window's corner. An empty mask admits every pixel.
    """
    width, found = images.shape[-1], 0
    # A whole vector overruns the window's edge, which is harmless unless the array ends there.
    span = (window - 1) * width + window + RUN
    if at + span > images.size or 0 < mask.size < mask_at + span:
        for row in range(window):
            found = _copy_each(
                images, mask, at + row * width, mask_at + row * width, window, pixels, found
            )
    elif mask.size == 0:
        for row in range(window):
            for column in range(0, window, RUN):
                store(pixels, found + column, load(images, at + row * width + column, RUN))
            found += window
    else:
        for row in range(window):
            for column in range(0, window, RUN):
                offset, length = row * width + column, min(RUN, window - column)
                wanted = _ALL_INSIDE >> (RUN - length)
                inside = bitmask(load(mask, mask_at + offset, RUN) != 0) & wanted
                if inside == wanted:
                    store(pixels, found, load(images, at + offset, RUN))
                    found += length
                elif inside:
                    found = _copy_each(
                        images, mask, at + offset, mask_at + offset, length, pixels, found
                    )
    return found


@step
def _copy_each(
    images: Array, mask: Array, at: int, mask_at: int, length: int, pixels: Array, found: int
) -> int:
    for offset in range(length):
        store(pixels, found, load(images, at + offset, 1))
        found += bitmask(load(mask, mask_at + offset, 1) != 0) if mask.size else 1
    return found


@step
def _level_range(pixels: Array, size: int) -> tuple[int, int]:
    store(pixels, size, splat(pixels[0], RUN))
    low = high = load(pixels, 0, RUN)
    for at in range(RUN, size, RUN):
        run = load(pixels, at, RUN)
        low, high = minimum(low, run), maximum(high, run)
    return np.int64(least(low)), np.int64(greatest(high))


@step
def _count_by_comparing(pixels: Array, size: int, low: int, high: int, counters: Array) -> None:
    """Counts four levels to a pass. The highest level gets what is left over."""
    store(pixels, size, splat(pixels.dtype.type(high), RUN))
    left_over = size
    for start in range(0, size, 255 * RUN):  # A byte lane holds 255 hits.
        for level in range(low, high, 4):
            a = b = c = d = splat(np.uint8(0), RUN)
            for at in range(start, min(size, start + 255 * RUN), RUN):
                run = load(pixels, at, RUN)
                a += convert(run == level, np.uint8)
                b += convert(run == level + 1, np.uint8)
                c += convert(run == level + 2, np.uint8)
                d += convert(run == level + 3, np.uint8)
            hits = (total(a), total(b), total(c), total(d))
            for offset in range(min(4, high - level)):
                counters[level + offset] += hits[offset]
                left_over -= hits[offset]
    counters[high] = left_over


@step
def _count_interleaved(pixels: Array, size: int, low: int, high: int, table: Array) -> None:
    """Neighbours are often equal, and increments of one counter wait for each other."""
    a, b, c, d = table[0], table[1], table[2], table[3]
    for group in range(size // 8):
        eight = pixels[8 * group :]
        a[eight[0]] += 1
        b[eight[1]] += 1
        c[eight[2]] += 1
        d[eight[3]] += 1
        a[eight[4]] += 1
        b[eight[5]] += 1
        c[eight[6]] += 1
        d[eight[7]] += 1
    for level in pixels[size - size % 8 : size]:
        a[level] += 1
    zeros = splat(np.uint32(0), 8)
    for level in range(low, high + 1, 8):
        store(
            a, level, load(a, level, 8) + load(b, level, 8) + load(c, level, 8) + load(d, level, 8)
        )
        store(b, level, zeros)
        store(c, level, zeros)
        store(d, level, zeros)


@step
def pack_range(counters: Array, low: int, high: int, keep_empty: bool, packed: Array) -> int:
    """List levels `low` to `high` in ``packed[0]`` and their counts in ``packed[1]``."""
    listed = np.uint64(0)
    for level in range(low, high + 1):
        count = counters[np.uint64(level)]
        packed[0, listed], packed[1, listed] = level, count
        listed += np.uint64(keep_empty | (count > 0))
    return np.int64(listed)


@step
def _pack_sparse(pixels: Array, counters: Array, packed: Array) -> int:
    listed = np.uint64(0)
    for level in pixels:
        count = counters[level]
        packed[0, listed], packed[1, listed] = level, count
        counters[level] = 0
        listed += np.uint64(count > 0)
    return np.int64(listed)


@step
def pack_pixels(
    pixels: Array, size: int, levels: int, keep_empty: bool, table: Array, packed: Array
) -> int:
    """Pack the histogram of ``pixels[:size]``, and return the length of the list."""
    counters = table[0]
    low, high = _level_range(pixels, size)
    spread = high - low
    if spread <= min(_FEW_LEVELS // pixels.itemsize, size // 16):
        _count_by_comparing(pixels, size, low, high, counters)
    elif 4 * spread <= size:
        _count_interleaved(pixels, size, low, high, table)
    else:
        for level in pixels[:size]:
            counters[level] += 1
        if spread > size and not keep_empty:
            return _pack_sparse(pixels[:size], counters, packed)
    first, last = (0, levels - 1) if keep_empty else (low, high)
    listed = pack_range(counters, first, last, keep_empty, packed)
    for level in range(low, high + 1, 8):
        store(counters, level, splat(np.uint32(0), 8))
    return listed


@step
def count_column(
    image: Array, mask: Array, column: int, change: int, counters: Array, low: int, high: int
) -> tuple[int, int, int]:
    """Add a column to a sliding histogram, or take it away.

    Returns the change in the number of pixels, and a range that still holds every level.
    """
    changed = 0
    for row in range(image.shape[0]):
        if mask.size == 0 or mask[row, np.uint64(column)]:
            level = image[row, np.uint64(column)]
            counters[level] += change
            low, high = min(low, level), max(high, level)
            changed += change
    return changed, low, high
