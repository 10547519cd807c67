"""A disk cache for compiled kernels that cannot go stale and never raises.

Numba's own cache misses edits to a helper in another file, raises at import when no folder is
writable, and numbers its entries through a shared index, which concurrent jobs can cross.
Here each entry is one file, named by a digest of everything that its machine code depends on.
"""

import contextlib
import functools
import hashlib
import pickle
import uuid
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core import serialize


@functools.cache
def source_digest() -> str:
    """A digest of every source file in this package, and of the compiler's versions."""
    versions = (numba.__version__, llvmlite.__version__, np.__version__)
    digest = hashlib.sha256(repr(versions).encode())
    for path in sorted(Path(__file__).parent.parent.rglob("*.py")):
        digest.update(path.read_bytes())
    return digest.hexdigest()


class _Entries:
    """Stands in for Numba's index file."""

    def __init__(self, folder: str, name: str) -> None:
        self.folder, self.name = Path(folder), name

    def _path(self, key: object) -> Path:
        settings = (numba.config.BOUNDSCHECK, int(numba.config.OPT))
        digest = hashlib.sha256(repr((key, settings, source_digest())).encode())
        return self.folder / f"{self.name}.{digest.hexdigest()[:24]}.nbc"

    def load(self, key: object) -> Any:
        try:
            return pickle.loads(self._path(key).read_bytes())
        except (OSError, EOFError, pickle.UnpicklingError):
            return None

    def save(self, key: object, compiled: object) -> None:
        draft = self.folder / f"{uuid.uuid4().hex}.tmp"
        try:
            draft.write_bytes(serialize.dumps(compiled))
            draft.replace(self._path(key))
        finally:
            draft.unlink(missing_ok=True)


class KernelCache:
    """Replaces a dispatcher's cache, and looks for a folder only on first use."""

    def __init__(self, dispatcher: Any, kind: Any) -> None:
        self._function, self._kind, self._uncached = dispatcher.py_func, kind, dispatcher._cache

    @functools.cached_property
    def _store(self) -> Any:
        try:
            store = self._kind(self._function)
        except (RuntimeError, OSError):  # No folder is writable.
            return self._uncached
        store._cache_file = _Entries(store.cache_path, store._impl.filename_base)
        return store

    def __getattr__(self, name: str) -> Any:
        return getattr(self._store, name)

    def save_overload(self, signature: object, compiled: object) -> None:
        with contextlib.suppress(OSError):  # A full disk costs a compile next time, no more.
            self._store.save_overload(signature, compiled)
