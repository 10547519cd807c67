"""Whole systems, from a film's pixels to its class: one for each paper, and our own."""

from ._base import Method
from ._registry import METHODS, create
from .cnn_hanman import CnnHanman
from .fuzzy_ensemble import FuzzyEnsemble
from .hanman import Hanman
from .ipfcm import Ipfcm
from .mm_anfis import MmAnfis
from .recommended import Recommended
from .ridgelet_anfis import RidgeletAnfis

__all__ = [
    "METHODS",
    "CnnHanman",
    "FuzzyEnsemble",
    "Hanman",
    "Ipfcm",
    "Method",
    "MmAnfis",
    "Recommended",
    "RidgeletAnfis",
    "create",
]
