"""Whole systems, from a film's pixels to its class: one for each paper."""

from ._base import Method
from ._registry import METHODS, create
from .cnn_hanman import CnnHanman
from .fuzzy_ensemble import FuzzyEnsemble
from .hanman import Hanman
from .ipfcm import Ipfcm
from .mm_anfis import MmAnfis
from .ridgelet_anfis import RidgeletAnfis

__all__ = [
    "METHODS",
    "CnnHanman",
    "FuzzyEnsemble",
    "Hanman",
    "Ipfcm",
    "Method",
    "MmAnfis",
    "RidgeletAnfis",
    "create",
]
