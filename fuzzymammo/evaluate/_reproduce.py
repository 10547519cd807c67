"""Every paper's claims, beside what is measured."""

import dataclasses
import hashlib
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from .. import __version__
from .._checks import one_of, seed_number, whole_number
from .._extras import MissingExtraError
from .._progress import Progress, quietly
from ..batch._stamps import stamp_of
from ..datasets import Film
from ..methods import METHODS, Method, create
from ._claims import DOIS, EXPERIMENTS, Claim, Experiment
from ._folds import patient_numbers
from ._measurement import Bench
from ._significance import significance_tests

UNFINISHED = "the run has not reached this row"
_MEASURED = (
    *("measured", "low", "high", "baseline", "auc", "auc_low", "auc_high"),
    *("by_film", "leak", "leak_low", "leak_high", "samples", "patients"),
)


@dataclasses.dataclass(frozen=True)
class Reproduction:
    """What reproduction.json holds. Scores are shares, from 0 to 1."""

    rows: list[dict[str, Any]]
    tests: list[dict[str, Any]]
    settings: dict[str, Any]


class Journal(Protocol):
    """Keeps measurements, each under a digest of all that it depends on. A dict will do."""

    def get(self, key: str, /) -> dict[str, Any] | None: ...
    def __setitem__(self, key: str, measurement: dict[str, Any], /) -> None: ...


class _Job(NamedTuple):
    experiment: Experiment
    options: dict[str, Any]  # The variant's, and the user's over them.
    method: Method | MissingExtraError


def _jobs(names: Sequence[str], options: Mapping[str, Mapping[str, Any]]) -> list[_Job]:
    """An option that the user sets takes the place of the paper's variants of it."""
    jobs: dict[object, _Job] = {}
    for experiment in (each for each in EXPERIMENTS if each.method in names):
        chosen = {**experiment.variant, **options.get(experiment.method, {})}
        try:
            method = create(experiment.method, chosen)
        except MissingExtraError as error:
            jobs[len(jobs)] = _Job(experiment, chosen, error)
            continue
        chosen = {name: getattr(method, name) for name in chosen}
        key = repr(method), experiment.task
        if key not in jobs or experiment.variant.items() <= chosen.items():
            jobs[key] = _Job(experiment, chosen, method)
    return list(jobs.values())


def _claim(job: _Job, datasets: list[str]) -> tuple[Claim | None, list[str]]:
    """The nearest claim, and the ways in which it is not for what was run."""
    experiment, claims = job.experiment, job.experiment.claims
    if not claims:
        return None, []
    claim = next((each for each in claims if [each.dataset] == datasets), claims[0])
    notes = list(claim.notes)
    if [claim.dataset] != datasets:
        notes.append(f"The claim is for {claim.dataset}, not for the data that was run.")
    papers = {field.name: field.default for field in dataclasses.fields(METHODS[experiment.method])}
    papers |= experiment.variant
    changed = [
        f"{name}={value}"
        for name, value in job.options.items()
        if value != papers[name] and name != "device"
    ]
    if changed:
        notes.append(f"The claim is not for {', '.join(changed)}, as was run.")
    return claim, notes


def _row(job: _Job, outcome: Mapping[str, Any] | str, datasets: list[str]) -> dict[str, Any]:
    experiment, metric = job.experiment, job.experiment.metric
    claim, notes = _claim(job, datasets)
    values: Sequence[Any] = [None] * len(_MEASURED)
    if not isinstance(outcome, str):
        intervals, by_film = outcome["intervals"], outcome["by_film"]
        values = (
            *(outcome[metric], *intervals[metric], outcome["baseline"][metric]),
            *(outcome["auc"], *intervals["auc"]),
            *(by_film, by_film - outcome[metric], *outcome["leak_interval"]),
            *(outcome["films"], outcome["patients"]),
        )
        notes += outcome["caveats"]
        if sum(map(any, zip(*outcome["confusion_matrix"], strict=True))) == 1:
            notes.append("The method named the same class every time.")
        if unusable := len(outcome["unusable_films"]):
            notes.append(f"{unusable} films are unusable, and were left out.")
    varied = [str(job.options[name]) for name in experiment.variant if name != "patches"]
    return {
        "method": experiment.method,
        "variant": " ".join(varied),
        "task": experiment.task,
        "per": "patch" if job.options.get("patches") else "film",
        "metric": metric,
        "claimed": claim and round(claim.percent / 100, 6),
        "claim_is_floor": claim and claim.is_floor,
        "claim_dataset": claim and claim.dataset,
        "claim_source": claim and claim.source,
        "doi": DOIS.get(experiment.method),
        **dict(zip(_MEASURED, values, strict=True)),
        "not_run": outcome if isinstance(outcome, str) else None,
        "notes": notes,
    }


def _reason(error: Exception) -> str:
    is_plain = isinstance(error, ValueError | OSError | MissingExtraError)
    return str(error) if is_plain else f"{type(error).__name__}: {error}"


def _keys(jobs: Sequence[_Job], films: Sequence[Film], settings: object) -> list[str] | None:
    """None if a change to the films could pass unseen."""
    stamps = [film.fault or stamp_of(film) for film in films]
    if not all(stamps):
        return None
    shared = json.dumps([stamps, settings])
    facts = (f"{shared}{job.method!r}{job.experiment.task}{job.experiment.metric}" for job in jobs)
    return [hashlib.sha256(each.encode(errors="replace")).hexdigest()[:32] for each in facts]


def reproduce(
    films: Iterable[Film],
    methods: str | Iterable[str] | None = None,
    *,
    options: Mapping[str, Mapping[str, Any]] | None = None,
    folds: int = 5,
    repeats: int = 1,
    seed: int = 0,
    independent_films: bool = False,
    journal: Journal | None = None,
    on_row: Callable[[Reproduction], object] | None = None,
    progress: Progress = quietly,
) -> Reproduction:
    """Cross-validate each method on each task of its paper, split by patient and by film.

    A row that cannot run holds the reason in "not_run", and the others go on. `report.reproduce`
    does the same, and keeps the results in a folder.

    Parameters
    ----------
    films : iterable of Film
    methods : names, or one text with commas, optional
        By default, all.
    options : mapping, optional
        Options by method, such as ``{"fuzzy-ensemble": {"head": 256}}``.
    folds, repeats, seed, independent_films, progress
        As in `run`.
    journal : dict, optional
        Receives each measurement. One that it already holds is not made again.
    on_row : callable, optional
        Called with the table so far, after each new measurement. It has no tests yet.

    Examples
    --------
    >>> from fuzzymammo import datasets
    >>> films, options = datasets.phantoms(9, size=64), {"hanman": {"feature": "Fe4"}}
    >>> rows = reproduce(films, "hanman", options=options, folds=3).rows
    >>> rows[3]["task"], rows[3]["claimed"], round(rows[3]["baseline"], 2)
    ('density', 0.9875, 0.33)
    """
    known = list(dict.fromkeys(each.method for each in EXPERIMENTS if each.method in METHODS))
    asked = methods.split(",") if isinstance(methods, str) else methods
    names = known if asked is None else [one_of("method", name.strip(), known) for name in asked]
    if not names:
        raise ValueError("methods must name at least one method")
    for name in options or {}:
        one_of("a method with options", name, names)
    jobs = _jobs(names, options or {})
    settings = {
        "folds": whole_number("folds", folds, 2),
        "repeats": whole_number("repeats", repeats, 1, 1000),
        "seed": seed_number(seed),
        "independent_films": bool(independent_films),
    }
    films = list(films)
    if not all(isinstance(film, Film) for film in films) or not films:
        raise ValueError("give films from datasets.load: the methods need their pixels")
    usable = [film for film in films if not film.fault]
    patient_numbers(usable, [film.id for film in usable], independent_films)
    datasets = sorted({film.dataset or "unnamed films" for film in films})
    facts = {
        **settings,
        "options": {
            job.experiment.method: {name: job.options[name] for name in given}
            for job in jobs
            if (given := (options or {}).get(job.experiment.method))
        },
        "datasets": datasets,
        "films": len(films),
        "synthetic": any(film.synthetic for film in films),
        "fuzzymammo_version": __version__,
    }

    keys = _keys(jobs, films, settings)
    if journal is None or keys is None:
        journal, keys = {}, list(map(str, range(len(jobs))))
    outcomes: list[dict[str, Any] | str] = [journal.get(key) or UNFINISHED for key in keys]

    def table() -> list[dict[str, Any]]:
        return [_row(job, outcome, datasets) for job, outcome in zip(jobs, outcomes, strict=True)]

    bench = Bench(films, settings, progress)
    for at, (experiment, _, method) in enumerate(jobs):
        if outcomes[at] != UNFINISHED:
            continue
        try:
            if isinstance(method, MissingExtraError):
                raise method
            measurement = bench.measure(method, experiment.task, experiment.metric)
        except Exception as error:  # One method's fault must not cost the other rows.
            outcomes[at] = _reason(error)
            continue
        outcomes[at] = journal[keys[at]] = measurement
        if on_row:
            on_row(Reproduction(table(), [], facts))
    finished = [
        (job.experiment.method, job.experiment.task, outcome)
        for job, outcome in zip(jobs, outcomes, strict=True)
        if not isinstance(outcome, str)
    ]
    return Reproduction(table(), list(significance_tests(finished, seed)), facts)
