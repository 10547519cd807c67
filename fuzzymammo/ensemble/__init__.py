"""Fuzzy rules that fuse several classifiers, as functions and as a scikit-learn estimator."""

from typing import TYPE_CHECKING

from fuzzymammo_kernels.runtime.lazy import lazy_exports

if TYPE_CHECKING:
    from ._classifier import RULES, FuzzyEnsembleClassifier
    from ._gompertz import fit_gompertz, gompertz_fuzzy_rank
    from ._weighted import sugeno_integral, sugeno_lambda, weighted_average

__all__ = [
    "RULES",
    "FuzzyEnsembleClassifier",
    "fit_gompertz",
    "gompertz_fuzzy_rank",
    "sugeno_integral",
    "sugeno_lambda",
    "weighted_average",
]
__getattr__, __dir__ = lazy_exports(
    __name__,
    {
        **dict.fromkeys(["RULES", "FuzzyEnsembleClassifier"], "._classifier"),
        **dict.fromkeys(["fit_gompertz", "gompertz_fuzzy_rank"], "._gompertz"),
        **dict.fromkeys(["sugeno_integral", "sugeno_lambda", "weighted_average"], "._weighted"),
    },
)
