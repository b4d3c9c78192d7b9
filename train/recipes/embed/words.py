"""Choose how text is read, and which words get a vector."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from newszoo.embed.config import DOC2VEC, EmbedConfig
from newszoo.embed.vocabulary import Reading, Vocabulary
from newszoo.errors import InputError
from newszoo.keywords.weights import inverse_frequency
from newszoo.text.folding import simplified
from newszoo.text.words import read_dictionary
from newszoo.train.recipes.embed.corpus import Corpus

# From so many words of corpus, the default `min_count` is this.
MIN_COUNTS = {500_000: 5, 5_000: 2, 0: 1}
SHORT_WORDS = 150
# ONNX files hold at most 2 GB, and doc2vec has two tables.
MOST_NUMBERS = 250_000_000


def with_method(config: EmbedConfig, corpus: Corpus) -> EmbedConfig:
    """PV-DBOW learns most from articles, but a headline has too few words to place its vector."""
    if config.method or config.vectors:
        return config
    is_short = len(corpus.texts.ids) < SHORT_WORDS * len(corpus.texts)
    return config.model_copy(update={"method": "contrastive" if is_short else "pv-dbow"})


def choose_reading(config: EmbedConfig, sample: Sequence[str], taken: Reading | None) -> Reading:
    """`sample` is the start of the corpus. Vectors that are `taken` keep their reading, with the user's additions."""
    dictionary, stop_words = read_dictionary(config.dictionary), read_dictionary(config.stop_words)
    if taken:
        added = {"dictionary": taken.dictionary + dictionary, "stop_words": taken.stop_words + stop_words}
        return Reading(engine=taken.engine, variants=taken.variants, **added)
    seen, pairs = Counter("".join(text[:200] for text in sample)), simplified()
    is_simplified = sum(seen[each] for each in set(pairs.values())) > 10 * sum(seen[each] for each in pairs)
    variants = pairs if (is_simplified if config.simplify is None else config.simplify) else {}
    return Reading(engine=config.segmenter, dictionary=dictionary, stop_words=stop_words, variants=variants)


def choose_vocabulary(corpus: Corpus, config: EmbedConfig, reading: Reading) -> Vocabulary:
    terms, total = corpus.texts.terms, len(corpus.texts.ids)
    least = config.min_count or next(count for size, count in MIN_COUNTS.items() if total >= size)
    order = np.argsort(-corpus.counts, kind="stable")[: np.count_nonzero(corpus.counts >= least)].tolist()
    # A language model predicts punctuation too.
    chosen = [at for at in order if config.method == "nnlm" or any(map(str.isalnum, terms[at]))]
    chosen = chosen[: config.max_words]
    words = [terms[at] for at in chosen]
    if sum(map(reading.segmenter.has_meaning, words)) < 2:
        raise InputError(
            f"Under two words, stop words aside, occur {least} or more times. Give more text, or a lower min_count."
        )
    counts = [total - int(corpus.counts[chosen].sum()), *corpus.counts[chosen].tolist()]
    idf = inverse_frequency(corpus.holding[chosen], len(corpus.texts))
    return _vocabulary(words, counts, idf, reading, config, config.width)


def imported_vocabulary(
    words: list[str], width: int, corpus: Corpus, config: EmbedConfig, reading: Reading
) -> Vocabulary:
    """A word's rarity comes from the corpus. With none it comes from its rank in the file, by Zipf's law."""
    counts, idf = np.ones(len(words), int), np.log1p(np.arange(1, len(words) + 1) / 30)
    if len(corpus.texts):
        numbers = {term: number for number, term in enumerate(corpus.texts.terms)}
        at = np.array([numbers.get(reading.segmenter.fold(word), -1) for word in words])
        counts, holding = (np.append(each, 0)[at] for each in (corpus.counts, corpus.holding))
        idf = inverse_frequency(holding, len(corpus.texts))
    return _vocabulary(words, [0, *counts.tolist()], idf, reading, config.model_copy(update={"fitted": False}), width)


def taken_vocabulary(taken: Vocabulary, reading: Reading) -> Vocabulary:
    return taken.model_copy(update={"reading": reading, "idf": _without_stop_words(taken.words, taken.idf, reading)})


def _without_stop_words(words: list[str], idf: list[float], reading: Reading) -> list[float]:
    segmenter = reading.segmenter
    return [weight * segmenter.has_meaning(segmenter.fold(word)) for word, weight in zip(words, idf, strict=True)]


def _vocabulary(
    words: list[str], counts: list[int], idf: np.ndarray, reading: Reading, config: EmbedConfig, width: int
) -> Vocabulary:
    if len(words) * width > MOST_NUMBERS:
        raise InputError(
            f"{len(words):,} words of width {width} are over the limit of {MOST_NUMBERS:,} numbers. "
            f"Set max_words={MOST_NUMBERS // width}."
        )
    weights = [0, *_without_stop_words(words, idf.astype(float).round(3).clip(0.001).tolist(), reading)]
    pooling = {
        "fitted": config.fitted and config.method in DOC2VEC,
        **config.model_dump(include={"pooled_words", "lead"}),
    }
    return Vocabulary(words=["", *words], counts=counts, idf=weights, reading=reading, **pooling)
