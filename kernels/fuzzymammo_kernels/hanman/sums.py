"""From a packed histogram to Fe1 to Fe5, in vector code."""

import numpy as np

from ..runtime.compile import Array, step
from ..runtime.elementary import exp
from ..runtime.lanewise import Lanes, maximum, multiply_add, select
from ..runtime.vectors import convert, greatest, lane_numbers, load, splat, store, total
from .formulas import (
    MAX,
    MEAN,
    Five,
    Settings,
    flat_window,
    grades,
    log_powers,
    sharpness,
    squared_deviation,
    terms,
)

_LANES = 8
_BLOCK = 128
WORK_SHAPE = (11, _BLOCK)


@step
def _get(values: Array, at: int) -> Lanes:
    return load(values, at, _LANES)


@step
def _entries(packed: Array, at: int) -> tuple[Lanes, Lanes]:
    levels, counts = load(packed[0], at, _LANES), load(packed[1], at, _LANES)
    return convert(levels, np.float64), convert(counts, np.float64)


@step
def _level_of_rank(packed: Array, listed: int, rank: int, levels: int) -> int:
    """The level of the `rank`-th darkest pixel, by bisection, as the list may be unsorted."""
    low, high = 0, levels - 1
    while low < high:
        middle = (low + high) // 2
        darker = splat(np.int32(0), _LANES)
        for at in range(0, listed, _LANES):
            darker += select(load(packed[0], at, _LANES) <= middle, load(packed[1], at, _LANES), 0)
        low, high = (low, middle) if total(darker) > rank else (middle + 1, high)
    return low


@step
def _reference(
    packed: Array, listed: int, size: int, levels: int, reference: int
) -> tuple[float, float]:
    """The reference level, as a ratio of whole numbers."""
    if reference != MEAN and reference != MAX:
        below = _level_of_rank(packed, listed, (size - 1) // 2, levels)
        above = below if size % 2 else _level_of_rank(packed, listed, size // 2, levels)
        return float(below + above), 2.0
    level_sum = brightest = splat(0.0, _LANES)
    for at in range(0, listed, _LANES):
        level, count = _entries(packed, at)
        level_sum = multiply_add(level, count, level_sum)
        brightest = maximum(brightest, select(count > 0.0, level, 0.0))
    return (total(level_sum), float(size)) if reference == MEAN else (greatest(brightest), 1.0)


@step
def _add_block(
    packed: Array, start: int, stop: int, size: int, spread: tuple[float, float, float],
    settings: Settings, work: Array, sums: Five,
) -> Five:  # fmt: skip
    """Add up to `_BLOCK` levels' terms to `sums`.

    A single loop would be one long chain of dependent steps with more constants than registers.
    Four short ones, joined through `work`, run half as fast again.
    """
    levels, _, _, complement, s = settings
    numerator, denominator, scale = spread
    g, p, t, not_mu, nu, log_nu = work[0], work[1], work[2], work[3], work[4], work[5]
    powers, length = work[6:], stop - start
    for at in range(0, length, _LANES):
        level, count = _entries(packed, start + at)
        exponent = scale * squared_deviation(level, numerator, denominator)
        store(g, at, level / (levels - 1.0))
        store(p, at, count * (1.0 / size))
        store(t, at, exponent)
        found = grades(exponent, complement, s)
        store(not_mu, at, found[0])
        store(nu, at, found[1])
        store(log_nu, at, found[2])
    for at in range(0, length, _LANES):
        logs = log_powers(_get(g, at), _get(p, at), _get(t, at), _get(not_mu, at), _get(log_nu, at))
        for which in range(5):
            store(powers, 5 * at + which * _LANES, logs[which])
    for at in range(0, 5 * _LANES * -(-length // _LANES), _LANES):
        store(powers, at, exp(_get(powers, at)))
    for at in range(0, length, _LANES):
        first = 5 * at
        five = (
            _get(powers, first), _get(powers, first + _LANES), _get(powers, first + 2 * _LANES),
            _get(powers, first + 3 * _LANES), _get(powers, first + 4 * _LANES),
        )  # fmt: skip
        added = terms(_get(g, at), _get(p, at), _get(not_mu, at), _get(nu, at), five)
        real = convert(lane_numbers(five[0]) < length - at, np.float64)
        sums = (
            multiply_add(real, added[0], sums[0]),
            multiply_add(real, added[1], sums[1]),
            multiply_add(real, added[2], sums[2]),
            multiply_add(real, added[3], sums[3]),
            multiply_add(real, added[4], sums[4]),
        )
    return sums


@step
def features_of(packed: Array, listed: int, size: int, settings: Settings, work: Array) -> Five:
    """Fe1 to Fe5 of a packed histogram of `size` pixels."""
    levels, reference = settings[:2]
    if size == 0:
        return 0.0, 0.0, 0.0, 0.0, 0.0
    if listed == 1:
        return flat_window(packed[0, 0] / (levels - 1.0))
    store(packed[0], listed, splat(np.int32(0), _LANES))
    store(packed[1], listed, splat(np.int32(0), _LANES))
    numerator, denominator = _reference(packed, listed, size, levels, reference)

    second = fourth = zero = splat(0.0, _LANES)
    for at in range(0, listed, _LANES):
        level, count = _entries(packed, at)
        square = squared_deviation(level, numerator, denominator)
        second = multiply_add(count, square, second)
        fourth = multiply_add(count * square, square, fourth)
    spread = numerator, denominator, sharpness(total(second), total(fourth))

    sums = (zero, zero, zero, zero, zero)
    for start in range(0, listed, _BLOCK):
        stop = min(listed, start + _BLOCK)
        sums = _add_block(packed, start, stop, size, spread, settings, work, sums)
    return total(sums[0]), total(sums[1]), total(sums[2]), total(sums[3]), total(sums[4])
