"""Moments on the CPU. A block of points gets its polynomials once, for a group of images."""

import numpy as np

from ..runtime.compile import Array, as_flags, read_only, routine, serial, step
from ..runtime.lanewise import Lanes, multiply_add, select
from ..runtime.parallel import Parallel
from ..runtime.vectors import (
    convert,
    lane_numbers,
    load,
    load_clipped,
    load_rows,
    look_up,
    splat,
    store,
    store_rows,
    total,
)
from .formulas import (
    argument,
    disc_points,
    fold,
    is_eightfold,
    mirrored_places,
    next_polynomial,
    polynomials_with,
    recurrence,
    times,
    weight,
)

_LANES = 8
_BLOCK = 128  # Points.
_PITCH = _BLOCK + _LANES  # Rows a power of two apart would compete in the cache.
_GROUP = 8  # Images.
_PART = 16 * _BLOCK  # Points to a task, at least. Parts never depend on the number of threads.
_MOST_PARTS = 64
_X, _Y, _T, _SHARE, _POWERS = range(5)  # Rows of `geometry`; the last four are z^m and its mirror.


@step
def _place_block(
    points: Array, start: int, stop: int, height: int, width: int, pseudo: bool, geometry: Array,
    places: Array,
) -> None:  # fmt: skip
    eightfold, scale = is_eightfold(height, width), 1.0 / min(height, width)
    for at in range(0, stop - start, _LANES):
        x, y = (
            load_clipped(points[0], start + at, _LANES),
            load_clipped(points[1], start + at, _LANES),
        )
        real = lane_numbers(x) < stop - start - at  # The rest repeat a point, with no weight.
        x, y = select(real, x, points[0, start]), select(real, y, points[1, start])
        own = mirrored_places(x, y, height, width)
        store_rows(places, at, own + (mirrored_places(y, x, height, width) if eightfold else own))
        across, up = convert(x, np.float64), convert(y, np.float64)
        share = select(real, weight(across, up, eightfold), 0.0)
        across, up, one, zero = across * scale, up * scale, splat(1.0, _LANES), splat(0.0, _LANES)
        mirror = one if eightfold else zero
        store_rows(
            geometry, at, (across, up, argument(across, up, pseudo), share, one, zero, mirror, zero)
        )


@step
def _pixels(image: Array, mask: Array, places: Array, at: int, share: Lanes) -> Lanes:
    values = convert(look_up(image, places, at, share), np.float64)
    return select(look_up(mask, places, at, share) != 0, values, 0.0) if mask.size else values


@step
def _fold_block(
    image: Array, mask: Array, places: Array, shares: Array, size: int, folded: Array
) -> None:
    for half in range(2):
        own = places[4 * half :]
        for at in range(0, size, _LANES):
            share = load(shares, at, _LANES)
            four = (
                _pixels(image, mask, own[0], at, share), _pixels(image, mask, own[1], at, share),
                _pixels(image, mask, own[2], at, share), _pixels(image, mask, own[3], at, share),
            )  # fmt: skip
            store_rows(folded[4 * half :], at, fold(four, share))


@step
def _fill_polynomials(t: Array, size: int, steps: Array, count: int, table: Array) -> None:
    """``table[k + 1]`` becomes Q_k; rows 0 and 1 hold 0 and 1."""
    for k in range(1, count):
        factors = steps[k, 0], steps[k, 1], steps[k, 2]
        for at in range(0, size, _LANES):
            before, last = load_rows(table[k - 1 :], at, _LANES, 2)
            store(table[k + 1], at, next_polynomial(load(t, at, _LANES), last, before, factors))


@step
def _add_order(
    folded: Array, powers: Array, table: Array, size: int, count: int, rotated: Array, sums: Array
) -> None:
    """Add one image's block to `sums`, (count + 1, 2, lanes), for one m."""
    for at in range(0, size, _LANES):
        real, imaginary, mirror_real, mirror_imaginary = load_rows(powers, at, _LANES, 4)
        own, mirror = load_rows(folded, at, _LANES, 2), load_rows(folded[4:], at, _LANES, 2)
        store(rotated[0], at, multiply_add(own[0], real, mirror[0] * mirror_real))
        store(rotated[1], at, multiply_add(own[1], imaginary, mirror[1] * mirror_imaginary))
    for k in range(0, count, 2):
        running = sums[2 * k :]
        a, b, c, d = load_rows(running, 0, _LANES, 4)
        for at in range(0, size, _LANES):
            real, imaginary = load_rows(rotated, at, _LANES, 2)
            first, second = load_rows(table[k + 1 :], at, _LANES, 2)
            a, b = multiply_add(first, real, a), multiply_add(first, imaginary, b)
            c, d = multiply_add(second, real, c), multiply_add(second, imaginary, d)
        store_rows(running, 0, (a, b))
        if k + 1 < count:
            store_rows(running[2:], 0, (c, d))


@routine
def _add_block(
    folded: Array, geometry: Array, size: int, steps: Array, pseudo: bool, table: Array,
    rotated: Array, sums: Array,
) -> None:  # fmt: skip
    order, done, powers = len(steps) - 1, 0, geometry[_POWERS:]
    for m in range(order + 1):
        count = polynomials_with(m, order, pseudo)
        _fill_polynomials(geometry[_T], size, steps[m], count, table)
        for image in range(len(folded)):
            own = folded[image, 2 * (m % 2) :]
            _add_order(own, powers, table, size, count, rotated, sums[image, 2 * done :])
        done += count
        for at in range(0, size, _LANES):
            x, y = load_rows(geometry, at, _LANES, 2)
            a, b, c, d = load_rows(powers, at, _LANES, 4)
            store_rows(powers, at, times(a, b, x, y) + times(c, d, y, x))


@serial
def _recurrences(order: int, pseudo: bool) -> Array:
    steps = np.empty((order + 1, order + 1, 3))
    for m in range(order + 1):
        for k in range(1, polynomials_with(m, order, pseudo)):
            steps[m, k, 0], steps[m, k, 1], steps[m, k, 2] = recurrence(k, m, pseudo)
    return steps


@Parallel
def _parts(
    thread: int, threads: int, images: Array, mask: Array, height: int, width: int, points: Array,
    order: int, pseudo: bool, group_size: int, out: Array,
) -> None:  # fmt: skip
    parts, count, values = out.shape
    steps, geometry = _recurrences(order, pseudo), np.empty((8, _PITCH))
    places, folded = np.empty((8, _PITCH), np.int32), np.empty((group_size, 8, _PITCH))
    table, rotated = np.zeros((order + 3, _PITCH)), np.empty((2, _PITCH))
    table[1] = 1.0
    sums = np.empty((group_size, values + 2, _LANES))
    blocks = -(-points.shape[1] // _BLOCK)
    for task in range(thread, -(-count // group_size) * parts, threads):
        first, part = task // parts * group_size, task % parts
        group = min(group_size, count - first)
        sums.fill(0.0)
        for block in range(blocks * part // parts, blocks * (part + 1) // parts):
            start = block * _BLOCK
            stop = min(points.shape[1], start + _BLOCK)
            _place_block(points, start, stop, height, width, pseudo, geometry, places)
            for image in range(group):
                own_mask = mask[first + image if len(mask) > 1 else 0]
                _fold_block(
                    images[first + image],
                    own_mask,
                    places,
                    geometry[_SHARE],
                    stop - start,
                    folded[image],
                )
            _add_block(folded[:group], geometry, stop - start, steps, pseudo, table, rotated, sums)
        for image in range(group):
            for value in range(values):
                out[part, first + image, value] = total(load(sums[image, value], 0, _LANES))


def moments(images: Array, mask: Array | None, order: int, pseudo: bool, count: int) -> Array:
    """The `count` sums of f Q_k z^m for each image, (N, count) complex."""
    _, height, width = images.shape
    points = disc_points(height, width)
    out = np.empty((min(_MOST_PARTS, -(-points.shape[1] // _PART)), len(images), 2 * count))
    flags, group = as_flags(mask), min(_GROUP, len(images))
    _parts(
        read_only(images).reshape(len(images), -1), flags.reshape(len(flags), flags[:1].size),
        height, width, points, order, pseudo, group, out,
        tasks=len(out) * -(-len(images) // group),
        seconds=len(images) * points.shape[1] * (5e-9 + 2e-10 * count),
    )  # fmt: skip
    return out.sum(axis=0).view(np.complex128)


@serial
def radial_polynomials(r: float, m: int, pseudo: bool, out: Array) -> None:
    """Write R_nm(r) to ``out[n]`` for every n, and 0 where there is none. Nothing is checked."""
    out[:] = 0.0
    t, last, before = argument(float(r), 0.0, pseudo), float(r) ** m, 0.0
    for k in range(polynomials_with(m, len(out) - 1, pseudo)):
        out[m + (k if pseudo else 2 * k)] = last
        last, before = next_polynomial(t, last, before, recurrence(k + 1, m, pseudo)), last


@Parallel
def _synthesise(
    thread: int, threads: int, sums: Array, order: int, pseudo: bool, out: Array
) -> None:
    count, height, width = out.shape
    steps, side, line = _recurrences(order, pseudo), min(height, width), np.empty(_LANES)
    zero = splat(0.0, _LANES)
    for task in range(thread, count * height, threads):
        own, row = sums[task // height], task % height
        up = zero + (height - 1 - 2 * row)
        for column in range(0, width, _LANES):
            across = 2.0 * (lane_numbers(zero) + column) + (1 - width)
            inside = across * across + up * up <= side * side
            x, y = select(inside, across / side, 0.0), select(inside, up / side, 0.0)
            t, real, imaginary, value, done = argument(x, y, pseudo), zero + 1.0, zero, zero, 0
            for m in range(order + 1):
                last, before, a, b = zero + 1.0, zero, zero + own[done].real, zero + own[done].imag
                for k in range(1, polynomials_with(m, order, pseudo)):
                    factors = steps[m, k, 0], steps[m, k, 1], steps[m, k, 2]
                    last, before = next_polynomial(t, last, before, factors), last
                    a, b = (
                        multiply_add(last, own[done + k].real, a),
                        multiply_add(last, own[done + k].imag, b),
                    )
                done += polynomials_with(m, order, pseudo)
                value += (2.0 if m else 1.0) * (a * real - b * imaginary)  # m and -m together.
                real, imaginary = times(real, imaginary, x, y)
            store(line, 0, select(inside, value, 0.0))
            for lane in range(min(_LANES, width - column)):
                out[task // height, row, column + lane] = line[lane]


def reconstruct(coefficients: Array, order: int, pseudo: bool, out: Array) -> None:
    """Fill `out`, (N, H, W), with the series of (N, moments) in the order of m, then k."""
    tasks, seconds = len(out) * out.shape[1], 1e-9 * out.size * coefficients.shape[1]
    _synthesise(coefficients, order, pseudo, out, tasks=tasks, seconds=seconds)
