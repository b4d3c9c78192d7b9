import math

import pytest

from newszoo.tables.cells import number
from newszoo.tables.columns import kind_of


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ("1,234", 1_234),
        ("1.2万", 12_000),
        ("10万+", 100_000),
        ("１．５ 億", 150_000_000),
        ("3千万", 30_000_000),
        ("2.3W", 23_000),
        ("1.1k", 1_100),
        ("1\u00a0234\u00a0567", 1_234_567),
        ("1.234.567", 1_234_567),
        ("1.234,5", 1_234.5),
        ("0,125", 0.125),
        ("3,5", 3.5),
        ("1.2E+05", 120_000),
        ("−4", -4),
        ("12%", 0.12),
    ],
)
def test_numbers_as_people_type_them(written, value):
    assert number(written) == value


@pytest.mark.parametrize("written", ["many", "1,23,4", "万", "1e999", "inf", "3-5", True])
def test_what_is_no_number(written):
    with pytest.raises(ValueError, match="is not a number"):
        number(written)
    assert math.isnan(number("N/A"))


@pytest.mark.parametrize(
    ("name", "column", "kind"),
    [
        *((name, [1, 2, 2], "id") for name in ("post_id", "userId", "User ID", "微博ID", "序号", "mid")),
        *((name, [1, 2, 2], "number") for name in ("paid", "covid", "PAID", "video")),
        ("row", list(range(100, 160)), "id"),
        ("key", [f"k{n * 7}" for n in range(60)], "id"),
        ("author", [f"u{n // 4}" for n in range(8_000)], "category"),
        ("link", [f"https://example.com/a/long/path/to/{n}" for n in range(9)], "id"),
        ("followers", [n * n + 1_000_000 for n in range(60)], "number"),
        ("fans", ["1.2万", "", "1,234", "-"], "number"),
        ("verified", ["是", "否", "TRUE"], "number"),
        ("desk", ["体育", "财经", 3], "category"),
        ("sent", ["2024年1月5日 8:00", "5 Jan 2024", "1/25/2024"], "date"),
        ("日期", [45_300, 45_301.5], "date"),
        ("views", [45_300, 45_301], "number"),
        ("post", [f"今天第{n}条地铁线正式开通，沿线居民出行更方便" for n in range(30)], "text"),
    ],
)
def test_a_columns_kind(name, column, kind):
    assert kind_of(name, column) == kind
