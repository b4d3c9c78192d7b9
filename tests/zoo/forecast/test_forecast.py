import random

import numpy as np
import pytest
from synthetic import COUNTS, daily_counts, records, run, write_csv

import newszoo
from newszoo import InputError
from newszoo.forecast.config import TRAINING
from newszoo.forecast.series import Series
from newszoo.registry import Task
from newszoo.tables.reader import read_table
from newszoo.tables.rows import Chunk


@pytest.fixture(scope="module")
def model(zoo):
    return zoo("forecast", "fuzzy", daily_counts, **COUNTS, window=14)


def series_of(times, gaps="missing", values=None, names=None):
    rows = [
        {"series": names and names[n], "time": time, "value": values[n] if values else 1}
        for n, time in enumerate(times)
    ]
    return Series.read(Chunk.join(read_table(rows, TRAINING)), gaps)


def test_a_horizon_follows_the_week_even_past_what_was_learnt(model, tmp_path):
    table = write_csv(tmp_path / "t.csv", daily_counts(1, 3)[:60][::-1])
    found = records(run("predict", model.checkpoint.folder, table, "--horizon", 30))
    assert [each["time"] for each in found] == [f"2024-03-{day:02}" for day in range(1, 31)]
    usual = np.median([each["value"] for each in found])
    assert [day for day, each in enumerate(found, 1) if each["value"] < usual / 2] == [2, 3, 9, 10, 16, 17, 23, 24, 30]
    assert found[:14] == model.predict(table, horizon=14)


@pytest.mark.parametrize("seed", range(3))
def test_short_gappy_and_huge_histories_give_ordered_ranges(model, seed):
    rng = random.Random(seed)
    rows = [
        {"series": name, "time": f"2024-01-{day:02}", "value": rng.choice([0, 0, 1, 70, 1e9]) if name % 2 else 0}
        for name in range(40)
        for day in rng.sample(range(1, 32), rng.choice([1, 2, 25]))
    ]
    found = model.predict(rows, horizon=20)
    assert len(found) == 40 * 20
    assert all(0 <= each["low"] <= each["value"] <= each["high"] for each in found)


def test_the_replay_is_what_predict_would_have_said(model, tmp_path):
    rows = daily_counts(1, 4)[:25]
    said = [model.predict(rows[:n], horizon=3) for n in range(1, 25)]
    metrics = model.evaluate(rows, horizon=3, report=tmp_path / "r.html")
    for step, scores in enumerate(metrics["horizons"]):
        pairs = np.log1p(
            [(each[step]["value"], row["value"]) for each, row in zip(said, rows[1 + step :], strict=False)]
        )
        assert scores["mae_log1p"] == pytest.approx(np.abs(np.diff(pairs)).mean(), abs=1e-3)
    logs = np.log1p([row["value"] for row in rows])
    assert metrics["baseline"]["mae_log1p"] == pytest.approx(np.abs(np.diff(logs)).mean())
    late = model.evaluate(rows, since="2024/1/8")
    assert (late["rows"], late["seasonal_mae_log1p"]) == (18, pytest.approx(np.abs(logs[7:] - logs[:-7]).mean()))
    assert "<polygon" in (tmp_path / "r.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("times", "following"),
    [
        ([0, 5, 15], [20, 25]),
        (["2023-12-30", "2023/12/31", "2024年1月1日"], ["2024-01-02", "2024-01-03"]),
        (["20240227", "20240228"], ["2024-02-29", "2024-03-01"]),
        (
            ["2024-01-01T22:00+08:00", "2024-01-01T23:00+08:00"],
            ["2024-01-02T00:00:00+08:00", "2024-01-02T01:00:00+08:00"],
        ),
        (["2023-11", "2023-12"], ["2024-01-01", "2024-02-01"]),
        (["2023-11-30", "2023-12-31"], ["2024-01-31", "2024-02-29"]),
        (["2024-01-01", "2024-01-08", "2024-01-22"], ["2024-01-29", "2024-02-05"]),
    ],
)
def test_times_go_on_as_they_were_written(times, following):
    series = series_of(times)
    ticks = series.ticks[-1:, None] + np.arange(1, 3) * series.clock.step
    assert series.clock.written(ticks, series.times[-1:], times[-1:]) == [following]


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("gaps", ["missing", "zero"])
def test_windows_agree_with_a_plain_lookup(seed, gaps):
    rng = random.Random(seed)
    known = {(name, time): rng.randint(1, 9) for name in "abc" for time in rng.sample(range(30), 20)}
    series = series_of([time for _, time in known], gaps, list(known.values()), [name for name, _ in known])
    for entry, found in enumerate(series.around(np.arange(len(series)), -6, 10)):
        name, now = series.names[series.owners[entry]], series.ticks[entry]
        times = [time for own, time in known if own == name]
        filler = [0 if gaps == "zero" and min(times) < t < max(times) else np.nan for t in range(now - 6, now + 4)]
        np.testing.assert_array_equal(found, [known.get((name, now - 6 + at), each) for at, each in enumerate(filler)])


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"time": "2024/1/2"}, "the time '2024/1/2' of series '话题0' is repeated from number 2"),
        ({"time": "01/02/2024"}, "could have its day or its month first"),
        ({"time": "2024-01-21 09:00"}, "off the step of 1 day"),
        ({"time": ""}, "there is no time"),
        ({"series": ""}, "there is no series"),
        ({"value": -1}, "-1 is negative"),
        ({"value": "n/k"}, "is not a number"),
    ],
)
def test_bad_rows_are_refused_by_number(model, change, cause):
    rows = daily_counts(1)
    rows[20] |= change
    with pytest.raises(InputError, match=f"number 21: .*{cause}"):
        model.predict(rows)


def test_excels_day_numbers_are_dates_to_a_model_of_dates(model):
    rows = daily_counts(1)[:60]
    assert model.predict([row | {"time": 45_292 + n} for n, row in enumerate(rows)]) == model.predict(rows)


def test_training_says_that_it_takes_excels_day_numbers_for_steps(caplog):
    rows = [{"series": "a", "time": 45_292 + n, "value": n} for n in range(9)]
    assert Series.read(Chunk.join(read_table(rows, Task("forecast").schema)), "missing").clock.unit == "step"
    assert "If they are Excel's days" in caplog.text


def test_another_step_is_refused(model):
    with pytest.raises(InputError, match="1 hour apart, and the model's 1 day"):
        model.predict([{"time": f"2024-01-01 {hour:02}:00", "value": 3} for hour in range(12)])


@pytest.mark.slow
def test_window_and_width_are_chosen_by_trial_on_numbered_steps(tmp_path):
    def rows(seed):
        """A cycle of ten steps, which a window of six cannot see."""
        shapes = np.random.default_rng(seed).uniform(1, 50, (120, 10)).round(2)
        return [{"series": n, "time": t, "value": shape[t % 10]} for n, shape in enumerate(shapes) for t in range(30)]

    model = newszoo.train.fit(
        "forecast", rows(0), out=tmp_path / "model", epochs=6, members=2, horizon=2, compare_bp=False
    )
    trials = model.manifest.scores["trials"]
    assert ({each["window"] for each in trials}, {each["hidden"] for each in trials}) == ({6, 12, 24}, {16, 32, 64})
    assert (model.window > 6, model.manifest.data["dev_split"]) == (True, "the last series")
    assert model.evaluate(rows(1), since=10)["mae_log1p"] < 0.3
