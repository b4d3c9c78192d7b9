"""Posted records, checked and made into the entries of the state store."""

from collections.abc import Iterator
from datetime import tzinfo

import numpy as np

from newszoo.errors import InputError
from newszoo.events.pile import opening
from newszoo.recommend.catalogue import read_published
from newszoo.recommend.clicks import ClickReader
from newszoo.recommend.site import Site, key_of, wall_clock
from newszoo.state import Entry
from newszoo.tables import cells
from newszoo.tables.columns import each_distinct
from newszoo.tables.dates import DAY
from newszoo.tables.rows import Chunk


def _article_ids(table: Chunk) -> dict[int, cells.Name]:
    """Of the rows that have no user."""
    ids, numbered = {}, set(table.numbered)
    for row in (row for row, user in enumerate(table.columns["user"]) if user is None):
        if (own := table.columns["item" if row in numbered else "id"][row]) is None:
            raise InputError(f"{table.where(row)}: a click needs a user and an item, and an article an id.")
        ids[row] = own
    return ids


def added(table: Chunk, site: Site, zone: tzinfo | None) -> Iterator[Entry]:
    """What has no time has just happened. A reader's first click on an item stands, with their latest rating."""
    now, ids = wall_clock(zone), _article_ids(table)
    articles = table.take(list(ids))
    articles.columns["published"] = each_distinct(articles, "published", cells.text)
    times = each_distinct(articles, "time", cells.text)
    articles.columns["published"] = [x or y for x, y in zip(articles.columns["published"], times, strict=True)]
    for row, (own, time) in enumerate(zip(ids.values(), read_published(articles, zone).tolist(), strict=True)):
        texts = {"title": articles.columns["title"][row], "body": opening(articles.columns["body"][row])}
        if not any(texts.values()) and time != time:
            raise InputError(f"{articles.where(row)}: a click needs a user, and an article a text or a date.")
        earlier = site.records.get(key := key_of("article", own), {}).get("published", now)
        yield Entry(key, {"id": own, **texts, "published": time if time == time else earlier})

    is_timed = [bool(cells.folded(x)) if not isinstance(x, list | dict) else True for x in table.columns["time"]]
    for wanted in (True, False):
        part = table.take([row for row, timed in enumerate(is_timed) if timed == wanted and row not in ids])
        clicks = (reader := ClickReader()).read([part], zone, once=False)
        for row in np.flatnonzero(clicks.times > now + DAY)[:1].tolist():
            raise InputError(f"{part.where(row)}: the click lies in the future. Check its time.")
        for user, item, time, rating in zip(*(each.tolist() for each in vars(clicks.once()).values()), strict=True):
            names = {"user": reader.users.names[user], "item": reader.items.names[item]}
            earlier = site.records.get(key := key_of("click", *names.values()), {})
            first = earlier.get("time") or time or now
            yield Entry(key, names | {"time": first, "rating": rating if rating == rating else earlier.get("rating")})


def removed(table: Chunk, site: Site) -> Iterator[Entry]:
    """A row with a user deletes all of that reader's data, and any other withdraws an article."""
    readers = {cells.key(user) for user in table.columns["user"] if user is not None}
    for row, pair in enumerate(zip(table.columns["user"], table.columns["item"], strict=True)):
        if None not in pair:
            raise InputError(
                f"{table.where(row)}: one click cannot be removed. Give only the user, to delete them all."
            )
    yield from (Entry(key_of("article", own), {"id": own}) for own in _article_ids(table).values())
    yield from (Entry(key_of("reader", reader), {"gone": True}) for reader in sorted(readers))
    yield from (
        Entry(key, None) for key, each in site.records.items() if "user" in each and cells.key(each["user"]) in readers
    )
