"""Which films are trained on and which are tested. It is settled before any film is read."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from fuzzymammo_kernels.runtime.compile import Array

from ..datasets import Film
from ._folds import assign_folds

TRAINING_ONLY = -1


class Plan(NamedTuple):
    used: Array  # Positions among the labelled films.
    fold_of: Array  # (repeats, used films)
    facts: dict[str, Any]  # For metrics.json.


def _balanced(among: Array, films: Sequence[Film], truth: Array, rng: np.random.Generator) -> Array:
    """As many of each class as the smallest has, drawn alike whatever order the films came in."""
    by_id = np.array(sorted(among, key=lambda at: films[at].id))
    members = [by_id[truth[by_id] == label] for label in np.unique(truth)]
    least = min(map(len, members))
    return np.sort(np.concatenate([rng.choice(each, least, replace=False) for each in members]))


def cross_validation(
    films: Sequence[Film],
    truth: Array,
    patients: Array,
    classes: Sequence[str],
    *,
    folds: int,
    repeats: int,
    balance: bool,
    rng: np.random.Generator,
) -> Plan:
    used = np.arange(len(films))
    if balance:
        used = _balanced(used, films, truth, rng)
    fold_of = [
        assign_folds(truth[used], patients[used], classes, folds, rng) for _ in range(repeats)
    ]
    facts = {"folds": folds, "films_left_out_to_balance": len(films) - len(used)}
    return Plan(used, np.array(fold_of), facts)


def official_split(
    films: Sequence[Film],
    truth: Array,
    patients: Array,
    classes: Sequence[str],
    *,
    balance: bool,
    rng: np.random.Generator,
) -> Plan:
    """Tests the official test set whole, and trains on no film of a patient who is in it."""
    if unsplit := [film.id for film in films if film.split not in ("train", "test", "both")]:
        raise ValueError(
            f"{len(unsplit)} films, such as {unsplit[0]}, are in no official split: "
            "only CBIS-DDSM has one"
        )
    splits = np.array([film.split for film in films])
    removed = np.isin(patients, patients[splits != "train"]) & (splits != "test")
    sides = {
        "training": np.flatnonzero((splits == "train") & ~removed),
        "test": np.flatnonzero(splits != "train"),
    }
    for side, members in sides.items():
        if lacking := [name for at, name in enumerate(classes) if at not in truth[members]]:
            raise ValueError(f"the official {side} set has no film of the class {lacking[0]!r}")
    train, test = (
        _balanced(members, films, truth, rng) if balance else members for members in sides.values()
    )
    used = np.union1d(train, test)
    facts = {
        "folds": 1,
        "films_left_out_to_balance": sum(map(len, sides.values())) - len(used),
        "training_films": len(train),
        "films_removed_from_training": int(removed.sum()),
        "patients_removed_from_training": len(set(patients[removed])),
    }
    return Plan(used, np.where(np.isin(used, test), 0, TRAINING_ONLY)[None], facts)
