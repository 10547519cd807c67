"""Both families of moments, from one recurrence and the disc's eightfold symmetry.

With z = x + iy, the basis function of (n, m) is Q_k(u) z^m, where Q_k is Jacobi's polynomial
P_k^(0, alpha)(2u - 1). Pseudo-Zernike has u = r, alpha = 2m + 1 and k = n - m. Zernike has u = r^2,
alpha = m and k = (n - m) / 2. Evaluating this costs less than reading a stored basis from memory.

A point (X, Y) is twice a pixel's distance from the image's centre, so a pair of integers. Kernels
return raw sums in the order of m, then k.
"""

import numpy as np

from ..runtime.compile import Array, formula, serial
from ..runtime.lanewise import Lanes, multiply_add, select, sqrt

RUN = 8


@formula
def polynomials_with(m: int, order: int, pseudo: bool) -> int:
    return order - m + 1 if pseudo else (order - m) // 2 + 1


@formula
def recurrence(k: int, m: int, pseudo: bool) -> tuple[float, float, float]:
    """(a, b, c) of Q_k = (a t + b) Q_(k-1) + c Q_(k-2), for k >= 1 and Q_0 = 1."""
    alpha = 2.0 * m + 1.0 if pseudo else 1.0 * m
    if k == 1:
        return 0.5 * alpha + 1.0, -0.5 * alpha, 0.0
    span = 2.0 * k + alpha
    scale = 1.0 / (2.0 * k * (k + alpha) * (span - 2.0))
    return (
        scale * (span - 1.0) * span * (span - 2.0),
        -scale * (span - 1.0) * alpha * alpha,
        -scale * 2.0 * (k - 1.0) * (k + alpha - 1.0) * span,
    )


@formula
def next_polynomial(
    t: Lanes, last: Lanes, before: Lanes, step: tuple[float, float, float]
) -> Lanes:
    return multiply_add(multiply_add(t, step[0], step[1]), last, before * step[2])


@formula
def argument(x: Lanes, y: Lanes, pseudo: bool) -> Lanes:
    """t = 2u - 1"""
    square = multiply_add(x, x, y * y)
    return 2.0 * (sqrt(square) if pseudo else square) - 1.0


@formula
def times(real: Lanes, imaginary: Lanes, x: Lanes, y: Lanes) -> tuple[Lanes, Lanes]:
    return multiply_add(real, x, -(imaginary * y)), multiply_add(real, y, imaginary * x)


@formula
def mirrored_places(x: Lanes, y: Lanes, height: int, width: int) -> tuple[Lanes, ...]:
    """Flat indices of the pixels at (x, y), (x, -y), (-x, y) and (-x, -y)."""
    upper, lower = ((height - 1 - y) >> 1) * width, ((height - 1 + y) >> 1) * width
    right, left = (width - 1 + x) >> 1, (width - 1 - x) >> 1
    return upper + right, lower + right, upper + left, lower + left


@formula
def is_eightfold(height: int, width: int) -> bool:
    """Otherwise the grid has a pixel on one axis but not the other, and only four mirrors."""
    return (height - width) % 2 == 0


@formula
def weight(x: Lanes, y: Lanes, eightfold: bool) -> Lanes:
    """A point on an axis or the diagonal is its own mirror image, and must count once."""
    on_axes = select(x == 0.0, 0.5, 1.0) * select(y == 0.0, 0.5, 1.0)
    return on_axes * select(x == y, 0.5 if eightfold else 1.0, 1.0)


@formula
def fold(four: tuple[Lanes, ...]) -> tuple[Lanes, ...]:
    """From the pixels at `mirrored_places`: factors of Re z^m and Im z^m, for m even and odd."""
    right, left = four[0] + four[1], four[2] + four[3]
    right_odd, left_odd = four[0] - four[1], four[2] - four[3]
    return right + left, right_odd - left_odd, right - left, right_odd + left_odd


@serial
def disc_points(height: int, width: int) -> Array:
    """(2, points): one of each set of mirror images within the inscribed disc.

    Whole runs of `RUN` consecutive y come first, so that they stay aligned with vectors.
    """
    side, eightfold = min(height, width), is_eightfold(height, width)
    points, found = np.empty((2, (side // 2 + 1) ** 2), np.int32), 0
    for whole_runs in (True, False):
        for first in range((height + 1) % 2, side + 1, 2 * RUN):
            end = first + 2 * RUN - 2
            for x in range((width + 1) % 2, side + 1, 2):
                last = min(int(np.sqrt(side * side - x * x)), x if eightfold else side, end)
                for y in range(first, last + 1 if (last == end) == whole_runs else 0, 2):
                    points[0, found], points[1, found] = x, y
                    found += 1
    return points[:, :found].copy()
