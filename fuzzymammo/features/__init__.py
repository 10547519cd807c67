"""Features of images, as functions on ``(..., H, W)`` arrays and as scikit-learn transformers."""

from typing import TYPE_CHECKING

from fuzzymammo_kernels.runtime.lazy import lazy_exports

if TYPE_CHECKING:
    from ._blocks import BLOCKS, block_pseudo_zernike
    from ._cooccurrence import HARALICK, IBSI, OFFSETS
    from ._cpu_transformers import (
        BlockPseudoZernike,
        CurveletFeatures,
        HistogramFeatures,
        RidgeletFeatures,
        ShapeFeatures,
        WaveletFeatures,
    )
    from ._curvelet import curvelet_bands, curvelet_features
    from ._glcm import glcm, glcm_features, glcm_region_features
    from ._grey import grey_levels
    from ._hanman import HANMAN, hanman_features
    from ._histogram import HISTOGRAM, histogram_features
    from ._maps import texture_maps
    from ._moments import moment_indices, pseudo_zernike, reconstruct, zernike
    from ._ridgelet import RIDGELET, radon, ridgelet, ridgelet_features
    from ._shape import SHAPE, shape_features
    from ._transformers import GLCMFeatures, HanmanFeatures, TextureMaps, ZernikeMoments
    from ._wavelet import BAND_STATISTICS, wavelet_bands, wavelet_features

__all__ = [
    "BAND_STATISTICS", "BLOCKS", "HANMAN", "HARALICK", "HISTOGRAM", "IBSI", "OFFSETS", "RIDGELET",
    "SHAPE", "BlockPseudoZernike", "CurveletFeatures", "GLCMFeatures", "HanmanFeatures",
    "HistogramFeatures", "RidgeletFeatures", "ShapeFeatures", "TextureMaps", "WaveletFeatures",
    "ZernikeMoments", "block_pseudo_zernike", "curvelet_bands", "curvelet_features", "glcm",
    "glcm_features", "glcm_region_features", "grey_levels", "hanman_features", "histogram_features",
    "moment_indices", "pseudo_zernike", "radon", "reconstruct", "ridgelet", "ridgelet_features",
    "shape_features", "texture_maps", "wavelet_bands", "wavelet_features", "zernike",
]  # fmt: skip
__getattr__, __dir__ = lazy_exports(
    __name__,
    {
        **dict.fromkeys(["HARALICK", "IBSI", "OFFSETS"], "._cooccurrence"),
        **dict.fromkeys(["glcm", "glcm_features", "glcm_region_features"], "._glcm"),
        "grey_levels": "._grey",
        **dict.fromkeys(["HANMAN", "hanman_features"], "._hanman"),
        "texture_maps": "._maps",
        **dict.fromkeys(
            ["moment_indices", "pseudo_zernike", "reconstruct", "zernike"], "._moments"
        ),
        **dict.fromkeys(["BAND_STATISTICS", "wavelet_bands", "wavelet_features"], "._wavelet"),
        **dict.fromkeys(["curvelet_bands", "curvelet_features"], "._curvelet"),
        **dict.fromkeys(["BLOCKS", "block_pseudo_zernike"], "._blocks"),
        **dict.fromkeys(["HISTOGRAM", "histogram_features"], "._histogram"),
        **dict.fromkeys(["RIDGELET", "radon", "ridgelet", "ridgelet_features"], "._ridgelet"),
        **dict.fromkeys(["SHAPE", "shape_features"], "._shape"),
        **dict.fromkeys(
            ["GLCMFeatures", "HanmanFeatures", "TextureMaps", "ZernikeMoments"], "._transformers"
        ),
        **dict.fromkeys(
            [
                "BlockPseudoZernike",
                "CurveletFeatures",
                "HistogramFeatures",
                "RidgeletFeatures",
                "ShapeFeatures",
                "WaveletFeatures",
            ],
            "._cpu_transformers",
        ),
    },
)
