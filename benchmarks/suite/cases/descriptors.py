"""The feature functions and transformers beyond the five core kernels."""

from functools import partial

import numpy as np

from fuzzymammo import features

from ..inputs import patches
from .case import Case, image_case


def _function(function, side, *, grey=False, batch=16, more=None):
    case = image_case(function, side, grey=grey, batch=batch, more=more)
    case.variants["patches of 50"] = lambda size: partial(
        function, patches(size.pick(2, side**2 // 50**2), 50)
    )
    return case


def _bright(image):
    return image > image.mean()


def _ragged(stack):
    """Lesions come in many sizes: here, ten."""
    return [image[index % 10 :] for index, image in enumerate(stack)]


def _transformer(kind, count, *, any_sizes=True, **options):
    def of(change=np.asarray, **more):
        def build(size):
            images = change(patches(size.pick(1, count), 64))
            return partial(kind(**options, **more).fit(images).transform, images)

        return build

    variants = {"list": of(list), "mask function": of(mask=_bright)}
    if any_sizes:
        variants["list of ten sizes"] = of(_ragged)
    return Case(f"{count:,} of 64 x 64", of(), variants)


_WAVELETS = {"haar": {"wavelet": "haar"}, "db20": {"wavelet": "db20"}, "depth 8": {"depth": 8}}

CASES = {
    "wavelet_features": _function(features.wavelet_features, 700, batch=64, more=_WAVELETS),
    "curvelet_features": _function(
        features.curvelet_features, 300, more={"6 scales": {"scales": 6}}
    ),
    "radon": _function(features.radon, 300, more={"179 angles": {"angles": 179}}),
    "ridgelet": _function(features.ridgelet, 300, more=_WAVELETS),
    "ridgelet_features": _function(features.ridgelet_features, 300),
    "block_pseudo_zernike": _function(
        features.block_pseudo_zernike, 300, batch=256, more={"order 20": {"order": 20}}
    ),
    "shape_features": _function(features.shape_features, 1000),
    "histogram_features": _function(
        features.histogram_features, 1000, grey=True, more={"65,536 levels": {"levels": 65536}}
    ),
    "HanmanFeatures.transform": _transformer(features.HanmanFeatures, 200, any_sizes=False),
    "GLCMFeatures.transform": _transformer(features.GLCMFeatures, 200),
    "TextureMaps.transform": _transformer(features.TextureMaps, 4, any_sizes=False),
    "ZernikeMoments.transform": _transformer(features.ZernikeMoments, 200),
    "BlockPseudoZernike.transform": _transformer(features.BlockPseudoZernike, 200),
    "WaveletFeatures.transform": _transformer(features.WaveletFeatures, 200),
    "CurveletFeatures.transform": _transformer(features.CurveletFeatures, 50),
    "RidgeletFeatures.transform": _transformer(features.RidgeletFeatures, 50),
    "HistogramFeatures.transform": _transformer(features.HistogramFeatures, 200),
    "ShapeFeatures.transform": _transformer(features.ShapeFeatures, 200),
}
