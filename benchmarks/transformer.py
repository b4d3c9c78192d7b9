"""The `transformer` preset: accuracy, what each of its parts adds, few examples, and speed beside PyTorch."""

import time
from pathlib import Path

import numpy as np
import torch
from measure import Row, arguments, mean, one_at_a_time, rates, read, show, train

import newszoo
from newszoo.classify.network import ClassifyNetwork
from newszoo.export.write import load_network
from newszoo.threads import cores
from newszoo.train.hardware import half_precision

SETS = ("thucnews-titles", "chinanews")
CATEGORIES = Path(__file__).with_name("categories")
FEW = {
    "fast": (),
    "fast from vectors": ("--vectors", "vectors-zh"),
    "esim": ("--preset", "esim"),
    "esim from vectors": ("--preset", "esim", "--vectors", "vectors-zh"),
}


def network_of(folder: Path) -> ClassifyNetwork:
    return load_network(folder, newszoo.load(folder).manifest)


@torch.no_grad()
def parts(folder: Path, rows: list[Row]) -> dict[str, float]:
    """Accuracy as one part after another is added, from one pass of the encoder."""
    network = network_of(folder)
    texts = network.feeder.clipped({name: [row[name] for row in rows] for name in ("title", "body")})
    names = [label.name for label in network.labels]
    truth, right = torch.tensor([names.index(row["category"]) for row in rows]), {}
    batches, feed_of = network.feeder.batches(texts)
    for batch in batches:
        feed = feed_of(batch)
        first = network.first_logits(network.features(feed))
        with half_precision(torch.device("cpu"), True):
            cosines, shortlist, members = network.ask_encoder(feed, first)
        blended, esim = network.blended(first, cosines), members.mean(0)
        whole, listed = network.mixed(blended, shortlist, esim), torch.full_like(first, -np.inf)
        stages = {
            "ngrams": first,
            "cosine": cosines,
            "cosine_on_shortlist": listed.scatter(1, shortlist, cosines.gather(1, shortlist)),
            "esim_on_shortlist": listed.scatter(1, shortlist, esim),
            "without_esim": network.gated(first, blended),
            "whole": network.gated(first, whole),
            "always_asking": whole,
        }
        counts = {name: each.argmax(1) == truth[batch] for name, each in stages.items()}
        for name, hits in (counts | {"asked": network.unsure(first)}).items():
            right[name] = right.get(name, 0) + hits.sum().item() / len(rows)
    return right


def scored(folder: Path, rows: list[Row]) -> dict[str, float]:
    metrics = newszoo.load(folder).evaluate(rows)
    return {name: metrics[name] for name in ("accuracy", "macro_f1", "calibration_error")}


def few(data: Path, out: Path, split: int, *options: object) -> dict[str, float]:
    """16 rows a class to train on, and as many for dev."""
    files = ("--dev", data / f"dev_{split}.jsonl.gz", "--categories", CATEGORIES / "tnews.csv")
    cost = train(data / f"train_{split}.jsonl.gz", out, *files, *options)
    return {"cpu_s": cost["cpu_s"]}


def speed(folder: Path, rows: list[Row]) -> None:
    """The encoder alone in PyTorch, which is less work than the whole model there, beside the whole ONNX graph."""
    model, network = newszoo.load(folder), network_of(folder)
    backbone, names = network.transformer.backbone, [f"new {number}" for number in range(len(network.labels))]
    backbone.reader.model.set_attn_implementation("sdpa")
    torch.set_num_threads(cores())

    def in_torch(some: list[Row], half: bool = False) -> None:
        with torch.inference_mode(), half_precision(torch.device("cpu"), half):
            backbone.vectors([f"{row['title']}\n{row['body']}" for row in some])

    contenders = {
        "onnx": model.predict,
        "onnx, every row": lambda some: model.predict(some, categories=names),
        "pytorch": in_torch,
        "pytorch, bfloat16": lambda some: in_torch(some, half=True),
    }
    for predict in contenders.values():
        predict(rows[:8])
    show(f"{folder.name}: rows a second", **rates(contenders, rows, 2, time.perf_counter))
    singly = {name: lambda some, own=predict: one_at_a_time(own, some) for name, predict in contenders.items()}
    show(f"{folder.name}: one at a time", **rates(singly, rows[: len(rows) // 4], 2, time.perf_counter))


if __name__ == "__main__":
    chosen = arguments(__doc__, (*SETS, "few", "vectors", "speed"))
    for name in set(SETS) & set(chosen.only):
        data, out = chosen.data / name, chosen.work / f"transformer-{name}"
        cost = train(data / "train.jsonl.gz", out, "--dev", data / "dev.jsonl.gz", "--preset", "transformer")
        show(f"{name}: training", **cost)
        show(f"{name}: test", **scored(out, read(data, "test")))
        show(f"{name}: parts", **parts(out, read(data, "test")))
    data, out = chosen.data / "tnews", chosen.work / "few"
    if "few" in chosen.only:
        runs = []
        for split in range(5):
            runs.append(few(data, out, split, "--preset", "transformer") | parts(out, read(data, "test")))
            show(f"tnews, split {split}: transformer", **runs[-1])
        show("tnews, 16 a class: transformer", **mean(runs))
    for name, options in FEW.items() if "vectors" in chosen.only else ():
        runs = [few(data, out, split, *options) | scored(out, read(data, "test")) for split in range(5)]
        show(f"tnews, 16 a class: {name}", **mean(runs))
    for name, count in zip(SETS, (400, 100), strict=True) if "speed" in chosen.only else ():
        rows = read(chosen.data / name, "test")
        speed(chosen.work / f"transformer-{name}", rows[:: len(rows) // count])
