"""How many are affected, how much is at stake, for how long and how widely."""

import math
import re
from collections.abc import Iterator
from typing import Any

from newszoo.text.numerals import SPELT, in_digits
from newszoo.value.lexicon import Lexicon

_MANY = {"万": 1e4, "亿": 1e8, "万亿": 1e12, "thousand": 1e3, "million": 1e6, "billion": 1e9, "trillion": 1e12}
_SPELT = SPELT | {"dozens of": 30, "hundreds of": 300, "thousands of": 3_000}
_COUNT = (
    r"(?<![\d.,第])(?P<count>\d{1,12}(?:,\d{3})*(?:\.\d+)?"
    r"|[一二两三四五六七八九十百千]{1,6})[多余]?(?P<many>万亿|万|亿)?[多余]?"
)
_LATIN = (
    rf"(?<![\w.,])(?P<count>\d{{1,12}}(?:,\d{{3}})*(?:\.\d+)?|{'|'.join(_SPELT)})(?: (?P<many>thousand"
    rf"|[mb]illion|trillion))?"
)
# What one person counts for, by what befell them.
_FATES = {
    1.0: "死亡|遇难|丧生|身亡|罹难|遇害|牺牲|失踪|失联|killed|kills|kill|dead|died|deaths|missing",
    0.25: "受伤|重伤|轻伤|伤亡|被困|中毒|injured|injures|injure|wounded|hurt|trapped",
    0.02: "确诊|感染|住院|infected|sickened",
    0.001: "受灾|转移|疏散|撤离|失业|停电|受影响|受益|惠及|脱贫|evacuated|displaced|affected|laid off",
}
_WEIGHTS = {weight: re.compile(words + {1.0: "|死", 0.25: "|伤"}.get(weight, "")) for weight, words in _FATES.items()}
_FATE = "|".join(_FATES.values())
_TOLLS = {
    True: [
        re.compile(
            rf"{_COUNT}(?:(?:人|[名位例户][^\W\d]{{0,5}}?)(?:已|被|不幸|当场)?(?P<fate>{_FATE})|(?P<short>[死伤]))"
        ),
        re.compile(rf"(?P<fate>{_FATE})(?:人数|群众|病例|人口)?(?:已)?(?:达到?|升至|增至|为|超过)?{_COUNT}[人例名]"),
    ],
    False: [
        re.compile(rf"{_LATIN} (?:\w+ ){{0,3}}?(?P<fate>{_FATE})\b", re.I),
        re.compile(rf"\b(?P<fate>{_FATE}|killing) (?:at least |more than |nearly )?{_LATIN}(?![-\w])", re.I),
    ],
}
_SUMS = {
    True: re.compile(rf"{_COUNT}(?:美元|欧元|英镑|港元|元|人民币)"),
    False: re.compile(rf"[$£€]{_LATIN}"),
}
_SCOPES = {
    0.5: "全球|全世界|各国|全国|worldwide|global|nationwide",
    0.3: "全省|多省|多地|全区|statewide",
    0.15: "全市|citywide",
}
_DURATION = re.compile(
    r"(?:连续|持续|为期|长达)(?:\d+|[一二两三四五六七八九十]+)多?个?多?[天日周月年]|\bfor \w+ (?:days"
    r"|weeks|months|years)"
)
# Each of those patterns is slow, and is tried only on a text that has one of its words.
_MARKS = Lexicon[str | float](
    {
        "toll": f"{_FATE}|死|伤",
        "sum": "元|英镑|人民币|$|£|€",
        "duration": "连续|持续|为期|长达| days| weeks| months| years",
    }
    | _SCOPES,
    any_case=True,
)


def _amounts(pattern: re.Pattern[str], text: str) -> Iterator[tuple[float, re.Match[str]]]:
    for found in pattern.finditer(text):
        count = found["count"].lower().replace(",", "")
        yield (_SPELT.get(count) or float(in_digits(count))) * _MANY.get((found["many"] or "").lower(), 1), found


def importance(text: str, is_chinese: bool) -> tuple[dict[str, Any], float, float]:
    """The factor with its evidence, the weighted number of people, and the largest sum."""
    # A scope with a capital, as in Global Crossing, is mostly part of a name.
    marks = {kind: word for word, kind in reversed(_MARKS.find(text)) if kind not in _SCOPES or word == word.lower()}
    people, toll = 0.0, None
    tolls = _TOLLS[is_chinese] if "toll" in marks else ()
    for count, found in (each for pattern in tolls for each in _amounts(pattern, text)):
        fate = (found["fate"] or found["short"]).lower()
        if (count := count * next(weight for weight, words in _WEIGHTS.items() if words.match(fate))) > people:
            people, toll = count, found[0]
    sums = _amounts(_SUMS[is_chinese], text) if "sum" in marks else ()
    money, sum_ = max(((count, found[0]) for count, found in sums), default=(0, None))
    breadth = max(_SCOPES.keys() & marks.keys(), default=0)
    scope, duration = marks.get(breadth), _DURATION.search(text) if "duration" in marks else None
    # Three dead give 0.5 and a hundred 0.87; a hundred million yuan 0.3 and a million million 0.7.
    parts = (0.25 * math.log10(people) + 0.37 if people else 0, 0.1 * math.log10(money + 1) - 0.5, breadth * 0.6)
    score = 1 - math.prod(1 - min(max(part, 0), 0.95) for part in parts) * (0.9 if duration else 1)
    evidence = {"toll": toll, "sum": sum_, "scope": scope, "duration": duration and duration[0]}
    return {"score": round(score, 4), **evidence}, people, money
