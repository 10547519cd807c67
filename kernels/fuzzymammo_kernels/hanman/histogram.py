"""A window's histogram on the CPU, packed as a list of the levels that occur and their counts.

`table` holds `TABLES` zeroed rows of one counter per level; every step leaves it zeroed again,
except `count_column`.
"""

import numpy as np

from ..runtime.compile import Array, signed, step, unsigned
from ..runtime.lanewise import maximum, minimum
from ..runtime.vectors import bitmask, convert, greatest, least, load, splat, store, total

RUN = 32  # Pixels to a vector. Buffers have this much slack, twice over.
TABLES = 4
_ALL_INSIDE = 2**RUN - 1
# Comparing every pixel with each level beats scattered increments up to about here.
_FEW_LEVELS = 52
_TILE = RUN * RUN  # A tile of film spans far fewer levels than a whole window.


@step
def gather(images: Array, mask: Array, at: int, mask_at: int, window: int, pixels: Array) -> int:
    """Copy the pixels of a window that are inside the mask, and return their number.

    `at` and `mask_at` are flat offsets of the window's corner; an empty mask admits every pixel.
    The copy goes down strips one vector wide, so that a stretch of it is a compact tile.
    """
    width, found = images.shape[-1], 0
    # A whole vector overruns the window's edge, which is harmless unless the array ends there.
    span = (window - 1) * width + window + RUN
    cramped = at + span > images.size or 0 < mask.size < mask_at + span
    if mask.size == 0 and not cramped:
        _copy_strips(images, at, window, pixels)
        return window * window
    for column in range(0, window, RUN):
        length = min(RUN, window - column)
        wanted = _ALL_INSIDE >> (RUN - length)
        for row in range(window):
            offset = row * width + column
            inside = -1 if cramped else bitmask(load(mask, mask_at + offset, RUN) != 0) & wanted
            if inside == wanted:
                store(pixels, found, load(images, at + offset, RUN))
                found += length
            elif inside:
                found = _copy_each(
                    images, mask, at + offset, mask_at + offset, length, pixels, found
                )
    return found


@step
def _copy_strips(images: Array, at: int, window: int, pixels: Array) -> None:
    """Two strips at a time, as a film's rows compete for the same few places in the cache."""
    width = images.shape[-1]
    for column in range(0, window, 2 * RUN):
        rest = window - column
        source, left = at + column, column * window
        right = left + RUN * window
        end = source + window * width
        while source != end:  # LLVM would unroll a counted loop until it ran out of registers.
            store(pixels, left, load(images, source, RUN))
            if rest > RUN:
                store(pixels, right, load(images, source + RUN, RUN))
            source += width
            left += min(RUN, rest)
            right += min(RUN, rest - RUN)


@step
def _copy_each(
    images: Array, mask: Array, at: int, mask_at: int, length: int, pixels: Array, found: int
) -> int:
    for offset in range(length):
        store(pixels, found, load(images, at + offset, 1))
        found += bitmask(load(mask, mask_at + offset, 1) != 0) if mask.size else 1
    return found


@step
def _level_range(pixels: Array, vectors: int) -> tuple[int, int]:
    low = high = load(pixels, 0, RUN)
    for vector in range(1, vectors):
        run = load(pixels, vector * RUN, RUN)
        low, high = minimum(low, run), maximum(high, run)
    return signed(least(low)), signed(greatest(high))


@step
def _count_by_comparing(pixels: Array, vectors: int, low: int, high: int, counters: Array) -> None:
    """Counts four levels to a pass. The highest level gets what is left over."""
    left_over = vectors * RUN
    for level in range(low, high, 4):
        a = b = c = d = splat(np.uint8(0), RUN)
        for vector in range(vectors):
            run = load(pixels, vector * RUN, RUN)
            a += convert(run == level, np.uint8)
            b += convert(run == level + 1, np.uint8)
            c += convert(run == level + 2, np.uint8)
            d += convert(run == level + 3, np.uint8)
        hits = (total(a), total(b), total(c), total(d))
        for offset in range(4):
            counters[unsigned(level + offset)] += hits[offset]
            left_over -= hits[offset]
    counters[high] += left_over


@step
def _count_interleaved(pixels: Array, vectors: int, table: Array) -> None:
    """Neighbours are often equal, and increments of one counter wait for each other."""
    a, b, c, d = table[0], table[1], table[2], table[3]
    bits, top = np.iinfo(pixels.dtype).bits, np.iinfo(pixels.dtype).max
    for group in range(vectors * RUN // 8):
        for half in range(2):
            four = bitmask(load(pixels, 8 * group + 4 * half, 4))  # Loads are what is scarce.
            a[unsigned(four & top)] += 1
            b[unsigned(four >> bits & top)] += 1
            c[unsigned(four >> 2 * bits & top)] += 1
            d[unsigned(four >> 3 * bits & top)] += 1


@step
def _merge_tables(table: Array, low: int, high: int) -> None:
    for level in range(low, high + 1, 8):
        sums = load(table, level, 8)
        for row in range(1, TABLES):
            sums += load(table[row], level, 8)
            store(table[row], level, splat(np.uint32(0), 8))
        store(table, level, sums)


@step
def _count(pixels: Array, size: int, table: Array) -> tuple[int, int]:
    """Count ``pixels[:size]`` in ``table[0]``, tile by tile, and return their range."""
    counters, padding, filler = table[0], -size % RUN, pixels[size - 1]
    store(pixels, size, splat(filler, RUN))
    lowest, highest, interleaved = len(counters), 0, False
    for start in range(0, size, _TILE):
        tile, vectors = pixels[start:], min(_TILE, size + padding - start) // RUN
        low, high = _level_range(tile, vectors)
        lowest, highest = min(lowest, low), max(highest, high)
        if high - low <= min(_FEW_LEVELS // pixels.itemsize, 2 * vectors):
            _count_by_comparing(tile, vectors, low, high, counters)
        elif 4 * (high - low) <= size:
            _count_interleaved(tile, vectors, table)
            interleaved = True
        else:
            for level in tile[: min(_TILE, size - start)]:
                counters[level] += 1
            if size - start <= _TILE:
                padding = 0  # It was not counted.
    if interleaved:
        _merge_tables(table, lowest, highest)
    counters[filler] -= padding
    return lowest, highest


@step
def pack_range(counters: Array, low: int, high: int, keep_empty: bool, packed: Array) -> int:
    """List levels `low` to `high` in ``packed[0]`` and their counts in ``packed[1]``."""
    listed = unsigned(0)
    levels, counts, fewest = packed[0], packed[1], 0 if keep_empty else 1
    for level in range(low, high + 1):
        count = counters[unsigned(level)]
        levels[listed], counts[listed] = level, count
        listed += unsigned(count >= fewest)
    return signed(listed)


@step
def _pack_sparse(pixels: Array, counters: Array, packed: Array) -> int:
    listed = unsigned(0)
    for level in pixels:
        count = counters[level]
        packed[0, listed], packed[1, listed] = level, count
        counters[level] = 0
        listed += unsigned(count > 0)
    return signed(listed)


@step
def pack_pixels(
    pixels: Array, size: int, levels: int, keep_empty: bool, table: Array, packed: Array
) -> int:
    """Pack the histogram of ``pixels[:size]``, and return the length of the list."""
    counters = table[0]
    low, high = _count(pixels, size, table)
    if high - low > size and not keep_empty:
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
        if mask.size == 0 or mask[row, unsigned(column)]:
            level = image[row, unsigned(column)]
            counters[level] += change
            low, high = min(low, level), max(high, level)
            changed += change
    return changed, low, high
