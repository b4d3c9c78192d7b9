"""A site as it stands: the checkpoint's clicks and articles, and those that have been posted since."""

import hashlib
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import tzinfo
from typing import Any

import numpy as np

from newszoo.recommend.catalogue import Catalogue
from newszoo.recommend.clicks import LAST_TIME, Clicks, Names, offset
from newszoo.recommend.tapes import Found, Log
from newszoo.state import Entry
from newszoo.tables import cells
from newszoo.tables.cells import Name

# Posted clicks are sorted anew with each post until there are so many, and then join the earlier ones.
FRESH_CLICKS = 5_000
Records = dict[str, dict[str, Any]]


def key_of(kind: str, *names: Name) -> str:
    """A removed record leaves its key behind, which must not name the reader."""
    text = "\0".join(map(cells.key, names)).encode(errors="replace")
    return f"{kind} {hashlib.blake2b(text, digest_size=12).hexdigest()}"


def wall_clock(zone: tzinfo | None) -> int:
    return int((now := time.time()) + offset(zone, now))


@dataclass(frozen=True)
class Moment:
    """All that an answer reads. A later post makes a new one."""

    log: Log
    catalogue: Catalogue
    latest: int
    # The times of articles that move the site's clock once they have come.
    due: np.ndarray
    # Readers whose clicks in the checkpoint no longer count as theirs, by `key_of`.
    gone: frozenset[str] = frozenset()
    is_changed: bool = False

    def now(self, zone: tzinfo | None) -> int:
        """Just after the latest click or posted article, so that an old log is answered for as it ended."""
        return 1 + int(self.due[self.due <= wall_clock(zone)].max(initial=self.latest))

    def read_by(self, names: list[Any], readers: np.ndarray, times: np.ndarray) -> Found:
        is_gone = np.array([key_of("reader", name) in self.gone for name in names]) if self.gone and names else False
        owners = [np.where(is_gone, -1, readers), *[readers] * (len(self.log.parts) - 1)]
        return Found.join(
            [part["reader"].before(x, times, 2**40) for part, x in zip(self.log.parts, owners, strict=True)]
        )


class Site:
    """Not for several threads at once. Its names only ever grow, so an earlier moment stays valid."""

    def __init__(self, users: Names, items: Names, clicks: Clicks, catalogue: Catalogue, end: int) -> None:
        self.users, self.items, self.revision, self.records = users, items, 0, Records()
        self.is_timed = bool(clicks.times.any())
        due = np.empty(0) if self.is_timed else catalogue.published[catalogue.published > end]
        self.base = self.moment = Moment(Log().plus(clicks), catalogue, end, due)
        self._start_clicks()

    def _start_clicks(self) -> None:
        self._settled, self._fresh, self._settled_log = Clicks.join([]), Clicks.join([]), self.base.log

    def catch_up(self, entries: Iterable[Entry]) -> None:
        new, is_rewritten = Records(), False
        for entry in entries:
            self.revision = entry.revision
            is_rewritten |= self.records.pop(entry.key, None) is not None and entry.key.startswith("click")
            new.pop(entry.key, None)
            if entry.record:
                self.records[entry.key] = new[entry.key] = entry.record
        if not (new or is_rewritten):
            return
        if is_rewritten:
            self._start_clicks()
        gone = self.moment.gone | {key for key in new if key.startswith("reader")}
        moment = self._with_clicks(_of_kind(self.records if is_rewritten else new, "click"), gone)
        catalogue, due = moment.catalogue, moment.due
        if articles := _of_kind(new, "article"):
            items, is_live = self.items.add([x["id"] for x in articles]), np.array(["title" in x for x in articles])
            catalogue = catalogue.grown(len(self.items)).without(items[~is_live])
            if posted := [each for each in articles if "title" in each]:
                texts = {name: [each[name] for each in posted] for name in ("title", "body")}
                published = np.array([each["published"] for each in posted], float)
                catalogue, due = catalogue.with_articles(items[is_live], texts, published), np.append(due, published)
        self.moment = replace(moment, catalogue=catalogue.grown(len(self.items)), due=due, gone=gone, is_changed=True)

    def _with_clicks(self, records: list[dict[str, Any]], gone: frozenset[str]) -> Moment:
        users, items, times, given = ([x[name] for x in records] for name in ("user", "item", "time", "rating"))
        added = Clicks(self.users.add(users), self.items.add(items), np.array(times, int), np.array(given, np.float32))
        # A later checkpoint will have learnt from clicks that were posted, which must not count twice.
        read = replace(self.base, gone=gone).read_by(users, added.users.astype(int), added.times * 0 + LAST_TIME)
        ratings = added.ratings[read.queries]
        is_same = (read.items == added.items[read.queries]) & (np.isnan(ratings) | (read.values == ratings))
        added = added.take(~np.isin(np.arange(len(added)), read.queries[is_same]))
        self._fresh = Clicks.join([self._fresh, replace(added, times=added.times * self.is_timed)]).once()
        if len(self._fresh) > FRESH_CLICKS:
            self._settled, self._fresh = Clicks.join([self._settled, self._fresh]).once(), Clicks.join([])
            self._settled_log = self.base.log.plus(self._settled)
        latest = max(self.base.latest, *(int(x.times[-1]) for x in (self._settled, self._fresh) if len(x)), 0)
        return replace(self.moment, log=self._settled_log.plus(self._fresh), latest=latest)


def _of_kind(records: Mapping[str, dict[str, Any]], kind: str) -> list[dict[str, Any]]:
    return [record for key, record in records.items() if key.startswith(kind)]
