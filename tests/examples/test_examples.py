import shutil
import subprocess
import sys

import pytest
from synthetic import ROOT, records, run, write_jsonl

import newszoo

EXAMPLES = ROOT / "examples"
HAS_NODE = shutil.which("node") and (EXAMPLES / "node_modules").exists()
ROWS = [
    {"title": "𠮷😀銀行貸款 ＲＯＣＫＥＴ", "body": ""},
    {"title": "", "body": "教练表示，球队很好。" * 400 + "Laser robot."},
]


@pytest.mark.parametrize(
    "script",
    [
        pytest.param([sys.executable, "classify_onnx.py"], id="python"),
        pytest.param(
            ["node", "classify_node.mjs"], id="node", marks=pytest.mark.skipif(not HAS_NODE, reason="no Node")
        ),
    ],
)
def test_other_apps_get_the_commands_answers(model, tmp_path, script):
    assert "newszoo" not in (EXAMPLES / script[1]).read_text("utf-8")
    graph = newszoo.export.to_onnx(model.checkpoint.folder, tmp_path / "model.onnx")
    expected = records(run("predict", model.checkpoint.folder, write_jsonl(tmp_path / "rows.jsonl", ROWS)))
    for row, record in zip(ROWS, expected, strict=True):
        result = subprocess.run([*script, graph, *row.values()], cwd=EXAMPLES, capture_output=True, encoding="utf-8")
        assert records(result) == [{"category": record["category"], "score": pytest.approx(record["score"], abs=1e-5)}]


@pytest.mark.slow
def test_the_training_script_learns_the_sample(tmp_path):
    data = EXAMPLES / "data"
    command = [sys.executable, EXAMPLES / "train_gpu.py", data / "news.csv", tmp_path / "model", "--epochs", "1"]
    subprocess.run([*command, "--categories", data / "categories.csv"], check=True)
    answers = [record["category"] for record in newszoo.load(tmp_path / "model").predict(data / "headlines.csv")]
    expected = [name for name in ("财经", "体育", "科技", "文娱", "健康", "教育") for _ in range(2)]
    assert sum(map(str.__eq__, answers, expected)) >= 11
