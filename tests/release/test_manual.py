"""The commands in the manual are run as they are written, on made-up files of the names that they use."""

import gzip
import os
import re
import shutil
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import typer.main
from hub_server import TOKEN, serving
from manual import PAGES, blocks, commands, lines
from serving import STORED, Running
from synthetic import (
    NEWSZOO,
    ROOT,
    SMALL,
    TOPICS,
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
    write_jsonl,
)

import newszoo
from newszoo.cli.main import app
from newszoo.cli.predict import with_ray_address
from newszoo.embed.word2vec import write_vectors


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
    files = dict.fromkeys(("news", "test", "today", "new", "today-news", "queries", "articles", "archive"), news)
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
        "docs/transformer.md": {"labelled": news},
        "docs/spread.md": {"test": counted, "new": counted},
    }.get(page, {})


# What needs a package index, Docker, a GPU or a running cluster. Installs and the Node example have their own tests.
ELSEWHERE = re.compile(r"pip |make |docker |\(cd |npm |node |accelerate launch --multi_gpu|.*--ray auto")
ADMIN = "a-token-for-this-test"


def _lay_out(page, folder, encoder):
    """The files and models that a page takes for granted. A tiny encoder stands in for those on the Hub."""
    shutil.copytree(ROOT / "examples", folder / "examples", ignore=shutil.ignore_patterns("node_modules"))
    files = _files(page)
    for name, rows in files.items():
        write_csv(folder / f"{name}.csv", rows)
    write_csv(folder / "desks.csv", [{"name": name, "explanation": "、".join(words)} for name, words in TOPICS.items()])
    (folder / "archive").mkdir()
    (folder / "archive.jsonl.gz").write_bytes(
        gzip.compress(write_jsonl(folder / "archive/a.jsonl", articles(9)).read_bytes())
    )
    for name in ("today", "news"):
        pd.DataFrame(articles(240)).to_excel(folder / f"{name}.xlsx", index=False)
    (folder / "wordsim.tsv").write_text("word1\tword2\tscore\n足球\t篮球\t9\n足球\t银行\t1\n银行\t利率\t8\n", "utf-8")
    write_vectors(folder / "vectors.bin", ["足球", "银行", "利率"], np.eye(3, 8, dtype=np.float32))
    for name in ("desk", "old", "new", "newer", "large"):
        shutil.copytree(STORED / "classify-1", folder / "runs" / name)
    if any("zeroshot" in " ".join(words) for words in commands(page)):
        settings = SMALL | {"preset": "transformer", "encoder": encoder}
        newszoo.train.fit("classify", articles(240), out=folder / "zeroshot-zh", **settings)
        shutil.copytree(folder / "zeroshot-zh", folder / "zeroshot-multilingual")


def _for_here(words, address, encoder):
    """The same command with this test's port, token and encoder."""
    own = {"newszoo": [NEWSZOO], "python": [sys.executable], "curl": ["curl", "--fail", "--noproxy", "*"]}
    if words[0] == "torchrun":
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        own["torchrun"] = [Path(NEWSZOO).with_name("torchrun"), "--master-addr=127.0.0.1", f"--master-port={port}"]
    swaps = {"ORG/NAME@REVISION": str(encoder), "layers=6": "layers=1", "$NEWSZOO_ADMIN_TOKEN": ADMIN}
    words = words[: words.index(">")] if ">" in words else words
    rest = [re.sub(r"(http://host|localhost):8000", address, swaps.get(word, word)) for word in words[1:]]
    if "train" in rest:
        rest += ["--overwrite", *["--encoder", encoder] * ("transformer" in rest)]
    return [*own[words[0]], *rest]


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in PAGES if lines(page) and page != "README.zh.md"])
def test_the_commands_run(page, tmp_path, encoder):
    _lay_out(page, tmp_path, encoder)
    with ExitStack() as stack:
        hub, address = stack.enter_context(serving()), ""
        env = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
        env |= {"HF_ENDPOINT": hub.url, "HF_TOKEN": TOKEN, "HF_HOME": str(tmp_path / "hf"), "GLOO_SOCKET_IFNAME": "lo"}

        def run(*words):
            result = subprocess.run(words, cwd=tmp_path, env=env, capture_output=True, text=True)
            assert result.returncode == 0, f"{words}\n{result.stderr}"

        run(NEWSZOO, "push", "runs/old", "hf://org/desk@v2")
        for words in (each for each in lines(page) if not ELSEWHERE.match(" ".join(each))):
            serves = words[:2] == ["newszoo", "serve"]
            if serves or (words[0] == "curl" and not address):
                server = stack.enter_context(Running(*words[2:] if serves else ["news-zh"], cwd=tmp_path, env=env))
                env["NEWSZOO_SERVER"] = address = server.address
            if serves:
                continue
            if "--corrections" in words:
                server.call("POST", "/v1/models/desk/review", {"records": articles(3, 1)})
            run(*_for_here(words, address, encoder))
        for code in (each for each in blocks(page, "python") if "localhost" not in each):
            run(sys.executable, "-c", "import newszoo\n" + code.replace('out="runs/desk"', 'out="runs/other"'))


def test_both_readmes_give_the_same_commands():
    assert commands("README.zh.md") == commands("README.md")
