"""Words as 64-bit hashes. Arrays of those stay in the cache, where a large dict waits for memory at every word.

They are never stored, and two of a million words share one less than once in a million times.
"""

from collections.abc import Iterable, Sequence

import numpy as np

SLOT_BITS = 18
_FACTORS = np.random.default_rng(0).integers(2**63, size=1 << 12) << 1 | 1


def word_hashes(words: Sequence[str]) -> np.ndarray:
    return span_hashes("".join(words), lengths_of(words))


def span_hashes(text: str, lengths: np.ndarray) -> np.ndarray:
    """Of words that follow each other in a text."""
    points = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<i4")
    ends = lengths.cumsum()
    places = np.arange(len(points)) - (ends - lengths).repeat(lengths)
    sums = np.zeros(len(points) + 1, np.int64)
    np.cumsum((points + 1) * _FACTORS[places & len(_FACTORS) - 1], out=sums[1:])
    return sums[ends] - sums[ends - lengths]


def lengths_of(words: Sequence[str]) -> np.ndarray:
    return np.fromiter(map(len, words), np.int64, len(words))


def distinct(hashes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each first stands, in that order, and the place of every one among those."""
    firsts, waiting = np.empty(len(hashes), np.int64), np.arange(len(hashes))
    own, is_first = hashes, np.zeros(len(hashes), bool)
    while len(waiting):
        # The earliest word in each slot takes it. The others try again, in other slots.
        bits = min(len(waiting).bit_length() + 4, max(SLOT_BITS, len(waiting).bit_length() - 4))
        slots, takers = own.view(np.uint64) >> 64 - bits, np.full(1 << bits, len(hashes))
        np.minimum.at(takers, slots := slots.view(np.int64), waiting)
        firsts[waiting] = found = takers[slots]
        lost = np.flatnonzero(hashes[found] != hashes[waiting])
        waiting, own = waiting[lost], own[lost] * _FACTORS[0]
    is_first[firsts] = True
    return np.flatnonzero(is_first), (is_first.cumsum(dtype=np.int32) - 1)[firsts]


class WordTable:
    """A number for each of some distinct words; by default its place among them."""

    def __init__(self, words: Sequence[str], numbers: Iterable[float] | None = None, dtype: type = np.int64) -> None:
        hashes = word_hashes(words)
        order = np.argsort(hashes)
        values = order if numbers is None else np.fromiter(numbers, dtype, len(words))[order]
        self._hashes, self._numbers = np.append(hashes[order], 2**63 - 1), np.append(values, 0)

    def add(self, other: "WordTable") -> None:
        """Take in another table's words. The numbers of those that both have add up."""
        hashes = np.append(self._hashes, other._hashes)
        # A stable sort merges two sorted runs in one pass.
        order = np.argsort(hashes, kind="stable")
        firsts = np.flatnonzero(np.append(True, hashes[order[1:]] != hashes[order[:-1]]))
        self._hashes = hashes[order[firsts]]
        self._numbers = np.add.reduceat(np.append(self._numbers, other._numbers)[order], firsts)

    def of(self, words: Sequence[str], missing: float) -> np.ndarray:
        hashes = word_hashes(words)
        order, places = np.argsort(hashes), np.empty(len(words), int)
        places[order] = np.searchsorted(self._hashes, hashes[order])
        return np.where(self._hashes[places] == hashes, self._numbers[places], missing)
