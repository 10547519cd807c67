"""This project's estimators, stored as their public attributes and rebuilt from them.

Their kernels check nothing, so every shape and index is checked here.
"""

from typing import Any

import numpy as np

from fuzzymammo_kernels.rough.rules import ANY
from fuzzymammo_kernels.runtime import devices

from .. import classify, segment, select
from ..classify._machines import KERNELS
from ..methods import mm_anfis
from ._fields import Fields

Stored = dict[str, Any]


def attributes(estimator: Any, *names: str) -> Stored:
    return {name: getattr(estimator, f"{name}_") for name in names}


def fitted(estimator: Any, fields: Fields, **found: Any) -> Any:
    found |= {"n_features_in": fields.width, "classes": np.arange(fields.classes)}
    vars(estimator).update({f"{name}_": value for name, value in found.items()})
    return estimator


def standardisation(fields: Fields) -> Stored:
    return {
        "mean": fields.array("mean", fields.width),
        "scale": fields.array("scale", fields.width, least=0),
    }


def machines(fields: Fields) -> Stored:
    vectors = fields.array("support_vectors", None, fields.width)
    pairs = fields.classes * (fields.classes - 1) // 2
    return {
        "gamma": fields.number("gamma"),
        "support_vectors": vectors,
        "dual_coef": fields.array("dual_coef", pairs, len(vectors)),
        "intercept": fields.array("intercept", pairs),
    }


def store_hanman(model: classify.HanmanClassifier) -> Stored:
    stored = attributes(model, "data_min", "data_range", "class_counts")
    return {"q": float(model.q), **stored, "samples": devices.move(model.samples_, np)}


def rebuild_hanman(fields: Fields) -> Any:
    samples = fields.array("samples", None, fields.width, least=0, most=1)
    counts = fields.integers("class_counts", fields.classes, least=1, most=len(samples))
    fields.require(counts.sum() == len(samples), "class_counts")
    return fitted(
        classify.HanmanClassifier(q=fields.number("q", 0.01, 1e9)),
        fields,
        data_min=fields.array("data_min", fields.width),
        data_range=fields.array("data_range", fields.width, least=0),
        samples=samples,
        class_counts=counts,
    )


def store_anfis(model: classify.ANFISClassifier) -> Stored:
    return attributes(model, "mean", "scale", "premises", "consequents", "sharpness")


def rebuild_anfis(fields: Fields) -> Any:
    scaling = standardisation(fields)
    inputs = int(np.count_nonzero(scaling["scale"]))
    consequents = fields.array("consequents", None, fields.classes, inputs + 1)
    return fitted(
        classify.ANFISClassifier(),
        fields,
        **scaling,
        premises=fields.array("premises", 3, len(consequents), inputs),
        consequents=consequents,
        sharpness=fields.number("sharpness"),
    )


def store_fuzzy_svc(model: classify.FuzzySVC) -> Stored:
    names = "mean", "scale", "gamma", "support_vectors", "dual_coef", "intercept"
    return {"kernel": model.kernel, **attributes(model, *names)}


def rebuild_fuzzy_svc(fields: Fields) -> Any:
    model = classify.FuzzySVC(kernel=fields.choice("kernel", KERNELS))
    return fitted(model, fields, **standardisation(fields), **machines(fields))


def store_rough_sets(model: classify.RoughSetClassifier) -> Stored:
    return attributes(model, "class_prior", "cuts", "reduct", "conditions", "votes")


def rebuild_rough_sets(fields: Fields) -> Any:
    cuts = fields.array("cuts", fields.width, None, most=np.inf)
    fields.require(cuts.shape[1] < 64, "cuts")
    votes = fields.integers("votes", None, fields.classes, least=0, most=2**40)
    kept = min(fields.length("reduct"), fields.width)
    return fitted(
        classify.RoughSetClassifier(),
        fields,
        class_prior=fields.array("class_prior", fields.classes, least=0, most=1),
        cuts=cuts,
        reduct=fields.integers("reduct", kept, least=0, most=fields.width - 1),
        conditions=fields.integers("conditions", len(votes), kept, least=ANY, most=cuts.shape[1]),
        votes=votes,
    )


def store_selection(selector: select.AnnealingSelector) -> Stored:
    return attributes(selector, "support")


def rebuild_selection(fields: Fields) -> tuple[Any, int]:
    support = fields.array("support", fields.width, dtype=np.bool_)
    fields.require(support.any(), "support")
    selector = fitted(select.AnnealingSelector(), fields, support=support)
    return selector.transform, int(np.count_nonzero(support))


def store_regions(step: mm_anfis.LearnedRegionFeatures) -> Stored:
    tables = attributes(step.regions_, "position", "intensity", "texture")
    return {"clusters": int(step.clusters), "descriptor": step.descriptor, **tables}


def rebuild_regions(fields: Fields) -> tuple[Any, int]:
    side, descriptor = mm_anfis._SIDE, fields.text("descriptor")
    fields.require(fields.width == 2 * side**2, "position")
    lengths = {"position": side**2, "intensity": 256, "texture": 256}
    tables = {name: fields.array(name, 3, size, least=0, most=1) for name, size in lengths.items()}
    step = mm_anfis.LearnedRegionFeatures(fields.count("clusters", 2, 64), descriptor)
    step.regions_ = fitted(segment.RegionModel(side), fields, **tables)
    return step.transform, len(mm_anfis.MmAnfis(descriptor=descriptor).columns())
