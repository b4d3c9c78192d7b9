"""Texts as the padded code points that a graph reads."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

# Enough to hide the cost of a call, and small enough to stay in the processor's cache.
BATCH_CHARACTERS = 24_000
# Each row also has a fixed cost, whatever its length.
ROW_OVERHEAD = 16


def encode(texts: Sequence[str]) -> np.ndarray:
    """int32 [texts, longest], padded with 0."""
    return np.array(texts, dtype=np.str_).reshape(-1, 1).view(np.int32)


def clip(texts: Sequence[str], head: int, tail: int) -> list[str]:
    """Keep the part of each text that a graph would read: its first `head` and last `tail` characters."""
    if max(map(len, texts), default=0) <= head + tail:
        return list(texts)
    return [text if len(text) <= head + tail else text[:head] + text[len(text) - tail :] for text in texts]


def batches(columns: Mapping[str, Sequence[str]], most_rows: int = 1_000) -> Iterator[np.ndarray]:
    """Row numbers in groups of like length, each of at most BATCH_CHARACTERS once padded, or of one row."""
    lengths = np.array([np.fromiter(map(len, texts), np.int64, len(texts)) for texts in columns.values()])
    order = np.argsort(lengths.sum(axis=0), kind="stable")
    while len(order):
        widths = np.maximum.accumulate(lengths[:, order[:most_rows]], axis=1).sum(axis=0)
        padded = (widths + ROW_OVERHEAD) * np.arange(1, len(widths) + 1)
        size = max(1, int(np.searchsorted(padded, BATCH_CHARACTERS, side="right")))
        yield order[:size]
        order = order[size:]


def feed(columns: Mapping[str, Sequence[str]], rows: np.ndarray) -> dict[str, np.ndarray]:
    """A graph's inputs for some rows."""
    numbers = rows.tolist()
    return {name: encode([texts[row] for row in numbers]) for name, texts in columns.items()}
