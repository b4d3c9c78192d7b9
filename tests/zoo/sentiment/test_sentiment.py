import json
import random

import numpy as np
import onnxruntime
import pytest
from sklearn.svm import SVC
from synthetic import SMALL, opinions, records, run, write_csv

import newszoo
from newszoo import InputError
from newszoo.graph import argument, constant, to_model
from newszoo.runtime import open_session
from newszoo.sentiment.config import SentimentConfig
from newszoo.sentiment.hybrid import Hybrid, weighted
from newszoo.sentiment.inputs import _negated
from newszoo.sentiment.negation import Negations
from newszoo.text.codepoints import encode
from newszoo.text.folding import fold_table
from newszoo.text.tokens import tokenize
from newszoo.text.words import Segmenter
from newszoo.train.recipes.sentiment.pmi import read_words
from newszoo.train.recipes.sentiment.svm import fit_hybrid

EMOTIONS = {"喜": ["欢呼", "雀跃", "欣喜"], "怒": ["咆哮", "发火", "暴躁"], "哀": ["流泪", "哀悼", "心碎"]}


@pytest.fixture
def fit(tmp_path):
    return lambda data, **options: newszoo.train.fit("sentiment", data, out=tmp_path / "m", overwrite=True, **options)


@pytest.fixture(params=["fast", "pmi-svm", "pmi"])
def model(request, zoo):
    return zoo("sentiment", request.param, opinions, **SMALL)


def _labels(model, texts):
    return [each["label"] for each in model.predict(texts)]


@pytest.mark.parametrize(
    ("text", "negated"),
    [
        ("房间不干净，服务周到", ["干净"]),
        ("非常干净 不错的地方", []),
        ("不是不满意", []),
        ("没有早餐但是干净\n不便宜\n安静", ["早餐", "便宜"]),
        ("It isn't clean, but quiet", ["clean"]),
    ],
)
def test_a_negation_reaches_to_the_end_of_its_clause(text, negated):
    words, flags = Negations(Segmenter()).cut(["不", text, ""])
    assert [words.terms[at] for at in words.ids[flags]] == negated


def test_the_graph_scopes_negations_too():
    text, folds = argument("text", np.int32, None), constant(fold_table())
    graph = to_model([text], {"negated": (_negated(tokenize(text, folds, 100, 100).hashes, folds), None)})
    texts = {"沒热水，近": "01100", "不错很近": "0000", "not big, near": "0100", "不是不好": "0110"}
    (found,) = open_session(graph.SerializeToString()).run(None, {"text": encode(list(texts))})
    assert ["".join(map(str, row[: len(x)])) for row, x in zip(found, texts.values(), strict=True)] == [*texts.values()]


def test_odd_texts_get_an_answer_and_an_empty_one_none(model):
    texts = ["😡😡", "報道很紮實，滿意", "so 糟糕 lol", "\ud83d", "。", "失望" * 90_000, " ", ""]
    labels = _labels(model, texts)
    assert (labels[1:3], labels[5:], None in labels[:6]) == (["positive", "negative"], ["negative", None, None], False)
    assert model.predict([""], top=2, explain=True) == [
        {"id": 1, "label": None, "score": None, "ranking": [], "explanation": None}
    ]


def test_the_explanation_names_the_word_that_decided(model):
    (record,) = model.predict(["今天的采访，敷衍"], explain=True, top=5)
    assert (record["explanation"]["phrases"][0]["phrase"], len(record["ranking"])) == ("敷衍", 2)


def test_a_table_may_name_the_poles_its_own_way_but_stars_are_no_poles(model, tmp_path):
    rows = [{"评论": row["text"], "情感": int(row["label"] == "positive")} for row in opinions(40, 3)]
    assert model.evaluate(rows, report=tmp_path / "report.html")["accuracy"] > 0.9
    with pytest.raises(InputError, match="none of the model's"):
        model.evaluate([{"text": "精彩", "label": 5}, {"text": "糟糕", "label": 1}])


def test_pmi_learns_with_no_labels_and_a_negation_weighs_minus_one(fit):
    model = fit([row["text"] for row in opinions(200)], preset="pmi")
    assert _labels(model, ["透彻", "拖沓", "不透彻", "不拖沓", "非常透彻"]) == [
        *("positive", "negative", "negative", "positive", "positive")
    ]
    plain, negated = model.predict(["透彻", "不透彻"], explain=True)
    assert (plain["explanation"]["phrases"][0]["negated"], negated["explanation"]["phrases"][0]["negated"]) == (0, 1)


@pytest.mark.parametrize("preset", ["pmi", "pmi-svm"])
def test_a_lexicon_of_three_labels(fit, tmp_path, preset):
    rng = random.Random(0)
    rows = [{"text": f"{'，'.join(rng.sample(EMOTIONS[x], 2))}，{n}", "label": x} for n in range(30) for x in EMOTIONS]
    lexicon = write_csv(tmp_path / "l.csv", [{"词语": x[0], "情绪": name} for name, x in EMOTIONS.items()], "gb18030")
    model = fit(rows, preset=preset, lexicon=lexicon)
    assert _labels(model, [words[2] for words in EMOTIONS.values()]) == list(EMOTIONS)
    assert model.manifest.config["lexicon"] == "l.csv"


def test_lexicons_of_scores_or_of_lists_and_their_words_are_cut_whole(fit, tmp_path):
    (tmp_path / "scores.txt").write_text("word\tscore\n绝绝子\t2.5\n栓Q\t-1.5\n还行\t0.5\n的\t0\n", "utf-8")
    (tmp_path / "lists").mkdir()
    for name, words in (("positive", "绝绝子\n两可\n"), ("negative", "栓Q\n两可\n")):
        (tmp_path / "lists" / f"{name}.txt").write_text(words, "utf-8")
    for name in ("scores.txt", "lists"):
        model = fit(["今天"], preset="pmi", lexicon=tmp_path / name)
        assert _labels(model, ["真是绝绝子啊", "我真的栓q了"]) == ["positive", "negative"]


def test_the_graph_gives_the_svm_for_even_negations_and_pmi_for_odd():
    rng, pool = random.Random(1), ["精彩", "糟糕", "报道", "采访", "拖沓", "透彻", "不", "，"]
    texts = [" ".join(rng.choices(pool, k=rng.randint(2, 20))) + "文章" for _ in range(150)]
    truth = np.eye(2)[[int(text.count("精彩") > text.count("糟糕")) for text in texts]]
    (words, counts), config = read_words(texts, [[], []]), SentimentConfig.resolve({"preset": "pmi-svm"})
    network = Hybrid([0, 1], words, fit_hybrid(words, counts, truth, config))
    session = open_session(network.graphs()["model.onnx"].SerializeToString())
    scores = np.array([session.run(None, feed)[0][0] for x in texts for feed in network.feeds([{"text": x}])], float)
    vectors = weighted(counts, network.arrays["weights"]).toarray()
    margins = SVC(C=config.svm_cost, gamma=config.svm_gamma).fit(vectors, truth[:, 1]).decision_function(vectors)
    is_svm = np.isclose(np.log(scores[:, 1] / scores[:, 0]) / 2, margins, atol=5e-3)
    assert is_svm.tolist() == [text.count("不") % 2 == 0 for text in texts]


def test_another_app_feeds_the_default_graph_raw_text(zoo, tmp_path):
    model = zoo("sentiment", "fast", opinions, **SMALL)
    session = onnxruntime.InferenceSession(newszoo.export.to_onnx(model.checkpoint.folder, tmp_path / "m.onnx"))
    (scores,) = session.run(["scores"], {"text": np.array([[*map(ord, "采访精彩"), 0, 0]], np.int32)})
    metadata, (record,) = session.get_modelmeta().custom_metadata_map, model.predict(["采访精彩"])
    assert (json.loads(metadata["labels"])[scores.argmax()], metadata["input_kind"]) == ("positive", "codepoints")
    assert scores.max() == pytest.approx(record["score"], abs=1e-5)


def test_folders_and_headerless_files_keep_their_whole_text(model, tmp_path):
    (tmp_path / "in" / "neg").mkdir(parents=True)
    (tmp_path / "in" / "neg" / "1.txt").write_text("糟糕\n报道", "utf-8")
    (tmp_path / "in.tsv").write_text("".join(f"{x['label']}\t{x['text']}\n" for x in opinions(20)), "utf-8")
    assert model.predict(tmp_path / "in")[0]["score"] == model.predict(["糟糕\n报道"])[0]["score"]
    assert model.evaluate(tmp_path / "in.tsv") == model.evaluate(opinions(20))


@pytest.mark.parametrize(
    ("data", "options", "cause"),
    [
        (["精彩"], {}, "no label column"),
        (opinions(9), {"lexicon": "words.csv"}, "only with the preset pmi"),
        (opinions(9), {"preset": "pmi", "init": "sentiment-zh"}, "only with the preset fast"),
        (opinions(9), {"init": "news-zh"}, "a model for classify"),
        ([{"text": "好", "label": ["a", "b"]}], {}, "several labels"),
    ],
)
def test_bad_requests(fit, data, options, cause):
    with pytest.raises(InputError, match=cause):
        fit(data, **options)


def test_the_starter_knows_emoji_and_can_be_trained_on_from(fit, without_training):
    texts = {"😡": "negative", "👍👍": "positive", "一點都不好吃": "negative", "非常不错 good": "positive"}
    answers = records(
        run("predict", "sentiment-zh", *(f"--text={x}" for x in texts), "--explain", env=without_training)
    )
    assert [each["label"] for each in answers] == [*texts.values()]
    assert answers[0]["explanation"]["phrases"][0]["phrase"] == "😡"
    assert _labels(fit(opinions(20), init="sentiment-zh", epochs=1), list(texts)) == [*texts.values()]
