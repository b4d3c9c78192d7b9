"""The daily brief: what an editor is to know of each of the hottest stories."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Any, Literal

import numpy as np
from pydantic import Field

import newszoo
from newszoo.errors import InputError
from newszoo.events.brief_page import render
from newszoo.events.description import cooling, warmth
from newszoo.events.finding import EventOptions, Grouping, group_articles
from newszoo.events.outlook import alarm_levels, bands, days_of
from newszoo.predictor import Predictor, Record
from newszoo.tables.dates import DAY, iso
from newszoo.tables.inputs import Names
from newszoo.tables.reader import Data
from newszoo.value.factors import is_chinese
from newszoo.value.predictor import load_value

CLASSIFIER = "news-zh"
CHARTED_DAYS, HISTORY_DAYS = 45, 120
# The latest so many articles of a story give its category and its value.
READ_ARTICLES, WEIGHTIEST = 30, 3
Model = str | os.PathLike[str]


class BriefOptions(EventOptions):
    level: Literal["event", "story"] = Field("story", description="One incident, or a running story.")
    top: int = Field(10, ge=1, le=200, description="Stories on the page.")
    audience: str | None = Field(None, max_length=200, description="The readers' place.")
    interests: Names | None = Field(None, max_length=100, description="Words for what they care about.")
    language: Literal["zh", "en"] | None = Field(None, description="Of the page's own words; unset, the articles'.")


def brief(
    data: Data,
    *,
    state: Model | None = None,
    classifier: Model | None = None,
    value: Model | None = None,
    columns: Mapping[str, str] | None = None,
    ignore: Iterable[str] = (),
    **options: Any,
) -> str:
    """One HTML page. `classifier` and `value` name a desk's own models, and the options are `BriefOptions`."""
    chosen, valuer = BriefOptions.checked(options, "brief"), load_value(value)
    sorter = newszoo.load(classifier or CLASSIFIER)
    if sorter.manifest.task != "classify":
        raise InputError(f"{sorter.name} is a model for {sorter.manifest.task}. Give --classifier a classifier.")
    if (found := group_articles(data, chosen, state, columns, ignore)) is None:
        raise InputError("No row has a text. Check the columns (--column ROLE=NAME).")
    pile, top = found.pile, list(islice(found.records(chosen.level), chosen.top))
    sample = range(0, len(pile), len(pile) // 200 + 1)
    in_chinese = 2 * sum(is_chinese(pile.columns["title"][x], pile.columns["body"][x]) for x in sample) >= len(sample)
    for rows, story in top:
        story |= _assessment(found, rows, sorter if classifier or in_chinese else None, valuer, chosen)
    facts: Record = {"articles": len(pile), "groups": len(set(found.names[chosen.level])), "level": chosen.level}
    if not np.isnan(pile.times).all():
        facts |= _add_outlook(found, top)
    return render([story for _, story in top], facts, chosen.language or ("zh" if in_chinese else "en"))


def _assessment(
    found: Grouping, rows: np.ndarray, sorter: Predictor | None, valuer: Predictor, options: BriefOptions
) -> Record:
    """A story is worth what its weightiest recent reports are."""
    pile = found.pile
    own = [row for row in rows.tolist() if found.originals[row] == row] or rows.tolist()
    own = sorted(own, key=lambda row: np.nan_to_num(pile.times[row], nan=-np.inf))[-READ_ARTICLES:]
    texts = [{"title": pile.columns["title"][row], "body": pile.columns["body"][row]} for row in own]
    dated = [text | {"published": iso(pile.times[row])} for text, row in zip(texts, own, strict=True)]
    values = valuer.predict(dated, audience=options.audience, interests=options.interests)
    best = sorted(values, key=lambda each: -each["score"])[:WEIGHTIEST]
    votes = Counter[Any]()
    for answer in sorter.predict(texts) if sorter else ():
        votes.update({each["category"]: each["score"] for each in answer["ranking"]})
    return {
        "category": votes.most_common(1)[0][0] if votes else None,
        "value": float(np.mean([each["score"] for each in best])),
        "scale": valuer.manifest.data.get("grades", (0, 1))[1],
        "factors": best[0]["factors"],
        "negative": float(np.mean([each["negative"] for each in values])),
    }


def _add_outlook(found: Grouping, top: list[tuple[np.ndarray, Record]]) -> Record:
    """Give each story its daily counts and heat, and tomorrow's range. Returns the facts of the period."""
    (first, days), warm = days_of(found.pile, "A curve"), warmth(found.pile, found.originals)
    span = int(days.max()) + 1
    start = max(0, span - HISTORY_DAYS)

    def daily(rows: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
        rows = rows[days[rows] >= start]
        return np.bincount(days[rows] - start, None if weights is None else weights[rows], span - start)

    counts, totals = np.array([daily(rows) for rows, _ in top]), daily(np.arange(len(days)))
    ranges = bands(first + start, np.where(totals > 0, counts, np.nan))
    for (rows, story), own, band in zip(top, counts, ranges, strict=True):
        heat = np.convolve(daily(rows, warm), cooling(np.arange(len(own))))[: len(own)]
        story |= {
            "counts": own[-CHARTED_DAYS:].tolist(),
            "curve": heat[-CHARTED_DAYS:].tolist(),
            "tomorrow": None if np.isnan(band[-1, 1]) else band[-1].astype(int).tolist(),
            "is_rising": bool(own[-1] >= alarm_levels(band[-2])),
        }
    shown = [iso((first + day) * DAY) for day in range(max(0, span - CHARTED_DAYS), span)]
    return {"first": iso(first * DAY), "days": shown, "today": int(totals[-1]), "undated": int((days < 0).sum())}
