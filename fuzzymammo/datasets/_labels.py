"""The spellings of labels that tables use."""

from collections.abc import Mapping

from ..io.tables import plain

SEVERITY = {
    "normal": ("n", "norm", "normal"),
    "benign": ("b", "benign"),
    "malignant": ("m", "malignant"),
}
PATHOLOGY = {
    "benign": ("benign", "benignwithoutcallback"),
    "malignant": ("malignant",),
    "unproven": ("unproven",),
}
TISSUE = {
    "F": ("f", "fatty"),
    "G": ("g", "glandular", "fattyglandular"),
    "D": ("d", "dense", "denseglandular"),
}
SIDE = {"left": ("l", "left"), "right": ("r", "right")}


def recognise(cell: str, vocabulary: Mapping[str, tuple[str, ...]]) -> str | None:
    return next((label for label, words in vocabulary.items() if plain(cell) in words), None)


def label(
    cell: str, vocabulary: Mapping[str, tuple[str, ...]], what: str, place: str
) -> str | None:
    """The label that `cell` spells, and None for an empty cell."""
    found = recognise(cell, vocabulary)
    if cell and found is None:
        raise ValueError(f"{place}: {what} {cell!r} is not one of {', '.join(vocabulary)}")
    return found
