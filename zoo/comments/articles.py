"""The articles that comments stand under: their keywords, and the totals that earlier ones lead one to expect."""

import json
import zlib
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
from scipy import sparse

from newszoo.keywords.weights import heaviest, inverse_frequency, tf_idf, unit_rows
from newszoo.ranking import ranked
from newszoo.tables import cells, dates
from newszoo.tables.roles import joined
from newszoo.tables.rows import Chunk, refuse_repeated_ids
from newszoo.text.numbered import Numbered
from newszoo.text.words import Segmenter

FILE = "articles.npz"
# Words are known by a hash, so that articles from any table share their columns.
SLOTS, KEYWORDS = 1 << 20, 100
PAGE_CELLS = 1 << 22
NEEDS_ID = "Give each article the one that its comments name."


def hashed(words: Numbered, segmenter: Segmenter) -> tuple[Numbered, np.ndarray]:
    """The words that can be keywords, and each term's slot."""
    slots = np.array([zlib.crc32(term.encode(errors="replace")) % SLOTS for term in words.terms] or [0], np.int32)
    return words.only(segmenter.is_keyword), slots


@dataclass(frozen=True)
class Articles:
    """`keywords` [articles, SLOTS] are unit rows, weighed by the `idf` of the training articles.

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
        words, slots = hashed(Numbered.cut(joined(table.columns), segmenter), segmenter)
        if idf is None:
            idf = inverse_frequency(np.bincount(slots[words.counts().indices], minlength=SLOTS), len(keys))
        unknown = np.full((len(keys), 3), np.nan)
        return cls(keys, times, vectors(words, slots, idf), idf, unknown, unknown)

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
        keywords = {name: getattr(self.keywords, name) for name in ("data", "indices", "indptr")}
        arrays = {name: getattr(self, name) for name in ("times", "idf", "totals", "expected")}
        keys = np.frombuffer(json.dumps(self.keys).encode(), np.uint8)
        np.savez_compressed(path, allow_pickle=False, keys=keys, **keywords, **arrays)

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path, allow_pickle=False) as stored:
            keys = json.loads(stored["keys"].tobytes())
            keywords = sparse.csr_array((stored["data"], stored["indices"], stored["indptr"]), (len(keys), SLOTS))
            keywords.check_format()
            return cls(keys, stored["times"], keywords, stored["idf"], stored["totals"], stored["expected"])


def vectors(words: Numbered, slots: np.ndarray, idf: np.ndarray) -> sparse.csr_array:
    best = unit_rows(heaviest(tf_idf(words, idf[slots]), KEYWORDS))
    rows = sparse.csr_array((best.data, slots[best.indices], best.indptr), (len(words), SLOTS))
    rows.sum_duplicates()
    return rows
