"""The Radon transform on the CPU, by shearing.

Rays within 45 degrees of the vertical cross every row at one spacing. So a projection is the sum of
the rows, each slid sideways as a whole: two weights serve a row, and its pixels load as vectors.
The sum is then shared among bins one pixel wide. The other rays do the same with the columns.
"""

import functools
import math

import numpy as np

from ..runtime.compile import Array, read_only, routine, serial, step, unsigned
from ..runtime.lanewise import maximum, minimum, multiply_add
from ..runtime.parallel import Parallel
from ..runtime.vectors import load, store

_LANES = 16
_BAND = 16  # Rows that stay in the cache while every angle visits them.
_MARGIN = _BAND + _LANES  # Zeros beside a row: within a band, slides differ by less than _BAND.


def bin_count(height: int, width: int) -> int:
    """Enough bins for every ray, and centred on the columns at 0 degrees."""
    bins = math.ceil(math.hypot(height, width)) + 2
    return bins + (bins - width) % 2


@step
def _fill_band(lines: Array, band: Array) -> None:
    for row in range(len(lines)):
        source, target = lines[row], band[row, _MARGIN:]
        for column in range(len(source)):
            target[column] = source[column]


@routine
def _add_band(
    band: Array, rows: int, length: int, slide: float, slope: float, starts: Array,
    weights: Array, cells: Array,
) -> None:  # fmt: skip
    """Add each row, slid by ``slide + row * slope``, to the cells.

    A pixel straddles two cells. Its share of the second goes to ``cells[1]``, at the place of the
    first, so that one load serves both.
    """
    for row in range(rows):
        own = slide + row * slope
        weights[row, 0], weights[row, 1] = 1.0 - (own - int(own)), own - int(own)
        starts[row] = row * band.shape[1] + _MARGIN - int(own)
    ends = int(slide), int(slide + (rows - 1) * slope)
    for at in range(min(ends), max(ends) + length, _LANES):
        first, second = load(cells[0], at, _LANES), load(cells[1], at, _LANES)
        for row in range(rows):
            pixels = load(band, starts[unsigned(row)] + at, _LANES)
            first = multiply_add(pixels, weights[unsigned(row), 0], first)
            second = multiply_add(pixels, weights[unsigned(row), 1], second)
        store(cells[0], at, first)
        store(cells[1], at, second)


@routine
def _share_among_bins(cells: Array, centre: float, span: float, bins: Array) -> None:
    """A bin is `span` cells wide, from 1 to 1.42 with a sign, and so overlaps three at most."""
    sums, spilled = cells[0], cells[1]
    for cell in range(len(sums) - 1):
        sums[unsigned(cell + 1)] += spilled[cell]
    start = centre - 0.5 * abs(span) - 0.5 * (len(bins) - 1) * span
    for index in range(len(bins)):
        left = start + index * span
        cell = int(left)
        left -= cell
        right = left + abs(span)
        bins[index] = (
            sums[unsigned(cell)] * (1.0 - left)
            + sums[unsigned(cell + 1)] * minimum(right - 1.0, 1.0)
            + sums[unsigned(cell + 2)] * maximum(right - 2.0, 0.0)
        )


@Parallel
def _project(
    thread: int, threads: int, images: Array, slopes: Array, spans: Array, upright: Array,
    bins: int, out: Array,
) -> None:  # fmt: skip
    starts, weights = np.empty(_BAND, np.int64), np.empty((_BAND, 2))
    for task in range(thread, 2 * len(images), threads):
        index, by_rows = task // 2, task % 2 == 0
        lines = images[index, :, ::1] if by_rows else images[index].T
        count, length = lines.shape
        angles = np.flatnonzero(upright == by_rows)
        # Cells on each side of the middle line, for the outermost bin and a vector's overrun.
        spare = max(int(0.71 * bins) - length // 2, count // 2) + _LANES + 4
        band = np.zeros((_BAND, length + 2 * _MARGIN))
        cells = np.zeros((len(angles), 2, length + 2 * spare))
        for top in range(0, count, _BAND):
            rows = min(_BAND, count - top)
            _fill_band(lines[top : top + rows], band)
            for own, angle in enumerate(angles):
                slide = spare + (top - 0.5 * (count - 1)) * slopes[angle]
                _add_band(band, rows, length, slide, slopes[angle], starts, weights, cells[own])
        for own, angle in enumerate(angles):
            _share_among_bins(
                cells[own], spare + length / 2, spans[angle], out[index, angle, :bins]
            )


@functools.lru_cache(maxsize=8)
def _rays(angles: int) -> tuple[Array, Array, Array]:
    """Each angle's slide from line to line, its bins' width, and whether the lines are rows."""
    theta = np.arange(angles) * (np.pi / angles)
    across, down = np.cos(theta), -np.sin(theta)  # A pixel's step along the bins.
    upright = abs(across) >= abs(down)
    along, between = np.where(upright, across, down), np.where(upright, down, across)
    return between / along, 1 / along, upright


def radon(images: Array, out: Array) -> None:
    """Fill `out`, (N, angles, length), from float64 (N, H, W). Zeros follow `bin_count` bins."""
    angles, bins = out.shape[1], bin_count(*images.shape[1:])
    out[..., bins:] = 0.0
    _project(
        read_only(images), *_rays(angles), bins, out,
        tasks=2 * len(images), seconds=1e-10 * images.size * angles,
    )  # fmt: skip


@serial
def ridgelet_sums(coefficients: Array, out: Array) -> None:
    """Fill `out`, (N, 5), with the sums of R^2 over ij, 1, i^2 and j^2, and of R i j."""
    count, angles, length = coefficients.shape
    for index in range(count):
        sums = np.zeros((4, length))  # Down the columns first, as that vectorises.
        for row in range(angles):
            i = row + 1.0
            inverse, values = 1 / i, coefficients[index, row]
            for column in range(length):
                square = values[column] * values[column]
                sums[0, column] += square * inverse
                sums[1, column] += square
                sums[2, column] += square * inverse * inverse
                sums[3, column] += values[column] * i
        own = out[index]
        own[:] = 0.0
        for column in range(length):
            j = column + 1.0
            own[0] += sums[0, column] / j
            own[1] += sums[1, column]
            own[2] += sums[2, column]
            own[3] += sums[1, column] / (j * j)
            own[4] += sums[3, column] * j
