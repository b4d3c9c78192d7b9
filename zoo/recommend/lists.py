"""From scored candidates to each reader's list, with the editors' controls and a reason for every item."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from pydantic import Field

from newszoo.errors import InputError
from newszoo.predictor import Options
from newszoo.recommend.catalogue import Catalogue
from newszoo.recommend.signals import HOUR, Signals, Weights
from newszoo.recommend.tapes import Found, Log

REASONS = ("popular", "hot", "new", "read next", "read together", "similar content")
POPULAR, HOT, NEW, NEXT, TOGETHER, CONTENT = range(len(REASONS))
# An article is untried in its first hour, until it has so many clicks.
UNTRIED_BELOW = 5
PAGE_READERS = 256
Score = Callable[[Mapping[str, np.ndarray]], np.ndarray]


class Controls(Options):
    top: int = Field(10, ge=1, le=200, description="Items in each list.")
    value_weight: float = Field(0, ge=0, le=1, description="The weight of news value beside the reader's interest.")
    max_negative: float = Field(1, ge=0, le=1, description="The largest share of negative stories in a list.")
    per_event: int | None = Field(None, ge=1, description="The most items of one event in a list.")
    fresh: int = Field(1, ge=0, description="Places kept for articles of the last hour that few have seen.")

    @property
    def edits(self) -> bool:
        return self.value_weight > 0 or self.max_negative < 1 or self.per_event is not None


class Lists(NamedTuple):
    """[readers, top] each. A place that is empty has the item -1, and `sources` is what each reason refers to."""

    items: np.ndarray
    scores: np.ndarray
    reasons: np.ndarray
    sources: np.ndarray


@dataclass(frozen=True)
class Lister:
    weights: Weights
    log: Log
    catalogue: Catalogue
    score: Score

    def paged(self, read: Callable[[slice], Found], times: np.ndarray, controls: Controls) -> Lists:
        """`read` gives what the readers of a page have read."""
        pages = [slice(start, start + PAGE_READERS) for start in range(0, len(times), PAGE_READERS)]
        return Lists(*map(np.vstack, zip(*(self._lists(read(x), times[x], controls) for x in pages), strict=True)))

    def _lists(self, read: Found, times: np.ndarray, controls: Controls) -> Lists:
        """A control can rule out many candidates, so under one there are more."""
        if controls.edits and np.isnan(self.catalogue.value).all():
            raise InputError("The editors' controls need the articles' texts. Train with --articles, or post some.")
        signals = Signals(
            self.weights, self.log, self.catalogue, read, times, controls.top * (5 if controls.edits else 1)
        )
        scores = self.score(signals.columns) if len(signals.items) else np.empty(0)
        if controls.value_weight:
            value = np.nan_to_num(self.catalogue.value[signals.items], nan=np.nanmean(self.catalogue.value))
            scores = (1 - controls.value_weight) * signals.of_best(scores) + controls.value_weight * value
        ages = times[signals.queries] - self.catalogue.published[signals.items]
        is_untried = (ages <= HOUR) & (signals.columns["clicks"] < UNTRIED_BELOW)
        rows = self._chosen(signals, scores, is_untried, len(times), controls)
        filled, lists = rows >= 0, Lists(*(np.full(rows.shape, -1, kind) for kind in (int, float, int, int)))
        found = (signals.items[rows[filled]], scores[rows[filled]], *self._reasons(signals, rows[filled], is_untried))
        for whole, values in zip(lists, found, strict=True):
            whole[filled] = values
        return lists

    def _chosen(
        self, signals: Signals, scores: np.ndarray, is_untried: np.ndarray, count: int, controls: Controls
    ) -> np.ndarray:
        rows = best_of_each(signals.queries, scores, count, controls.top)
        kept = min(controls.fresh, controls.top // 2)
        if not (controls.edits or (kept and is_untried.any())):
            return rows
        events = self.catalogue.all_events[signals.items].tolist() if controls.per_event else range(len(scores))
        is_negative, order = (
            (self.catalogue.negative[signals.items] >= 0.5).tolist(),
            np.lexsort((-scores, signals.queries)),
        )
        for query, (start, stop) in enumerate(pairwise(np.searchsorted(signals.queries, np.arange(count + 1)))):
            ranked, taken, negatives, chosen = order[start:stop], Counter[int](), 0, list[int]()
            for row in dict.fromkeys([*ranked[is_untried[ranked]][:kept].tolist(), *ranked.tolist()]):
                is_capped = is_negative[row] and negatives + 1 > controls.max_negative * controls.top + 1e-9
                if len(chosen) < controls.top and not is_capped and taken[events[row]] < (controls.per_event or 1):
                    chosen, negatives = [*chosen, row], negatives + is_negative[row]
                    taken[events[row]] += 1
            chosen.sort(key=lambda row: -scores[row])
            # The share holds for a short list too.
            while negatives > controls.max_negative * len(chosen) + 1e-9:
                chosen.remove(next(row for row in reversed(chosen) if is_negative[row]))
                negatives -= 1
            rows[query] = chosen + [-1] * (controls.top - len(chosen))
        return rows

    def _reasons(self, signals: Signals, rows: np.ndarray, is_untried: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The signal on which an item stands highest among the reader's candidates. A personal one wins a near tie."""
        linked, columns, queries = next(iter(self.weights.links), ""), signals.columns, signals.queries
        speaking = {POPULAR: "popularity", HOT: "hot", NEXT: "next", TOGETHER: linked, CONTENT: "content"}
        standing = np.zeros((len(REASONS), len(rows)))
        for reason, name in ((reason, name) for reason, name in speaking.items() if name in columns):
            shares = signals.of_best(columns[name], 0.2 if reason == CONTENT else 1e-9)
            standing[reason] = shares[rows] * {POPULAR: 0.3, HOT: 0.6}.get(reason, 1)
        standing[NEW] = 2 * is_untried[rows] + 1e-9 * (columns["clicks"][rows] == 0)
        reasons, sources, last = (
            standing.argmax(axis=0),
            np.full(len(rows), -1),
            signals.read.where(signals.read.back == 0),
        )
        sources[reasons == NEXT] = last.items[np.searchsorted(last.queries, queries[rows[reasons == NEXT]])]
        sources[reasons == CONTENT] = signals.most_alike[rows[reasons == CONTENT]]
        sources[reasons == TOGETHER] = signals.strongest_source(rows[reasons == TOGETHER], linked)
        return reasons, sources


def best_of_each(queries: np.ndarray, scores: np.ndarray, count: int, top: int) -> np.ndarray:
    """[count, top]: each query's best candidates, or -1. `queries` is sorted."""
    order, rows = np.lexsort((-scores, queries)), np.full((count, top), -1)
    places = np.arange(len(queries)) - np.searchsorted(queries, queries)
    rows[queries[places < top], places[places < top]] = order[places < top]
    return rows
