"""Hanman features Fe1 to Fe5 of image windows."""

from ..runtime.lazy import lazy_exports

__getattr__, __dir__ = lazy_exports(__name__, {"cpu": "", "cuda": ""})
