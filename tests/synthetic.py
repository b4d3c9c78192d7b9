"""Made-up articles with a planted pattern, and a way to run the installed command."""

import csv
import json
import os
import random
import socket
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent
NEWSZOO = str(Path(sys.executable).parent / "newszoo")
TOPICS = {
    "体育": ["足球", "联赛", "冠军", "球队", "决赛", "教练", "进球", "篮球"],
    "财经": ["股市", "银行", "利率", "基金", "债券", "汇率", "贷款", "涨停"],
    "Sci/Tech 🚀": ["software", "rocket", "processor", "robot", "satellite", "quantum", "laser", "network"],
}
FILLER = ["今天", "消息", "表示", "本周", "有关", "方面", "情况", "the", "said", "today", "new", "local"]
# Enough for the planted pattern, and quick.
SMALL = {"epochs": 2, "esim_width": 8, "esim_hidden": 8, "batch_size": 16}
VECTORS = {"width": 16, "hidden": 32}


def sentence(words, rng, length=6):
    chosen = [rng.choice(words if at % 2 else FILLER) for at in range(length)]
    return "".join(f" {word} " if word.isascii() else word for word in chosen).strip()


def articles(count, seed=0, topics=TOPICS):
    """Every tenth has no body, and as many have no title."""
    rng, names, rows = random.Random(seed), list(topics), []
    for number in range(count):
        name = names[number % len(names)]
        title = sentence(topics[name], rng)
        body = "".join(f"{sentence(topics[name], rng, 8)}。" for _ in range(rng.randint(1, 3)))
        title, body = ("" if number % 10 == 7 else title), ("" if number % 10 == 3 else body)
        rows.append({"id": f"a{number}", "title": title, "body": body, "category": name})
    return rows


def write_csv(path, rows, encoding="utf-8", **dialect):
    with open(path, "w", encoding=encoding, newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), **dialect)
        writer.writeheader()
        writer.writerows(rows)
    return path


def write_jsonl(path, rows):
    path.write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    return path


def run(*arguments, **options):
    return subprocess.run([NEWSZOO, *map(str, arguments)], capture_output=True, encoding="utf-8", **options)


def records(result):
    assert result.returncode == 0, result.stderr
    return [json.loads(line) for line in result.stdout.splitlines()]


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def run_in_two_processes(*arguments):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    launcher = ["-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1", f"--master-port={port}"]
    env = {
        **os.environ,
        "GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo",
        "PYTHONPATH": str(ROOT / "tests"),
    }
    result = subprocess.run(
        [sys.executable, *launcher, *arguments], env=env, capture_output=True, text=True, timeout=300
    )
    assert result.returncode == 0, result.stderr
