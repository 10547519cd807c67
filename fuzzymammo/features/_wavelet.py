"""The options that the wavelet and ridgelet features share."""

from typing import Any

from .._checks import whole_number
from .._extras import require

_DEEPEST = 12


def as_depth(depth: Any) -> int:
    return whole_number("depth", depth, 1, _DEEPEST)


def as_wavelet(name: Any) -> Any:
    pywt = require("pywt")
    if not isinstance(name, str) or name.lower() not in pywt.wavelist(kind="discrete"):
        raise ValueError(
            "wavelet must be a name from pywt.wavelist(kind='discrete'), such as 'haar' or 'db4', "
            f"not {name!r}"
        )
    return pywt.Wavelet(name.lower())
