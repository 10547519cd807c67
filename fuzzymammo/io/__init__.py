"""Reads films from files."""

from ._image import read_image

__all__ = ["read_image"]
