"""News value: time phrases, negative news, and the front page beside TF-IDF with logistic regression."""

import csv
from datetime import date
from pathlib import Path

import numpy as np
import rjieba
from measure import arguments, mean, rates, read, show, train
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, roc_auc_score

import newszoo
from newszoo.value.factors import is_chinese
from newszoo.value.times import time_phrases

MEASURES = ("roc_auc", "average_precision")


def times() -> None:
    true, found = set(), set()
    for row in read(chosen.data / "cec", "test"):
        true |= {(row["id"], span["start"], span["end"]) for span in row["spans"] if span["type"] == "time"}
        found |= {(row["id"], x.start, x.start + len(x.text)) for x in time_phrases(row["body"], date.today())}

    def touched(spans: set, others: set) -> float:
        return np.mean([any(a == x and b < z and y < c for x, y, z in others) for a, b, c in spans])

    show("cec time spans, overlapping", recall=touched(true, found), precision=touched(found, true))
    show("cec time spans, exact", recall=len(true & found) / len(true), precision=len(true & found) / len(found))
    cases, wrong = (
        list(csv.DictReader(Path(__file__).with_name("time-phrases.csv").read_text("utf-8").splitlines())),
        [],
    )
    for case in cases:
        phrases = time_phrases(case["text"], date.fromisoformat(case["published"]), is_chinese(case["text"], ""))
        wrong += [case["text"]] * (next((str(x.day) for x in phrases if x.day), None) != case["day"])
    show("model-labelled dates", cases=len(cases), right=len(cases) - len(wrong), wrong=wrong)


def negative() -> None:
    model, reports, news = (
        newszoo.load("value-zh"),
        read(chosen.data / "cec", "test"),
        read(chosen.data / "chinanews", "test"),
    )
    for name, others in (("culture and sport", [x for x in news if x["category"] in ("文娱", "体育")]), ("all", news)):
        chances = np.array([each["negative"] for each in model.predict(reports + others)])
        truth = np.arange(len(chances)) < len(reports)
        shares = {
            "reports_over_half": (chances[truth] > 0.5).mean(),
            "others_over_half": (chances[~truth] > 0.5).mean(),
        }
        show(f"negative: cec against {name}", roc_auc=roc_auc_score(truth, chances), **shares)


def front_page(name: str) -> None:
    folder, out = chosen.data / name, chosen.work / name
    training, test = read(folder, "train"), read(folder, "test")
    show(f"{name}: five factors, untrained", **mean([newszoo.load("value-zh").evaluate(test)], *MEASURES))
    for label, reads in (("five factors, trained", ("--set", "reads=factors")), ("default", ())):
        runs = []
        for seed in range(chosen.seeds):
            options = ("--ignore", "page", "--ignore", "position", "--seed", seed, *reads)
            runs.append(
                train(folder / "train.jsonl.gz", out, *options, task="value") | newszoo.load(out).evaluate(test)
            )
        show(f"{name}: {label}", **mean(runs, *MEASURES, "cpu_s"))

    def texts(rows: list[dict]) -> list[str]:
        kinds = (" ".join(row.get(x, "").replace(" ", "_") + f"_{x}" for x in ("desk", "material")) for row in rows)
        return [" ".join([*rjieba.cut(f"{row['title']} {row['body']}"), x]) for row, x in zip(rows, kinds, strict=True)]

    def features(rows: list[dict]) -> sparse.csr_array:
        lengths = np.log1p([[row.get("body_length", row.get("word_count"))] for row in rows])
        return sparse.hstack([words.transform(texts(rows)), lengths]).tocsr()

    words = TfidfVectorizer(sublinear_tf=True, min_df=2).fit(texts(training))
    peer = LogisticRegression(C=4, max_iter=2_000).fit(features(training), [row["label"] for row in training])
    truth, given = [row["label"] for row in test], peer.decision_function(features(test))
    show(
        f"{name}: TF-IDF", roc_auc=roc_auc_score(truth, given), average_precision=average_precision_score(truth, given)
    )
    contenders = {"trained": newszoo.load(out).predict, "value-zh": newszoo.load("value-zh").predict}
    show(f"{name}: a CPU second", **rates(contenders | {"TF-IDF": lambda x: peer.decision_function(features(x))}, test))


if __name__ == "__main__":
    parts = {"times": times, "negative": negative}
    chosen = arguments(__doc__, [*parts, "peoples-daily-frontpage", "nyt-frontpage"])
    for part in chosen.only:
        parts[part]() if part in parts else front_page(part)
