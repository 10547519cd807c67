import dataclasses
import itertools
import json
import re
from pathlib import Path

import numpy as np
import pytest

from fuzzymammo import datasets, evaluate, io, models, report
from fuzzymammo.methods import CnnHanman, FuzzyEnsemble
from tests.methods.test_leaks import Secret, shuffled

SMALL = [CnnHanman(), FuzzyEnsemble(backbones="resnet18.a1_in1k", head=32, epochs=20)]


def test_a_small_head_is_labelled_in_the_metrics_and_the_report(tmp_path):
    method = FuzzyEnsemble(backbones="resnet18.a1_in1k,inception_v3.tv_in1k", head=32, epochs=20)
    result = evaluate.run(datasets.phantoms(15, size=128), method, "density", folds=2)
    report.write(result, tmp_path)
    metrics = json.loads((tmp_path / "metrics.json").read_text())
    assert metrics["auc"] > 0.75
    assert "32 units, not 4096" in metrics["caveats"][0]
    assert "32 units, not 4096" in (tmp_path / "report.html").read_text("utf-8")


@pytest.mark.parametrize(("task", "patches"), [("density", False), ("abnormal", True)])
def test_the_hanman_comparison_learns_the_phantoms(task, patches):
    films = datasets.phantoms(15, size=128)
    assert evaluate.run(films, CnnHanman(), task, folds=3, patches=patches).metrics["auc"] > 0.7


@pytest.mark.parametrize("patches", [False, True])
@pytest.mark.parametrize("method", SMALL)
def test_a_saved_model_scores_as_the_estimator_of_its_fold(tmp_path, method, patches):
    films = datasets.phantoms(9, size=96)
    result = evaluate.run(films, method, "density", folds=2, patches=patches)
    is_tested = result.folds[0] == 0
    tested = list(itertools.compress(result.films, is_tested))
    others = [film for film in films if film.patient not in {each.patient for each in tested}]
    io.save_model(models.train(others, method, "density", patches=patches), tmp_path / "model")
    wholes = [each.source if patches else each for each in tested]
    centers = [each.center_on(each.source.image()) for each in tested] if patches else None
    found = models.predict(io.load_model(tmp_path / "model"), wholes, centers=centers)
    np.testing.assert_allclose(found.scores, result.scores[0, is_tested], atol=1e-4)


@pytest.mark.parametrize("method", SMALL)
def test_shuffled_labels_score_at_chance(method):
    films = shuffled(Secret())  # Each gets a twin, so that a leak would score far above chance.
    twins = [dataclasses.replace(film, id=f"twin{film.id}") for film in films]
    result = evaluate.run([*films, *twins], method, "density", folds=2)
    assert 0.3 < result.metrics["accuracy"] < 0.7
    leaky = evaluate.run([*films, *twins], method, "density", leaky_film_split=True)
    assert leaky.metrics["accuracy"] > 0.75


def test_the_manual():
    page = (Path(__file__).parents[2] / "docs" / "deep.md").read_text("utf-8")
    (example,) = re.findall(r"(?s)```py\n(.*?)```", page)
    exec(example, names := {})
    assert names["model"].score(names["images"], names["densities"]) > 0.9
