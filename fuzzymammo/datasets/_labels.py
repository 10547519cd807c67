"""The spellings of labels that tables use."""

import re
from collections.abc import Callable, Mapping, Sequence

from ..io.tables import Row, plain

SEVERITY = {
    "normal": ("n", "norm", "normal"),
    "benign": ("b", "benign"),
    "malignant": ("m", "malignant"),
}
PATHOLOGY = {
    "benign": ("benign", "benignwithoutcallback"),
    "malignant": ("malignant",),
}
TISSUE = {
    "F": ("f", "fatty"),
    "G": ("g", "glandular", "fattyglandular"),
    "D": ("d", "dense", "denseglandular"),
}
SIDE = {"left": ("l", "left"), "right": ("r", "right")}
YES_OR_NO = {"yes": ("y", "yes", "true", "1"), "no": ("n", "no", "false", "0")}
_BIRADS = {"1": ("1", "a"), "2": ("2", "b"), "3": ("3", "c"), "4": ("4", "d")}


def recognise(cell: str, vocabulary: Mapping[str, tuple[str, ...]]) -> str | None:
    word = plain(cell)
    return next((label for label, words in vocabulary.items() if word in words), None)


def label(
    cell: str, vocabulary: Mapping[str, tuple[str, ...]], what: str, place: str
) -> str | None:
    """The label that `cell` spells, and None for an empty cell."""
    found = recognise(cell, vocabulary)
    if cell and found is None:
        raise ValueError(f"{place}: {what} {cell!r} is not one of {', '.join(vocabulary)}")
    return found


def whole(cell: str) -> str:
    """Spreadsheets and pandas write 3 as 3.0 or 3,0."""
    return re.sub(r"^(\d+)[.,]0+$", r"\1", cell)


def required_label(row: Row, column: str, vocabulary: Mapping[str, tuple[str, ...]]) -> str:
    """For a column that its dataset always fills, so that a gap means a damaged table."""
    if found := label(whole(row.cells[column]), vocabulary, column, row.place):
        return found
    raise ValueError(f"{row.place}: the {column} is missing")


def birads_density(row: Row) -> str | None:
    """1 to 4. Datasets write 0 or N where it is unknown."""
    cell = whole(row.cells["density"])
    return None if plain(cell) in ("0", "n") else label(cell, _BIRADS, "density", row.place)


def agreed(rows: Sequence[Row], read: Callable[[Row], str | None], what: str) -> str | None:
    """What the rows of one film or lesion say, where they say anything."""
    stated = {found: row for row in rows if (found := read(row))}
    if len(stated) > 1:
        first, second, *_ = (row.place for row in stated.values())
        raise ValueError(f"{first} and {second} disagree on the {what}")
    return next(iter(stated), None)
