"""The jobs of the comparison: our public call beside each alternative, on the same input.

Each family has `on_cpu(shrink)` and, if it has twins, `on_gpu(shrink, cupy)`.
`shrink` divides the sizes.
"""

WITH_TWINS = ("hanman", "texture", "moments", "cmeans")
FAMILIES = (*WITH_TWINS, "descriptors", "anfis", "ljpeg")
