"""What each task asks of a film. A film that cannot answer is left out."""

from collections.abc import Callable

from ..datasets import Film
from ..datasets._film import SEVERITIES


def _abnormal(film: Film) -> str | None:
    if film.severity == "normal":
        return "normal"
    return "abnormal" if film.severity or film.lesions else None


def _lesion_type(film: Film) -> str | None:
    kinds = {lesion.kind for lesion in film.lesions}
    return kinds.pop() if len(kinds) == 1 else None


TASKS: dict[str, Callable[[Film], str | None]] = {
    "abnormal": _abnormal,
    "malignant": lambda film: None if film.severity == "normal" else film.severity,
    "severity": lambda film: film.severity,
    "density": lambda film: film.density,
    "lesion-type": _lesion_type,
    "finding": lambda film: "normal" if film.severity == "normal" else _lesion_type(film),
}

_FIRST = (*SEVERITIES, "A", "B", "C", "F", "G", "D")


def ordered_classes(labels: set[str]) -> list[str]:
    """Mildest first, so that of two classes the second is the positive one."""
    known = [label for label in _FIRST if label in labels]
    if {"F", "G"} & labels and {"A", "B", "C", "1", "2", "3", "4"} & labels:
        raise ValueError(f"the labels {sorted(labels)} mix two scales of density: use one")
    return known + sorted(labels - set(known))
