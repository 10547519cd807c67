"""Cross-validates a method on films."""

import dataclasses
import itertools
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeAlias

import numba
import numpy as np

from fuzzymammo_kernels.runtime.compile import Array

from .. import __version__, methods
from .._checks import one_of, whole_number
from ..datasets import Film
from ._folds import assign_folds, patient_numbers
from ._metrics import summarise
from ._tasks import TASKS, ordered_classes

# Wraps a stage's steps, given the stage's name and their number.
Progress: TypeAlias = Callable[[Iterable[Any], str, int], Iterable[Any]]

MOST_CLASSES = 50
_MOST_READERS = 16  # Each holds a whole film.


@dataclasses.dataclass(frozen=True)
class Evaluation:
    """Out-of-fold predictions and their metrics. Labels are positions in `classes`."""

    method: methods.Method
    films: Sequence[Film]
    classes: Sequence[str]
    truth: Array  # (films,)
    folds: Array  # (repeats, films)
    predictions: Array  # (repeats, films)
    scores: Array  # (repeats, films, classes); higher means more likely.
    metrics: dict[str, Any]  # What metrics.json holds.


def _describe(films: Sequence[Film], method: methods.Method, progress: Progress) -> Array:
    def row(film: Film) -> Array:
        image = film.image()
        return method.describe(method.prepare(image, film.range_of(image)))

    # Decoders and kernels both release the GIL.
    pool = ThreadPoolExecutor(min(_MOST_READERS, numba.config.NUMBA_NUM_THREADS))
    try:
        return np.array(list(progress(pool.map(row, films), "Reading films", len(films))))
    finally:
        pool.shutdown(cancel_futures=True)


def _labelled(films: Sequence[Film], task: str) -> tuple[list[Film], list[str], Array]:
    """The films that have a label for the task, the classes, and each film's class."""
    labels = [TASKS[one_of("task", task, TASKS)](film) for film in films]
    classes = ordered_classes({label for label in labels if label})
    if not classes:
        raise ValueError(
            f"none of the {len(films)} films has a label for the task {task!r}: give mini-MIAS "
            "with its Info.txt, or a labels.csv with the columns file, patient, and severity, "
            "density or lesion_type"
        )
    if not 2 <= len(classes) <= MOST_CLASSES:
        raise ValueError(
            f"the task {task!r} needs 2 to {MOST_CLASSES} classes, and these films have "
            f"{len(classes)}, such as {classes[0]!r}"
        )
    kept = [film for film, label in zip(films, labels, strict=True) if label]
    return kept, classes, np.array([classes.index(label) for label in labels if label])


def run(
    films: Iterable[Film],
    method: str | methods.Method = "hanman",
    task: str = "density",
    *,
    options: Mapping[str, Any] | None = None,
    folds: int = 5,
    repeats: int = 1,
    seed: int = 0,
    independent_films: bool = False,
    progress: Progress = lambda steps, stage, total: steps,
) -> Evaluation:
    """Cross-validate a method, with each patient's films in one fold.

    Parameters
    ----------
    films : iterable of Film
        Those without a label for the task are left out and counted.
    method : str or Method
        A name in `methods.METHODS`.
    task : str
        A name in `TASKS`.
    options : mapping, optional
        The named method's options, such as ``{"feature": "Fe1"}``.
    folds, repeats, seed : int
        Each repeat draws new folds, and metrics are averaged over the repeats.
    independent_films : bool
        States that each film without a patient is from a different woman.
    progress : callable
        ``progress(steps, stage, total)`` must yield `steps`, and may show how far they are.

    Examples
    --------
    >>> from fuzzymammo import datasets
    >>> result = run(datasets.phantoms(9, size=64), "hanman", "density", folds=3)
    >>> result.classes, round(result.metrics["majority_accuracy"], 2)
    (['F', 'G', 'D'], 0.33)
    """
    if not isinstance(method, methods.Method):
        method = methods.create(method, options)
    elif options:
        raise ValueError("options go with a method's name; a Method already has its own")
    folds, repeats = whole_number("folds", folds, 2), whole_number("repeats", repeats, 1, 1000)
    seed = whole_number("seed", seed, 0, 2**32 - 1)
    fold_rng, resample_rng = np.random.default_rng(seed).spawn(2)
    given = list(films)
    kept, classes, truth = _labelled(given, task)
    patients = patient_numbers(kept, independent_films)
    fold_of = np.array(
        [assign_folds(truth, patients, classes, folds, fold_rng) for _ in range(repeats)]
    )

    table = _describe(kept, method, progress)
    scores = np.empty((repeats, len(kept), len(classes)))
    splits = itertools.product(range(repeats), range(folds))
    for repeat, fold in progress(splits, "Classifying", repeats * folds):
        test = fold_of[repeat] == fold
        model = method.estimator(seed).fit(table[~test], truth[~test])
        margins = model.decision_function(table[test])
        scores[repeat, test] = (
            np.column_stack([-margins, margins]) if margins.ndim == 1 else margins
        )
    predictions = scores.argmax(axis=2)

    confusion = np.zeros((len(classes), len(classes)), int)
    np.add.at(confusion, (truth, predictions), 1)
    metrics = {
        **summarise(truth, predictions, scores, patients, resample_rng),
        "classes": classes,
        "class_counts": np.bincount(truth).tolist(),
        "confusion_matrix": confusion.tolist(),
        "method": method.name,
        "options": dataclasses.asdict(method),
        "task": task,
        "films": len(kept),
        "films_without_label": len(given) - len(kept),
        "patients": int(patients.max()) + 1,
        "folds": folds,
        "repeats": repeats,
        "seed": seed,
        "synthetic": any(film.synthetic for film in kept),
        "fuzzymammo_version": __version__,
    }
    return Evaluation(method, kept, classes, truth, fold_of, predictions, scores, metrics)
