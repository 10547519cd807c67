"""Fast fuzzy and texture kernels for mammograms. Research software, not a medical device."""

from typing import TYPE_CHECKING

from fuzzymammo_kernels.runtime.lazy import lazy_exports

if TYPE_CHECKING:
    from . import (
        batch,
        classify,
        cluster,
        datasets,
        deep,
        ensemble,
        evaluate,
        features,
        io,
        methods,
        models,
        optimize,
        preprocess,
        report,
        segment,
        select,
    )

__version__ = "0.1.0"
__all__ = [
    "batch",
    "classify",
    "cluster",
    "datasets",
    "deep",
    "ensemble",
    "evaluate",
    "features",
    "io",
    "methods",
    "models",
    "optimize",
    "preprocess",
    "report",
    "segment",
    "select",
]
__getattr__, __dir__ = lazy_exports(__name__, dict.fromkeys(__all__, ""))
