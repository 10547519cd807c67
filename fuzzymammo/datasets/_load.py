"""Recognises a dataset by its files."""

import os
import warnings
from pathlib import Path

from ..io import tables
from ..io._image import SUFFIXES
from . import _ddsm, _folder, _mias
from ._film import Film

MOST_FILES = 1_000_000


def _files(folder: Path) -> list[Path]:
    """Every file below `folder`, through links, without hidden ones or an archiver's litter."""
    files: list[Path] = []
    visited = set()
    for here, folders, names in os.walk(folder, followlinks=True):
        if (real := os.path.realpath(here)) in visited:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
        files += (Path(here, name) for name in sorted(names) if not name.startswith("."))
        if len(files) > MOST_FILES:
            raise ValueError(f"{folder}: holds over {MOST_FILES:,} files: give a dataset's folder")
    return files


def load(path: str | os.PathLike[str]) -> list[Film]:
    """Open a dataset. No pixels are read yet.

    Parameters
    ----------
    path
        The folder of mini-MIAS, a folder of images with ``labels.csv``, or a bare folder of
        images, with the files at any depth. The path of a table chooses that table.

    Raises
    ------
    ValueError
        If there is no dataset there, or its table is faulty or ambiguous.
    """
    given = Path(os.path.abspath(path))  # noqa: PTH100 - a linked table belongs where its link is
    if not given.exists():
        raise ValueError(f"{path}: no such file or folder")
    if given.suffix.lower() in SUFFIXES and given.is_file():
        raise ValueError(f"{path}: is one film: give its dataset's folder")
    folder = given if given.is_dir() else given.parent
    files = _files(folder)
    labels = [file for file in files if file.name.lower() == "labels.csv"]
    if given != folder:
        labels = [given]
    elif len(labels) > 1:
        labels = [file for file in labels if file.parent == folder] or labels
    if len(labels) > 1:
        raise ValueError(f"{labels[0]} and {labels[1]} are separate datasets: give each by itself")

    if labels and (rows := tables.read_table(labels[0], _folder.COLUMNS)) is not None:
        return _folder.load(labels[0], rows, files)
    if films := _ddsm.load(files):
        if faulty := [film for film in films if film.fault]:
            message = f"{len(faulty)} of {len(films)} films are unusable, such as {faulty[0].fault}"
            warnings.warn(message, stacklevel=2)
        return films
    images = _mias.find_films(files)
    if images and (found := _mias.find_tables(files if given == folder else [given])):
        return _mias.load(images, found)
    if labels:
        raise ValueError(
            f"{labels[0]}: found no header with the columns file, patient, and severity or density"
        )
    if films := _folder.load_unlabelled(folder, files):
        return films
    raise ValueError(f"{path}: holds no PGM, PNG, TIFF, BMP or JPEG films")
