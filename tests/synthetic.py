"""Made-up articles with a planted pattern, and a way to run the installed command."""

import csv
import json
import os
import random
import socket
import subprocess
import sys
from datetime import date, timedelta
from pathlib import Path

ROOT = Path(__file__).parent.parent
NEWSZOO = str(Path(sys.executable).parent / "newszoo")
TOPICS = {
    "体育": ["足球", "联赛", "冠军", "球队", "决赛", "教练", "进球", "篮球"],
    "财经": ["股市", "银行", "利率", "基金", "债券", "汇率", "贷款", "涨停"],
    "Sci/Tech 🚀": ["software", "rocket", "processor", "robot", "satellite", "quantum", "laser", "network"],
}
UNSEEN = {"天气": ["暴雨", "台风", "寒潮", "高温"], "美食": ["火锅", "饺子", "烤鸭", "面条"]}
FILLER = ["今天", "消息", "表示", "本周", "有关", "方面", "情况", "the", "said", "today", "new", "local"]
# Enough for the planted pattern, and quick.
SMALL = {"epochs": 2, "esim_width": 8, "esim_hidden": 8, "batch_size": 16}
COUNTS = {"hidden": 16, "epochs": 25}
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


def posts(count, seed=0):
    """Comments grow with followers, triple with a picture and double at the weekend."""
    rng, rows = random.Random(seed), []
    for number in range(count):
        followers, picture, day = int(10 ** rng.uniform(2, 6)), rng.random() < 0.5, rng.randint(1, 28)
        usual = followers**0.5 * (3 if picture else 1) * (2 if date(2024, 2, day).weekday() > 4 else 1)
        rows.append(
            {
                "id": f"p{number}",
                "followers": followers,
                "picture": "yes" if picture else "no",
                "desk": rng.choice(["体育", "财经", "<b>Tech</b>"]),
                "text": sentence(FILLER, rng, rng.randint(3, 20)) + rng.choice(["", " http://example.com/a"]),
                "published": f"2024-02-{day:02} {rng.randint(0, 23):02}:30",
                "target": round(usual * rng.lognormvariate(0, 0.2)),
            }
        )
    return rows


def daily_counts(count, seed=0, days=60):
    """Series of different sizes, each a fifth as high at the weekend."""
    rng, rows = random.Random(seed), []
    for name in range(-(-count // days) * 2):
        size = 10 ** rng.uniform(1.5, 3)
        for day in (date(2024, 1, 1) + timedelta(n) for n in range(days)):
            value = round(size * (0.2 if day.weekday() > 4 else 1) * rng.lognormvariate(0, 0.1))
            rows.append({"series": f"话题{name}", "time": day.isoformat(), "value": value})
    return rows


def profiles(count, seed=0):
    """Three kinds of row, each of which keeps to its own letter in most attributes."""
    rng = random.Random(seed)
    return [
        {
            "id": f"r{n}",
            **{f"trait{at}": "abc"[n % 3] if rng.random() < 0.8 else rng.choice("abcd") for at in range(8)},
            "label": n % 3,
        }
        for n in range(count)
    ]


MOODS = {"negative": ["糟糕", "失望", "拖沓", "敷衍"], "positive": ["精彩", "满意", "扎实", "透彻"]}


def opinions(count, seed=0):
    """Each has two words of its mood, of which only the first two in MOODS are seed words."""
    rng, rows = random.Random(seed), []
    for number in range(count):
        label = list(MOODS)[number % 2]
        clauses = [rng.choice(["报道", "分析", "采访", "文章"]) + "，" + word for word in rng.sample(MOODS[label], 2)]
        rows.append({"id": f"o{number}", "text": "，".join(clauses), "label": label})
    return rows


def comments(count, seed=0):
    """On the first 12 of `articles`. The useful ones cite a source, and length tells nothing."""
    rng, rows = random.Random(seed), []
    for number in range(count):
        is_useful = rng.random() < 0.4
        text = f"{'数据来源' if is_useful else '路过围观'}，{sentence(FILLER, rng, rng.randint(2, 12))}"
        rows.append({"id": f"c{number}", "article_id": f"a{number % 12}", "text": text, "label": int(is_useful)})
    return rows


def reports(count, seed=0):
    """The desk picks what has a toll, and not a notice of the same length."""
    rng, rows = random.Random(seed), []
    for number in range(count):
        is_picked, place = rng.random() < 0.3, rng.choice(["工厂", "公路", "矿山", "码头"]) + str(number)
        fact = f"发生事故，{rng.randint(3, 90)}人遇难" if is_picked else f"举办讲座，{rng.randint(3, 90)}人参加"
        rows.append(
            {"id": f"n{number}", "title": f"某{place}{fact}", "body": sentence(FILLER, rng), "label": int(is_picked)}
        )
    return rows


def stream(days=20, seed=0):
    """Three stories of one report a day, on subjects of their own. The third has nine on the last day."""
    rng, rows = random.Random(seed), []
    subjects = [["尼日尔", "政变", "军人"], ["杜苏芮", "台风", "登陆"], ["毛伊岛", "大火", "遇难"]]
    for day in range(days):
        for story, words in enumerate(subjects):
            for number in range(9 if (story, day) == (2, days - 1) else 1):
                own = ["".join(chr(rng.randrange(0x61, 0x7B)) for _ in range(7)) for _ in range(4)]
                rows.append(
                    {
                        "id": f"{story}-{day}-{number}",
                        "title": f"{''.join(words[:2])} {own[0]}",
                        "body": f"{words[0]}{words[2]}的情况有了变化 {own[1]} {own[2]}。{words[1]} {own[3]}。",
                        "published": f"{date(2024, 5, 1) + timedelta(day)} {9 + number:02}:30",
                        "source": ["晨报", "晚报"][number % 2],
                    }
                )
    return rows


def clicks(count, seed=0):
    """Each reader keeps to one of four desks of ten articles, and reads on in their order. A later seed is later."""
    rng, rows = random.Random(seed), []
    for reader in range(-(-count // 6)):
        desk, first = rng.randrange(4), rng.randrange(10)
        for step in range(6):
            time = 1_700_000_000 + 100_000 * seed + 600 * reader + 30 * step
            rows.append({"user": f"{seed}-{reader:03}", "item": f"{desk}{(first + step) % 10}", "time": time})
    return rows[:count]


def tiny_encoder(folder):
    """An untrained BERT that knows the planted words, and some of topics that no training row has."""
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    words = [word for each in (*TOPICS.values(), *UNSEEN.values(), FILLER, TOPICS, UNSEEN) for word in each]
    pieces = sorted({piece for word in words for piece in ([word] if word.isascii() else word)})
    vocabulary = {piece: at for at, piece in enumerate(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "。", *pieces])}
    torch.manual_seed(0)
    shape = {"hidden_size": 128, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 128}
    model = BertModel(BertConfig(vocab_size=len(vocabulary), **shape))
    torch.nn.init.normal_(model.embeddings.word_embeddings.weight, std=0.3)
    model.save_pretrained(folder)
    BertTokenizer(vocab=vocabulary).save_pretrained(folder)
    return folder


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


def start_nodes(*arguments, nodes=1):
    """Two processes under one launcher, or under two that meet on loopback."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    launcher = [sys.executable, "-m", "torch.distributed.run", f"--nnodes={nodes}", f"--nproc-per-node={2 // nodes}"]
    launcher += ["--master-addr=127.0.0.1", f"--master-port={port}"]
    env = {
        **os.environ,
        "GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo",
        "PYTHONPATH": str(ROOT / "tests"),
    }
    return [
        subprocess.Popen([*launcher, f"--node-rank={rank}", *arguments], env=env, stderr=subprocess.PIPE, text=True)
        for rank in range(nodes)
    ]


def run_in_two_processes(*arguments, nodes=1):
    """Returns the first launcher's messages."""
    launchers = start_nodes(*arguments, nodes=nodes)
    messages = [each.communicate(timeout=300)[1] for each in launchers]
    assert not any(each.returncode for each in launchers), messages
    return messages[0]
