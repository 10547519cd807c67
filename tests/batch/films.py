"""Small films on disk, and ways to watch a run."""

import time

import numpy as np
import pandas as pd
from PIL import Image

from fuzzymammo import datasets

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
