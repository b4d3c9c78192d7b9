import logging
import random
from datetime import UTC, datetime, timedelta, timezone

import numpy as np
import pytest
from fastapi.testclient import TestClient
from scipy import sparse
from scipy.cluster.hierarchy import fcluster, linkage
from synthetic import records, run, stream, write_csv

import newszoo
from newszoo import InputError
from newszoo.events import vectors
from newszoo.events.brief import brief
from newszoo.events.clustering import Level, grouped, renumbered
from newszoo.events.finding import find_events
from newszoo.events.watch import watch
from newszoo.keywords.weights import unit_rows

ROWS = stream()
REPORT = "市政府今天宣布，跨江大桥将在月底通车，届时两岸车程缩短到十分钟，公交线路也将随之调整，沿线居民出行更加方便。"


def _groups(events):
    return sorted(sorted(each["articles"]) for each in events)


def _topics(count, seed):
    random = np.random.default_rng(seed)
    topics = sparse.random_array((count // 5, 40 * count), density=0.5 / count, rng=random, format="csr")
    noise = sparse.random_array((count, 40 * count), density=0.5 / count, rng=random, format="csr")
    own = np.sort(random.integers(count // 5, size=count))
    return unit_rows(sparse.csr_array(topics[own] + topics[random.permutation(own)] * 0.5 + noise))


def test_stories_are_found_and_ranked_by_heat():
    stories = find_events(ROWS, level="story")
    assert _groups(stories) == [sorted(row["id"] for row in ROWS if row["id"][0] == own) for own in "012"]
    hottest = stories[0]
    assert ("毛伊岛" in hottest["title"], "毛伊岛" in hottest["keywords"], hottest["last"]) == (
        True,
        True,
        "2024-05-20",
    )
    steps = [step["date"] for step in hottest["timeline"]]
    assert (steps[0], steps[-1], len(steps), sorted(steps)) == ("2024-05-01", "2024-05-20", 8, steps)
    assert all(
        step["sentence"] in next(x["body"] for x in ROWS if x["id"] == step["id"]) for step in hottest["timeline"]
    )
    assert {own for story in stories for own in story["events"]} == {each["event"] for each in find_events(ROWS)}


def test_dates_part_two_incidents_of_one_story_and_engagement_adds_heat():
    texts = ["毛伊岛大火蔓延", "消防员扑救毛伊岛大火", "大火逼近毛伊岛小镇", "毛伊岛居民躲避大火"]
    rows = [{"title": text, "published": f"2024-0{1 + 4 * (at % 2)}-01"} for at, text in enumerate(texts)]
    assert (len(find_events(rows)), len(find_events([row | {"published": None} for row in rows]))) == (2, 1)
    read = [row | {"阅读数": "10万+" if row["id"] == "1-19-0" else 0} for row in ROWS[:-8]]
    assert "1-19-0" in find_events(read)[0]["articles"]


@pytest.mark.parametrize("seed", range(3))
def test_the_rounds_give_scipys_average_linkage(seed):
    rows, nothing = _topics(120, seed), np.full(120, np.nan)
    found = grouped(rows, np.ones(120), nothing, np.arange(120), nothing > 0, Level(0.1, 0, 1, 1))
    expected = fcluster(linkage(rows.toarray(), "average", "cosine"), 0.9, "distance")
    assert (5 < found.max() < 60, found.tolist()) == (True, renumbered(expected).tolist())


def test_the_search_of_a_large_table_finds_nearly_every_near_pair(monkeypatch):
    rows = _topics(2_000, 0)
    exact = set(zip(*vectors.neighbours(rows, 0.3)[:2], strict=True))
    monkeypatch.setattr(vectors, "FEWEST_PRODUCTS", 0)
    monkeypatch.setattr(vectors, "PRODUCTS_A_ROW", 150)
    found = set(zip(*vectors.neighbours(rows, 0.3)[:2], strict=True))
    assert (found <= exact, len(found) > 0.95 * len(exact) > 1_000) == (True, True)


@pytest.mark.parametrize(
    "spell",
    [
        lambda at: at.strftime("%Y年%m月%d日 %H:%M"),
        lambda at: at.strftime("%d %b %Y %I:%M %p"),
        lambda at: at.replace(tzinfo=timezone(timedelta(hours=8))).isoformat(),
        lambda at: (at - timedelta(hours=8)).replace(tzinfo=UTC).isoformat() if at.day % 3 else str(at),
    ],
)
def test_spellings_and_order_change_nothing(spell):
    rows = [row | {"published": spell(datetime.fromisoformat(row["published"]))} for row in ROWS]
    assert find_events(random.Random(0).sample(rows, len(rows)), timezone="asia/shanghai") == find_events(ROWS)


def test_rows_with_no_usable_date_are_named_and_kept(caplog):
    odd = [ROWS[0] | {"id": str(at), "published": x} for at, x in enumerate(["", "未知", "1970-01-01", "2204-05-01"])]
    with caplog.at_level(logging.WARNING):
        stories = find_events([*odd, *ROWS, {"id": "blank"}], level="story")
    for told in (
        "2 rows have no date that can be read, and count as undated: number 1, 2",
        "3, 4",
        "1 rows with no text",
    ):
        assert told in caplog.text
    assert (stories[0]["heat"], sum(len(x["articles"]) for x in stories)) == (
        find_events(ROWS, level="story")[0]["heat"],
        len(ROWS) + 4,
    )


def test_a_reprint_is_known_and_advertisements_bind_nothing():
    advertisement = "\n扫码关注掌上财富俱乐部，领取限量纪念币、旅行代金券和茅台礼盒"
    rows = [
        {"id": "later", "title": "转：大桥月底通车", "body": REPORT, "published": "2024-05-02"},
        {"id": "first", "title": "大桥月底通车", "body": REPORT + advertisement, "published": "2024-05-01"},
        {"id": "other", "title": "球队夺冠", "body": "主队获胜。" + advertisement, "published": "2024-05-01"},
    ]
    bridge, other = find_events(rows, level="story")
    assert (bridge["reprints"], bridge["title"], len(bridge["timeline"])) == (
        [{"id": "later", "of": "first"}],
        "大桥月底通车",
        1,
    )
    assert (other["articles"], _groups(find_events(rows, method="paper"))) == (
        ["other"],
        [["first", "later"], ["other"]],
    )


@pytest.mark.parametrize("level", ["event", "story"])
def test_day_by_day_ids_stay_and_a_second_feeding_changes_nothing(tmp_path, level):
    known = {}
    for start in range(0, len(ROWS), 15):
        day = [
            {name: cell for name, cell in row.items() if name != "id" or start % 2} for row in ROWS[start : start + 15]
        ]
        found = find_events(day, state=tmp_path, level=level)
        now = {own: each["event"] for each in found for own in each["articles"]}
        assert (now.items() >= known.items(), len(now)) == (True, len(known) + len(day))
        assert find_events(day[::-1], state=tmp_path, level=level) == found
        known = now
    assert len(find_events([], state=tmp_path, level="story")) == 3


@pytest.mark.parametrize(
    ("rows", "options", "cause"),
    [
        ([{"id": 1, "title": "a"}, {"id": 1, "title": "b"}], {}, "number 2: the id '1' is repeated"),
        (ROWS, {"timezone": "Mars"}, "no time zone"),
        (ROWS, {"threshold": 0.3}, "method paper"),
        ([{"title": "a", "published": "01/02/2024"}], {}, "day or its month"),
    ],
)
def test_bad_input_leaves_no_state(tmp_path, rows, options, cause):
    with pytest.raises(InputError, match=cause):
        find_events(rows, state=tmp_path / "state", **options)
    assert not (tmp_path / "state").exists()


def test_tiny_and_wordless_piles():
    for texts in (["。"], ["的", "了"], ["\ud83d", "台风"]):
        assert len(find_events(texts, level="story")) == len(texts)
        assert brief(texts).count("<article") == len(texts)


def test_a_watch_warns_of_a_rise_from_earlier_days_alone():
    days = watch(ROWS, "毛伊岛")
    assert [(day["date"], day["count"]) for day in days if day["warning"]] == [("2024-05-20", 9)]
    assert (days[6]["high"], days[7]["expected"], days[-1]["negative_share"]) == (None, 1, 1)
    assert watch([row for row in ROWS if row["published"] < "2024-05-15"], "毛伊岛") == days[:14]
    assert [day["count"] for day in watch(ROWS, ["毛伊岛 政变", "台风"])] == [1] * 20
    assert (
        watch([x | {"published": x["published"] + "+08:00"} for x in ROWS], "台风", timezone="-10")[0]["date"]
        == "2024-04-30"
    )


def test_a_day_with_no_article_at_all_is_a_gap_and_no_quiet_day():
    rows = [row for row in ROWS if row["published"][8:10] not in ("03", "12", "13", "18")]
    days = watch(rows, "毛伊岛")
    assert (len(days), {day["expected"] for day in days[7:]}, [x["warning"] for x in days[-2:]]) == (16, {1}, [0, 1])
    assert brief(rows).count("骤升") == 2


def test_the_effect_of_each_outlet():
    morning, evening = watch(ROWS, "毛伊岛", by_outlet=True, agenda="大火，捐款")
    assert (morning["source"], morning["reports"], morning["delay_hours"], morning["agenda"]) == ("晨报", 24, 0, 0.5)
    assert (evening["reports"], evening["first"], evening["delay_hours"]) == (4, "2024-05-20T10:30:00", 19 * 24 + 1)
    with pytest.raises(InputError, match="needs dates"):
        watch(["台风"], "台风")


def test_the_commands_need_no_torch_and_agree_with_python_and_the_server(tmp_path, without_training):
    rows = [row | {"title": "<img src=x>" * (row["id"][0] == "2") + row["title"]} for row in ROWS]
    file, client = (
        write_csv(tmp_path / "in.csv", rows),
        TestClient(newszoo.serve.create_app(["value-zh"]), base_url="http://localhost"),
    )
    assert records(run("watch", file, "--for", "台风", env=without_training)) == watch(rows, "台风")
    expected = find_events(rows, level="story")
    assert client.post("/v1/events", json={"records": rows, "level": "story"}).json() == {"events": expected}
    assert client.post("/v1/events?name=a.csv&level=story", content=file.read_bytes()).json() == {"events": expected}
    assert run("brief", file, "--out", tmp_path / "brief.html", env=without_training).returncode == 0
    page = (tmp_path / "brief.html").read_text("utf-8")
    assert page == client.post("/v1/brief", json={"records": rows}).text
    assert ("<img" in page, page.count("<svg"), "骤升" in page, "明日预计" in page) == (False, 3, True, True)
    for route in ("events", "brief"):
        for name in ("state", "value", "classifier", "out"):
            assert client.post(f"/v1/{route}", json={"records": rows, name: str(tmp_path / "x")}).status_code == 422
            assert client.post(f"/v1/{route}", params={"name": "a.csv", name: "x"}, content=b"a").status_code == 422
