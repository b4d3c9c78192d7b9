"""Texts cut into words, with a number for each distinct one, so that all later work is on arrays."""

import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Self

import numpy as np
from scipy import sparse

from newszoo.ranking import order_within
from newszoo.text.hashes import distinct, lengths_of, span_hashes
from newszoo.text.words import END, Segmenter, flags
from newszoo.threads import in_parallel

# Texts are cut together up to about this size, at which their words still fit the processor's cache.
PAGE_CHARACTERS = 24_000


def numbering() -> defaultdict[str, int]:
    """A mapping that gives each new key the next number."""
    return defaultdict(count().__next__)


def _few(words: list[str]) -> tuple[list[str], np.ndarray]:
    """END and the distinct words, and each word's place among those."""
    numbers = defaultdict(count(1).__next__, {END: 0})
    ids = np.fromiter(map(numbers.__getitem__, words), np.int32, len(words))
    return list(numbers), ids


def _many(pages: Sequence[list[str]], segmenter: Segmenter) -> tuple[list[str], np.ndarray]:
    """The same for pages of texts, by hashes, which take longer to set up and less time a word."""

    def hashed(words: list[str]) -> tuple[str, np.ndarray, np.ndarray]:
        text, lengths = "".join(words), lengths_of(words)
        return text, lengths, span_hashes(text, lengths)

    texts, *arrays = zip(hashed([END]), *in_parallel(lambda x: hashed(segmenter.words_of_each(x)), pages), strict=True)
    text, (lengths, hashes) = "".join(texts), map(np.concatenate, arrays)
    (firsts, ids), ends = distinct(hashes), lengths.cumsum()
    spans = zip((ends[firsts] - lengths[firsts]).tolist(), ends[firsts].tolist(), strict=True)
    return [text[start:stop] for start, stop in spans], ids[1:]


@dataclass(frozen=True)
class Numbered:
    """Text `n` is the `terms` at `ids[starts[n]:starts[n + 1]]`. An encoder reads the `sources`."""

    terms: list[str]
    ids: np.ndarray
    starts: np.ndarray
    sources: Sequence[str] = ()

    @classmethod
    def cut(cls, texts: Iterable[str], segmenter: Segmenter) -> Self:
        sources = list(texts)
        step = PAGE_CHARACTERS * len(sources) // (sum(map(len, sources)) + 1) + 1
        pages = [sources[start : start + step] for start in range(0, len(sources), step)]
        terms, ids = _many(pages, segmenter) if len(pages) > 1 else _few(segmenter.words_of_each(sources))
        kept = flags(str.strip, terms)
        kept[0] = False
        return cls(terms[1:], ids - 1, np.append(0, (ids == 0).nonzero()[0]), sources).where(kept[ids])

    def __len__(self) -> int:
        return len(self.starts) - 1

    @property
    def rows(self) -> np.ndarray:
        """The text of each word."""
        return np.repeat(np.arange(len(self)), np.diff(self.starts))

    def only(self, wanted: Callable[[str], object]) -> Self:
        return self.where(flags(wanted, self.terms)[self.ids])

    def keywords(self, segmenter: Segmenter) -> Self:
        return self.where(segmenter.are_keywords(self.terms)[self.ids])

    def checksums(self) -> np.ndarray:
        """The CRC-32 of each term."""
        encoded = END.join(self.terms).encode(errors="replace").split(END.encode())
        return np.fromiter(map(zlib.crc32, encoded), np.uint32, len(self.terms))

    def where(self, kept: np.ndarray) -> Self:
        places = np.flatnonzero(kept)
        return type(self)(self.terms, self.ids[places], np.searchsorted(places, self.starts), self.sources)

    def counts(self) -> sparse.csr_array:
        """[texts, terms]. A row's terms stand in the order in which the text first has them."""
        return self.counts_and_places()[0]

    def counts_and_places(self) -> tuple[sparse.csr_array, np.ndarray]:
        """With each entry's first place in its text."""
        width, rows = max(len(self.terms), 1), self.rows
        ids = self.ids[order := order_within(self.starts, self.ids)]
        runs = np.flatnonzero(np.diff(rows * width + ids, prepend=-1))
        repeats = np.zeros(len(ids), np.float32)
        repeats[order[runs]] = np.diff(runs, append=len(ids))
        firsts = np.flatnonzero(repeats > 0)
        counts = (repeats[firsts], self.ids[firsts], np.searchsorted(firsts, self.starts))
        return sparse.csr_array(counts, (len(self), width)), firsts - self.starts[rows[firsts]]
