import os
import tempfile
from functools import partial
from pathlib import Path

import imagecodecs
import numpy as np

from benchmarks.suite import inputs
from fuzzymammo import io

from .job import Call, Job


def _film(shape, bits):
    """A real 16-bit film, mirrored out to `shape`, or else a phantom with a scanner's grain."""
    if data := os.environ.get("FUZZYMAMMO_TEST_DATA"):
        film = io.read_image(Path(data, "formats/cbis-ddsm/1-282.dcm"))
    else:
        grain = np.random.default_rng(0).integers(256, size=(1024, 1024), dtype=np.uint16)
        film = inputs.films(1)[0].astype(np.uint16) << 8 | grain
    film = np.pad(film, [(0, length) for length in shape], "symmetric")
    return film[: shape[0], : shape[1]] >> (16 - bits)


def _from_file(decode, file):
    return decode(file.read_bytes())


def on_cpu(shrink):
    shape = 5000 // shrink, 3000
    decoders = {"jpeg8": imagecodecs.jpeg8_decode, "ljpeg": imagecodecs.ljpeg_decode}
    for bits in (12, 16):
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "film.LJPEG")
            # With predictor 1 the standard and DDSM's codec agree, so the peers are right too.
            options = {"lossless": True, "predictor": 1, "bitspersample": 16}
            file.write_bytes(imagecodecs.jpeg8_encode(_film(shape, bits), **options))
            others = {
                f"imagecodecs {name}": Call(partial(_from_file, decode, file), 1)
                for name, decode in decoders.items()
            }
            name = f"LJPEG, {shape[0]:,} x {shape[1]:,}, {bits} bits"
            yield Job(name, "film", Call(partial(io.read_ljpeg, file), 1), others)
