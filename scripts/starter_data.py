"""What the starter checkpoints learn from."""

import csv
import gzip
import json
import re
import tempfile
from collections import Counter, defaultdict
from datetime import date, timedelta
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np

from newszoo.text.words import Segmenter
from newszoo.train import fit

Row = dict[str, Any]
CATEGORIES = Path(__file__).with_name("general-categories.csv")
NEWS_SETS = ("thucnews-titles", "tnews", "chinanews")
# Each set's names in the general scheme; other names stay. Rows of None are left out, and where a desk covers
# several general categories, a first model chooses among those.
RENAMED: dict[str, dict[str, tuple[str, ...] | None]] = {
    "thucnews-titles": {"股票": ("财经",), "时政": ("时政", "国际", "军事")},
    "tnews": {"股票": ("财经",), "电竞": ("游戏",), "故事": None},
    "chinanews": {
        "国内": ("时政",),
        "理论": ("时政",),
        "文娱": ("文化", "娱乐"),
        "健康生活": ("健康",),
        "大湾区": None,
        "华人": None,
    },
}
_BAD = re.compile(
    r"事故|车祸|相撞|追尾|坠[机毁楼亡河]|翻车|侧翻|沉船|脱轨|坍塌|倒塌|塌方|爆炸|爆燃|火灾|起火|失火|大火|山火|泄漏|中毒|溺[亡水]|踩踏"
    r"|地震|海啸|洪[灾涝水]|泥石流|滑坡|[旱雪水]灾|受灾|灾区|台风|飓风|龙卷风|遇难|身亡|丧生|死亡|\d死|致死|受伤|失踪|失联|被困|伤亡"
    r"|杀[人害妻死]|被杀|谋杀|枪[击杀]|袭击|空袭|恐袭|砍[伤死]|捅[伤死]|刺死|殴打|打[伤死]|虐[待童]|强奸|性侵|猥亵|绑架|劫持|抢劫|盗窃|行窃"
    r"|诈骗|被骗|贩毒|走私|拐卖|被[捕抓拘]|逮捕|刑拘|落网|嫌疑人|嫌犯|涉嫌|获刑|判刑|被判|死刑|受审|受贿|贪污|被查|双开|落马|违纪|丑闻|造假"
)
_HARMLESS = re.compile("演练|演习|预防|防范|科普|纪念|周年|电影|剧|小说|培训|宣传|保险|攻略|如何|提醒|指南")


def read(data: Path, name: str, split: str) -> list[Row]:
    with gzip.open(data / name / f"{split}.jsonl.gz", "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def vector_corpus(data: Path) -> list[Row]:
    parts = (
        ("chinanews", "train"),
        ("thucnews-titles", "train"),
        ("xinwen-lianbo-stream", "articles"),
        ("events-zh", "all"),
    )
    return [{"title": row["title"], "body": row["body"]} for part in parts for row in read(data, *part)]


def _renamed(data: Path, sets: tuple[str, ...], split: str) -> list[Row]:
    rows = [
        (row, RENAMED[name].get(row["category"], (row["category"],)))
        for name in sets
        for row in read(data, name, split)
    ]
    return [{"title": row["title"], "body": row["body"], "category": names} for row, names in rows if names]


def general_news(
    data: Path, sets: tuple[str, ...], splits: tuple[str, ...] = ("train", "dev"), headlines_a_category: int = 0
) -> list[list[Row]]:
    """The rows of each split, in the general scheme. A row that is scored has one certain category."""
    random, parts = np.random.default_rng(0), []
    for split in splits:
        rows = _renamed(data, sets, split)
        certain = [row | {"category": row["category"][0]} for row in rows if len(row["category"]) == 1]
        if split == "train":
            certain += _settled([row for row in rows if len(row["category"]) > 1], certain)
            # An article is learnt from its headline alone too, as that is often all that a user has.
            certain += [row | {"body": ""} for row in certain if row["body"]]
        if split != "test":
            most = (headlines_a_category or len(certain)) if split == "train" else 60 if headlines_a_category else 200
            usable, seen = [row for row in certain if not (headlines_a_category and row["body"])], Counter[str]()
            shuffled = (usable[at] for at in random.permutation(len(usable)))
            certain = [row for row in shuffled if seen.update([row["category"]]) or seen[row["category"]] <= most]
        parts.append(certain)
    return parts


def _settled(doubtful: list[Row], certain: list[Row]) -> list[Row]:
    """These labels are a model's."""
    with tempfile.TemporaryDirectory() as work:
        headlines = [row | {"body": ""} for row in certain]
        model, settled = fit("classify", headlines, out=Path(work, "first"), balance=1, epochs=4), []
        for names in dict.fromkeys(row["category"] for row in doubtful):
            rows, known = [row for row in doubtful if row["category"] == names], [x for x in names if x in model.labels]
            if len(known) > 1:
                answers = model.predict([row["title"] for row in rows], categories=known)
                settled += [row | {"category": x["category"]} for row, x in zip(rows, answers, strict=True)]
    return settled


def bad_news(data: Path) -> list[dict[str, str]]:
    """Emergency reports and crime stories, and general news that is model-labelled by the cue words in its headline.

    A row whose headline and lead disagree is left out.
    """
    rows = [row | {"category": "1"} for split in ("train", "dev") for row in read(data, "cec", split)]
    rows += [row | {"category": "1"} for row in read(data, "events-zh", "all") if _BAD.search(row["title"])]
    general = [row for name in ("chinanews", "thucnews-titles") for row in read(data, name, "train")]
    for row in general + read(data, "xinwen-lianbo-stream", "articles"):
        cues, in_lead = _BAD.search(row["title"]), len(_BAD.findall(row.get("body") or "", endpos=300))
        is_harmless = _HARMLESS.search(row["title"]) or row.get("category") == "游戏"
        if (cues and not is_harmless and (in_lead or not row.get("body"))) or not (cues or in_lead):
            rows.append(row | {"category": "1" if cues else "0"})
        elif is_harmless and in_lead < 2:
            rows.append(row | {"category": "0"})
    return [{"title": x["title"], "body": (x.get("body") or "")[:300], "category": x["category"]} for x in rows]


def article_counts(data: Path) -> list[Row]:
    """Daily series on one calendar: words in the news, responses to posts, and simulated ones of every size."""
    random, series = np.random.default_rng(0), dict[str, tuple[date, list[float]]]()
    for name, split in (("xinwen-lianbo-stream", "articles"), ("chinanews", "train")):
        series |= {f"{name} {word}": each for word, each in _word_series(read(data, name, split), random).items()}
    with gzip.open(data / "weibo-ced-series" / "daily-train.csv.gz", "rt") as file:
        posts = defaultdict(list)
        for row in csv.DictReader(file):
            posts[row["series"]].append(float(row["value"]))
    series |= {
        f"post {name}": (date(2023, 7, 1) + timedelta(n % 7), posts[name]) for n, name in enumerate(list(posts)[:600])
    }
    series |= {f"simulated {n}": (date(2023, 7, 1) + timedelta(n % 7), _simulated(random, n % 7)) for n in range(700)}
    # Whole weeks are added at random, so that no month stands for a source, and the latest rows are of every kind.
    rows = []
    for name, (start, values) in series.items():
        first = date(2020, 1, 6) + timedelta(start.weekday() + 7 * int(random.integers(156)))
        rows += [{"series": name, "time": str(first + timedelta(day)), "value": x} for day, x in enumerate(values)]
    return rows


def _word_series(articles: list[Row], random: np.random.Generator) -> dict[str, tuple[date, list[float]]]:
    segmenter, days = Segmenter(), defaultdict[date, Counter[str]](Counter)
    for row in articles:
        words = list(segmenter.terms(f"{row['title']}\n{row['body']}"))
        days[date.fromisoformat(row["published"][:10])].update(compress(words, segmenter.are_keywords(words)))
    totals, start = sum(days.values(), Counter()), min(days)
    common = sorted((word for word, count in totals.items() if count >= 20), key=lambda word: (-totals[word], word))
    ranks = np.unique(np.exp(random.uniform(0, np.log(len(common)), 500)).astype(int)) - 1
    span = [start + timedelta(day) for day in range((max(days) - start).days + 1)]
    return {common[rank]: (start, [days[day][common[rank]] for day in span]) for rank in ranks}


def _simulated(random: np.random.Generator, weekday: int, days: int = 84) -> list[float]:
    """A drifting level with a trend, a weekly pattern and bursts that fade, counted with Poisson noise."""
    steps, drift = np.arange(days), random.normal(0, 10 ** random.uniform(-2.3, -0.8), days).cumsum()
    week = random.normal(0, 0.1, 7) - (np.arange(7) > 4) * random.uniform(-0.4, 1.6)
    logs = np.log(10 ** random.uniform(-0.5, 6.5)) + drift + steps * random.normal(0, 0.01)
    logs += week[(steps + 5 + weekday) % 7] * random.choice([0, 0.3, 1])
    for start in np.flatnonzero(random.random(days) < random.choice([0, 0.01, 0.04])):
        logs[start:] += random.exponential(1) * random.uniform(0.3, 0.9) ** steps[: days - start]
    return random.poisson(np.exp(logs + random.normal(0, 10 ** random.uniform(-1.7, -0.3), days))).tolist()
