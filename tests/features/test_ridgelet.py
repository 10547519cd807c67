import numpy as np
import pytest
import pywt
from hypothesis import given
from hypothesis import strategies as st

from fuzzymammo import features


def overlap(centres, width, unit_centres):
    """The share of each interval that falls in each unit interval."""
    left = np.maximum(centres[..., None] - width / 2, unit_centres - 0.5)
    right = np.minimum(centres[..., None] + width / 2, unit_centres + 0.5)
    return np.maximum(right - left, 0) / width


def naive_radon(image, angles, bins):
    """Every pixel is shared among cells along the middle line, and every cell among the bins."""
    (height, width), rows = image.shape, []
    x, y = np.arange(width) - (width - 1) / 2, (height - 1) / 2 - np.arange(height)[:, None]
    for theta in np.arange(angles) * (np.pi / angles):
        c, s = np.cos(theta), np.sin(theta)
        spacing, length = (abs(c), width) if abs(c) >= abs(s) else (s, height)
        cells = np.arange(-bins, length + bins) - (length - 1) / 2
        sums = np.tensordot(image, overlap((x * c + y * s) / spacing, 1, cells))
        rows.append(sums @ overlap(cells * spacing, spacing, np.arange(bins) - (bins - 1) / 2))
    return np.array(rows)


def blob(height, width, x0, y0, sigma):
    x, y = np.arange(width) - (width - 1) / 2, (height - 1) / 2 - np.arange(height)[:, None]
    return np.exp(-((x - x0) ** 2 + (y - y0) ** 2) / (2 * sigma**2))


@given(st.integers(1, 40), st.integers(1, 40), st.integers(1, 9))
def test_projections_match_the_naive_sums_and_keep_the_mass(height, width, angles):
    image = np.random.default_rng(height).normal(1, 1, (height, width))
    found = features.radon(image, angles=angles)
    np.testing.assert_allclose(found, naive_radon(image, angles, found.shape[1]), atol=1e-10)
    np.testing.assert_allclose(found.sum(axis=1), image.sum(), atol=1e-10)


@pytest.mark.parametrize("shape", [(128, 128), (101, 150), (160, 97)])
def test_a_gaussian_projects_to_a_gaussian(shape):
    found, theta = features.radon(blob(*shape, 12, -7, 8)), np.radians(np.arange(180))[:, None]
    t = np.arange(found.shape[1]) - (found.shape[1] - 1) / 2
    exact = np.exp(-((t - 12 * np.cos(theta) + 7 * np.sin(theta)) ** 2) / 128)
    np.testing.assert_allclose(found / (8 * np.sqrt(2 * np.pi)), exact, atol=0.005)


def test_a_flat_square_projects_to_its_chords_without_ripple():
    found = features.radon(np.ones((100, 100)))
    middle = found[:21, found.shape[1] // 2 - 25 :][:, :50]
    np.testing.assert_allclose(middle * np.cos(np.radians(np.arange(21)))[:, None], 100, 1e-12)


def test_projections_agree_with_scikit_image():
    transform = pytest.importorskip("skimage.transform")
    image = blob(101, 101, 15, 10, 6) + 2 * blob(101, 101, -10, 20, 5)
    theirs, found = transform.radon(image, circle=False).T, features.radon(image)
    trim = (found.shape[1] - theirs.shape[1]) // 2
    np.testing.assert_allclose(found[:, trim:-trim], theirs, atol=0.01 * theirs.max())


@pytest.mark.filterwarnings("ignore:Level value")
@given(st.integers(1, 60), st.sampled_from(pywt.wavelist(kind="discrete")), st.integers(1, 8))
def test_each_projection_is_decomposed_as_by_pywavelets(height, wavelet, depth):
    image = np.random.default_rng(height).random((height, 21))
    projections = features.radon(image, angles=3)
    padded = np.pad(projections, ((0, 0), (0, -projections.shape[1] % 2**depth)))
    np.testing.assert_allclose(
        features.ridgelet(image, wavelet=wavelet, depth=depth, angles=3),
        np.hstack(pywt.wavedec(padded, wavelet, "periodization", depth)),
        atol=1e-10,
    )


def test_a_line_shows_in_the_details_at_its_own_angle():
    finest = np.split(features.ridgelet(np.eye(64)), 2, axis=1)[1]
    assert (finest**2).sum(axis=1).argmax() == 45


def test_the_five_features(rng):
    image, options = rng.random((20, 27)), {"wavelet": "sym3", "depth": 2, "angles": 14}
    expected = np.zeros(5)
    for (row, column), r in np.ndenumerate(features.ridgelet(image, **options)):
        i, j = row + 1, column + 1
        expected += r**2 / (i * j), r**2, r**2 / i**2, r**2 / j**2, r * i * j
    np.testing.assert_allclose(features.ridgelet_features(image, **options), expected, 1e-9)


def test_a_very_long_image_is_refused():
    with pytest.raises(ValueError, match="16,384"):
        features.radon(np.zeros((1, 20_000)))
