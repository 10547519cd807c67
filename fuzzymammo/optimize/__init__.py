"""Population optimisers behind one interface."""

from ._minimize import METHODS, Result, minimize

__all__ = ["METHODS", "Result", "minimize"]
