"""The commands that cross-validate a method."""

import contextlib
import os
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import fuzzymammo

from ._terminal import progress, say

Out = Annotated[Path, Option(help="Folder for report.html, predictions.csv and metrics.json.")]
Folds = Annotated[int, Option(help="Folds, split by patient.")]
Repeats = Annotated[int, Option(help="Times to draw new folds; metrics are averaged.")]
Seed = Annotated[int, Option(help="Seed of all that is drawn at random.")]
IndependentFilms = Annotated[
    bool,
    Option("--independent-films", help="Each film without a patient is a different woman's."),
]


def _check_writable(out: Path) -> None:
    existing = next(path for path in (out, *out.absolute().parents) if path.exists())
    if not existing.is_dir() or not os.access(existing, os.W_OK):
        raise ValueError(f"cannot write to {out}: {existing} is not a writable folder")


def _options(settings: list[str]) -> dict[str, str]:
    options = {}
    for setting in settings:
        name, equals, value = setting.partition("=")
        if not equals:
            raise ValueError(f"--set takes option=value, not {setting!r}")
        options[name.strip().replace("-", "_")] = value.strip()
    return options


def _open(path: Path) -> list[Any]:
    from .. import batch, datasets

    return [batch.read_table(path)] if batch.is_table(path) else datasets.load(path)


@contextlib.contextmanager
def _each_warning_once() -> Iterator[None]:
    """A segmenter may give the same one for every film."""
    with warnings.catch_warnings(record=True) as caught:
        try:
            yield
        finally:
            for message in dict.fromkeys(str(each.message) for each in caught):
                say(f"warning: {message}", error=True)


def _evaluate_and_report(films: Any, method: str, task: str, out: Path, **settings: Any) -> None:
    _check_writable(out)
    with _each_warning_once():
        evaluation = fuzzymammo.evaluate.run(films, method, task, progress=progress, **settings)
        page = fuzzymammo.report.write(evaluation, out)
    result = evaluation.metrics
    if result["synthetic"]:
        say("Synthetic data: these scores say nothing about real mammograms.")
    tested, *left_out = fuzzymammo.report.cohort(result)
    for line in (f"{method} on {task}: {tested}", *left_out, *result["caveats"]):
        say(line)
    say(f"{'':18}{'measured':>9}{'95% interval':>19}{'largest class':>16}")
    for key, name in fuzzymammo.evaluate.METRICS.items():
        interval = "{:.3f} to {:.3f}".format(*result["intervals"][key])
        say(f"{name:18}{result[key]:9.3f}{interval:>19}{result['baseline'][key]:16.3f}")
    if len(result["by_dataset"]) > 1:
        for name, group in result["by_dataset"].items():
            say(
                f"{name}: accuracy {group['accuracy']:.3f}, "
                f"its largest class {group['majority_accuracy']:.3f}"
            )
    say(f"Report: {page}")


def demo(out: Out = Path("fuzzymammo-demo")) -> None:
    """Evaluate the Hanman system on built-in synthetic phantoms."""
    _evaluate_and_report(fuzzymammo.datasets.phantoms(), "hanman", "density", out)


def evaluate(
    data: Annotated[
        list[Path], Argument(help="Folders to pool: datasets, or tables that extract wrote.")
    ],
    task: Annotated[
        str, Option(help="abnormal, malignant, severity, density, lesion-type or finding.")
    ],
    out: Out,
    method: Annotated[
        str, Option(help="Such as recommended, hanman, mm-anfis, ipfcm or ridgelet-anfis.")
    ] = "hanman",
    patches: Annotated[
        bool,
        Option("--patches", help="Classify a patch around each lesion, and of each normal breast."),
    ] = False,
    folds: Folds = 5,
    repeats: Repeats = 1,
    seed: Seed = 0,
    settings: Annotated[
        list[str] | None,
        Option("--set", metavar="OPTION=VALUE", help="A method's option, such as feature=Fe1."),
    ] = None,
    balance: Annotated[
        bool, Option("--balance", help="Keep as many films of each class as the smallest has.")
    ] = False,
    official_split: Annotated[
        bool,
        Option("--official-split", help="CBIS-DDSM's split, less the patients on both sides."),
    ] = False,
    independent_films: IndependentFilms = False,
    leaky_film_split: Annotated[
        bool, Option("--leaky-film-split", help="Split by film, only to measure how that leaks.")
    ] = False,
) -> None:
    """Cross-validate a method on films, and write a report."""
    options = _options(settings or [])
    _evaluate_and_report(
        [item for path in data for item in _open(path)],
        method,
        task,
        out,
        options=options,
        patches=patches,
        folds=folds,
        repeats=repeats,
        seed=seed,
        balance=balance,
        official_split=official_split,
        independent_films=independent_films,
        leaky_film_split=leaky_film_split,
    )
