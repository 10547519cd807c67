"""The GPU twin of `cpu`. Kernels fold the images and evaluate the basis; cuBLAS multiplies them."""

import numpy as np

from ..runtime.compile import Array, signed
from ..runtime.cuda import cuda, cupy, device_step, flags_of, kernel, launch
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

_THREADS = 128
_BASIS_VALUES = _FOLDED_VALUES = 1 << 26  # In memory at once.


@device_step
def _pixel(image: Array, mask: Array, at: int) -> float:
    return float(image[at]) if mask.size == 0 or mask[at] else 0.0


@kernel
def _fold(
    images: Array, mask: Array, height: int, width: int, points: Array, folded: Array
) -> None:
    """`folded` is (4, images, mirrors x points), its first axis as `fold` returns."""
    columns, count = folded.shape[2], points.shape[1]
    pieces = (columns + _THREADS - 1) // _THREADS
    index, column = (
        cuda.blockIdx.x // pieces,
        cuda.blockIdx.x % pieces * _THREADS + cuda.threadIdx.x,
    )
    if index < len(images) and column < columns:
        point = column if column < count else column - count
        x, y = signed(points[0, point]), signed(points[1, point])
        image, inside = images[index], mask[index if len(mask) > 1 else 0]
        a, b, c, d = (
            mirrored_places(x, y, height, width)
            if column < count
            else mirrored_places(y, x, height, width)
        )
        four = (
            _pixel(image, inside, a),
            _pixel(image, inside, b),
            _pixel(image, inside, c),
            _pixel(image, inside, d),
        )
        values, share = fold(four), weight(float(x), float(y), is_eightfold(height, width))
        for which in range(4):
            folded[which, index, column] = values[which] * share


@kernel
def _evaluate(
    points: Array, side: int, order: int, pseudo: bool, rows: Array, basis: Array
) -> None:
    """`basis` is (real or imaginary, moments, mirrors x points); `rows` says where each goes."""
    column, count = cuda.grid(1), points.shape[1]
    if column < basis.shape[2]:
        mirror, point = column // count, column % count
        x, y = points[mirror, point] / side, points[1 - mirror, point] / side
        t, real, imaginary, done = argument(x, y, pseudo), 1.0, 0.0, 0
        for m in range(order + 1):
            last, before = 1.0, 0.0
            for k in range(polynomials_with(m, order, pseudo)):
                basis[0, rows[done], column], basis[1, rows[done], column] = (
                    last * real,
                    last * imaginary,
                )
                last, before = next_polynomial(t, last, before, recurrence(k + 1, m, pseudo)), last
                done += 1
            real, imaginary = times(real, imaginary, x, y)


def moments(images: Array, mask: Array | None, order: int, pseudo: bool, count: int) -> Array:
    _, height, width = images.shape
    pixels, flags = images.reshape(len(images), -1), flags_of(mask)
    flags = flags.reshape(len(flags), flags[0].size)
    odd = np.repeat(
        np.arange(order + 1) % 2, [polynomials_with(m, order, pseudo) for m in range(order + 1)]
    )
    rows = cupy.asarray(np.argsort(np.argsort(odd, kind="stable")))  # Even m first.
    parities = np.s_[: count - int(odd.sum())], np.s_[count - int(odd.sum()) :]
    all_points, mirrors = disc_points(height, width), 2 if is_eightfold(height, width) else 1
    sums = cupy.zeros((2, len(images), count))

    at_once = _BASIS_VALUES // (2 * count * mirrors)
    for start in range(0, all_points.shape[1], at_once):
        points = cupy.asarray(np.ascontiguousarray(all_points[:, start : start + at_once]))
        columns = mirrors * points.shape[1]
        basis, pieces = cupy.empty((2, count, columns)), -(-columns // _THREADS)
        launch(_evaluate, pieces, _THREADS, points, min(height, width), order, pseudo, rows, basis)
        group = max(1, _FOLDED_VALUES // (4 * columns))
        for first in range(0, len(images), group):
            part = np.s_[first : first + group]
            own, own_flags = pixels[part], flags[part] if len(flags) > 1 else flags
            folded = cupy.empty((4, len(own), columns))
            launch(
                _fold, len(own) * pieces, _THREADS, own, own_flags, height, width, points, folded
            )
            for parity, component in np.ndindex(2, 2):
                factors = basis[component, parities[parity]].T
                sums[component, part, parities[parity]] += folded[2 * parity + component] @ factors
    return (sums[0] + 1j * sums[1])[:, rows]
