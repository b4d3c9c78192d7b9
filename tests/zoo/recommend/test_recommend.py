import random
from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
import pytest
from fastapi.testclient import TestClient
from synthetic import clicks, contents, records, run, write_csv

import newszoo
from newszoo import InputError
from newszoo.recommend import site
from newszoo.recommend.clicks import ClickReader, Clicks
from newszoo.recommend.config import TRAINING
from newszoo.recommend.diffusion import Graph, Signs
from newszoo.recommend.evaluation import replayed, unseen
from newszoo.recommend.lists import Controls
from newszoo.recommend.measures import list_metrics
from newszoo.tables.reader import read_table
from newszoo.train.recipes.recommend.recipe import usual_threshold

LOG = clicks(900)
END = LOG[-1]["time"]
TITLES = ["毛伊岛大火致30人遇难", "尼日尔总统会见联合国秘书长", "社区举办插花讲座", "杭州亚运会火炬传递"]
ARTICLES = [
    {"id": f"{desk}{n}", "title": f"{title}（{n}）", "published": "2023-11-14"}
    for desk, title in enumerate(TITLES)
    for n in range(10)
] + [{"id": "tomorrow", "title": TITLES[0], "published": END + 86_400}]


def _ratings(seed):
    """Two camps rate each other's films low, and see as many of them."""
    rng = random.Random(seed)
    return [
        {"user": user, "item": f"{item:03}", "rating": 9 if item % 2 == user % 2 else 2}
        for user in range(80)
        for item in rng.sample(range(60), 16)
    ]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    out = tmp_path_factory.mktemp("recommend") / "m"
    return newszoo.train.fit("recommend", LOG, articles=ARTICLES, out=out, epochs=4)


@pytest.fixture
def live(model, tmp_path):
    return newszoo.load(model.checkpoint.folder, state=tmp_path / "state")


def _items(model, reader, **options):
    return [each["item"] for each in model.predict([reader], **options)[0]["items"]]


def test_the_diffusion_is_the_methods_formula():
    random, signs = np.random.default_rng(0), Signs(liked_from=3, mass=0.3, low=[[0.5, 0], [0.25, -1]])
    users, items = np.nonzero(random.random((12, 9)) < 0.6)
    graph = Graph(Clicks(users, items, users * 0, random.integers(1, 6, len(users)).astype(float)), (12, 9))
    edges, out, back = (each.toarray() for each in graph.factors(graph.grouped(signs)))
    readers, degrees = graph.degrees
    expected = [
        [degrees[j] ** -0.7 * degrees[i] ** -0.3 * sum(edges[:, i] * edges[:, j] / readers) for j in range(9)]
        for i in range(9)
    ]
    assert (set(edges.flat), out @ back) == ({0, 1, 0.5, 0.25, -1}, pytest.approx(np.array(expected), abs=1e-6))


def test_the_measures_of_a_worked_example():
    metrics = list_metrics(np.array([[1, 2], [2, -1]]), np.array([0, 0, 1]), np.array([2, 3, 4]), 8)
    ndcg = 1 / np.log2(3) / (1 + 1 / np.log2(3)) / 2
    assert metrics == pytest.approx(
        {"precision": 0.25, "recall": 0.25, "f1": 0.25, "ndcg_at_10": ndcg, "diversity": 0.5, "coverage": 0.25}
    )


def test_low_ratings_that_tell_are_given_a_negative_weight(tmp_path):
    model = newszoo.train.fit("recommend", _ratings(0), out=tmp_path / "m", preset="diffusion")
    metrics = model.evaluate(_ratings(1), report=tmp_path / "report.html")
    assert (model.weights.signs.liked_from, np.mean(model.weights.signs.low) < 0) == (pytest.approx(5.4), True)
    assert metrics["ndcg_at_10"] > 1.5 * metrics["baseline"]["ndcg_at_10"]
    page = (tmp_path / "report.html").read_text("utf-8")
    assert (page.count("<polyline"), "diverse with the weight</td><td>does not hold" in page) == (6, True)
    readers = [{"user": user} for user in (3, "3", 4, "stranger")]
    ready, fresh = model.predict(readers), model.predict(readers, top=11)
    assert [each["user"] for each in ready] == [3, 4, "stranger"]
    assert [[x["item"] for x in each["items"]] for each in ready] == [
        [x["item"] for x in y["items"][:10]] for y in fresh
    ]
    assert {(len(each["item"]), int(each["item"]) % 2) for each in ready[0]["items"]} == {(3, 1)}


@pytest.mark.parametrize(
    ("ratings", "least"),
    [([1, 5], 3), ([0.5, 4], 3), ([0, 1], 0.5), ([-1, 1], 0), ([10, 100], 60), ([*[1] * 20, 900], 1)],
)
def test_a_like_on_other_scales(ratings, least):
    assert usual_threshold(np.array(ratings, float)) == least


def test_times_in_any_form_and_repeated_clicks():
    spellings = [
        lambda time: time * 1_000,
        lambda time: f"{time}.0",
        lambda time: datetime.fromtimestamp(time, UTC).strftime("%d/%m/%Y %H:%M:%S"),
        lambda time: datetime.fromtimestamp(time, UTC).isoformat(),
    ]
    rows = [row | {"time": spellings[at % 4](row["time"])} for at, row in enumerate(LOG)]
    read = ClickReader().read(read_table([*rows, *(x | {"time": END} for x in LOG[:9])], TRAINING), UTC)
    assert read.times.tolist() == [row["time"] for row in LOG]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ({"user": ""}, "no user"),
        ({"time": "soon"}, "is no time"),
        ({"time": ""}, "no time"),
        ({"rating": "good"}, "not a number"),
        ({"user": "3.45678E+15"}, "a spreadsheet has rounded"),
    ],
)
def test_an_unreadable_row_is_refused_by_number(tmp_path, row, cause):
    with pytest.raises(InputError, match=f"number 31: .*{cause}"):
        newszoo.train.fit("recommend", [*LOG[:30], LOG[30] | row], out=tmp_path / "m")


def test_each_item_says_why_and_none_is_read_or_unpublished(model):
    (record,) = model.predict([{"user": "new", "history": ["13", "14", "gone"]}], top=100)
    assert (record["items"][0]["item"], record["items"][0]["why"], record["items"][0]["because"]) == (
        "15",
        "read next",
        "14",
    )
    assert {each["item"] for each in record["items"]} == {x["id"] for x in ARTICLES} - {"13", "14", "tomorrow"}
    assert {each["why"] for each in model.predict([{"user": "new"}])[0]["items"]} == {"hot"}
    everything = {"user": "0-000", "history": [each["id"] for each in ARTICLES[:-1]]}
    assert (_items(model, everything), _items(model, everything, at=END + 90_000)) == ([], ["tomorrow"])
    assert not {row["item"] for row in LOG[:6]} & set(_items(model, {"user": "0-000"}, top=100))


def test_changing_later_clicks_changes_no_earlier_list(model):
    def lists(rows):
        moment, later, names = unseen(model, read_table(rows, TRAINING))
        moment, readers = replayed(model, moment, later), later.users.astype(np.int64)
        found = model.lister(moment).paged(
            lambda x: moment.read_by(names, readers[x], later.times[x]), later.times, Controls()
        )
        return replace(later, items=found.items, ratings=found.scores)

    rows, rng = clicks(240, 1), random.Random(0)
    changed = [
        *rows[:120],
        *(
            row | {"item": rng.choice(["00", "17", "unheard"]) + str(at)[2:] * (at % 2)}
            for at, row in enumerate(rows[120:])
        ),
    ]
    before, after = lists(rows), lists(changed)
    np.testing.assert_array_equal(before.items[:121], after.items[:121])
    np.testing.assert_allclose(before.ratings[:121], after.ratings[:121], atol=1e-6)
    assert (before.items[121:130] != after.items[121:130]).any()


def test_the_editors_controls(model):
    reader = {"history": ["00", "01"]}

    def desks(**options):
        return [item[0] for item in _items(model, reader, **options)]

    assert ("2" in desks(), "2" in desks(value_weight=1), desks(value_weight=1).count("0") > 2) == (True, False, True)
    assert desks(value_weight=1, max_negative=0.2).count("0") <= 2
    assert (desks()[0], "0" in desks(max_negative=0), len(desks(max_negative=0))) == ("0", False, 10)
    assert sorted(desks(per_event=2)) == [*"00112233"]


def test_posts_count_in_the_next_answer_and_survive_a_restart(model, tmp_path, without_training):
    folder, state = model.checkpoint.folder, tmp_path / "state"
    client = TestClient(newszoo.serve.create_app([folder], state=state), base_url="http://localhost")

    def post(route, rows):
        return client.post(f"/v1/models/m/{route}", json={"records": rows}).raise_for_status().json()

    def first_list(user):
        return {each["item"]: each["why"] for each in post("predict", [{"user": user}])["predictions"][0]["items"]}

    assert post("records", [{"id": "007", "title": "大桥通车", "published": END + 60}])["added"] == 1
    assert first_list("anyone")["007"] == "new"
    rush = [
        {"user": f"u{n}", "item": x, "time": END + 99 + 2 * n + at}
        for n in range(60)
        for at, x in enumerate(("25", "007"))
    ]
    assert (post("records", rush)["added"], post("records", rush)["unchanged"]) == (120, 120)
    post("records", [{"user": "late", "item": "25", "time": END + 300}])
    answer = first_list("late")
    assert (next(iter(answer)), answer["007"], "25" in answer) == ("007", "read next", False)
    kept = next(state.rglob("state.sqlite")).parent
    file = write_csv(tmp_path / "users.csv", [{"用户": "late"}])
    (restarted,) = records(run("predict", folder, file, "--state", kept, env=without_training))
    assert [each["item"] for each in restarted["items"]] == list(answer)


def test_clicks_posted_one_by_one_give_what_a_restart_gives(live, monkeypatch, tmp_path):
    monkeypatch.setattr(site, "FRESH_CLICKS", 7)
    rows = clicks(30, 1)
    for row in rows:
        live.update([row])
    again = newszoo.load(live.checkpoint.folder, state=tmp_path / "state")
    assert (len(live.moment().log.parts), live.predict(rows)) == (3, again.predict(rows))


def test_clicks_that_the_checkpoint_has_do_not_count_twice(live):
    before = live.predict([{"user": "0-149"}, {"user": "new"}])
    live.update(LOG[-60:])
    assert live.predict([{"user": "0-149"}, {"user": "new"}]) == before


def test_a_reader_can_be_deleted_and_an_article_withdrawn(live, tmp_path):
    known, stranger = {"user": "0-000"}, {"user": "nobody"}
    before = _items(live, stranger)
    live.update([{"user": x, "item": "secret-article", "time": END + 1} for x in ("0-000", "private-name")])
    assert live.update([known, {"user": "private-name"}], remove=True)["clicks_removed"] == 2
    assert _items(live, known) == _items(live, stranger) == before
    assert not any(x in data for data in contents(tmp_path).values() for x in (b"private-name", b"secret", b"0-000"))
    live.update([{"id": before[0]}], remove=True)
    assert before[0] not in _items(live, stranger, top=100)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ({"user": "a"}, "no item"),
        ({"item": "a"}, "needs a user"),
        ({"user": "a", "item": "b", "time": "2099-01-01"}, "future"),
    ],
)
def test_a_bad_post_changes_nothing(live, tmp_path, row, cause):
    with pytest.raises(InputError, match=f"number 2: .*{cause}"):
        live.update([{"user": "a", "item": "00"}, row])
    assert not (tmp_path / "state").exists()
