import random
import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from fastapi.testclient import TestClient
from synthetic import VECTORS, articles, contents, records, run, write_csv

import newszoo
from newszoo import InputError
from newszoo.similar import shelf

STORY = "台风海葵逼近福建沿海，渔船全部回港避风，学校停课，轮渡停航，气象台发布橙色预警，各地转移群众三万多人。"
ROWS = [
    *({**row, "published": f"2024/3/{1 + n % 28} 06:30+08:00"} for n, row in enumerate(articles(200))),
    *({"id": f"copy{n}", "title": f"快讯{n}", "body": STORY} for n in range(40)),
    {"id": 7, "title": "台风海葵登陆", "body": "福建多地出现暴雨。"},
]
NEW = {"id": "new", "title": "Zorblax wins 足球 联赛", "body": "Zorblax 冠军", "published": "2025-01-02"}
QUICK = {"compare_doc2vec": False, "epochs": 2, **VECTORS}


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return newszoo.train.fit("similar", ROWS, out=tmp_path_factory.mktemp("similar") / "news", **QUICK)


@pytest.fixture
def live(model, tmp_path):
    return newszoo.load(model.checkpoint.folder, state=tmp_path / "state")


def ids(model, query, **options):
    return [hit["id"] for hit in model.predict([query], **options)[0]["similar"]]


@pytest.mark.parametrize("alpha", [0.2, 1])
def test_scores_are_the_blend_and_hits_name_shared_keywords(model, alpha):
    query, indexed = articles(1, 9)[0] | {"id": "q"}, model.index().base.articles
    own = model.describer.describe({name: [query[name]] for name in ("title", "body")})
    weights = dict(zip(own.terms, own.keywords.toarray()[0], strict=True))
    overlaps = indexed.keywords @ np.array([weights.get(term, 0) for term in indexed.terms])
    expected = (1 - alpha) * overlaps + alpha * (indexed.vectors @ own.vectors[0])
    hits = model.predict([query], alpha=alpha, keep_reprints=True)[0]["similar"]
    assert [hit["score"] for hit in hits] == pytest.approx(np.sort(expected)[::-1][:10], abs=1e-5)
    texts = {row["id"]: row["title"] + row["body"] for row in ROWS}
    assert hits[0]["keywords"]
    assert all(word in texts[hit["id"]] and word in weights for hit in hits for word in hit["keywords"])


def test_an_article_never_finds_itself(model):
    by_id = model.predict([{"id": row["id"]} for row in ROWS])
    assert all(record["id"] not in (hit["id"], *hit["reprints"]) for record in by_id for hit in record["similar"])
    assert ids(model, {"id": "a5"}) == ids(model, ROWS[5])
    assert records(run("predict", model.checkpoint.folder, "--id", 7))[0]["similar"] == by_id[-1]["similar"]
    # The seventh row has no id of its own, and so is not article 7.
    assert model.predict(["足球"] * 6 + ["台风海葵登陆"])[6]["similar"][0]["id"] == 7


def test_reprints_are_folded_however_many(model):
    first, second, *rest = model.predict([STORY], top=3)[0]["similar"]
    assert sorted([first["id"], *first["reprints"]]) == sorted(f"copy{n}" for n in range(40))
    assert (second["id"], len(rest)) == (7, 1)
    assert all(own.startswith("copy") for own in ids(model, STORY, keep_reprints=True))


def test_dates_filter_by_each_articles_own_clock(model):
    hits = model.predict(["足球"], since="2024年3月2日", until="3 March 2024", top=100, keep_reprints=True)[0][
        "similar"
    ]
    assert {hit["id"] for hit in hits} == {f"a{n}" for n in range(200) if n % 28 in (1, 2)}
    assert {hit["published"] for hit in hits} == {"2024-03-02T06:30:00", "2024-03-03T06:30:00"}
    for bad, cause in (("02/03/2024", "day or its month"), ("2024-03", "no day"), ("soon", "not a date")):
        with pytest.raises(InputError, match=cause):
            model.predict(["足球"], until=bad)


def test_an_empty_list_says_why(model):
    found = model.predict(["qqq the", {"id": "nobody"}, "", "足球"], since="2030-01-01")
    assert [each["similar"] for each in found] == [[]] * 4
    for each, cause in zip(found, ("no known word", "id is not indexed", "no text", "of that period"), strict=True):
        assert cause in each["reason"]


def test_repeated_ids_are_refused_by_name(live, tmp_path):
    twice = [NEW | {"id": 3}, NEW, NEW | {"id": "3"}]
    for attempt in (lambda: live.update(twice), lambda: newszoo.train.fit("similar", twice, out=tmp_path / "m")):
        with pytest.raises(InputError, match="number 3: the id '3' is repeated from number 1"):
            attempt()
    with pytest.raises(InputError, match="number 2: there is no id"):
        live.update([NEW, {"title": "足球"}])
    assert not list(tmp_path.iterdir())


def test_updates_through_the_command(model, tmp_path, without_training):
    folder, state, before = model.checkpoint.folder, ("--state", tmp_path / "state"), contents(model.checkpoint.folder)
    assert "no such folder" in run("predict", folder, "--text", "足球", *state).stderr
    table = write_csv(tmp_path / "new.csv", [NEW], "gb18030", delimiter=";")
    (first,), (second,) = (records(run("update", folder, table, *state, env=without_training)) for _ in range(2))
    assert (first["added"], second["unchanged"], second["articles"]) == (1, 1, len(ROWS) + 1)
    (found,) = records(run("predict", folder, "--text", "zorblax", *state))
    assert [(hit["id"], hit["keywords"]) for hit in found["similar"]] == [("new", ["zorblax"])]
    assert records(run("update", folder, table, "--remove", *state))[0]["removed"] == 1
    assert b"Zorblax" not in b"".join(contents(tmp_path / "state").values())
    assert contents(folder) == before


@pytest.mark.parametrize("seed", range(3))
def test_any_run_of_updates_is_seen_alike_by_every_reader(model, live, tmp_path, seed):
    rng, present = random.Random(seed), {row["id"] for row in ROWS}
    watcher = newszoo.load(model.checkpoint.folder, state=tmp_path / "state")
    for step in range(12):
        rows = [row | {"id": f"a{n}"} for row, n in zip(articles(8, step), rng.sample(range(190, 210), 8), strict=True)]
        remove, keys = rng.random() < 0.4, {row["id"] for row in rows}
        present = present - keys if remove else present | keys
        assert live.update(rows, remove=remove)["articles"] == len(present)
        assert set(ids(watcher, "足球", top=1000, keep_reprints=True)) == present
    queries = [{"id": f"a{n}"} for n in range(190, 210)]
    assert newszoo.load(model.checkpoint.folder, state=tmp_path / "state").predict(queries) == watcher.predict(queries)


def test_an_added_article_scores_as_an_indexed_one_does(model, live):
    live.update([ROWS[4] | {"id": "twin"}])
    scores = {hit["id"]: hit["score"] for hit in live.predict([ROWS[1]], top=1000, keep_reprints=True)[0]["similar"]}
    assert scores["twin"] == pytest.approx(scores["a4"], abs=1e-5)


def test_a_killed_update_leaves_the_old_index_whole(model, live, tmp_path):
    live.update([NEW])
    script = (
        "import os, pathlib, sys; from newszoo.state import Entry, Store\n"
        "def entries():\n"
        "    yield Entry('new', None)\n"
        "    yield from (Entry(f'k{n}', {'body': 'x' * 9000}) for n in range(2000))\n"
        "    os._exit(9)\n"
        "Store(pathlib.Path(sys.argv[1]), 'similar').write(entries())"
    )
    assert subprocess.run([sys.executable, "-c", script, tmp_path / "state"]).returncode == 9
    again = newszoo.load(model.checkpoint.folder, state=tmp_path / "state")
    assert (ids(again, "zorblax"), again.index().size) == (["new"], len(ROWS) + 1)


def test_writers_at_once_lose_nothing(model, tmp_path):
    def add(number):
        newszoo.load(model.checkpoint.folder, state=tmp_path).update([NEW | {"id": f"n{number}"}])

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(add, range(24)))
    assert newszoo.load(model.checkpoint.folder, state=tmp_path).index().size == len(ROWS) + 24


def test_records_outlive_a_swap_and_a_rollback(live, vectors, tmp_path):
    live.update([NEW])
    expected = live.predict([{"id": "new"}])
    newszoo.train.fit(
        "similar", ROWS[:90], out=tmp_path / "next", vectors=vectors().checkpoint.folder, **QUICK | {"width": 8}
    )
    swapped = newszoo.load(tmp_path / "next", state=tmp_path / "state")
    assert np.array_equal(swapped.word_vectors()[1], vectors().word_vectors()[1])
    assert ids(swapped, "zorblax 冠军")[0] == "new"
    assert newszoo.load(live.checkpoint.folder, state=tmp_path / "state").predict([{"id": "new"}]) == expected


def test_a_store_that_is_not_ours_or_is_newer_is_left_alone(live, tmp_path):
    live.update([NEW])
    for pragma, cause in (("user_version = 2", "has version 2"), ("application_id = 1", "another program's")):
        with sqlite3.connect(live.store.path) as database:
            database.execute(f"PRAGMA {pragma}")
        with pytest.raises(InputError, match=cause):
            live.update([NEW])
    with pytest.raises(InputError, match="is a checkpoint"):
        live.use_state(live.checkpoint.folder)


def test_updates_over_http(model, fast, tmp_path):
    def client(*folders, **options):
        return TestClient(newszoo.serve.create_app(folders, **options), base_url="http://localhost")

    folder = model.checkpoint.folder
    one, other = (client(folder, fast.checkpoint.folder, state=tmp_path / "s") for _ in range(2))
    assert one.post("/v1/models/news/records", json={"records": [NEW]}).json()["added"] == 1
    found = other.post("/v1/models/news/predict", json={"records": ["zorblax"], "since": "2025-01-02"}).json()
    assert found["predictions"][0]["similar"][0]["id"] == "new"
    assert other.post("/v1/models/news/records", json={"records": [NEW], "remove": True}).json()["removed"] == 1
    assert "takes no updates" in one.post("/v1/models/fast/records", json={"records": [NEW]}).json()["detail"]
    assert "--state" in client(folder).post("/v1/models/news/records", json={"records": [NEW]}).json()["detail"]
    with pytest.raises(InputError, match="would share their records"):
        client(folder, shutil.copytree(folder, tmp_path / "other"), state=tmp_path / "s")


def test_a_large_index_finds_what_exact_search_does(model, tmp_path, monkeypatch):
    monkeypatch.setattr(shelf, "BY_VECTOR", 40)
    monkeypatch.setattr(shelf, "BY_KEYWORDS", 40)
    newszoo.train.fit("similar", ROWS, out=tmp_path / "large", exact_below=0, **QUICK)
    large = newszoo.load(tmp_path / "large", state=tmp_path / "state")
    assert shelf.NEIGHBOURS in large.manifest.files
    queries = [row | {"id": "q"} for row in articles(30, 4)]
    shared = [len(set(ids(large, query)) & set(ids(model, query))) for query in queries]
    assert np.mean(shared) > 9.5
    best = ids(large, queries[0])[0]
    large.update([{"id": best}], remove=True)
    assert best not in ids(large, queries[0])


def test_labels_play_no_part_in_training(model, tmp_path):
    bare = [{key: value for key, value in row.items() if key != "category"} for row in ROWS]
    unlabelled = newszoo.train.fit("similar", bare, out=tmp_path / "bare", **QUICK)
    assert unlabelled.predict(articles(9, 1)) == model.predict(articles(9, 1))
    assert [each.evaluate(articles(60, 1))["searched"] for each in (model, unlabelled)] == ["the index", "the table"]
    assert model.manifest.holds_user_data


def test_the_report_plots_four_curves_for_each_sweep(zoo, tmp_path):
    model = zoo("similar", "blend", articles, **VECTORS)
    bare = [{"title": row["title"], "body": row["body"]} for row in articles(60, 1)]
    metrics = model.evaluate(bare, report=tmp_path / "report.html")
    assert "halves_matched" in metrics
    ends = {row["value"]: row for row in metrics["sweeps"] if row["setting"] == "alpha"}
    assert (ends[0]["blend"], ends[1]["blend"]) == (ends[0]["keywords_alone"], ends[1]["vectors_alone"])
    assert (tmp_path / "report.html").read_text("utf-8").count("<polyline") == 3 * 4


def test_rated_pairs(model):
    pairs = [{"id1": "a0", "id2": f"a{n}", "similarity": int(n % 3 == 0)} for n in range(1, 30)]
    assert model.evaluate(pairs)["pearson"] > 0.8
    with pytest.raises(InputError, match="'zz' are not in the index"):
        model.evaluate([{"id1": "a0", "id2": "zz", "similarity": 1}])
