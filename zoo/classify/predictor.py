"""Classify articles with a checkpoint's ONNX graph."""

import json
import logging
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import Field

from newszoo.checkpoint import Checkpoint
from newszoo.classify.answers import chosen_categories, ranked
from newszoo.classify.config import LABELLED, UNLABELLED, ClassifyConfig
from newszoo.classify.labels import LabelSet
from newszoo.errors import InputError, listing
from newszoo.predictor import Options, Predictor, Record
from newszoo.runtime import in_parallel
from newszoo.tables.rows import Chunk
from newszoo.text import codepoints

if TYPE_CHECKING:
    from newszoo.classify.evaluation import Tally

log = logging.getLogger(__name__)
Texts = Mapping[str, Sequence[str]]


class ClassifyOptions(Options):
    top: int = Field(3, ge=1, description="Categories in each ranking.")


class ClassifyPredictor(Predictor):
    schema, labelled_schema, options = UNLABELLED, LABELLED, ClassifyOptions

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

    def _texts(self, chunk: Chunk) -> Texts:
        return {
            name: codepoints.clip(chunk.columns[name], self.config.head, self.config.tail)
            for name in ("title", "body")
        }

    def _score(self, texts: Texts) -> np.ndarray:
        batches = list(codepoints.batches(texts, self.config.rows_a_batch(len(self.labels))))
        scores = np.empty((len(texts["title"]), len(self.labels)), np.float32)
        results = in_parallel(lambda rows: self.session.run(None, codepoints.feed(texts, rows))[0], batches)
        for rows, result in zip(batches, results, strict=True):
            scores[rows] = result
        return scores

    def _predict(self, chunk: Chunk, options: ClassifyOptions) -> list[Record]:
        texts = self._texts(chunk)
        scores = self._score(texts)
        best = ranked(scores, options.top)
        shown = np.take_along_axis(scores, best, axis=1).astype(np.float64).round(6)
        pairs = zip(self._names[best].ravel().tolist(), shown.ravel().tolist(), strict=True)
        entries, width = [{"category": name, "score": score} for name, score in pairs], best.shape[1]
        records = [
            {"id": own, **entries[at], "ranking": entries[at : at + width]}
            for own, at in zip(chunk.columns["id"], range(0, len(entries), width), strict=True)
        ]
        if self._thresholds is not None:
            for record, chosen in zip(records, chosen_categories(scores, self._thresholds), strict=True):
                record["categories"] = self._names[chosen].tolist()
        for record, title, body in zip(records, texts["title"], texts["body"], strict=True):
            if not (title or body):
                record |= {
                    key: [] if isinstance(value, list) else None
                    for key, value in record.items()
                    if key != "id"
                }
        return records

    def _evaluate(self, chunks: Iterable[Chunk], options: ClassifyOptions) -> dict[str, Any]:
        return self._tally(chunks).metrics()

    def _tally(self, chunks: Iterable[Chunk]) -> "Tally":
        from newszoo.classify.bayes import BASELINE, BayesScorer, NaiveBayes
        from newszoo.classify.evaluation import Tally

        baseline = BayesScorer(
            NaiveBayes.model_validate_json((self.checkpoint.folder / BASELINE).read_bytes())
        )
        tally = Tally(self.manifest.labels, self._thresholds, baseline)
        labels = LabelSet(self.config.merge_labels, self.config.label_separator, known=self.labels)
        skipped = 0
        for chunk in chunks:
            texts, truth = self._texts(chunk), [labels.numbers(names) for names in chunk.columns["category"]]
            labels.refuse_too_many(chunk.source)
            kept = [
                at for at, known in enumerate(truth) if known and (texts["title"][at] or texts["body"][at])
            ]
            skipped += len(chunk) - len(kept)
            if kept:
                texts = {name: [column[at] for at in kept] for name, column in texts.items()}
                tally.add(texts, [truth[at] for at in kept], self._score(texts))
        if not tally.truth:
            raise InputError("No row has both a text and a category. Check the columns (--column ROLE=NAME).")
        if skipped:
            log.warning("Skipped %d rows with no text or no category", skipped)
        if unknown := labels.names[len(self.labels) :]:
            if min(map(min, tally.truth)) >= len(self.labels):
                raise InputError(
                    f"The table's categories ({listing(unknown)}) are none of the model's: {listing(self.labels)}. Rename them."
                )
            log.warning(
                "The model does not know %s, so rows with these categories count as mistakes",
                listing(unknown),
            )
            tally.names += unknown
        return tally
