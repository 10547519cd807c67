"""What the methods with pretrained networks add to a model. Predicting from rows needs no torch."""

from typing import Any

import numpy as np

from .. import deep, ensemble, methods
from ._fields import Fields
from ._own_steps import Stored, attributes, fitted, standardisation

_LAYERS = range(3)


def networks_of(method: methods.Method) -> list[str]:
    """Digests of the weights, which are too large to store and could change under their name."""
    if isinstance(method, methods.FuzzyEnsemble):
        return [embedder.digest_ for embedder in method.embedders()]
    if isinstance(method, methods.CnnHanman):
        return [deep.Embedder(method.backbone, device=method.device).fit().digest_]
    return []


def _store_head(head: deep.DenseHead) -> Stored:
    stored = attributes(head, "mean", "scale")
    for at in _LAYERS:
        stored |= {f"coef{at}": head.coefs_[at], f"intercept{at}": head.intercepts_[at]}
    return stored


def _rebuild_head(fields: Fields) -> Any:
    coefs, intercepts, inputs = [], [], fields.width
    for at in _LAYERS:
        outputs = fields.classes if at == _LAYERS[-1] else None
        coefs.append(fields.array(f"coef{at}", inputs, outputs, dtype=np.floating))
        inputs = coefs[-1].shape[1]
        intercepts.append(fields.array(f"intercept{at}", inputs, dtype=np.floating))
    scaling = standardisation(fields)
    return fitted(deep.DenseHead(), fields, **scaling, coefs=coefs, intercepts=intercepts)


def store_heads(model: ensemble.FuzzyEnsembleClassifier) -> Stored:
    return {
        "rule": model.rule,
        "top_k": int(model.top_k),
        "widths": np.array(model.widths),
        **attributes(model, "gompertz", "weights"),
        "heads": list(map(_store_head, model.estimators_)),
    }


def rebuild_heads(fields: Fields) -> Any:
    widths = fields.integers("widths", None, least=1, most=fields.width).tolist()
    fields.require(sum(widths) == fields.width, "widths")
    heads = list(map(_rebuild_head, fields.parts("heads", widths)))
    model = ensemble.FuzzyEnsembleClassifier(
        [(f"head{at}", head) for at, head in enumerate(heads)],
        rule=fields.choice("rule", ensemble.RULES),
        top_k=fields.count("top_k", 1),
        widths=widths,
    )
    return fitted(
        model,
        fields,
        estimators=heads,
        gompertz=fields.array("gompertz", len(heads), 3),
        weights=fields.array("weights", len(heads), least=0, most=1),
        temperatures=np.ones(len(heads)),  # Heads give probabilities, which take none.
    )
