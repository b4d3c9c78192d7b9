"""How long after the fact an article appears, and whether an earlier one has told it already."""

from collections.abc import Mapping
from datetime import date, timedelta
from itertools import chain, tee
from typing import Any

import numpy as np

from newszoo.events.vectors import Described, neighbours
from newszoo.tables.dates import DAY
from newszoo.text.sentences import after_dateline
from newszoo.value.times import RECENTLY, time_phrases

HALF_LIFE_HOURS, RECENT_HOURS, UNKNOWN = 48, 72, 0.4
# From this cosine on an article repeats another.
REPEATS_FROM, COMPARED_WORDS = 0.6, 40
LEAD_CHARACTERS, EPOCH = 300, date(1970, 1, 1)


def delay(title: str, body: str, published: float, is_chinese: bool) -> dict[str, Any]:
    """By the lead's first phrase that names a day, then the headline's; a dateline only tells when the story was filed.

    `published` is in seconds. With NaN, only a phrase such as "yesterday" gives a delay.
    """
    is_dated, start = published == published, after_dateline(body)
    today = EPOCH + timedelta(published // DAY if is_dated else 0)
    lead, again = tee(time_phrases(body[: start + LEAD_CHARACTERS * (1 if is_chinese else 3)], today, is_chinese))
    for phrase in chain((each for each in lead if each.start >= start), time_phrases(title, today, is_chinese), again):
        if phrase.day and (is_dated or phrase.is_relative):
            hours, time = 24.0 * (today - phrase.day).days, phrase.day.isoformat()
            if phrase.hour is not None:
                time += f"T{int(phrase.hour) % 24:02}:{round(phrase.hour % 1 * 60):02}"
                hours += published % DAY / 3_600 - phrase.hour if is_dated and published % DAY else 0
            return _timely(phrase.text, time if is_dated else None, round(hours, 1))
        if phrase.text.lower() in RECENTLY:
            return _timely(phrase.text, None, RECENT_HOURS)
    return _timely(None, None, None)


def _timely(phrase: str | None, time: str | None, hours: float | None) -> dict[str, Any]:
    """What is still to come has a negative delay, and is the more timely the nearer it is."""
    score = UNKNOWN if hours is None else 0.5 ** (abs(hours) / HALF_LIFE_HOURS)
    return {"score": score, "phrase": phrase, "time": time, "delay_hours": hours}


def repeats(columns: Mapping[str, list[str]], times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each article the earlier one that is most like it, or -1, and their cosine. Undated ones have no order."""
    sources, cosines = np.full(len(times), -1), np.zeros(len(times))
    order = np.argsort(times, kind="stable")[: np.count_nonzero(~np.isnan(times))]
    if len(order) > 1:
        texts = {name: [columns[name][row] for row in order.tolist()] for name in ("title", "body")}
        earlier, later, alike = neighbours(Described.of(texts, COMPARED_WORDS, by_corpus=False).vectors, REPEATS_FROM)
        best = np.lexsort((-earlier, alike.round(3)))
        sources[order[later[best]]], cosines[order[later[best]]] = order[earlier[best]], alike[best].clip(max=1)
    return sources, cosines
