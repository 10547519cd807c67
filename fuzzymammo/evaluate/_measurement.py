"""Measures one row of a reproduction: by patient, by film, and what the papers' tests need."""

import dataclasses
import functools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from fuzzymammo_kernels.runtime.compile import Array

from .._progress import Progress
from ..datasets import Film
from ..features import HANMAN
from ..methods import Hanman, Method
from ._folds import patient_numbers
from ._metrics import METRICS, RESAMPLES, measure
from ._rows import Rows, describe, whole_id
from ._run import Evaluation, run
from ._significance import agreement
from ._tasks import labelled

_RESAMPLES_AT_ONCE = 100


class _EveryFeature(Hanman):
    def describe(self, prepared: Array) -> Array:
        return self.all_features(prepared).reshape(len(HANMAN), -1)


def leak_interval(
    by_patient: Evaluation, by_film: Evaluation, metric: str, patients: Array, seed: int
) -> list[float]:
    """The 95% interval of the difference, with both scored on the same resamples of patients."""
    rng, count = np.random.default_rng(seed), patients.max() + 1

    def score(each: Evaluation, weights: Array) -> Array:
        repeats = zip(each.predictions, each.scores, strict=True)
        scores = np.mean([measure(each.truth, *repeat, weights) for repeat in repeats], axis=0)
        return scores[:, list(METRICS).index(metric)]

    differences = []
    for _ in range(RESAMPLES // _RESAMPLES_AT_ONCE):
        draws = rng.multinomial(count, np.full(count, 1 / count), _RESAMPLES_AT_ONCE)
        weights = draws[:, patients].astype(float)
        differences.append(score(by_film, weights) - score(by_patient, weights))
    return np.quantile(differences, [0.025, 0.975]).tolist()


class Bench:
    """Measures methods on one set of films. Successive methods share a description if they can."""

    def __init__(
        self, films: Sequence[Film], settings: Mapping[str, Any], progress: Progress
    ) -> None:
        self._films, self._settings, self._progress = films, settings, progress
        self._key: object = None
        self._described: Rows | Exception

    def _shared_rows(self, method: Method) -> Rows:
        if (key := (method.name, method.row_options())) != self._key:
            try:
                self._described = describe(
                    self._films, method, seed=self._settings["seed"], progress=self._progress
                )
            except Exception as error:  # It would only fail again, perhaps after hours.
                self._described = error
            self._key = key
        if isinstance(self._described, Exception):
            raise self._described
        return self._described

    def _rows(self, method: Method) -> Rows:
        if not isinstance(method, Hanman):
            return self._shared_rows(method)
        every_feature = _EveryFeature(**dataclasses.asdict(method))
        rows = self._shared_rows(dataclasses.replace(every_feature, feature=HANMAN[0]))
        at = HANMAN.index(method.feature)
        features = {name: every[at] for name, every in rows.features.items()}
        return dataclasses.replace(rows, method=method, features=features)

    def measure(self, method: Method, task: str, metric: str) -> dict[str, Any]:
        """`run`'s metrics and a few more, all fit for JSON."""
        if not method.patches:
            labelled(self._films, task)  # Refuses before any film is read.
        rows = self._rows(method)
        evaluate = functools.partial(
            run, rows, method, task, progress=self._progress, **self._settings
        )
        result, leaky = evaluate(), evaluate(leaky_film_split=True)
        wholes = [whole_id(film, rows.per) for film in result.films]
        patients = patient_numbers(result.films, wholes, independent_films=True)
        is_right = result.predictions == result.truth
        return {
            **result.metrics,
            "by_film": leaky.metrics[metric],
            "leak_interval": leak_interval(result, leaky, metric, patients, self._settings["seed"]),
            "agreement": agreement(result.truth, result.predictions, patients),
            "patient_hits": np.bincount(patients, is_right.mean(axis=0)).tolist(),
            "fold_accuracies": [
                float(right[folds == fold].mean())
                for right, folds in zip(is_right, result.folds, strict=True)
                for fold in np.unique(folds)
            ],
            "feature_means": [float(row.mean()) for row in rows.features.values()]
            if isinstance(method, Hanman)
            else None,
        }
