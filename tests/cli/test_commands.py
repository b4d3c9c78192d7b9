import json
import os
import pty
import subprocess
import sys

import pytest
from synthetic import NEWSZOO, articles, contents, records, run, write_csv, write_jsonl


@pytest.fixture
def folder(fast):
    return fast.checkpoint.folder


def test_text_standard_input_and_out(fast, folder, tmp_path):
    assert records(run("predict", folder, "--text", "足球联赛", "--top", 2)) == fast.predict(["足球联赛"], top=2)
    assert records(run("predict", folder, "-", input="标题\n银行利率\n")) == fast.predict(["银行利率"])
    result = run("predict", folder, "--text", "足球联赛", "--out", tmp_path / "new" / "out.json")
    assert (result.stdout, json.loads((tmp_path / "new" / "out.json").read_bytes())) == ("", fast.predict(["足球联赛"]))


def test_the_base_install_evaluates_explains_exports_and_finds_terms(fast, folder, tmp_path, without_training):
    data = write_csv(tmp_path / "data.csv", articles(30, 2))
    evaluated = run("evaluate", folder, data, "--json", "--report", tmp_path / "r.html", env=without_training)
    assert records(evaluated) == [fast.evaluate(data)]
    assert "Confusion matrix" in (tmp_path / "r.html").read_text("utf-8")
    explained = run("predict", folder, data, "--explain", "--min-precision", 0.9, env=without_training)
    assert records(explained) == fast.predict(data, explain=True, min_precision=0.9)
    assert len(records(run("terms", data, "--top", 2, "--stop-words", 1, env=without_training))) == 7
    assert run("export", folder, "--out", tmp_path / "m.onnx", env=without_training).returncode == 0
    assert (tmp_path / "m.onnx").read_bytes() == (folder / "model.onnx").read_bytes()
    refused = run("train", "classify", data, "--out", tmp_path / "model", env=without_training)
    assert (refused.returncode, "pip install '.[train]'" in refused.stderr) == (2, True)


@pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's terminal and memory figures")
@pytest.mark.parametrize("command", ["predict", "evaluate"])
def test_a_terminal_gets_a_table_with_text_as_text(folder, tmp_path, command):
    data = write_jsonl(tmp_path / "data.jsonl", [{"id": "[red]x\x1b[2J", "title": "足球联赛", "label": "体育"}])
    ours, theirs = pty.openpty()
    subprocess.run([NEWSZOO, command, folder, data], stdout=theirs, check=True, env={**os.environ, "COLUMNS": "150"})
    shown = os.read(ours, 1 << 16).decode()
    assert "体育" in shown
    assert "{" not in shown
    assert "\x1b[2J" not in shown
    assert ("[red]x" if command == "predict" else "naive_bayes") in shown


@pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's terminal and memory figures")
def test_one_long_text_among_short_ones_takes_little_memory(model, tmp_path):
    data = write_jsonl(tmp_path / "data.jsonl", [{"title": "", "body": "足球联赛。" * 40_000}, *articles(999)])
    # A child starts out with its parent's peak, so a small process stands between this one and the command.
    probe = "import os, sys; print(os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)[2].ru_maxrss)"
    command = [sys.executable, "-c", probe, NEWSZOO, "predict", model.checkpoint.folder, data]
    *lines, kilobytes = subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stdout.splitlines()
    assert (len(lines), json.loads(lines[0])["category"]) == (1000, "体育")
    assert int(kilobytes) < 500_000


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("predict MODEL", "FILE or --text"),
        ("predict MODEL missing.csv", "missing.csv: No such file"),
        ("predict missing --text a", "no such folder"),
        ("predict . --text a", "no checkpoint"),
        ("predict MODEL broken.csv --out kept.csv", "broken.csv, line 3"),
        ("predict MODEL kept.csv --out kept.csv", "is the input file"),
        ("predict MODEL kept.csv --out out.xlsx", "cannot write .xlsx"),
        ("predict MODEL kept.csv --column title", "--column title=VALUE"),
        ("evaluate MODEL kept.csv --report kept.csv", "ends in .html"),
        ("export MODEL --out kept.csv", "ends in .onnx"),
        ("terms kept.csv --by size", "Choose from"),
        ("train sort kept.csv --out model", "no task 'sort'"),
        ("train classify kept.csv --out . --overwrite", "'broken.csv', 'kept.csv'"),
        ("train classify kept.csv --out model --set out=3", "no setting 'out'"),
        ("train classify broken.csv --out model", "broken.csv, line 3"),
    ],
)
def test_bad_input_exits_2_with_its_cause_and_touches_nothing(folder, tmp_path, arguments, cause):
    (tmp_path / "broken.csv").write_text("title,label\na,b\nc,d,e\n")
    (tmp_path / "kept.csv").write_text("title,label\na,b\n")
    before = contents(tmp_path)
    result = run(*(folder if word == "MODEL" else word for word in arguments.split()), cwd=tmp_path)
    assert (result.returncode, result.stdout) == (2, "")
    assert cause in result.stderr
    assert "Traceback" not in result.stderr
    assert contents(tmp_path) == before
