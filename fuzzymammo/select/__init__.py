"""Feature selection, as scikit-learn transformers."""

from ._annealing import AnnealingSelector

__all__ = ["AnnealingSelector"]
