"""Writes an evaluation as a page, a table of predictions and its metrics."""

from ._reproduction import reproduce
from ._write import cohort, write

__all__ = ["cohort", "reproduce", "write"]
