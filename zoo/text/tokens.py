"""Graph steps from raw code points to hashed tokens, sentences and n-grams.

A token is one Chinese character, one punctuation mark, or one whole word of a spaced script.
"""

from dataclasses import dataclass

import numpy as np

from newszoo.graph import Value, arange, gather_in_slots, join, lookup, op
from newszoo.text.folding import CODE_POINTS, FIRST_LETTER, FIRST_SYMBOL, HASH_BITS, SPACE, STOPS

HASH_MASK = (1 << HASH_BITS) - 1
# Stands in for the letter before a token's first, and spreads the few small codes over the range of hashes.
SCATTER = 2_654_435
# Arbitrary hashes for the start of a text and for white space.
START, GAP = 7_654_321, 3_141_593

# An n-gram's hash is the sum of its tokens' hashes times these odd factors; a 0 skips a token. Two patterns
# with different first factors hash apart. To stay within int32, a pattern adds up to less than 256.
Pattern = tuple[int, ...]


@dataclass
class Tokens:
    """Hashes [batch, tokens], 0 after a row's `count` [batch, 1]. There is always one column or more."""

    hashes: Value
    count: Value
    # [batch, characters]: how many tokens have begun up to each character, and the same at sentence ends only.
    begun: Value
    breaks: Value
    # [batch, characters]: the folded characters, 0 for white space and padding.
    visible: Value

    def characters(self, longest: int) -> Value:
        """Hashes of a start mark and the first characters, with each inner run of white space as one."""
        visible = self.visible.columns(stop=longest)
        shown = visible.at_most(1)
        next_shown = shown.padded(right=1).columns(1)
        gap = (next_shown - shown).at_least(0) * self.begun.columns(stop=longest).at_most(1)
        places = op.CumSum(shown + gap, 1)
        hashes = gather_in_slots(places, visible.masked(HASH_MASK) + gap * GAP, "add")
        return join([places.columns(-1).at_most(1) * START, hashes.columns(1)])

    def first_sentence(self, shortest: int, longest: int) -> "Span":
        """Up to the first sentence end that leaves `shortest` tokens, which passes over "Mr." and bylines."""
        ends = self.breaks + (self.breaks < shortest).to(np.int32) * longest
        end = op.ReduceMin(ends, [1]).at_most(self.count).at_most(longest)
        return self.span(end * 0, end, longest)

    def last_sentence(self, shortest: int, longest: int) -> "Span":
        starts = self.breaks * (self.breaks <= self.count - shortest).to(np.int32)
        return self.span(op.ReduceMax(starts, [1]).at_least(self.count - longest), self.count, longest)

    def opening(self, longest: int) -> "Span":
        return self.span(self.count * 0, self.count, longest)

    def span(self, start: Value, stop: Value, longest: int) -> "Span":
        places = start + arange(self.hashes.size(1).at_most(longest)).to(np.int32)
        inside = (places < stop).to(np.int32)
        places = places * inside
        return Span(self.hashes.pick(places) * inside, places)


@dataclass
class Span:
    """Part of a text: its tokens' hashes and their places in it, both [batch, tokens] and padded with 0."""

    hashes: Value
    places: Value


def _head_and_tail(text: Value, head: int, tail: int) -> Value:
    text = text.padded(right=1)
    width = text.size(1)
    length = op.ReduceMax((text > 0).to(np.int32) * (arange(width) + 1).to(np.int32), [1]).to(np.int64)
    places = (length - tail).at_least(head) + arange((width - head).at_least(0).at_most(tail))
    return join([text.columns(stop=head), text.pick(places.at_most(width - 1))])


def _previous(values: Value) -> Value:
    return values.padded(left=1).columns(stop=-1)


def tokenize(text: Value, folds: Value, head: int, tail: int) -> Tokens:
    """Read the first `head` and last `tail` of int32 code points [batch, length]."""
    codes = lookup(folds, _head_and_tail(text, head, tail).at_least(0).at_most(CODE_POINTS - 1))
    letter = codes >= FIRST_LETTER
    # The dot of "3.5" or "U.S" is part of the word.
    in_word = letter | (codes.equals(STOPS["."]) & _previous(letter) & letter.padded(right=1).columns(1))
    continues = in_word & _previous(in_word)
    begun = op.CumSum(((codes > SPACE) & ~continues).to(np.int32), 1)
    count = begun.columns(-1)

    # A word's hash is the sum of the products of its neighbouring letters, so their order matters.
    visible = codes.at_least(SPACE)
    shares = visible.to(np.int64) * ((_previous(visible) - SCATTER) * continues.to(np.int32) + SCATTER).to(np.int64)
    hashes = gather_in_slots((begun - 1).at_least(0), shares, "add")

    stop = (codes < FIRST_SYMBOL) & ~(codes.equals(SPACE) | in_word)
    return Tokens(hashes.masked(HASH_MASK).to(np.int32), count, begun, begun * stop.to(np.int32), visible)


def ngrams(hashes: Value, patterns: list[Pattern]) -> list[Value]:
    """For each pattern, the hash of the n-gram that starts at each token, or 0 in padding."""
    shifted = [hashes] + [hashes.padded(right=by).columns(by) for by in range(1, max(map(len, patterns)))]
    grams = []
    for pattern in patterns:
        first, *rest = (tokens * factor for tokens, factor in zip(shifted, pattern, strict=False) if factor)
        grams.append(sum(rest, first).masked(HASH_MASK))
    return grams
