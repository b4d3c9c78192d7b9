"""Run the feature steps on their own, to give torch the inputs that the exported graph works out itself."""

from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np

from newszoo.classify.config import ClassifyConfig
from newszoo.classify.inputs import Article, Features, text_arguments
from newszoo.classify.vocabulary import Lookups, Vocabulary
from newszoo.graph import Value, constant, join, op, to_model
from newszoo.runtime import open_session
from newszoo.text import codepoints
from newszoo.threads import in_parallel

Arrays = dict[str, np.ndarray]


class Encoder:
    """Computes the tensors that `outputs` asks of an article."""

    def __init__(self, folds: np.ndarray, config: ClassifyConfig, outputs: Callable[[Article], Mapping[str, Value]]):
        title, body = text_arguments()
        values = outputs(config.article(title, body, constant(folds)))
        model = to_model([title, body], {name: (value, None) for name, value in values.items()})
        self._names, self._session = list(values), open_session(model.SerializeToString())

    def __call__(self, feed: Arrays) -> Arrays:
        return dict(zip(self._names, self._session.run(None, feed), strict=True))

    def batched(self, texts: Mapping[str, Sequence[str]]) -> Iterator[tuple[np.ndarray, Arrays]]:
        """Row numbers and their padded tensors, in batches of like length."""
        batches = list(codepoints.batches(texts))
        return zip(batches, in_parallel(lambda rows: self(codepoints.feed(texts, rows)), batches), strict=True)


def feature_encoder(
    folds: np.ndarray, vocabulary: Vocabulary, config: ClassifyConfig, categories: bool = False
) -> Encoder:
    """Gives `rows` and `values` for the n-gram stage. For the ESIM stage it adds `sequence` [batch, length, 3]
    (unigram, bigram, segment) and the whole body's `words` [batch, tokens, 2], with their `count`."""

    def outputs(article: Article) -> dict[str, Value]:
        features = Features(article, Lookups(vocabulary))
        tensors = dict(zip(("rows", "values"), features.bag(), strict=True))
        if config.uses_esim:
            sequence = features.category_sequence() if categories else features.article_sequence()
            tensors["sequence"] = join([sequence.terms, op.Unsqueeze(sequence.segments, [2])], axis=2)
            tensors["words"] = features.body_words()
            tensors["count"] = article.body.count
        return tensors

    return Encoder(folds, config, outputs)
