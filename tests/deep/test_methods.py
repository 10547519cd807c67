import json
import re
from pathlib import Path

import pytest

from fuzzymammo import datasets, evaluate, report
from fuzzymammo.methods import CnnHanman, FuzzyEnsemble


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


def test_the_manual():
    page = (Path(__file__).parents[2] / "docs" / "deep.md").read_text("utf-8")
    (example,) = re.findall(r"(?s)```py\n(.*?)```", page)
    exec(example, names := {})
    assert names["model"].score(names["images"], names["densities"]) > 0.9
