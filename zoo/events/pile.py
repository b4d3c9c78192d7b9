"""Articles in one order whatever that of their table, each with its time by the desk's clock."""

import hashlib
import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from newszoo.errors import listing
from newszoo.tables import cells, columns, dates
from newszoo.tables.reader import Data, read_table
from newszoo.tables.roles import ARTICLES, PUBLISHED, Role, Schema
from newszoo.tables.rows import Chunk, TextFilter, refuse_repeated_ids
from newszoo.text.sentences import without_furniture

log = logging.getLogger(__name__)
SOURCE = Role("source", ("outlet", "publisher", "media", "来源", "來源", "媒体", "媒體", "信源"), cells.text)
# What one of each adds to an article's engagement.
ENGAGEMENT = {
    Role("comments", ("comment count", "评论数", "評論數", "评论量")): 1,
    Role("shares", ("reposts", "retweets", "share count", "转发数", "转发量", "分享数")): 1,
    Role("likes", ("like count", "点赞数", "点赞量", "點讚數")): 0.5,
    Role("views", ("reads", "clicks", "pageviews", "阅读数", "阅读量", "浏览量", "点击量")): 0.01,
}
SCHEMA = Schema((*ARTICLES.roles, PUBLISHED, SOURCE, *ENGAGEMENT), ARTICLES.needs)
# Characters kept of a body: more where words are long.
KEPT, KEPT_IF_SPACED = 1_000, 5_000
YEAR = 366 * dates.DAY
FIELDS = ("id", "title", "body", "source", "time", "engagement")


def read_times(table: Chunk, timezone: str | None) -> np.ndarray:
    """NaN where a date is missing, unreadable or absurd. In a dated table those rows are named."""
    times = dates.local_seconds(table.columns["published"], table.where, dates.zone_of(timezone))
    if np.isnan(times).all() and not any(table.columns["published"]):
        return times
    is_absurd = np.zeros(len(times), bool)
    if len(known := times[~np.isnan(times)]):
        # Placeholders and slips of the year lie far outside the bulk of the dates.
        low, middle, high = np.quantile(known, [0.25, 0.5, 0.75], method="nearest")
        reach = 10 * min(middle - low, high - middle) if len(known) < 8 else 10 * (high - low)
        is_absurd = (times < low - max(20 * YEAR, reach)) | (times > middle + max(YEAR, reach))
        is_absurd |= (times == 0) | (times < -70 * YEAR) | (times > 129 * YEAR)
    for rows, what in ((np.isnan(times), "no date that can be read"), (is_absurd, "an absurd date")):
        if count := int(rows.sum()):
            places = listing(table.places[row] for row in np.flatnonzero(rows).tolist())
            log.warning(
                "%s: %d rows have %s, and count as undated: %s %s", table.source, count, what, table.unit, places
            )
    return np.where(is_absurd, np.nan, times)


def opening(body: str) -> str:
    return without_furniture(body[: KEPT_IF_SPACED if body.count(" ", 0, KEPT) > KEPT // 12 else KEPT])


@dataclass(frozen=True)
class Pile:
    """`columns` has the FIELDS. A `time` is in seconds by the local clock, or None."""

    columns: Mapping[str, list[Any]]

    @classmethod
    def read(
        cls,
        data: Data,
        timezone: str | None,
        names: Mapping[str, str] | None,
        ignore: Iterable[str],
        lasting: bool = False,
        whole: bool = False,
    ) -> Self:
        """With `lasting`, a row with no id gets one from its content, as its number means nothing tomorrow.

        Without `whole`, only the opening of each body is kept.
        """
        parts = []
        for chunk in read_table(data, SCHEMA.using(names, ignore)):
            own, numbered = chunk.columns, set(chunk.numbered)
            own["body"] = list(map(without_furniture if whole else opening, own["body"]))
            counts = [np.nan_to_num(columns.counts(chunk, x.name)) * weight for x, weight in ENGAGEMENT.items()]
            own["engagement"], own["numbered"] = (
                np.sum(counts, axis=0).tolist(),
                [row in numbered for row in range(len(chunk))],
            )
            parts.append(chunk)
        table = Chunk.join(TextFilter().rows(parts))
        if not len(table):
            return cls({name: [] for name in FIELDS})
        table.columns["time"] = [time if time == time else None for time in read_times(table, timezone).tolist()]
        pile = cls(table.columns)
        if lasting:
            rows = zip(table.columns["id"], table.columns["numbered"], pile.digests, strict=True)
            table.columns["id"] = [digest if is_numbered else own for own, is_numbered, digest in rows]
        firsts = {pair: row for row, pair in reversed(list(enumerate(zip(pile.keys, pile.digests, strict=True))))}
        if repeats := len(pile) - len(firsts):
            log.warning("%s: skipped %d rows that repeat an earlier one, id and all", table.source, repeats)
        kept = sorted(firsts.values())
        refuse_repeated_ids(
            replace(table, places=[table.places[x] for x in kept]), map(pile.keys.__getitem__, kept), {}
        )
        return pile.take(kept).in_order()

    def __len__(self) -> int:
        return len(self.columns["id"])

    @cached_property
    def keys(self) -> list[str]:
        return list(map(cells.spelled, self.columns["id"]))

    @cached_property
    def times(self) -> np.ndarray:
        return np.array(self.columns["time"], float)

    @cached_property
    def digests(self) -> list[str]:
        """Of the text, the outlet and the day, whatever the spacing."""
        rows = zip(*(self.columns[name] for name in ("title", "body", "source")), self.times // dates.DAY, strict=True)
        texts = (f"{title}\0{body}\0{source}\0{day}" for title, body, source, day in rows)
        return [
            hashlib.blake2b("".join(text.split()).encode(errors="replace"), digest_size=6).hexdigest() for text in texts
        ]

    def take(self, rows: Sequence[int]) -> Self:
        taken = type(self)({name: [self.columns[name][row] for row in rows] for name in FIELDS})
        if "digests" in vars(self):
            vars(taken)["digests"] = [self.digests[row] for row in rows]
        return taken

    def in_order(self) -> Self:
        """By time, with the undated last, and then by text."""
        keys = list(
            zip(
                np.nan_to_num(self.times, nan=np.inf).tolist(),
                *map(self.columns.__getitem__, FIELDS[1:4]),
                self.keys,
                strict=True,
            )
        )
        return self.take(sorted(range(len(self)), key=keys.__getitem__))
