"""A disk cache for compiled kernels that cannot go stale and never raises.

Numba's own cache misses edits to a helper in another file, raises at import when no folder is
writable, passes over a filled folder that is read-only, and numbers its entries through a shared
index, which concurrent jobs can cross.
Here each entry is one file, named by a digest of everything that its machine code depends on.
"""

import contextlib
import functools
import hashlib
import inspect
import os
import pickle
import uuid
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core import caching, serialize


@functools.cache
def source_digest() -> str:
    """A digest of every source file in this package, and of the compiler's versions."""
    versions = (numba.__version__, llvmlite.__version__, np.__version__)
    digest = hashlib.sha256(repr(versions).encode())
    for path in sorted(Path(__file__).parent.parent.rglob("*.py")):
        digest.update(path.read_bytes())
    return digest.hexdigest()


def _read_only_folders(function: Any) -> list[Path]:
    """Those of Numba's places for `function` that were filled earlier, and cannot be written."""
    kinds = [caching.InTreeCacheLocator, caching.UserWideCacheLocator]
    kinds += [caching.UserProvidedCacheLocator] if numba.config.CACHE_DIR else []
    folders = [kind(function, inspect.getfile(function)).get_cache_path() for kind in kinds]
    return [Path(it) for it in folders if os.access(it, os.X_OK) and not os.access(it, os.W_OK)]


class _Unwritable(caching.InTreeCacheLocator):
    """The last resort among Numba's locators, so that there is a cache to read through."""

    def ensure_cache_path(self) -> None:
        pass


@functools.cache
def _with_last_resort(kind: Any) -> Any:
    locators = [*kind._impl_class._locator_classes, _Unwritable]
    impl = type("Impl", (kind._impl_class,), {"_locator_classes": locators})
    return type(kind.__name__, (kind,), {"_impl_class": impl})


class _Entries:
    """Stands in for Numba's index file."""

    def __init__(self, writable: str | None, read_only: list[Path], name: str) -> None:
        self.writable, self.name = Path(writable) if writable else None, name
        self.folders = [self.writable, *read_only] if self.writable else read_only

    def _file(self, key: object) -> str:
        settings = (numba.config.BOUNDSCHECK, int(numba.config.OPT))
        digest = hashlib.sha256(repr((key, settings, source_digest())).encode())
        return f"{self.name}.{digest.hexdigest()[:24]}.nbc"

    def load(self, key: object) -> Any:
        for folder in self.folders:
            with contextlib.suppress(OSError, EOFError, pickle.UnpicklingError):
                return pickle.loads((folder / self._file(key)).read_bytes())
        return None

    def save(self, key: object, compiled: object) -> None:
        if self.writable is None:
            return
        draft = self.writable / f"{uuid.uuid4().hex}.tmp"
        try:
            draft.write_bytes(serialize.dumps(compiled))
            draft.replace(self.writable / self._file(key))
        finally:
            draft.unlink(missing_ok=True)


class KernelCache:
    """Replaces a dispatcher's cache, and looks for a folder only on first use."""

    def __init__(self, dispatcher: Any, kind: Any) -> None:
        self._function, self._kind, self._uncached = dispatcher.py_func, kind, dispatcher._cache

    @functools.cached_property
    def _store(self) -> Any:
        try:
            store = _with_last_resort(self._kind)(self._function)
        except (RuntimeError, OSError):  # There is no source file to go by.
            return self._uncached
        if isinstance(store._impl.locator, _Unwritable):
            store._cache_path = None
        read_only = _read_only_folders(self._function)
        store._cache_file = _Entries(store.cache_path, read_only, store._impl.filename_base)
        return store

    def __getattr__(self, name: str) -> Any:
        return getattr(self._store, name)

    def save_overload(self, signature: object, compiled: object) -> None:
        with contextlib.suppress(OSError):  # A full disk costs a compile next time, no more.
            self._store.save_overload(signature, compiled)
