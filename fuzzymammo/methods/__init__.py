"""Whole systems, from a film's pixels to its class: one for each paper."""

from ._base import Method
from ._registry import METHODS, create
from .hanman import Hanman

__all__ = ["METHODS", "Hanman", "Method", "create"]
