import numpy as np
import pytest

from fuzzymammo import features
from tests import reference


@pytest.mark.parametrize(
    ("shape", "rows", "columns"),
    [
        ((16, 16), (8, 5, 11), (8, 5, 11)),
        ((11, 21), (5, 4, 7), (10, 7, 14)),
        ((12, 12), (6, 4, 8), (6, 4, 8)),
        ((3, 3), (1, 1, 2), (1, 1, 2)),
    ],
)
def test_blocks_match_the_naive_moments(rng, shape, rows, columns):
    image, mask = rng.integers(0, 256, shape, np.uint8), rng.random(shape) < 0.8
    x, (r, r1, r2), (c, c1, c2) = image * mask, rows, columns
    blocks = {
        "whole": x,
        "top_left": x[:r, :c], "top_right": x[:r, c:],
        "bottom_left": x[r:, :c], "bottom_right": x[r:, c:],
        "top": x[:r1], "middle": x[r1:r2], "bottom": x[r2:],
        "left": x[:, :c1], "center": x[:, c1:c2], "right": x[:, c2:],
    }  # fmt: skip
    expected = [abs(reference.moments(blocks[name], 4, True)) for name in features.BLOCKS]
    found = features.block_pseudo_zernike(image, order=4, mask=mask)
    np.testing.assert_allclose(found, expected, 1e-9, 1e-9)


def test_an_image_without_thirds_is_refused():
    with pytest.raises(ValueError, match="at least 3 x 3"):
        features.block_pseudo_zernike(np.ones((2, 9)))
