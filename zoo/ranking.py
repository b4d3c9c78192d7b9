"""The best few of many scores, in a matrix or in groups that lie end to end."""

import numpy as np

_ODD = 0x4F1BBCDCBFA53E0B


def ranked(scores: np.ndarray, top: int) -> np.ndarray:
    """The columns of each row's `top` highest scores, best first."""
    if scores.shape[1] <= max(top, 32):
        return np.argsort(-scores, axis=1, kind="stable")[:, :top]
    best = np.sort(np.argpartition(-scores, top, axis=1)[:, :top], axis=1)
    return np.take_along_axis(best, ranked(np.take_along_axis(scores, best, axis=1), top), axis=1)


def ranges(starts: np.ndarray, stops: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each number in each range: the range's place, and the number."""
    lengths = stops - starts
    owners = np.arange(len(starts)).repeat(lengths)
    return owners, np.arange(len(owners)) + (starts - lengths.cumsum() + lengths)[owners]


def found_among(keys: np.ndarray, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which of the `wanted` numbers are among the sorted `keys`, and where. Both are int64."""
    # A table of flags rules out most of the others, which is far quicker than searching for them.
    bits = len(keys).bit_length() + 4
    flags = np.zeros(1 << bits, bool)
    flags[keys * _ODD >> 64 - bits] = True
    likely = np.flatnonzero(flags[wanted * _ODD >> 64 - bits])
    places = np.minimum(keys.searchsorted(wanted[likely]), len(keys) - 1)
    is_there = keys[places] == wanted[likely]
    return likely[is_there], places[is_there]


def order_within(starts: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """The stable order that sorts int32 `keys` between each two `starts`.

    Sorting plain integers is several times as quick as `argsort`, so each one holds its group, its key and its place.
    """
    lengths = starts[1:] - starts[:-1]
    bits, firsts = int(lengths.max(initial=0)).bit_length(), starts[:-1].repeat(lengths)
    packed = (keys.astype(np.int64) + 2**31) << bits | np.arange(len(keys)) - firsts
    # Only so many groups fit in the bits that are left.
    most = 1 << 31 - bits
    packed |= (np.arange(len(lengths)) % most << 32 + bits).repeat(lengths)
    for first in range(0, len(lengths), most):
        packed[starts[first] : starts[min(first + most, len(lengths))]].sort()
    return firsts + (packed & (1 << bits) - 1)


def falling_within(starts: np.ndarray, values: np.ndarray) -> np.ndarray:
    """As `order_within`, from the largest float down, to the precision of float32."""
    bits = values.astype(np.float32, copy=False).view(np.int32)
    # The bits of positive floats sort as they do, and those of negative ones the other way round.
    return order_within(starts, ~(bits ^ (bits >> 31 & 0x7FFFFFFF)))
