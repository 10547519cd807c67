"""The jobs of the comparison: our public call beside each alternative, on the same input.

Each family has `on_cpu(shrink)` and, if it has twins, `on_gpu(shrink, cupy)`.
`shrink` divides the sizes.
"""

from . import anfis, cmeans, descriptors, hanman, ljpeg, moments, texture

FAMILIES = {
    "hanman": hanman,
    "texture": texture,
    "moments": moments,
    "cmeans": cmeans,
    "descriptors": descriptors,
    "anfis": anfis,
    "ljpeg": ljpeg,
}
