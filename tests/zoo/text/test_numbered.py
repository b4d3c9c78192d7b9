"""The array forms of cutting, numbering and ordering against plain Python."""

import random
from collections import Counter

import numpy as np
import pytest
from scipy import sparse

from newszoo.keywords.weights import heaviest, shared_entries
from newszoo.ranking import falling_within, order_within
from newszoo.text.hashes import WordTable
from newszoo.text.numbered import Numbered
from newszoo.text.words import Segmenter
from newszoo.value.lexicon import Lexicon

PIECES = [
    "央行",
    "下调",
    "准备金率",
    "，",
    "。",
    " ",
    "\r",
    "\n",
    "Ｃ++",
    "new york",
    "3.5",
    "ΟΣ",
    "\u0301",
    "e",
    "😀",
    "\ud800",
    "\0",
]


@pytest.mark.parametrize("segmenter", [Segmenter(), Segmenter("jieba"), Segmenter(dictionary=["c++", "New York"])])
@pytest.mark.parametrize("count", [1, 50, 2_000])
def test_texts_cut_together_have_the_words_that_each_has_alone(segmenter, count):
    rng = random.Random(0)
    texts = ["".join(rng.choices(PIECES, k=rng.choice([0, 1, 3, 60]))) for _ in range(count)]
    alone = [[word for word in segmenter.words(text.replace("\0", " ")) if word.strip()] for text in texts]
    words = Numbered.cut(texts, segmenter)
    assert [[words.terms[at] for at in row] for row in np.split(words.ids, words.starts[1:-1])] == alone
    counts, places = words.counts_and_places()
    for own, start, stop in zip(alone, counts.indptr, counts.indptr[1:], strict=False):
        terms = [words.terms[at] for at in counts.indices[start:stop]]
        assert list(zip(terms, counts.data[start:stop], strict=True)) == list(Counter(own).items())
        assert places[start:stop].tolist() == list(map(own.index, terms))
    assert len(Numbered.cut([], segmenter)) == 0


def test_many_like_words_stay_apart():
    terms = [f"{a}{b}{c}" for a in range(400) for b in "abcdefghij" for c in range(100)]
    assert Numbered.cut([" ".join(terms)] * 2, Segmenter()).ids.tolist() == [*range(len(terms))] * 2
    found = WordTable(terms[::2]).of([*terms[:4], "", "\0", terms[-2]], -1)
    assert found.tolist() == [0, -1, 1, -1, -1, -1, len(terms) // 2 - 1]


def test_tables_add_up():
    table = WordTable([])
    assert table.of(["a"], 7).tolist() == [7]
    for words, numbers in ((["a", "央行"], [1, 2]), ([], []), (["b", "央行"], [4, 8])):
        table.add(WordTable(words, numbers))
    assert table.of(["央行", "a", "c", "b"], -1).tolist() == [10, 1, -1, 4]


@pytest.mark.parametrize("lengths", [[], [0, 0], [3, 0, 50, 1], [1 << 17, *[2] * 20_000]])
def test_groups_are_ordered_as_by_a_stable_sort(lengths):
    rng, starts = np.random.default_rng(0), np.cumsum([0, *lengths])
    owners = np.arange(len(lengths)).repeat(lengths)
    keys = rng.choice([-(2**31), -1, 0, 5, 2**31 - 1], len(owners)).astype(np.int32)
    values = rng.choice([-np.inf, -2.5, -1e-30, 0.0, 1e-30, 1.0, 7.0], len(owners))
    assert np.array_equal(order_within(starts, keys), np.lexsort((keys, owners)))
    assert np.array_equal(falling_within(starts, values), np.lexsort((-values, owners)))


def test_the_heaviest_entries_and_the_shared_ones():
    rng = np.random.default_rng(0)
    one, other = (sparse.csr_array(rng.random((30, 50)) * (rng.random((30, 50)) < 0.2)) for _ in range(2))
    assert one.has_canonical_format
    best, dense = heaviest(one, 3), one.toarray()
    assert np.array_equal((best + other * 0).toarray(), dense * (dense >= np.sort(dense)[:, [-3]]))
    own_rows, other_rows = rng.integers(30, size=(2, 100))
    pairs, columns, products = shared_entries(best, own_rows, other, other_rows)
    expected = best.toarray()[own_rows] * other.toarray()[other_rows]
    assert np.array_equal(sparse.coo_array((products, (pairs, columns)), expected.shape).toarray(), expected)


def test_a_lexicon_finds_the_longest_word_and_latin_ones_only_whole():
    lexicon = Lexicon({1: "竟|竟然|record", 2: "coup"}, any_case=True, whole=True)
    found = lexicon.find("Record 竟然\ud800 couple recorded 的coup了 竟")
    assert found == [("Record", 1), ("竟然", 1), ("coup", 2), ("竟", 1)]
