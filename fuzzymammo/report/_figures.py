"""The report's pictures, as data URLs. They use no pyplot, so they touch no global state."""

import base64
import io

import numpy as np
from matplotlib.figure import Figure
from sklearn.metrics import roc_auc_score, roc_curve

from ..datasets import Film
from ..evaluate import Evaluation
from ..methods import Method

_MASK_COLOUR = (1, 0.5, 0, 0.7)


def _data_url(figure: Figure, kind: str) -> str:
    picture = io.BytesIO()
    figure.savefig(picture, format=kind, dpi=150)
    return f"data:image/{kind};base64,{base64.b64encode(picture.getvalue()).decode()}"


def roc_curves(evaluation: Evaluation) -> str:
    """Each class against the rest, averaged over the repeats."""
    figure = Figure(figsize=(4.6, 4.3))
    axes = figure.add_axes((0.14, 0.12, 0.83, 0.85))
    axes.plot([0, 1], [0, 1], color="0.6", linestyle="--", linewidth=1)
    grid, classes = np.linspace(0, 1, 501), evaluation.classes
    curves, names = [], []
    for label in [1] if len(classes) == 2 else range(len(classes)):
        actual, repeats = evaluation.truth == label, evaluation.scores[..., label]
        heights = [np.interp(grid, *roc_curve(actual, scores)[:2]) for scores in repeats]
        area = np.mean([roc_auc_score(actual, scores) for scores in repeats])
        curves += axes.plot([0, *grid], [0, *np.mean(heights, axis=0)], linewidth=1.5)
        names.append(f"{classes[label][:30]} (AUC {area:.2f})")
    axes.set(xlabel="1 - specificity", ylabel="Sensitivity", xlim=(0, 1), ylim=(0, 1.005))
    axes.spines[["top", "right"]].set_visible(False)
    for text in axes.legend(curves, names, loc="lower right", frameon=False).get_texts():
        text.set_parse_math(False)
    return _data_url(figure, "png")


def feature_maps(method: Method, film: Film) -> str:
    """The film as the method sees it, and each of the method's maps over it."""
    image = film.image()
    prepared = method.prepare(image, film.range_of(image))
    maps = method.maps(prepared)
    rows = len(maps) // 3 + 1
    figure = Figure(figsize=(9.6, 3 * rows))
    panels = figure.subplots(rows, 3, squeeze=False).ravel()
    figure.subplots_adjust(0.005, 0.01, 0.935, 0.95, wspace=0.26, hspace=0.14)
    height, width = prepared.shape
    for axes in panels:
        axes.set_axis_off()
    for axes, name in zip(panels, ["Patch" if method.patches else "Film", *maps], strict=False):
        axes.imshow(prepared[::2, ::2], cmap="gray", extent=(0, width, height, 0))
        if name in maps:
            values, extent = maps[name]
            is_mask = values.dtype == bool
            shown = values[..., None] * _MASK_COLOUR if is_mask else values
            overlay = axes.imshow(shown, extent=extent, alpha=0.6, interpolation="nearest")
            if not is_mask:
                figure.colorbar(overlay, cax=axes.inset_axes((1.02, 0, 0.04, 1)))
        axes.set_title(name, y=1)  # Unplaced, it would have every hidden tick laid out.
        axes.set(xlim=(0, width), ylim=(height, 0))
    return _data_url(figure, "jpeg")
