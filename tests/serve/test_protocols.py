import json

import numpy as np
import openai
import pytest
import tritonclient.http as triton
from serving import STORED, Running
from synthetic import articles, daily_counts, posts
from tritonclient.utils import InferenceServerException

import newszoo

TASKS, TOKEN = ("classify", "embed", "spread", "forecast"), "for-predictions"


def _authorised():
    """Anew each time, as the client writes into its headers."""
    return {"headers": {"Authorization": f"Bearer {TOKEN}"}}


@pytest.fixture(scope="module")
def server(without_training):
    models = [f"{task}@v1={STORED / f'{task}-1'}" for task in TASKS]
    with Running(*models, "--token", TOKEN, token=TOKEN, env=without_training) as running:
        yield running


@pytest.fixture(scope="module")
def client(server):
    with triton.InferenceServerClient(server.address.removeprefix("http://")) as connected:
        yield connected


def _inputs(rows, binary=True, shape=(-1,)):
    for name in rows[0]:
        values, is_text = [row[name] for row in rows], isinstance(rows[0][name], str)
        array = np.array(values, object if is_text else np.int32).reshape(shape)
        tensor = triton.InferInput(name, list(array.shape), "BYTES" if is_text else "INT32")
        tensor.set_data_from_numpy(array, binary_data=binary)
        yield tensor


def _texts(array):
    return [each.decode() if isinstance(each, bytes) else each for each in array]


def test_triton_health_and_metadata(client):
    assert client.is_server_live()
    assert client.is_server_ready()
    assert client.get_server_metadata(**_authorised())["extensions"] == ["binary_tensor_data"]
    assert [client.is_model_ready("embed", version, **_authorised()) for version in ("", "v1", "v2")] == [
        True,
        True,
        False,
    ]
    metadata = client.get_model_metadata("classify", **_authorised())
    assert (metadata["versions"], [each["name"] for each in metadata["inputs"]]) == (["v1"], ["title", "body"])
    assert {"name": "score", "datatype": "FP64", "shape": [-1]} in metadata["outputs"]


@pytest.mark.parametrize(("binary", "shape"), [(True, (-1,)), (False, (-1,)), (True, (-1, 1))])
def test_triton_classifies(client, binary, shape):
    rows = [*articles(5), {"id": "empty", "title": "", "body": "", "category": ""}]
    expected = newszoo.load(STORED / "classify-1").predict(rows, top=2)
    outputs = [triton.InferRequestedOutput(name, binary_data=binary) for name in ("category", "score", "ranking")]
    options = {"outputs": outputs, "request_id": "7", "parameters": {"top": 2}, **_authorised()}
    result = client.infer("classify", list(_inputs(rows, binary, shape)), **options)
    assert (result.get_response()["model_version"], result.get_response()["id"]) == ("v1", "7")
    assert _texts(result.as_numpy("category")) == [each["category"] or "" for each in expected]
    np.testing.assert_equal(result.as_numpy("score"), np.array([each["score"] for each in expected], float))
    assert list(map(json.loads, result.as_numpy("ranking"))) == [each["ranking"] for each in expected]


@pytest.mark.parametrize(
    ("task", "rows", "field"),
    [("embed", articles(4), "vector"), ("spread", posts(4), "high"), ("forecast", daily_counts(1), "value")],
)
def test_triton_gets_numbers(client, task, rows, field):
    result = client.infer(task, list(_inputs(rows)), model_version="v1", **_authorised())
    expected = [each[field] for each in newszoo.load(STORED / f"{task}-1").predict(rows)]
    np.testing.assert_allclose(result.as_numpy(field), expected, atol=1e-6)


def test_triton_is_told_the_cause(client):
    with pytest.raises(InferenceServerException, match="no title or body"):
        client.infer("classify", list(_inputs([{"titel": "a"}])), **_authorised())
    with pytest.raises(InferenceServerException, match="token"):
        client.infer("classify", list(_inputs([{"title": "a"}])))


@pytest.mark.parametrize(
    ("tensor", "tail", "cause"),
    [
        ({"shape": [2], "data": ["a"]}, b"", "another number"),
        ({"shape": [1, 2], "data": ["a", "b"]}, b"", "no column"),
        ({"datatype": "FP8", "data": [1]}, b"", "FP8"),
        ({"parameters": {"binary_data_size": 9}}, b"\1\0\0\0a", "cut off"),
        ({"parameters": {"binary_data_size": 5}}, b"\7\0\0\0a", "add up"),
        ({"parameters": {"binary_data_size": 5}}, b"\1\0\0\0\xff", "utf-8"),
        ({"parameters": {"binary_data_size": "5"}}, b"\1\0\0\0a", "cannot be read"),
        ({"shape": [10**12]}, b"", "limit"),
    ],
)
def test_broken_tensors(server, tensor, tail, cause):
    head = json.dumps({"inputs": [{"name": "title", "datatype": "BYTES", "shape": [1], **tensor}]}).encode()
    length = {"Inference-Header-Content-Length": str(len(head))}
    answer = server.http.post("/v2/models/classify/infer", content=head + tail, headers=length)
    assert (answer.status_code in (400, 413), cause in answer.json()["error"]) == (True, True)


def test_openai_embeddings(server):
    client = openai.OpenAI(base_url=f"{server.address}/v1", api_key=TOKEN, max_retries=0)
    texts = ["足球联赛冠军", "rocket software", "?"]
    expected = [each["vector"] or [0] * 4 for each in newszoo.load(STORED / "embed-1").predict(texts)]
    for options in ({}, {"encoding_format": "float"}, {"dimensions": 4}):
        answer = client.embeddings.create(model="embed", input=texts, **options)
        np.testing.assert_allclose([each.embedding for each in answer.data], expected, atol=1e-6)
    alone = client.embeddings.create(model="embed@v1", input=texts[0])
    assert (alone.model, alone.version, len(alone.data)) == ("embed", "v1", 1)
    assert [each.id for each in client.models.list()] == list(TASKS)
    for bad, cause in (
        ({"model": "classify"}, "for embed"),
        ({"dimensions": 8}, "have 4"),
        ({"input": [[1]]}, "string"),
    ):
        with pytest.raises(openai.BadRequestError, match=cause):
            client.embeddings.create(**{"model": "embed", "input": "a"} | bad)
    with pytest.raises(openai.NotFoundError, match="no model"):
        client.embeddings.create(model="other", input="a")
