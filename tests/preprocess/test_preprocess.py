import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from fuzzymammo import datasets, preprocess, segment
from tests import reference

FILM = datasets.phantoms(1, size=256)[0].image()


@given(
    shape=st.tuples(st.integers(1, 9), st.integers(1, 70)),
    levels=st.sampled_from([1, 2, 3, 6, 250]),
    size=st.sampled_from([3, 5, 7, 17]),
    dtype=st.sampled_from([np.uint8, np.int16, np.float64]),
)
def test_adaptive_median_equals_the_reference(shape, levels, size, dtype):
    rng = np.random.default_rng([*shape, levels])
    image = (rng.integers(0, levels, shape) * (rng.random(shape) < 0.7) + 5).astype(dtype)
    image = image if dtype is np.uint8 else -image
    found = preprocess.adaptive_median(image[None, :, ::-1], max_size=size)
    assert found.dtype == dtype
    np.testing.assert_array_equal(found[0], reference.adaptive_median(image[:, ::-1], size))


def test_adaptive_median_of_a_tall_stack(rng):
    images = rng.integers(0, 4, (3, 131, 5), np.uint8)
    expected = [reference.adaptive_median(image, 7) for image in images]
    np.testing.assert_array_equal(preprocess.adaptive_median(images), expected)


def test_adaptive_median_removes_salt_and_pepper(rng):
    clean = np.add.outer(np.arange(40, 104), np.arange(64)).astype(np.uint8)
    noisy = np.where(rng.random(clean.shape) < 0.3, rng.choice([0, 255], clean.shape), clean)
    assert abs(preprocess.adaptive_median(noisy.astype(np.uint8)) - clean.astype(int)).max() < 9


@pytest.mark.parametrize(
    ("dtype", "error"), [(np.uint8, 1.5), (np.int64, 1e-9), (np.float32, 1e-3)]
)
def test_gaussian_equals_scipy(rng, dtype, error):
    images = rng.integers(0, 256, (2, 20, 31)).astype(dtype)
    expected = ndimage.gaussian_filter(
        images.astype(float), 2, radius=2, axes=(1, 2), mode="mirror"
    )
    np.testing.assert_allclose(preprocess.gaussian(images), expected, atol=error)


@pytest.mark.parametrize(("wall", "sign"), [("left", 1), ("right", -1)])
def test_flip_to(wall, sign):
    for image in (FILM, FILM[:, ::-1]):
        flipped = preprocess.flip_to(image, wall)
        assert sign * (flipped[:, :128].mean() - flipped[:, 128:].mean()) > 0
        assert flipped.flags.c_contiguous  # PyTorch refuses a negative stride.


def test_cropping_and_contrast_ignore_a_label():
    film = np.pad(preprocess.flip_to(FILM), ((0, 0), (0, 60)), mode="edge")
    film[20:45, -40:-15] = 255
    breast = segment.breast_regions(film) > 0
    rows, columns = ndimage.find_objects(breast.astype(int))[0]
    assert columns.stop < 256
    np.testing.assert_array_equal(preprocess.crop_to_breast(film), film[rows, columns])
    assert preprocess.crop_to_breast(film, margin=999).shape == film.shape
    low, high = np.percentile(film[breast], [1, 99])
    expected = np.clip((film - low) / (high - low), 0, 1) * breast
    np.testing.assert_allclose(preprocess.normalize_contrast(film), expected, atol=1e-6)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: preprocess.gaussian(FILM, size=4), "odd"),
        (lambda: preprocess.adaptive_median(FILM, max_size=99), "from 3 to 51"),
        (lambda: preprocess.adaptive_median([[np.nan]]), "NaN"),
        (lambda: preprocess.flip_to(FILM, "up"), "left, right"),
        (lambda: preprocess.crop_to_breast(FILM * 0), "shows no breast"),
        (lambda: preprocess.normalize_contrast(FILM, mask=FILM[1:]), "mask has shape"),
        (lambda: preprocess.crop_to_breast(FILM, mask=FILM * np.nan), "mask holds NaN"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(ValueError, match=message):
        call()
