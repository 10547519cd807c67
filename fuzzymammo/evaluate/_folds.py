"""Folds that never part a patient's films."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold

from fuzzymammo_kernels.runtime.compile import Array

from ..datasets import Film, _cbis, _ddsm

_ATTEMPTS = 20


def patient_numbers(films: Sequence[Film], wholes: Sequence[str], independent_films: bool) -> Array:
    """Patients as 0, 1, 2, ... Ids that differ only in letter case are one patient.

    `wholes` are the films' ids, or for patches those of the films that they come from.
    """
    refuse_repeats(films)
    unknown = [film.id for film in films if not film.patient]
    if unknown and not independent_films:
        raise ValueError(
            f"{len(unknown)} films, such as {unknown[0]}, have no patient, and folds must split by "
            "patient: fill in a patient column in labels.csv or, if every film is from a different "
            "woman, pass --independent-films (independent_films=True)"
        )
    keys = [
        f"patient {str(film.patient).casefold()}" if film.patient else f"film {whole}"
        for film, whole in zip(films, wholes, strict=True)
    ]
    return np.unique(keys, return_inverse=True)[1]


def refuse_repeats(films: Sequence[Film]) -> None:
    seen: dict[object, Film] = {}
    for film in films:
        file = film.source.resolve() if isinstance(film.source, Path) else None
        for key, what in ((file, "file"), (film.id, "id")):
            if key is not None and key in seen:
                raise ValueError(
                    f"films {seen[key].id} and {film.id} have the same {what}: "
                    "give each film once, under a name of its own"
                )
            seen[key] = film


def without_shared_women(films: Sequence[Film]) -> list[Film]:
    """CBIS-DDSM is made of DDSM's cases with lesions, under ids that cannot be traced back.

    Beside it, only DDSM's cases of four normal films are surely other women.
    """
    if not any(film.dataset == _cbis.DATASET for film in films):
        return list(films)
    normal = Counter(film.patient for film in films if film.severity == "normal")
    return [
        film
        for film in films
        if film.dataset != _ddsm.DATASET or normal[film.patient] >= len(_ddsm.VIEWS)
    ]


def assign_folds(
    truth: Array, patients: Array, classes: Sequence[str], folds: int, rng: np.random.Generator
) -> Array:
    """Each film's fold. Classes are spread evenly, and every training set has them all."""
    for label, name in enumerate(classes):
        count = len(set(patients[truth == label]))
        if count < folds:
            remedy = f"use at most {count} folds, or " if count > 1 else ""
            raise ValueError(
                f"class {name!r} has too few patients ({count}) for {folds} folds: "
                f"{remedy}add patients or leave the class out"
            )
    fold_of = np.empty(len(truth), int)
    for seed in rng.integers(2**32, size=_ATTEMPTS):
        splitter = StratifiedGroupKFold(folds, shuffle=True, random_state=seed)
        splits = list(splitter.split(truth, truth, patients))
        if all(len(test) and len(set(truth[train])) == len(classes) for train, test in splits):
            for fold, (_, test) in enumerate(splits):
                fold_of[test] = fold
            return fold_of
    raise ValueError(f"found no {folds} folds that all train on every class: use fewer folds")
