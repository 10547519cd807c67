"""Classifiers, as scikit-learn estimators."""

from ._hanman import HanmanClassifier

__all__ = ["HanmanClassifier"]
