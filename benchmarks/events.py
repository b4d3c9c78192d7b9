"""Events and stories against their labels, the two streams, early warning, and speed beside a single TF-IDF pass."""

import csv
import json
import random
import re
import sys
import zlib
from datetime import date, timedelta
from pathlib import Path

import numpy as np
from measure import NEWSZOO, Row, arguments, command, read, show, write

from newszoo.events.finding import find_events
from newszoo.events.outlook import alarm_levels, bands

STORIES = {
    "peoples-daily-stream": ("新型冠状病毒", "火神山", "春运", "缅甸", "脱欧", "苏莱曼尼"),
    "xinwen-lianbo-stream": ("杜苏芮", "尼日尔", "毛伊岛", "核污染水", "大运会", "金砖", "亚运会"),
}


def scores(rows: list[dict], events: list[dict]) -> dict[str, float]:
    """Every third event, by a hash of its name, was tuned on. All are clustered together."""
    found = {own: at for at, event in enumerate(events) for own in event["articles"]}
    groups, truth = np.array([found[row["id"]] for row in rows]), np.array([row["event"] for row in rows])
    tuned = np.isin(truth, sorted(set(truth), key=lambda name: zlib.crc32(name.encode()))[::3])
    results = {}
    for name, part in (("all", tuned | True), ("tuned", tuned), ("rest", ~tuned)):
        given, true = groups[part, None] == groups, truth[part, None] == truth
        both = (given & true).sum(axis=1)
        precision, recall = (both / given.sum(axis=1)).mean(), (both / true.sum(axis=1)).mean()
        results[f"bcubed_{name}"] = 2 * precision * recall / (precision + recall)
        results[f"pairs_{name}"] = 2 * (both - 1).sum() / (given.sum() + true.sum() - 2 * part.sum())
    return results


def quality() -> None:
    stories = read(chosen.data / "events-zh", "all")
    show("events-zh, stories", **scores(stories, find_events(stories, level="story")))
    basil = [row | {"published": None} for row in read(chosen.data / "basil", "all")]
    show("basil, no dates", **scores(basil, find_events(basil)))
    for share in (0.1, 0.2, 0.4, 0.7, 1.0):
        swept = {
            x: find_events(basil, method="paper", share=share, threshold=x) for x in (0.1, 0.15, 0.2, 0.3, 0.4, 0.6)
        }
        show(
            f"basil, paper, share {share}: pair F1", **{str(x): scores(basil, y)["pairs_all"] for x, y in swept.items()}
        )


def streams() -> None:
    for name, terms in STORIES.items():
        rows = read(chosen.data / name, "articles")
        texts, stories = {row["id"]: row["title"] + row["body"] for row in rows}, find_events(rows, level="story")
        show(f"{name}: hottest", title=stories[0]["title"], keywords=stories[0]["keywords"])
        for term in terms:
            counts = [sum(term in texts[own] for own in story["articles"]) for story in stories]
            best = stories[int(np.argmax(counts))]
            show(
                term, holding=sum(counts), in_story=max(counts), of=len(best["articles"]), keywords=best["keywords"][:4]
            )
        file, out = chosen.data / name / "articles.jsonl.gz", chosen.work / f"{name}.html"
        show(f"{name}: brief", **command(NEWSZOO, "brief", file, "--out", out))


def warnings() -> None:
    """A rise is planted on one day at a time, so that each is judged by true earlier days."""
    folder = chosen.data / "peoples-daily-series"
    train, test = (
        list(csv.DictReader((folder / f"{x}.csv").read_text("utf-8").splitlines())) for x in ("train", "test")
    )
    names = sorted({row["series"] for row in test} - {"(all articles)"})
    counts = np.array([[int(row["value"]) for row in train + test if row["series"] == name] for name in names])
    days = len({row["time"] for row in test})
    alarms = alarm_levels(bands((date.fromisoformat(train[0]["time"]) - date(1970, 1, 1)).days, counts))[
        :, -days - 1 : -1
    ]
    usual = np.lib.stride_tricks.sliding_window_view(counts, 28, axis=1).mean(axis=2)[:, -days - 1 : -1]
    own = counts[:, -days:]
    show(
        "warnings",
        per_100_days=100 * (own >= alarms).mean(),
        five_times_the_usual_or_own=(np.round(5 * np.maximum(own, usual)) >= alarms)[usual >= 1].mean(),
        **{f"five_times_own_count_of_{least}_up": (5 * own >= alarms)[own >= least].mean() for least in (1, 2, 3)},
    )


def pile(data: Path, count: int) -> list[dict]:
    """300 articles a day. A made-up event has a real article's sentences, and a report some of those and others."""
    rng, sources, rows = random.Random(0), read(data / "chinanews", "train"), []
    sentences = [re.findall("[^。]+。", row["body"]) or [row["title"]] for row in sources]
    while len(rows) < count:
        at, day = rng.randrange(len(sources)), date(2023, 1, 1) + timedelta(len(rows) // 300)
        for _ in range(int(rng.paretovariate(1.3)) % 200):
            own = rng.sample(sentences[at], -(-len(sentences[at]) // 2))
            body = "".join([*own, *(rng.choice(rng.choice(sentences)) for _ in range(5))])
            published = str(day + timedelta(rng.randrange(3)))
            rows.append({"id": len(rows), "title": sources[at]["title"], "body": body, "published": published})
    return rows[:count]


def single_pass(rows: list[Row]) -> list[int]:
    """Each article joins the most similar earlier article's cluster. Products are taken a thousand rows at a time."""
    import rjieba
    from sklearn.feature_extraction.text import TfidfVectorizer

    texts = [row["title"] + row["body"] for row in rows]
    words = TfidfVectorizer(
        analyzer=lambda x: [y for y in rjieba.cut(x) if len(y) > 1], sublinear_tf=True, dtype=np.float32
    )
    vectors, clusters = words.fit_transform(texts), list(range(len(texts)))
    for start in range(0, len(texts), 1_000):
        cosines = np.tril((vectors[start : start + 1_000] @ vectors[: start + 1_000].T).toarray(), start - 1)
        for row, (best, cosine) in enumerate(zip(cosines.argmax(axis=1), cosines.max(axis=1), strict=True), start):
            clusters[row] = clusters[best] if cosine > 0.24 else row
    return clusters


def speed() -> None:
    for count in (1_000, 10_000, 30_000, 100_000):
        file = write(chosen.work / "pile.jsonl", pile(chosen.data, count))
        show(f"{count} articles: events", **command(NEWSZOO, "events", file))
        show(f"{count} articles: single pass", **command(sys.executable, __file__, "--peer", file))
    show(f"{count} articles: stories", **command(NEWSZOO, "events", file, "--level", "story"))


if __name__ == "__main__":
    if sys.argv[1:2] == ["--peer"]:
        print(len(set(single_pass(list(map(json.loads, Path(sys.argv[2]).read_text("utf-8").splitlines()))))))
        sys.exit()
    parts = {each.__name__: each for each in (quality, streams, warnings, speed)}
    chosen = arguments(__doc__, list(parts))
    for part in chosen.only:
        parts[part]()
