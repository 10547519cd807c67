"""Features of images, as functions on ``(..., H, W)`` arrays and as scikit-learn transformers."""

from typing import TYPE_CHECKING

from fuzzymammo_kernels.runtime.lazy import lazy_exports

if TYPE_CHECKING:
    from ._cooccurrence import HARALICK, IBSI, OFFSETS
    from ._glcm import glcm, glcm_features, glcm_region_features
    from ._grey import grey_levels
    from ._hanman import HANMAN, hanman_features
    from ._maps import texture_maps
    from ._moments import moment_indices, pseudo_zernike, reconstruct, zernike
    from ._transformers import GLCMFeatures, HanmanFeatures, TextureMaps, ZernikeMoments

__all__ = [
    "HANMAN", "HARALICK", "IBSI", "OFFSETS", "GLCMFeatures", "HanmanFeatures", "TextureMaps",
    "ZernikeMoments", "glcm", "glcm_features", "glcm_region_features", "grey_levels",
    "hanman_features", "moment_indices", "pseudo_zernike", "reconstruct", "texture_maps", "zernike",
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
        **dict.fromkeys(
            ["GLCMFeatures", "HanmanFeatures", "TextureMaps", "ZernikeMoments"], "._transformers"
        ),
    },
)
