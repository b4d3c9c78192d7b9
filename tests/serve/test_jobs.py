"""Real jobs, on a real server."""

import json
import os
import resource
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from serving import STORED, Running, eventually
from synthetic import (
    COUNTS,
    MOODS,
    SMALL,
    articles,
    clicks,
    comments,
    daily_counts,
    opinions,
    posts,
    profiles,
    records,
    run,
    write_csv,
)

import newszoo

ON_LINUX = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Running("--train", cwd=tmp_path_factory.mktemp("server")) as running:
        yield running


def _children(pid):
    return [int(each) for each in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


def _trainer(server, number):
    runner = server.job(number, until=lambda job: job["pid"])["pid"]
    return eventually(lambda: _children(runner))[0]


@pytest.mark.slow
def test_the_commands_from_a_file_to_a_live_model(server, tmp_path):
    def jobs(*words):
        return run("jobs", *words, env=os.environ | {"NEWSZOO_SERVER": server.address}, cwd=tmp_path)

    rows = [{"粉丝": row.pop("followers"), "评论数": row.pop("target"), **row} for row in posts(240)]
    write_csv(tmp_path / "帖子.csv", rows, "gb18030", delimiter=";")
    settings = [f"--set={name}={value}" for name, value in (COUNTS | {"compare_bp": False}).items()]
    (job,) = records(jobs("submit", "spread", "帖子.csv", "--column", "target=评论数", *settings, "--follow"))
    assert (job["name"], job["status"], job["metric"], job["score"] < 0.4) == (
        "帖子.csv",
        "succeeded",
        "mae_log1p",
        True,
    )
    assert job in records(jobs("list"))
    log = jobs("logs", job["id"]).stdout
    assert ("Holding back" in log, "newszoo-store" in log) == (True, False)
    assert any("dev_quantile_loss" in point for point in records(jobs("metrics", job["id"])))
    assert records(jobs("show", job["id"], "--report", "report.html"))[0]["request"]["columns"] == {"target": "评论数"}
    assert "<h1>Evaluation" in (tmp_path / "report.html").read_text("utf-8")

    records(jobs("download", job["id"], "--out", "copy"))
    copy = newszoo.load(tmp_path / "copy")
    assert copy.evaluate(rows)["mae_log1p"] < 0.4
    assert records(jobs("publish", job["id"], "comments", "--version", "first"))[0]["comparison"] is None
    assert records(jobs("delete", job["id"])) == []
    assert "no job" in jobs("show", job["id"]).stderr
    answer = server.call("POST", "/v1/models/comments/predict", {"records": rows[:3]})
    assert (answer["version"], answer["predictions"]) == ("first", copy.predict(rows[:3]))


def test_a_bad_table_fails_its_job_with_the_row_of_the_users_file(server, tmp_path):
    rows = daily_counts(1)
    rows[17]["value"] = "many"
    headless = server.submit("classify", data=server.upload(write_csv(tmp_path / "a.csv", profiles(5))))
    spoilt = server.submit("forecast", data=server.upload(write_csv(tmp_path / "daily counts.csv", rows)))
    assert server.job(headless)["reason"].startswith("a.csv: there is no title or body column")
    assert server.job(spoilt)["reason"].startswith("daily counts.csv, line 19: the value 'many'")
    server.call("POST", f"/v1/jobs/{spoilt}/publish", {"model": "m"}, status=409)


@ON_LINUX
def test_a_job_outlasts_kills_a_restart_and_a_cancel_and_goes_on_from_its_save(start, tmp_path):
    server = start("--train")
    data = server.upload(write_csv(tmp_path / "news.csv", articles(240)))
    settings = SMALL | {"epochs": 25, "patience": 25, "save_seconds": 0}
    number, waiting = (server.submit("classify", data=data, settings=settings) for _ in range(2))
    trainer = _trainer(server, number)

    server.stop(signal.SIGKILL)
    server = start("--train")
    eventually(lambda: "epoch 2" in server.call("GET", f"/v1/jobs/{number}/log")["text"])
    os.kill(trainer, signal.SIGSTOP)
    assert _trainer(server, number) == trainer
    assert server.call("GET", f"/v1/jobs/{waiting}")["status"] == "queued"
    assert server.call("POST", f"/v1/jobs/{waiting}/cancel")["status"] == "cancelled"
    server.call("DELETE", f"/v1/jobs/{number}", status=409)
    server.call("POST", f"/v1/jobs/{number}/cancel")
    assert server.job(number)["status"] == "cancelled"

    server.call("POST", f"/v1/jobs/{number}/resume")
    os.kill(_trainer(server, number), signal.SIGKILL)
    eventually(lambda: server.call("GET", f"/v1/jobs/{number}/log")["text"].count("Starting the job") == 3)
    runner = server.job(number, until=lambda job: job["pid"])["pid"]
    assert server.stop() == 0
    assert not Path(f"/proc/{runner}").exists()

    server = start("--train")
    assert server.job(number)["scores"]["accuracy"] > 0.9
    log = server.call("GET", f"/v1/jobs/{number}/log")["text"]
    assert ("resuming at epoch" in log, log.count("ngram: epoch 1,")) == (True, 1)


@ON_LINUX
@pytest.mark.slow
def test_a_job_that_runs_out_of_memory_fails_alone_and_says_so(server, tmp_path):
    data = server.upload(write_csv(tmp_path / "news.csv", articles(240)))
    number = server.submit("embed", data=data, settings={"preset": "nnlm", "width": 1024, "window": 32, "hidden": 8192})
    # The network's first layer alone takes 1 GB.
    resource.prlimit(_trainer(server, number), resource.RLIMIT_DATA, (1_500_000_000,) * 2)
    job = server.job(number)
    assert (job["status"], "out of memory" in job["reason"]) == ("failed", True)
    assert server.call("GET", "/v2/health/ready")["ready"]


def test_a_preview_shows_the_columns_as_training_would_find_them(server, tmp_path):
    rows = [{"题名": row["title"], "正文": row["body"], "栏目": row["category"], "x": 1} for row in articles(20)]
    path = write_csv(tmp_path / "news.tsv", rows, "utf-16", delimiter="\t")
    path.write_text(f"一月导出\n\n{path.read_text('utf-16')}", "utf-16")
    data = server.upload(path)

    def preview(task, **request):
        return server.call("POST", f"/v1/uploads/{data}/preview", {"task": task, **request})

    found = preview("classify", columns={"title": "题名"})
    assert (found["header"], found["rows"][0]) == (list(rows[0]), list(map(str, rows[0].values())))
    assert (found["columns"], found["problem"]) == ({"title": "题名", "body": "正文", "category": "栏目"}, None)
    unnamed = preview("forecast")
    assert (unnamed["header"], unnamed["problem"][:33]) == (list(rows[0]), "news.tsv: there is no time column")
    (tmp_path / "broken.xlsx").write_bytes(b"PK\3\4")
    broken = server.upload(tmp_path / "broken.xlsx")
    answer = server.call("POST", f"/v1/uploads/{broken}/preview", {"task": "classify"}, status=422)
    assert answer["detail"].startswith("broken.xlsx: not a workbook")


def test_a_stored_server_folder_opens_whole(start, tmp_path):
    shutil.copytree(STORED / "server-1", tmp_path / "store")
    (folder,) = json.loads((STORED / "server-1.json").read_bytes())["checkpoints"]
    shutil.copytree(STORED / "classify-1", tmp_path / "store/checkpoints" / folder)
    server = start("--train", "--store", "store")
    for path, stored in json.loads((STORED / "server-1.json").read_bytes())["answers"].items():
        assert _holds(server.call("GET", path), stored), path


def _holds(fresh, stored):
    """A later release may add fields."""
    if isinstance(stored, dict):
        return all(_holds(fresh[key], value) for key, value in stored.items())
    return (
        all(_holds(*pair) for pair in zip(fresh, stored, strict=True)) if isinstance(stored, list) else fresh == stored
    )


@ON_LINUX
@pytest.mark.slow
def test_a_full_disk_fails_the_job_and_nothing_else(start, tmp_path):
    (disk := tmp_path / "disk").mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=24m", "tmpfs", disk], capture_output=True).returncode:
        pytest.skip("cannot mount a small disk")
    try:
        server = start("--train", "--store", disk / "store", f"desk={STORED / 'classify-1'}")
        table = write_csv(tmp_path / "news.csv", articles(240))
        number = server.submit("classify", data=server.upload(table), settings=SMALL)
        _trainer(server, number)
        with pytest.raises(OSError, match="No space"):
            (disk / "filler").write_bytes(bytes(30 << 20))
        assert server.job(number)["reason"] == "The disk is full. Make room, and resume the job."
        server.call("POST", "/v1/uploads", content=table.read_bytes(), status=507)
        server.call("POST", "/v1/models/desk/predict", {"records": ["a"]})
        server.call("DELETE", "/v1/uploads/1")
        (disk / "filler").unlink()
        server.call("POST", f"/v1/jobs/{number}/resume")
        assert server.job(number)["status"] == "succeeded"
    finally:
        subprocess.run(["umount", "--lazy", disk], check=True)


@pytest.mark.slow
def test_jobs_take_articles_and_a_lexicon(server, tmp_path):
    def upload(name, rows):
        return server.upload(write_csv(tmp_path / f"{name}.csv", rows))

    news, words = upload("news", articles(12)), upload("words", [{"word": x[2], "label": y} for y, x in MOODS.items()])
    jobs = [
        server.submit("comments", data=upload("comments", comments(240)), articles=news, settings={"epochs": 3}),
        server.submit("recommend", data=upload("clicks", clicks(600)), articles=news, settings={"preset": "markov"}),
        server.submit(
            "sentiment", data=upload("opinions", opinions(240)), settings={"preset": "pmi", "lexicon": words}
        ),
    ]
    scores = [server.job(each)["scores"] for each in jobs]
    assert [each[each["metric"]] > 0.6 for each in scores] == [True] * 3
    assert scores[0]["rows_with_unknown_article"] == 0
