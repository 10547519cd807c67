import csv

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from fuzzymammo import features

ALL = (*features.HISTOGRAM, "skewness", "excess_kurtosis")


@given(st.integers(2, 90), st.integers(2, 90), st.sampled_from([2, 40, 256, 65536]), st.booleans())
def test_features_match_scipy(height, width, levels, masked):
    rng = np.random.default_rng([height, width])
    image = rng.integers(0, levels, (height, width))
    mask = (rng.random(image.shape) < 0.5) | (np.arange(height) % 3 == 0)[:, None]
    image[0, :2] = 0, levels - 1
    pixels = image[mask] if masked else image.ravel()
    p = np.bincount(pixels) / len(pixels)
    expected = [
        pixels.mean(), pixels.std(), 1 - 1 / (1 + pixels.var()), stats.moment(pixels, 3), p @ p,
        stats.entropy(p, base=2), stats.moment(pixels, 4), stats.skew(pixels),
        stats.kurtosis(pixels),
    ]  # fmt: skip
    options = {"features": ALL, "levels": levels, "mask": mask if masked else None}
    np.testing.assert_allclose(features.histogram_features(image, **options), expected, 1e-9, 1e-9)


def test_the_ibsi_phantom(real_data):
    with (real_data / "ibsi" / "intensity_histogram_reference.csv").open(encoding="utf-8") as file:
        published = {row["ibsi_id"]: float(row["value"]) for row in csv.DictReader(file)}
    phantom, mask = (
        np.vstack(np.load(real_data / "ibsi" / f"{x}.npy")) for x in ("phantom", "mask")
    )
    names = ["mean", "standard_deviation", "skewness", "excess_kurtosis", "entropy", "uniformity"]
    found = features.histogram_features(phantom.astype(int), features=names, mask=mask)
    found[1] **= 2
    expected = [published[code] for code in ("X6K6", "CH89", "88K1", "C3I7", "TLU2", "BJ5W")]
    assert [float(f"{value:.3g}") for value in found] == expected


@pytest.mark.parametrize("mask", [None, np.arange(35).reshape(5, 7) == 34])
def test_a_flat_region(mask):
    found = features.histogram_features(np.full((5, 7), 255), features=ALL, mask=mask)
    assert found.tolist() == [255, 0, 0, 0, 1, 0, 0, 0, 0]


def test_pixels_become_levels_by_the_common_rule():
    image = np.array([[0.1, 0.3, 0.3, 7.0]])
    assert features.histogram_features(image, features="mean", levels=4, value_range=(0, 1)) == 1.25
    with pytest.raises(ValueError, match="value_range"):
        features.histogram_features(image)
