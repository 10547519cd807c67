"""Reads films from files."""

from ._ddsm import read_ljpeg
from ._image import read_image

__all__ = ["read_image", "read_ljpeg"]
