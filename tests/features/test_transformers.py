import pickle

import numpy as np
import pytest
from sklearn.base import clone

from fuzzymammo import features
from tests import reference


def column(transformer, images, name):
    fitted = pickle.loads(pickle.dumps(clone(transformer).fit(images)))
    return fitted.transform(images)[:, list(fitted.get_feature_names_out()).index(name)]


def test_lesions_of_many_sizes_become_named_columns(rng):
    lesions = [rng.integers(0, 8, (side, side + 3)) for side in (9, 20, 14)]
    pairs = [reference.pairs_at(lesion, (-1, 1)) for lesion in lesions]
    np.testing.assert_allclose(
        column(features.GLCMFeatures(levels=8), lesions, "sum_entropy_-1_1"),
        [reference.glcm_features(own, 8)["sum_entropy"] for own in pairs],
    )
    np.testing.assert_allclose(
        column(features.ZernikeMoments(3, kind="zernike"), lesions, "zernike_3_1"),
        [abs(reference.moments(lesion, 3, False)[4]) for lesion in lesions],
    )


def test_a_map_has_a_column_for_each_pixel(rng):
    images, maps = rng.integers(0, 8, (2, 5, 6)), features.TextureMaps("contrast", window=3)
    expected = [reference.texture_maps(x, 3, ["contrast"], features.OFFSETS, 256) for x in images]
    np.testing.assert_allclose(
        column(maps, images, "contrast_1_4"), np.array(expected)[:, 0, 1, 4], 1e-6
    )
    with pytest.raises(ValueError, match="samples, H, W"):
        maps.fit(images[0])
