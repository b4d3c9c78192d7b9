"""The default classifier beside its peers: accuracy, training cost, and speed through each interface."""

import http.client
import json
import socket
import statistics
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import peers
from measure import NEWSZOO, Row, arguments, command, mean, rates, read, show, train, write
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
        singly = {who: partial(_one_at_a_time, predict) for who, predict in both.items()}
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
            show(f"{name}: HTTP, {who}", **_over_http(words, name, test))
    test = read(data / "chinanews", "test")
    rows = [
        {"title": "", "body": "".join(row["body"] for row in test)[:200_000]},
        *read(data / CHINESE[1], "test")[:999],
    ]
    show(
        "one long text among 999", **command(NEWSZOO, "predict", work / "chinanews", write(work / "table.jsonl", rows))
    )


def _one_at_a_time(predict: peers.Predict, rows: list[Row]) -> None:
    for row in rows:
        predict([row])


def _over_http(words: tuple[object, ...], name: str, rows: list[Row]) -> dict[str, float]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with subprocess.Popen([*map(str, words), str(port)], stderr=subprocess.DEVNULL) as server:
        try:
            time.sleep(4)
            connection = http.client.HTTPConnection("127.0.0.1", port)

            def post(records: list[Row]) -> float:
                body, start = json.dumps({"records": records}, ensure_ascii=False).encode(), time.perf_counter()
                connection.request("POST", f"/v1/models/{name}/predict", body, {"Content-Type": "application/json"})
                if len(json.load(connection.getresponse())["predictions"]) != len(records):
                    raise RuntimeError("The server lost rows.")
                return time.perf_counter() - start

            single = statistics.quantiles([post([row]) * 1000 for row in rows[:2000]], n=100)
            batched = statistics.median(post(rows[:1000]) for _ in range(7))
            return {"one_row_median_ms": single[49], "one_row_p99_ms": single[98], "1000_rows_ms": batched * 1000}
        finally:
            server.terminate()


if __name__ == "__main__":
    chosen = arguments(__doc__, ["accuracy", "peers", "interfaces"])
    if "accuracy" in chosen.only:
        accuracy(chosen.data, chosen.work, chosen.seeds)
    if "peers" in chosen.only:
        against_peers(chosen.data, chosen.work)
    if "interfaces" in chosen.only:
        interfaces(chosen.data, chosen.work)
