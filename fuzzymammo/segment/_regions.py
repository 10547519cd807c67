"""Background, breast and muscle, with no training."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from fuzzymammo_kernels.runtime.compile import Array

from .._checks import real_number
from ._imaging import as_film, as_regions, filled
from ._muscle import muscle_corner
from ._outline import breast_mask
from ._side import side_of
from ._view import View

BACKGROUND, BREAST, MUSCLE = range(3)
_RIM = 0.085


def upright(film: Array) -> tuple[slice, slice]:
    """The index that puts the chest wall on the left, and that also undoes itself."""
    return np.s_[:, :: -1 if side_of(film) == "left" else 1]


def _found_upright(film: Array, rim: float) -> Array:
    film = np.ascontiguousarray(film)  # NumPy is slow to read rows backwards.
    breast = breast_mask(film, rim)
    regions = breast.astype(np.uint8)
    if breast.any():
        view = View(film, breast)
        if (corner := muscle_corner(view)) is not None:
            regions += filled(view.points_on_film(corner), film.shape) & breast
    return regions


def upright_regions(film: Array, turn: tuple[slice, slice], regions: ArrayLike | None) -> Array:
    """The regions of ``film[turn]``: those that a caller gave, checked, or else those found."""
    if regions is None:
        return _found_upright(film[turn], _RIM)
    found = as_regions("regions", regions, film)
    if found.dtype.kind == "f" or found.min() < BACKGROUND or found.max() > MUSCLE:
        raise ValueError("regions must hold the integers 0 (background), 1 (breast) and 2 (muscle)")
    return np.ascontiguousarray(found[turn])


def part_of_tissue(
    film: Array, regions: ArrayLike | None, find: Callable[[Array, View, Array], Array | bool]
) -> Array:
    """The breast's pixels that ``find(upright film, its view, the view's tissue)`` marks."""
    turn = upright(film)
    labels = upright_regions(film, turn, regions)
    found = labels == BREAST
    if found.any():
        view = View(film[turn], labels > 0)
        tissue = view.of(found)
        found &= tissue.any() and find(film[turn], view, tissue)
    return np.ascontiguousarray(found[turn])


def breast_regions(image: ArrayLike, *, rim: float = _RIM) -> Array:
    """Label a film's background, breast and pectoral muscle.

    Labels, tape and bright bands are background. A view that shows no muscle gets none, and a
    film with no breast is all background.

    Parameters
    ----------
    image : (H, W) array
        A whole, upright film of either side and any size or depth, with dense tissue bright.
    rim : float
        Towards the skin, tissue fades below what a screen shows. The outline leaves out the rim
        that rises above the background by less than this share of the breast's contrast. With 0
        it follows the skin line itself.

    Returns
    -------
    (H, W) uint8 array
        0 for background, 1 for breast, 2 for muscle.

    Examples
    --------
    >>> from fuzzymammo import datasets
    >>> np.unique(breast_regions(datasets.phantoms(1)[0].image())).tolist()
    [0, 1, 2]
    """
    film, rim = as_film(image), real_number("rim", rim, 0, 0.5)
    turn = upright(film)
    return np.ascontiguousarray(_found_upright(film[turn], rim)[turn])
