import re
import socket
import typing

import pytest
from fastapi.testclient import TestClient
from serving import STORED
from synthetic import articles, run, write_csv

import newszoo
from newszoo import InputError, limits
from newszoo.registry import TASKS, Task

PREDICTS, ADMIN = "p" * 16, "a" * 16
DESK = f"desk={STORED / 'classify-1'}"


def _bearing(token):
    return {"Authorization": f"Bearer {token}"} if token else {}


@pytest.fixture
def client(tmp_path):
    """Without its lifespan, so that no job starts."""
    options = {"train": True, "store": tmp_path / "store", "token": PREDICTS, "admin_token": ADMIN}
    app = newszoo.serve.create_app([DESK], local_only=False, allow_hosts=["desk.example"], **options)
    return TestClient(app, base_url="http://desk.example", headers=_bearing(ADMIN))


def test_what_each_token_can_reach(client):
    paths = client.get("/openapi.json").json()["paths"]

    def reached(token):
        for path, methods in paths.items():
            for method in methods:
                headers = {"Authorization": f"Bearer {token}"}
                if client.request(method, re.sub("{.*?}", "1", path), headers=headers).status_code not in (401, 403):
                    yield method, path.replace("/versions/{version}", "")

    health = {("get", "/v2/health/live"), ("get", "/v2/health/ready")}
    assert set(reached("wrong")) == set(reached("")) == health
    reads = ("/metrics", "/v1/server", "/v1/models", "/v1/models/{name}", "/v2", "/v2/models/{name}")
    asks = ("/v1/models/{name}/predict", "/v2/models/{name}/infer", "/v1/embeddings", "/v1/events", "/v1/brief")
    allowed = {("get", x) for x in (*reads, "/v2/models/{name}/ready")} | {("post", x) for x in asks}
    assert set(reached(PREDICTS)) == health | allowed
    assert len(list(reached(ADMIN))) == sum(map(len, paths.values()))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"local_only": False}, "NEWSZOO_TOKEN"),
        ({"local_only": False, "train": True, "token": PREDICTS}, "NEWSZOO_ADMIN_TOKEN"),
        ({"local_only": False, "token": "short"}, "16"),
        ({"token": ADMIN, "admin_token": ADMIN}, "the same"),
        ({"token": "口令"}, "ASCII"),
    ],
)
def test_unsafe_tokens_are_refused(options, cause):
    with pytest.raises(InputError, match=cause):
        newszoo.serve.create_app([DESK], **options)


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "rebound.example", "Authorization": ""}, 403),
        ({"Host": "10.1.2.3:8000", "Authorization": ""}, 401),
        ({"Host": "a-service-name"}, 200),
        ({"Origin": "https://site.example"}, 403),
        ({"Origin": "http://desk.example"}, 200),
        ({"Origin": "https://desk.example", "Host": "localhost"}, 200),
    ],
)
def test_hosts_and_origins(client, headers, status):
    answer = client.get("/v1/jobs", headers=headers)
    assert (answer.status_code, "access-control-allow-origin" in answer.headers) == (status, False)


@pytest.mark.parametrize("task", TASKS)
def test_every_setting_that_takes_any_text_is_marked_or_known_to_name_nothing(task):
    config = Task(task).config
    free = {
        name
        for name, field in config.model_fields.items()
        if str in (field.annotation, *typing.get_args(field.annotation))
    }
    assert free - config.sources().keys() <= {
        "preset",
        "label_separator",
        "categorical",
        "numeric",
        "audience",
        "interests",
        "timezone",
    }


def test_a_job_can_name_no_path_or_address(client, tmp_path):
    table = write_csv(tmp_path / "news.csv", articles(9))
    data = client.post("/v1/uploads", params={"name": "../../x.csv"}, content=table.read_bytes()).json()["id"]
    assert [each.name for each in (tmp_path / "store/uploads").rglob("*.csv")] == ["upload.csv"]
    places = [str(table), str(STORED / "embed-1"), "../uploads/1/upload.csv", "hf://org/repo", "org/repo", [str(table)]]
    for task in TASKS:
        for name in Task(task).config.sources():
            for place in places:
                answer = client.post("/v1/jobs", json={"task": task, "data": data, "settings": {name: place}})
                assert (answer.status_code, answer.json()["detail"].startswith(f"{name}: ")) == (422, True)
    for request in ({"data": str(table)}, {"data": data, "settings": {"out": "x"}}, {"data": data, "config": "x"}):
        assert client.post("/v1/jobs", json={"task": "classify", **request}).status_code == 422
    assert client.get("/v1/jobs").json() == {"jobs": []}
    for settings in ({"init": "desk"}, {"vectors": "vectors-zh"}, {"dictionary": data}):
        assert client.post("/v1/jobs", json={"task": "classify", "data": data, "settings": settings}).status_code == 201


def test_an_upload_stops_at_its_limit_and_leaves_nothing(client, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "UPLOAD_BYTES", 2**20)
    assert client.post("/v1/uploads", content=(b"x" * 2**19 for _ in range(3))).status_code == 413
    assert client.post("/v1/uploads", files={"file": b"x"}).status_code == 415
    assert [*(tmp_path / "store/scratch").iterdir(), *client.get("/v1/uploads").json()["uploads"]] == []


def test_a_declared_size_or_a_missing_token_is_refused_before_the_body_comes(start):
    server = start("--train", "--admin-token", ADMIN)
    for token, size, status in ((ADMIN, 2**31 + 1, b"413"), ("wrong", 100, b"401")):
        with socket.create_connection(("127.0.0.1", server.http.base_url.port), timeout=30) as connection:
            head = f"Host: localhost\r\nAuthorization: Bearer {token}\r\nContent-Length: {size}"
            connection.sendall(f"POST /v1/uploads HTTP/1.1\r\n{head}\r\n\r\n".encode())
            assert connection.recv(20).split()[1] == status


@pytest.mark.parametrize(
    ("words", "cause"),
    [((), "nothing to serve"), (("--train",), "newszoo[train]"), ((DESK, "--device", "cuda"), "-gpu")],
)
def test_a_server_that_cannot_work_says_so(words, cause, without_training, tmp_path):
    result = run("serve", *words, "--port", 0, env=without_training, cwd=tmp_path, timeout=60)
    assert (result.returncode, cause in result.stderr, list(tmp_path.iterdir())) == (2, True, [])
