"""The categories that a prediction chooses from: the model's own, or those that come with the request."""

import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np
from onnxruntime import InferenceSession

from newszoo.classify.answers import Family
from newszoo.classify.categories import phrases
from newszoo.classify.config import ClassifyConfig
from newszoo.classify.feeds import Texts, for_encoder
from newszoo.manifest import Label
from newszoo.tables import cells
from newszoo.tables.roles import joined
from newszoo.text.words import HAN

if TYPE_CHECKING:
    from newszoo.encoders.tokens import Tokens

CATEGORIES_GRAPH = "categories.onnx"
# Phrases are looked for in so many characters, and count in full in a text of so many words or Chinese characters.
MENTIONS_WITHIN, HEADLINE_UNITS = 500, 30
_UNIT = re.compile(rf"{HAN.pattern}|[^\W\u3400-\u9fff]+")


class Scheme:
    """`score` gives probabilities [texts, labels]. `known` is each label's number in the model, or -1."""

    def __init__(
        self,
        labels: list[Label],
        known: np.ndarray,
        thresholds: np.ndarray | None,
        score: Callable[[Texts], np.ndarray],
    ) -> None:
        self.labels, self.known, self.thresholds, self.score = labels, known, thresholds, score
        self.names = np.array([label.name for label in labels], dtype=object)
        self.family = Family(labels, exclusive=thresholds is None)

    def choose(self, labels: list[Label], known: np.ndarray, by_text: Callable[[Texts], np.ndarray] | None) -> "Scheme":
        """Other categories. Their texts settle what the new ones get, and the model shares the rest among its own."""
        old = known >= 0

        def score(texts: Texts) -> np.ndarray:
            scores = by_text(texts) if by_text else np.full((len(texts["title"]), len(labels)), 1 / len(labels), "f4")
            if old.any():
                own = self.score(texts)[:, known[old]].clip(1e-30)
                if self.thresholds is None:
                    own *= scores[:, old].sum(axis=1, keepdims=True) / own.sum(axis=1, keepdims=True)
                scores[:, old] = own
            return scores

        return Scheme(labels, known, None if self.thresholds is None else np.append(self.thresholds, 0.5)[known], score)


class Mentions:
    """Finds the categories' phrases in texts, word for word."""

    name = "phrases_mentioned"

    def __init__(self, labels: list[Label]) -> None:
        self._count, self._owners = len(labels), dict[tuple[str, ...], list[int]]()
        for number, label in enumerate(labels):
            for phrase in set(map(_units, phrases(label)[1:])) - {()}:
                self._owners.setdefault(phrase, []).append(number)
        self._lengths = {len(phrase) for phrase in self._owners}

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        """[texts, categories]: the root of how many are there, less in a long text, which mentions much in passing."""
        found = np.zeros((len(texts), self._count), np.float32)
        for row, text in zip(found, texts, strict=True):
            units = _units(text[:MENTIONS_WITHIN])
            runs = {units[at : at + length] for length in self._lengths for at in range(len(units))}
            for phrase in runs & self._owners.keys():
                row[self._owners[phrase]] += 1
            row *= HEADLINE_UNITS / max(len(units), HEADLINE_UNITS)
        return np.sqrt(found)

    def best(self, texts: Sequence[str]) -> np.ndarray:
        return self(texts).argmax(axis=1)


def _units(text: str) -> tuple[str, ...]:
    return tuple(_UNIT.findall(cells.folded(text)))


class TextMatcher:
    """Scores categories by their names and explanations alone, through CATEGORIES_GRAPH."""

    def __init__(
        self, labels: list[Label], tokens: "Tokens", session: InferenceSession, config: ClassifyConfig
    ) -> None:
        self._config = config
        self._tokens, self._session, self._mentions = tokens, session, Mentions(labels)
        own, width = list(map(phrases, labels)), session.get_inputs()[2].shape[1]
        texts = [text for each in own for text in each]
        vectors = self._run("vector", texts, np.ones((1, width), np.float32), np.zeros((len(texts), 1), np.float32))
        self._vectors = np.stack([x.mean(axis=0) for x in np.split(vectors, np.cumsum(list(map(len, own)))[:-1])])

    def __call__(self, texts: Texts) -> np.ndarray:
        return self._run("scores", for_encoder(texts, self._config), self._vectors, self._mentions(joined(texts)))

    def _run(self, output: str, texts: Sequence[str], categories: np.ndarray, mentions: np.ndarray) -> np.ndarray:
        def run(rows: np.ndarray, feed: dict[str, np.ndarray]) -> np.ndarray:
            return self._session.run([output], feed | {"categories": categories, "mentions": mentions[rows]})[0]

        return self._tokens.each(texts, run)
