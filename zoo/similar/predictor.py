"""Find the articles related to a text or to an indexed article, and keep the index up to date."""

import hashlib
import json
import logging
import math
import re
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any
from zipfile import BadZipFile

import numpy as np
from pydantic import Field

from newszoo.checkpoint import Checkpoint
from newszoo.collector import collector_paused
from newszoo.embed.predictor import WordVectors
from newszoo.embed.wordsets import SIMILARITY
from newszoo.errors import InputError, listing
from newszoo.keywords.rarity import Rarity
from newszoo.manifest import GRAPH
from newszoo.predictor import LivePredictor, Options, Record, removed_ids
from newszoo.similar.articles import ARRAYS, NAMES, RARITY, Articles, Describer
from newszoo.similar.config import TRAINING, SimilarConfig
from newszoo.similar.index import Index, Search
from newszoo.similar.intake import Intake
from newszoo.similar.shelf import NEIGHBOURS, Shelf
from newszoo.state import PAGE_ROWS, Entry, Store
from newszoo.tables import cells, dates
from newszoo.tables.roles import ARTICLES, CATEGORY, Role, Schema
from newszoo.tables.rows import Chunk

log = logging.getLogger(__name__)
_RATED = (Role("id1", ("id 1",), cells.name), Role("id2", ("id 2",), cells.name), SIMILARITY)


class SimilarOptions(Options):
    top: int = Field(10, ge=1, le=1_000, description="Articles for each query.")
    alpha: float | None = Field(None, ge=0, le=1, description="The weight of the vectors, in place of the model's.")
    since: str | None = Field(None, description="Only articles published then or later.")
    until: str | None = Field(None, description="Only articles published then or earlier.")
    keep_reprints: bool = Field(False, description="List each reprint as a hit of its own.")


class SimilarPredictor(WordVectors, LivePredictor):
    schema = Schema(ARTICLES.roles, needs=(("title", "body", "id"),))
    labelled_schema = Schema((*ARTICLES.roles, CATEGORY, *_RATED), needs=(("title", "body", "id1"),))
    updated_schema = Schema(TRAINING.roles, (*TRAINING.needs, ("id",)))
    options = SimilarOptions

    def __init__(self, checkpoint: Checkpoint) -> None:
        super().__init__(checkpoint)
        assert isinstance(checkpoint.config, SimilarConfig)
        self.config, files = checkpoint.config, self.manifest.files
        try:
            rarity = Rarity(**json.loads(checkpoint.path(RARITY).read_bytes()))
            base = Shelf(Articles.load(checkpoint.path), checkpoint.path(NEIGHBOURS) if NEIGHBOURS in files else None)
        except (ValueError, KeyError, TypeError, RuntimeError, BadZipFile) as error:
            raise checkpoint.damaged(f"its index cannot be read ({error})") from None
        self.describer = Describer(self.segmenter, self.vectors, rarity, self.config)
        identity = json.dumps([files[GRAPH], files[NAMES], files[ARRAYS], files[RARITY], self.manifest.config])
        self.version = hashlib.sha256(identity.encode()).hexdigest()[:12]
        self._index, self._lock = Index.of(base), threading.Lock()

    def index(self) -> Index:
        """The articles as they stand now."""
        if self.store:
            with self._lock:
                self._index = self._caught_up(self._index, self.store)
        return self._index

    def _caught_up(self, index: Index, store: Store) -> Index:
        keys, parts, renewed, revision = [], [], [], index.revision
        for page in store.changes(revision):
            keys += [entry.key for entry in page]
            records = [entry.record for entry in page if entry.record]
            if stale := [entry for entry in page if entry.record and entry.version != self.version]:
                for old, new in zip(stale, self._entries([entry.record or {} for entry in stale]), strict=True):
                    old.version, old.derived = new.version, new.derived
                    renewed.append(Entry(old.key, None, new.version, new.derived, old.revision))
            parts.append(Articles.unpack(records, [entry.derived or b"" for entry in page if entry.record], self.width))
            revision = page[-1].revision
        if renewed:
            # Only a saving for next time: a store that cannot be written can still be read.
            with suppress(InputError):
                store.keep_derived(renewed)
        return index.changed(keys, parts, revision) if keys else index

    def _entries(self, records: list[Record]) -> Iterable[Entry]:
        for start in range(0, len(records), PAGE_ROWS):
            page = records[start : start + PAGE_ROWS]
            articles = self.describer.describe({name: [record[name] for record in page] for name in page[0]})
            for record, derived in zip(page, articles.packed(), strict=True):
                yield Entry(cells.spelled(record["id"]), record, self.version, derived)

    def _remove(self, store: Store, chunks: Iterable[Chunk]) -> dict[str, int]:
        keys = removed_ids(chunks)
        before = self.index()
        if unknown := [key for key in keys if before.row_of(key) < 0]:
            log.warning("Not in the index: %s", listing(unknown))
        store.write(Entry(key, None) for key in keys)
        return {"removed": len(keys) - len(unknown), "unknown": len(unknown), "articles": self.index().size}

    def _add(self, store: Store, chunks: Iterable[Chunk]) -> dict[str, int]:
        intake, before = Intake(), self.index()
        records = [record for chunk in intake.rows(map(Chunk.with_own_ids, chunks)) for record in chunk.records()]
        for record, time in zip(records, intake.times(), strict=True):
            record["published"] = time
        entries = list(self._entries(records))
        counts = store.add(entries, new=sum(before.row_of(entry.key) < 0 for entry in entries))
        return counts | {"skipped": intake.skipped, "articles": self.index().size}

    def search_of(self, options: SimilarOptions, index: Index) -> Search:
        period = None
        if options.since or options.until:
            period = _bound(options.since, "since", -math.inf), _bound(options.until, "until", math.inf)
            if period[0] >= period[1]:
                raise InputError(f"since ({options.since}) is later than until ({options.until}). Swap them.")
            if np.isnan(index.base.times).all() and np.isnan(index.added.times).all():
                raise InputError(f"{self.name} has no dates to filter by. Train it with a published column.")
        alpha = self.config.alpha if options.alpha is None else options.alpha
        return Search(options.top, alpha, not options.keep_reprints, period)

    def queries(self, chunk: Chunk, index: Index) -> tuple[Articles, np.ndarray]:
        """The rows as articles, and the index row of each that is itself indexed, else -1."""
        queries = self.describer.describe(chunk.columns)
        own = np.array([index.row_of(cells.spelled(key)) for key in chunk.columns["id"]])
        # A number given to a row with no id means an indexed article only if the texts agree too.
        doubtful = np.array([row for row in chunk.numbered if own[row] >= 0], int)
        if len(doubtful):
            own[doubtful[(index.take(own[doubtful]).sketches != queries.sketches[doubtful]).any(axis=1)]] = -1
        by_id = np.flatnonzero((own >= 0) & ~np.array(chunk.has_text()))
        if len(by_id):
            order = np.arange(len(chunk))
            order[by_id] = len(chunk) + np.arange(len(by_id))
            queries = Articles.join([queries, index.take(own[by_id])]).take(order)
        return queries, own

    def _predict(self, chunk: Chunk, options: SimilarOptions) -> list[Record]:
        index = self.index()
        search = self.search_of(options, index)
        queries, own = self.queries(chunk, index)
        with collector_paused():
            found = zip(chunk.columns["id"], index.search(queries, own, search), strict=True)
            records = [{"id": key, "similar": hits, "reason": None} for key, hits in found]
        numbered = set(chunk.numbered)
        for row, (record, has_text) in enumerate(zip(records, chunk.has_text(), strict=True)):
            if record["similar"]:
                continue
            if not has_text and own[row] < 0:
                record["reason"] = "it has no text" + ("" if row in numbered else ", and its id is not indexed")
            elif not queries.vectors[row].any():
                record["reason"] = "it has no known word, stop words aside"
            else:
                record["reason"] = f"no other article {'of that period ' if search.period else ''}matches it"
        return records

    def _steady(self, record: Record) -> Record:
        return {"similar": [{"score": hit["score"]} for hit in record["similar"][:1]]}

    def _evaluate(self, chunks: Iterable[Chunk], options: SimilarOptions) -> tuple[dict[str, Any], Callable[[], str]]:
        from newszoo.similar.evaluation import evaluate

        return evaluate(self, chunks, options)


def _bound(date: str | None, name: str, otherwise: float) -> float:
    """`until` takes in its whole day, or if it has a time of day, that second."""
    if not date:
        return otherwise
    if re.fullmatch(r"\s*(\d{4}(\D\d{1,2})?\D?|[A-Za-z]+\W+\d{4})\s*", date):
        raise InputError(f"{name}: {date!r} has no day. Write it as 2024-01-31.")
    time = float(dates.seconds([date.strip()], lambda _: name, "with a time of day if need be", zones=False)[0])
    return time if name == "since" else time + (1 if time % dates.DAY or ":" in date else dates.DAY)
