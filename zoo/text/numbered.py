"""Texts cut into words, with a number for each distinct one, so that all later work is on arrays."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import count, repeat
from typing import Self

import numpy as np
from scipy import sparse

from newszoo.text.words import Segmenter


def numbering() -> defaultdict[str, int]:
    """A mapping that gives each new key the next number."""
    return defaultdict(count().__next__)


@dataclass(frozen=True)
class Numbered:
    """Text `n` is the `terms` at `ids[starts[n]:starts[n + 1]]`. An encoder reads the `sources`."""

    terms: list[str]
    ids: np.ndarray
    starts: np.ndarray
    sources: Sequence[str] = ()

    @classmethod
    def cut(cls, texts: Iterable[str], segmenter: Segmenter) -> Self:
        numbers, ids, starts = numbering(), array("i"), [0]
        for text in (sources := list(texts)):
            ids.extend(map(numbers.__getitem__, segmenter.words(text)))
            starts.append(len(ids))
        return cls(list(numbers), np.array(ids, np.int32), np.array(starts), sources).only(str.strip)

    def __len__(self) -> int:
        return len(self.starts) - 1

    @property
    def rows(self) -> np.ndarray:
        """The text of each word."""
        return np.repeat(np.arange(len(self)), np.diff(self.starts))

    def only(self, wanted: Callable[[str], object]) -> Self:
        chosen = np.fromiter(map(wanted, self.terms), bool, len(self.terms))
        return self.where(chosen[self.ids])

    def where(self, kept: np.ndarray) -> Self:
        places = np.flatnonzero(kept)
        return type(self)(self.terms, self.ids[places], np.searchsorted(places, self.starts), self.sources)

    def numbers_in(self, table: Mapping[str, int], missing: int) -> np.ndarray:
        """What a table has for each term."""
        return np.fromiter(map(table.get, self.terms, repeat(missing)), np.int64, len(self.terms))

    def counts(self) -> sparse.csr_array:
        """[texts, terms]. A row's terms stand in the order in which the text first has them."""
        return self.counts_and_places()[0]

    def counts_and_places(self) -> tuple[sparse.csr_array, np.ndarray]:
        """With each entry's first place in its text."""
        width, rows = max(len(self.terms), 1), self.rows
        cells = rows * width + self.ids
        order = np.argsort(cells)
        runs = np.flatnonzero(np.diff(cells[order], prepend=-1))
        repeats = np.zeros(len(cells), np.float32)
        repeats[np.minimum.reduceat(order, runs)] = np.diff(runs, append=len(cells))
        firsts = np.flatnonzero(repeats > 0)
        counts = (repeats[firsts], self.ids[firsts], np.searchsorted(firsts, self.starts))
        return sparse.csr_array(counts, (len(self), width)), firsts - self.starts[rows[firsts]]
