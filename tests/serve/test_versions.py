import shutil
import signal
import socket
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import httpx
import pytest
from fastapi.testclient import TestClient
from serving import STORED, eventually
from synthetic import articles, contents, records, run

import newszoo
from newszoo import InputError

OLD, DESK, ROWS = STORED / "classify-1", "/v1/models/desk", articles(3)


def _app(*models, **options):
    return TestClient(newszoo.serve.create_app(models, **options), base_url="http://localhost")


@pytest.mark.parametrize("workers", [1, 2])
def test_swaps_and_rollbacks_under_load_fail_no_request(start, fast, workers, without_training):
    server = start(f"desk@a={OLD}", f"desk@b={fast.checkpoint.folder}", "--workers", workers, env=without_training)
    expected, stop, seen = {"a": newszoo.load(OLD).predict(ROWS), "b": fast.predict(ROWS)}, threading.Event(), []

    def ask():
        with httpx.Client(base_url=server.address, trust_env=False, timeout=60) as http:
            while not stop.is_set():
                answer = http.post(f"{DESK}/predict", json={"records": ROWS}).raise_for_status().json()
                scores = [each["score"] for each in expected[answer["version"]]]
                assert [each["score"] for each in answer["predictions"]] == pytest.approx(scores, abs=1e-5)
                seen.append(answer["version"])

    with ThreadPoolExecutor(4) as pool:
        askers = [pool.submit(ask) for _ in range(4)]
        try:
            for action, body, version in [("rollback", None, "a"), ("live", {"version": "b"}, "b")] * 2:
                assert server.call("POST", f"{DESK}/{action}", body)["version"] == version
                eventually(lambda wanted=version: seen[-20:] == [wanted] * 20, 30)
        finally:
            stop.set()
    assert [each.result() for each in askers] == [None] * 4
    counted = [line for line in server.http.get("/metrics").text.splitlines() if "_predictions_total{" in line]
    assert sum(float(line.split()[-1]) for line in counted) == len(seen) * len(ROWS)
    assert server.call("POST", f"{DESK}/versions/a/predict", {"records": ROWS})["predictions"] == expected["a"]


def test_workers_end_with_a_killed_server(start):
    server = start(OLD, "--workers", 2)
    server.call("GET", "/v2/health/ready")
    server.stop(signal.SIGKILL)

    def is_free():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", server.http.base_url.port)) != 0

    assert eventually(is_free, 30)


def test_shutting_down_finishes_the_requests_begun_and_leaves_no_files(start, tmp_path, without_training):
    (temporary := tmp_path / "tmp").mkdir()
    server, body = start(f"desk={OLD}", env=without_training | {"TMPDIR": str(temporary)}), b'{"records": ["a"]}'
    head = f"POST {DESK}/predict HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue\r\nContent-Length: {len(body)}"
    with socket.create_connection(("127.0.0.1", server.http.base_url.port), timeout=30) as connection:
        connection.sendall(f"{head}\r\n\r\n".encode())
        assert connection.recv(99).startswith(b"HTTP/1.1 100")
        assert list(temporary.iterdir())
        server.process.terminate()
        threading.Event().wait(0.5)
        connection.sendall(body)
        assert connection.recv(20).startswith(b"HTTP/1.1 200")
    assert (server.process.wait(30), list(temporary.iterdir())) == (0, [])


def test_a_replaced_folder_changes_nothing_until_it_is_reloaded(fast, tmp_path):
    folder = shutil.copytree(OLD, tmp_path / "desk")
    client, body = _app(folder), {"records": ROWS, "explain": True}
    shutil.rmtree(folder)
    assert client.post(f"{DESK}/reload").status_code == 422
    shutil.copytree(fast.checkpoint.folder, folder)
    assert client.post(f"{DESK}/predict", json=body).json()["predictions"] == newszoo.load(OLD).predict(**body)
    assert client.post(f"{DESK}/reload").json()["version"] == fast.version
    assert client.post(f"{DESK}/predict", json=body).json()["predictions"] == fast.predict(**body)


def test_the_commands_manage_a_store_that_outlasts_the_server(start, fast, tmp_path, without_training):
    server = start(f"desk@v1={OLD}", "--store", "store", env=without_training)

    def served(*words):
        return run("served", *words, "--server", server.address, env=without_training)

    assert records(served("add", "desk", fast.checkpoint.folder, "--version", "v2"))[0]["version"] == "v2"
    assert "another checkpoint" in served("add", "desk", OLD, "--version", "v2").stderr
    assert "not embed" in served("add", "desk", STORED / "embed-1").stderr
    assert "is live" in served("delete", "desk", "--version", "v2").stderr
    server.stop()
    assert "Cannot reach" in served("list").stderr

    server = start(f"desk@v1={OLD}", "--store", "store", env=without_training)
    assert records(served("list")) == [{"model": "desk", "task": "classify", "version": "v2", "versions": ["v1", "v2"]}]
    assert records(served("rollback", "desk"))[0]["version"] == "v1"
    assert "no version that was live before" in served("rollback", "desk").stderr
    assert records(served("swap", "desk", "v2"))[0]["version"] == "v2"
    assert records(served("delete", "desk")) == []
    assert (server.call("GET", "/v1/models")["models"], list((tmp_path / "store/checkpoints").iterdir())) == ([], [])


def test_checkpoints_can_be_pulled_unless_they_hold_articles(start, tmp_path):
    server = start(f"desk@v1={OLD}", f"related={STORED / 'similar-1'}", "--admin-token", "secret", token="secret")
    for name in ("desk", "desk@v1"):
        newszoo.hub.pull(f"{server.address}/v1/checkpoints/{name}", tmp_path / name, token="secret")
        assert contents(tmp_path / name) == contents(OLD)
    with pytest.raises(InputError, match="403"):
        newszoo.hub.pull(f"{server.address}/v1/checkpoints/related", token="secret")
    server.call("GET", "/v1/checkpoints/related/articles.json", status=403)
    server.call("GET", "/v1/checkpoints/desk/%2E%2E%2F%2E%2E%2Fserver.sqlite", status=404)


def test_a_damaged_upload_is_never_served(tmp_path, copied):
    client = _app(f"desk={OLD}", store=tmp_path / "store")
    (copied / "model.onnx").write_bytes(b"half")
    with open(shutil.make_archive(tmp_path / "bad", "zip", copied), "rb") as archive:
        whole = archive.read()
    for body, cause in ((whole, "SHA-256"), (whole[:-30], "damaged or no archive"), (b"", "empty")):
        assert cause in client.post(f"{DESK}/versions", content=body).json()["detail"]
    assert len(client.get(DESK).json()["versions"]) == 1
    assert list((tmp_path / "store/scratch").iterdir()) == []


def test_records_are_kept_apart_by_name_and_outlive_a_restart(tmp_path):
    models, new = [f"{name}={STORED / 'similar-1'}" for name in "ab"], {"records": [{"id": "n", "title": "足球联赛"}]}
    assert _app(*models, store=tmp_path).post("/v1/models/a/records", json=new).json()["added"] == 1
    again = _app(store=tmp_path)
    assert [again.post(f"/v1/models/{name}/records", json=new).json()["added"] for name in "ab"] == [0, 1]


def test_a_store_is_never_made_among_other_files_or_opened_by_an_older_release(tmp_path):
    (tmp_path / "jobs").mkdir()
    with pytest.raises(InputError, match="holds other files"):
        _app(store=tmp_path)
    _app(store=tmp_path / "store")
    with closing(sqlite3.connect(tmp_path / "store/server.sqlite")) as database:
        database.execute("PRAGMA user_version = 99")
    with pytest.raises(InputError, match="version 99"):
        _app(store=tmp_path / "store")
