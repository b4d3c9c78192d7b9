import random
from collections import Counter

import numpy as np
import pytest
from scipy import sparse
from synthetic import articles, records, run, write_csv

from newszoo import InputError
from newszoo.keywords.extraction import find_keywords
from newszoo.keywords.weights import heaviest
from newszoo.tables import rows as table_rows
from newszoo.text.numbered import Numbered
from newszoo.text.words import Segmenter

CHINESE = "台风逼近沿海，渔船全部回港。台风带来暴雨，沿海学校停课。市长喜欢喝茶。气象台说台风今夜登陆沿海。"
ENGLISH = (
    "Mr. Lee said the U.S. reactor is safe. The reactor cooled by 3.5 degrees. Lunch was late! Is the reactor safe?"
)


def words(record):
    return [each["word"] for each in record["keywords"]]


@pytest.mark.parametrize("method", ["tfidf", "textrank"])
def test_one_text_in_each_language(method):
    chinese, english, empty = find_keywords([{"body": CHINESE}, {"body": ENGLISH}, {"id": "x"}], method=method)
    assert {"台风", "沿海"} <= set(words(chinese)[:3])
    assert words(english)[0] == "reactor"
    assert not {"the", "said", "，"} & {*words(english), *words(chinese)}
    assert "".join(chinese["sentences"]) == CHINESE.replace("市长喜欢喝茶。", "")
    assert english["sentences"] == [
        "Mr. Lee said the U.S. reactor is safe.",
        "The reactor cooled by 3.5 degrees.",
        "Is the reactor safe?",
    ]
    assert empty == {"id": "x", "keywords": [], "sentences": []}


def test_a_corpus_tells_which_words_are_common_across_its_chunks(monkeypatch):
    rows = [{"body": f"council council council item{number}"} for number in range(400)]
    whole = list(find_keywords(rows))
    assert words(whole[0]) == ["item0", "council"]
    assert words(next(find_keywords(rows[:1]))) == ["council", "item0"]
    monkeypatch.setattr(table_rows, "CHUNK_ROWS", 70)
    assert list(find_keywords(rows)) == whole


def test_textrank_is_pagerank_over_the_window_graph():
    rng = random.Random(0)
    texts = [
        [[rng.choice(["aa", "bb", "cc", "dd", "ee", "ff", "the"]) for _ in range(9)] for _ in range(3)]
        for _ in range(8)
    ]
    found = find_keywords([{"body": "\n".join(map(" ".join, text))} for text in texts], method="textrank")
    for text, record in zip(texts, found, strict=True):
        names, links = sorted(words(record)), Counter()
        for line in text:
            links.update((a, b) for i, a in enumerate(line) for j, b in enumerate(line) if a != b and abs(i - j) < 5)
        graph = np.array([[links[a, b] for b in names] for a in names])
        ranks = np.linalg.solve(np.eye(len(names)) - 0.85 * graph / graph.sum(axis=0), np.ones(len(names)))
        expected = dict(zip(names, ranks / ranks.max(), strict=True))
        assert {each["word"]: each["score"] for each in record["keywords"]} == pytest.approx(expected, abs=1e-3)


def test_dictionary_and_stop_words_through_the_command(tmp_path, without_training):
    (tmp_path / "own.txt").write_text("沿海学校 5 n\nMachine Learning\nC++ 3\n", "gb18030")
    (tmp_path / "stop.txt").write_text("台风\nTOOLS\n", "utf-16")
    table = write_csv(tmp_path / "t.csv", [{"正文": CHINESE}, {"正文": "Machine learning tools in C++ and C"}])
    options = ("--dictionary", tmp_path / "own.txt", "--stop-words", tmp_path / "stop.txt", "--top", 30)
    chinese, english = records(run("keywords", table, *options, env=without_training))
    assert "沿海学校" in words(chinese)
    assert "台风" not in words(chinese)
    assert words(english) == ["machine learning", "c++"]


def test_sentences_by_trained_vectors(vectors):
    text = "股市。足球。联赛。银行。冠军。球队。"
    (record,) = find_keywords([{"body": text}], sentences=4, vectors=vectors().checkpoint.folder)
    assert record["sentences"] == ["足球。", "联赛。", "冠军。", "球队。"]


@pytest.mark.parametrize("options", [{"method": "lda"}, {"top": 0}, {"stop_words": "missing.txt"}])
def test_bad_options(options):
    with pytest.raises(InputError, match=r"Bad option|missing\.txt"):
        find_keywords(articles(2), **options)


@pytest.mark.parametrize("seed", range(5))
def test_counts_and_heaviest_agree_with_plain_python(seed):
    rng = random.Random(seed)
    texts = [rng.choices("abcdefg", k=rng.randrange(12)) for _ in range(20)]
    numbered = Numbered.cut(map(" ".join, texts), Segmenter())
    best = heaviest(sparse.csr_array(numbered.counts()), 3)
    for row, text in enumerate(texts):
        entries = slice(*best.indptr[row : row + 2])
        found = [
            (numbered.terms[at], count) for at, count in zip(best.indices[entries], best.data[entries], strict=True)
        ]
        assert found == Counter(text).most_common(3)
