from datetime import UTC, datetime

import numpy as np
import pytest

from newszoo import InputError
from newszoo.tables.dates import seconds

MOMENT = datetime(2024, 2, 1, 12, tzinfo=UTC).timestamp()


def parse(*dates):
    return seconds(dates, lambda row: f"row {row + 1}", "or leave it out")


@pytest.mark.parametrize(
    "date",
    [
        "2024-02-01T12:00:00",
        "2024-02-01T20:00+08:00",
        "2024/2/1 12:00",
        "２０２４年2月1日 12时00分",
        "1 Feb 2024, 12:00",
        "二〇二四年二月一日（星期四） 12:00",
        "2024年2月1日 下午12点",
        "45323.5",
        "1706788800",
        "1706788800000",
    ],
)
def test_spellings_of_one_moment(date):
    assert parse(date)[0] == MOMENT


def test_the_column_settles_day_and_month():
    assert parse("01/02/2024 12:00", "25/02/2024")[0] == parse("02/01/2024 12:00", "02/25/2024")[0] == MOMENT
    assert np.isnan(parse("", "2024-02-01")[0])


@pytest.mark.parametrize(
    ("date", "cause"), [("01/02/2024", "day or its month"), ("昨天", "not a date"), ("12:30", "not a date")]
)
def test_doubt_is_refused_with_the_row(date, cause):
    with pytest.raises(InputError, match=f"row 2.*{cause}"):
        parse("2024-01-01", date)
