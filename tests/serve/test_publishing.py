"""Holding back, comparing and reviewing. A finished checkpoint stands in for each job's training."""

import csv
import io
import json
import shutil
from contextlib import chdir
from itertools import pairwise
from pathlib import Path

import pytest
from fastapi.testclient import TestClient
from serving import STORED
from synthetic import articles, clicks, comments, daily_counts, opinions, posts, profiles, reports, write_csv

import newszoo
from newszoo.registry import TASKS, Task
from newszoo.serve.training import review, runner
from newszoo.serve.training.held_back import read_rows
from newszoo.serve.training.request import JobRequest

OLD = STORED / "classify-1"
ROWS = {
    "spread": posts,
    "forecast": daily_counts,
    "cluster": profiles,
    "sentiment": opinions,
    "comments": comments,
    "value": reports,
    "recommend": clicks,
}


@pytest.fixture
def client(tmp_path):
    app = newszoo.serve.create_app(train=True, store=tmp_path / "store")
    return TestClient(app, base_url="http://localhost")


@pytest.fixture
def finish(client, tmp_path):
    def finish_job(model, rows=None, task="classify", **request):
        if rows is not None:
            content = write_csv(tmp_path / "rows.csv", rows).read_bytes()
            request["data"] = client.post("/v1/uploads?name=rows.csv", content=content).json()["id"]
        number = client.post("/v1/jobs", json={"task": task, **request}).raise_for_status().json()["id"]
        with chdir(folder := tmp_path / "store/jobs" / str(number)):
            runner.split(asked := JobRequest.model_validate_json(Path("request.json").read_bytes()))
            shutil.copytree(model, "model")
            Path("scores.json").write_text(json.dumps(runner.score(asked)))
        newszoo.serve.store.Store(tmp_path / "store").change("UPDATE jobs SET status = 'succeeded'")
        return number, read_rows(folder / "train.jsonl"), read_rows(folder / "held-back.jsonl")

    return finish_job


@pytest.fixture(scope="module")
def wrong(tmp_path_factory):
    """A classifier that has learnt the labels in another order."""
    rows = articles(60)
    rows = [row | {"category": other["category"]} for row, other in pairwise(rows)]
    return newszoo.train.fit("classify", rows, out=tmp_path_factory.mktemp("wrong") / "m", epochs=2).checkpoint.folder


def _publish(client, job, **request):
    return client.post(f"/v1/jobs/{job}/publish", json={"model": "desk", **request})


def _ids(rows):
    return {row["id"] for row in rows}


@pytest.mark.parametrize("task", TASKS)
def test_every_task_is_scored_by_its_yardstick_and_compared(client, finish, task):
    rows, model = ROWS.get(task, articles)(240), STORED / f"{task}-1"
    job, trained, held = finish(model, rows, task)
    scores = client.get(f"/v1/jobs/{job}").json()["scores"]
    assert (scores["metric"], type(scores[scores["metric"]])) == (next(iter(Task(task).yardstick.metrics)), float)
    if task == "forecast":
        assert (max(row["time"] for row in trained), scores["rows"]) == ("2024-02-23", 6 * 8)
    elif task == "recommend":
        assert (trained[-1]["user"], len(trained), scores["rows"]) == (rows[215]["user"], 216, 24)
    elif Task(task).yardstick.truth:
        assert (len(trained) + len(held), _ids(trained) & _ids(held), 10 < len(held) < 40) == (240, set(), True)
    else:
        assert len(trained) == 240
    assert _publish(client, job).json() == {"model": "desk", "version": f"job-{job}", "comparison": None}
    assert _publish(client, job).json()["version"] == f"job-{job}"
    assert client.get(f"/v1/jobs/{job}/checkpoint").status_code == (
        403 if task in ("similar", "comments", "recommend") else 200
    )
    assert client.get(f"/v1/jobs/{job}/checkpoint?with_user_data=true").content.startswith(b"PK")


def test_a_row_stays_on_its_side_in_any_file_and_rare_labels_are_trained_on(finish):
    rows = articles(400)
    held = _ids(finish(OLD, rows[:200])[2])
    rare = [row | {"category": f"rare {row['id']}"} for row in articles(60, 9)]
    _, trained, later = finish(OLD, [*reversed(rows), *rare])
    assert held == _ids(later) & _ids(rows[:200]) != set()
    assert sum(row["category"][0].startswith("rare") for row in trained) == 60


def test_publishing_asks_before_it_replaces_a_better_model(client, finish, wrong):
    good, bad = (finish(model, articles(240))[0] for model in (OLD, wrong))
    assert _publish(client, good, version="v1").status_code == 200
    refused = _publish(client, bad)
    comparison = refused.json()["comparison"]
    assert (refused.status_code, comparison["verdict"], comparison["new"] < 0.2 < comparison["live"]) == (
        409,
        "worse",
        True,
    )
    assert client.get("/v1/models/desk").json()["version"] == "v1"
    assert _publish(client, bad, force=True, version="v1").status_code == 409
    assert _publish(client, bad, force=True).json()["version"] == f"job-{bad}"
    assert _publish(client, good).json()["comparison"]["verdict"] == "better"
    assert _publish(client, good, model="../x").status_code == 422


def test_rows_that_the_live_model_trained_on_are_left_out_of_the_comparison(client, finish, wrong):
    rows = articles(600)
    _publish(client, finish(wrong, rows[:300], hold_back=0)[0])
    job, _, held = finish(OLD, rows[:300])
    assert _publish(client, job).json()["comparison"]["verdict"] == "unknown"
    job, _, more = finish(OLD, rows)
    assert 0 < _publish(client, job).json()["comparison"]["rows"] <= len(more) - len(held)


def test_marked_rows_are_corrected_and_trained_on(client, finish, monkeypatch):
    monkeypatch.setattr(review, "MOST_WAITING", 3)
    rows = articles(240)
    job, _, held = finish(OLD, [{"题名": row.pop("title"), **row} for row in articles(240)], columns={"title": "题名"})
    _publish(client, job)
    unsure = ["one", "two", "=1+1", "", held[0]["title"], "two"]
    client.post("/v1/models/desk/predict", json={"records": ["not asked with a precision"]})
    client.post("/v1/models/desk/predict", json={"records": unsure, "min_precision": 1})
    assert [row["title"] for row in client.get("/v1/models/desk/review").json()["rows"]] == [
        held[0]["title"],
        "=1+1",
        "two",
    ]

    fixes = [{"title": "=1+1", "category": "财经"}, held[0] | {"category": "新栏目"}]
    assert client.post("/v1/models/desk/review", json={"records": [*fixes, {"title": "a"}]}).status_code == 422
    assert client.post("/v1/models/desk/review", json={"records": fixes}).json()["corrected"] == 2
    sheet = list(csv.DictReader(io.StringIO(client.get("/v1/models/desk/corrections").content.decode("utf-8-sig"))))
    assert {"title": "'=1+1", "body": "", "category": "财经"} in sheet

    client.delete("/v1/uploads/1")
    _, trained, later = finish(OLD, like=job, corrections="desk")
    assert (len(trained) + len(later), _ids(later)) == (len(rows) + 1, _ids(held[1:]))
    assert [row["category"] for row in trained if row["题名"] == held[0]["title"]] == [["新栏目"]]
