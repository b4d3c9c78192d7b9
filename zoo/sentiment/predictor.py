"""Label each text's sentiment."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np
from pydantic import Field, ValidationError

from newszoo import limits
from newszoo.checkpoint import Checkpoint
from newszoo.classify.feeds import Feed, Texts
from newszoo.classify.predictor import ClassifyOptions, ClassifyPredictor
from newszoo.collector import collector_paused
from newszoo.predictor import Options, Record
from newszoo.ranking import ranked
from newszoo.sentiment.config import LABELLED, TEXTS, SentimentConfig
from newszoo.sentiment.feeds import as_text
from newszoo.sentiment.polarity import poles
from newszoo.tables.rows import Chunk


class SentimentOptions(Options):
    top: int | None = Field(None, ge=1, description="Add a ranking of so many labels.")
    explain: bool = Field(False, description="Add the words that decided.")

    @property
    def is_slow(self) -> bool:
        return self.explain

    def counted(self, records: int) -> Iterator[tuple[str, int, int]]:
        yield from super().counted(records)
        yield "records to explain", records * self.explain, limits.REQUEST_EXPLANATIONS


class SentimentPredictor(ClassifyPredictor):
    schema, labelled_schema, options = TEXTS, LABELLED, SentimentOptions
    config: SentimentConfig

    def __init__(self, checkpoint: Checkpoint) -> None:
        super().__init__(checkpoint)
        self._words = None
        if self.config.reads_words:
            from newszoo.sentiment.vocabulary import VOCABULARY, WordList
            from newszoo.sentiment.words import WordScorer

            try:
                words = WordList.model_validate_json(checkpoint.path(VOCABULARY).read_bytes())
            except ValidationError:
                raise checkpoint.damaged(f"{VOCABULARY} cannot be read") from None
            self._words = WordScorer(words, self.session)

    def tabled(self, options: dict[str, Any]) -> dict[str, Any]:
        return options

    def _run(self, feed: Feed) -> np.ndarray:
        return super()._run(as_text(feed))

    def _score(self, texts: Texts) -> np.ndarray:
        return self._words.scores(self._words.words.read(texts["body"])) if self._words else super()._score(texts)

    def _predict(self, chunk: Chunk, options: Any) -> list[Record]:
        texts, names = self.feeder.clipped(chunk.columns), self._own.names
        scores = self._score(texts).astype(np.float64).round(6)
        best = scores.argmax(axis=1)
        with collector_paused():
            rows = zip(chunk.columns["id"], names[best].tolist(), scores.max(axis=1).tolist(), strict=True)
            records = [{"id": own, "label": label, "score": score} for own, label, score in rows]
        if options.top:
            for record, order, row in zip(records, ranked(scores, options.top).tolist(), scores.tolist(), strict=True):
                record["ranking"] = [{"label": names[at], "score": row[at]} for at in order]
        if options.explain:
            for record, text, label in zip(records, texts["body"], best.tolist(), strict=True):
                record["explanation"] = {"phrases": self._phrases(text, label)}
        for record in compress(records, map("".__eq__, texts["body"])):
            record |= {name: [] if name == "ranking" else None for name in record if name != "id"}
        return records

    def _phrases(self, text: str, label: int) -> list[dict[str, Any]]:
        return self._words.phrases(text, label) if self._words else self._explainer.explain("", text, label)["phrases"]

    @cached_property
    def _baseline(self) -> Any:
        from newszoo.sentiment.words import SeedCount

        return SeedCount(self._words.words) if self._words and self.config.preset == "pmi" else super()._baseline

    def _evaluate(self, chunks: Iterable[Chunk], options: Any) -> tuple[dict[str, Any], Callable[[], str]]:
        """A table that names the two poles in its own way, such as 1 and 0, is read in the model's."""
        if own := {pole: name for name, pole in poles(self.labels).items()}:
            chunks = list(chunks)
            theirs = poles(name for chunk in chunks for names in chunk.columns["label"] for name in names)
            for chunk in chunks if theirs and len(own) == len(self.labels) else ():
                chunk.columns["category"] = [[own[theirs[x]] for x in names] for names in chunk.columns["label"]]
        return super()._evaluate(chunks, ClassifyOptions.model_validate({}))
