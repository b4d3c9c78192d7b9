"""Tell reprints of one story: texts that share half of their three-word runs, by a MinHash sketch of those."""

import numpy as np

from newszoo.text.numbered import Numbered

SLOT_BITS = 6
SLOTS = 1 << SLOT_BITS
FEW_PAIRS = 4_000
_ODD = np.uint64(0x9E3779B97F4A7C15)


def sketch(texts: Numbered) -> np.ndarray:
    """uint8 [texts, SLOTS]. Each run falls in one slot, which keeps a byte of its least hash, or 0 if it has none."""
    words = texts.only(str.isalnum)
    hashes = words.checksums().astype(np.uint64)[words.ids]
    rows, runs = words.rows, hashes * _ODD
    for gap in (1, 2):
        runs[:-gap] += hashes[gap:] * (rows[gap:] == rows[:-gap])
        runs = (runs ^ (runs >> 29)) * _ODD
    empty = np.iinfo(np.uint64).max
    least = np.full(len(texts) * SLOTS, empty, np.uint64)
    np.minimum.at(least, rows * SLOTS + (runs >> (64 - SLOT_BITS)).astype(np.int64), runs)
    return np.where(least == empty, 0, (least >> 16) % 255 + 1).astype(np.uint8).reshape(-1, SLOTS)


def are_reprints(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    filled = (one | other) > 0
    return 2 * ((one == other) & filled).sum(axis=-1, dtype=np.int16) >= filled.sum(axis=-1, dtype=np.int16).clip(1)


def fold(sketches: np.ndarray, present: np.ndarray, most: int) -> np.ndarray:
    """For ranked lists [lists, length], the story of each place, from 0; -1 past the first `most` stories.

    A story is its best-ranked article with that one's reprints.
    """
    stories, waiting, lists = np.full(present.shape, -1), present.copy(), np.arange(len(present))
    # A few short lists are quicker compared all with all than story by story.
    pairs = (
        are_reprints(sketches[:, None], sketches[:, :, None]) if present.size * present.shape[1] < FEW_PAIRS else None
    )
    for story in range(min(most, present.shape[1])):
        if not waiting.any():
            break
        first = waiting.argmax(axis=1)
        same = are_reprints(sketches, sketches[lists, first][:, None]) if pairs is None else pairs[lists, first]
        same[lists, first] = True
        stories[same & waiting] = story
        waiting &= ~same
    return stories
