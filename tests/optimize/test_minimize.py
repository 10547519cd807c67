import numpy as np
import pytest
from scipy.optimize import rosen

from fuzzymammo.optimize import METHODS, minimize


def sphere(points):
    return ((points - 1.3) ** 2).sum(axis=1)


def rastrigin(points):
    return sphere(points) + (10 - 10 * np.cos(2 * np.pi * (points - 1.3))).sum(axis=1)


def ackley(points):
    funnel = 20 * np.exp(-0.2 * np.sqrt(((points - 7) ** 2).mean(axis=1)))
    return 20 + np.e - funnel - np.exp(np.cos(2 * np.pi * (points - 7)).mean(axis=1))


# Each has its minimum, 0, away from the middle of the box, which averaging would find.
PROBLEMS = {
    "sphere": (sphere, [(-5, 5)] * 10, 1.3),
    "rosenbrock": (lambda points: rosen(points.T), [(-2, 2)] * 2, 1),
    "rastrigin": (rastrigin, [(-5.12, 5.12)] * 2, 1.3),
    "ackley": (ackley, [(-32, 32)] * 5, 7),
}
every_method = pytest.mark.parametrize("method", METHODS)


@every_method
@pytest.mark.parametrize("name", PROBLEMS)
def test_finds_the_minimum(method, name):
    cost, bounds, answer = PROBLEMS[name]
    results = [minimize(cost, bounds, method=method, random_state=seed) for seed in range(5)]
    hits = sum(found.cost < 1e-3 and np.allclose(found.x, answer, atol=0.02) for found in results)
    assert hits >= (4 if name == "rastrigin" else 5)  # It has about a hundred local minima.


@every_method
def test_reports_what_it_scored(method):
    low, high, seen = np.array([-1e-9, 2, 0.1, -3e8]), np.array([1e-9, 2, 0.3, 1]), []

    def cost(points):
        seen.append(points.copy())
        points -= 1.3  # A cost may overwrite its argument.
        return (points**2).sum(axis=1)

    found = minimize(
        cost, np.c_[low, high], method=method, population=13, max_iter=30, tol=0, random_state=0
    )
    points = np.concatenate(seen)
    assert len(seen[0]) == 13
    assert ((low <= points) & (points <= high)).all()
    assert (found.n_iter, found.n_evaluations, len(found.history)) == (30, len(points), 31)
    assert found.cost == sphere(points).min() == sphere(found.x[None])[0] == found.history[-1]
    assert (np.diff(found.history) <= 0).all()


@every_method
def test_keeps_a_start_that_nothing_beats(method):
    def needle(points):
        return np.abs(points - 0.25).max(axis=1) > 1e-12

    found = minimize(needle, [(0, 1)] * 3, method=method, max_iter=3, x0=[0.25] * 3)
    assert found.cost == 0


@every_method
def test_steps_around_nan_and_stops_when_settled(method):
    def cost(points):
        return np.where(points[:, 0] < 1, np.nan, 1 + sphere(points))

    found = minimize(cost, [(-5, 5)] * 2, method=method, max_iter=1000, random_state=0)
    assert found.cost == pytest.approx(1, abs=1e-6)
    assert found.n_iter < 1000


@every_method
@pytest.mark.parametrize("seed", [int, np.random.default_rng, np.random.RandomState])
def test_a_seed_decides_the_result(method, seed):
    first, again, other = (
        minimize(sphere, [(-5, 5)] * 3, method=method, max_iter=2, random_state=seed(number)).cost
        for number in (1, 1, 2)
    )
    assert first == again != other


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "newton"}, "one of sfla"),
        ({"bounds": [0, 1]}, "for each parameter"),
        ({"bounds": [(1, 0)]}, "low <= high"),
        ({"bounds": [(0, np.inf)]}, "finite"),
        ({"x0": [2]}, "within the bounds"),
        ({"population": 3}, "population"),
        ({"random_state": "a"}, "random_state"),
        ({"cost": np.sum}, "one number for each row"),
        ({"cost": lambda points: points[:, 0] * np.nan, "max_iter": 2}, "NaN or infinite"),
    ],
)
def test_bad_arguments(options, message):
    with pytest.raises(ValueError, match=message):
        minimize(**{"cost": sphere, "bounds": [(0, 1)], **options})
