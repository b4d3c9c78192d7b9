"""Word vectors against gensim, the NNLM against a Kneser-Ney trigram, and keywords against jieba.analyse."""

import csv
import gzip
import logging
import sys
import time
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
from kneser_ney import KneserNey
from measure import NEWSZOO, Row, arguments, command, mean, one_at_a_time, rates, read, show, train, write
from text_peers import rows_of, text_of, words_of

import newszoo
from newszoo.embed.vocabulary import contexts
from newszoo.keywords.extraction import find_keywords
from newszoo.text.numbered import Numbered

PEER = (sys.executable, Path(__file__).with_name("text_peers.py"))
TESTS = {
    "zh": (
        "wordsim240.tsv",
        "wordsim297.tsv",
        "ca8-semantic.tsv.gz",
        "ca8-morphological.tsv.gz",
        "ca-translated.tsv.gz",
    ),
    "en": ("wordsim353.tsv", "simlex999.tsv", "google-analogy.tsv.gz"),
}
EPOCHS = 5


def quality(vectors: Path, data: Path, language: str) -> Row:
    """Spearman and analogy accuracy on covered rows, by gensim's code for both sides."""
    from gensim.models import KeyedVectors

    loaded, scores, plain = KeyedVectors.load_word2vec_format(vectors, binary=True), {}, vectors.with_suffix(".test")
    for name in TESTS[language]:
        with (gzip.open if name.endswith(".gz") else open)(data / "wordsim" / f"{language}-{name}", "rt") as file:
            rows = list(csv.reader(file, delimiter="\t"))[1:]
        if len(rows[0]) == 3:
            plain.write_text("".join("\t".join(row) + "\n" for row in rows), "utf-8")
            scores[name.split(".")[0]] = float(loaded.evaluate_word_pairs(plain)[1][0])
        else:
            plain.write_text(": all\n" + "".join(" ".join(row[1:]) + "\n" for row in rows), "utf-8")
            scores[name.split(".")[0]] = float(loaded.evaluate_word_analogies(plain)[0])
    return scores


def loop_seconds(table: Path, out: Path, method: str) -> float:
    """The CPU time of the training loop alone, as gensim's is that of `train` alone."""
    from newszoo.train.loop import Loop

    run, taken = Loop.run, []

    def timed(*given: object) -> object:
        start = time.process_time()
        history = run(*given)
        taken.append(time.process_time() - start)
        return history

    with patch.object(Loop, "run", timed):
        newszoo.train.fit("embed", table, out=out, preset=method, overwrite=True)
    return sum(taken)


def word_vectors(data: Path, work: Path, seeds: int, method: str) -> None:
    english = read(data / "bbc", "train") + read(data / "reuters", "train") + read(data / "agnews", "test")
    tables = {"en": write(work / "english.jsonl", english), "zh": data / "chinanews" / "train.jsonl.gz"}
    for language, table in tables.items():
        ours, theirs, out, vectors = [], [], work / f"{method}-{language}", work / f"{method}.bin"
        for seed in range(seeds if language == "en" else 1):
            used = train(table, out, "--preset", method, "--seed", seed, task="embed")
            newszoo.load(out).save_word2vec(vectors)
            ours.append(used | quality(vectors, data, language))
            used = command(*PEER, "word2vec", table, vectors, method, seed)
            theirs.append(used | quality(vectors, data, language))
            theirs[-1]["loop_s"] = float(vectors.with_suffix(".seconds").read_text())
        words = EPOCHS * sum(map(len, map(words_of, rows_of(str(table)))))
        seconds = loop_seconds(table, out, method)
        show(f"{method}, {language}: newszoo", **mean(ours), loop_s=seconds, words_a_second=words / seconds)
        show(f"{method}, {language}: gensim", **mean(theirs), words_a_second=words / mean(theirs)["loop_s"])


def language_model(data: Path, work: Path) -> None:
    folder = data / "chinanews"
    options = ("--preset", "nnlm", "--dev", folder / "dev.jsonl.gz")
    show("nnlm: train", **train(folder / "train.jsonl.gz", work / "nnlm", *options, task="embed"))
    model = newszoo.load(work / "nnlm")
    size = len(model.vocabulary.words)

    def numbered(split: str) -> Numbered:
        return model.vocabulary.ids(Numbered.cut(map(text_of, read(folder, split)), model.segmenter))

    def trigrams(ids: Numbered, places: np.ndarray) -> np.ndarray:
        return np.c_[contexts(ids.ids, places, ids.starts[ids.rows[places]], 2, size), ids.ids[places]]

    training, chances = numbered("train"), {}
    peer = KneserNey(trigrams(training, np.arange(len(training.ids))), size)
    for split, most in (("dev", 20_000), ("test", 200_000)):
        ids = numbered(split)
        places = np.random.default_rng(0).permutation(len(ids.ids))[:most]
        chances[split] = np.exp(model.log_probabilities(ids, places)), peer.probabilities(trigrams(ids, places))

    def perplexity(split: str, share: float) -> float:
        return float(np.exp(-np.log(share * chances[split][0] + (1 - share) * chances[split][1]).mean()))

    share = min(np.arange(1, 10) / 10, key=partial(perplexity, "dev"))
    scores = {name: perplexity("test", each) for name, each in (("nnlm", 1), ("kneser_ney", 0), ("mixed", share))}
    show("nnlm: test perplexity", vocabulary=size, nnlm_share=float(share), **scores)


def keywords(data: Path, work: Path) -> None:
    import jieba.analyse

    articles, headlines = read(data / "chinanews", "test"), read(data / "thucnews-titles", "test")
    for method, extract in (("tfidf", jieba.analyse.extract_tags), ("textrank", jieba.analyse.textrank)):
        contenders = {
            "newszoo": lambda rows, method=method: list(find_keywords(rows, method=method, sentences=0)),
            "with_sentences": lambda rows, method=method: list(find_keywords(rows, method=method)),
            "jieba": lambda rows, extract=extract: [extract(text_of(row), 10, withWeight=True) for row in rows],
        }
        show(f"{method}: articles a CPU second", **rates(contenders, articles[:500], 3))
        show(f"{method}: headlines a CPU second", **rates(contenders, headlines[:2000], 3))
        singly = {name: partial(one_at_a_time, find) for name, find in contenders.items()}
        show(f"{method}: one article a call, a CPU second", **rates(singly, articles[:100], 3))
        bodies = [{"title": "", "body": row["body"]} for row in articles[:500]]
        found = {
            "newszoo": [[each["word"] for each in record["keywords"]] for record in contenders["newszoo"](bodies)],
            "jieba": [[word.lower() for word, _ in pairs] for pairs in contenders["jieba"](bodies)],
        }
        titles = [row["title"].lower() for row in articles[:500]]
        shares = {
            name: float(np.mean([word in title for words, title in zip(lists, titles, strict=True) for word in words]))
            for name, lists in found.items()
        }
        show(f"{method}: share of a body's keywords that its headline has", **shares)
    for rows in (articles[:1], articles):
        table = write(work / "table.jsonl", rows)
        show(f"keywords command, {len(rows)} rows: newszoo", **command(NEWSZOO, "keywords", table))
        show(f"keywords command, {len(rows)} rows: jieba", **command(*PEER, "keywords", table))


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    chosen = arguments(__doc__, ["skipgram", "cbow", "nnlm", "keywords"])
    for name in ("skipgram", "cbow"):
        if name in chosen.only:
            word_vectors(chosen.data, chosen.work, chosen.seeds, name)
    if "nnlm" in chosen.only:
        language_model(chosen.data, chosen.work)
    if "keywords" in chosen.only:
        keywords(chosen.data, chosen.work)
