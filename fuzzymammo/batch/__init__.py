"""Feature tables of whole datasets, on one machine or a cluster."""

from ._extract import Summary, extract
from ._format import FORMAT_VERSION, is_table
from ._reader import Table, read_table
from ._sets import FEATURE_SETS

__all__ = [
    "FEATURE_SETS", "FORMAT_VERSION", "Summary", "Table", "extract", "is_table", "read_table",
]  # fmt: skip
