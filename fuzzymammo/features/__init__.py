"""Features of images, as functions on ``(..., H, W)`` arrays and as scikit-learn transformers."""

from typing import TYPE_CHECKING

from fuzzymammo_kernels.runtime.lazy import lazy_exports

if TYPE_CHECKING:
    from ._grey import grey_levels
    from ._hanman import HANMAN, hanman_features
    from ._transformers import HanmanFeatures

__all__ = ["HANMAN", "HanmanFeatures", "grey_levels", "hanman_features"]
__getattr__, __dir__ = lazy_exports(
    __name__,
    {
        "grey_levels": "._grey",
        "HANMAN": "._hanman",
        "hanman_features": "._hanman",
        "HanmanFeatures": "._transformers",
    },
)
