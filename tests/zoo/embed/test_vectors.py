import json
import random

import numpy as np
import pytest
from gensim.models import KeyedVectors
from synthetic import TOPICS, VECTORS, articles, records, run, write_csv

import newszoo
from newszoo import InputError

SPORT, MONEY = TOPICS["体育"], TOPICS["财经"]


@pytest.fixture(scope="module")
def royal(tmp_path_factory):
    """Imported vectors in which the analogy holds exactly."""
    folder = tmp_path_factory.mktemp("royal")
    table = {
        "the": [1, 1, 1],
        "Man": [1, 0, 0],
        "woman": [0, 1, 0],
        "king": [1, 0, 1],
        "queen": [0, 1, 1],
        "man": [0, 0, -1],
    }
    (folder / "glove.txt").write_text("".join(f"{word} {' '.join(map(str, row))}\n" for word, row in table.items()))
    assert run("import", folder / "glove.txt", "--out", folder / "royal").returncode == 0
    return newszoo.load(folder / "royal")


@pytest.mark.parametrize("preset", ["skipgram", "cbow", "pv-dbow", "contrastive", "nnlm"])
def test_a_words_neighbours_share_its_topic(vectors, preset):
    for words in (SPORT, MONEY):
        found = [each["word"] for each in vectors(preset).nearest(words[0], top=3)]
        assert set(found) <= set(words[1:])


def test_analogies_in_each_interface(royal):
    expected = royal.analogy("man", "KING", "woman", top=1)
    assert expected[0]["word"] == "queen"
    assert records(run("words", royal.checkpoint.folder, "man", "king", "woman", "--analogy", "--top", 1)) == expected
    assert royal.predict(["king -man + woman"], nearest=1)[0]["nearest"] == expected
    with pytest.raises(InputError, match=r"no vector for 'red queen'\. It knows 'queen'"):
        royal.nearest("red queen")


def test_a_text_with_no_known_word_has_no_vector(vectors):
    for preset in ("skipgram", "pv-dm"):
        found = vectors(preset).predict(["", "zzz", "the 今天", "足球"])
        assert [each["vector"] is None for each in found] == [True, True, True, False]
        assert np.linalg.norm(found[3]["vector"]) == pytest.approx(1, abs=1e-4)


def test_case_width_and_script_do_not_matter(vectors):
    one, other = vectors().predict(["联赛 冠军 rocket", "聯賽 冠軍 ＲＯＣＫＥＴ"])
    assert one["vector"] == other["vector"]


@pytest.mark.parametrize("preset", ["pv-dm", "pv-dbow"])
def test_doc2vec_gives_one_answer_in_any_company(vectors, preset):
    rows = articles(9, 3)
    expected = vectors(preset).predict(rows)
    assert newszoo.load(vectors(preset).checkpoint.folder).predict(rows[::-1]) == expected[::-1]


@pytest.mark.parametrize("name", ["v.txt", "v.bin", "v.vec.gz", "v.bin.gz"])
def test_gensim_reads_what_is_exported_and_the_reverse(vectors, tmp_path, name, without_training):
    model, binary = vectors(), ".bin" in name
    assert run("export", model.checkpoint.folder, "--out", tmp_path / name, env=without_training).returncode == 0
    theirs, (words, table) = KeyedVectors.load_word2vec_format(tmp_path / name, binary=binary), model.word_vectors()
    assert theirs.index_to_key == words
    assert np.array_equal(theirs.vectors, table)
    assert [word for word, _ in theirs.most_similar("足球")] == [each["word"] for each in model.nearest("足球")]

    theirs.save_word2vec_format(str(tmp_path / f"again-{name}"), binary=binary)
    again = newszoo.train.fit("embed", [], out=tmp_path / "again", vectors=tmp_path / f"again-{name}")
    assert again.word_vectors()[0] == words
    assert np.array_equal(again.word_vectors()[1], table)
    assert again.manifest.config["vectors"] == f"again-{name}"


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("v.txt", b"3 2\na 1 2\nb 3 4\n", "has 2 words, where its header says 3"),
        ("v.txt", b"2 2\na 1 2\nb 3\n", "line 3 is not a word and 2 numbers"),
        ("v.txt", b"1 2\na 1 nan\n", "not finite"),
        ("v.txt", b"", "first line"),
        ("v.bin", b"2 2\na " + bytes(8) + b"b " + bytes(5), "has 1 words"),
    ],
)
def test_broken_vector_files(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=cause):
        newszoo.train.fit("embed", [], out=tmp_path / "model", vectors=tmp_path / name)
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_word_sets_as_tables_and_as_they_are_published(vectors, royal, tmp_path):
    pairs = [(SPORT[n], SPORT[n + 1], 9 - n / 9) for n in range(6)] + [(SPORT[n], MONEY[n], n / 9) for n in range(6)]
    table = write_csv(tmp_path / "t.csv", [{"Word 1": a, "Word 2": b, "Score": c} for a, b, c in pairs], "gb18030")
    (tmp_path / "plain.txt").write_text("# a note\n" + "".join(f"{a}\t{b}\t{c}\n" for a, b, c in pairs), "utf-8")
    metrics = vectors().evaluate(table)
    assert metrics == vectors().evaluate(tmp_path / "plain.txt")
    cosines = [
        float(vectors().directions[[vectors().row_of(a), vectors().row_of(b)]].prod(axis=0).sum()) for a, b, _ in pairs
    ]
    assert metrics["pearson"] == pytest.approx(np.corrcoef(cosines, [c for *_, c in pairs])[0, 1], abs=1e-5)

    (tmp_path / "q.txt").write_text(": royal\nman king woman queen\nman king woman the\n: other\nman king a b\n")
    metrics = royal.evaluate(tmp_path / "q.txt")
    assert (metrics["accuracy"], metrics["coverage"]) == (0.5, 2 / 3)
    with pytest.raises(InputError, match="number 1: there is no similarity"):
        royal.evaluate([{"word1": "man", "word2": "king"}])


def test_the_report_maps_words_and_articles_and_escapes_them(vectors, tmp_path):
    rows = [row | {"title": "<script>x</script>" + row["title"]} for row in articles(30, 2)]
    for data in (rows, [{"word1": "足球", "word2": "股市", "score": 1}]):
        vectors().evaluate(data, report=tmp_path / "report.html")
        page = (tmp_path / "report.html").read_text("utf-8")
        assert page.count("<svg") == 2
        assert any(f">{word}</text>" in page for word in SPORT)
        assert "<script" not in page


def test_the_nnlm_predicts_next_words_and_scores_text(tmp_path, vectors):
    rng, chains = random.Random(0), ["red fox jumps high .", "blue whale dives deep .", "red bus stops here ."]
    rows = [{"body": " ".join(rng.choices(chains, k=6))} for _ in range(220)]
    model = newszoo.train.fit("embed", rows[20:], out=tmp_path / "model", preset="nnlm", **VECTORS)
    after_whale, after_red, at_start = (
        each["next_words"] for each in model.predict(["Blue whale", "red", ""], next_words=2)
    )
    assert after_whale[0]["word"] == "dives"
    assert {each["word"] for each in after_red} == {"fox", "bus"}
    assert {each["word"] for each in at_start} == {"red", "blue"}
    metrics = model.evaluate(rows[:20])
    # One choice of three in five words is the least that any model can reach.
    assert 3 ** (1 / 5) * 0.97 < metrics["perplexity"] < 1.6 < metrics["baseline"]["perplexity"]
    assert model.manifest.training["history"]["nnlm"][-1]["dev_perplexity"] == pytest.approx(
        metrics["perplexity"], rel=0.1
    )
    with pytest.raises(InputError, match="--preset nnlm"):
        vectors().predict(["足球"], next_words=2)


def test_the_checkpoint_keeps_the_dictionary_and_stop_words(tmp_path):
    (tmp_path / "own.txt").write_text("足球今天\n", "utf-8")
    (tmp_path / "stop.txt").write_text("Rocket\n", "utf-8")
    files = {"dictionary": tmp_path / "own.txt", "stop_words": tmp_path / "stop.txt"}
    newszoo.train.fit("embed", articles(200), out=tmp_path / "model", epochs=1, **files, **VECTORS)
    for path in files.values():
        path.unlink()
    model = newszoo.load(tmp_path / "model")
    assert model.nearest("足球今天")
    assert model.predict(["rocket"])[0]["vector"] is None
    (tmp_path / "more.txt").write_text("laser\n", "utf-8")
    taken = newszoo.train.fit(
        "embed", articles(9), out=tmp_path / "b", vectors=tmp_path / "model", stop_words=tmp_path / "more.txt"
    )
    assert [each["vector"] is None for each in taken.predict(["rocket", "laser", "robot"])] == [True, True, False]
    assert str(tmp_path) not in json.dumps(model.manifest.config)
