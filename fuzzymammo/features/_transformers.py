"""The feature functions as steps of a scikit-learn `Pipeline`."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from fuzzymammo_kernels.runtime.compile import Array

from .._checks import one_of
from ._grey import ValueRange
from ._hanman import HANMAN, hanman_features


class HanmanFeatures(TransformerMixin, BaseEstimator):
    """Turns (samples, H, W) images into a table of their Hanman features.

    Parameters
    ----------
    features : str or sequence of str
        Which of "Fe1" to "Fe5" to keep. Columns run by feature, then by window row and column.
    window, step, reference, include_empty, complement, s, levels, value_range, mask, device
        As in `hanman_features`. The mask is (H, W), and shared by all images.

    Examples
    --------
    >>> images = np.zeros((3, 32, 48), np.uint8)
    >>> HanmanFeatures("Fe4", window=16).fit(images).get_feature_names_out()[:2]
    array(['Fe4_0_0', 'Fe4_0_1'], dtype=object)
    """

    def __init__(
        self,
        features: str | Sequence[str] = HANMAN,
        *,
        window: int = 63,
        step: int | None = None,
        reference: str = "mean",
        include_empty: bool = False,
        complement: str = "sugeno",
        s: float = 0.5,
        levels: int = 256,
        value_range: ValueRange = None,
        mask: ArrayLike | None = None,
        device: str | None = None,
    ) -> None:
        self.features = features
        self.window = window
        self.step = step
        self.reference = reference
        self.include_empty = include_empty
        self.complement = complement
        self.s = s
        self.levels = levels
        self.value_range = value_range
        self.mask = mask
        self.device = device

    def _maps(self, X: Any) -> Array:
        options = self.get_params()
        del options["features"]
        maps = hanman_features(X, **options)
        if maps.ndim != 4:
            raise ValueError(f"X must be (samples, H, W) images, not {np.shape(X)}")
        return maps[:, [HANMAN.index(name) for name in self.features_]]

    def fit(self, X: Any, y: Any = None) -> Self:
        """Record the images' size. Nothing is learned from their pixels."""
        names = [self.features] if isinstance(self.features, str) else self.features
        self.features_ = [one_of("features", name, HANMAN) for name in names]
        self.grid_shape_ = self._maps(X[:1]).shape[2:]
        return self

    def transform(self, X: Any) -> Array:
        """The (samples, columns) table."""
        check_is_fitted(self)
        maps = self._maps(X)
        if maps.shape[2:] != self.grid_shape_:
            raise ValueError(
                f"these images hold {maps.shape[2:]} windows, and those fitted {self.grid_shape_}: "
                "resize them to one size"
            )
        return maps.reshape(len(maps), -1)

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Names such as ``Fe4_2_7``: the feature, and the window's row and column."""
        check_is_fitted(self)
        places = list(np.ndindex(self.grid_shape_))
        names = [f"{name}_{row}_{column}" for name in self.features_ for row, column in places]
        return np.array(names, object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.three_d_array = False, True
        return tags
