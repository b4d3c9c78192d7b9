"""Score a recommender on clicks that it has not seen: all at once, or replayed in time."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from newszoo.errors import InputError
from newszoo.recommend.clicks import LAST_TIME, ClickReader, Clicks, Names
from newszoo.recommend.lists import Controls, Lister
from newszoo.recommend.measures import TOP, list_metrics
from newszoo.recommend.report import report
from newszoo.recommend.site import Moment
from newszoo.recommend.tapes import Found
from newszoo.tables.rows import Chunk

if TYPE_CHECKING:
    from newszoo.recommend.predictor import RecommendOptions, RecommendPredictor


def unseen(model: "RecommendPredictor", chunks: Iterable[Chunk]) -> tuple[Moment, Clicks, list[Any]]:
    """The site, with room for the table's items; the clicks that it lacks; and every reader's name."""
    moment = model.moment()
    reader = ClickReader(Names(model.site.users.names), Names(model.site.items.names))
    clicks = reader.read(chunks, model.zone)
    readers = np.unique(clicks.users).astype(np.int64)
    read = moment.log.before("reader", readers, readers * 0 + LAST_TIME)
    clicks = clicks.take(~np.isin(clicks.pairs, readers[read.queries] << 32 | read.items))
    return replace(moment, catalogue=moment.catalogue.grown(len(reader.items))), clicks, reader.users.names


def replayed(model: "RecommendPredictor", moment: Moment, clicks: Clicks) -> Moment:
    if not (model.site.is_timed and clicks.times.all()):
        raise InputError("A replay needs times, in the table and in the model's own clicks. Leave out --replay.")
    return replace(moment, log=moment.log.plus(clicks))


def evaluate(
    model: "RecommendPredictor", chunks: Iterable[Chunk], options: "RecommendOptions"
) -> tuple[dict[str, Any], Callable[[], str]]:
    moment, clicks, names = unseen(model, chunks)
    wanted, before = clicks.take(clicks.liked(model.weights.signs.liked_from)), moment
    if options.replay:
        # Training's weights know all up to its last click.
        since = max(model.site.base.latest + 1, 0 if options.since is None else model.time_of(options.since, "since"))
        moment, wanted = replayed(model, moment, clicks), wanted.take(wanted.times >= since)
    if not len(wanted):
        raise InputError(
            f"The table has no like that {'comes after' if options.replay else 'is not among'} the model's clicks."
        )
    readers, owners = np.unique(wanted.users.astype(np.int64), return_inverse=True)
    times = np.full(len(readers), model.now(before, options))
    if options.replay:
        readers, owners, times = wanted.users.astype(np.int64), np.arange(len(wanted)), wanted.times

    def read(page: slice) -> Found:
        return moment.read_by([names[at] for at in readers[page]], readers[page], times[page])

    def measured(items: np.ndarray) -> dict[str, float]:
        metrics = list_metrics(items, owners, wanted.items, len(moment.catalogue.published))
        hits = (items[:, :TOP] == wanted.items[:, None]).any(axis=1).mean() if options.replay else None
        return metrics if hits is None else {f"hit_rate_at_{TOP}": float(hits)} | metrics

    # The baseline has the latest clicks to choose from whatever the preset, and nothing personal.
    weights = replace(model.weights, links={}, follows_time=options.replay)
    name, signal = (
        ("most clicked in the last hour", "share_of_hour") if options.replay else ("most clicked", "popularity")
    )
    plain = Lister(weights, moment.log, moment.catalogue, lambda signals: signals[signal] + signals["popularity"] / 1e4)
    baseline = plain.paged(read, times, Controls.model_validate({"top": options.top, "fresh": 0}))
    metrics = {
        "rows": len(wanted),
        "readers": len(set(readers.tolist())),
        **measured(model.lister(moment).paged(read, times, options).items),
        "baseline": {"name": name, **measured(baseline.items)},
    }
    return metrics, partial(report, model, metrics, wanted)
