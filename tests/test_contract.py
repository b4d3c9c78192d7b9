"""What every preset of every registered task must do. A new task adds a line to CASES."""

import hashlib
import json
from dataclasses import dataclass, field

import onnx
import psutil
import pytest
from fastapi.testclient import TestClient
from synthetic import (
    COUNTS,
    ROOT,
    SMALL,
    VECTORS,
    articles,
    clicks,
    comments,
    contents,
    daily_counts,
    opinions,
    posts,
    profiles,
    records,
    reports,
    run,
    run_in_two_processes,
    start_nodes,
    write_jsonl,
)

import newszoo
from newszoo.registry import TASKS, Task


@dataclass
class Case:
    """`rows(count, seed)` have a planted pattern, on which `metric` must be at least as good as `bound`."""

    rows: object
    settings: dict
    fields: set
    metric: str
    bound: float
    options: dict = field(default_factory=dict)


CASES = {
    "classify": Case(articles, SMALL, {"id", "category", "score", "ranking"}, "accuracy", 0.95),
    "embed": Case(articles, VECTORS, {"id", "vector"}, "precision_at_10", 0.9),
    "similar": Case(articles, VECTORS, {"id", "similar"}, "precision_at_10", 0.95),
    "spread": Case(posts, COUNTS, {"id", "value", "low", "high"}, "mae_log1p", 0.35),
    "forecast": Case(
        daily_counts, COUNTS | {"window": 14}, {"series", "time", "value", "low", "high"}, "mae_log1p", 0.2
    ),
    "cluster": Case(profiles, {}, {"id", "cluster", "memberships", "novel"}, "purity", 0.95),
    "sentiment": Case(opinions, SMALL, {"id", "label", "score"}, "accuracy", 0.95),
    "comments": Case(comments, {"epochs": 3}, {"id", "score"}, "roc_auc", 0.95),
    "value": Case(reports, {"epochs": 3}, {"id", "score", "factors"}, "roc_auc", 0.95),
    "recommend": Case(clicks, {"epochs": 3}, {"user", "items"}, "hit_rate_at_10", 0.8, {"replay": True}),
}
# Variants of a network that another preset here covers.
SLOW = {
    "spread-bp",
    "forecast-bp",
    "forecast-rbf",
    "similar-transformer",
    "similar-paper",
    "sentiment-transformer",
}
PRESETS = [f"{task}-{preset}" for task in TASKS for preset in Task(task).config.presets]


@pytest.fixture(scope="module", params=[pytest.param(x, marks=[pytest.mark.slow] * (x in SLOW)) for x in PRESETS])
def subject(request, zoo):
    task, preset = request.param.split("-", 1)
    case = CASES[task]
    return zoo(task, preset, case.rows, **case.settings), case


def test_it_learns_and_reports_a_baseline(subject):
    model, case = subject
    metrics = model.evaluate(case.rows(120, 5), **case.options)
    assert metrics[case.metric] <= case.bound if "mae" in case.metric else metrics[case.metric] >= case.bound
    assert case.metric in metrics["baseline"]


def _by_answer(rows):
    """The rows behind each prediction, by its first field: one row, or one series."""
    groups = {}
    for row in rows:
        groups.setdefault(next(iter(row.values())), []).append(row)
    return groups


def test_one_record_for_each_row_in_order(subject):
    model, case = subject
    rows = case.rows(40, 6)
    predictions = model.predict(rows)
    assert [next(iter(each.values())) for each in predictions] == list(_by_answer(rows))
    assert all(case.fields <= each.keys() for each in predictions)
    assert model.predict([]) == []


def test_an_answer_does_not_depend_on_its_batch(subject):
    model, case = subject
    rows = case.rows(25, 7)
    for own, together in zip(_by_answer(rows).values(), model.predict(rows), strict=True):
        (alone,) = model.predict(own)
        for name in case.fields - {"ranking"}:
            assert _flat(alone[name]) == pytest.approx(_flat(together[name]), abs=1e-5)


def _flat(value):
    if isinstance(value, dict | list):
        return [leaf for each in (value.values() if isinstance(value, dict) else value) for leaf in _flat(each)]
    return [value]


def test_python_the_command_and_the_server_agree(subject, tmp_path, without_training):
    model, case = subject
    rows, folder = case.rows(12, 8), model.checkpoint.folder
    before, expected = contents(folder), model.predict(rows)
    assert records(run("predict", folder, write_jsonl(tmp_path / "rows.jsonl", rows), env=without_training)) == expected
    client = TestClient(newszoo.serve.create_app([folder]), base_url="http://localhost")
    assert client.post("/v1/models/model/predict", json={"records": rows}).json()["predictions"] == expected
    assert contents(folder) == before


def test_the_checkpoint_is_whole_and_holds_no_pickle_or_path(subject):
    folder = subject[0].checkpoint.folder
    files = {str(name): content for name, content in contents(folder).items()}
    hashes = json.loads(files["manifest.json"])["files"]
    assert {"model.onnx", "model.safetensors", "README.md", "reference.json"} <= hashes.keys()
    assert hashes == {name: hashlib.sha256(data).hexdigest() for name, data in files.items() if name != "manifest.json"}
    assert all(name.endswith((".onnx", ".safetensors", ".json", ".md", ".npz")) for name in files)
    assert not any(str(path).encode() in data for data in files.values() for path in (folder.parent, ROOT))
    subject[0].replay()


def test_the_export_is_one_standard_graph_that_follows_torch(subject, tmp_path):
    model, _ = subject
    graph = onnx.load(newszoo.export.to_onnx(model.checkpoint.folder, tmp_path / "alone.onnx"))
    onnx.checker.check_model(graph, full_check=True)
    assert [each.domain for each in graph.opset_import] == [""]
    assert "input_kind" in {each.key for each in graph.metadata_props}
    assert model.manifest.export["largest_error"] < 1e-4


@pytest.mark.slow
@pytest.mark.parametrize(
    "name",
    [
        *(x for x in TASKS if x != "cluster"),
        "classify-esim",
        "classify-transformer",
        "embed-nnlm",
        "embed-pv-dm",
        "embed-contrastive",
    ],
)
def test_two_nodes_train_as_one_does_and_resume(name, tmp_path, encoder):
    task, _, preset = name.partition("-")
    case, out = CASES[task], tmp_path / "model"
    settings = case.settings | {"save_seconds": 0} | ({"preset": preset} if preset else {})
    settings |= {"encoder": encoder, "layers": 1} if preset == "transformer" else {}
    data = write_jsonl(tmp_path / "rows.jsonl", case.rows(241, 0))
    command = ["-m", "newszoo", "train", task, data, "--out", out, *(f"--set={x}={y}" for x, y in settings.items())]
    launchers = start_nodes(*command, nodes=2)
    assert any(": epoch 2" in line for line in launchers[0].stderr)
    for launcher in launchers:
        for process in (*psutil.Process(launcher.pid).children(recursive=True), launcher):
            process.kill()
        launcher.communicate()
    messages, model = run_in_two_processes(*command, "--resume", nodes=2), newszoo.load(out)
    assert (model.manifest.training["processes"], "nothing to resume" in messages) == (2, False)
    if "rows" in (dev := model.manifest.scores.get("dev", {})):
        assert dev["rows"] == model.manifest.data["dev_rows"]
    test_it_learns_and_reports_a_baseline((model, case))


@pytest.mark.gpu
@pytest.mark.parametrize("task", ["sentiment", "comments", "value", "recommend", "forecast"])
def test_the_default_learns_on_a_gpu(zoo, task):
    case = CASES[task]
    model = zoo(task, next(iter(Task(task).config.presets)), case.rows, **case.settings)
    assert model.manifest.training["device"] == "cuda"
    test_it_learns_and_reports_a_baseline((model, case))
