"""What the commands print."""

import sys
import time
from collections.abc import Iterable, Iterator
from typing import Any

from rich.console import Console
from rich.progress import track

_LOG_EVERY_SECONDS = 30


def say(text: str, *, error: bool = False) -> None:
    """Print one line. Users' text in it can neither break the line nor steer the terminal."""
    shown = "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)
    print(shown, file=sys.stderr if error else sys.stdout, flush=True)


def progress(steps: Iterable[Any], stage: str, total: int) -> Iterator[Any]:
    """A bar on a terminal, and an occasional line in a log."""
    console = Console(stderr=True)
    if console.is_terminal:
        yield from track(steps, stage, total, console=console, transient=True)
        return
    logged = time.monotonic()
    for done, step in enumerate(steps):
        if time.monotonic() - logged > _LOG_EVERY_SECONDS:
            say(f"{stage}: {done} of {total}", error=True)
            logged = time.monotonic()
        yield step
