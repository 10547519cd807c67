"""What one grey level adds to each feature.

A window is a histogram: level g in [0, 1] holds the share p of its pixels. Membership is
mu = exp(-t), with t = (g - r)^2 / (2 f2) about the reference r. Powers are taken through
logarithms, and log mu is -t for free.
"""

from typing import TypeAlias

from ..runtime.compile import formula
from ..runtime.elementary import decay, exp, expm1, log
from ..runtime.lanewise import Lanes, select

# levels, reference, include_empty, complement, s
Settings: TypeAlias = tuple[int, int, bool, int, float]
Five: TypeAlias = tuple[Lanes, Lanes, Lanes, Lanes, Lanes]

FEATURES = 5
MEAN, MAX, MEDIAN = range(3)
SUGENO, YAGER = range(2)

# Unlike -inf, this gives both 0^p = 0 and 0^0 = 1.
_LOG_OF_ZERO = -1e200


@formula
def _log(x: Lanes) -> Lanes:
    return select(x > 0.0, log(x), _LOG_OF_ZERO)


@formula
def squared_deviation(level: Lanes, numerator: float, denominator: float) -> Lanes:
    """(g - r)^2 up to a factor that cancels in t, where r is a ratio of whole numbers.

    Whole numbers make it exactly 0 at the reference. That matters: for a small p, nu^p is 0 at
    nu = 0 but nearly 1 at nu = 1e-16.
    """
    deviation = level * denominator - numerator
    return deviation * deviation


@formula
def sharpness(second_moment: float, fourth_moment: float) -> float:
    """1 / (2 f2). A window of one level has none, and mu = 1 everywhere."""
    return 0.5 * second_moment / fourth_moment if fourth_moment > 0.0 else 0.0


@formula
def grades(t: Lanes, complement: int, s: float) -> tuple[Lanes, Lanes, Lanes]:
    """1 - mu, nu and log nu."""
    not_mu = -expm1(-t)
    if complement == SUGENO:
        nu = not_mu / (1.0 + s * (1.0 - not_mu))
        return not_mu, nu, _log(nu)
    log_nu = _log(-expm1(-s * t)) * (1.0 / s)
    return not_mu, exp(log_nu), log_nu


@formula
def log_powers(g: Lanes, p: Lanes, t: Lanes, not_mu: Lanes, log_nu: Lanes) -> Five:
    """Logarithms of the p-th powers of g mu, g (1 - mu), (1 - g) nu, mu and nu."""
    return p * (_log(g) - t), p * _log(g * not_mu), p * (_log(1.0 - g) + log_nu), -p * t, p * log_nu


@formula
def terms(g: Lanes, p: Lanes, not_mu: Lanes, nu: Lanes, powers: Five) -> Five:
    """One level's terms of Fe1 to Fe5, given the exponentials of `log_powers`."""
    mu = 1.0 - not_mu
    shared = mu * decay(powers[0])
    return (
        shared + not_mu * decay(powers[1]),
        shared + nu * decay(powers[2]),
        mu * decay(p * mu) + nu * decay(p * nu),
        g * (powers[3] + powers[4]),
        g * p * (mu + nu),
    )


@formula
def flat_window(g: float) -> Five:
    """What `terms` comes to in a window of one level, where p = mu = 1 and nu = 0."""
    return decay(g), decay(g), decay(1.0), g, g
