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
        (sources, cosines), assessed, numbers = repeats(texts, times), [], []
        for row, (title, body, time) in enumerate(
            zip(texts["title"][:count], texts["body"], times.tolist(), strict=False)
        ):
            chinese, start = is_chinese(title, body), after_dateline(body)
            lead = body[start : start + LEAD_CHARACTERS * (1 if chinese else 4)]
            timely, fresh = delay(title, body, time, chinese), round(1 - float(cosines[row]), 4)
            repeated = columns["id"][sources[row]] if sources[row] >= 0 else None
            timely |= {
                "score": round(timely["score"] * (0.25 + 0.75 * fresh), 4),
                "freshness": fresh,
                "repeats": repeated,
            }
            weighty, people, money = importance(f"{title}\n{body[start:]}", chinese)
            others = (
                prominence(title, lead, chinese),
                self._proximity(title, lead),
                interest(title, lead),
            )
            assessed.append(dict(zip(FACTORS, (timely, weighty, *others), strict=True)))
            numbers.append(
                (
                    fresh,
                    timely["delay_hours"],
                    min(people, 1e12),
                    min(money, 1e15),
                    len(title),
                    len(columns["body"][row]),
                )
            )
        names = ("freshness", "delay_hours", "people", "sum", "headline_length", "body_length")
        scores = {name: np.array([each[name]["score"] for each in assessed]) for name in FACTORS}
        details = dict(zip(names, np.array(numbers, float).T, strict=True))
        return assessed, scores | details | {"weekday": weekdays(times[:count])}
