"""Classify articles with a checkpoint's ONNX graph."""

import json
import logging
import math
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, lru_cache, partial
from operator import itemgetter
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from onnxruntime import InferenceSession
from pydantic import Field

from newszoo import limits
from newszoo.checkpoint import Checkpoint
from newszoo.classify.answers import chosen_categories
from newszoo.classify.categories import category_records, given_labels
from newszoo.classify.config import LABELLED, ClassifyConfig
from newszoo.classify.feeds import Feed, Feeder, Texts
from newszoo.classify.labels import LabelSet, labelled_chunks
from newszoo.classify.scheme import CATEGORIES_GRAPH, Mentions, Scheme, TextMatcher
from newszoo.collector import collector_paused
from newszoo.errors import InputError, listing
from newszoo.predictor import Options, Predictor, Record
from newszoo.ranking import ranked
from newszoo.tables.roles import ARTICLES
from newszoo.tables.rows import Chunk
from newszoo.threads import in_parallel

if TYPE_CHECKING:
    from newszoo.classify.bayes import BayesScorer
    from newszoo.classify.explanation import Explainer

log = logging.getLogger(__name__)
# The fields of an empty text's record; all others are empty lists.
_NO_ANSWER = {"category": None, "score": None, "review": True, "explanation": None}


class ClassifyOptions(Options):
    top: int = Field(3, ge=1, description="Categories in each ranking.")
    min_precision: float | None = Field(None, gt=0, le=1, description="Abstain so as to reach this precision.")
    explain: bool = Field(False, description="Add the phrases and features behind each answer.")
    categories: list[Any] | None = Field(None, description="Names, or rows of name, explanation and parent.")

    @property
    def is_slow(self) -> bool:
        return self.explain or self.categories is not None

    def counted(self, records: int) -> Iterator[tuple[str, int, int]]:
        yield from super().counted(records)
        yield "records to explain", records * self.explain, limits.REQUEST_EXPLANATIONS
        yield "categories", len(self.categories or ()), limits.REQUEST_CATEGORIES


class ClassifyPredictor(Predictor):
    schema, labelled_schema = ARTICLES, LABELLED
    options: ClassVar[type[Options]] = ClassifyOptions

    def __init__(self, checkpoint: Checkpoint) -> None:
        super().__init__(checkpoint)
        assert isinstance(checkpoint.config, ClassifyConfig)
        self.config = checkpoint.config
        self.labels = [label.name for label in self.manifest.labels]
        metadata = self.session.get_modelmeta().custom_metadata_map
        if json.loads(metadata.get("labels", "null")) != self.labels:
            raise checkpoint.damaged("the manifest's labels are not the graph's")
        thresholds = np.array(json.loads(metadata["thresholds"])) if "thresholds" in metadata else None
        self._own = Scheme(self.manifest.labels, np.arange(len(self.labels)), thresholds, self._score)
        self.feeder = Feeder(self.config, len(self.labels), self._tokens() if self.config.uses_encoder else None)
        self._given = lru_cache(8)(self._given_scheme)
        self._warned: set[float] = set()

    def _joins(self, chunk: Chunk) -> bool:
        return True

    def tabled(self, options: dict[str, Any]) -> dict[str, Any]:
        given = options.get("categories")
        return options if given is None else options | {"categories": category_records(given)}

    def scheme(self, options: ClassifyOptions) -> Scheme:
        if options.categories is None:
            return self._own
        scheme = self._given(json.dumps(options.categories))
        if options.min_precision and sorted(scheme.known) != list(range(len(self.labels))):
            raise InputError("A precision can be promised only for the model's own categories. Leave out one option.")
        if options.explain and scheme.known.min() < 0:
            raise InputError("Only categories that the model was trained on can be explained. Leave out one option.")
        return scheme

    def _given_scheme(self, records: str) -> Scheme:
        """A name of the model's own is still that category, unless it has been given another explanation."""
        names = LabelSet(self.config.merge_labels, known=self.labels)
        labels, tokens = given_labels(json.loads(records), names), self.feeder.tokens
        numbers = {names.key(name): number for number, name in enumerate(self.labels)}
        known = np.array([numbers.get(names.key(label.name), -1) for label in labels])
        for at, label in enumerate(labels):
            if known[at] >= 0 and (not tokens or label.explanation in ("", self._own.labels[known[at]].explanation)):
                label.explanation = self._own.labels[known[at]].explanation
            else:
                known[at] = -1
        if known.min() >= 0:
            return self._own.choose(labels, known, None)
        if tokens is None:
            new = listing(label.name for label, number in zip(labels, known, strict=True) if number < 0)
            raise InputError(
                f"{self.name} was not trained on {new}, and cannot take new categories. These can: "
                "zeroshot-multilingual, zeroshot-zh, and any model trained with --preset transformer."
            )
        if len(labels) > limits.ENCODER_CATEGORIES:
            raise InputError(
                f"{len(labels):,} categories are over an encoder's limit of {limits.ENCODER_CATEGORIES:,}."
            )
        return self._own.choose(labels, known, TextMatcher(labels, tokens, self._by_text, self.config))

    @cached_property
    def _by_text(self) -> InferenceSession:
        return self._open(CATEGORIES_GRAPH)

    def _run(self, feed: Feed) -> np.ndarray:
        return self.session.run(None, feed)[0]

    def _score(self, texts: Texts) -> np.ndarray:
        batches, feed_of = self.feeder.batches(texts)
        scores = np.empty((len(texts["title"]), len(self.labels)), np.float32)
        # The n-gram stage waits on memory, so a second thread would cost more CPU time than it saves.
        each = map if self.config.preset == "fast" else in_parallel
        results = each(lambda rows: self._run(feed_of(rows)), batches)
        for rows, result in zip(batches, results, strict=True):
            scores[rows] = result
        return scores

    def _predict(self, chunk: Chunk, options: ClassifyOptions) -> list[Record]:
        texts, scheme = self.feeder.clipped(chunk.columns), self.scheme(options)
        scores = scheme.score(texts)
        best = ranked(scores, options.top)
        shown = np.take_along_axis(scores, best, axis=1).astype(np.float64).round(6)
        pairs = zip(scheme.names[best].ravel().tolist(), shown.ravel().tolist(), strict=True)
        with collector_paused():
            entries, width = [{"category": name, "score": score} for name, score in pairs], best.shape[1]
            firsts = zip(chunk.columns["id"], entries[::width], range(0, len(entries), width), strict=True)
            records = [
                {"id": own, "category": first["category"], "score": first["score"], "ranking": entries[at : at + width]}
                for own, first, at in firsts
            ]
        for field, values in self._further_fields(scheme, texts, scores, best[:, 0].tolist(), options):
            for record, value in zip(records, values, strict=True):
                record[field] = value
        if options.min_precision:
            for record in filter(itemgetter("review"), records):
                _blank(record, record.keys() & {"category", "categories"})
        if not all(texts["title"]):
            for record, title, body in zip(records, *texts.values(), strict=True):
                if not (title or body):
                    _blank(record, record.keys() - {"id"})
        return records

    def _further_fields(
        self, scheme: Scheme, texts: Texts, scores: np.ndarray, best: list[int], options: ClassifyOptions
    ) -> Iterator[tuple[str, Iterable[Any]]]:
        if scheme.thresholds is not None:
            yield ("categories", (scheme.names[row].tolist() for row in chosen_categories(scores, scheme.thresholds)))
        if scheme.family:
            yield "parents", scheme.family.above(scores, best)
        if options.min_precision:
            yield "review", (scores.max(axis=1) < self._least_score(options.min_precision)).tolist()
        if options.explain:
            rows = zip(texts["title"], texts["body"], scheme.known[best].tolist(), strict=True)
            yield "explanation", (self._explainer.explain(*row) if row[0] or row[1] else None for row in rows)

    def _least_score(self, precision: float) -> float:
        """The lowest score whose answers were this precise on dev; infinite if none were."""
        if not (steps := self.manifest.scores.get("precision_thresholds")):
            raise InputError(f"{self.name} had no dev rows, so it cannot promise a precision. Train it with more rows.")
        if precision > steps[-1]["precision"] and precision not in self._warned:
            self._warned = {precision}
            log.warning(
                "Dev supports a precision of %s at most, so every row is marked for review", steps[-1]["precision"]
            )
        return next((step["score"] for step in steps if step["precision"] >= precision), math.inf)

    @cached_property
    def _baseline(self) -> "BayesScorer":
        from newszoo.classify.bayes import BASELINE, BayesScorer

        return BayesScorer.open(self.checkpoint.folder / BASELINE)

    @cached_property
    def _explainer(self) -> "Explainer":
        from newszoo.classify.explanation import Explainer

        return Explainer(self.feeder, self.manifest.labels, self._baseline.segmenter, self._open)

    def _evaluate(self, chunks: Iterable[Chunk], options: ClassifyOptions) -> tuple[dict[str, Any], Callable[[], str]]:
        from newszoo.classify.evaluation import Tally
        from newszoo.classify.report import report

        scheme = self.scheme(options)
        names = scheme.names.tolist()
        baseline = self._baseline if scheme is self._own else Mentions(scheme.labels)
        tally = Tally(scheme.labels, scheme.thresholds, baseline)
        labels = LabelSet(self.config.merge_labels, self.config.label_separator, known=names)
        for columns in labelled_chunks(chunks, labels):
            texts = self.feeder.clipped(columns)
            tally.add({**texts, "id": columns["id"]}, columns["category"], scheme.score(texts))
        if unknown := labels.names[len(names) :]:
            if min(map(min, tally.truth)) >= len(names):
                raise InputError(
                    f"The table's categories ({listing(unknown)}) are none of the model's "
                    f"({listing(names)}). Rename them, or check the category column."
                )
            log.warning("The model does not know %s, so those rows count as mistakes", listing(unknown))
            tally.names += unknown
        metrics = tally.metrics()
        if options.min_precision:
            metrics |= {
                "min_precision": options.min_precision,
                **tally.abstention(self._least_score(options.min_precision)),
            }
        return metrics, partial(report, self.name, self.manifest, tally, metrics)


def _blank(record: Record, fields: set[str]) -> None:
    record |= {field: _NO_ANSWER.get(field, []) for field in fields}
