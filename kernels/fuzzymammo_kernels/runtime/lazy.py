"""Lets a package import what it exports on first use."""

import importlib
import sys
from collections.abc import Callable
from typing import Any


def lazy_exports(
    package: str, homes: dict[str, str]
) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """A package's ``__getattr__`` and ``__dir__``.

    `homes` maps each name to the relative module that defines it, or to "" if it is a module.
    """
    namespace = vars(sys.modules[package])

    def get(name: str) -> Any:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        module = importlib.import_module(homes[name] or f".{name}", package)
        return namespace.setdefault(name, getattr(module, name) if homes[name] else module)

    return get, lambda: sorted({*namespace, *homes})
