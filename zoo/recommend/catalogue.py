"""What is known of each item beside its clicks: when it appeared, its words, its value and its event."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import tzinfo
from functools import cache, cached_property
from typing import Any, Self

import numpy as np
from scipy import sparse

from newszoo.errors import InputError
from newszoo.events.clustering import EVENT, grouped
from newszoo.events.vectors import LEAD, TRADE_WORDS, UNSEEN_ARTICLES
from newszoo.keywords.hashed import SLOTS, hashed_vectors, slot_idf
from newszoo.keywords.rarity import table_idf
from newszoo.predictor import Predictor
from newszoo.recommend.tapes import Tape
from newszoo.tables import dates
from newszoo.tables.roles import joined
from newszoo.tables.rows import Chunk
from newszoo.text.numbered import Numbered
from newszoo.text.words import Segmenter

KEYWORDS = 30
# A new article can join the events of the latest so many.
OPEN_ARTICLES = 2_000
WITHDRAWN = np.inf


@cache
def _valuer() -> Predictor:
    from newszoo.value.predictor import load_value

    return load_value()


def read_published(table: Chunk, zone: tzinfo | None) -> np.ndarray:
    times = dates.local_seconds(table.columns["published"], table.where, zone)
    for row in np.flatnonzero(np.isnan(times)).tolist():
        if given := table.columns["published"][row]:
            raise InputError(f"{table.where(row)}: {given[:40]!r} is not a date. Write it as 2024-01-31 18:30.")
    return times


@dataclass(frozen=True)
class Catalogue:
    """By item. `published`, `value` (0 to 1) and `negative` are NaN where they are not known, and `events` -1."""

    published: np.ndarray
    value: np.ndarray
    negative: np.ndarray
    events: np.ndarray
    keywords: sparse.csr_array
    idf: np.ndarray

    @classmethod
    def empty(cls) -> Self:
        nothing = np.empty(0)
        return cls(nothing, nothing, nothing, np.empty(0, int), sparse.csr_array((0, SLOTS), dtype=np.float32), nothing)

    def grown(self, items: int) -> Self:
        if not (more := items - len(self.published)):
            return self
        published, value, negative = (
            np.append(x, np.full(more, np.nan)) for x in (self.published, self.value, self.negative)
        )
        rows = (self.keywords.data, self.keywords.indices, np.pad(self.keywords.indptr, (0, more), "edge"))
        events, keywords = np.append(self.events, np.full(more, -1)), sparse.csr_array(rows, (items, SLOTS))
        return type(self)(published, value, negative, events, keywords, self.idf)

    def with_articles(
        self, items: np.ndarray, texts: Mapping[str, list[Any]], published: np.ndarray, learns: bool = False
    ) -> Self:
        """`texts` has each title and the `opening` of each body.

        Words are weighed as `events` weighs them, by their rarity among the articles that training `learns` from.
        """
        segmenter = Segmenter(stop_words=TRADE_WORDS)
        words = Numbered.cut(joined(texts), segmenter).keywords(segmenter)
        idf = slot_idf(words, UNSEEN_ARTICLES) if learns else self.idf if len(self.idf) else np.ones(SLOTS, np.float32)
        vectors = hashed_vectors(words, idf, KEYWORDS, table_idf(words.terms or [""]) ** 2, LEAD)
        answers = _valuer().predict(
            [{"title": title, "body": body} for title, body in zip(texts["title"], texts["body"], strict=True)]
        )
        scores, negative = np.array([[each["score"], each["negative"]] for each in answers], float).T
        fields = {"published": published, "value": (scores - 1) / 4, "negative": negative, "events": -1}
        changed: dict[str, Any] = {name: getattr(self, name).copy() for name in fields}
        for name, values in fields.items():
            changed[name][items] = values
        rows = np.arange(len(self.published))
        rows[items] = len(rows) + np.arange(len(items))
        return replace(self, **changed, keywords=sparse.vstack([self.keywords, vectors], "csr")[rows], idf=idf)

    def without(self, items: np.ndarray) -> Self:
        return replace(self, published=np.where(np.isin(np.arange(len(self.value)), items), WITHDRAWN, self.published))

    @cached_property
    def by_date(self) -> Tape:
        items = np.flatnonzero(np.isfinite(self.published))
        return Tape(items * 0, self.published[items].clip(0, 2**32 - 1).astype(np.int64), items, items)

    @cached_property
    def all_events(self) -> np.ndarray:
        """With the articles that have none yet placed. An item with no words is an event of its own."""
        events = np.where(self.events < 0, len(self.events) + np.arange(len(self.events)), self.events)
        worded, is_new = np.flatnonzero(np.diff(self.keywords.indptr)), self.events < 0
        if is_new[worded].any():
            worded = worded[np.argsort(self.published[worded], kind="stable")]
            rows = np.r_[worded[~is_new[worded]][-OPEN_ARTICLES:], worded[is_new[worded]]]
            times = np.where(np.isinf(self.published[rows]), np.nan, self.published[rows])
            groups = grouped(self.keywords[rows], np.ones(len(rows)), times, events[rows], ~is_new[rows], EVENT)
            events[rows] = events[rows[np.unique(groups, return_index=True)[1][groups]]]
        return np.unique(events, return_inverse=True)[1]
