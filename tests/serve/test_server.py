import socket
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from prometheus_client.parser import text_string_to_metric_families
from serving import Running, nearly
from synthetic import articles, run

import newszoo
from newszoo import InputError

PREDICT = "/v1/models/fast/predict"


@pytest.fixture(scope="module")
def client(fast, without_training):
    with Running(fast.checkpoint.folder, env=without_training) as server:
        yield server.http


def test_it_listens_on_loopback_and_is_ready(client, fast):
    assert client.base_url.host == "127.0.0.1"
    assert client.get("/v2/health/ready").status_code == 200
    (listed,) = client.get("/v1/models").json()["models"]
    assert listed.items() >= {"model": "fast", "version": fast.version, "task": "classify"}.items()
    assert "/v1/models/{name}/predict" in client.get("/openapi.json").json()["paths"]


def test_answers_are_pythons_under_concurrent_requests(client, fast):
    batches = [articles(seed % 7, seed) for seed in range(40)]
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda rows: client.post(PREDICT, json={"records": rows}).json(), batches))
    assert answers == [
        {"model": "fast", "version": fast.version, "predictions": nearly(fast.predict(rows))} for rows in batches
    ]


def test_options(client, fast):
    options = {"top": 1, "min_precision": 0.9, "explain": True}
    answer = client.post(PREDICT, json={"records": ["足球联赛", ""], **options}).json()
    assert answer["predictions"] == fast.predict(["足球联赛", ""], **options)


@pytest.mark.parametrize(
    ("request_", "status", "cause"),
    [
        ({"content": b"{"}, 422, "Invalid JSON"),
        ({"content": b"\xff"}, 422, "Invalid JSON"),
        ({"json": {"record": []}}, 422, "records"),
        ({"json": {"records": "/etc/hostname"}}, 422, "records"),
        ({"json": {"records": [{"title": "a"}, 5]}}, 422, "number 2"),
        ({"json": {"records": [{"titel": "a"}]}}, 422, "no title or body"),
        ({"json": {"records": [{"body": "长" * 200_001}]}}, 422, "200,000"),
        ({"json": {"records": [], "columns": {}}}, 422, "columns"),
        ({"json": {"records": ["a"] * 1001}}, 413, "1,000"),
        ({"json": {"records": ["a"] * 101, "explain": True}}, 413, "100"),
        ({"content": (b" " * 2**20 for _ in range(9))}, 413, "8 MB"),
        ({"json": {"records": []}, "headers": {"Host": "rebound.example"}}, 403, "Host"),
        ({"json": {"records": []}, "headers": {"Origin": "https://site.example"}}, 403, "Origin"),
        ({"json": {"records": []}, "headers": {"Origin": "http://127.0.0.1:1"}}, 403, "Origin"),
        ({"json": {"records": []}, "headers": {"Origin": "null"}}, 403, "Origin"),
        ({"json": {"records": []}, "headers": {"Sec-Fetch-Site": "cross-site"}}, 403, "Origin"),
        ({"json": {"records": []}, "headers": {"Content-Encoding": "gzip"}}, 415, "compressed"),
        ({"json": {"records": ["a"], "categories": "/etc/hostname"}}, 422, "categories"),
        ({"json": {"records": ["a"], "categories": list(range(501))}}, 413, "500"),
        ({"content": b'{"records": ' + b"[" * 5000}, 422, "Invalid JSON"),
    ],
)
def test_bad_requests_fail_alone_with_their_cause(client, request_, status, cause):
    answer = client.post(PREDICT, **request_)
    assert (answer.status_code, cause in answer.json()["detail"]) == (status, True)
    assert client.post(PREDICT, json={"records": ["a"]}).status_code == 200


def test_a_declared_size_is_refused_before_the_body_comes(client):
    with socket.create_connection((client.base_url.host, client.base_url.port), timeout=10) as connection:
        connection.sendall(f"POST {PREDICT} HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9000000\r\n\r\n".encode())
        assert connection.recv(20).startswith(b"HTTP/1.1 413")


def test_unknown_models_clashing_names_and_a_busy_port(client, fast):
    assert client.post("/v1/models/other/predict", json={"records": []}).status_code == 404
    with pytest.raises(InputError, match="Two models"):
        newszoo.serve.create_app([fast.checkpoint.folder] * 2)
    busy = run("serve", fast.checkpoint.folder, "--port", client.base_url.port)
    assert (busy.returncode, "Cannot listen" in busy.stderr) == (2, True)


def test_metrics_count_labels_abstentions_and_statuses(client, fast):
    def read():
        families = text_string_to_metric_families(client.get("/metrics").text)
        return Counter({(x.name, *sorted(x.labels.values())): x.value for each in families for x in each.samples})

    before = read()
    client.post(PREDICT, json={"records": ["足球联赛冠军", "球队教练", ""]})
    client.post(PREDICT, content=b"{")
    grown, own = read() - before, ("fast", fast.version)
    assert grown["newszoo_predictions_total", *sorted(own)] == 3
    assert grown["newszoo_abstentions_total", *sorted(own)] == 1
    assert grown["newszoo_predicted_labels_total", *sorted([*own, "体育"])] == 2
    assert grown["newszoo_requests_total", "/v1/models/{name}/predict", "422"] == 1


def test_the_light_server_takes_no_files_or_jobs(client):
    assert "--store" in client.post("/v1/models/other/versions", content=b"PK").json()["detail"]
    assert "--train" in client.post("/v1/jobs", json={}).json()["detail"]
    assert client.get("/v1/server").json()["trains"] is False
