"""Each method with quick options, and every choice that changes its kind of classifier."""

from pathlib import Path

from fuzzymammo import datasets, ensemble, optimize
from fuzzymammo.methods import ipfcm

FORMAT_1 = Path(__file__).parent / "format-1"

_ANFIS = {"rules": 2, "iterations": 2, "annealing_steps": 5, "descriptor": "glcm"}
CASES = {
    "hanman": [{"window": 255, "q": 3}],
    "mm-anfis": [
        _ANFIS,
        *(_ANFIS | {"regions": "fixed", "optimizer": o} for o in ("hybrid", *optimize.METHODS)),
    ],
    "ipfcm": [{"segmenter": "otsu", "classifier": name} for name in ipfcm.CLASSIFIERS],
    "ridgelet-anfis": [{"angles": 6, "rules": 2}],
    "fuzzy-ensemble": [{"head": 4, "rule": rule} for rule in ensemble.RULES],
    "cnn-hanman": [{}],
    "recommended": [{}],
}


def training_films():
    return datasets.phantoms(9, size=96, seed=2)


def new_films():
    return datasets.phantoms(2, size=96, seed=1)[1:]


def centers_for(model, films):
    inside = [(48, 70 if film.side == "left" else 25) for film in films]
    return inside if model.options["patches"] else None
