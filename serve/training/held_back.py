"""Part a job's rows into those to train on and those that models are compared on.

A row's own content decides its side, so a row that one job held back is held back by the next, in whatever file it
comes. What a model did train on is recorded too, and is left out of its comparisons.
"""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from newszoo.registry import Task
from newszoo.serve.training.request import JobRequest
from newszoo.tables import cells
from newszoo.tables.roles import OTHER, identity, key_of
from newszoo.tables.rows import Chunk
from newszoo.yardstick import Yardstick

MOST_ROWS = 2_000
# A label with fewer rows keeps them all for training.
RARE_BELOW = 10
FINGERPRINT = np.dtype("<u8")
Row = dict[str, Any]


def fingerprint(row: Mapping[str, Any], truth: str | None = None) -> int:
    """The same for an article and its reprints, and for a row whatever its id and its truth."""
    if "title" in row or "body" in row:
        text = identity(row.get("title") or "", row.get("body") or "")
    else:
        pairs = ((key_of(name), cell) for name, cell in row.items() if name not in ("id", truth))
        text = repr(sorted((name, cells.folded(x)) for name, x in pairs if not isinstance(x, list | dict)))
    return int.from_bytes(hashlib.blake2b(text.encode(errors="replace"), digest_size=8).digest())


def rows_of(chunk: Chunk) -> Iterator[tuple[int | str, Row]]:
    """Each row's place in its file, and the cells that it came with, under their roles or their own names."""
    names, numbered = [name for name in chunk.columns if name in chunk.given], set(chunk.numbered)
    for at, place in enumerate(chunk.places):
        own = (name for name in names if name != "id" or at not in numbered)
        yield place, {name.removeprefix(OTHER): chunk.columns[name][at] for name in own}


def choose(
    chunks: Iterable[Chunk], yardstick: Yardstick, share: float
) -> tuple[np.ndarray, np.ndarray, dict[str, Any]]:
    """Each row's fingerprint, whether it is held back, and the options with which those are scored."""
    prints, truths, whole = list[int](), list[str](), list[Chunk]()
    for chunk in chunks:
        prints += [fingerprint(row, yardstick.truth) for _, row in rows_of(chunk)]
        truths += map(repr, chunk.columns[yardstick.truth]) if yardstick.stratified and yardstick.truth else ()
        whole += [chunk] if yardstick.latest else []
    numbers = np.array(prints, FINGERPRINT)
    if yardstick.latest and whole and (latest := yardstick.latest(Chunk.join(whole), share)):
        return numbers, *latest
    held = numbers / 2.0**64 < (share if yardstick.truth else 1)
    if truths:
        counts = Counter(truths)
        held &= np.array([counts[each] >= RARE_BELOW and each != "[]" for each in truths])
    if held.sum() > MOST_ROWS:
        held &= numbers < np.sort(numbers[held])[MOST_ROWS]
    return numbers, held, {}


class RowFile:
    """JSON Lines in which a row keeps the number that it had in the user's file, so that messages can cite it."""

    def __init__(self, file: TextIO, names: Mapping[str, str]) -> None:
        self._file, self._names, self._lines = file, names, 0

    def add(self, row: Row, place: int | str = 0) -> None:
        blank = max(0, place - 1 - self._lines) if isinstance(place, int) else 0
        named = {self._names.get(name, name): cell for name, cell in row.items()}
        self._file.write("\n" * blank + json.dumps(named, ensure_ascii=False, default=str) + "\n")
        self._lines += blank + 1


@contextmanager
def row_file(path: str, request: JobRequest | None = None) -> Iterator[RowFile]:
    """With a request, under the names of its columns, which the checkpoint will remember."""
    names = Task(request.task).schema.using(request.columns).columns if request else {}
    with Path(path).open("w", encoding="utf-8", errors="backslashreplace") as file:
        yield RowFile(file, names)


def read_rows(path: Path) -> list[Row]:
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines if line.strip()]
