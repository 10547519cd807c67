import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage, stats

from fuzzymammo import features

SIDES = st.integers(1, 100)


def named(image, mask=None):
    return dict(zip(features.SHAPE, features.shape_features(image, mask=mask), strict=True))


def distances(side):
    return np.hypot(*(np.indices((side, side)) - (side - 1) / 2))


def naive(image, mask):
    framed, area = np.pad(mask, 1), mask.sum()
    perimeter = sum(
        (framed != np.roll(framed, step, (0, 1))).sum() / np.hypot(*step) * np.pi / 8
        for step in ((0, 1), (1, 0), (1, 1), (1, -1))
    )
    centre = np.argwhere(mask).mean(axis=0)
    boundary = np.argwhere(mask & ~ndimage.binary_erosion(mask))
    lengths = np.linalg.norm(boundary - centre, axis=1)
    shares = lengths / lengths.max() if area > 1 else np.ones(1)
    counts = np.histogram(np.minimum(shares + 1e-11, 1), 100, (0, 1))[0]
    darkest = np.argwhere(mask & (image == image[mask].min()))
    drops = []
    for point, length in zip(boundary, lengths, strict=True):
        if length:
            far = point + np.rint(10 * (point - centre) / length).astype(int)
            drops.append(float(image[*point]) - image[*far.clip(0, np.array(mask.shape) - 1)])
    return [
        area, perimeter, 1 - 4 * np.pi * area / perimeter**2, perimeter**2 / area,
        shares.mean(), shares.std(), stats.entropy(counts, base=2),
        np.linalg.norm(darkest - centre, axis=1).min() / area, np.mean(drops or 0),
    ]  # fmt: skip


@given(SIDES, SIDES, st.sampled_from([0, 0.05, 0.6, 0.97, 1]), st.sampled_from([1, 9, 256]))
def test_any_region_matches_the_naive_features_when_turned_too(height, width, density, levels):
    rng = np.random.default_rng([height, width])
    image = rng.integers(0, levels, (height, width), np.uint8)
    mask = rng.random(image.shape) < density
    mask[rng.integers(height), rng.integers(width)] = True
    found = features.shape_features(image, mask=mask)
    np.testing.assert_allclose(found, naive(image, mask), 1e-9, 1e-12)
    turned = features.shape_features(np.rot90(image), mask=np.rot90(mask))
    np.testing.assert_allclose(turned, found, 1e-9, 1e-12)


@pytest.mark.parametrize("radius", [20, 50, 100])
def test_a_disc(radius):
    away = distances(2 * radius + 31)
    found = named(1000 - 3 * away, away <= radius)  # A cone that falls by 3 a pixel.
    assert found["area"] == pytest.approx(np.pi * radius**2, 0.005)
    assert found["perimeter"] == pytest.approx(2 * np.pi * radius, 0.02)
    assert found["circularity"] == pytest.approx(0, abs=0.7 / radius)
    assert found["shape_factor"] == pytest.approx(4 * np.pi, 0.7 / radius)
    assert 1 - 1 / radius < found["radial_mean"] < 1
    assert found["radial_deviation"] < 0.5 / radius
    assert found["center_shift"] == pytest.approx(1 / (np.pi * radius), 0.005)
    assert found["gradient"] == pytest.approx(30, 0.02)


@pytest.mark.parametrize(("height", "width"), [(200, 200), (90, 300)])
def test_a_rectangle(height, width):
    mask = np.pad(np.ones((height, width), bool), 40)
    found, a, b = named(20.0 + 100 * mask, mask), (height - 1) / 2, (width - 1) / 2
    assert found["area"] == height * width
    # Every row, column and diagonal enters once. Four directions fall 5% short on upright sides.
    lines = height + width + 2 * (height + width - 1) / np.sqrt(2)
    assert found["perimeter"] == pytest.approx(np.pi / 4 * lines)
    assert found["perimeter"] == pytest.approx(2 * (height + width), 0.055)
    corner = np.hypot(a, b)
    integral = (a + b) * corner + a * a * np.arcsinh(b / a) + b * b * np.arcsinh(a / b)
    assert found["radial_mean"] == pytest.approx(integral / (2 * (a + b) * corner), 1e-3)
    assert found["center_shift"] == pytest.approx(np.sqrt(0.5) / (height * width))
    assert found["gradient"] == 100


def test_the_perimeter_is_that_of_scikit_image(rng):
    measure, mask = pytest.importorskip("skimage.measure"), rng.random((40, 70)) < 0.7
    assert named(mask)["perimeter"] == pytest.approx(measure.perimeter_crofton(mask, 4))


def test_without_a_mask_the_region_is_what_is_not_zero(rng):
    image = rng.integers(-2, 3, (40, 70)) / 2
    np.testing.assert_allclose(features.shape_features(image), naive(image, image != 0), 1e-9)


def test_one_pixel():
    found = features.shape_features([[0, 0], [0, 7]])
    np.testing.assert_allclose(found[:2], [1, np.pi / 4 * (2 + np.sqrt(2))])
    assert found[4:].tolist() == [1, 0, 0, 0, 0]


def test_the_gradient_leaves_out_missing_surroundings():
    disc = distances(61) < 15
    image = np.where(disc, 9.0, 2.0)
    image[:5], image[-9:] = np.inf, np.nan
    assert named(image, disc)["gradient"] == 7
