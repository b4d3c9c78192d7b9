"""Classify articles with a checkpoint's ONNX graph."""

import json
import logging
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from operator import itemgetter
from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import Field

from newszoo.checkpoint import Checkpoint
from newszoo.classify.answers import Family, chosen_categories
from newszoo.classify.config import LABELLED, ClassifyConfig
from newszoo.classify.labels import LabelSet, labelled_chunks
from newszoo.errors import InputError, listing
from newszoo.predictor import Options, Predictor, Record, collector_paused
from newszoo.ranking import ranked
from newszoo.runtime import in_parallel
from newszoo.tables.roles import ARTICLES
from newszoo.tables.rows import Chunk
from newszoo.text import codepoints

if TYPE_CHECKING:
    from newszoo.classify.bayes import BayesScorer
    from newszoo.classify.explanation import Explainer

log = logging.getLogger(__name__)
Texts = Mapping[str, Sequence[str]]
# The fields of an empty text's record; all others are empty lists.
_NO_ANSWER = {"category": None, "score": None, "review": True, "explanation": None}


class ClassifyOptions(Options):
    top: int = Field(3, ge=1, description="Categories in each ranking.")
    min_precision: float | None = Field(None, gt=0, le=1, description="Abstain so as to reach this precision.")
    explain: bool = Field(False, description="Add the phrases and features behind each answer.")


class ClassifyPredictor(Predictor):
    schema, labelled_schema, options = ARTICLES, LABELLED, ClassifyOptions

    def __init__(self, checkpoint: Checkpoint) -> None:
        super().__init__(checkpoint)
        assert isinstance(checkpoint.config, ClassifyConfig)
        self.config = checkpoint.config
        self.labels = [label.name for label in self.manifest.labels]
        metadata = self.session.get_modelmeta().custom_metadata_map
        if json.loads(metadata.get("labels", "null")) != self.labels:
            raise checkpoint.damaged("the manifest's labels are not the graph's")
        self._thresholds = np.array(json.loads(metadata["thresholds"])) if "thresholds" in metadata else None
        self._names = np.array(self.labels, dtype=object)
        self._family = Family(self.manifest.labels, exclusive=self._thresholds is None)
        self._warned: set[float] = set()

    def _texts(self, columns: Mapping[str, Sequence[Any]]) -> Texts:
        return {name: codepoints.clip(columns[name], self.config.head, self.config.tail) for name in ("title", "body")}

    def _score(self, texts: Texts) -> np.ndarray:
        batches = list(codepoints.batches(texts, self.config.rows_a_batch(len(self.labels))))
        scores = np.empty((len(texts["title"]), len(self.labels)), np.float32)
        # The n-gram stage waits on memory, so a second thread would cost more CPU time than it saves.
        each = in_parallel if self.config.uses_esim else map
        results = each(lambda rows: self.session.run(None, codepoints.feed(texts, rows))[0], batches)
        for rows, result in zip(batches, results, strict=True):
            scores[rows] = result
        return scores

    def _predict(self, chunk: Chunk, options: ClassifyOptions) -> list[Record]:
        texts = self._texts(chunk.columns)
        scores = self._score(texts)
        best = ranked(scores, options.top)
        shown = np.take_along_axis(scores, best, axis=1).astype(np.float64).round(6)
        pairs = zip(self._names[best].ravel().tolist(), shown.ravel().tolist(), strict=True)
        with collector_paused():
            entries, width = [{"category": name, "score": score} for name, score in pairs], best.shape[1]
            firsts = zip(chunk.columns["id"], entries[::width], range(0, len(entries), width), strict=True)
            records = [
                {"id": own, "category": first["category"], "score": first["score"], "ranking": entries[at : at + width]}
                for own, first, at in firsts
            ]
        for field, values in self._further_fields(texts, scores, best[:, 0].tolist(), options):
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
        self, texts: Texts, scores: np.ndarray, best: list[int], options: ClassifyOptions
    ) -> Iterator[tuple[str, Iterable[Any]]]:
        if self._thresholds is not None:
            yield ("categories", (self._names[row].tolist() for row in chosen_categories(scores, self._thresholds)))
        if self._family:
            yield "parents", self._family.above(scores, best)
        if options.min_precision:
            yield "review", (scores.max(axis=1) < self._least_score(options.min_precision)).tolist()
        if options.explain:
            rows = zip(texts["title"], texts["body"], best, strict=True)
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

        return BayesScorer(self.checkpoint.folder / BASELINE)

    @cached_property
    def _explainer(self) -> "Explainer":
        from newszoo.classify.explanation import Explainer

        return Explainer(self.config, self.manifest.labels, self._baseline.segmenter, self._open)

    def _evaluate(self, chunks: Iterable[Chunk], options: ClassifyOptions) -> tuple[dict[str, Any], Callable[[], str]]:
        from newszoo.classify.evaluation import Tally
        from newszoo.classify.report import report

        tally = Tally(self.manifest.labels, self._thresholds, self._baseline)
        labels = LabelSet(self.config.merge_labels, self.config.label_separator, known=self.labels)
        for columns in labelled_chunks(chunks, labels):
            texts = self._texts(columns)
            tally.add({**texts, "id": columns["id"]}, columns["category"], self._score(texts))
        if unknown := labels.names[len(self.labels) :]:
            if min(map(min, tally.truth)) >= len(self.labels):
                raise InputError(
                    f"The table's categories ({listing(unknown)}) are none of the model's "
                    f"({listing(self.labels)}). Rename them, or check the category column."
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
