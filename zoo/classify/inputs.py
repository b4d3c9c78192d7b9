"""An article's features as graph steps. Training and every exported graph use these same steps."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from newszoo.classify.config import ESIM_TOKENS, FEATURES, SEGMENTS, ClassifyConfig, Feature
from newszoo.classify.vocabulary import Lookups
from newszoo.graph import Value, argument, constant, full, gather_in_slots, join, op, top
from newszoo.text.tokens import HASH_MASK, Pattern, Span, ngrams, tokenize

WORD_PATTERNS: list[Pattern] = [(3,), (5, 59)]
PATTERNS: Mapping[Feature, list[Pattern]] = {
    "headline": [(7,), (11, 61), (13, 0, 67), (17, 71, 73)],
    "first_sentence": [(19,), (23, 79)],
    "last_sentence": [(31,), (37, 97)],
}
LENGTH_FACTORS = (104_729, 99_991)
EMPHASIS = {"whole_text": 1.0, "headline": 0.55, "first_sentence": 0.5, "last_sentence": 0.4, "topic": 0.2}

TOPIC_SLOTS = 1 << 8


def text_arguments() -> list[Value]:
    return [argument(name, np.int32, ["batch", f"{name}_length"]) for name in ("title", "body")]


class Article:
    """The tokens, sentences and hashed n-grams of a batch of articles."""

    # Every text clears so many slots to count its repeats in.
    repeat_slots = 1 << 14

    def __init__(self, title: Value, body: Value, folds: Value, config: ClassifyConfig) -> None:
        self.config = config
        self.title = tokenize(title, folds, config.head, config.tail)
        self.body = tokenize(body, folds, config.head, config.tail)
        spans: dict[Feature, Span] = {
            "headline": self.title.opening(ESIM_TOKENS["headline"]),
            "first_sentence": self.body.first_sentence(12, 80),
            "last_sentence": self.body.last_sentence(8, 60),
        }
        self.spans = {name: span for name, span in spans.items() if name in config.features}
        self.title_grams = join(ngrams(self.title.hashes, WORD_PATTERNS))
        self.body_grams = join(ngrams(self.body.hashes, WORD_PATTERNS))
        # A headline is short, and its spacing, digits and word endings tell its desk: it is read by character.
        units = {
            name: self.title.characters(80) if name == "headline" else span.hashes for name, span in self.spans.items()
        }
        self.span_grams = {name: join(ngrams(hashes, PATTERNS[name])) for name, hashes in units.items()}
        if "headline" in units:
            # So does its length, which counts as it is and in steps of three. Beside a body it is only noise.
            length = op.ReduceSum(units["headline"].at_most(1), [1]) * self.body.count.equals(0).to(np.int32)
            measures = join([length * LENGTH_FACTORS[0], (length + 2) // 3 * LENGTH_FACTORS[1]]).masked(HASH_MASK)
            self.span_grams["headline"] = join([self.span_grams["headline"], measures])

    def emphasis(self, name: Feature) -> Value:
        """The length of a feature's vector in the bag of n-grams. With no body, the headline's is 1."""
        usual = constant(EMPHASIS[name], np.float32)
        return usual.at_least(self.body.count.equals(0).to(np.float32)) if name == "headline" else usual


@dataclass
class Sequence:
    """What the ESIM stage reads: common rows of the unigram and bigram at each position [batch, length, 2],
    and each position's index in SEGMENTS and its token's place in its text [batch, length]."""

    terms: Value
    segments: Value
    places: Value


class Features:
    """An article seen through a vocabulary."""

    def __init__(self, article: Article, lookups: Lookups) -> None:
        self.article, self.lookups, self.config = article, lookups, article.config
        self._title, (self._body_rows, self._body_weights) = map(
            lookups.find, (article.title_grams, article.body_grams)
        )
        self._root_repeats = _root_repeats(self._body_rows, article.repeat_slots)

    @cached_property
    def topic(self) -> Value:
        """The rows of the body's highest-weighted common terms [batch, topic_terms], best first, then 0."""
        rows, span = self.lookups.only_common(self._body_rows), 1 << self.lookups.common.bit_length()
        scores = (self._body_weights * self._root_repeats).to(np.int32).at_most(2**31 // span - 1)
        # Score and row share one number: a term's repeats then meet in one slot, and ties fall the same way.
        keys = scores * rows.at_most(1) * span + rows
        best = gather_in_slots(rows.masked(TOPIC_SLOTS - 1), keys, "max")
        count = best.size(1).at_most(self.config.topic_terms)
        return best.pick(top(best, count)).masked(span - 1)

    def bag(self, switches: Mapping[Feature, Value] | None = None) -> tuple[Value, Value]:
        """Rows and values [batch, n-grams]. Summed by row, a feature is √tf × weight, scaled to its emphasis."""
        rows, values = [], []
        for name in (name for name in FEATURES if name in self.config.features):
            if name == "whole_text":
                found = [self._title, (self._body_rows, self._body_weights)]
            elif name == "topic":
                found = [(self.topic, self.lookups.weights(self.topic))]
            else:
                found = [self.lookups.find(self.article.span_grams[name])]
            rows += [each for each, _ in found]
            weights = [each for _, each in found]
            parts = [weights[0], weights[1] / self._root_repeats] if name == "whole_text" else weights
            length = op.Sqrt(op.Sum(*(op.ReduceSum(each * each, [1]) for each in weights)))
            scale = self.article.emphasis(name) / length.at_least(1)
            values += [part * (scale * switches[name] if switches else scale) for part in parts]
        return join(rows), join(values)

    def words(self, hashes: Value) -> list[Value]:
        """The common rows of the unigram and of the bigram that start at each token."""
        grams = ngrams(hashes, WORD_PATTERNS)
        return [self.lookups.only_common(self.lookups.find(each)[0]) for each in grams]

    def body_words(self) -> Value:
        """`words` of the whole body [batch, tokens, 2]."""
        return join([op.Unsqueeze(each, [2]) for each in self.words(self.article.body.hashes)], axis=2)

    def article_sequence(self, switches: Mapping[Feature, Value] | None = None) -> Sequence:
        pieces = {name: self._piece(name, span) for name, span in self.article.spans.items()}
        if "topic" in self.config.features:
            nothing = self.topic * 0
            pieces["topic"] = [nothing, self.topic, self.topic.at_most(1) * SEGMENTS.index("topic"), nothing]
        if switches:
            for name, piece in pieces.items():
                piece[2] *= switches[name].to(np.int32)
        return _close_up(list(pieces.values()))

    def category_sequence(self) -> Sequence:
        """For a category, given with its name as the title and its explanation as the body."""
        texts = {"name": self.article.title, "explanation": self.article.body}
        return _close_up([self._piece(name, text.opening(ESIM_TOKENS[name])) for name, text in texts.items()])

    def _piece(self, name: str, span: Span) -> list[Value]:
        segments = span.hashes.at_most(1) * SEGMENTS.index(name)
        arrays = [*self.words(span.hashes), segments, span.places]
        return [array.columns(stop=ESIM_TOKENS[name]) for array in arrays]


def _root_repeats(rows: Value, count: int) -> Value:
    """The square root of how often each term occurs in its text. Two terms in one slot count together."""
    slots = rows.masked(count - 1)
    return op.Sqrt(gather_in_slots(slots, rows.at_most(1).to(np.int16), "add").pick(slots).to(np.float32).at_least(1))


def _close_up(pieces: list[list[Value]]) -> Sequence:
    """Join padded pieces, each [unigrams, bigrams, segments, places], with no padding between them."""
    unigrams, bigrams, segments, places = (join(arrays) for arrays in zip(*pieces, strict=True))
    used = segments.at_most(1)
    positions = op.CumSum(used, 1)
    unigrams, bigrams, segments, places = (
        gather_in_slots(positions, array * used, "add") for array in (unigrams, bigrams, segments, places)
    )
    start = full(SEGMENTS.index("start"), np.int32, segments.size(0), [1])
    terms = join([op.Unsqueeze(unigrams, [2]), op.Unsqueeze(bigrams, [2])], axis=2)
    return Sequence(terms, join([start, segments.columns(1)]), places)
