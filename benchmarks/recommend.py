"""Recommendation beside implicit's ALS and Pearson filtering, a replay of news clicks, and ten million made-up ones."""

import csv
import shutil
import statistics
import time

import numpy as np
from implicit.als import AlternatingLeastSquares
from measure import arguments, mean, one_at_a_time, rates, show, train, write
from scipy import sparse

import newszoo
from newszoo.recommend.measures import list_metrics

MEASURES = ("ndcg_at_10", "f1", "diversity", "coverage")


def filmtrust() -> None:
    folder, out = chosen.data / "filmtrust", chosen.work / "filmtrust"
    for options in (("diffusion",), ("neighbours",), ("neighbours", "--set", "similarity=random-walk"), ("blend",)):
        runs = []
        for seed in range(chosen.seeds):
            used = train(folder / "train.csv", out, "--seed", seed, "--preset", *options, task="recommend")
            runs.append(used | newszoo.load(out).evaluate(folder / "test.csv", report=chosen.work / "filmtrust.html"))
        show(f"filmtrust: {' '.join(options)}", **mean(runs, *MEASURES, "cpu_s"))
    show("filmtrust: most clicked", **mean([runs[0]["baseline"]], *MEASURES))

    known, test = (
        np.loadtxt(folder / f"{x}.csv", delimiter=",", skiprows=1, usecols=(0, 1, 2)).T for x in ("train", "test")
    )
    shape, liked = tuple(np.hstack([known, test])[:2].max(axis=1).astype(int) + 1), test[:2, test[2] >= 3].astype(int)
    ratings, (users, owners) = (
        sparse.csr_matrix((known[2], known[:2].astype(int)), shape),
        np.unique(liked[0], return_inverse=True),
    )
    read, likes = ((ratings >= least).astype(np.float32) for least in (0.1, 3))

    def report(name: str, scores: np.ndarray) -> None:
        scores = scores[users] + 1e-9 * np.asarray(likes.sum(axis=0)) - 1e9 * read[users].toarray()
        show(name, **mean([list_metrics(np.argsort(-scores)[:, :10], owners, liked[1], shape[1] - 1)], *MEASURES))

    als = AlternatingLeastSquares(32, regularization=30, alpha=2, random_state=0, num_threads=1)
    als.fit(likes, show_progress=False)
    report("filmtrust: ALS", als.user_factors @ als.item_factors.T)
    with np.errstate(invalid="ignore"):
        alike = np.nan_to_num(np.corrcoef(ratings.toarray())) - np.eye(shape[0])
    for neighbours in (50, 200):
        nearest = alike * (alike >= np.sort(alike, axis=1)[:, [-neighbours]])
        report(f"filmtrust: Pearson, {neighbours} neighbours", nearest.clip(0) @ likes.toarray())

    model, rows = newszoo.load(out), [{"user": user} for user in np.unique(known[0]).astype(int).tolist()]

    def by_als(rows: list[dict]) -> list:
        ids = np.array([row["user"] for row in rows])
        return als.recommend(ids, read[ids], N=10)

    contenders = {"newszoo": model.predict, "newszoo, scored afresh": lambda x: model.predict(x, top=11), "ALS": by_als}
    show("users a CPU second", **rates(contenders, rows))
    singly = {name: lambda rows, each=each: one_at_a_time(each, rows) for name, each in contenders.items()}
    show("one at a time", **rates(singly, rows[:200]))


def caixin() -> None:
    folder, out = chosen.data / "caixin-clicks", chosen.work / "caixin"
    for preset, seeds in (("markov", 1), ("blend", chosen.seeds)):
        runs = []
        for seed in range(seeds):
            options = ("--articles", folder / "articles.jsonl.gz", "--preset", preset, "--seed", seed)
            used = train(folder / "train.csv.gz", out, *options, task="recommend")
            runs.append(used | newszoo.load(out).evaluate(folder / "test.csv.gz", replay=True))
        show(f"caixin: {preset}", **mean(runs, "hit_rate_at_10", "rows", *MEASURES, "cpu_s"))
    show("caixin: the last hour's most clicked", **mean([runs[0]["baseline"]], "hit_rate_at_10", *MEASURES))


def scale(clicks: int = 10_000_000, items: int = 100_000, readers: int = 500_000, days: int = 100) -> None:
    """Made-up: articles appear evenly, and are clicked with a long tail and a half-life of 8 hours, in visits of 4."""
    random, start, file = np.random.default_rng(0), 1_700_000_000, chosen.work / "clicks.csv"
    users = np.repeat((readers * random.random(clicks // 4) ** 2).astype(int), 4)
    times = (np.repeat(np.sort(random.random(clicks // 4)) * days * 86_400, 4) + np.arange(clicks) % 4 * 40).astype(int)
    appeal, born = random.pareto(1.5, items).cumsum(), np.linspace(0, days * 86_400, items)
    wanted = np.interp(times - random.exponential(41_500, clicks), born, appeal)
    with file.open("w", newline="") as table:
        rows = zip(users.tolist(), np.searchsorted(appeal, wanted).tolist(), (start + times).tolist(), strict=True)
        csv.writer(table).writerows([("user", "item", "time"), *rows])
    words = [f"w{n}x" for n in range(20_000)]
    titles = (
        " ".join(words[at] for at in row) for row in (20_000 * random.random((items, 8)) ** 2).astype(int).tolist()
    )
    articles = [{"id": n, "title": title, "published": start + int(born[n])} for n, title in enumerate(titles)]
    options = ("--articles", write(chosen.work / "articles.jsonl", articles))
    show("ten million clicks: training", **train(file, chosen.work / "large", *options, task="recommend"))

    shutil.rmtree(chosen.work / "state", ignore_errors=True)
    began, model = time.perf_counter(), newszoo.load(chosen.work / "large", state=chosen.work / "state")
    show("loading", seconds=time.perf_counter() - began)
    taken = {"post": [], "answer": []}
    for n, user in enumerate(users[-4_000::8].tolist()):
        click = {"user": user, "item": items - 1 - n, "time": start + int(times.max()) + n}
        for name, work in (("post", model.update), ("answer", model.predict)):
            began = time.perf_counter()
            work([click])
            taken[name].append(1_000 * (time.perf_counter() - began))
    for name, each in taken.items():
        show(f"one {name}, in turn", median_ms=statistics.median(each), p99_ms=statistics.quantiles(each, n=100)[-1])


if __name__ == "__main__":
    parts = {each.__name__: each for each in (filmtrust, caixin, scale)}
    chosen = arguments(__doc__, list(parts))
    for part in chosen.only:
        parts[part]()
