"""The trainable segmenter of the mm-anfis paper (doi:10.1007/s42452-020-3103-7, eqs. 1 to 4)."""

from collections.abc import Iterable
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from fuzzymammo_kernels.runtime.compile import Array

from .._checks import whole_number
from ._imaging import as_film, cv2, unit_range
from ._regions import upright, upright_regions

_REGIONS, _CODES = 3, 256
_NEIGHBOURS = ((0, 0), (0, 1), (0, 2), (1, 2), (2, 2), (2, 1), (2, 0), (1, 0))


def _local_binary_patterns(levels: Array) -> Array:
    padded, (height, width) = np.pad(levels, 1, mode="edge"), levels.shape
    codes = np.zeros(levels.shape, np.uint8)
    for bit, (y, x) in enumerate(_NEIGHBOURS):
        codes += (padded[y : y + height, x : x + width] >= levels).view(np.uint8) * np.uint8(
            1 << bit
        )
    return codes


def _nearest(labels: Array, shape: tuple[int, ...]) -> Array:
    return cv2.resize(labels.astype(np.uint8), shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)


class RegionModel(BaseEstimator):
    """Background, breast and muscle, from a pixel's position, intensity and local binary pattern.

    Each of the three gives a probability for each region, by counting in the training masks, and
    a pixel takes the region with the highest product. Positions count from the chest wall.

    Parameters
    ----------
    size : int
        Films are brought to this many pixels a side, from 16 to 2,048.

    Attributes
    ----------
    position_ : (3, size * size) array
    intensity_, texture_ : (3, 256) array
        Each region's probability, given a position, an 8-bit level or a pattern.

    Examples
    --------
    >>> from fuzzymammo import datasets
    >>> images = [film.image() for film in datasets.phantoms(3)]
    >>> [regions.shape for regions in RegionModel().fit(images[1:]).predict(images[:1])]
    [(512, 512)]
    """

    def __init__(self, size: int = 256) -> None:
        self.size = size

    def _cues(self, film: Array) -> tuple[Array, Array, Array]:
        """Each pixel's position, level and pattern, for a film with its chest wall on the left."""
        size = whole_number("size", self.size, 16, 2048)
        levels = (unit_range(film, size, size) * 255).round().astype(np.uint8)
        profile = levels.mean(axis=0)
        wall = np.argmax(profile >= profile.max() / 2)
        # Any padding behind the wall wraps round to the far side, which is background.
        positions = np.roll(np.arange(size * size).reshape(size, size), wall, axis=1)
        return positions, levels, _local_binary_patterns(levels)

    def fit(self, X: Iterable[ArrayLike], y: Iterable[ArrayLike] | None = None) -> Self:
        """Learn from films and their regions `y`, which default to `breast_regions`."""
        films = list(X)
        masks = [None] * len(films) if y is None else list(y)
        if len(masks) != len(films) or not films:
            raise ValueError(f"fit needs a mask for each film, not {len(masks)} for {len(films)}")
        sizes = whole_number("size", self.size, 16, 2048) ** 2, _CODES, _CODES
        # One count for every case, so that no single cue can rule a region out.
        tables = [np.ones((_REGIONS, size)) for size in sizes]
        for film, mask in zip(map(as_film, films), masks, strict=True):
            turn = upright(film)
            labels = _nearest(upright_regions(film, turn, mask), (self.size, self.size)).astype(int)
            for table, cue in zip(tables, self._cues(film[turn]), strict=True):
                np.add.at(table.reshape(-1), (labels * table.shape[1] + cue).ravel(), 1.0)
        for histograms in tables[1:]:  # Or the muscle's small area would count against it thrice.
            histograms /= histograms.sum(axis=1, keepdims=True)
        self.position_, self.intensity_, self.texture_ = (
            table / table.sum(axis=0) for table in tables
        )
        return self

    def predict(self, X: Iterable[ArrayLike]) -> list[Array]:
        """Each film's regions, at its own size: 0 background, 1 breast, 2 muscle."""
        check_is_fitted(self)
        return [self._predict(as_film(image)) for image in X]

    def _predict(self, film: Array) -> Array:
        turn = upright(film)
        position, level, pattern = self._cues(film[turn])
        background, breast, muscle = (
            a.take(position) * b.take(level) * c.take(pattern)
            for a, b, c in zip(self.position_, self.intensity_, self.texture_, strict=True)
        )
        labels = (np.maximum(breast, muscle) > background) * (1 + (muscle > breast)) * level.any()
        return np.ascontiguousarray(_nearest(labels, film.shape)[turn])
