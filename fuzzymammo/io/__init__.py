"""Reads films from files, and saves and loads models."""

from ._ddsm import read_ljpeg
from ._image import read_image
from ._model import Model, load_model, save_model

__all__ = ["Model", "load_model", "read_image", "read_ljpeg", "save_model"]
