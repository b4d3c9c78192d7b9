"""Every task through Python, the command and HTTP: one record, the usual number and ten times that, beside a peer.

Times are wall milliseconds. A peer is timed in Python, where it has no overhead of a command or a server.
"""

import csv
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import numpy as np
import rjieba
from events import pile, single_pass
from measure import NEWSZOO, Row, arguments, command, read, show, train, write
from scipy import sparse
from servers import Server
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import newszoo
from newszoo.events.finding import find_events
from newszoo.keywords.extraction import find_keywords

# One record's time is the mean over so many different ones.
USUAL, SINGLES = 1_000, 100
ROUTES = {"events": "/v1/events", "keywords": None}


Work = Callable[[list[Row]], object]


@dataclass
class Case:
    """`model` is a checkpoint, or with `function` the name of a command that needs none."""

    model: str | Path
    rows: list[Row]
    peer_name: str
    peer: Work
    # The rows of one record: a series has many.
    unit: int = 1
    function: Work | None = None


def table(name: str, file: str) -> list[Row]:
    return list(csv.DictReader((chosen.data / name / file).read_text("utf-8").splitlines()))


def trained(task: str, rows: list[Row], *options: object) -> Path:
    train(write(chosen.work / "rows.jsonl", rows), chosen.work / f"speed-{task}", *options, task=task)
    return chosen.work / f"speed-{task}"


def words(row: Row) -> list[str]:
    return rjieba.cut(row.get("text") or row["title"] + row["body"])


def linear(rows: list[Row], labels: list, last: object, **options: object) -> Callable[[list[Row]], object]:
    vectors = TfidfVectorizer(sublinear_tf=True, min_df=2, **(options or {"analyzer": words}))
    return make_pipeline(vectors, last).fit(rows, labels).decision_function


def classify() -> Case:
    rows = read(chosen.data / "chinanews", "train")
    return Case("news-zh", rows, "linear SVM", linear(rows[:3_000], [x["category"] for x in rows[:3_000]], LinearSVC()))


def embed() -> Case:
    from gensim.models import KeyedVectors

    vectors = KeyedVectors(100)
    vectors.add_vectors(*newszoo.load("vectors-zh").word_vectors())
    rows = read(chosen.data / "chinanews", "train")
    return Case(
        "vectors-zh",
        rows,
        "gensim",
        lambda rows: [vectors.get_mean_vector(words(x), pre_normalize=False) for x in rows],
    )


def similar() -> Case:
    rows, vectors = (
        read(chosen.data / "chinanews", "train"),
        TfidfVectorizer(analyzer=words, sublinear_tf=True, min_df=2),
    )
    index, model = (
        vectors.fit_transform(rows[:5_000]).T.tocsr(),
        trained("similar", rows[:5_000], "--vectors", "vectors-zh", "--set=compare_doc2vec=false"),
    )

    def search(rows: list[Row]) -> list:
        pages = (vectors.transform(rows[at : at + 500]) @ index for at in range(0, len(rows), 500))
        return [np.argpartition(-page.toarray(), 10)[:, :10] for page in pages]

    return Case(model, rows[5_000:], "TF-IDF cosine", search)


def spread() -> Case:
    from lightgbm import LGBMRegressor

    random, names = np.random.default_rng(0), [f"x{n}" for n in range(12)]
    values = random.lognormal(size=(10 * USUAL, len(names))).round(3)
    targets, rows = (
        random.poisson(values[:, :3].prod(axis=1)),
        [dict(zip(names, x, strict=True)) for x in values.tolist()],
    )
    # One model for each of the three figures that newszoo gives.
    peers = [
        LGBMRegressor(objective="quantile", alpha=x, verbose=-1, n_jobs=1).fit(values, np.log1p(targets)).booster_
        for x in (0.1, 0.5, 0.9)
    ]
    model = trained("spread", [row | {"target": int(x)} for row, x in zip(rows[:2_000], targets, strict=False)])
    return Case(
        model, rows, "LightGBM", lambda rows: [x.predict(np.array([list(y.values()) for y in rows])) for x in peers]
    )


def forecast() -> Case:
    from statsforecast.models import AutoETS

    rows, days = table("peoples-daily-series", "test.csv"), 44
    many = [row | {"series": f"{row['series']} {copy}"} for copy in range(4) for row in rows]

    def ets(rows: list[Row]) -> list:
        return [
            AutoETS(7).forecast(each, 1, level=[80])
            for each in np.array([x["value"] for x in rows], float).reshape(-1, days)
        ]

    return Case("forecast-daily", many, "AutoETS", ets, days)


def cluster() -> Case:
    from kmodes.kmodes import KModes

    random = np.random.default_rng(0)
    values = np.array(list("abcdef"))[
        np.where(
            random.random((10 * USUAL, 20)) < 0.7,
            random.integers(4, size=(10 * USUAL, 1)),
            random.integers(6, size=(10 * USUAL, 20)),
        )
    ]
    rows, peer = (
        [{f"x{n}": x for n, x in enumerate(row)} for row in values.tolist()],
        KModes(4, n_init=1).fit(values[:USUAL]),
    )
    model = trained("cluster", rows[:USUAL], "--set=clusters=4")
    return Case(model, rows, "kmodes", lambda rows: peer.predict(np.array([list(x.values()) for x in rows])))


def sentiment() -> Case:
    rows = read(chosen.data / "chnsenticorp-hotel", "train")
    options = {"analyzer": "char", "ngram_range": (1, 3), "preprocessor": lambda row: row["text"]}
    return Case("sentiment-zh", rows, "character SVM", linear(rows, [x["label"] for x in rows], LinearSVC(), **options))


def comments() -> Case:
    rows, articles = (
        read(chosen.data / "weibo-ced-comments", "train"),
        chosen.data / "weibo-ced-comments" / "articles.jsonl.gz",
    )
    peer = linear(rows, [row["votes"] > 0 for row in rows], LogisticRegression())
    return Case(trained("comments", rows[:4_000], "--articles", articles), rows, "TF-IDF regression", peer)


def value() -> Case:
    rows = read(chosen.data / "peoples-daily-frontpage", "train")
    return Case(
        "value-zh", rows, "TF-IDF regression", linear(rows, [row["label"] for row in rows], LogisticRegression())
    )


def recommend() -> Case:
    from implicit.als import AlternatingLeastSquares

    random, users = np.random.default_rng(0), np.repeat(np.arange(10 * USUAL), 10)
    items = (users % 20 * 100 + random.zipf(1.3, len(users))) % 2_000
    seen, als = (
        sparse.csr_matrix((np.ones(len(users), np.float32), (users, items))),
        AlternatingLeastSquares(32, num_threads=1),
    )
    als.fit(seen, show_progress=False)
    model = trained(
        "recommend",
        [{"user": x, "item": y} for x, y in zip(users.tolist(), items.tolist(), strict=True)],
        "--preset=diffusion",
    )

    def by_als(rows: list[Row]) -> object:
        ids = np.array([row["user"] for row in rows])
        return als.recommend(ids, seen[ids])

    return Case(model, [{"user": user} for user in range(10 * USUAL)], "ALS", by_als)


def keywords() -> Case:
    from jieba.analyse import extract_tags

    def by_jieba(rows: list[Row]) -> list:
        return [extract_tags(row["title"] + row["body"], 10, withWeight=True) for row in rows]

    rows = read(chosen.data / "chinanews", "train")
    return Case("keywords", rows, "jieba", by_jieba, function=lambda rows: list(find_keywords(rows)))


def events() -> Case:
    return Case("events", pile(chosen.data, 10 * USUAL), "one TF-IDF pass", single_pass, function=find_events)


def milliseconds(contenders: dict[str, Work], calls: list[list[Row]]) -> dict[str, float]:
    """For one call. Contenders take turns, three times or for two seconds, and medians count."""
    taken: dict[str, list[float]] = {name: [] for name in contenders}
    for turn in count():
        spent = sum(map(sum, taken.values()))
        if (turn >= 3 and spent > 2) or spent > 12:
            return {name: 1_000 * statistics.median(each) / len(calls) for name, each in taken.items()}
        for name, work in contenders.items():
            start = time.perf_counter()
            for rows in calls:
                work(rows)
            taken[name].append(time.perf_counter() - start)


def measure(task: str, case: Case) -> None:
    usual, words = USUAL // case.unit * case.unit, [case.model] if case.function else ["predict", case.model]
    rows = [{key: x for key, x in row.items() if key != "id"} for row in (case.rows * 10)[: 10 * usual]]
    with Server(NEWSZOO, "serve", "news-zh", *[f"m={case.model}"] * (not case.function), "--port") as server:
        route = ROUTES.get(task, "/v1/models/m/predict")

        def post(rows: list[Row]) -> None:
            for start in range(0, len(rows), usual):
                server.http.post(route, json={"records": rows[start : start + usual]}).raise_for_status().json()

        contenders = {"python": case.function or newszoo.load(case.model).predict, case.peer_name: case.peer}
        contenders |= {"http": post} if route else {}
        for work in contenders.values():
            work(rows[-20 * case.unit :])
        singles = [rows[at : at + case.unit] for at in range(0, min(SINGLES * case.unit, usual), case.unit)]
        sizes = {case.unit: singles, usual: [rows[at : at + usual] for at in range(0, 3 * usual, usual)]}
        for size, calls in (sizes | {10 * usual: [rows]}).items():
            times = milliseconds(contenders, calls)
            used = command(NEWSZOO, *words, write(chosen.work / "rows.jsonl", calls[0]))
            show(f"{task}, {size} rows", **times, command=1_000 * used["wall_s"], peak_mb=used["peak_mb"])
    # The same rows on both sides, in turns, as a machine's speed drifts between the figures above.
    work = contenders["python"]
    both = {"whole": work, "tenths": lambda rows: [work(rows[at : at + usual]) for at in range(0, len(rows), usual)]}
    times = milliseconds(both, [rows])
    show(f"{task}, growth at ten times the rows", python=10 * times["whole"] / times["tenths"])


if __name__ == "__main__":
    tasks = (classify, embed, similar, spread, forecast, cluster, sentiment, comments, value, recommend)
    cases = {each.__name__: each for each in (*tasks, keywords, events)}
    chosen = arguments(__doc__, list(cases))
    for name in chosen.only:
        measure(name, cases[name]())
