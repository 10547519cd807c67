import itertools

import numpy as np
import pytest
import pywt
from curvelets.numpy import UDCT
from hypothesis import given
from hypothesis import strategies as st

from fuzzymammo import features

WAVELETS = pywt.wavelist(kind="discrete")


def statistics(bands):
    return [(abs(band).mean(), abs(band).std()) for band in bands]


def test_haar_bands_are_sums_and_differences_of_four_pixels(rng):
    image = rng.normal(size=(12, 20))
    a, b, c, d = image[::2, ::2], image[::2, 1::2], image[1::2, ::2], image[1::2, 1::2]
    expected = statistics(
        np.array([a + b + c + d, a + b - c - d, a - b + c - d, a - b - c + d]) / 2
    )
    np.testing.assert_allclose(features.wavelet_features(image, wavelet="haar", depth=1), expected)


@pytest.mark.filterwarnings("ignore:Level value")
@given(st.integers(1, 90), st.integers(1, 90), st.sampled_from(WAVELETS), st.integers(1, 5))
def test_wavelet_bands_are_those_of_pywavelets(height, width, wavelet, depth):
    image = np.random.default_rng(height).normal(size=(height, width))
    approximation, *details = pywt.wavedec2(image, wavelet, level=depth)
    expected = statistics([approximation, *(band for step in details for band in step)])
    found = features.wavelet_features(image, wavelet=wavelet, depth=depth)
    np.testing.assert_allclose(found, expected, 1e-9, 1e-12)


def test_every_filter_has_the_even_length_that_the_kernels_assume():
    assert not any(pywt.Wavelet(name).dec_len % 2 for name in WAVELETS)


def test_wavelet_bands_are_named_for_the_stripes_that_they_see():
    stripes = np.tile([[1], [1], [-1], [-1]], (4, 16))
    means = features.wavelet_features(stripes, wavelet="haar", depth=3)[:, 0]
    assert features.wavelet_bands(3)[means.argmax()] == "horizontal_2"


@pytest.mark.parametrize(
    ("scales", "wedges", "padded"), [(4, 6, (56, 72)), (3, 18, (60, 72)), (5, 12, (64, 96))]
)
def test_curvelet_bands_are_those_of_an_invertible_transform(rng, scales, wedges, padded):
    image = rng.random((50, 67))
    mirrored = np.block([[image, image[:, ::-1]], [image[::-1], image[::-1, ::-1]]])
    mirrored = mirrored[: padded[0], : padded[1]]
    plan = UDCT(padded, None, scales, wedges // 2)
    bands = plan.forward(mirrored)
    np.testing.assert_allclose(plan.backward(bands), mirrored, atol=1e-4)
    flat = [[band.ravel() for direction in scale for band in direction] for scale in bands]
    np.testing.assert_allclose(
        features.curvelet_features(image, scales=scales, wedges=wedges),
        statistics([*itertools.chain(*flat[:-1]), np.concatenate(flat[-1])]),
        1e-9,
    )


@pytest.mark.parametrize(("cycles", "band"), [(8, "scale_1_wedge_1"), (30, "finest")])
def test_a_wave_falls_in_one_curvelet_band_with_a_steady_magnitude(cycles, band):
    wave = np.tile(np.cos(2 * np.pi * cycles * np.arange(64) / 64)[:, None], 64)
    means, deviations = features.curvelet_features(wave).T
    assert features.curvelet_bands()[means.argmax()] == band
    assert deviations[:-1].max() < 1e-12
    assert (means[-1] < 1e-12) == (band != "finest")


@pytest.mark.parametrize("shape", [(1, 1), (5, 3), (64, 37)])
def test_flat_images_of_any_size(shape):
    for function, gain in ((features.wavelet_features, 16), (features.curvelet_features, 4)):
        found = function(np.full(shape, -3)).ravel()
        np.testing.assert_allclose(found, 3 * gain * np.eye(len(found))[0], atol=1e-10)


def test_a_stack_long_enough_for_threads_keeps_its_order_and_its_errors(rng):
    images = rng.random((150, 64, 64))
    found = features.curvelet_features(images)
    np.testing.assert_array_equal(found[::13], features.curvelet_features(images[::13]))
    images[140, 5, 5] = np.nan
    with pytest.raises(ValueError, match="NaN or infinity"):
        features.curvelet_features(images)
