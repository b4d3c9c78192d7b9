"""Answer for readers, and take in their clicks and new articles."""

import threading
from collections.abc import Callable, Iterable
from dataclasses import fields
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
from pydantic import Field

from newszoo.arrays import load_fields
from newszoo.checkpoint import Checkpoint
from newszoo.collector import collector_paused
from newszoo.errors import InputError
from newszoo.predictor import LivePredictor, Record
from newszoo.recommend import posts
from newszoo.recommend.catalogue import Catalogue
from newszoo.recommend.clicks import LAST_TIME, ClickReader, Clicks, Names
from newszoo.recommend.config import READERS, TRAINING, UPDATES, RecommendConfig
from newszoo.recommend.diffusion import Signs
from newszoo.recommend.lists import REASONS, Controls, Lister, Lists
from newszoo.recommend.signals import Weights
from newszoo.recommend.site import Moment, Site
from newszoo.recommend.tapes import Found
from newszoo.scorer.predictor import ScorerPredictor
from newszoo.state import Store
from newszoo.tables import cells, dates
from newszoo.tables.rows import Chunk

CLICKS, LINKS, CATALOGUE, LISTS = "clicks.npz", "links.npz", "catalogue.npz", "lists.npz"


def load_learnt(path: Callable[[str], Path], data: dict[str, Any]) -> tuple[dict[str, Any], Clicks, Catalogue, Weights]:
    """What training stored. The first part holds the names of the readers and items."""
    stored, links, catalogue = (load_fields(path(name)) for name in (CLICKS, LINKS, CATALOGUE))
    clicks = Clicks(*(stored[each.name] for each in fields(Clicks)))
    counts = links.pop("degrees"), links.pop("likes")
    weights = Weights(Signs(**data["signs"]), links, *counts, data["follows_time"])
    return stored, clicks, Catalogue(**catalogue), weights


class RecommendOptions(Controls):
    at: str | int | None = Field(None, description="The moment to answer for; unset, the latest that the site knows.")
    replay: bool = Field(False, description="For `evaluate`: predict each click from the strictly earlier ones.")
    since: str | int | None = Field(None, description="For a replay: earlier clicks serve only as history.")

    @property
    def reads_whole_table(self) -> bool:
        return True


class RecommendPredictor(ScorerPredictor, LivePredictor):
    removed_schema = UPDATES
    schema, labelled_schema, updated_schema, options = READERS, TRAINING, UPDATES, RecommendOptions

    def __init__(self, checkpoint: Checkpoint) -> None:
        super().__init__(checkpoint)
        assert isinstance(checkpoint.config, RecommendConfig)
        self.config, data, self._lock = checkpoint.config, self.manifest.data, threading.RLock()
        self.zone = dates.zone_of(data["timezone"])
        try:
            stored, self.clicks, catalogue, self.weights = load_learnt(checkpoint.path, data)
            users, items = Names(stored["user_names"]), Names(stored["item_names"])
            self.site = Site(users, items, self.clicks, catalogue, data["end"])
            self._ready = Lists(**load_fields(checkpoint.path(LISTS))) if LISTS in self.manifest.files else None
        except (ValueError, KeyError, TypeError, BadZipFile) as error:
            raise checkpoint.damaged(f"its clicks or links cannot be read ({error})") from None

    def moment(self) -> Moment:
        """The site as it stands now."""
        with self._lock:
            if self.store:
                self.site.catch_up(entry for page in self.store.changes(self.site.revision) for entry in page)
            return self.site.moment

    def time_of(self, given: str | int, name: str) -> int:
        chunk = Chunk({"user": [0], "item": [0], "time": [given]}, name, "value", [1], ("time",))
        return int(ClickReader().read([chunk], self.zone).times[0])

    def now(self, moment: Moment, options: RecommendOptions) -> int:
        """The time to answer for."""
        return moment.now(self.zone) if options.at is None else self.time_of(options.at, "at") + 1

    def lister(self, moment: Moment) -> Lister:
        return Lister(self.weights, moment.log, moment.catalogue, lambda signals: self.scores(self.columns(signals)))

    def lists_for(self, names: list[Any], histories: list[list[cells.Name]], options: RecommendOptions) -> Lists:
        moment = self.moment()
        now = self.now(moment, options)
        readers, times, ready = self.site.users.find(names), np.full(len(names), now), self._ready
        is_plain = now == moment.latest + 1 and not (
            moment.is_changed or options.model_fields_set - {"top"} or any(histories)
        )
        if ready and is_plain and options.top == ready.items.shape[1] and readers.max() < len(ready.items) - 1:
            # The last of the lists that training made is that of a reader whom it did not know.
            return Lists(*(each[readers] for each in ready))

        def read(page: slice) -> Found:
            known = moment.read_by(names[page], readers[page], times[page] * 0 + LAST_TIME)
            items = self.site.items.find(item for history in histories[page] for item in history)
            queries = np.repeat(np.arange(len(times[page])), list(map(len, histories[page])))
            kept = (items >= 0) & (items < len(moment.catalogue.published))
            both = Found.join([known, (queries[kept], items[kept], items[kept] * np.nan, items[kept] * 0 + now - 1)])
            # An item counts once, at its last place.
            lasts = len(both.items) - 1 - np.unique((both.queries << 32 | both.items)[::-1], return_index=True)[1]
            return Found.join([both.where(np.sort(lasts))])

        return self.lister(moment).paged(read, times, options)

    def _predict(self, chunk: Chunk, options: RecommendOptions) -> list[Record]:
        if options.replay or options.since is not None:
            raise InputError("Bad option: replay and since are for `evaluate`.")
        names, histories = chunk.columns["user"], chunk.columns["history"]
        if len(set(map(cells.key, names))) < len(names):
            names, histories = _distinct(names, histories)
        lists, known = self.lists_for(names, histories, options), self.site.items.names
        scores, width = lists.scores.round(6).ravel().tolist(), options.top
        with collector_paused():
            entries = [
                {
                    "item": known[item],
                    "score": score,
                    "why": REASONS[why],
                    "because": known[source] if source >= 0 else None,
                }
                for item, score, why, source in zip(
                    lists.items.ravel().tolist(),
                    scores,
                    lists.reasons.ravel().tolist(),
                    lists.sources.ravel().tolist(),
                    strict=True,
                )
            ]
            rows = zip(names, range(0, len(entries), width), (lists.items >= 0).sum(axis=1).tolist(), strict=True)
            return [{"user": name, "items": entries[at : at + size]} for name, at, size in rows]

    def _steady(self, record: Record) -> Record:
        return {"items": [{"score": each["score"]} for each in record["items"][:1]]}

    def _add(self, store: Store, chunks: Iterable[Chunk]) -> dict[str, int]:
        table = Chunk.join(chunks)
        with self._lock:
            self.moment()
            entries = list(posts.added(table, self.site, self.zone)) if len(table) else []
            distinct = {entry.key: entry for entry in entries}
            return store.add([*distinct.values()], len(distinct.keys() - self.site.records.keys()))

    def _remove(self, store: Store, chunks: Iterable[Chunk]) -> dict[str, int]:
        table = Chunk.join(chunks)
        with self._lock:
            self.moment()
            entries = list(posts.removed(table, self.site)) if len(table) else []
            store.write(entries)
        kinds = [entry.key.partition(" ")[0] for entry in entries]
        return {f"{kind}s_removed": kinds.count(kind) for kind in ("reader", "click", "article")}

    def _evaluate(self, chunks: Iterable[Chunk], options: RecommendOptions) -> tuple[dict[str, Any], Callable[[], str]]:
        from newszoo.recommend.evaluation import evaluate

        return evaluate(self, chunks, options)


def _distinct(names: list[Any], histories: list[list[cells.Name]]) -> tuple[list[Any], list[list[cells.Name]]]:
    """One reader for each user, with all of their histories. A row with no user stays a reader of its own."""
    readers: dict[str | int, tuple[Any, list[cells.Name]]] = {}
    for row, (name, history) in enumerate(zip(names, histories, strict=True)):
        readers.setdefault(row if name is None else cells.key(name), (name, []))[1].extend(history)
    return [name for name, _ in readers.values()], [history for _, history in readers.values()]
