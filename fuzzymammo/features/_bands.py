"""Statistics of the sub-bands of wavelet and curvelet transforms."""

import functools
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fuzzymammo_kernels.runtime.compile import Array

from .._checks import fits_in_memory, whole_number
from .._extras import require
from ._images import Images
from ._wavelet import as_depth, as_wavelet

BAND_STATISTICS = ("mean", "deviation")

_DETAILS = ("horizontal", "vertical", "diagonal")
_WEDGES = (6, 12, 18, 24)
_LARGEST_KEPT_PLAN = 2**20  # Pixels.


def _describe(band: Array, out: Array) -> None:
    """Write to `out`, (..., 2), the statistics over the axes of `band` that follow those."""
    magnitudes = abs(band).reshape(*out.shape[:-1], -1)
    out[..., 0] = magnitudes.mean(axis=-1)
    magnitudes -= out[..., :1]
    out[..., 1] = np.sqrt(np.square(magnitudes, out=magnitudes).mean(axis=-1))


def wavelet_bands(depth: int = 4) -> tuple[str, ...]:
    """The names of the sub-bands of `wavelet_features`. Details numbered 1 are the finest.

    Examples
    --------
    >>> wavelet_bands(1)
    ('approximation', 'horizontal_1', 'vertical_1', 'diagonal_1')
    """
    steps = range(as_depth(depth), 0, -1)
    return ("approximation", *(f"{detail}_{step}" for step in steps for detail in _DETAILS))


def wavelet_features(
    images: ArrayLike, *, wavelet: str = "db4", depth: int = 4, mask: ArrayLike | None = None
) -> Array:
    """The mean and standard deviation of the magnitudes in each wavelet sub-band, by PyWavelets.

    Parameters
    ----------
    images : (..., H, W) array
        Pixel values are used as they are, and mirrored beyond the edges.
    wavelet : str
        A name from ``pywt.wavelist(kind="discrete")``.
    depth : int
        How many times the approximation is split, up to 12.
    mask
        As in `grey_levels`. Pixels outside it count as 0, so its outline is an edge.

    Returns
    -------
    (..., 1 + 3 depth, 2) float64 array
        `wavelet_bands` and `BAND_STATISTICS` name the axes. A flat image of value v has
        ``2**depth |v|`` as the approximation's mean, and 0, to rounding, for the rest.

    References
    ----------
    https://doi.org/10.1007/s42452-020-3103-7

    Examples
    --------
    >>> stripes = np.tile([0, 8], (16, 8))
    >>> wavelet_features(stripes, wavelet="haar", depth=1)[:, 0].round(9).tolist()
    [8.0, 0.0, 8.0, 0.0]
    """
    source, depth = Images(images, mask, "cpu"), as_depth(depth)
    pywt, filters = require("pywt"), as_wavelet(wavelet)
    out = source.allocate(1 + len(_DETAILS) * depth, len(BAND_STATISTICS))
    for part, approximation in source.float_batches():
        for step in reversed(range(depth)):
            approximation, details = pywt.dwt2(approximation, filters, "symmetric")
            for index, band in enumerate(details, 1 + len(_DETAILS) * step):
                _describe(band, out[part, index])
        _describe(approximation, out[part, 0])
    return source.deliver(out)


def curvelet_bands(scales: int = 4, wedges: int = 6) -> tuple[str, ...]:
    """The names of the sub-bands of `curvelet_features`, from coarsest to finest.

    Examples
    --------
    >>> bands = curvelet_bands()
    >>> len(bands), bands[:2], bands[-2:]
    (20, ('approximation', 'scale_1_wedge_0'), ('scale_2_wedge_11', 'finest'))
    """
    scales, wedges = whole_number("scales", scales, 3, 6), whole_number("wedges", wedges, 1)
    if wedges not in _WEDGES:
        raise ValueError(f"wedges must be one of {', '.join(map(str, _WEDGES))}, not {wedges}")
    directional = (
        f"scale_{scale}_wedge_{wedge}"
        for scale in range(1, scales - 1)
        for wedge in range(wedges * 2 ** (scale - 1))
    )
    return ("approximation", *directional, "finest")


def _new_plan(shape: tuple[int, int], scales: int, wedges: int) -> Any:
    windows = wedges * 2 ** (scales - 1)  # At most. All are built at the full size first.
    fits_in_memory((windows, *shape), 8, "shrink the images, or use fewer scales or wedges")
    # Not its high_frequency_mode="wavelet", whose finest band overlaps all the middle scales.
    udct = require("curvelets.numpy").UDCT
    return udct(shape, num_scales=scales, wedges_per_direction=wedges // 2)


_kept_plan = functools.lru_cache(maxsize=8)(_new_plan)


def _wedges_as_rows(scale: list[list[Array]]) -> Array:
    return np.stack([wedge.ravel() for direction in scale for wedge in direction])


def curvelet_features(
    images: ArrayLike, *, scales: int = 4, wedges: int = 6, mask: ArrayLike | None = None
) -> Array:
    """The mean and standard deviation of the magnitudes in each curvelet sub-band.

    The transform is the uniform discrete one of the package `curvelets`.

    Parameters
    ----------
    images : (..., H, W) array
        Pixel values are used as they are. An image is mirrored at the bottom and right up to a
        multiple of ``2**(scales - 1) wedges / 6``, and then taken as periodic.
    scales : int
        From 3 to 6. The coarsest is one sub-band, and the finest's wedges are pooled into one.
    wedges : 6, 12, 18 or 24
        The directions over 180 degrees at the second coarsest scale. Each finer one doubles them.
    mask
        As in `wavelet_features`.

    Returns
    -------
    (..., bands, 2) float64 array
        `curvelet_bands` and `BAND_STATISTICS` name the axes. A flat image of value v has
        ``2**(scales - 2) |v|`` as the approximation's mean, and 0, to rounding, for the rest.

    References
    ----------
    https://doi.org/10.1007/s42452-020-3103-7

    Examples
    --------
    >>> curvelet_features(np.ones((3, 50, 64))).shape
    (3, 20, 2)
    """
    source = Images(images, mask, "cpu")
    out = source.allocate(len(curvelet_bands(scales, wedges)), len(BAND_STATISTICS))
    # At any other size the library's sub-sampling aliases, and it does not say so.
    multiple = 2 ** (int(scales) - 1) * int(wedges) // 6
    below, beside = -source.height % multiple, -source.width % multiple
    shape = source.height + below, source.width + beside
    planner = _kept_plan if shape[0] * shape[1] <= _LARGEST_KEPT_PLAN else _new_plan
    plan = planner(shape, int(scales), int(wedges))
    for part, pixels in source.float_batches():
        padded = np.pad(pixels, ((0, 0), (0, below), (0, beside)), "symmetric")
        for image, own in zip(padded, out[part], strict=True):
            *coarser, finest = map(_wedges_as_rows, plan.forward(image))
            done = 0
            for bands in coarser:
                _describe(bands, own[done : done + len(bands)])
                done += len(bands)
            _describe(finest, own[done])
    return source.deliver(out)
