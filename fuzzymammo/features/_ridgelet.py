"""The Radon and ridgelet transforms, and the five ridgelet features."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from fuzzymammo_kernels.radon import cpu
from fuzzymammo_kernels.runtime.compile import Array

from .._checks import whole_number
from .._extras import require
from ._images import Images
from ._wavelet import as_depth, as_wavelet

RIDGELET = ("metric_index", "energy", "row_index", "column_index", "heuristic")
MOST_ANGLES = 3600
LONGEST_SIDE = 2**14


class _Projector:
    """Checked images, and the shape of their transform. At depth 0 that is Radon's."""

    def __init__(self, images: ArrayLike, mask: ArrayLike | None, angles: int, depth: int) -> None:
        self.source = source = Images(images, mask, "cpu")
        if max(source.height, source.width) > LONGEST_SIDE:
            raise ValueError(
                f"an image's sides may be {LONGEST_SIDE:,} pixels long, "
                f"not {source.height} x {source.width}"
            )
        self._depth, bins = depth, cpu.bin_count(source.height, source.width)
        self.angles = whole_number("angles", angles, 1, MOST_ANGLES)
        self.length = bins + -bins % 2**depth

    def projections(self) -> Iterator[tuple[slice, Array]]:
        """Batches of (N, angles, length), with zeros after the bins."""
        for part, pixels in self.source.float_batches(self.angles * self.length):
            out = np.zeros((len(pixels), self.angles, self.length))
            cpu.radon(pixels, out)
            yield part, out

    def coefficients(self, wavelet: str) -> Iterator[tuple[slice, Array]]:
        """Each step halves the approximation in place, and puts its details after it."""
        pywt, filters = require("pywt"), as_wavelet(wavelet)
        for part, out in self.projections():
            approximation = out
            for _ in range(self._depth):
                approximation, details = pywt.dwt(approximation, filters, "periodization")
                half = details.shape[-1]
                out[..., half : 2 * half] = details
            out[..., :half] = approximation
            yield part, out

    def collect(self, batches: Iterator[tuple[slice, Array]]) -> Array:
        out = self.source.allocate(self.angles, self.length, remedy="use fewer images or angles")
        for part, values in batches:
            out[part] = values
        return self.source.deliver(out)


def radon(images: ArrayLike, *, angles: int = 180, mask: ArrayLike | None = None) -> Array:
    """Parallel projections of each whole image, computed on the CPU.

    Parameters
    ----------
    images : (..., H, W) array
        Pixel values are used as they are. A side may be 16,384 pixels long.
    angles : int
        The number of projections, up to 3,600. Projection i is at ``theta = pi i / angles``.
    mask
        As in `grey_levels`. Pixels outside it count as 0.

    Returns
    -------
    (..., angles, bins) float64 array
        Bin j holds the mass within half a pixel of the line ``x cos(theta) + y sin(theta) =
        j - (bins - 1) / 2``, where x runs right and y up from the image's centre. The bins cover
        the diagonal, so every projection adds up to the sum of the pixels.

    Examples
    --------
    >>> radon([[1, 2], [3, 4]], angles=2).round(9).tolist()
    [[0.0, 0.0, 4.0, 6.0, 0.0, 0.0], [0.0, 0.0, 7.0, 3.0, 0.0, 0.0]]
    """
    projector = _Projector(images, mask, angles, 0)
    return projector.collect(projector.projections())


def ridgelet(
    images: ArrayLike,
    *,
    wavelet: str = "db4",
    depth: int = 3,
    angles: int = 180,
    mask: ArrayLike | None = None,
) -> Array:
    """The ridgelet transform: a wavelet transform along each projection of `radon`.

    Parameters
    ----------
    images, angles, mask
        As in `radon`.
    wavelet, depth
        As in `wavelet_features`.

    Returns
    -------
    (..., angles, length) float64 array
        A projection is followed by zeros up to a multiple of ``2**depth``, and taken as periodic.
        Its row holds ``length / 2**depth`` coefficients of the approximation, and then the details
        from coarsest to finest, which fill the second half.

    Examples
    --------
    >>> ridgelet(np.ones((256, 256))).shape
    (180, 368)
    """
    projector = _Projector(images, mask, angles, as_depth(depth))
    return projector.collect(projector.coefficients(wavelet))


def ridgelet_features(
    images: ArrayLike,
    *,
    wavelet: str = "db4",
    depth: int = 3,
    angles: int = 180,
    mask: ArrayLike | None = None,
) -> Array:
    """The five features `RIDGELET` of the coefficients of `ridgelet`, whose options it takes.

    Returns
    -------
    (..., 5) float64 array
        They grow with the image's size. An empty mask gives 0.

    Notes
    -----
    With R the coefficients, i the angle and j the place in its row, both numbered from 1::

        metric_index  sum R**2 / (i j)
        energy        sum R**2
        row_index     sum R**2 / i**2
        column_index  sum R**2 / j**2
        heuristic     sum R i j

    References
    ----------
    https://doi.org/10.32604/iasc.2023.035483, equations 4 to 8

    Examples
    --------
    >>> energy = ridgelet_features([[1, 2], [3, 4]], angles=2)[RIDGELET.index("energy")]
    >>> round(float(energy), 6) == 4**2 + 6**2 + 7**2 + 3**2
    True
    """
    projector = _Projector(images, mask, angles, as_depth(depth))
    i, j = np.arange(1.0, projector.angles + 1), np.arange(1.0, projector.length + 1)
    one_i, one_j = np.ones_like(i), np.ones_like(j)
    by_row = np.stack([1 / i, one_i, 1 / i**2, one_i], axis=1)
    by_column = np.stack([1 / j, one_j, one_j, 1 / j**2])
    out = projector.source.allocate(len(RIDGELET))
    for part, values in projector.coefficients(wavelet):
        # Not BLAS, whose threads would compete with the caller's and change the rounding.
        rows = np.einsum("nij,fj->nif", values * values, by_column)
        out[part, :4] = (rows * by_row).sum(axis=1)
        out[part, 4] = (np.einsum("nij,j->ni", values, j) * i).sum(axis=1)
    return projector.source.deliver(out)
