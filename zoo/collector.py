"""Keep Python's garbage collector away from work that makes no cycles."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collector_paused() -> Iterator[None]:
    """A chunk's rows and records hold no cycles, but making so many sets off full collections that double the time."""
    # Only the thread that will turn it on again may turn it off.
    if was_on := gc.isenabled():
        gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()
