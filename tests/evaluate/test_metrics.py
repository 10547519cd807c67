import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics

from fuzzymammo.evaluate import METRICS
from fuzzymammo.evaluate._metrics import measure, summarise


@settings(max_examples=30)
@given(seed=st.integers(0, 2**32), classes=st.integers(2, 5), called=st.integers(1, 5))
def test_weights_act_as_repeated_films_do_in_scikit_learn(seed, classes, called):
    rng = np.random.default_rng(seed)
    truth = np.concatenate([np.arange(classes), rng.integers(classes, size=30)])
    predicted = rng.integers(min(called, classes), size=len(truth))
    scores = rng.integers(5, size=(len(truth), classes)) / 4  # Many ties.
    weights = rng.integers(3, size=len(truth)) + (np.arange(len(truth)) < classes)
    (values,) = measure(truth, predicted[None], scores[None], weights[:, None] * 1.0)
    found = dict(zip(METRICS, values, strict=True))

    truth, predicted, scores = (np.repeat(a, weights, axis=0) for a in (truth, predicted, scores))
    positive = [1] if classes == 2 else range(classes)

    def against_the_rest(metric, flip=False):
        pairs = [((truth == c) ^ flip, (predicted == c) ^ flip) for c in positive]
        return np.mean([metric(*pair, zero_division=0) for pair in pairs])

    assert found == pytest.approx(
        {
            "accuracy": metrics.accuracy_score(truth, predicted),
            "balanced_accuracy": metrics.balanced_accuracy_score(truth, predicted),
            "sensitivity": against_the_rest(metrics.recall_score),
            "specificity": against_the_rest(metrics.recall_score, flip=True),
            "precision": against_the_rest(metrics.precision_score),
            "npv": against_the_rest(metrics.precision_score, flip=True),
            "f1": against_the_rest(metrics.f1_score),
            "mcc": metrics.matthews_corrcoef(truth, predicted),
            "kappa": metrics.cohen_kappa_score(truth, predicted),
            "auc": np.mean([metrics.roc_auc_score(truth == c, scores[:, c]) for c in positive]),
        }
    )


def test_intervals_resample_patients_not_films(rng):
    # 100 patients with 9 identical films each are 100 observations, of which 70 are right.
    truth = np.repeat(np.arange(100) % 2, 9)
    predicted = np.where(np.arange(900) < 630, truth, 1 - truth)
    result = summarise(truth, predicted[None], np.eye(2)[predicted][None], np.arange(900) // 9, rng)
    reach = 1.96 * np.sqrt(0.7 * 0.3 / 100)
    assert result["intervals"]["accuracy"] == pytest.approx([0.7 - reach, 0.7 + reach], abs=0.015)
    assert result["majority_accuracy"] == result["baseline"]["auc"] == 0.5


def test_classes_too_rare_to_resample_are_refused(rng):
    truth = np.arange(100) // 2
    with pytest.raises(ValueError, match="too few patients for intervals"):
        summarise(truth, truth[None], np.eye(50)[truth][None], np.arange(100), rng)
