"""The feature functions as steps of a scikit-learn `Pipeline`."""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from fuzzymammo_kernels.runtime import devices
from fuzzymammo_kernels.runtime.compile import Array

from .._checks import one_of
from ._blocks import BLOCKS, block_pseudo_zernike
from ._cooccurrence import HARALICK, OFFSETS, Offsets, as_names, as_offsets
from ._curvelet import curvelet_bands, curvelet_features
from ._glcm import glcm_features
from ._grey import ValueRange
from ._hanman import HANMAN, hanman_features
from ._histogram import HISTOGRAM, histogram_features
from ._maps import texture_maps
from ._moments import KINDS, moment_indices, pseudo_zernike, zernike
from ._ridgelet import RIDGELET, ridgelet_features
from ._shape import SHAPE, shape_features
from ._wavelet import BAND_STATISTICS, wavelet_bands, wavelet_features


@dataclass(repr=False, eq=False, kw_only=True)
class _ImagesToTable(TransformerMixin, BaseEstimator, ABC):
    """X is a (samples, H, W) array, or a list of images, which may differ in size.

    A `mask` is an (H, W) array that serves every image, or a function from an image to its own.
    """

    mask: ArrayLike | Callable[[Array], ArrayLike] | None = None

    @abstractmethod
    def _compute(self, images: Any) -> Array:
        """The features of (samples, H, W) images, in any shape for each."""

    @abstractmethod
    def _name_parts(self) -> Iterable[Sequence[object]]:
        """What each column's name is joined from."""

    def _options(self, images: Any, *without: str) -> dict[str, Any]:
        options = self.get_params(deep=False)
        if callable(self.mask):
            masks = [self.mask(image) for image in images]
            options["mask"] = devices.module_of(masks[0]).stack(masks)
        return {name: value for name, value in options.items() if name not in without}

    def _batches(self, X: Any) -> list[Array]:
        batches = [X] if hasattr(X, "shape") else [devices.module_of(x).asarray(x)[None] for x in X]
        if not batches or any(batch.ndim != 3 or not len(batch) for batch in batches):
            raise ValueError("X must be a (samples, H, W) array, or a list of (H, W) images")
        return batches

    def fit(self, X: Any, y: Any = None) -> Self:
        """Check the options, and record the shape of a sample's features. Nothing is learned."""
        self.feature_shape_ = self._compute(self._batches(X)[0][:1]).shape[1:]
        return self

    def transform(self, X: Any) -> Array:
        """The (samples, columns) table."""
        check_is_fitted(self)
        results = [self._compute(batch) for batch in self._batches(X)]
        for result in results:
            if result.shape[1:] != self.feature_shape_:
                raise ValueError(
                    f"an image gives features of shape {result.shape[1:]}, and the first one "
                    f"fitted {self.feature_shape_}: resize them to one size"
                )
        table = (
            results[0] if len(results) == 1 else devices.module_of(results[0]).concatenate(results)
        )
        return table.reshape(len(table), -1)

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        check_is_fitted(self)
        return np.array(["_".join(map(str, parts)) for parts in self._name_parts()], object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.three_d_array = False, True
        return tags


@dataclass(repr=False, eq=False, kw_only=True)
class _LevelsToTable(_ImagesToTable):
    levels: int = 256
    value_range: ValueRange = None


@dataclass(repr=False, eq=False, kw_only=True)
class _OnEitherDevice(_ImagesToTable):
    device: str | None = None


@dataclass(repr=False, eq=False)
class HanmanFeatures(_LevelsToTable, _OnEitherDevice):
    """The chosen `features` of `hanman_features`, whose options it takes, as a table.

    Columns are named by the feature, and the window's row and column.

    Examples
    --------
    >>> images = np.zeros((3, 32, 48), np.uint8)
    >>> HanmanFeatures("Fe4", window=16).fit(images).get_feature_names_out()[:2]
    array(['Fe4_0_0', 'Fe4_0_1'], dtype=object)
    """

    features: str | Sequence[str] = HANMAN
    _: KW_ONLY
    window: int = 63
    step: int | None = None
    reference: str = "mean"
    include_empty: bool = False
    complement: str = "sugeno"
    s: float = 0.5

    def _compute(self, images: Any) -> Array:
        chosen = [
            HANMAN.index(one_of("features", name, HANMAN)) for name in as_names(self.features)
        ]
        return hanman_features(images, **self._options(images, "features"))[:, chosen]

    def _name_parts(self) -> Iterable[Sequence[object]]:
        return itertools.product(as_names(self.features), *map(range, self.feature_shape_[1:]))


@dataclass(repr=False, eq=False)
class GLCMFeatures(_LevelsToTable, _OnEitherDevice):
    """`glcm_features`, whose options it takes, as a table.

    Columns are named by the feature and, unless merged, the offset: ``contrast_-1_1``.
    """

    features: str | Sequence[str] = HARALICK
    _: KW_ONLY
    offsets: Offsets = OFFSETS
    merge: bool = False

    def _compute(self, images: Any) -> Array:
        return glcm_features(images, **self._options(images))

    def _name_parts(self) -> Iterable[Sequence[object]]:
        offsets = [()] if self.merge else as_offsets(self.offsets).tolist()
        return [(name, *offset) for offset in offsets for name in as_names(self.features)]


@dataclass(repr=False, eq=False)
class TextureMaps(_LevelsToTable, _OnEitherDevice):
    """`texture_maps`, whose options it takes, with a column for each feature of each pixel."""

    features: str | Sequence[str] = HARALICK
    _: KW_ONLY
    window: int = 7
    offsets: Offsets = OFFSETS

    def _compute(self, images: Any) -> Array:
        return texture_maps(images, **self._options(images))

    def _name_parts(self) -> Iterable[Sequence[object]]:
        return itertools.product(as_names(self.features), *map(range, self.feature_shape_[1:]))


@dataclass(repr=False, eq=False)
class ZernikeMoments(_OnEitherDevice):
    """Magnitudes of `pseudo_zernike` or, by `kind`, of `zernike` moments, as a table.

    Columns are named by the kind, n and m: ``pseudo_zernike_2_1``.
    """

    order: int = 8
    _: KW_ONLY
    kind: str = "pseudo_zernike"

    def _compute(self, images: Any) -> Array:
        function = (pseudo_zernike, zernike)[KINDS.index(one_of("kind", self.kind, KINDS))]
        return function(images, magnitudes=True, **self._options(images, "kind"))

    def _name_parts(self) -> Iterable[Sequence[object]]:
        return [(self.kind, n, m) for n, m in moment_indices(self.order, kind=self.kind)]


@dataclass(repr=False, eq=False)
class BlockPseudoZernike(_ImagesToTable):
    """`block_pseudo_zernike`, whose options it takes, as a table.

    Columns are named by the block, n and m: ``pseudo_zernike_top_left_2_1``.
    """

    order: int = 8

    def _compute(self, images: Any) -> Array:
        return block_pseudo_zernike(images, **self._options(images))

    def _name_parts(self) -> Iterable[Sequence[object]]:
        indices = moment_indices(self.order)
        return [("pseudo_zernike", block, n, m) for block in BLOCKS for n, m in indices]


@dataclass(repr=False, eq=False)
class WaveletFeatures(_ImagesToTable):
    """`wavelet_features`, whose options it takes, as a table.

    Columns are named by the sub-band and the statistic: ``wavelet_diagonal_2_mean``.
    """

    wavelet: str = "db4"
    _: KW_ONLY
    depth: int = 4

    def _compute(self, images: Any) -> Array:
        return wavelet_features(images, **self._options(images))

    def _name_parts(self) -> Iterable[Sequence[object]]:
        return itertools.product(["wavelet"], wavelet_bands(self.depth), BAND_STATISTICS)


@dataclass(repr=False, eq=False, kw_only=True)
class CurveletFeatures(_ImagesToTable):
    """`curvelet_features`, whose options it takes, as a table.

    Columns are named by the sub-band and the statistic: ``curvelet_scale_2_wedge_5_mean``.
    """

    scales: int = 4
    wedges: int = 6

    def _compute(self, images: Any) -> Array:
        return curvelet_features(images, **self._options(images))

    def _name_parts(self) -> Iterable[Sequence[object]]:
        bands = curvelet_bands(self.scales, self.wedges)
        return itertools.product(["curvelet"], bands, BAND_STATISTICS)


@dataclass(repr=False, eq=False)
class RidgeletFeatures(_ImagesToTable):
    """`ridgelet_features`, whose options it takes, as a table: ``ridgelet_energy`` and so on."""

    wavelet: str = "db4"
    _: KW_ONLY
    depth: int = 3
    angles: int = 180

    def _compute(self, images: Any) -> Array:
        return ridgelet_features(images, **self._options(images))

    def _name_parts(self) -> Iterable[Sequence[object]]:
        return itertools.product(["ridgelet"], RIDGELET)


@dataclass(repr=False, eq=False)
class HistogramFeatures(_LevelsToTable):
    """`histogram_features`, whose options it takes, as a table with a column for each feature."""

    features: str | Sequence[str] = HISTOGRAM

    def _compute(self, images: Any) -> Array:
        return histogram_features(images, **self._options(images))

    def _name_parts(self) -> Iterable[Sequence[object]]:
        return itertools.product(as_names(self.features))


@dataclass(repr=False, eq=False)
class ShapeFeatures(_ImagesToTable):
    """`shape_features` as a table with the columns `SHAPE`.

    Give as `mask` a function that finds the region in an image. With none, the region is the
    pixels that are not 0.

    Examples
    --------
    >>> images = np.arange(32).reshape(2, 4, 4)
    >>> ShapeFeatures(mask=lambda image: image > 12).fit_transform(images)[:, 0]
    array([ 3., 16.])
    """

    def _compute(self, images: Any) -> Array:
        return shape_features(images, **self._options(images))

    def _name_parts(self) -> Iterable[Sequence[object]]:
        return itertools.product(SHAPE)
