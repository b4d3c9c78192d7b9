"""Rebuild the starter checkpoints in zoo/starters, and their index.

python scripts/starters.py DATA [--only NAME...]

DATA has a folder for each public data set, as for the benchmarks. Only training splits are trained on, and only sets
whose terms state no restriction. `news-zh` and `news-zh-esim` start from `vectors-zh`, so rebuild that first.
"""

import argparse
import csv
import shutil
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from starter_data import CATEGORIES, NEWS_SETS, article_counts, bad_news, general_news, read, vector_corpus

import newszoo
from newszoo.checkpoint import sha256_of
from newszoo.embed.trial import principal_axes
from newszoo.embed.word2vec import write_vectors
from newszoo.encoders.config import CHINESE, MULTILINGUAL
from newszoo.hub.catalogue import INDEX, INDEX_VERSION, Entry, Index
from newszoo.manifest import CARD, MANIFEST, WEIGHTS, Manifest
from newszoo.metrics import roc_auc
from newszoo.predictor import Predictor
from newszoo.sentiment.seeds import SEEDS
from newszoo.train import fit
from newszoo.train.heads import save_head

STARTERS = Path(__file__).parent.parent / "zoo" / "starters"
PINNED = {
    "zeroshot-multilingual": f"{MULTILINGUAL}@e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    "zeroshot-zh": f"{CHINESE}@8f23c25b06e129b6c986331a13d8d025a92cf0ea",
}
# Most of the labelled rows have no body, so features of the body alone would tell only which set a row came from.
FEATURES = ("headline", "whole_text")
MODEL_LABELLED = " Where one of those sets' categories covers several of these, its rows are model-labelled."
WORDS, WIDTH = 60_000, 100
REVIEW_SETS = ("chnsenticorp-hotel", "waimai-reviews")
SIGNS = {
    "negative": "😞 😢 😭 😤 😒 🙄 💔 🤬 💩 😩 [怒] [鄙视] [泪] [衰] [吐] [弱] [抓狂] [伤心] "
    "寒心 心痛 悲哀 痛心 可悲 可怕 可笑 "
    "可恨 丢人 虚伪 作秀 忽悠 扯淡 胡说 造谣 腐败 黑心 缺德 人渣 败类 畜生 活该 严惩 反对 抵制 谴责 绝望 担忧 不公平",
    "positive": "😀 😄 😁 🥰 😘 👏 🎉 💪 🌹 💯 [赞] [good] [鼓掌] [心] [哈哈] [给力] [爱你] [威武] 致敬 敬佩 骄傲 自豪 "
    "伟大 英雄 榜样 正能量 暖心 感人 欣慰 振奋 祝福 祝贺 恭喜 期待 赞成 同意 有道理 好样的 了不起 善良 勇敢 幸福",
}
SIGN_FORMS = ("{0}", "{0}！", "{0}。", "{0} {0}", "{0}，{0}")


def vectors_zh(data: Path, out: Path) -> Predictor:
    """Skip-gram knows how news uses a word, and an encoder knows the words that this corpus lacks."""
    corpus = vector_corpus(data)
    learnt = fit("embed", corpus, out=out.with_name("learnt"), preset="skipgram", epochs=8)
    settings = {"encoder": PINNED["zeroshot-multilingual"], "max_words": WORDS, "width": WIDTH}
    distilled = fit("embed", corpus, out=out.with_name("distilled"), preset="distilled", **settings)
    words = distilled.word_vectors()[0]
    rows = np.array([learnt.row_of(word) for word in words])
    theirs, own = distilled.directions, learnt.directions[rows] - learnt.directions[rows[rows >= 0]].mean(axis=0)
    own[rows < 0] = theirs[rows < 0] @ np.linalg.lstsq(theirs[rows >= 0], own[rows >= 0])[0]
    both = np.hstack([own / np.linalg.norm(own[rows >= 0], axis=1).mean(), 0.8 * theirs])
    write_vectors(out.with_name("joined.bin"), words, both @ principal_axes(both)[:, :WIDTH])
    return fit("embed", corpus, out=out, vectors=out.with_name("joined.bin"), compact=True)


def news(**settings: object) -> Callable[[Path, Path], Predictor]:
    def build(data: Path, out: Path) -> Predictor:
        train, dev = general_news(data, NEWS_SETS)
        vectors = STARTERS / "vectors-zh"
        return fit("classify", train, dev=dev, categories=CATEGORIES, out=out, vectors=vectors, **settings)

    return build


def zero_shot(encoder: str, sets: tuple[str, ...] = NEWS_SETS) -> Callable[[Path, Path], Predictor]:
    def build(data: Path, out: Path) -> Predictor:
        train, dev = general_news(data, sets, headlines_a_category=400)
        settings = {"frozen": True, "features": FEATURES, "max_terms": 10_000, "sure_above": 1, "epochs": 2}
        # BERT was not trained for cosines, and its vectors of whole articles lie too far from those of short phrases.
        settings["headline_only"] = encoder.startswith(CHINESE)
        return fit("classify", train, dev=dev, categories=CATEGORIES, out=out, encoder=encoder, **settings)

    return build


def sentiment_zh(data: Path, out: Path) -> Predictor:
    """Reviews have no emoji and few words of public feeling, so the seed words and these signs join them as rows."""
    rows = [row for name in REVIEW_SETS for row in read(data, name, "train")]
    signs = [(sign, label) for label in SEEDS for sign in (*SEEDS[label], *SIGNS[label].split())]
    rows += [{"text": form.format(sign), "label": label} for sign, label in signs for form in SIGN_FORMS]
    return fit("sentiment", rows, out=out, max_terms=200_000)


def value_zh(data: Path, out: Path) -> Predictor:
    settings = {"features": FEATURES, "max_terms": 120_000, "head": 300, "balance": 0.5}
    fit("classify", bad_news(data), out=out.with_name("bad-news"), **settings)
    return fit("value", [], out=out, preset="fixed", negative=out.with_name("bad-news"))


def forecast_daily(data: Path, out: Path) -> Predictor:
    return fit("forecast", article_counts(data), out=out, window=28, hidden=48, horizon=14)


@dataclass
class Starter:
    build: Callable[[Path, Path], Predictor]
    language: str
    description: str
    data: list[str]
    # Each score's name, from the model and the data folder.
    scores: dict[str, Callable[[Predictor, Path], float]] = field(default_factory=dict)


def _accuracy(name: str) -> Callable[[Predictor, Path], float]:
    return lambda model, data: model.evaluate(general_news(data, (name,), splits=("test",))[0])["accuracy"]


def _on_test(name: str) -> Callable[[Predictor, Path], float]:
    return lambda model, data: model.evaluate(read(data, name, "test"))["accuracy"]


def _negative_news(model: Predictor, data: Path) -> float:
    reports = read(data, "cec", "test")
    rows = reports + [row for row in read(data, "chinanews", "test") if row["category"] in ("文娱", "体育")]
    chances = model.negative({name: [row[name] for row in rows] for name in ("title", "body")})
    return roc_auc(chances, np.arange(len(rows)) < len(reports))


def _unseen(name: str, every: int = 1) -> Callable[[Predictor, Path], float]:
    categories = Path(__file__).parent.parent / "benchmarks" / "categories" / f"{name}.csv"
    return lambda model, data: model.evaluate(read(data, name, "test")[::every], categories=categories)["accuracy"]


def _word_pairs(pairs: int) -> Callable[[Predictor, Path], float]:
    return lambda model, data: model.evaluate(data / "wordsim" / f"zh-wordsim{pairs}.tsv")["spearman"]


def _next_day(model: Predictor, data: Path) -> float:
    tables = [(data / "peoples-daily-series" / f"{split}.csv").read_text("utf-8") for split in ("train", "test")]
    train, test = (list(csv.DictReader(table.splitlines())) for table in tables)
    return model.evaluate(train + test, since=min(row["time"] for row in test))["mae_log1p"]


NEWS = ["THUCNews headlines (Tsinghua NLP)", "TNEWS (CLUE)", "China News Service articles, 2023"]
ON_NEWS = {f"{name} accuracy": _accuracy(name) for name in NEWS_SETS}
ALL = {
    "vectors-zh": Starter(
        vectors_zh,
        "zh",
        "Vectors of 60,000 Chinese words, 100 wide.",
        [NEWS[0], NEWS[2], "Xinwen Lianbo transcripts, 2023", "EventMonitor articles", MULTILINGUAL],
        {f"wordsim-{pairs} Spearman": _word_pairs(pairs) for pairs in (240, 297)},
    ),
    "news-zh": Starter(
        news(features=FEATURES, max_terms=290_000),
        "zh",
        "Sorts Chinese news into 16 general categories.",
        NEWS,
        ON_NEWS,
    ),
    "news-zh-esim": Starter(
        news(preset="esim", features=FEATURES, max_terms=88_000, esim_terms=13_000, epochs=3),
        "zh",
        "The same categories, with the bagged ESIM as a second stage.",
        NEWS,
        ON_NEWS,
    ),
    "forecast-daily": Starter(
        forecast_daily,
        "any",
        "Forecasts daily counts of any size, up to 14 days ahead.",
        ["word counts of Xinwen Lianbo and China News Service", "CED Weibo responses (THUNLP)", "simulated series"],
        {"People's Daily MAE of log1p, never trained on": _next_day},
    ),
    "sentiment-zh": Starter(
        sentiment_zh,
        "zh",
        "Tells positive Chinese comments from negative ones. It learned from reviews of hotels and meals, not news.",
        ["ChnSentiCorp hotel reviews (Tan Songbo)", "waimai_10k reviews", "model-written seed words and emoji"],
        {f"{name} accuracy": _on_test(name) for name in REVIEW_SETS},
    ),
    "value-zh": Starter(
        value_zh,
        "zh",
        "Grades news from 1 to 5 by five factors, and tells negative news, which it learned from model-labelled rows.",
        ["Chinese Emergency Corpus (Shanghai University)", "EventMonitor articles", NEWS[0], NEWS[2], "Xinwen Lianbo"],
        {"negative news ROC-AUC, emergencies against culture and sport": _negative_news},
    ),
    "zeroshot-multilingual": Starter(
        zero_shot(PINNED["zeroshot-multilingual"]),
        "multilingual",
        "Sorts news into any categories that you name. Built on first use, from a 480 MB download.",
        [MULTILINGUAL, *NEWS],
        {"bbc accuracy, never trained on": _unseen("bbc")},
    ),
    "zeroshot-zh": Starter(
        zero_shot(PINNED["zeroshot-zh"]),
        "zh",
        "The same for Chinese alone, by the headline: slower. Built on first use, from a 410 MB download.",
        [CHINESE, *NEWS],
        {"chinanews accuracy, by names and explanations alone": _unseen("chinanews", every=4)},
    ),
}


def ship(name: str, model: Predictor, data: Path) -> Entry:
    """Copy a checkpoint into the package without its weights file, and with its data on its card."""
    starter, folder, manifest = ALL[name], STARTERS / name, model.manifest.model_copy(deep=True)
    scores = {key: round(score(model, data), 3) for key, score in starter.scores.items()}
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(model.checkpoint.folder, folder)
    size = sum(path.stat().st_size for path in folder.iterdir() if name in PINNED or path.name != WEIGHTS)
    card = (folder / CARD).read_text("utf-8").replace("THIS_FOLDER", name)
    credit = f"{starter.description}\n\nIt learnt from: {'; '.join(starter.data)}."
    credit += MODEL_LABELLED * (manifest.task == "classify") + "\n\n## Data"
    (folder / CARD).write_text(card.replace("## Data", credit, 1), "utf-8")
    if name in PINNED:
        save_head(folder)
    else:
        (folder / WEIGHTS).unlink()
    manifest.files = {path.name: sha256_of(path) for path in sorted(folder.iterdir()) if path.name != MANIFEST}
    (folder / MANIFEST).write_text(Manifest.model_dump_json(manifest, indent=1), "utf-8")
    if name not in PINNED:
        newszoo.load(folder).replay()
    described = {"language": starter.language, "description": starter.description, "data": starter.data}
    pins = {"sha256": sha256_of(folder / MANIFEST), "encoder": PINNED.get(name)}
    return Entry(name=name, task=manifest.task, size=size, scores=scores, source=name, **described, **pins)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", choices=ALL, default=list(ALL))
    chosen = parser.parse_args()
    for name in chosen.only:
        with tempfile.TemporaryDirectory() as work:
            entry = ship(name, ALL[name].build(chosen.data, Path(work, name)), chosen.data)
        entries = {each.name: each for each in Index.model_validate_json((STARTERS / INDEX).read_bytes()).models}
        entries[name] = entry
        index = Index(format_version=INDEX_VERSION, models=[entries[each] for each in ALL if each in entries])
        (STARTERS / INDEX).write_text(index.model_dump_json(indent=1, exclude_none=True) + "\n", "utf-8")
        print(entry.model_dump_json(include={"name", "size", "scores"}))
