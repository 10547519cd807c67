"""Writes an evaluation as a page, a table of predictions and its metrics."""

from ._write import cohort, write

__all__ = ["cohort", "write"]
