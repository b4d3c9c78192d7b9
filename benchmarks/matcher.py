"""What each part of the matcher adds: the ESIM stage, each feature, datelines, and many categories."""

import re
from pathlib import Path
from statistics import mean

import numpy as np
import peers
import torch
from measure import Row, arguments, rates, read, show, train, write
from sklearn.cluster import KMeans
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import normalize

import newszoo
from newszoo.classify.config import FEATURES
from newszoo.export.write import load_network
from newszoo.predictor import Predictor
from newszoo.runtime import open_session

SCORES = ("accuracy", "macro_f1", "calibration_error", "precision", "coverage")
# An agency, a place and a date, with the reporters' names if they follow; and the closing mark.
DATELINE = re.compile(r"[^\n。]{0,24}\d+月\d+日[电讯]\s*(?:[(（][^)）]*[)）])?|[(（]完[)）]")


def score(what: str, folder: Path, test: list[Row], **more: object) -> Predictor:
    model = newszoo.load(folder)
    metrics = model.evaluate(test, min_precision=0.95)
    size = (folder / "model.onnx").stat().st_size / 1e6
    show(
        what, **{key: metrics[key] for key in SCORES}, naive_bayes=metrics["baseline"]["accuracy"], onnx_mb=size, **more
    )
    return model


def member_accuracies(model: Predictor, test: list[Row]) -> list[float]:
    network = load_network(model.checkpoint.folder, model.manifest)
    members, accuracies = network.esim.members, []
    for member in members:
        network.esim.members, right = [member], 0
        for number, label in enumerate(network.labels):
            feeds = network.feeds([row for row in test if row["category"] == label.name])
            right += sum(int((network.answer(feed).argmax(axis=1) == number).sum()) for feed in feeds)
        accuracies.append(round(right / len(test), 4))
    return accuracies


def paper(data: Path, work: Path) -> None:
    for name in ("chinanews", "thucnews-titles"):
        test, out = read(data / name, "test"), work / f"{name}-paper"
        model = score(f"{name}: paper", out, test, **train(data / name, out, "--preset", "paper"))
        members = member_accuracies(model, test)
        speed = rates({"rows_a_cpu_second": model.predict}, test[:500], 3)
        show(f"{name}: paper, members", mean_member=mean(members), members=members, **speed, **model.manifest.export)


def esim(data: Path, work: Path) -> None:
    test, out = read(data / "chinanews", "test"), work / "chinanews-esim"
    model = score("chinanews: esim", out, test, **train(data / "chinanews", out, "--preset", "esim"))
    network = load_network(out, model.manifest)
    forced = newszoo.load(out)
    network.config = network.config.model_copy(update={"sure_above": 1.0})
    forced.session = open_session(network.graphs()["model.onnx"].SerializeToString())
    network.esim = None
    first = np.concatenate([network.answer(feed).max(axis=1) for feed in network.feeds(test)])
    show(
        "chinanews: esim, second stage",
        share=float(np.mean(first <= model.config.sure_above)),
        esim_weight=network.mix[1].item(),
        ngram_weight=network.mix[0].item(),
        forced_accuracy=forced.evaluate(test)["accuracy"],
        **rates({"default_rows_a_cpu_second": model.predict, "forced_rows_a_cpu_second": forced.predict}, test, 3),
        **model.manifest.export,
    )


def ladder(data: Path, work: Path) -> None:
    for count in range(1, len(FEATURES) + 1):
        features = ",".join(FEATURES[:count])
        train(data / "chinanews", work / "ladder", "--set", f"features={features}")
        score(f"chinanews: fast on {features}", work / "ladder", read(data / "chinanews", "test"))


def datelines(data: Path, work: Path) -> None:
    rows = {
        split: [row | {"body": DATELINE.sub("", row["body"])} for row in read(data / "chinanews", split)]
        for split in ("train", "dev", "test")
    }
    dev = write(work / "dev.jsonl", rows["dev"])
    train(write(work / "train.jsonl", rows["train"]), work / "datelines", "--dev", dev)
    answers = peers.train_svm(rows["train"], analyzer=peers.cutter("rjieba"))(rows["test"])
    svm = mean(answer == row["category"] for answer, row in zip(answers, rows["test"], strict=True))
    score("chinanews without datelines: fast", work / "datelines", rows["test"], svm_on_words=svm)


def many_categories(data: Path, work: Path) -> None:
    """The labels are synthetic: 500 k-means clusters of chinanews."""
    splits = [read(data / "chinanews", split) for split in ("train", "dev", "test")]
    rows = [row for split in splits for row in split]
    words = TfidfVectorizer(analyzer=peers.cutter("rjieba"), sublinear_tf=True, min_df=5).fit_transform(
        map(peers.text_of, rows)
    )
    points = normalize(TruncatedSVD(100, random_state=0).fit_transform(words))
    for row, cluster in zip(rows, KMeans(500, n_init=1, random_state=0).fit_predict(points), strict=True):
        row["category"] = f"c{cluster}"
    cost = train(write(work / "train.jsonl", splits[0]), work / "many", "--dev", write(work / "dev.jsonl", splits[1]))
    model = score("500 categories: fast", work / "many", splits[2], **cost)
    train(data / "chinanews", work / "ten")
    show("rows a CPU second", **rates({"500": model.predict, "10": newszoo.load(work / "ten").predict}, splits[2]))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (paper, esim, ladder, datelines, many_categories)}
    chosen = arguments(__doc__, list(parts))
    torch.set_num_threads(1)
    for name in chosen.only:
        parts[name](chosen.data, chosen.work)
