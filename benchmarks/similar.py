"""Similar-news search against TF-IDF cosine: categories, the same story, people's ratings, speed and scale."""

import csv
import logging
import random
import re
import statistics
import sys
import time
from collections import Counter
from functools import partial
from pathlib import Path

import joblib
import numpy as np
from measure import NEWSZOO, Row, arguments, command, mean, one_at_a_time, over_http, rates, read, show, train, write
from text_peers import TfIdfSearch

import newszoo

PEER = (sys.executable, Path(__file__).with_name("text_peers.py"))
PLAIN = ("--set", "compare_doc2vec=false")
LARGE = 500_000


def unlabelled(work: Path, rows: list[Row]) -> Path:
    return write(work / "unlabelled.jsonl", [{key: row[key] for key in ("id", "title", "body")} for row in rows])


def hits(model: Path, rows: list[Row], **options: object) -> list[list[str]]:
    return [[hit["id"] for hit in record["similar"]] for record in newszoo.load(model).predict(rows, **options)]


def precision(found: list[list[str]], queries: list[Row], indexed: list[Row]) -> float:
    category = {row["id"]: row["category"] for row in indexed}
    pairs = zip(found, queries, strict=True)
    return sum(category[own] == row["category"] for ids, row in pairs for own in ids) / (10 * len(queries))


def categories(data: Path, work: Path, seeds: int) -> None:
    for name in ("chinanews", "bbc"):
        indexed, test, runs = read(data / name, "train"), read(data / name, "test"), []
        for seed in range(seeds):
            used = train(unlabelled(work, indexed), work / f"similar-{name}", "--seed", seed, task="similar")
            settings = {"blend": None, "keywords_alone": 0, "vectors_alone": 1}
            found = {key: hits(work / f"similar-{name}", test, alpha=alpha) for key, alpha in settings.items()}
            runs.append(used | {key: precision(each, test, indexed) for key, each in found.items()})
        peer = precision(TfIdfSearch(indexed, stop_words=True)(test), test, indexed)
        show(f"{name}: P@10", **mean(runs), seeds=[round(run["blend"], 4) for run in runs], tfidf=peer)


def variants(data: Path, work: Path) -> None:
    indexed, test = read(data / "chinanews", "train"), read(data / "chinanews", "test")
    table, out = unlabelled(work, indexed), work / "variant"
    settings = ["preset=paper", "fitted=true", "method=contrastive", "lead=0", "width=50", "width=200", "width=300"]
    for setting in settings:
        used = train(table, out, *PLAIN, "--set", setting, task="similar")
        scores = {
            key: precision(hits(out, test, alpha=alpha), test, indexed)
            for key, alpha in (("blend", None), ("vectors_alone", 1))
        }
        show(f"chinanews: P@10, {setting}", cpu_s=used["cpu_s"], **scores)


def same_story(data: Path, work: Path, seeds: int) -> None:
    rows = read(data / "basil", "all")
    event, sizes = {row["id"]: row["event"] for row in rows}, Counter(row["event"] for row in rows)
    queries = [row for row in rows if sizes[row["event"]] > 1]

    def recall(found: list[list[str]]) -> float:
        others = ([own for own in ids if own != row["id"]][:2] for ids, row in zip(found, queries, strict=True))
        return statistics.mean(row["event"] in map(event.get, ids) for ids, row in zip(others, queries, strict=True))

    runs = []
    for seed in range(seeds):
        train(unlabelled(work, rows), work / "basil", *PLAIN, "--seed", seed, task="similar")
        runs.append(float(recall(hits(work / "basil", [{"id": row["id"]} for row in queries]))))
    peers = {f"tfidf_stop_words_{each}": float(recall(TfIdfSearch(rows, each)(queries))) for each in (False, True)}
    show("basil: another report in the top 2", queries=len(queries), newszoo=statistics.mean(runs), seeds=runs, **peers)


def ratings(data: Path, work: Path, seeds: int) -> None:
    rated, pairs, runs = read(data / "lee", "docs"), data / "lee" / "pairs.tsv", []
    rows = rated + read(data / "lee", "background")
    for seed in range(seeds):
        train(unlabelled(work, rows), work / "lee", *PLAIN, "--seed", seed, task="similar")
        runs.append(newszoo.load(work / "lee").evaluate(pairs)["pearson"])
    places = {row["id"]: at for at, row in enumerate(rated)}
    with pairs.open() as file:
        one, other, given = zip(
            *((places[a], places[b], float(c)) for a, b, c in list(csv.reader(file, delimiter="\t"))[1:]), strict=True
        )
    scores = {f"tfidf_stop_words_{each}": TfIdfSearch(rows, each).scores(rated)[one, other] for each in (False, True)}
    peers = {name: float(np.corrcoef(each, given)[0, 1]) for name, each in scores.items()}
    show("lee: Pearson", newszoo=statistics.mean(runs), seeds=[round(run, 4) for run in runs], **peers)


def interfaces(data: Path, work: Path) -> None:
    model, test = work / "similar-chinanews", read(data / "chinanews", "test")
    both = {"newszoo": newszoo.load(model).predict, "tfidf": TfIdfSearch(read(data / "chinanews", "train"))}
    joblib.dump(both["tfidf"], stored := work / "tfidf.joblib")
    show("Python, queries a CPU second", **rates(both, test, 3))
    show(
        "Python, one a call", **rates({who: partial(one_at_a_time, find) for who, find in both.items()}, test[:300], 3)
    )
    for rows in (test[:1], test):
        table = write(work / "table.jsonl", rows)
        for who, words in (("newszoo", (NEWSZOO, "predict", model)), ("tfidf", (*PEER, "search", stored))):
            show(f"command, {len(rows)} rows, {who}", **mean([command(*words, table) for _ in range(3)]))
    for who, words in (("newszoo", (NEWSZOO, "serve", model, "--port")), ("tfidf", (*PEER, "serve", stored))):
        show(f"HTTP, {who}", **over_http(words, model.name, test[:1000]))


def enlarged(rows: list[Row], count: int) -> list[Row]:
    """Each made-up article has six sentences of one real article, and two of each of two others."""
    rng, sentences = random.Random(0), [re.findall("[^。\n]+。?", row["body"]) for row in rows]
    made = []
    for number in range(count):
        sources = [number % len(rows), rng.randrange(len(rows)), rng.randrange(len(rows))]
        chosen = [
            each for at, size in zip(sources, (6, 2, 2), strict=True) for each in rng.choices(sentences[at], k=size)
        ]
        made.append({"id": number, "title": rows[sources[0]]["title"], "body": "".join(chosen)})
    return made


def scale(data: Path, work: Path) -> None:
    table, out = write(work / "large.jsonl", enlarged(read(data / "chinanews", "train"), LARGE)), work / "large"
    show(f"{LARGE} articles: train", **train(table, out, task="similar"))
    queries(data, work)


def queries(data: Path, work: Path) -> None:
    test, out = read(data / "chinanews", "test")[:300], work / "large"
    show(
        f"{LARGE} articles: command, 300 queries", **command(NEWSZOO, "predict", out, write(work / "table.jsonl", test))
    )
    model, taken, recalls = newszoo.load(out), [], []
    articles, alpha = model.index().base.articles, model.config.alpha
    for row in test:
        start = time.perf_counter()
        model.predict([row])
        taken.append(1000 * (time.perf_counter() - start))
    for row, found in zip(test, hits(out, test, keep_reprints=True), strict=True):
        query = model.describer.describe({"title": [row["title"]], "body": [row["body"]]})
        overlaps = articles.keywords @ model.index().base.aligned(query).toarray()[0]
        exact = (1 - alpha) * overlaps + alpha * (articles.vectors @ query.vectors[0])
        recalls.append(len(set(found) & set(np.argpartition(-exact, 10)[:10].tolist())) / 10)
    times = statistics.quantiles(taken, n=100)
    show(f"{LARGE} articles: one query", median_ms=times[49], p99_ms=times[98], recall=statistics.mean(recalls))


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    seeded, single = (categories, same_story, ratings), (variants, interfaces, scale)
    chosen = arguments(__doc__, [part.__name__ for part in (*seeded, *single)])
    for part in (*seeded, *single):
        if part.__name__ in chosen.only:
            part(chosen.data, chosen.work, *([chosen.seeds] if part in seeded else []))
