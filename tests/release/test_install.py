"""Installs outside the checkout."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from manual import commands
from synthetic import ROOT, articles, stream, write_csv


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_a_clean_install_has_no_torch_and_runs_the_first_commands(source, tmp_path):
    """From what is committed."""

    def call(*words):
        env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        return subprocess.run(list(map(str, words)), cwd=tmp_path, env=env, capture_output=True, text=True)

    scripts, wanted = Path(tmp_path, "env", "bin"), f"git+{ROOT.as_uri()}"
    assert call(sys.executable, "-m", "venv", "env").returncode == 0
    if source == "wheel":
        call(scripts / "pip", "wheel", "--no-deps", wanted)
        (wanted,) = tmp_path.glob("newszoo-*.whl")
    assert call(scripts / "pip", "install", "--no-compile", wanted).returncode == 0
    assert call(scripts / "python", "-c", "import torch").returncode == 1
    shutil.copytree(ROOT / "examples" / "data", tmp_path / "examples" / "data")
    news, stored = write_csv(tmp_path / "news.csv", stream()), ROOT / "tests" / "stored"
    others = [
        ["list"],
        ["keywords", news],
        ["events", news],
        ["watch", news, "--for", "台风"],
        ["words", "vectors-zh", "足球"],
    ]
    others += [
        ["terms", "examples/data/news.csv"],
        ["evaluate", stored / "classify-1", write_csv(tmp_path / "t.csv", articles(9))],
    ]
    others += [
        ["push", "news-zh", "copy.zip"],
        ["pull", "copy.zip"],
        ["update", stored / "recommend-1", news, "--state", "s"],
    ]
    for words in (*commands("README.md")[:2], *others):
        assert (result := call(scripts / "newszoo", *words)).returncode == 0, result.stderr
    assert "newszoo[train]" in call(scripts / "newszoo", "train", "classify", news, "--out", "m").stderr
    serving = "import newszoo; from fastapi.testclient import TestClient as Client; "
    serving += (
        "Client(newszoo.serve.create_app(['news-zh']), 'http://localhost').get('/console/brief.js').raise_for_status()"
    )
    assert call(scripts / "python", "-c", serving).returncode == 0
