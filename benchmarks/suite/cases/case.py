"""What a case is, and the inputs that every function of images shares."""

import enum
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path

import numpy as np

from ..inputs import films, patches


class Size(enum.IntEnum):
    TINY, USUAL, TENFOLD = range(3)

    def pick(self, tiny, usual, tenfold=None):
        """One of the three; by default, the last is ten times `usual`."""
        if self is Size.TENFOLD:
            return 10 * usual if tenfold is None else tenfold
        return usual if self else tiny


Builder = Callable[[Size], Callable]


@dataclass
class Case:
    """One public call. A builder makes an input of the given size, and returns the call on it.

    `usual` describes the input of `plain`. `variants` do about as much work on other kinds of
    input. `batch` is the job for several threads, if that is not `plain` at ten times the size.
    """

    usual: str
    plain: Builder
    variants: dict[str, Builder] = field(default_factory=dict)
    batch: Builder | None = None


@cache
def _scratch():
    return tempfile.TemporaryDirectory()


def new_folder():
    """An empty one, which is removed when Python ends."""
    return Path(tempfile.mkdtemp(dir=_scratch().name))


def picture(size, side=1000):
    """uint8 tissue: a patch of 64, `side` squared, or that mirrored to ten times the area."""
    if size is Size.TINY:
        return patches(1, 64)[0]
    image = films(9)[3, :side, :side] if side > 512 else patches(1, side)[0]
    grown = size.pick(None, 0, round(side * 10**0.5) - side)
    return np.pad(image, (0, grown), "symmetric")


def noise(shape, levels):
    values = np.random.default_rng(0).integers(0, levels, shape)
    return values.astype(np.min_scalar_type(levels - 1))


def deepen(image, bits):
    """An 8-bit image with noise in its new low bits."""
    return image.astype(np.uint16) << (bits - 8) | noise(image.shape, 2 ** (bits - 8))


def image_case(function, side=1000, *, grey=True, masks=True, batch=16, more=None):
    """`function` on each kind of image. `more` names sets of options for the plain picture.

    `grey` and `masks` say whether it takes `value_range` and `mask`.
    """

    def of(change, span=None, **options):
        if grey and span:
            options["value_range"] = (0, span)
        return lambda size: partial(function, change(picture(size, side)), **options)

    def masked(size):
        image = picture(size, side)
        return partial(function, image, mask=image > np.quantile(image, 0.3))

    variants = {
        "12-bit": of(lambda image: deepen(image, 12), 4096),
        "16-bit noise": of(lambda image: noise(image.shape, 65536), 65536),
        "float": of(lambda image: image / np.float32(255), 1),
        "mirrored": of(lambda image: image[:, ::-1]),
        "transposed": of(np.transpose),
        "odd size": of(lambda image: np.pad(image[1:], ((0, 0), (0, 3)), "edge")),
        "noise": of(lambda image: noise(image.shape, 256)),
        "flat": of(lambda image: np.full_like(image, 100)),
        **({"masked": masked} if masks else {}),
        **{name: of(np.asarray, **options) for name, options in (more or {}).items()},
    }
    many = of(lambda image: np.stack([image] * batch)) if batch else None
    return Case(f"{side:,} x {side:,}", of(np.asarray), variants, many)
