"""Training that begins from word vectors, an encoder, an earlier model or a teacher."""

import shutil

import numpy as np
import pytest
import torch
from synthetic import ROOT, TOPICS, UNSEEN, articles, write_jsonl

import newszoo
from newszoo import InputError
from newszoo.embed.word2vec import write_vectors
from newszoo.export.write import load_network

# One word of each topic. The others can be told only by what came before training.
FEW = [{"title": words[0], "category": name} for name, words in TOPICS.items()]
OTHERS = [{"title": word, "category": name} for name, words in TOPICS.items() for word in words[1:]]


@pytest.fixture
def vector_file(tmp_path):
    words = [row["title"] for row in FEW + OTHERS]
    table = np.eye(8)[[list(TOPICS).index(row["category"]) for row in FEW + OTHERS]]
    write_vectors(tmp_path / "words.txt", words, table + np.random.default_rng(0).normal(0, 0.1, table.shape))
    return tmp_path / "words.txt"


@pytest.mark.slow
def test_vectors_carry_a_label_to_words_that_training_lacks(fit, vector_file):
    assert fit(FEW, "plain").evaluate(OTHERS)["accuracy"] < 0.8
    model = fit(FEW, preset="esim", vectors=vector_file)
    assert model.evaluate(OTHERS)["accuracy"] == 1
    network = load_network(model.checkpoint.folder, model.manifest)
    sequences = network.features(next(iter(network.feeds([{"title": x} for x in ("联赛", "冠军", "银行")]))))[
        "sequence"
    ]
    league, champion, bank = network.esim.members[0].terms(sequences[:, 1, 1])
    assert torch.cosine_similarity(league, champion, 0) > 0.7 > torch.cosine_similarity(league, bank, 0)


def test_vectors_are_distilled_from_an_encoder(fit, encoder):
    rows = [{"title": name, "category": name} for name in ("足球", "银行")]
    model = fit(rows, preset="fast", encoder=encoder)
    assert (model.manifest.config["encoder"], "tokenizer.json" in model.manifest.files) == ("tiny", False)
    assert len(load_network(model.checkpoint.folder, model.manifest).vocabulary) > 10_000


def test_init_keeps_what_the_earlier_model_knew_under_new_names(fit, fast, tmp_path):
    renamed = {name: f"desk {number}" for number, name in enumerate(TOPICS)} | {"体育": "体育"}
    few, others = ([row | {"category": renamed[row["category"]]} for row in rows] for rows in (FEW, OTHERS))
    model = fit(few + articles(4, 0, UNSEEN), init=fast.checkpoint.folder)
    assert model.evaluate(others)["accuracy"] > 0.9
    assert set(model.labels) == {*renamed.values(), *UNSEEN}


@pytest.mark.slow
def test_init_takes_over_the_preset_and_the_esim_of_a_stored_checkpoint(tmp_path):
    stored = ROOT / "tests" / "stored" / "classify-1"
    settings = {"epochs": 1, "esim_rate": 1e-9}
    model = newszoo.train.fit("classify", articles(30), out=tmp_path / "model", init=stored, **settings)
    earlier, later = (load_network(x.checkpoint.folder, x.manifest).esim for x in (newszoo.load(stored), model))
    pairs = zip(earlier.members[1].comparison.parameters(), later.members[1].comparison.parameters(), strict=True)
    assert all(torch.allclose(one, other, atol=1e-5) for one, other in pairs)


def test_a_teacher_labels_only_what_the_user_did_not(fit, fast, tmp_path):
    own = articles(240, 1, UNSEEN)
    extra = write_jsonl(tmp_path / "more.jsonl", [row | {"category": "wrong"} for row in articles(90, 2) + own[:5]])
    model = fit(own, teacher=shutil.copytree(fast.checkpoint.folder, tmp_path / "big"), unlabelled=extra)
    assert model.evaluate(articles(60, 3) + articles(40, 3, UNSEEN))["accuracy"] > 0.95
    assert [model.manifest.data[key] for key in ("taught_rows", "taught_dev_rows", "skipped_duplicate")] == [90, 0, 5]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"unlabelled": ["a"]}, "only with a teacher"),
        ({"teacher": "vectors-zh"}, "Give --teacher a classifier"),
        ({"init": "forecast-daily"}, "Give --init one for classify"),
        ({"init": "news-zh", "vectors": "vectors-zh"}, "only one of"),
        ({"vectors": "missing.txt"}, "missing.txt"),
    ],
)
def test_bad_starts_leave_nothing(fit, tmp_path, options, cause):
    with pytest.raises(InputError, match=cause):
        fit(articles(30), **options)
    assert not list(tmp_path.iterdir())
