"""``extract --device cuda`` against the same command on the CPU."""

import numpy as np
import pytest
from PIL import Image

from fuzzymammo import batch, cli, datasets
from tests.cuda.stand_ins import SIMULATED

# The Hanman set enlarges each film to 1024 x 1024. On a GPU, two workers share three tasks.
SETS, FILMS = ("glcm,zernike", 3) if SIMULATED else ("glcm,hanman,zernike", 70)


def test_the_tables_agree(cupy, rng, tmp_path, monkeypatch):
    if SIMULATED:  # Workers would not have the stand-ins.
        extract = batch.extract
        monkeypatch.setattr(batch, "extract", lambda *a, **k: extract(*a, **k | {"workers": 0}))
    (films := tmp_path / "films").mkdir()
    for at in range(FILMS):
        pixels = rng.integers(0, 256, (9 + at % 2, 12), np.uint8)
        Image.fromarray(pixels).save(films / f"{at}.png")
    tables = []
    for device in ("cpu", "cuda"):
        options = f"--features {SETS} --set merge=true --workers 2 --device {device}"
        with pytest.raises(SystemExit, match=r"^0$"):
            cli.main(["extract", str(films), "--out", str(tmp_path / device), *options.split()])
        tables.append(batch.read_table(tmp_path / device).features)
    assert len(tables[1]) == FILMS
    np.testing.assert_allclose(tables[1], tables[0], rtol=1e-9, atol=1e-9)


def test_a_fault_of_the_gpu_ends_the_run_and_is_no_films(cupy, tmp_path, monkeypatch):
    def broken(*_):
        raise RuntimeError("an illegal memory access")

    monkeypatch.setattr("fuzzymammo_kernels.moments.cuda.moments", broken)
    films = datasets.phantoms(1, size=32)
    with pytest.raises(RuntimeError, match="illegal memory access"):
        batch.extract(films, "zernike", tmp_path, workers=0, device="cuda")
    assert batch.extract(films, "zernike", tmp_path, workers=0).extracted == 2
