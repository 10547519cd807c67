"""Tells whether a film is as it was when its rows were made."""

import dataclasses
import hashlib
import json
import pickle
from typing import Any

from .. import __version__
from ..datasets import Film


def _stated(value: Any) -> Any:
    """What a film or a lesion says, apart from where its pixels lie."""
    if not dataclasses.is_dataclass(value):
        return repr(value)
    return {f.name: getattr(value, f.name) for f in dataclasses.fields(value) if f.compare}


def stamp_of(film: Film) -> str | None:
    """A digest of all that the film's rows depend on, or None if a change could pass unseen."""
    try:
        if files := [path.stat() for path in film.files]:
            # Films of one size from one archive may share their mtime, and be swapped by renaming.
            pixels: Any = [(file.st_size, file.st_mtime_ns, file.st_ctime_ns) for file in files]
        elif film.synthetic:
            pixels = pickle.dumps(film.source, protocol=5)
        else:
            return None
    except (OSError, pickle.PicklingError, AttributeError, TypeError):
        return None
    facts = json.dumps([__version__, film, film.dataset, pixels], default=_stated)
    return hashlib.sha256(facts.encode()).hexdigest()[:24]
