"""Finds a dataset's films and tables among its files."""

import os
import warnings
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence, Set
from pathlib import Path, PurePosixPath

from ..io import tables
from ..io._dicom import is_dicom
from ..io._image import SUFFIXES

MOST_FILES = 1_000_000
SEGMENTED = ("masks", "overlays", "sheets")  # The folders of pictures that `segment` writes.


def _warn_unreadable(error: OSError) -> None:
    warnings.warn(f"left out the folder {error.filename}: {error.strerror}", stacklevel=1)


def files_below(folder: Path) -> list[Path]:
    """Every file below `folder`, through links, bar hidden ones, litter and our own pictures."""
    files: list[Path] = []
    visited = set()
    for here, folders, names in os.walk(folder, onerror=_warn_unreadable, followlinks=True):
        if (real := os.path.realpath(here)) in visited:
            folders.clear()
            continue
        visited.add(real)
        ours = SEGMENTED if set(folders).issuperset(SEGMENTED) else ()
        folders[:] = sorted(
            name for name in folders if not name.startswith((".", "__MACOSX")) and name not in ours
        )
        files += (Path(here, name) for name in sorted(names) if not name.startswith("."))
        if len(files) > MOST_FILES:
            raise ValueError(f"{folder}: holds over {MOST_FILES:,} files: give a dataset's folder")
    return files


def is_image(file: Path) -> bool:
    return file.suffix.lower() in SUFFIXES or (file.name.upper() != "DICOMDIR" and is_dicom(file))


def best_first(copies: Iterable[Path]) -> list[Path]:
    """DICOM under any name, then the other lossless formats, then JPEG."""
    ranks = {suffix: rank for rank, suffix in enumerate(SUFFIXES)}
    return sorted(copies, key=lambda file: ranks.get(file.suffix.lower(), 0))


def stem(file: Path) -> str:
    """What follows the last dot of a DICOM file's name is often a number that tells it apart."""
    return file.stem if file.suffix.lower() in SUFFIXES else file.name


def read_rows(
    table: Path, columns: Mapping[str, Sequence[str]], *optional: str
) -> list[tables.Row]:
    """The rows of a table that must have all `columns` but the `optional`, which may be empty."""
    rows = tables.read_table(table, columns)
    if not rows:
        raise ValueError(f"{table}: found no rows under a header with the dataset's columns")
    if lacking := columns.keys() - rows[0].cells.keys() - set(optional):
        raise ValueError(f"{table}: lacks the column {columns[min(lacking)][0]!r}")
    return [tables.Row(row.place, dict.fromkeys(optional, "") | row.cells) for row in rows]


def warn_left_out(dataset: str, table: Path, listed: Set[str], present: Set[str]) -> None:
    """People often download part of a dataset."""
    if not listed & present:
        example = min(present, default=None)
        raise ValueError(
            f"{table}: lists none of the films, such as {example}"
            if example
            else f"{table}: found none of its films: give the folder that holds tables and films"
        )
    for names, fault in (
        (listed - present, "have no image"),
        (present - listed, f"have no row in {table.name}"),
    ):
        if names:
            message = f"left out {len(names)} {dataset} films that {fault}, such as {min(names)}"
            warnings.warn(message, stacklevel=5)


class Finder:
    """Finds a row's file by its path, or by its end in any letter case, with or without suffix."""

    def __init__(self, folder: Path, files: Sequence[Path]) -> None:
        self._folder = folder
        self._by_ending: dict[str, list[Path]] = defaultdict(list)
        for file in files:
            if file.is_relative_to(folder) and is_image(file):
                parts = file.relative_to(folder).parts
                for depth in range(len(parts)):
                    for name in {file.name, stem(file)}:
                        self._by_ending["/".join([*parts[depth:-1], name]).casefold()].append(file)

    def __call__(self, row: tables.Row) -> Path | None:
        name = row.cells["file"].replace("\\", "/")
        if os.path.isfile(self._folder / name):  # noqa: PTH113 - a name may be too long to be one
            return Path(os.path.normpath(self._folder / name))
        found = self._by_ending.get(str(PurePosixPath(name)).casefold(), [])
        if len(found) > 1:
            raise ValueError(f"{row.place}: the file {name!r} could be {found[0]} or {found[1]}")
        return found[0] if found else None
