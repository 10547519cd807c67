"""What evaluation needs of a method."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

from fuzzymammo_kernels.runtime.compile import Array


@dataclass(frozen=True)
class Method(ABC):
    """A method's fields are its options.

    `prepare` and `describe` see one film's pixels and nothing else, so they cannot leak, and run
    once per film. Whatever learns from data belongs in `estimator`, which each fold fits anew.
    """

    name: ClassVar[str]

    @abstractmethod
    def prepare(self, image: Array, value_range: tuple[float, float]) -> Array:
        """The film as the method looks at it."""

    @abstractmethod
    def describe(self, prepared: Array) -> Array:
        """The film's row of features."""

    @abstractmethod
    def estimator(self, seed: int) -> Any:
        """An unfitted scikit-learn classifier of those rows, with a `decision_function`."""

    def maps(self, prepared: Array) -> dict[str, tuple[Array, tuple[float, ...]]]:
        """Named maps to draw over the film, each with the (left, right, bottom, top) it covers."""
        return {}
