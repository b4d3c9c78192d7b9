import random
import re

import numpy as np
import pytest

from newszoo.graph import argument, constant, to_model
from newszoo.runtime import open_session
from newszoo.text import codepoints
from newszoo.text.folding import fold_table
from newszoo.text.tokens import tokenize

HEAD, TAIL = 100, 20


@pytest.fixture(scope="module")
def tokens():
    text = argument("text", np.int32, ["batch", "length"])
    read = tokenize(text, constant(fold_table()), HEAD, TAIL)
    parts = {
        "all": read.hashes,
        "characters": read.characters(12),
        "first": read.first_sentence(3, 10).hashes,
        "last": read.last_sentence(3, 10).hashes,
    }
    session = open_session(to_model([text], {name: (value, None) for name, value in parts.items()}).SerializeToString())

    def run(*texts, part="all"):
        return [
            [each for each in row if each]
            for row in session.run([part], {"text": codepoints.encode(texts)})[0].tolist()
        ]

    return run


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("ＡＰＰＬＥ１５", "apple15"),
        ("臺灣經濟發展", "台湾经济发展"),
        ("ПРИВЕТ", "привет"),
        (" a \u3000\r\n b\u200b", "a b"),
        ("“好”！", '"好"!'),
    ],
)
def test_folding(tokens, one, other):
    first, second = tokens(one, other)
    assert first == second != []


def test_characters_keep_inner_spaces_only(tokens):
    plain, spaced, joined, empty = tokens("ab 新闻", " ＡB \n新聞  ", "ab新闻", "  ", part="characters")
    assert (len(plain), len(joined), empty) == (6, 5, [])
    assert plain == spaced


def test_letter_order_matters(tokens):
    assert len(set(tokens("from form trail trial on no stop spot tops")[0])) == 9


@pytest.mark.parametrize("seed", range(10))
def test_tokens_are_those_of_a_regular_expression(tokens, seed):
    rng = random.Random(seed)
    texts = ["".join(rng.choices("ab3é新闻😀 .,\n", k=rng.randint(0, 160))) for _ in range(30)]
    for text, hashes in zip(codepoints.clip(texts, HEAD, TAIL), tokens(*texts), strict=True):
        expected = re.findall(r"[ab3é]+(?:\.[ab3é]+)*|\S", text)
        assert hashes == [row[0] for row in tokens(*expected, "x")[:-1]]


@pytest.mark.parametrize(
    ("text", "first", "last"),
    [
        ("今天下雨了。中间一句。明天会放晴。", "今天下雨了。", "明天会放晴。"),
        ("Dr. Li paid 3.5 yuan. It rose again today", "Dr. Li paid 3.5 yuan.", "It rose again today"),
        ("第一行标题\n最后一句话。完", "第一行标题", "最后一句话。完"),
        ("一二三四五六七八九十百千", "一二三四五六七八九十", "三四五六七八九十百千"),
        ("", "", ""),
    ],
)
def test_sentences(tokens, text, first, last):
    assert tokens(text, part="first") == tokens(first)
    assert tokens(text, part="last") == tokens(last)


@pytest.mark.parametrize("seed", range(5))
def test_batches_hold_each_row_once_and_little_padding(seed):
    rng = random.Random(seed)
    columns = {name: ["x" * int(rng.paretovariate(0.5) % 30_000) for _ in range(500)] for name in ("title", "body")}
    batches = list(codepoints.batches(columns))
    assert sorted(np.concatenate(batches)) == list(range(500))
    for rows in batches:
        assert (
            len(rows) == 1
            or sum(a.size for a in codepoints.feed(columns, rows).values()) <= codepoints.BATCH_CHARACTERS
        )
