"""What one grey level adds to each feature.

A window is a histogram: level g in [0, 1] holds the share p of its pixels. Membership is
mu = exp(-t), with t = (g - r)^2 / (2 f2) about the reference r. Powers are taken through
logarithms, and log mu is -t for free.
"""

from typing import TypeAlias

from ..runtime.compile import formula
from ..runtime.elementary import decay, double_decay, exp, expm1, log
from ..runtime.lanewise import Lanes, multiply_add, select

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
    """1 - mu, nu, and a base of which nu is the `nu_exponent`-th power, in case nu underflows."""
    not_mu = -expm1(-t)
    if complement == SUGENO:
        nu = not_mu / (1.0 + s * (1.0 - not_mu))
        return not_mu, nu, nu
    base = -expm1(-s * t)
    return not_mu, exp(_log(base) * nu_exponent(complement, s)), base


@formula
def nu_exponent(complement: int, s: float) -> float:
    return 1.0 if complement == SUGENO else 1.0 / s


@formula
def level_logs(g: Lanes) -> tuple[Lanes, Lanes]:
    """log g and log(1 - g)"""
    return _log(g), _log(1.0 - g)


@formula
def log_powers(
    of_level: tuple[Lanes, Lanes], p: Lanes, t: Lanes, not_mu: Lanes, base: Lanes, exponent: float
) -> Five:
    """Logarithms of the p-th powers of g mu, g (1 - mu), (1 - g) nu, mu and nu."""
    (log_g, log_not_g), log_nu = of_level, _log(base) * exponent
    return p * (log_g - t), p * (log_g + _log(not_mu)), p * (log_not_g + log_nu), -p * t, p * log_nu


@formula
def gains(logs: Five) -> Five:
    """exp(-power) for the first three of `log_powers`, and the last two powers themselves."""
    a, b, c, d, e = logs
    return decay(exp(a)), decay(exp(b)), decay(exp(c)), exp(d), exp(e)


@formula
def near_gains(logs: Five) -> Five:
    """`gains` at half the cost, if no logarithm is below -1. As p is small, few are."""
    a, b, c, d, e = logs
    return double_decay(a), double_decay(b), double_decay(c), decay(-d), decay(-e)


@formula
def terms(g: Lanes, p: Lanes, not_mu: Lanes, nu: Lanes, gain: Five) -> Five:
    """One level's terms of Fe1 to Fe5."""
    mu = 1.0 - not_mu
    return (
        multiply_add(not_mu, gain[1], mu * gain[0]),
        multiply_add(nu, gain[2], mu * gain[0]),
        multiply_add(nu, decay(p * nu), mu * decay(p * mu)),
        g * (gain[3] + gain[4]),
        g * p * (mu + nu),
    )


@formula
def flat_window(g: float) -> Five:
    """What `terms` comes to in a window of one level, where p = mu = 1 and nu = 0."""
    return decay(g), decay(g), decay(1.0), g, g
