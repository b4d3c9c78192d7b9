"""Share batches out among the processor's cores."""

import os
import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

_POOL = "newszoo-batches"
Batch = TypeVar("Batch")
Result = TypeVar("Result")


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_parallel(run: Callable[[Batch], Result], batches: Sequence[Batch]) -> Iterable[Result]:
    """Map over batches in order, on up to eight threads. ONNX Runtime, torch and rjieba release the GIL."""
    # A thread of the pool that waited for the pool could wait for ever.
    if len(batches) < 2 or cores() < 2 or threading.current_thread().name.startswith(_POOL):
        return map(run, batches)
    return _pool(os.getpid()).map(run, batches)


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One for each process, as a fork leaves the parent's threads behind."""
    return ThreadPoolExecutor(min(cores(), 8), _POOL)
