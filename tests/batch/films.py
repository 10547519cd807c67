"""Small films on disk, and ways to watch a run."""

import contextlib
import dataclasses
import functools
import os
import time
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from PIL import Image

from fuzzymammo import datasets, io

OPTIONS = {"window": 512}  # 20 columns.


def save_film(path, seed, shape=(48, 40)):
    Image.fromarray(np.random.default_rng(seed).integers(0, 256, shape, np.uint8)).save(path)


def make_dataset(folder, count):
    folder.mkdir()
    lines = ["file,patient,severity,density"]
    for number in range(count):
        save_film(folder / f"f{number:03}.pgm", number)
        lines.append(f"f{number:03}.pgm,p{number // 2},{('normal', 'benign')[number % 2]},F")
    (folder / "labels.csv").write_text("\n".join(lines))
    return datasets.load(folder)


def frame(folder):
    """The table as pandas gives it, in the order of the ids."""
    return pd.read_parquet(folder).sort_values("id", kind="stable", ignore_index=True)


def snapshot(folder):
    files = [path for path in folder.rglob("*") if path.is_file()]
    return {path: (path.stat().st_mtime_ns, path.read_bytes()) for path in files}


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.03)


def _read_after(gate, path):
    """Waits while the folder `gate` exists, and leaves its process's id there."""
    with contextlib.suppress(FileNotFoundError):
        (gate / str(os.getpid())).touch()
    wait_until(lambda: not gate.exists())
    return io.read_image(path)


def gated(data, gates):
    """The films in `data`. Those at the keys of `gates` cannot be read until their gate is gone."""
    films = datasets.load(data)
    for at, gate in gates.items():
        source = functools.partial(_read_after, Path(gate), films[at].source)
        films[at] = dataclasses.replace(films[at], source=source, companions=films[at].files)
    return films


def waiting_at(gate):
    """The process that comes to wait there."""
    wait_until(lambda: any(gate.iterdir()))
    return psutil.Process(int(next(gate.iterdir()).name))


def rows_in(folder):
    """Read as a user would in the middle of a run, when no film may be there twice."""
    ids = pd.read_parquet(folder)["id"] if any(folder.glob("*.parquet")) else pd.Series()
    assert ids.is_unique
    return len(ids)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
