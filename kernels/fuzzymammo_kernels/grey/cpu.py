"""Grey levels on the CPU. Images are contiguous, (N, H, W); masks are (N, H, W) or (1, H, W)."""

import numpy as np

from ..runtime.compile import Array, as_flags, read_only, serial
from ..runtime.lanewise import maximum, minimum, select
from ..runtime.parallel import Parallel
from ..runtime.vectors import bitmask, convert, greatest, least, load, splat, store
from .formulas import grey_level

_LANES = 16
_PIECE = 16384  # Pixels to a task.


@serial
def _masked_extrema(images: Array, mask: Array, out: Array) -> None:
    for index in range(len(images)):
        pixels, inside = images[index], mask[index if len(mask) > 1 else 0]
        first = 0
        while first < len(pixels) and not inside[first]:
            first += 1
        if first == len(pixels):
            continue
        low = high = splat(pixels[first], _LANES)
        whole_vectors, nan = len(pixels) - len(pixels) % _LANES, 0
        for at in range(0, len(pixels), _LANES):
            if at < whole_vectors:
                run = select(load(inside, at, _LANES) != 0, load(pixels, at, _LANES), pixels[first])
                low, high, nan = minimum(run, low), maximum(run, high), nan | bitmask(run != run)
                continue
            for last in range(at, len(pixels)):
                if inside[last]:
                    value = pixels[last]
                    low, high, nan = (
                        minimum(value, low),
                        maximum(value, high),
                        nan | (value != value),
                    )
        out[index, 0], out[index, 1] = np.nan if nan else least(low), greatest(high)


def masked_extrema(images: Array, mask: Array) -> Array:
    """Each image's least and greatest value inside the mask, (N, 2), NaN if it holds one.

    An empty mask gives zeros.
    """
    out = np.zeros((len(images), 2))
    flags = as_flags(mask).reshape(len(mask), -1)
    _masked_extrema(read_only(images).reshape(len(images), -1), flags, out)
    return out


@Parallel
def _quantize(
    thread: int,
    threads: int,
    images: Array,
    ranges: Array,
    levels: int,
    whole: bool,
    bits: int,
    out: Array,
) -> None:
    size = images.shape[1]
    pieces = -(-size // _PIECE)
    tasks = len(images) * pieces
    for task in range(tasks * thread // threads, tasks * (thread + 1) // threads):
        index, start = task // pieces, task % pieces * _PIECE
        values, target = images[index, start : start + _PIECE], out[index, start : start + _PIECE]
        low, span = ranges[index % len(ranges)]
        whole_vectors = len(values) - len(values) % _LANES
        for at in range(0, whole_vectors, _LANES):
            run = load(values, at, _LANES)
            if bits >= 0:  # From 0 to `levels << bits`, the formula only drops low bits.
                short = minimum(convert(run, np.uint16) >> bits, levels - 1)
                store(target, at, convert(short, out.dtype))
                continue
            exact = convert(run, np.float64)
            if span == 1.0:  # The usual range of floats: as a constant, it needs no division.
                level = grey_level(exact, low, 1.0, levels, whole)
            else:
                level = grey_level(exact, low, span, levels, whole)
            store(target, at, convert(convert(level, np.int32), out.dtype))
        for at in range(whole_vectors, len(values)):
            target[at] = int(grey_level(np.float64(values[at]), low, span, levels, whole))


def quantize(images: Array, ranges: Array, levels: int, whole: bool, out: Array) -> None:
    """Fill `out` with levels. `ranges` holds (low, span) for each image, or once for all."""
    pixels, target = read_only(images).reshape(len(images), -1), out.reshape(len(out), -1)
    bits = (int(ranges[0, 1]) // levels).bit_length() - 1
    is_shift = images.dtype in (np.uint8, np.uint16) and 0 <= bits < 16
    is_shift = is_shift and ranges.tolist() == [[0, levels << bits]]
    _quantize(
        pixels, ranges, levels, whole, bits if is_shift else -1, target,
        tasks=images.size // _PIECE, seconds=(1e-10 if is_shift else 4e-10) * images.size,
    )  # fmt: skip
