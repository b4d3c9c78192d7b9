"""The five factors of an article, each from 0 to 1 and with its evidence."""

import re
from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import Any

import numpy as np
from onnxruntime import InferenceSession

from newszoo.events.pile import opening
from newszoo.scorer.predictor import Pending, read_by
from newszoo.tables.dates import weekdays
from newszoo.text.hashes import lengths_of
from newszoo.text.sentences import after_dateline
from newszoo.text.words import HAN
from newszoo.value.cues import bad_news_in_english, interest
from newszoo.value.importance import importance
from newszoo.value.places import SAME_COUNTRY, named_places, nearness, own_places
from newszoo.value.prominence import prominence
from newszoo.value.timeliness import delay, repeats

FACTORS = ("timeliness", "importance", "prominence", "proximity", "interest")
NEGATIVE_GRAPH = "negative.onnx"
LEAD_CHARACTERS = 300
_HAN_RUN = re.compile(f"{HAN.pattern}+")
Texts = Mapping[str, list[str]]


def is_chinese(title: str, body: str) -> bool:
    sample = title + body[:100]
    least = 0.15 * len(sample)
    return not sample.isascii() and any(x > least for x in accumulate(len(run[0]) for run in _HAN_RUN.finditer(sample)))


def mention(words: str) -> re.Pattern[str]:
    """Finds these words in any case. In a spaced script they must stand whole, or as a plural."""
    opens, closes = (each.isascii() and each.isalnum() for each in (words[0], words[-1]))
    return re.compile("(?<![a-z0-9])" * opens + re.escape(words) + "(?:e?s)?(?![a-z0-9])" * closes, re.I)


def negative(session: InferenceSession, texts: Texts) -> Pending:
    """The chance that each article reports a crime, an accident, a disaster or a scandal."""
    in_chinese = read_by(session, texts, LEAD_CHARACTERS, 0)

    def result() -> np.ndarray:
        chances = in_chinese()
        for row, (title, body) in enumerate(zip(texts["title"], texts["body"], strict=True)):
            if not is_chinese(title, body):
                chances[row] = bad_news_in_english(title, body[: 4 * LEAD_CHARACTERS])
        return chances

    return result


class Assessor:
    def __init__(self, audience: str | None, interests: Sequence[str]) -> None:
        self._places = own_places(audience or "")
        self._interests = list(filter(None, map(str.strip, interests)))
        self._own = {words: mention(words) for words in (*self._places, *self._interests)}

    def _proximity(self, title: str, lead: str) -> dict[str, Any]:
        text = f"{title}\n{lead}"
        if not self._own:
            return {"score": SAME_COUNTRY, "places": named_places(text)[:8], "interests": []}
        found = [words for words, pattern in self._own.items() if pattern.search(text)]
        places = list(dict.fromkeys([*(x for x in self._places if x in found), *named_places(text)]))
        near = nearness(places, self._places) if self._places else SAME_COUNTRY
        interests = [words for words in self._interests if words in found]
        return {"score": round(1 - (1 - near) * 0.4 ** len(interests), 4), "places": places[:8], "interests": interests}

    def assess(
        self, columns: Mapping[str, list[Any]], times: np.ndarray, count: int
    ) -> tuple[list[dict[str, Any]], dict[str, np.ndarray]]:
        """For the first `count` articles: the factors, and the numbers that a network reads. The rest are context."""
        texts = {"title": columns["title"], "body": list(map(opening, columns["body"]))}
        (sources, cosines), titles, bodies = repeats(texts, times), texts["title"][:count], texts["body"][:count]
        # One factor at a time, so that its tables stay in the processor's cache.
        chinese, reports = list(map(is_chinese, titles, bodies)), [body[after_dateline(body) :] for body in bodies]
        leads = [report[: LEAD_CHARACTERS * (1 if x else 4)] for report, x in zip(reports, chinese, strict=True)]
        timely = list(map(delay, titles, bodies, times.tolist(), chinese))
        for each, source, cosine in zip(timely, sources.tolist(), cosines.tolist(), strict=False):
            fresh, repeated = round(1 - cosine, 4), columns["id"][source] if source >= 0 else None
            each |= {"score": round(each["score"] * (0.25 + 0.75 * fresh), 4), "freshness": fresh, "repeats": repeated}
        weighty, people, money = zip(*map(importance, map("{}\n{}".format, titles, reports), chinese), strict=True)
        near, appeal = list(map(self._proximity, titles, leads)), list(map(interest, titles, leads))
        factors = (timely, weighty, prominence(titles, leads, chinese), near, appeal)
        numbers: dict[str, Any] = {
            name: [x["score"] for x in each] for name, each in zip(FACTORS, factors, strict=True)
        }
        numbers |= {name: [each[name] for each in timely] for name in ("freshness", "delay_hours")}
        numbers |= {"people": np.minimum(people, 1e12), "sum": np.minimum(money, 1e15)}
        numbers |= {"headline_length": lengths_of(titles), "body_length": lengths_of(columns["body"][:count])}
        numbers["weekday"] = weekdays(times[:count])
        assessed = [dict(zip(FACTORS, each, strict=True)) for each in zip(*factors, strict=True)]
        return assessed, {name: np.array(values, float) for name, values in numbers.items()}
