"""With labels shuffled among patients, every method scores at chance."""

import dataclasses

import numpy as np
import pytest

from fuzzymammo import datasets, evaluate, segment

PATIENTS = 36
QUICK = {
    "hanman": {},
    "ipfcm": {},
    "recommended": {},
    "ridgelet-anfis": {"angles": 6},
    "mm-anfis": {"iterations": 5, "annealing_steps": 300},
}


class Secret:
    """A lesion whose position, size and outline nothing may read."""

    kind, severity = "CIRC", "benign"


def shuffled(lesion):
    labels = np.random.default_rng(0).permutation(["F", "D"] * (PATIENTS // 2)).tolist()
    facts = {"severity": "benign", "lesions": (lesion,)}
    return [
        dataclasses.replace(film, density=label, **facts)
        for film, label in zip(datasets.phantoms(PATIENTS, size=96)[::2], labels, strict=True)
    ]


@pytest.mark.parametrize("patches", [False, True], ids=["films", "patches"])
@pytest.mark.parametrize("method", QUICK)
def test_shuffled_labels_score_at_chance(method, patches, monkeypatch):
    taught, fit = [], segment.RegionModel.fit
    monkeypatch.setattr(
        segment.RegionModel, "fit", lambda self, X, y: taught.append(len(X)) or fit(self, X, y)
    )
    films = shuffled(datasets.Lesion("CIRC", "benign", (50, 70)) if patches else Secret())
    rows = evaluate.describe(films, method, options=QUICK[method], patches=patches)
    # Each patient gets a second, identical film, so that a leak would score far above chance.
    twins = [dataclasses.replace(row, id=f"twin{row.id}") for row in rows.films]
    features = {**rows.features, **{f"twin{name}": row for name, row in rows.features.items()}}
    rows = dataclasses.replace(rows, films=[*rows.films, *twins], features=features)

    result = evaluate.run(rows, rows.method, "density", folds=2)
    # Guessing has a deviation of 0.083 on this many patients.
    assert 0.3 < result.metrics["accuracy"] < 0.7
    assert 0.25 < result.metrics["auc"] < 0.75
    assert taught == ([PATIENTS] * 2 if (method, patches) == ("mm-anfis", False) else [])
