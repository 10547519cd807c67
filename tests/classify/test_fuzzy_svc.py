import numpy as np
import pytest
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale
from sklearn.svm import SVC

from fuzzymammo.classify import FuzzySVC


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
@pytest.mark.parametrize("classes", [2, 4])
def test_is_an_svc_weighted_by_distance_in_kernel_space(rng, kernel, classes):
    y = rng.integers(classes, size=90)
    X = scale(rng.normal(size=(90, 3)) + y[:, None])
    spectrum, axes = np.linalg.eigh(pairwise_kernels(X, metric=kernel))
    embedded, memberships, weights = axes * np.sqrt(spectrum.clip(0)), np.empty(90), np.empty(90)
    for own in y == np.arange(classes)[:, None]:
        distances = np.linalg.norm(embedded[own] - embedded[own].mean(axis=0), axis=1)
        memberships[own] = 1 - distances / (distances.max() + 0.01)
        weights[own] = memberships[own] / memberships[own].mean()
    plain = SVC(C=2, kernel=kernel, class_weight={1: 3}, break_ties=True).fit(X, y, weights)

    model = FuzzySVC(C=2, kernel=kernel, delta=0.01, class_weight={1: 3}).fit(X, y)
    np.testing.assert_allclose(model.memberships_, memberships, atol=1e-9)
    np.testing.assert_allclose(model.decision_function(X), plain.decision_function(X), atol=0.01)
    np.testing.assert_array_equal(model.predict(X), plain.predict(X))


@pytest.mark.parametrize("seed", range(5))
def test_beats_a_plain_svm_when_outliers_lie_in_the_other_class(seed):
    rng, y = np.random.default_rng(seed), np.arange(4200) % 2
    X = rng.normal(size=(4200, 2)) + np.outer(y, [3, 0])
    X[:50:2] = rng.normal([4, 0], 0.4, (25, 2))
    fuzzy, plain = (
        model.fit(X[:200], y[:200]).score(X[200:], y[200:])
        for model in (FuzzySVC(), make_pipeline(StandardScaler(), SVC()))
    )
    assert fuzzy > plain
