import numpy as np
import pytest
import torch
from sklearn.datasets import load_wine
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import scale
from sklearn.utils.estimator_checks import parametrize_with_checks

from fuzzymammo.deep import DenseHead


@parametrize_with_checks([DenseHead(16, epochs=10, learning_rate=0.01, device="cpu")])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_training_is_scikit_learns_from_the_same_start(device):
    X, y = load_wine(return_X_y=True)
    options = {"batch_size": len(X), "device": device, "random_state": 0}
    start = DenseHead(16, epochs=1, learning_rate=1e-30, **options).fit(X, y)
    peer = MLPClassifier((16, 16), alpha=0, batch_size=len(X), epsilon=1e-10, random_state=0)
    peer.partial_fit(scale(X), y, classes=[0, 1, 2])
    del peer._optimizer
    peer.coefs_ = [coef.astype(float) for coef in start.coefs_]
    peer.intercepts_ = [0.0 * intercept.astype(float) for intercept in start.intercepts_]
    for _ in range(30):
        peer.partial_fit(scale(X), y)
    found = DenseHead(16, epochs=30, **options).fit(X, y).predict_proba(X)
    np.testing.assert_allclose(found, peer.predict_proba(scale(X)), atol=1e-3)
    assert np.abs(found - start.predict_proba(X)).max() > 0.1


def test_a_seed_fixes_the_head_and_torchs_own_state_is_untouched():
    X, y = load_wine(return_X_y=True)
    before = torch.get_rng_state()
    with torch.no_grad():
        heads = [DenseHead(8, epochs=2, random_state=seed).fit(X, y) for seed in (1, 1, 2)]
    first, second, other = (head.predict_proba(X) for head in heads)
    np.testing.assert_array_equal(first, second)
    assert not np.allclose(first, other)
    assert torch.equal(before, torch.get_rng_state())
    assert [coef.shape for coef in heads[0].coefs_] == [(13, 8), (8, 8), (8, 3)]


@pytest.mark.parametrize("name", ["units", "epochs", "batch_size", "learning_rate", "device"])
def test_a_bad_option_is_named(name):
    with pytest.raises(ValueError, match=name):
        DenseHead(**{name: 0}).fit([[0], [1]], [0, 1])
