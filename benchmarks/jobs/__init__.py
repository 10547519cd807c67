"""The jobs of the comparison: our public call beside each alternative, on the same input.

Each family has `on_cpu(shrink)` and `on_gpu(shrink, cupy)`, where `shrink` divides the sizes.
"""

from . import hanman, moments, texture

FAMILIES = {"hanman": hanman, "texture": texture, "moments": moments}
