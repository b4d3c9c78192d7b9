"""Numbers in words: Chinese ones below ten thousand, and English ones up to ten."""

import re

NUMERALS = "零〇○一二两三四五六七八九十百千"
_DIGITS = dict(zip(NUMERALS, (0, 0, 0, 1, 2, 2, 3, 4, 5, 6, 7, 8, 9), strict=False))
_UNITS = {"十": 10, "百": 100, "千": 1_000}
SPELT = {"one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "seven": 7, "eight": 8, "nine": 9, "ten": 10}
_RUN = re.compile(f"[{NUMERALS}]+")


def _value(run: str) -> str:
    if not _UNITS.keys() & set(run):
        return "".join(str(_DIGITS[each]) for each in run)
    total = digit = 0
    for each in run:
        total, digit = (total + (digit or 1) * _UNITS[each], 0) if each in _UNITS else (total, _DIGITS[each])
    return str(total + digit)


def in_digits(text: str) -> str:
    """二〇二四 becomes 2024, and 二十一 21."""
    return _RUN.sub(lambda found: _value(found[0]), text)
