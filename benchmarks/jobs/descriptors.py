from functools import partial

import cv2
import numpy as np

from benchmarks.peers import bands, moments, regions, ridgelet
from benchmarks.suite import inputs
from fuzzymammo import features

from .job import Call, Job

_CENTER_SHIFT = features.SHAPE.index("center_shift")


def _bright_regions(images):
    """The brightest quarter of each smoothed image."""
    smooth = np.stack([cv2.GaussianBlur(image, (5, 5), 2) for image in images])
    return smooth >= np.quantile(smooth, 0.75, axis=(1, 2), keepdims=True)


def _share_of_largest(coefficients):
    return coefficients / abs(coefficients).max(axis=(1, 2), keepdims=True)


def _wavelets(images, size):
    other = Call(partial(bands.with_pywavelets, images), len(images))
    ours = Call(partial(features.wavelet_features, images), len(images))
    return Job(f"Wavelet features, db4, {size}", "image", ours, {"PyWavelets, NumPy": other})


def _curvelets(images, size):
    other = Call(partial(bands.with_curvelets(images.shape[1]), images), len(images))
    ours = Call(partial(features.curvelet_features, images), len(images))
    return Job(f"Curvelet features, {size}", "image", ours, {"curvelets, NumPy": other})


def _ridgelet(images, size):
    bins, length = features.radon(images[0]).shape[-1], features.ridgelet(images[0]).shape[-1]
    # The two interpolate differently, most of all along an image's edge.
    other = partial(ridgelet.with_rotations, images, bins, length)
    others = {"OpenCV rotations, PyWavelets": Call(other, len(images), _share_of_largest, 0.02)}
    ours = Call(partial(features.ridgelet, images), len(images))
    return Job(f"Ridgelet transform, 180 angles, {size}", "image", ours, others)


def _shape(images, masks, size):
    count, without_shift = len(images), partial(np.delete, obj=_CENTER_SHIFT, axis=1)
    others = {
        "OpenCV, NumPy": Call(
            partial(regions.shape_with_opencv, images, masks), count, without_shift
        ),
        "regionprops, 4 of the 9": Call(
            partial(regions.outline_with_regionprops, masks), count, lambda table: table[:, :4]
        ),
    }
    ours = Call(partial(features.shape_features, images, mask=masks), count)
    return Job(f"Shape features, {size}", "image", ours, others)


def _histogram(images, masks, size):
    count = len(images)
    others = {
        "OpenCV, NumPy": Call(partial(regions.histogram_with_opencv, images, masks), count),
        "scipy.stats": Call(
            partial(regions.histogram_with_scipy, images, masks), count, tolerance=1e-7
        ),
    }
    ours = Call(partial(features.histogram_features, images, mask=masks), count)
    return Job(
        f"Histogram features, {size}{'' if masks is None else ', masked'}", "image", ours, others
    )


def _blocks(images, size):
    other = Call(partial(moments.on_blocks(images.shape[1], 8), images), len(images))
    ours = Call(partial(features.block_pseudo_zernike, images), len(images))
    return Job(f"Block pseudo-Zernike, {size}", "image", ours, {"Stored bases, BLAS": other})


def on_cpu(shrink):
    cv2.setNumThreads(1)
    for count, side in ((1, 256), (100 // shrink, 64)):
        images, size = inputs.patches(count, side), f"{count} of {side} x {side}"
        masks = _bright_regions(images)
        yield _wavelets(images, size)
        yield _curvelets(images, size)
        yield _ridgelet(images, size)
        yield _shape(images, masks, size)
        yield _histogram(images, None, size)
        yield _histogram(images, masks, size)
        yield _blocks(images, size)
