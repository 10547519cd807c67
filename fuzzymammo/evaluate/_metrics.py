"""Metrics for many weightings of the films at once, which is what a bootstrap needs."""

from collections.abc import Sequence

import numpy as np

from fuzzymammo_kernels.runtime.compile import Array

METRICS = {
    "accuracy": "Accuracy",
    "balanced_accuracy": "Balanced accuracy",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "precision": "Precision",
    "npv": "NPV",
    "f1": "F1",
    "mcc": "MCC",
    "kappa": "Kappa",
    "auc": "AUC",
}
RESAMPLES = 2000
_WEIGHTS_AT_ONCE = 2**21


def _share(part: Array, whole: Array) -> Array:
    """0 where the whole is empty, as scikit-learn has it."""
    return part / np.where(whole > 0, whole, 1)


def _auc(is_positive: Array, scores: Array, weights: Array) -> Array:
    order = np.argsort(scores)
    ties = np.unique(scores[order], return_index=True)[1]
    weights, is_positive = weights[:, order], is_positive[order]
    positives = np.add.reduceat(weights * is_positive, ties, axis=1)
    negatives = np.add.reduceat(weights * ~is_positive, ties, axis=1)
    outranked = negatives.cumsum(axis=1) - negatives / 2
    return _share((positives * outranked).sum(axis=1), positives.sum(1) * negatives.sum(1))


def measure(truth: Array, predicted: Array, scores: Array, weights: Array) -> Array:
    """`METRICS` for each row of film `weights`, (rows, metrics).

    Of two classes the second is the positive one. With more, each class is taken against the
    rest, and the classes are averaged equally.
    """
    one_hot = np.eye(scores.shape[1])
    actual, called = weights @ one_hot[truth], weights @ one_hot[predicted]
    hits = weights @ (one_hot[truth] * one_hot[predicted])
    total = actual.sum(axis=1)
    true_negatives = total[:, None] - actual - called + hits
    positive = [1] if len(one_hot) == 2 else list(range(len(one_hot)))

    chance = (actual * called).sum(axis=1)
    above_chance = hits.sum(axis=1) * total - chance
    spreads = (total**2 - (actual**2).sum(axis=1)) * (total**2 - (called**2).sum(axis=1))
    per_class = {
        "sensitivity": _share(hits, actual),
        "specificity": _share(true_negatives, total[:, None] - actual),
        "precision": _share(hits, called),
        "npv": _share(true_negatives, total[:, None] - called),
        "f1": _share(2 * hits, actual + called),
    }
    values = {
        "accuracy": hits.sum(axis=1) / total,
        "balanced_accuracy": per_class["sensitivity"].mean(axis=1),
        **{name: shares[:, positive].mean(axis=1) for name, shares in per_class.items()},
        "mcc": _share(above_chance, np.sqrt(spreads)),
        "kappa": _share(above_chance, total**2 - chance),
        "auc": np.mean([_auc(truth == c, scores[:, c], weights) for c in positive], axis=0),
    }
    return np.column_stack([values[name] for name in METRICS])


def summarise(
    truth: Array, predictions: Array, scores: Array, patients: Array, rng: np.random.Generator
) -> dict[str, object]:
    """Metrics averaged over repeats, their 95% intervals, and the largest-class baseline."""
    largest = np.bincount(truth).argmax()
    count = patients.max() + 1

    def averaged(weights: Array) -> Array:
        repeats = zip(predictions, scores, strict=True)
        return np.mean([measure(truth, *repeat, weights) for repeat in repeats], axis=0)

    resampled, gains = [], []
    at_once = max(1, _WEIGHTS_AT_ONCE // len(truth))
    for done in range(0, RESAMPLES, at_once):
        draws = rng.multinomial(count, np.full(count, 1 / count), min(at_once, RESAMPLES - done))
        weights = draws[:, patients].astype(float)
        # A resample that lacks a class has no sensitivity for it.
        weights = weights[(weights @ np.eye(scores.shape[2])[truth]).all(axis=1)]
        resampled.append(averaged(weights))
        gains.append(resampled[-1][:, 0] - weights @ (truth == largest) / weights.sum(axis=1))

    def interval(values: list[Array]) -> Array:
        return np.quantile(np.concatenate(values), [0.025, 0.975], axis=0).T

    everyone = np.ones((1, len(truth)))
    measured = averaged(everyone)[0]
    baseline = measure(truth, np.full_like(truth, largest), np.zeros_like(scores[0]), everyone)[0]
    return {
        **dict(zip(METRICS, measured.tolist(), strict=True)),
        "majority_accuracy": float(baseline[0]),
        "accuracy_gain": float(measured[0] - baseline[0]),
        "intervals": {
            **dict(zip(METRICS, interval(resampled).tolist(), strict=True)),
            "accuracy_gain": interval(gains).tolist(),
        },
        "baseline": dict(zip(METRICS, baseline.tolist(), strict=True)),
    }


def _of_group(
    truth: Array, predictions: Array, scores: Array, patients: Array, rng: np.random.Generator
) -> dict[str, object]:
    counts, right = np.bincount(truth, minlength=scores.shape[2]), (predictions == truth).mean(0)
    present, patients = np.flatnonzero(counts), np.unique(patients, return_inverse=True)[1]
    hits, films = np.bincount(patients, right), np.bincount(patients)
    resampled = []
    at_once = max(1, _WEIGHTS_AT_ONCE // len(films))
    for done in range(0, RESAMPLES, at_once):
        drawn = rng.integers(len(films), size=(min(at_once, RESAMPLES - done), len(films)))
        resampled.append(hits[drawn].sum(axis=1) / films[drawn].sum(axis=1))
    balanced = auc = None
    if len(present) > 1:
        balanced = float(np.mean([right[truth == label].mean() for label in present]))
        positive, everyone = [1] if len(counts) == 2 else present, np.ones((1, len(truth)))
        areas = [_auc(truth == c, each[:, c], everyone) for c in positive for each in scores]
        auc = float(np.mean(areas))
    return {
        "films": len(truth),
        "patients": len(films),
        "class_counts": counts.tolist(),
        "accuracy": float(right.mean()),
        "accuracy_interval": np.quantile(np.concatenate(resampled), [0.025, 0.975]).tolist(),
        "majority_accuracy": float(counts.max() / len(truth)),
        "balanced_accuracy": balanced,
        "auc": auc,
    }


def by_group(
    names: Sequence[str | None],
    truth: Array,
    predictions: Array,
    scores: Array,
    patients: Array,
    rng: np.random.Generator,
) -> dict[str, dict[str, object]]:
    """The same predictions, scored among the films of each name, over the classes it has."""
    groups = np.array([name or "unknown" for name in names])
    results = {}
    for name in np.unique(groups).tolist():
        own = groups == name
        results[name] = _of_group(
            truth[own], predictions[:, own], scores[:, own], patients[own], rng
        )
    return results
