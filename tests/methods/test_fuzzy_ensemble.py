"""What the methods with networks do without PyTorch. The rest is in tests/deep."""

import sys

import numpy as np
import pytest

from fuzzymammo import datasets, evaluate, methods


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({}, []),
        ({"backbones": "resnet50.tv_in1k, timm/vgg11.tv_in1k,inception_v3.tv_in1k"}, []),
        ({"head": "256"}, ["smaller than the paper's: 256 units"]),
        ({"epochs": "5", "backbones": "resnet18"}, ["5 epochs", "backbones are resnet18;"]),
    ],
)
def test_departures_from_the_paper_are_stated(options, words):
    caveats = methods.create("fuzzy-ensemble", options).caveats()
    assert all(word in caveat for word, caveat in zip(words, caveats, strict=True))


def test_a_film_loses_its_side_and_its_muscle():
    image, method = datasets.phantoms(1)[0].image(), methods.FuzzyEnsemble()
    prepared = method.prepare(image, (0, 256))
    assert prepared.shape == (224, 224)
    np.testing.assert_array_equal(method.prepare(image[:, ::-1], (0, 256)), prepared)
    assert prepared[:5, :5].max() == 0 < prepared[150, 20]
    assert not method.prepare(np.zeros((50, 40), np.uint8), (0, 256)).any()


def test_a_patch_loses_only_its_impulses():
    patch = np.full((32, 32), 100, np.uint8)
    patch[5, 5] = 255
    assert (methods.FuzzyEnsemble(patches=True).prepare(patch, (0, 256)) == 100).all()


@pytest.mark.parametrize(
    ("method", "name", "value"),
    [
        ("fuzzy-ensemble", "backbones", "resnet18,,resnet50"),
        ("fuzzy-ensemble", "backbones", "resnet18,timm/resnet18"),
        ("fuzzy-ensemble", "head", "0"),
        ("fuzzy-ensemble", "epochs", "many"),
        ("fuzzy-ensemble", "rule", "vote"),
        ("fuzzy-ensemble", "top_k", "0"),
        ("cnn-hanman", "variance", "95"),
        ("cnn-hanman", "q", "0"),
    ],
)
def test_a_bad_option_is_named(method, name, value):
    with pytest.raises(ValueError, match=name):
        methods.create(method, {name: value})


@pytest.mark.parametrize(
    ("method", "library"),
    [("fuzzy-ensemble", "torch"), ("fuzzy-ensemble", "cv2"), ("cnn-hanman", "torch")],
)
def test_a_missing_library_names_the_deep_extra(monkeypatch, method, library):
    monkeypatch.setitem(sys.modules, library, None)
    with pytest.raises(ModuleNotFoundError, match=r"pip install '\.\[deep\]'"):
        evaluate.run(datasets.phantoms(9, size=64), method, "density", folds=3)
