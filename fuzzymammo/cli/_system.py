"""The commands that look after an installation."""

import importlib.metadata
import platform
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Annotated, Any

from typer import Option

import fuzzymammo

from ._terminal import progress, say

_LIBRARIES = ("numba", "llvmlite", "numpy", "scipy", "scikit-learn", "pillow")


def _cache_folder() -> str | None:
    from fuzzymammo_kernels import hanman_window

    path = hanman_window.stats.cache_path  # type: ignore[attr-defined]
    return path and str(path)


def _gpu() -> str:
    from fuzzymammo_kernels.runtime import devices

    try:
        devices.choose("cuda")
    except ValueError as error:
        return f"none ({error})"
    from fuzzymammo_kernels.runtime.cuda import gpu_name

    return gpu_name()


def info() -> None:
    """Show versions, threads, the compile cache and the GPU."""
    import numba
    from llvmlite import binding

    threads = numba.get_num_threads()
    facts = {
        "fuzzymammo": fuzzymammo.__version__,
        "python": platform.python_version(),
        **{name: importlib.metadata.version(name) for name in _LIBRARIES},
        "processor": f"{platform.machine()} {numba.config.CPU_NAME or binding.get_host_cpu_name()}",
        "threads": f"{threads} ({numba.threading_layer()})",
        "cache": _cache_folder() or "none: no folder is writable, so set NUMBA_CACHE_DIR",
        "GPU": _gpu(),
    }
    for name, fact in facts.items():
        say(f"{name:14}{fact}")


def _calls(device: str) -> Iterator[Callable[[], object]]:
    """Between them these reach every kernel, on inputs large enough for the thread pool."""
    import numpy as np

    features = fuzzymammo.features
    film = np.random.default_rng(0).integers(0, 256, (1024, 1024))
    for dtype in (np.uint8, np.uint16, np.float32, np.float64):
        yield partial(features.pseudo_zernike, film.astype(dtype), device=device)
        for levels in (256, 4096):
            options: dict[str, Any] = {
                "levels": levels,
                "value_range": "image",
                "mask": film > 0,
                "device": device,
            }
            yield partial(features.hanman_features, film.astype(dtype), **options)
    for levels in (256, 4096):
        options = {"levels": levels, "device": device}
        yield partial(features.glcm, film, offsets=features.OFFSETS[:2], **options)
        yield partial(features.glcm_features, film, **options)
        yield partial(features.glcm_region_features, film, film % 2 + 1, **options)
        yield partial(features.texture_maps, film[:64], **options)
    yield partial(features.reconstruct, np.ones(45, complex), film.shape)
    model = fuzzymammo.classify.HanmanClassifier(device=device)
    yield lambda: model.fit(film[:200], np.arange(200) % 2).predict(film[-20:])


def warm(device: Annotated[str, Option(help="cpu or cuda.")] = "cpu") -> None:
    """Compile all kernels into the cache, ahead of a cluster job."""
    if _cache_folder() is None:
        raise ValueError("no cache folder is writable: set NUMBA_CACHE_DIR to one that is")
    started = time.perf_counter()
    calls = list(_calls(device))
    for call in progress(calls, "Compiling", len(calls)):
        call()
    say(f"Kernels for {device} are compiled and cached ({time.perf_counter() - started:.1f} s).")
