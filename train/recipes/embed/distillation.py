"""Word vectors out of an encoder: each word is read alone, and the vectors are cut to their principal axes."""

import logging
from importlib.resources import files

import numpy as np
from tokenizers import Tokenizer

from newszoo.config import Config
from newszoo.embed.trial import principal_axes
from newszoo.encoders.backbone import Backbone
from newszoo.train.hardware import encode

log = logging.getLogger(__name__)
GENERAL_WORDS = 40_000


def general_words(backbone: Backbone, is_chinese: bool) -> list[str]:
    """The commonest words of jieba's dictionary, or else the first whole Latin words that the tokenizer has."""
    if is_chinese:
        entries = [line.split() for line in (files("jieba") / "dict.txt").read_text("utf-8").splitlines()]
        return [word for word, _, _ in sorted(entries, key=lambda entry: -int(entry[1]))[:GENERAL_WORDS]]
    tokenizer = Tokenizer.from_buffer(backbone.tokens.content)
    pieces = tokenizer.decode_batch([[number] for number in range(tokenizer.get_vocab_size())])
    words = list(dict.fromkeys(x for x in map(str.strip, map(str.lower, pieces)) if x.isascii() and x.isalpha()))
    bare = len(backbone.tokens.ids(["a"])[0])
    return [word for word, ids in zip(words, backbone.tokens.ids(words), strict=True) if len(ids) == bare][
        :GENERAL_WORDS
    ]


def distilled(backbone: Backbone, words: list[str], width: int, config: Config) -> np.ndarray:
    """float32 [words, width], or as wide as the encoder if that is less."""
    log.info("Reading %d words with the encoder", len(words))
    vectors = encode(backbone, words, config.mixed_precision)
    return np.ascontiguousarray((vectors - vectors.mean(axis=0)) @ principal_axes(vectors)[:, :width])
