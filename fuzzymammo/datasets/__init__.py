"""Collections of films with their patients and labels."""

from ._film import Film, Lesion
from ._load import load
from ._phantoms import phantoms

__all__ = ["Film", "Lesion", "load", "phantoms"]
