import csv
import json
import re

import pytest
from PIL import Image

from fuzzymammo import datasets, report

QUICK = (
    *("--methods", "hanman", "--folds", 2),
    *("--set", "hanman.feature=Fe4", "--set", "hanman.window=256"),
)


@pytest.fixture
def data(tmp_path):
    folder = tmp_path / "<b>films"
    folder.mkdir()
    lines = ["file,patient,severity,density"]
    for film in datasets.phantoms(12, size=64):
        Image.fromarray(film.image()).save(folder / f"{film.id}.png")
        lines.append(f"{film.id}.png,{film.patient},{film.severity},{film.density}")
    (folder / "labels.csv").write_text("\n".join(lines))
    return folder


def test_the_terminal_and_the_three_files_agree(run, data, tmp_path):
    status, printed, _ = run("reproduce", data, "--out", tmp_path / "out", *QUICK)
    assert status == 0
    rows = json.loads((tmp_path / "out/reproduction.json").read_text())["rows"]
    with (tmp_path / "out/reproduction.csv").open(newline="") as file:
        table = list(csv.DictReader(file))
    page = (tmp_path / "out/report.html").read_text()
    assert [line["task"] for line in table] == [row["task"] for row in rows]
    assert float(table[3]["measured"]) == rows[3]["measured"]
    shown = f"{100 * rows[3]['measured']:.1f}"
    assert re.search(rf"hanman Fe4 +density +98.75 +{shown} ", printed)
    assert f"<strong>{shown}</strong>" in page
    for text in (printed, page, table[4]["not_run"]):
        assert "has a label for the task" in text
    assert "<b>" not in page
    assert not re.search(r"src=|<script|url\(", page)


def test_an_interrupted_run_keeps_its_rows_and_resumes(data, tmp_path):
    def reproduce(on_row):
        options = {"hanman": {"feature": "Fe4", "window": 256}}
        settings = {"methods": "hanman", "options": options, "folds": 2, "on_row": on_row}
        return report.reproduce(datasets.load(data), tmp_path / "out", **settings)

    def interrupt(so_far):
        if not so_far.rows[1]["not_run"]:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        reproduce(interrupt)
    kept = json.loads((tmp_path / "out/reproduction.json").read_text())["rows"]
    assert [row["not_run"] for row in kept[:3]] == [None, None, "the run has not reached this row"]

    next((tmp_path / "out/rows").iterdir()).write_text('{"accuracy": 0.')
    made = []
    assert reproduce(made.append).rows[:2] == kept[:2]
    assert len(made) == 3  # The damaged row, and the two that were never reached.


def test_mistakes_give_one_line(run, data, tmp_path):
    for setting in ("window=3", "s=0.5", "hanman.window"):
        status, _, error = run("reproduce", data, "--out", tmp_path, "--set", setting)
        assert status == 2
        assert error == f"error: --set takes METHOD.option=value, not {setting!r}\n"
    status, _, error = run("reproduce", data, "--out", tmp_path, *QUICK, "--folds", 99)
    assert status == 2
    assert error.startswith("error: no row could run: class 'normal' has too few patients")
