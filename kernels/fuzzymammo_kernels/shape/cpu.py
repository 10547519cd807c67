"""Shape features on the CPU. A run of the mask becomes a word of bits, and so do its neighbours."""

import numpy as np

from ..runtime.compile import Array, as_flags, read_only, routine, step, unsigned
from ..runtime.elementary import log
from ..runtime.parallel import Parallel
from ..runtime.vectors import (
    bit_count,
    bitmask,
    convert,
    lane_numbers,
    load,
    load_clipped,
    lowest_bit,
    store,
    total,
)

# In the order that `_shapes` writes them.
NAMES = (
    "area", "perimeter", "circularity", "shape_factor", "radial_mean", "radial_deviation",
    "radial_entropy", "center_shift", "gradient",
)  # fmt: skip
_RADIAL_BINS = 100
_GRADIENT_REACH = 10  # Pixels.
_RUN = 32
_BITS_PER_NAT = 1 / np.log(2)

# The area, and the sums of the rows and of the columns. Offsets from the centre of mass are kept
# as whole multiples of 1 / area, so that moving or mirroring a region changes no rounding.
Mass = tuple[int, int, int]


@step
def _frame(mask: Array, framed: Array) -> None:
    """Copy the mask to ``framed[1:, 1:]``, whose other entries stay 0."""
    height, width = mask.shape
    for row in range(height):
        target = framed[row + 1, 1:]
        for column in range(0, width, _RUN):
            run = load_clipped(mask, row * width + column, _RUN)
            within = lane_numbers(run) < min(_RUN, width - column)
            store(target, column, convert((run != 0) & within, np.uint8))


@step
def _bits(framed: Array, row: int, column: int) -> int:
    return bitmask(load(framed, (row + 1) * framed.shape[1] + column + 1, _RUN) != 0)


@routine
def _trace(framed: Array, height: int, width: int, boundary: Array) -> tuple[Mass, float, int]:
    """List the boundary's (row, column). Returns the mass, the perimeter and the list's length."""
    area = row_sum = column_sum = straight = diagonal = listed = 0
    for row in range(height):
        for column in range(0, width, _RUN):
            inside = _bits(framed, row, column)
            if not inside:
                continue
            run, count = load(framed[row + 1], column + 1, _RUN), bit_count(inside)
            area, row_sum = area + count, row_sum + count * row
            column_sum += count * column + total(run * lane_numbers(run))
            # Crofton's formula counts the times that lines in four directions enter the region.
            left, above = _bits(framed, row, column - 1), _bits(framed, row - 1, column)
            straight += bit_count(inside & ~left) + bit_count(inside & ~above)
            diagonal += bit_count(inside & ~_bits(framed, row - 1, column - 1))
            diagonal += bit_count(inside & ~_bits(framed, row - 1, column + 1))
            right, below = _bits(framed, row, column + 1), _bits(framed, row + 1, column)
            edge = inside & ~(left & above & right & below)
            while edge:
                boundary[unsigned(listed), 0] = row
                boundary[unsigned(listed), 1] = column + lowest_bit(edge)
                listed += 1
                edge &= edge - 1
    return (area, row_sum, column_sum), np.pi / 4 * (straight + diagonal * np.sqrt(0.5)), listed


@step
def _offset(row: int, column: int, mass: Mass) -> tuple[float, float]:
    return float(row * mass[0] - mass[1]), float(column * mass[0] - mass[2])


@routine
def _radial(boundary: Array, mass: Mass, lengths: Array, counts: Array, out: Array) -> None:
    """Fill `lengths`, and write the mean, deviation and entropy of their shares of the longest."""
    longest = length_sum = 0.0
    for index in range(len(boundary)):
        down, across = _offset(boundary[index, 0], boundary[index, 1], mass)
        lengths[index] = np.sqrt(down * down + across * across)
        longest, length_sum = max(longest, lengths[index]), length_sum + lengths[index]
    if longest == 0:
        out[0] = 1.0
        return
    mean, variance, entropy = length_sum / (longest * len(boundary)), 0.0, 0.0
    counts[:] = 0
    for index in range(len(boundary)):
        share = lengths[index] / longest
        variance += (share - mean) ** 2
        # A share that lies on a bin's edge, as on a straight line, must not be rounded below it.
        counts[unsigned(min(int(share * _RADIAL_BINS + 1e-9), _RADIAL_BINS - 1))] += 1
    for count in counts:
        if count:
            entropy -= count / len(boundary) * log(count / len(boundary))
    out[0], out[1], out[2] = mean, np.sqrt(variance / len(boundary)), entropy * _BITS_PER_NAT


@routine
def _center_shift(image: Array, framed: Array, darkest: float, mass: Mass) -> float:
    height, width = image.shape
    nearest = np.inf
    for row in range(height):
        for column in range(0, width, _RUN):
            inside = _bits(framed, row, column)
            if inside:
                run = convert(load_clipped(image, row * width + column, _RUN), np.float64)
                inside &= bitmask(run == darkest)
            while inside:
                down, across = _offset(row, column + lowest_bit(inside), mass)
                nearest = min(nearest, down * down + across * across)
                inside &= inside - 1
    return np.sqrt(nearest) / (float(mass[0]) * mass[0])


@routine
def _gradient(image: Array, boundary: Array, lengths: Array, mass: Mass) -> float:
    height, width = image.shape
    drops, count = 0.0, 0
    for index in range(len(boundary)):
        if lengths[index] == 0:
            continue
        row, column = boundary[index, 0], boundary[index, 1]
        (down, across), reach = _offset(row, column, mass), _GRADIENT_REACH / lengths[index]
        far_row = min(max(row + int(np.rint(down * reach)), 0), height - 1)
        far_column = min(max(column + int(np.rint(across * reach)), 0), width - 1)
        far = np.float64(image[unsigned(far_row), unsigned(far_column)])
        if np.isfinite(far):
            drops += np.float64(image[unsigned(row), unsigned(column)]) - far
            count += 1
    return drops / max(count, 1)


@Parallel
def _shapes(
    thread: int, threads: int, images: Array, masks: Array, darkest: Array, out: Array
) -> None:
    count, height, width = images.shape
    framed = np.zeros((height + 2, width + _RUN + 2), np.uint8)
    # Room for any boundary. Only the pages that are written take memory.
    boundary, lengths = np.empty((height * width, 2), np.int32), np.empty(height * width)
    counts = np.empty(_RADIAL_BINS, np.int64)
    for index in range(count * thread // threads, count * (thread + 1) // threads):
        _frame(masks[index if len(masks) > 1 else 0], framed)
        mass, perimeter, listed = _trace(framed, height, width, boundary)
        if not listed:
            continue
        own, shape_factor = out[index], perimeter * perimeter / mass[0]
        own[0], own[1] = mass[0], perimeter
        own[2], own[3] = 1.0 - 4.0 * np.pi / shape_factor, shape_factor
        _radial(boundary[:listed], mass, lengths, counts, own[4:])
        own[7] = _center_shift(images[index], framed, darkest[index], mass)
        own[8] = _gradient(images[index], boundary[:listed], lengths, mass)


def shape_features(images: Array, mask: Array, darkest: Array, out: Array) -> None:
    """Fill zeroed `out`, (N, `NAMES`), from contiguous images, (N, H, W).

    `mask` is boolean and contiguous, (N, H, W) or (1, H, W). `darkest` is the least value in each.
    """
    _shapes(
        read_only(images), as_flags(mask), darkest, out,
        tasks=len(images), seconds=5e-10 * images.size,
    )  # fmt: skip
