"""The default classifier beside its peers: accuracy, training cost, and speed through each interface."""

import sys
from functools import partial
from pathlib import Path

import peers
from measure import NEWSZOO, arguments, command, mean, one_at_a_time, over_http, rates, read, show, train, write
from sklearn.metrics import accuracy_score, f1_score

import newszoo

CHINESE, ENGLISH = ("chinanews", "thucnews-titles"), ("bbc", "reuters")
PEER = (sys.executable, peers.__file__)


def accuracy(data: Path, work: Path, seeds: int) -> None:
    for name in CHINESE + ENGLISH:
        test, costs, scores = read(data / name, "test"), [], []
        for seed in reversed(range(seeds)):
            costs.append(train(data / name, work / name, "--seed", seed))
            model = newszoo.load(work / name)
            scores.append(model.evaluate(test, min_precision=0.95))
        show(
            f"{name}: newszoo fast",
            **mean(scores, "accuracy", "macro_f1", "calibration_error", "precision", "coverage"),
            each_seed=[round(each["accuracy"], 4) for each in scores[::-1]],
            naive_bayes=scores[-1]["baseline"]["accuracy"],
            **mean(costs),
            onnx_mb=(work / name / "model.onnx").stat().st_size / 1e6,
            **model.manifest.export,
        )


def against_peers(data: Path, work: Path) -> None:
    for name in CHINESE + ENGLISH:
        rows, test, contenders, costs = read(data / name, "train"), read(data / name, "test"), {}, {}
        for cut in ("jieba", "rjieba") if name in CHINESE else ("spaces",):
            path = work / f"{name}-{cut}.bin"
            costs[f"fastText + {cut}"] = command(*PEER, "train", cut, path, data / name)
            contenders[f"fastText + {cut}"] = peers.load_fasttext(peers.cutter(cut), path)
        if name in CHINESE:
            contenders["SVM, words"] = peers.train_svm(rows, analyzer=peers.cutter("rjieba"))
            contenders["SVM, characters"] = peers.train_svm(rows, analyzer="char", ngram_range=(1, 3))
        else:
            contenders["SVM, words"] = peers.train_svm(rows, ngram_range=(1, 2))
        truth = [row["category"] for row in test]
        for peer, predict in contenders.items():
            answers = predict(test)
            scores = {"accuracy": accuracy_score(truth, answers), "macro_f1": f1_score(truth, answers, average="macro")}
            show(f"{name}: {peer}", **scores, **costs.get(peer, {}))
        show(
            f"{name}: rows a CPU second", **rates({"newszoo": newszoo.load(work / name).predict, **contenders}, test, 3)
        )


def interfaces(data: Path, work: Path) -> None:
    for name in CHINESE:
        test, path = read(data / name, "test"), work / f"{name}-rjieba.bin"
        both = {"newszoo": newszoo.load(work / name).predict, "peer": peers.load_fasttext(peers.cutter("rjieba"), path)}
        show(f"{name}: Python, rows a CPU second", **rates(both, test, 9))
        singly = {who: partial(one_at_a_time, predict) for who, predict in both.items()}
        show(f"{name}: Python, one row a call, rows a CPU second", **rates(singly, test[:1000]))
        for rows in (test[:1], test, test * 10):
            table = write(work / "table.jsonl", rows)
            for who, words in (
                ("newszoo", (NEWSZOO, "predict", work / name)),
                ("peer", (*PEER, "predict", "rjieba", path)),
            ):
                show(f"{name}: command, {len(rows)} rows, {who}", **mean([command(*words, table) for _ in range(3)]))
        servers = {"newszoo": (NEWSZOO, "serve", work / name, "--port"), "peer": (*PEER, "serve", "rjieba", path)}
        for who, words in servers.items():
            show(f"{name}: HTTP, {who}", **over_http(words, name, test))
    test = read(data / "chinanews", "test")
    rows = [
        {"title": "", "body": "".join(row["body"] for row in test)[:200_000]},
        *read(data / CHINESE[1], "test")[:999],
    ]
    show(
        "one long text among 999", **command(NEWSZOO, "predict", work / "chinanews", write(work / "table.jsonl", rows))
    )


if __name__ == "__main__":
    chosen = arguments(__doc__, ["accuracy", "peers", "interfaces"])
    if "accuracy" in chosen.only:
        accuracy(chosen.data, chosen.work, chosen.seeds)
    if "peers" in chosen.only:
        against_peers(chosen.data, chosen.work)
    if "interfaces" in chosen.only:
        interfaces(chosen.data, chosen.work)
