"""The commands in the manual are run as they are written, on made-up files of the names that they use."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import typer.main
from synthetic import (
    ROOT,
    articles,
    clicks,
    comments,
    daily_counts,
    opinions,
    posts,
    profiles,
    reports,
    stream,
    write_csv,
)

from newszoo.cli.main import app
from newszoo.cli.predict import with_ray_address
from newszoo.embed.word2vec import write_vectors

PAGES = sorted(path.relative_to(ROOT).as_posix() for path in (*ROOT.glob("README*.md"), *ROOT.glob("docs/*.md")))


def commands(page):
    """Each `newszoo` command of the page's shell blocks, but for synopses."""
    blocks = "".join(re.findall(r"```sh\n(.*?)```", (ROOT / page).read_text("utf-8"), re.S)).replace("\\\n", " ")
    parts = (part.strip() for line in blocks.splitlines() for part in line.split("&&"))
    return [shlex.split(part, comments=True)[1:] for part in parts if re.match(r"newszoo (?!.*\[--)", part)]


@pytest.mark.parametrize("page", PAGES)
def test_every_command_parses_and_every_link_leads_somewhere(page):
    for words in map(with_ray_address, commands(page)):
        command = typer.main.get_command(app)
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        command.make_context("newszoo", [word for word in words if word != "&"])
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", (ROOT / page).read_text("utf-8")):
        path = (ROOT / page).parent / target if target else ROOT / page
        assert path.exists()
        if anchor:
            headings = re.findall(r"^#+ (.+)", path.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]


def _files(page):
    news = [row | {"published": f"2024-03-{1 + at // 10:02}"} for at, row in enumerate(articles(240))]
    news = [row | {"id": f"a{1_000 + at}", "body": row["body"] + "中国，北京，法国"} for at, row in enumerate(news)]
    counted = [
        {"likes": 1} | {"comments" if name == "target" else name: cell for name, cell in row.items()}
        for row in posts(240)
    ]
    files = dict.fromkeys(("news", "test", "today", "new", "today-news", "queries", "articles"), news)
    files |= {
        "posts": counted,
        "counts": daily_counts(1, days=320),
        "accounts": profiles(240),
        "comments": comments(240),
    }
    files |= {"labelled": opinions(240), "graded": reports(240), "clicks": clicks(600), "later-clicks": clicks(60, 1)}
    files |= {"readers": clicks(30), "new-posts": counted}
    return files | {
        "docs/cluster.md": {"new": profiles(20, 1)},
        "docs/comments.md": {"today": comments(20, 1)},
        "docs/events.md": {"news": stream(), "today": stream()},
        "docs/value.md": {"test": reports(60, 1)},
        "docs/spread.md": {"test": counted, "new": counted},
    }.get(page, {})


def _needs_no_server_or_network(words):
    return words[0] not in ("serve", "served", "jobs", "pull", "push") and not re.search(
        "zeroshot|hf://", " ".join(words)
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    "page",
    [
        "README.md",
        *(
            f"docs/{x}.md"
            for x in (
                "classify",
                "cluster",
                "comments",
                "events",
                "keywords",
                "recommend",
                "similar",
                "spread",
                "value",
                "vectors",
            )
        ),
    ],
)
def test_the_commands_run(page, tmp_path):
    shutil.copytree(ROOT / "examples" / "data", tmp_path / "examples" / "data")
    for name, rows in _files(page).items():
        write_csv(tmp_path / f"{name}.csv", rows)
    pd.DataFrame(articles(5)).to_excel(tmp_path / "today.xlsx", index=False)
    (tmp_path / "wordsim.tsv").write_text("word1\tword2\tscore\n足球\t篮球\t9\n足球\t银行\t1\n银行\t利率\t8\n", "utf-8")
    write_vectors(tmp_path / "vectors.bin", ["足球", "银行", "利率"], np.eye(3, 8, dtype=np.float32))
    for words in filter(_needs_no_server_or_network, commands(page)):
        result = subprocess.run([sys.executable, "-m", "newszoo", *words], cwd=tmp_path, capture_output=True, text=True)
        assert result.returncode == 0, (words, result.stderr)


def test_both_readmes_give_the_same_commands():
    assert commands("README.zh.md") == commands("README.md")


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
