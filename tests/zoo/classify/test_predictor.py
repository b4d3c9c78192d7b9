import json
import random

import numpy as np
import onnxruntime
import pytest
from sklearn import metrics
from synthetic import TOPICS, articles

from newszoo import InputError
from newszoo.text.codepoints import encode


def test_rankings_are_sorted_probabilities(model):
    for record in model.predict(articles(10, 3), top=9):
        scores = [entry["score"] for entry in record["ranking"]]
        assert scores == sorted(scores, reverse=True)
        assert sum(scores) == pytest.approx(1, abs=1e-4)
        assert {entry["category"] for entry in record["ranking"]} == set(TOPICS)
        assert record["ranking"][0] == {"category": record["category"], "score": record["score"]}


def test_an_empty_text_gets_no_guess(model):
    records = model.predict([{"title": " \u3000\u200b"}, "足球联赛", {"title": None, "body": "<p> </p>"}, ""])
    assert [record["category"] for record in records] == [None, "体育", None, None]
    assert records[0] == {"id": 1, "category": None, "score": None, "ranking": []}


def test_traditional_and_full_width_text_is_the_same_text(model):
    plain, folded = model.predict(["银行贷款 rocket", "銀行貸款 ＲＯＣＫＥＴ"])
    assert plain["ranking"] == folded["ranking"]


def test_the_graph_alone_gives_the_same_scores_on_any_text(model):
    session = onnxruntime.InferenceSession(model.checkpoint.folder / "model.onnx")
    assert [(each.name, each.type) for each in (*session.get_inputs(), *session.get_outputs())] == [
        ("title", "tensor(int32)"),
        ("body", "tensor(int32)"),
        ("scores", "tensor(float)"),
    ]
    labels = json.loads(session.get_modelmeta().custom_metadata_map["labels"])
    rng, pieces = (
        random.Random(0),
        [*TOPICS["体育"], *TOPICS["财经"], " laser ", "。", "\n", "\U0010ffff", "\0", "\ud83d"],
    )
    rows = [
        {key: f"甲{''.join(rng.choices(pieces, k=rng.choice([0, 3, 40, 3000])))}乙" for key in ("title", "body")}
        for _ in range(12)
    ]
    (scores,) = session.run(None, {key: encode([row[key] for row in rows]) for key in ("title", "body")})
    for row, record in zip(scores, model.predict(rows), strict=True):
        assert dict(zip(labels, row, strict=True)) == pytest.approx(
            {e["category"]: e["score"] for e in record["ranking"]}, abs=1e-5
        )


def test_metrics_are_those_of_scikit_learn(fast):
    rng, rows = random.Random(0), articles(150, 4)
    truth = [rng.choice([*TOPICS, "其他"]) if rng.random() < 0.3 else row["category"] for row in rows]
    answers = [record["category"] for record in fast.predict(rows)]
    found = fast.evaluate([row | {"category": label} for row, label in zip(rows, truth, strict=True)])
    assert found["accuracy"] == pytest.approx(metrics.accuracy_score(truth, answers))
    assert found["macro_f1"] == pytest.approx(metrics.f1_score(truth, answers, average="macro"))
    names = [row["category"] for row in found["per_class"]]
    expected = metrics.precision_recall_fscore_support(truth, answers, labels=names, zero_division=0)
    assert np.allclose([list(row.values())[1:] for row in found["per_class"]], np.transpose(expected))


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda model: model.predict("news.csv"), "list of records"),
        (lambda model: model.predict([{"headlines": "x"}]), "no title or body column"),
        (lambda model: model.predict(["x"], top=0), "top = 0"),
        (lambda model: model.predict(["x"], min_precision=95), "min_precision = 95"),
        (lambda model: model.evaluate([{"title": "x", "label": "other"}]), "none of the model's"),
        (lambda model: model.evaluate([{"title": "", "label": "体育"}]), "No row has both"),
    ],
)
def test_bad_calls(fast, call, cause):
    with pytest.raises(InputError, match=cause):
        call(fast)
