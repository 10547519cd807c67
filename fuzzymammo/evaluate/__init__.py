"""Patient-wise cross-validation of a method, with intervals and a baseline."""

from ._metrics import METRICS
from ._noise import NoiseStudy, noise_study
from ._rows import Rows, describe
from ._run import Evaluation, run
from ._tasks import TASKS

__all__ = ["METRICS", "TASKS", "Evaluation", "NoiseStudy", "Rows", "describe", "noise_study", "run"]
