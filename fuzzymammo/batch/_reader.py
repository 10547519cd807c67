"""Reads a table's folder."""

import dataclasses
import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from fuzzymammo_kernels.runtime.compile import Array

from ..datasets import Film
from ..methods import Method
from . import _format
from ._sets import FEATURE_SETS


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Table:
    """An extracted table, in the order of its ids."""

    films: Sequence[Film]  # Each row's labels and patient. They have no pixels.
    features: Array  # (rows, columns) float64
    columns: Sequence[str]
    settings: dict[str, Any]  # "features" maps each set to its options; "per"; "patch".
    failed: dict[str, str]  # Why each of these films has no row.
    unfinished: Sequence[str]  # Films whose rows are still to be written, or to be redone.
    _sets: dict[str, list[str]]

    def features_for(self, method: Method) -> Array:
        """Each row as ``method.describe`` gives it.

        Raises
        ------
        ValueError
            If the table lacks the method's features, or has them with other options.
        """
        if (options := self.settings["features"].get(method.name)) is None:
            raise ValueError(f"the table holds {', '.join(self._sets)}, and not {method.name}")
        for option, value in options.items():
            if getattr(method, option) != value:
                raise ValueError(
                    f"the table has {method.name} with {option}={value}, "
                    f"not {getattr(method, option)}: pass --set {option}={value}, or extract anew"
                )
        prefix = FEATURE_SETS[method.name].prefix_for(method)
        used = {name for name in self._sets[method.name] if name.startswith(prefix)}
        return self.features.compress([name in used for name in self.columns], axis=1)


def read_table(folder: str | os.PathLike[str]) -> Table:
    """Read what `extract` wrote. If the run has not ended, `unfinished` says what is missing.

    Raises
    ------
    ValueError
        If `folder` is no table, is damaged, or has a newer format than this release knows.

    Examples
    --------
    >>> import tempfile
    >>> from fuzzymammo import batch, datasets, methods
    >>> with tempfile.TemporaryDirectory() as out:
    ...     _ = batch.extract(datasets.phantoms(2, size=64), "hanman", out, workers=0)
    ...     table = read_table(out)
    >>> table.films[0].patient, table.features_for(methods.Hanman("Fe1")).shape
    ('synthetic000', (4, 256))
    """
    manifest = _format.read_manifest(Path(folder))
    columns = [name for names in manifest["columns"].values() for name in names]
    labels, blocks = [], [np.empty((0, len(columns)))]
    for path in _format.parts(Path(folder)):
        part = _format.read_part(path)
        labels += part.drop_columns(columns).to_pylist()
        blocks.append(np.column_stack([each.to_numpy() for each in part.select(columns).columns]))
    keys = [(cells["id"], cells.get("lesion")) for cells in labels]
    if doubled := [key[0] for key, count in Counter(keys).items() if count > 1]:
        raise ValueError(f"{folder}: holds {doubled[0]!r} twice: was a part copied into it?")
    order = sorted(range(len(keys)), key=keys.__getitem__)
    return Table(
        [_format.film_of(labels[row]) for row in order],
        np.concatenate(blocks)[order],
        columns,
        manifest["settings"],
        manifest["failed"],
        manifest["unfinished"],
        manifest["columns"],
    )
