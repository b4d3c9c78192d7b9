"""Find time phrases in Chinese and English, and resolve them against the day of publication."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta
from functools import lru_cache
from typing import NamedTuple

from newszoo.text.numerals import NUMERALS, SPELT, in_digits

_N = r"(?:\d{1,2}|[零一二两三四五六七八九十]{1,3})"
_DAYS_AWAY = {"今": 0, "昨": -1, "前": -2, "大前": -3, "明": 1, "后": 2}
_DAYS_AWAY |= {"today": 0, "tonight": 0, "this": 0, "yesterday": -1, "last": -1, "tomorrow": 1}
_YEARS_AWAY = {"今": 0, "本": 0, "去": -1, "上": -1, "上个": -1, "前": -2, "明": 1, "下": 1, "下个": 1, "这": 0}
# Each part of a day, with its usual hour.
_PARTS = {"凌晨": 3, "清晨": 6, "早晨": 7, "早上": 7, "上午": 10, "中午": 12, "午后": 14, "下午": 15, "傍晚": 18}
_PARTS |= {
    "晚上": 20,
    "晚间": 20,
    "夜晚": 21,
    "夜间": 22,
    "夜里": 22,
    "深夜": 23,
    "午夜": 23,
    "晚": 20,
    "夜": 22,
    "早": 7,
    "晨": 6,
}
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = (
    "Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|Sep(?:t|tember)?"
    "|(?:Oct|Nov|Dec)(?:ober|ember)?"
)
RECENTLY = ("近日", "日前", "近期", "最近", "连日来", "前几天", "前不久", "recently", "last week", "this week")
_VAGUE = "目前(?:为止)?|当时|随后|此前|此后|刚刚|迄今|事发时"

_CHINESE = re.compile(
    rf"""(?=[\d{NUMERALS}几半截北当今昨前大明后次翌去本上下这周星凌清早中午傍晚夜深目随此刚迄事近日最连])
    (?:截[至止]到?)?(?:(?:北京|当地)时间)?
    (?:(?P<vague>{_VAGUE}|{"|".join(RECENTLY[:7])})
      |(?<![\d第])(?P<days_ago>{_N})天前
      |(?<![\d第])(?:\d+|[一二两三四五六七八九十几半]+)个?[多半]?(?:(?:小时|分钟)[后前]?|天[后前])(?P<span>)
      |(?<![\d.])(?:(?P<iso>\d{{4}}-\d\d-\d\d)|
        (?:(?:(?P<year>\d{{4}}|[二一][〇○零一二三四五六七八九]{{3}})年|(?P<years_away>[今去前明])年)
           |(?=[上本下]个?月|{_N}[月日号]))
        (?:(?P<month>{_N})月份?|(?P<months_away>[上下]个?|本)月)?
        (?:(?P<day>{_N})(?:日|(?(month)号|号(?=[凌清早上中下傍晚夜]))))?
       |(?P<days_away>今|昨|前(?=[天日晚])|大前(?=天)|明(?=[天日晚早晨])|后(?=天))(?:[天日]|(?=[晚夜早晨]))(?:[(（][\d月日]+[)）])?
       |(?P<same>当(?:[天日]|(?=[晚夜]))|[次翌]日)
       |(?P<week>[上下]个?|本|这)?(?:周|星期)(?P<weekday>[一二三四五六日天])(?![^\W\d]?[年岁])
       |(?=[凌清早上中午下傍晚夜深][晨上午后晚间里夜\d]|\d{{1,2}}(?:[时点](?:\d+分|许|左右|半|多)|[:：][0-5]\d)))
       (?:\ ?(?P<part>{"|".join(_PARTS)}))?
       (?:\ ?(?P<hour>{_N})(?:[时点]|[:：](?=\d\d))
          (?:(?P<minute>半|\d{{1,2}}|{_N}(?=多?分))多?分?(?:[\d.]+秒)?)?(?:许|左右|多钟?|过|钟)?)?
    )""",
    re.X,
)
_ENGLISH = re.compile(
    rf"""\b(?:(?P<vague>(?i:recently|(?:last|this)\ week))
      |(?P<days_away>(?i:today|tonight|yesterday|tomorrow|last(?=\ night)|this(?=\ (?:morning|afternoon|evening))))
       (?:\ (?:night|morning|afternoon|evening))?
      |(?P<days_ago>\d{{1,2}}|{"|".join(SPELT)})\ days\ ago
      |(?:(?P<day_first>\d{{1,2}})\ )?(?P<month>{_MONTH})\.?(?(day_first)|\ (?P<day>\d{{1,2}})(?:st|nd|rd|th)?)
       (?:,?\ (?P<year>\d{{4}}))?
      |(?:(?P<week>(?i:last|next))\ )?(?P<weekday>{"|".join(map(str.title, _WEEKDAYS))}))\b""",
    re.X,
)
_AHEAD = re.compile(r"(?:将|计划|定于|预计|拟|即将|\bwill\b|\bto be\b|\bscheduled\b|\bplans?\b)[^，。,.]{0,30}$")
_THEN_AHEAD = re.compile(r"起?[^。.]{0,12}?将(?![近其])")


class Phrase(NamedTuple):
    """`day` is None for a phrase that names none. `is_relative` is whether it counts from the day of publication."""

    text: str
    start: int
    day: date | None = None
    hour: float | None = None
    is_relative: bool = False


def time_phrases(text: str, published: date, is_chinese: bool = True) -> Iterator[Phrase]:
    """In order. 当天 and a bare time of day belong to the last day that was named."""
    anchor = published
    for found in (_CHINESE if is_chinese else _ENGLISH).finditer(text):
        if found.lastindex is None:
            continue
        before = text[max(0, found.start() - 40) : found.start()]
        is_ahead = bool(_AHEAD.search(before) or (is_chinese and _THEN_AHEAD.match(text, found.end())))
        phrase = Phrase(found[0], found.start(), *_meaning(found.groups(), is_chinese, published, anchor, is_ahead))
        anchor = phrase.day or anchor
        yield phrase


@lru_cache(4_096)
def _meaning(
    groups: tuple[str | None, ...], is_chinese: bool, published: date, anchor: date, is_ahead: bool
) -> tuple[date | None, float | None, bool]:
    """A day's articles name the same few days."""
    numbers = (_CHINESE if is_chinese else _ENGLISH).groupindex
    parts = {name: value.lower() for name, number in numbers.items() if (value := groups[number - 1]) is not None}
    day = None
    with suppress(ValueError, OverflowError):
        day = _day(parts, published, anchor, is_ahead)
    return day, _hour(parts), bool(parts.keys() & {"days_away", "days_ago"})


def _day(parts: dict[str, str], published: date, anchor: date, is_ahead: bool) -> date | None:
    def number(name: str) -> int:
        return _MONTHS.index(parts[name][:3]) + 1 if parts[name][:3] in _MONTHS else int(in_digits(parts[name]))

    if "iso" in parts:
        return date.fromisoformat(parts["iso"])
    if "days_ago" in parts:
        return published - timedelta(SPELT.get(parts["days_ago"]) or number("days_ago"))
    if "days_away" in parts:
        return published + timedelta(_DAYS_AWAY[parts["days_away"]])
    if "weekday" in parts:
        name, week = parts["weekday"].replace("天", "日"), parts.get("week", "")
        gap = (_WEEKDAYS.index(name) if name in _WEEKDAYS else "一二三四五六日".index(name)) - published.weekday()
        if week in _YEARS_AWAY:
            return published + timedelta(gap + 7 * _YEARS_AWAY[week])
        if week == "next" or (is_ahead and not week):
            return published + timedelta(gap % 7 or 7 * bool(week))
        return published - timedelta(-gap % 7 or 7 * bool(week))
    if not parts.keys() & {"day", "day_first"}:
        names_day = parts.keys() <= {"same", "part", "hour", "minute"}
        return anchor + timedelta(parts.get("same", "") in ("次日", "翌日")) if names_day else None
    day, months = number("day" if "day" in parts else "day_first"), 12 * published.year + published.month - 1
    if "month" in parts and parts.keys() & {"year", "years_away"}:
        year = number("year") if "year" in parts else published.year + _YEARS_AWAY[parts["years_away"]]
        return date(year, number("month"), day)
    if "months_away" in parts:
        options = [months + _YEARS_AWAY[parts["months_away"]]]
    elif "month" in parts and 1 <= number("month") <= 12:
        options = [12 * (published.year + away) + number("month") - 1 for away in (-1, 0, 1)]
    else:
        options = [] if "month" in parts else [months - 1, months, months + 1]
    days = []
    for option in options:
        with suppress(ValueError):
            days.append(date(option // 12, option % 12 + 1, day))
    # News mostly tells of the past, unless the sentence says otherwise.
    return min(days, key=lambda x: abs((x - published).days) * (3 if (x > published) != is_ahead else 1))


def _hour(parts: dict[str, str]) -> float | None:
    usual = _PARTS.get(parts.get("part", ""))
    if "hour" not in parts:
        return usual
    hour, minute = int(in_digits(parts["hour"])), parts.get("minute", "0").replace("半", "30")
    hour += 12 if usual and usual >= 12 and hour < (6 if usual == 12 else 12) else 0
    return hour + int(in_digits(minute)) % 60 / 60 if hour <= 24 else usual
