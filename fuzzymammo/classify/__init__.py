"""Classifiers, as scikit-learn estimators."""

from ._anfis import ANFISClassifier
from ._fuzzy_svc import FuzzySVC
from ._hanman import HanmanClassifier
from ._rough_sets import RoughSetClassifier

__all__ = ["ANFISClassifier", "FuzzySVC", "HanmanClassifier", "RoughSetClassifier"]
