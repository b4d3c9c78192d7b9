"""Why an article got its answer: hide one thing at a time, and see how far the answer's log-odds fall."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from onnxruntime import InferenceSession

from newszoo.classify.categories import category_texts
from newszoo.classify.config import ESIM_TOKENS, FEATURES, SEGMENTS
from newszoo.classify.feeds import Feeder
from newszoo.manifest import Label
from newszoo.text import codepoints
from newszoo.text.words import HAN, Segmenter, is_word
from newszoo.threads import in_parallel

EXPLAIN_GRAPH, ALIGN_GRAPH = "explain.onnx", "align.onnx"
SHOWN = 6
# Of a longer article, only the words of the clauses that matter most are tried.
WORDS_TRIED = 40
_CLAUSE_END = re.compile(r"[，。！？；：,.!?;:\n]")

Words = tuple[list[str], list[str]]


class Explainer:
    def __init__(
        self,
        feeder: Feeder,
        labels: list[Label],
        segmenter: Segmenter,
        open_graph: Callable[[str], InferenceSession],
    ):
        self._config, self._categories, self._segmenter = feeder.config, category_texts(labels), segmenter
        self._feeder = feeder
        self._switched = open_graph(EXPLAIN_GRAPH)
        self._aligner = open_graph(ALIGN_GRAPH) if feeder.config.uses_esim else None

    def explain(self, title: str, body: str, category: int) -> dict[str, Any]:
        all_on = np.ones(len(FEATURES), np.float32)
        used_esim = bool(self._run([(title, body)], all_on[None], False)[1][0])

        def drops(texts: list[tuple[str, str]], switches: np.ndarray = all_on) -> np.ndarray:
            """How far the log-odds fall for each variant. The ESIM stage is asked for all or for none."""
            switches = np.vstack([all_on, np.broadcast_to(switches, (len(texts), len(FEATURES)))])
            logits = self._run([(title, body), *texts], switches, used_esim)[0].astype(np.float64)
            rest = 0 if self._config.multi_label else np.logaddexp.reduce(np.delete(logits, category, 1), axis=1)
            odds = logits[:, category] - rest
            return odds[0] - odds[1:]

        words = (self._segmenter.cut(title), self._segmenter.cut(body))
        tried = self._words_to_try(words, drops)
        lowered = np.array([word.lower() for word in [*words[0], *words[1]]], dtype=object)
        effects = drops([_hide(words, lowered == hidden) for hidden in tried])
        by_feature = drops([(title, body)] * len(FEATURES), 1 - np.eye(len(FEATURES), dtype=np.float32))
        explanation = {
            "phrases": _strongest("phrase", [*tried.values()], effects, floor=0.0005)[:SHOWN],
            "features": [e for e in _strongest("feature", FEATURES, by_feature, -np.inf) if e["weight"]],
        }
        return explanation | (
            {"alignment": self._alignment(title, body, category)} if used_esim and self._aligner else {}
        )

    def _run(self, pairs: list[tuple[str, str]], switches: np.ndarray, second: bool) -> tuple[np.ndarray, np.ndarray]:
        texts = dict(zip(("title", "body"), zip(*pairs, strict=True), strict=True))
        batches, feed_of = self._feeder.batches(texts)

        def run(rows: np.ndarray) -> list[np.ndarray]:
            feed = {**feed_of(rows), "switches": switches[rows], "second": np.full(len(rows), second)}
            return self._switched.run(["logits", "uses_esim"], feed)

        order = np.argsort(np.concatenate(batches))
        logits, uses_esim = (np.concatenate(each)[order] for each in zip(*in_parallel(run, batches), strict=True))
        return logits, uses_esim

    def _words_to_try(self, words: Words, drops: Callable[[list[tuple[str, str]]], np.ndarray]) -> dict[str, str]:
        """Each word in lower case, with a spelling that it has in the text."""
        flat = [*words[0], *words[1]]
        ends = [bool(_CLAUSE_END.fullmatch(word)) or at == len(words[0]) for at, word in enumerate(flat)]
        order = list(range(len(flat)))
        if len({word.lower() for word in flat if _can_decide(word)}) > WORDS_TRIED:
            # Neighbouring clauses are hidden together where there are very many.
            clauses = np.cumsum(ends) // (sum(ends) // WORDS_TRIED + 1)
            effects = drops([_hide(words, clauses == hidden) for hidden in range(clauses[-1] + 1)])
            order = np.argsort(-effects[clauses], kind="stable").tolist()
        tried: dict[str, str] = {}
        for at in order:
            if len(tried) < WORDS_TRIED and _can_decide(flat[at]):
                tried.setdefault(flat[at].lower(), flat[at])
        return tried

    def _alignment(self, title: str, body: str, category: int) -> list[dict[str, Any]]:
        """The article's words that the category attends to most, each with the word of its own that does so."""
        name, explanation = (self._categories[part][category] for part in ("title", "body"))
        article, titles, bodies = self._read(title, body, category)
        _, names, explanations = self._read(name, explanation, category)
        own = [None, *names[: ESIM_TOKENS["name"]], *explanations[: ESIM_TOKENS["explanation"]]]

        def word_at(position: int) -> str | None:
            segment, place = SEGMENTS[article["segments"][position]], article["places"][position]
            if segment == "topic":
                place = np.argwhere(article["words"] == article["terms"][position, 1])[0, 0]
            return None if segment == "start" else (titles if segment == "headline" else bodies)[place]

        theirs = [word_at(position) for position in range(len(article["segments"]))]
        shares: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
        tokens = Counter(own)
        for word, attention in zip(own, article["attention"].tolist(), strict=False):
            for other, weight in zip(theirs, attention, strict=True):
                if word and other and is_word(word) and is_word(other):
                    shares[other][word] += weight / tokens[word]
        best = [(word, *max(row.items(), key=lambda pair: pair[1])) for word, row in shares.items()]
        best.sort(key=lambda entry: -entry[2])
        return [
            {"article": word, "category": other, "weight": round(weight, 3)} for word, other, weight in best[:SHOWN]
        ]

    def _read(self, title: str, body: str, category: int) -> tuple[dict[str, np.ndarray], list[str], list[str]]:
        """The aligner's outputs for one text, and the word that holds each token of its title and its body."""
        assert self._aligner
        title, body = codepoints.clip([title, body], self._config.head, self._config.tail)
        feed = {
            "title": codepoints.encode([title]),
            "body": codepoints.encode([body]),
            "category": np.array([[category]]),
        }
        names = [each.name for each in self._aligner.get_outputs()]
        outputs = {name: array[0] for name, array in zip(names, self._aligner.run(names, feed), strict=True)}

        def holders(text: str, begun: np.ndarray) -> list[str]:
            by_character = [word for word in self._segmenter.cut(text) for _ in word]
            return [by_character[at] for at in np.flatnonzero(np.diff(begun, prepend=0))]

        return outputs, holders(title, outputs["title_begun"]), holders(body, outputs["body_begun"])


def _can_decide(word: str) -> bool:
    """A word or an emoji."""
    return is_word(word) or unicodedata.category(word[0]) == "So"


def _hide(words: Words, hidden: np.ndarray) -> tuple[str, str]:
    """Put as many unknown tokens in each hidden word's place, so that its neighbours stay apart."""
    shown = [*words[0], *words[1]]
    for at in np.flatnonzero(hidden):
        if _can_decide(shown[at]):
            shown[at] = "\ufffd" * (len(shown[at]) if HAN.match(shown[at]) else 1)
    return "".join(shown[: len(words[0])]), "".join(shown[len(words[0]) :])


def _strongest(kind: str, names: Sequence[str], effects: np.ndarray, floor: float) -> list[dict[str, Any]]:
    order = np.argsort(-effects, kind="stable")
    return [{kind: names[at], "weight": round(float(effects[at]), 3)} for at in order if effects[at] > floor]
