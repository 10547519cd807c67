"""Resampling of films: bilinear, and by area."""

from ..runtime import lanewise  # noqa: F401  It teaches Numba the operators of vectors.
