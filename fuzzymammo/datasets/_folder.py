"""Any other collection: a folder of images, with or without labels.csv."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from ..io import tables
from ..io._image import SUFFIXES
from ._film import Film, Lesion, worst
from ._labels import SEVERITY, SIDE, TISSUE, label, recognise

COLUMNS = {
    "file": ("file", "filename", "filepath", "path", "image"),
    "patient": ("patient", "patientid"),
    "severity": ("severity",),
    "density": ("density", "breastdensity"),
    "kind": ("kind", "lesiontype"),
    "side": ("side", "laterality"),
    "view": ("view",),
    "scanner": ("scanner",),
    "bits": ("bits",),
}


def _ids(files: Sequence[Path], folder: Path) -> list[str]:
    """Stems, or paths within the folder where stems collide."""
    stems = Counter(file.stem for file in files)
    return [
        file.stem if stems[file.stem] == 1 else Path(os.path.relpath(file, folder)).as_posix()
        for file in files
    ]


def load_unlabelled(folder: Path, files: Sequence[Path]) -> list[Film]:
    images = [file for file in files if file.suffix.lower() in SUFFIXES]
    return [Film(name, file) for name, file in zip(_ids(images, folder), images, strict=True)]


class _Finder:
    """Finds a row's file by its path, or by its end in any letter case, with or without suffix."""

    def __init__(self, folder: Path, files: Sequence[Path]) -> None:
        self._folder = folder
        self._by_ending: dict[str, list[Path]] = defaultdict(list)
        for file in files:
            if file.suffix.lower() in SUFFIXES and file.is_relative_to(folder):
                parts = file.relative_to(folder).parts
                for depth in range(len(parts)):
                    ending = "/".join(parts[depth:]).casefold()
                    self._by_ending[ending].append(file)
                    self._by_ending[ending.removesuffix(file.suffix.casefold())].append(file)

    def __call__(self, row: tables.Row) -> Path:
        name = row.cells["file"].replace("\\", "/")
        if (self._folder / name).is_file():
            return Path(os.path.normpath(self._folder / name))
        found = self._by_ending.get(str(PurePosixPath(name)).casefold(), [])
        if len(found) != 1:
            fault = f"could be {found[0]} or {found[1]}" if found else f"is not in {self._folder}"
            raise ValueError(f"{row.place}: the file {name!r} {fault}")
        return found[0]


def _whole(cell: str) -> str:
    """Spreadsheets and pandas write 3 as 3.0 or 3,0."""
    return re.sub(r"^(\d+)[.,]0+$", r"\1", cell)


def _details(row: tables.Row) -> dict[str, str | None]:
    """What all of a film's rows must agree on."""
    cells = defaultdict(str, row.cells)
    density, bits = _whole(cells["density"]), _whole(cells["bits"])
    if bits and bits not in map(str, range(1, 33)):
        raise ValueError(f"{row.place}: bits must be from 1 to 32, not {bits!r}")
    return {
        "patient": _whole(cells["patient"]),
        "density": recognise(density, TISSUE) or density.upper(),
        "side": label(cells["side"], SIDE, "side", row.place),
        "view": cells["view"].upper(),
        "scanner": cells["scanner"],
        "bits": bits,
    }


def _film(name: str, file: Path, rows: Sequence[tables.Row]) -> Film:
    details: dict[str, str] = {}
    severities, lesions = [], []
    for row in rows:
        for what, detail in _details(row).items():
            if detail and details.setdefault(what, detail).casefold() != detail.casefold():
                raise ValueError(f"{row.place}: another row gives {file.name} a different {what}")
        severity = label(row.cells.get("severity", ""), SEVERITY, "severity", row.place)
        kind = row.cells.get("kind", "").upper()
        if recognise(kind, SEVERITY) == "normal":
            kind, severity = "", severity or "normal"
        if severity != "normal" and (severity or kind):
            lesions.append(Lesion(kind or None, severity))
        severities.append(severity)
    if lesions and "normal" in severities:
        raise ValueError(
            f"{rows[-1].place}: {file.name} is listed both as normal and with a lesion"
        )
    return Film(
        id=name,
        source=file,
        patient=details.get("patient"),
        severity=worst(severities),
        density=details.get("density"),
        lesions=tuple(dict.fromkeys(lesions)),
        view=details.get("view"),
        scanner=details.get("scanner"),
        bits=int(details["bits"]) if "bits" in details else None,
        stated_side=details.get("side"),
    )


def load(table: Path, rows: Sequence[tables.Row], files: Sequence[Path]) -> list[Film]:
    """A film for each listed file. Several rows for one file are its lesions."""
    find, rows_of = _Finder(table.parent, files), defaultdict(list)
    for row in rows:
        if row.cells["file"]:
            rows_of[find(row)].append(row)
        elif any(row.cells.values()):
            raise ValueError(f"{row.place}: the file is missing")
    if not rows_of:
        raise ValueError(f"{table}: lists no films")
    names = _ids(list(rows_of), table.parent)
    return [_film(name, *entry) for name, entry in zip(names, rows_of.items(), strict=True)]
