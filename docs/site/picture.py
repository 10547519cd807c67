"""Draws the README's picture from a synthetic phantom: ``uv run python docs/site/picture.py``."""

from pathlib import Path

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from fuzzymammo import cluster, datasets, features, segment


def draw() -> Image.Image:
    films = [film for film in datasets.phantoms() if film.density == "G" and film.lesions]
    film = next(film for film in films if film.lesions[0].kind == "SPIC")
    image = film.image()
    regions = segment.breast_regions(image)
    inside = regions != segment.BACKGROUND
    clusters = cluster.cluster_pixels(image, cluster.FCM(4, random_state=0), mask=inside)
    entropy = features.texture_maps(image, window=9, features=["joint_entropy"], mask=inside,
                                    levels=32, value_range=film.value_range)  # fmt: skip
    panels = {
        "Breast, muscle and lesion": (image, "gray"),
        "Fuzzy c-means": (clusters, "magma"),
        "Hanman feature Fe4": (features.hanman_features(image, window=15, step=4)[3], "magma"),
        "Co-occurrence entropy": (np.nan_to_num(entropy[0]), "magma"),
    }

    figure = Figure(figsize=(9.6, 2.9), dpi=100, layout="constrained")
    axes = figure.subplots(1, len(panels))
    for panel, (title, (values, colours)) in zip(axes, panels.items(), strict=True):
        panel.imshow(values, cmap=colours)
        panel.set_title(title, fontsize=11)
        panel.set_axis_off()
    lesion = segment.lesion(image, film.lesions[0].center, film.lesions[0].radius)
    outlines = {"#009e73": inside, "#56b4e9": regions == segment.MUSCLE, "#e69f00": lesion}
    for colour, mask in outlines.items():
        axes[0].contour(mask, [0.5], colors=colour, linewidths=1.2)
    caption = "Synthetic phantom, not a mammogram. The lesion is outlined from its known position."
    figure.supxlabel(caption, fontsize=11)

    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    pixels = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
    return pixels.quantize(256, Image.Quantize.MAXCOVERAGE)


if __name__ == "__main__":
    draw().save(Path(__file__).parents[1] / "phantom.png", optimize=True)
