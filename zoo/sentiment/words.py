"""Score and explain texts with a graph that reads word numbers."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from onnxruntime import InferenceSession

from newszoo.classify.explanation import SHOWN, WORDS_TRIED
from newszoo.sentiment.vocabulary import WordList, batches
from newszoo.text.numbered import Numbered
from newszoo.threads import in_parallel


class WordScorer:
    def __init__(self, words: WordList, session: InferenceSession) -> None:
        self.words, self._session = words, session

    def scores(self, texts: Numbered) -> np.ndarray:
        groups, feeds = zip(*batches(texts), strict=True)
        results = np.concatenate(list(in_parallel(lambda feed: self._session.run(None, feed)[0], feeds)))
        return results[np.argsort(np.concatenate(groups))]

    def phrases(self, text: str, label: int) -> list[dict[str, Any]]:
        """The words without which the label's log-odds fall most. A negation acts through the words that it turns."""
        ids, negations = self.words.read([text]).ids, self.words.cutter.words
        tried = [each for each in dict.fromkeys(ids.tolist()) if self.words.words[each // 2 - 1] not in negations]
        variants = [ids, *(ids[ids != hidden] for hidden in tried[: 10 * WORDS_TRIED])]
        scores = self.scores(Numbered([], np.concatenate(variants), np.cumsum([0, *map(len, variants)]))).clip(1e-30)
        odds = np.log(scores[:, label]) - np.log(np.delete(scores, label, axis=1).sum(axis=1))
        drops = (odds[0] - odds[1:]).astype(float).round(3)
        return [
            {"phrase": self.words.words[tried[at] // 2 - 1], "weight": drops[at].item(), "negated": tried[at] % 2 == 1}
            for at in np.argsort(-drops, kind="stable")[:SHOWN]
            if drops[at] > 0
        ]


class SeedCount:
    """The baseline of a model that had no labels."""

    name = "seed_count"

    def __init__(self, words: WordList) -> None:
        self._words, self._table = words, words.seed_table()

    def best(self, texts: Sequence[str]) -> np.ndarray:
        return (self._words.counts(self._words.read(texts)) @ self._table).argmax(axis=1)
