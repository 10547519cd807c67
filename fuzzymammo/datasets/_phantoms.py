"""Synthetic films, for trying the library with nothing to download."""

import functools

import numpy as np
from PIL import Image

from fuzzymammo_kernels.runtime.compile import Array

from .._checks import whole_number
from ._film import Film, Lesion

_GLAND_SHARE = {"F": 0.1, "G": 0.45, "D": 0.8}
_KINDS = ("CIRC", "SPIC", "CALC")


def _clouds(rng: np.random.Generator, size: int) -> Array:
    """Noise of unit variance with structure at several scales, as tissue has."""
    layers = [
        np.asarray(
            Image.fromarray(rng.standard_normal((cells, cells), np.float32)).resize(
                (size, size), Image.Resampling.BICUBIC
            )
        )
        * cells**-0.5
        for cells in (8, 24, 72)
    ]
    clouds = np.sum(layers, axis=0)
    return clouds / clouds.std()


def _draw_lesion(lesion: Lesion, rng: np.random.Generator, size: int) -> Array:
    assert lesion.center is not None and lesion.radius is not None  # noqa: PT018
    rows, columns = np.ogrid[:size, :size]
    down, across = rows - lesion.center[0], columns - lesion.center[1]
    distance = np.hypot(down, across) / lesion.radius
    if lesion.kind == "CALC":
        return 0.4 * ((distance < 1) & (rng.random((size, size)) < 0.03))
    if lesion.kind == "SPIC":
        distance = distance * (1.3 + 0.3 * np.cos(9 * np.arctan2(down, across)))
    return (0.3 if lesion.severity == "malignant" else 0.18) * np.clip(3 * (1 - distance), 0, 1)


def _draw(
    seed: tuple[int, ...], size: int, glands: float, side: str, lesions: tuple[Lesion, ...]
) -> Array:
    rng = np.random.default_rng(seed)
    y, x = np.ogrid[0 : 1 : size * 1j, 0 : 1 : size * 1j]
    x = x[:, ::-1] if side == "left" else x
    inward = 1 - (x / rng.uniform(0.55, 0.75)) ** 2 - ((y - 0.48) / rng.uniform(0.44, 0.52)) ** 2
    thickness = np.sqrt(np.clip(2.5 * inward, 0, 1))
    clouds = _clouds(rng, size)
    gland = np.clip(glands + 0.22 * clouds, 0, 1) * np.clip(2 * inward - 0.3, 0, 1)
    muscle = np.clip(25 * (1 - x / rng.uniform(0.2, 0.3) - y / rng.uniform(0.4, 0.5)), 0, 1)
    film = np.maximum(thickness * (0.45 + 0.025 * clouds + 0.4 * gland), 0.8 * muscle)
    for lesion in lesions:
        film += _draw_lesion(lesion, rng, size)
    film += 0.008 * rng.standard_normal((size, size), np.float32) * (film > 0)
    return np.clip(255 * film, 0, 255).astype(np.uint8)


def phantoms(patients: int = 30, *, size: int = 512, seed: int = 0) -> list[Film]:
    """Two synthetic 8-bit films for each of `patients` made-up women.

    They are drawings, in three densities, about half with a lesion. No score on them says
    anything about real mammograms.
    """
    whole_number("size", size, 32, 8192)
    rng = np.random.default_rng(whole_number("seed", seed, 0))
    films = []
    for patient in range(whole_number("patients", patients, 1, 10**6)):
        density = list(_GLAND_SHARE)[patient % 3]
        glands = _GLAND_SHARE[density] + rng.normal(0, 0.09)
        for breast, side in enumerate(("left", "right")):
            severity = str(rng.choice(["normal", "normal", "benign", "malignant"]))
            row, depth, radius = size * rng.uniform([0.4, 0.15, 0.03], [0.65, 0.4, 0.06])
            center = (float(row), float(size - 1 - depth if side == "left" else depth))
            lesion = Lesion(str(rng.choice(_KINDS)), severity, center, float(radius), (size, size))
            lesions = () if severity == "normal" else (lesion,)
            draw = functools.partial(_draw, (seed, patient, breast), size, glands, side, lesions)
            films.append(
                Film(
                    id=f"synthetic{patient:03}-{side}",
                    source=draw,
                    patient=f"synthetic{patient:03}",
                    severity=severity,
                    density=density,
                    lesions=lesions,
                    view="MLO",
                    stated_side=side,
                    synthetic=True,
                )
            )
    return films
