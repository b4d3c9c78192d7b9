"""The checks on articles that enter an index, in training or in an update."""

from collections.abc import Iterable, Iterator
from typing import Any

from newszoo.tables import cells, dates
from newszoo.tables.rows import Chunk, TextFilter, refuse_repeated_ids


class Intake(TextFilter):
    """Refuses repeated ids, and reads the dates once all are there: one may settle how to read the others."""

    def __init__(self) -> None:
        self._places: dict[str, str] = {}
        self._published: list[tuple[str, str]] = []

    def rows(self, chunks: Iterable[Chunk]) -> Iterator[Chunk]:
        for kept in super().rows(map(self._with_new_ids, chunks)):
            self._published += [(date, date and kept.where(row)) for row, date in enumerate(kept.columns["published"])]
            yield kept

    def _with_new_ids(self, chunk: Chunk) -> Chunk:
        refuse_repeated_ids(chunk, map(cells.spelled, chunk.columns["id"]), self._places)
        return chunk

    def times(self) -> list[Any]:
        """Seconds by each article's own clock, or None."""
        written = [date for date, _ in self._published]
        times = dates.seconds(written, lambda row: self._published[row][1], "or --ignore the column", zones=False)
        return [time if time == time else None for time in times.tolist()]
