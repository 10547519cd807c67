import numpy as np
import pytest
from scipy import ndimage

from fuzzymammo import segment
from tests.segment.drawn import dice, film


def _with_mass(row, column):
    image, _, _ = film()
    y, x = np.ogrid[:400, :320]
    mass = np.hypot((y - row) / 17, (x - column) / 13) < 1
    return image + ndimage.gaussian_filter(45.0 * mass, 2), mass


@pytest.mark.parametrize("method", segment.LESION_METHODS)
def test_a_mass_is_outlined_and_found(method):
    image, mass = _with_mass(230, 120)
    assert dice(segment.lesion(image, (233, 118), 18, method=method), mass) > 0.88
    assert dice(segment.suspicious_region(image[:, ::-1], method=method)[:, ::-1], mass) > 0.85


def test_a_slope_does_not_hide_a_mass():
    image, mass = _with_mass(230, 120)
    assert dice(segment.lesion(image + 3 * np.arange(320), (230, 120), 18), mass) > 0.88


def test_a_lesion_at_the_frame():
    image, mass = _with_mass(290, 2)
    assert dice(segment.lesion(image, (290, 2), 17), mass) > 0.8


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(((5, 50), 3), "outside"), ((5, 3), "must be .row, column."), (((5, 5), 0), "radius")],
)
def test_refusals(arguments, message):
    with pytest.raises(ValueError, match=message):
        segment.lesion(np.eye(9), *arguments)


@pytest.mark.parametrize("classes", [2, 3, 4])
def test_otsu_equals_scikit_image(classes):
    filters = pytest.importorskip("skimage.filters")
    image = film(gland=0.2)[0]
    expected = np.digitize(image, filters.threshold_multiotsu(image, classes), right=True)
    assert (segment.grey_classes(image, classes, method="otsu") == expected).mean() > 0.999


def test_kmeans_ends_with_each_pixel_nearest_the_mean_of_its_class():
    image = film(gland=0.2)[0]
    found = segment.grey_classes(image, 4, method="kmeans")
    means = ndimage.mean(image, found, range(4))
    assert (abs(image[..., None] - means).argmin(axis=-1) == found).mean() > 0.99


def test_the_histogram_method_cuts_at_the_valley(rng):
    image = np.r_[rng.normal(80, 15, 9000), rng.normal(150, 4, 1000)].round().reshape(100, 100)
    found = segment.grey_classes(image, 2, method="histogram").ravel()
    assert (found == (np.arange(10_000) >= 9000)).mean() > 0.995
