"""Score comments, rank them under their articles, and sum up each article's mood."""

import logging
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any
from zipfile import BadZipFile

import numpy as np
from pydantic import Field, PrivateAttr

from newszoo.arrays import load_fields
from newszoo.checkpoint import Checkpoint
from newszoo.collector import collector_paused
from newszoo.comments.articles import FILE, NEEDS_ID, Articles
from newszoo.comments.config import ARTICLES, COMMENTS, TRAINING, CommentsConfig
from newszoo.comments.factors import MOOD, Factors, Mood
from newszoo.comments.threads import summary, threads
from newszoo.comments.truth import marks, useful, usefulness_metrics
from newszoo.errors import InputError
from newszoo.metrics import roc_auc
from newszoo.predictor import Record
from newszoo.scorer.predictor import ArticleOptions, ScorerPredictor
from newszoo.tables import cells
from newszoo.tables.reader import Data, read_table
from newszoo.tables.rows import Chunk

log = logging.getLogger(__name__)


class CommentsOptions(ArticleOptions):
    articles: list[Any] | None = Field(None, description="Further articles: id, title, body and published.")
    rank: bool = Field(False, description="Add each comment's place under its article.")
    by_article: bool = Field(False, description="One record for each article: its mood and its best comments.")
    top: int = Field(3, ge=1, description="Best comments of each article.")
    explain: bool = Field(False, description="Add the factors.")
    _tables: list[Articles] | None = PrivateAttr(None)

    @property
    def reads_whole_table(self) -> bool:
        return self.rank or self.by_article


class CommentsPredictor(ScorerPredictor):
    schema, labelled_schema, options = COMMENTS, TRAINING, CommentsOptions

    def __init__(self, checkpoint: Checkpoint) -> None:
        super().__init__(checkpoint)
        assert isinstance(checkpoint.config, CommentsConfig)
        self.config = checkpoint.config
        try:
            self.factors = Factors(Mood.model_validate_json(checkpoint.path(MOOD).read_bytes()))
            self.articles = Articles(**load_fields(checkpoint.path(FILE))) if FILE in self.manifest.files else None
        except (ValueError, KeyError, TypeError, BadZipFile) as error:
            raise checkpoint.damaged(f"its words or articles cannot be read ({error})") from None

    def stream(self, data: Data, **options: Any) -> Iterator[Record]:
        return self._counting(super().stream(data, **options))

    def _counting(self, records: Iterable[Record]) -> Iterator[Record]:
        unknown = 0
        for record in records:
            if not record["article_known"] and record["article_id"] is not None:
                unknown += record.get("comments", 1)
            yield record
        if unknown and self.articles:
            log.warning("%d comments have an unknown article, and were scored without it. Add --articles FILE", unknown)

    def _joins(self, chunk: Chunk) -> bool:
        return True

    def tabled(self, options: dict[str, Any]) -> dict[str, Any]:
        if options.get("articles") is None:
            return options
        table = Chunk.join(read_table(options["articles"], ARTICLES))
        return options | {"articles": table.with_own_ids(NEEDS_ID).records()}

    def _tables(self, options: CommentsOptions) -> list[Articles]:
        """An article with no date is taken to be later than all that training knew."""
        if options._tables is None:
            tables = [self.articles] if self.articles else []
            if options.articles and self.articles:
                table = Chunk.join(read_table(options.articles, ARTICLES))
                given = Articles.read(table, self.factors.segmenter, self.articles.idf)
                tables.insert(0, given.expecting(self.articles, self.config.neighbours, undated=np.inf))
            elif options.articles:
                log.warning("%s was trained with no articles, and does not use these", self.name)
            options._tables = tables
        return options._tables

    def _factors(self, chunk: Chunk, options: CommentsOptions) -> dict[str, np.ndarray]:
        texts = chunk.columns["text"]
        wording = self.wording({"title": [""] * len(texts), "body": texts})
        return self.factors.of(texts, chunk.columns["article_id"], self._tables(options)) | {"wording": wording()}

    def _predict(self, chunk: Chunk, options: CommentsOptions) -> list[Record]:
        factors, columns = self._factors(chunk, options), chunk.columns
        known = ~np.isnan(factors["cosine_to_article"])
        numbers = (self.scores(self.columns(factors)).round(6), factors["sentiment"].round(4), known)
        rows = zip(columns["id"], columns["article_id"], columns["text"], *(x.tolist() for x in numbers), strict=True)
        with collector_paused():
            records = [
                {
                    "id": own,
                    "article_id": article,
                    "score": score if text else None,
                    "sentiment": mood if text else None,
                    "article_known": is_known,
                }
                for own, article, text, score, mood, is_known in rows
            ]
        if options.by_article:
            return [summary(*thread, options.top) for thread in threads(records)]
        if options.rank:
            places = {id(each): at for _, ranked in threads(records) for at, each in enumerate(ranked, 1)}
            for record in records:
                record["rank"] = places.get(id(record))
        if options.explain:
            for record, row in zip(records, self.columns(factors).round(4).tolist(), strict=True):
                record["factors"] = {x.name: y if y == y else None for x, y in zip(self.inputs, row, strict=True)}
        return records

    def _evaluate(self, chunks: Iterable[Chunk], options: CommentsOptions) -> tuple[dict[str, Any], Callable[[], str]]:
        table = Chunk.join(chunks)
        if not len(table):
            raise InputError("There are no rows to score.")
        role = self.manifest.data["learnt_from"]
        role = role if role in table.given else "votes" if role == "label" else "label"
        values = marks(table, role)
        kept = ~np.isnan(values)
        least = self.manifest.data["useful_from"] if role == self.manifest.data["learnt_from"] else 1
        truth = useful(values[kept], least, role, table.source)
        factors = {name: each[kept] for name, each in self._factors(table, options).items()}
        columns, articles = self.columns(factors), np.array(list(map(cells.spelled, table.columns["article_id"])))[kept]
        metrics = usefulness_metrics(self.scores(columns), truth, factors["words"], articles) | {
            "skipped_rows": int(sum(~kept)),
            "rows_with_unknown_article": int(np.isnan(factors["cosine_to_article"]).sum()),
            "factors": self.importance(columns, lambda scores: roc_auc(scores, truth) or 0),
        }
        on_scores = "At equal length, only comments in the same tenth by length are compared."
        return metrics, partial(self._report, metrics, on_scores, "ROC-AUC")
