"""Frozen pretrained networks, and a head to train on them. Using them needs the `deep` extra."""

from ._embedder import Embedder
from ._head import DenseHead

__all__ = ["DenseHead", "Embedder"]
