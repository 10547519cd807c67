"""Patient-wise cross-validation of a method, with intervals and a baseline."""

from ._lesions import PIXEL_METRICS, LesionStudy, lesion_study
from ._metrics import METRICS
from ._noise import NoiseStudy, noise_study
from ._reproduce import Reproduction, reproduce
from ._rows import Rows, describe
from ._run import Evaluation, run
from ._tasks import TASKS

__all__ = [
    "METRICS",
    "PIXEL_METRICS",
    "TASKS",
    "Evaluation",
    "LesionStudy",
    "NoiseStudy",
    "Reproduction",
    "Rows",
    "describe",
    "lesion_study",
    "noise_study",
    "reproduce",
    "run",
]
