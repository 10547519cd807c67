"""Classification by rules from rough-set analysis."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from scipy.special import xlogy
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import gen_batches
from sklearn.utils.validation import check_is_fitted, validate_data

from fuzzymammo_kernels.runtime.compile import Array

from .._checks import whole_number
from .._training import training_table
from ._reducts import ANY, find_reduct, induce_rules
from ._tables import names_of, one_score_if_binary

_ENTRIES_AT_ONCE = 2**18


def _cuts(values: Array, truth: Array, n_log_n: Array, count: int) -> Array:
    """`count` cuts, each the one that lowers class entropy most. Spare ones are infinite.

    `truth` is one-hot, (classes, rows). A decision tree would do this too, but in float32.
    """
    order = np.argsort(values)
    values, below = values[order], np.pad(truth[:, order].cumsum(axis=1), ((0, 0), (1, 0)))

    def entropy(counts: Array) -> Array:
        return n_log_n[counts.sum(axis=0)] - n_log_n[counts].sum(axis=0)

    def best_cut(start: int, stop: int) -> tuple[float, int, int, int]:
        whole = below[:, stop, None] - below[:, start, None]
        left = below[:, start:stop] - below[:, start, None]
        gains = entropy(whole) - entropy(left) - entropy(whole - left)
        gains[1:][values[start + 1 : stop] == values[start : stop - 1]] = -1
        place = int(gains.argmax())
        return gains[place], start, start + place, stop

    cuts, candidates = np.full(count, np.inf), [best_cut(0, len(values))]
    for made in range(count):
        candidates.sort()
        _, start, place, stop = candidates.pop()
        if place == start:
            break
        middle = values[place - 1] / 2 + values[place] / 2
        cuts[made] = middle if middle < values[place] else values[place - 1]
        candidates += [best_cut(start, place), best_cut(place, stop)]
    return np.sort(cuts)


class RoughSetClassifier(ClassifierMixin, BaseEstimator):
    """Cuts features into intervals, keeps a reduct of them, and votes by rules.

    Parameters
    ----------
    n_bins : int
        The most intervals of a feature, from 2 to 64.

    Attributes
    ----------
    classes_, class_prior_ : (classes,) array
    cuts_ : (features, n_bins - 1) array
        Ascending, and infinite where unused. A value on a cut belongs to the interval below.
    reduct_ : (kept,) int array
        Features that tell the training classes apart as well as all do, with none to spare.
    dependency_ : float
        The share of training rows whose intervals settle their class.
    conditions_ : (rules, kept) int array
        The interval that each rule asks of each feature of the reduct, or -1 for any.
    votes_ : (rules, classes) int array
        The training rows that each rule covers.

    Notes
    -----
    The rules that a row meets vote with their `votes_`. If it meets none, those that it misses
    by the fewest intervals vote. Probabilities are the shares of the votes, with one more vote
    divided as `class_prior_`.

    References
    ----------
    https://doi.org/10.3390/s20143903

    Examples
    --------
    >>> X, y = [[7, 1], [7, 2], [7, 8], [7, 9]], ["benign", "benign", "malignant", "malignant"]
    >>> print(RoughSetClassifier(n_bins=2).fit(X, y).rules(["age", "size"]))
    IF size <= 5 THEN benign (2 of 2 rows)
    IF 5 < size THEN malignant (2 of 2 rows)
    """

    def __init__(self, n_bins: int = 4) -> None:
        self.n_bins = n_bins

    def fit(self, X: Any, y: Any) -> Self:
        """Discretise, find a reduct, and make its rules."""
        bins = whole_number("n_bins", self.n_bins, 2, 64)
        X, self.classes_, labels = training_table(self, X, y)
        classes, sizes = len(self.classes_), np.arange(len(X) + 1)
        truth, n_log_n = labels == np.arange(classes)[:, None], xlogy(sizes, sizes)
        self.class_prior_ = truth.mean(axis=1)
        self.cuts_ = np.array([_cuts(values, truth, n_log_n, bins - 1) for values in X.T])
        table = self._intervals(X, np.arange(X.shape[1]))
        self.reduct_, self.dependency_ = find_reduct(table, labels, classes)
        self.conditions_, self.votes_ = induce_rules(table[self.reduct_], labels, classes)
        return self

    def _intervals(self, X: Array, features: Array) -> Array:
        """(features, rows)"""
        table = np.empty((len(features), len(X)), np.int8)
        for row, feature in zip(table, features, strict=True):
            row[:] = np.searchsorted(self.cuts_[feature], X[:, feature])
        return table

    def predict_proba(self, X: Any) -> Array:
        """Shares of the votes, (samples, classes)."""
        check_is_fitted(self)
        X = validate_data(self, X, dtype=np.float64, reset=False)
        table, votes = self._intervals(X, self.reduct_), np.empty((len(X), len(self.classes_)))
        asked, ballots = self.conditions_.T[:, None], self.votes_.astype(float)
        intervals = np.arange(self.cuts_.shape[1] + 1, dtype=np.int16)[:, None]
        gaps = np.where(asked == ANY, 0, np.abs(asked - intervals))  # (kept, intervals, rules)
        for rows in gen_batches(len(X), max(1, _ENTRIES_AT_ONCE // len(self.votes_))):
            misses = np.zeros((rows.stop - rows.start, len(self.votes_)), np.int32)
            for gap, values in zip(gaps, table[:, rows], strict=True):
                misses += gap[values]
            votes[rows] = (misses == misses.min(axis=1, keepdims=True)) @ ballots
        return (votes + self.class_prior_) / (votes.sum(axis=1, keepdims=True) + 1)

    def decision_function(self, X: Any) -> Array:
        """The probabilities, or for two classes the second one's less the first one's."""
        return one_score_if_binary(self.predict_proba(X))

    def predict(self, X: Any) -> Array:
        """The class with the most votes."""
        winners = self.predict_proba(X).argmax(axis=1)
        return self.classes_[winners]

    def rules(self, feature_names: Sequence[str] | None = None, *, digits: int = 6) -> str:
        """The rules as text, one a line, the best supported first.

        Names default to the columns of the data frame that was fitted, or to x0, x1, and so on.
        """
        check_is_fitted(self)
        names, digits = names_of(self, feature_names), whole_number("digits", digits, 1, 17)

        def test(feature: int, interval: int) -> str:
            low, high = np.r_[-np.inf, self.cuts_[feature], np.inf][interval : interval + 2]
            above = f"{low:.{digits}g} < " if low > -np.inf else ""
            return f"{above}{names[feature]}" + (f" <= {high:.{digits}g}" if high < np.inf else "")

        lines = []
        for intervals, votes in zip(self.conditions_, self.votes_, strict=True):
            asked = intervals != ANY
            tests = " AND ".join(map(test, self.reduct_[asked], intervals[asked])) or "anything"
            verdict = self.classes_[(votes + self.class_prior_).argmax()]
            lines.append(f"IF {tests} THEN {verdict} ({votes.max()} of {votes.sum()} rows)")
        return "\n".join(lines)
