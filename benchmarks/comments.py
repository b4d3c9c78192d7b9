"""Sentiment and usefulness on the public sets, beside a character SVM and TF-IDF with length."""

import json
import time
from functools import partial

import numpy as np
from measure import NEWSZOO, arguments, command, mean, one_at_a_time, rates, read, show, train, write
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, f1_score, roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import newszoo

REVIEWS = ("chnsenticorp-hotel", "waimai-reviews")
THREADS = {"c3-comments": ("test", "test-ctc"), "weibo-ced-comments": ("test",)}
AUCS = ("roc_auc", "roc_auc_at_equal_length", "roc_auc_within_articles")


def texts(rows: list[dict]) -> list[str]:
    return [row["text"] for row in rows]


def sentiment(name: str) -> None:
    folder, out = chosen.data / name, chosen.work / name
    training, test = read(folder, "train"), read(folder, "test")
    truth, start = [row["label"] for row in test], time.process_time()
    svm = make_pipeline(TfidfVectorizer(analyzer="char", ngram_range=(1, 3), sublinear_tf=True, min_df=2), LinearSVC())
    answers = svm.fit(texts(training), [row["label"] for row in training]).predict(texts(test))
    scores = {"accuracy": accuracy_score(truth, answers), "macro_f1": f1_score(truth, answers, average="macro")}
    show(f"{name}: character SVM", **scores, cpu_s=time.process_time() - start)
    contenders = {"character SVM": lambda rows: svm.predict(texts(rows))}
    unlabelled = write(chosen.work / "texts.jsonl", [{"text": text} for text in texts(training)])
    for preset, seeds in (("fast", chosen.seeds), ("pmi-svm", chosen.seeds), ("pmi", 1)):
        data, runs = unlabelled if preset == "pmi" else folder / "train.jsonl.gz", []
        for seed in range(seeds):
            used = train(data, out / preset, "--preset", preset, "--seed", seed, task="sentiment")
            runs.append(used | newszoo.load(out / preset).evaluate(test))
        show(f"{name}: {preset}", **mean(runs, "accuracy", "macro_f1", "cpu_s"))
        contenders[preset] = newszoo.load(out / preset).predict
    show(f"{name}: texts a CPU second", **rates(contenders, test))
    show(f"{name}: one at a time", **rates({k: partial(one_at_a_time, x) for k, x in contenders.items()}, test[:300]))
    show(f"{name}: command", **command(NEWSZOO, "predict", out / "fast", folder / "test.jsonl.gz"))


def usefulness(name: str) -> None:
    folder, out, runs = chosen.data / name, chosen.work / name, {split: [] for split in THREADS[name]}
    for seed in range(chosen.seeds):
        articles = ("--articles", folder / "articles.jsonl.gz")
        used = train(folder / "train.jsonl.gz", out, *articles, "--seed", seed, task="comments")
        for split, results in runs.items():
            results.append(used | newszoo.load(out).evaluate(read(folder, split)))

    def truth(rows: list[dict]) -> list[bool]:
        return [row.get("label", row.get("votes")) > 0 for row in rows]

    def features(rows: list[dict]) -> sparse.csr_array:
        return sparse.hstack([words.transform(texts(rows)), np.log1p([[len(text)] for text in texts(rows)])]).tocsr()

    training, analyzer = read(folder, "train"), "word" if name == "c3-comments" else "char"
    words = TfidfVectorizer(analyzer=analyzer, ngram_range=(1, 2), sublinear_tf=True, min_df=2).fit(texts(training))
    peer = LogisticRegression(max_iter=1_000).fit(features(training), truth(training))
    for split, results in runs.items():
        test = read(folder, split)
        show(f"{name}, {split}", **mean(results, *AUCS, "cpu_s"), factors=json.dumps(results[0]["factors"][:3]))
        show(f"{name}, {split}: length alone", **mean([results[0]["baseline"]], *AUCS))
        show(f"{name}, {split}: TF-IDF", roc_auc=roc_auc_score(truth(test), peer.decision_function(features(test))))
    contenders = {"newszoo": newszoo.load(out).predict, "TF-IDF": lambda rows: peer.decision_function(features(rows))}
    show(f"{name}: comments a CPU second", **rates(contenders, test))


if __name__ == "__main__":
    chosen = arguments(__doc__, (*REVIEWS, *THREADS))
    for each in chosen.only:
        (sentiment if each in REVIEWS else usefulness)(each)
