import json
import shutil

import numpy as np
import pytest
import torch
from fastapi.testclient import TestClient
from synthetic import SMALL, TOPICS, UNSEEN, articles, records, run, write_csv
from tokenizers import Tokenizer

import newszoo
from newszoo import InputError
from newszoo.classify.config import ClassifyConfig
from newszoo.classify.feeds import for_encoder
from newszoo.encoders.config import EncoderSettings
from newszoo.encoders.pretrained import open_encoder
from newszoo.export.write import load_network
from newszoo.runtime import open_session
from newszoo.text.codepoints import encode

NEW = [{"name": name, "explanation": "、".join(words), "parent": "生活"} for name, words in UNSEEN.items()]


@pytest.fixture(scope="module")
def matcher(encoder, tmp_path_factory):
    """Its encoder is gone, as it is for whoever is given the checkpoint."""
    folder = tmp_path_factory.mktemp("matcher")
    copy = shutil.copytree(encoder, folder / "encoder")
    settings = SMALL | {"layers": 1, "frozen": True, "sure_above": 0.97}
    model = newszoo.train.fit("classify", articles(240), out=folder / "matcher", encoder=copy, **settings)
    shutil.rmtree(copy)
    return model


def test_a_frozen_cut_encoder_keeps_its_first_weights(matcher, encoder):
    own = load_network(matcher.checkpoint.folder, matcher.manifest).transformer.backbone.reader.state_dict()
    given = open_encoder(str(encoder), EncoderSettings()).reader.state_dict()
    assert {name for name in given if ".layer.1." not in name} == own.keys() != given.keys()
    assert all(torch.allclose(own[name], given[name], atol=1e-3) for name in own)
    assert (matcher.manifest.config["preset"], matcher.manifest.config["encoder"]) == ("transformer", "encoder")


def test_another_app_needs_only_the_graph_and_its_tokenizer(matcher, tmp_path):
    session = open_session(newszoo.export.to_onnx(matcher.checkpoint.folder, tmp_path / "desk.onnx"))
    rows = [*articles(9, 3), {"title": "足球银行", "body": "rocket " * 300}]
    tokens = Tokenizer.from_file(str(tmp_path / "desk.tokenizer.json")).encode_batch(
        [f"{row['title']}\n{row['body']}".strip() for row in rows]
    )
    feed = {name: encode([row[name] for row in rows]) for name in ("title", "body")}
    feed |= {
        "input_ids": np.array([x.ids for x in tokens]),
        "attention_mask": np.array([x.attention_mask for x in tokens]),
    }
    assert session.get_modelmeta().custom_metadata_map["input_kind"] == "token_ids"
    assert session.run(None, feed)[0].max(axis=1) == pytest.approx(
        [x["score"] for x in matcher.predict(rows)], abs=1e-5
    )


def test_the_encoder_is_asked_only_where_the_first_stage_is_unsure(matcher):
    texts = {"title": ["足球联赛冠军球队决赛教练进球篮球", "足球银行"], "body": ["足球联赛冠军球队。", ""]}
    feed = matcher.feeder.batches(texts)[1](np.arange(2))
    before, after = (matcher.session.run(None, x)[0] for x in (feed, feed | {"input_ids": feed["input_ids"] * 0 + 1}))
    assert (before == after).all(axis=1).tolist() == [True, False]


def test_new_categories_through_python_the_command_and_the_server(matcher, tmp_path, without_training):
    rows, table = articles(20, 1, UNSEEN), write_csv(tmp_path / "new.csv", NEW)
    answers = matcher.predict(rows, categories=str(table))
    assert [(x["category"], x["parents"][0]["category"]) for x in answers] == [(x["category"], "生活") for x in rows]
    command = ("predict", matcher.checkpoint.folder, write_csv(tmp_path / "rows.csv", rows), "--categories", table)
    assert records(run(*command, env=without_training)) == answers
    client = TestClient(newszoo.serve.create_app([matcher.checkpoint.folder]), base_url="http://localhost")
    ask = lambda given: client.post("/v1/models/matcher/predict", json={"records": rows, "categories": given})  # noqa: E731
    assert ask(NEW).json()["predictions"] == answers
    assert [ask(each).status_code for each in (str(table), [str(table)], [5.5, None], NEW + NEW)] == [422] * 4
    assert matcher.predict(rows[:1], categories=NEW)[0]["score"] == pytest.approx(answers[0]["score"], abs=1e-5)
    assert matcher.evaluate(rows, categories=table, report=tmp_path / "report.html")["accuracy"] == 1


def test_the_encoder_and_not_only_the_words_decides(matcher):
    """These texts share characters with the explanations, and no whole phrase."""
    assert [x["category"] for x in matcher.predict(["雨风潮温", "锅饺鸭面"], categories=NEW)] == ["天气", "美食"]


def test_a_desk_adds_a_category_to_its_own(matcher):
    rows = articles(30, 2) + articles(10, 2, {"天气": UNSEEN["天气"]})
    answers = matcher.predict(rows, categories=[*TOPICS, NEW[0]], top=4)
    assert [x["category"] for x in answers] == [row["category"] for row in rows]
    assert [sum(each["score"] for each in x["ranking"]) for x in answers] == pytest.approx([1] * 40, abs=1e-4)
    for option in ({"explain": True}, {"min_precision": 0.9}):
        with pytest.raises(InputError, match="Leave out one option"):
            matcher.predict(rows, categories=NEW, **option)


def test_an_encoder_can_be_kept_to_the_headline():
    texts = {"title": ["球队夺冠", ""], "body": ["股市大涨", "长" * 99]}
    assert for_encoder(texts, ClassifyConfig.resolve({"headline_only": True})) == ["球队夺冠", "长" * 40]


def test_odd_texts_and_explanations(matcher):
    answers = matcher.predict(["", "\ud83d足球", "[SEP]", "长" * 200_000], categories=NEW)
    assert [x["category"] is None for x in answers] == [True, False, False, False]
    assert matcher.feeder.tokens.ids(["[SEP]"])[0].count(3) == 1
    assert matcher.predict(["今天足球消息"], explain=True)[0]["explanation"]["phrases"][0]["phrase"] == "足球"


def test_a_model_with_no_encoder_chooses_among_its_own_and_names_those_that_can_do_more():
    model = newszoo.load("news-zh")
    (answer,) = model.predict(["国足不敌韩国队"], categories=["财经", "科技"])
    assert {each["category"] for each in answer["ranking"]} == {"财经", "科技"}
    assert sum(each["score"] for each in answer["ranking"]) == pytest.approx(1, abs=1e-5)
    with pytest.raises(InputError, match=r"not trained on '天气', '美食'.*zeroshot-multilingual"):
        model.predict(["a"], categories=NEW)


def test_a_teacher_with_no_examples_gives_a_fast_model(matcher, fit):
    unlabelled = [{"title": row["title"], "body": row["body"]} for row in articles(120, 4, UNSEEN)]
    student = fit(unlabelled, teacher=matcher.checkpoint.folder, categories=NEW)
    assert student.evaluate(articles(40, 5, UNSEEN))["accuracy"] == 1
    assert (student.manifest.config["teacher"], student.manifest.data["taught_rows"]) == ("matcher", 120)


@pytest.mark.slow
def test_init_keeps_the_encoder_and_fine_tunes_it_on_several_labels(matcher, fit):
    rows = [row | {"category": [row["category"], "生活"]} for row in articles(60, 4, UNSEEN)] + articles(60)
    model = fit(rows, init=matcher.checkpoint.folder, frozen=False, epochs=1)
    assert sorted(model.predict(["台风暴雨寒潮"])[0]["categories"]) == ["天气", "生活"]
    earlier, later = (load_network(x.checkpoint.folder, x.manifest).transformer.backbone for x in (matcher, model))
    gaps = [(one - other).abs().max() for one, other in zip(earlier.parameters(), later.parameters(), strict=True)]
    assert 1e-4 < max(gaps) < 0.05


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda x: (x / "model.safetensors").rename(x / "pytorch_model.bin"), "pickled weights are never read"),
        (lambda x: (x / "model.safetensors").write_bytes(b"cut"), "no text encoder"),
        (lambda x: (x / "tokenizer.json").unlink(), "tokenizer"),
        (lambda x: (x / "config.json").write_text('{"model_type": "own", "auto_map": {}}'), "not in transformers"),
        (lambda x: (x / "config.json").write_text('{"model_type": "t5"}'), "decoder"),
        (shutil.rmtree, "no such folder"),
    ],
)
def test_a_bad_encoder_is_refused_by_its_cause(encoder, tmp_path, damage, cause):
    damage(copy := shutil.copytree(encoder, tmp_path / "copy"))
    with pytest.raises(InputError, match=cause):
        open_encoder(str(copy), EncoderSettings())


def test_an_encoders_own_code_is_never_run(encoder, tmp_path):
    copy = shutil.copytree(encoder, tmp_path / "copy")
    (copy / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    for name, kind in (("config.json", "AutoModel"), ("tokenizer_config.json", "AutoTokenizer")):
        code = {"auto_map": {kind: "own.Own" if kind == "AutoModel" else ["own.Own", "own.Own"]}}
        fields = json.loads((copy / name).read_bytes()) | code | {"_attn_implementation_internal": "some/kernel"}
        (copy / name).write_text(json.dumps(fields))
    assert open_encoder(str(copy), EncoderSettings()).reader.model.config._attn_implementation == "eager"
    assert not (tmp_path / "ran").exists()
