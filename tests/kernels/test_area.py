import cv2
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from fuzzymammo_kernels.resize.area import shrink

SIDES = st.lists(st.integers(1, 600), min_size=2, max_size=2).map(sorted)


@given(SIDES, SIDES, st.sampled_from([np.asarray, np.fliplr, np.asfortranarray]))
def test_any_two_sizes_agree_with_opencv(heights, widths, layout):
    (rows, height), (columns, width) = heights, widths
    image = layout(np.random.default_rng(height).integers(0, 256, (height, width), np.uint8))
    expected = cv2.resize(image.astype(np.float32), (columns, rows), interpolation=cv2.INTER_AREA)
    np.testing.assert_allclose(shrink(image, rows, columns), expected, rtol=1e-4)
