"""The articles that comments stand under: their keywords, and the totals that earlier ones lead one to expect."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
from scipy import sparse

from newszoo.arrays import save_arrays
from newszoo.keywords.hashed import hashed_vectors, slot_idf
from newszoo.ranking import ranked
from newszoo.tables import cells, dates
from newszoo.tables.roles import joined
from newszoo.tables.rows import Chunk, refuse_repeated_ids
from newszoo.text.numbered import Numbered
from newszoo.text.words import Segmenter

FILE = "articles.npz"
KEYWORDS = 100
PAGE_CELLS = 1 << 22
NEEDS_ID = "Give each article the one that its comments name."


@dataclass(frozen=True)
class Articles:
    """`keywords` are hashed unit rows, weighed by the `idf` of the training articles.

    `totals` and `expected` [articles, 3] are log1p of comments and of votes, and the useful share; NaN if unknown.
    """

    keys: list[str]
    times: np.ndarray
    keywords: sparse.csr_array
    idf: np.ndarray
    totals: np.ndarray
    expected: np.ndarray

    @classmethod
    def read(cls, table: Chunk, segmenter: Segmenter, idf: np.ndarray | None = None) -> Self:
        keys = list(map(cells.key, table.with_own_ids(NEEDS_ID).columns["id"]))
        refuse_repeated_ids(table, keys, {})
        times = dates.seconds(table.columns["published"], table.where, "or leave the column out")
        words = Numbered.cut(joined(table.columns), segmenter).keywords(segmenter)
        idf = slot_idf(words) if idf is None else idf
        unknown = np.full((len(keys), 3), np.nan)
        return cls(keys, times, hashed_vectors(words, idf, KEYWORDS), idf, unknown, unknown)

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {key: row for row, key in enumerate(self.keys)}

    def rows_of(self, ids: list[cells.Name | None]) -> np.ndarray:
        """-1 for an id that is not here."""
        found = {own: self._rows.get(cells.key(own), -1) for own in set(ids)}
        return np.fromiter(map(found.__getitem__, ids), int, len(ids))

    @cached_property
    def _past(self) -> tuple[np.ndarray, sparse.csr_array]:
        rows = np.flatnonzero(~np.isnan(self.totals[:, 0] + self.times))
        return rows, sparse.csr_array(self.keywords[rows].T)

    def expecting(self, past: "Articles", neighbours: int, undated: float = np.nan) -> Self:
        """With the mean totals of each one's most similar articles among those published strictly before it."""
        (rows, by_word), expected = past._past, self.expected.copy()
        times, own = np.nan_to_num(self.times, nan=undated), past.rows_of([*self.keys])
        step = PAGE_CELLS // max(len(rows), 1) + 1
        for page in (slice(at, at + step) for at in range(0, len(self.keys) if len(rows) else 0, step)):
            is_earlier = (past.times[rows] < times[page, None]) & (rows != own[page, None])
            # With no word in common, any earlier article still tells what is usual.
            weights = ((self.keywords[page] @ by_word).toarray() + 0.01) * is_earlier
            best = ranked(weights, neighbours)
            weights = np.take_along_axis(weights, best, axis=1)[..., None]
            sums = weights.sum(axis=1)
            expected[page] = (weights * past.totals[rows[best]]).sum(axis=1) / np.where(sums > 0, sums, np.nan)
        return replace(self, expected=expected)

    def save(self, path: Path) -> None:
        save_arrays(path, {name: getattr(self, name) for name in self.__dataclass_fields__})
