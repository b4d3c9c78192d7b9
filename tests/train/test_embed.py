import tracemalloc
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from synthetic import VECTORS, articles, contents, run_in_two_processes, write_jsonl

import newszoo
from newszoo import InputError
from newszoo.embed.config import EmbedConfig
from newszoo.embed.vocabulary import Reading
from newszoo.text.numbered import Numbered
from newszoo.train.recipe import Job
from newszoo.train.recipes.embed import negative_sampling
from newszoo.train.recipes.embed.corpus import Corpus, CorpusWriter
from newszoo.train.recipes.embed.negative_sampling import NegativeSampling
from newszoo.train.recipes.embed.recipe import EmbedRecipe
from newszoo.train.recipes.embed.words import choose_vocabulary


def stage_of(texts, folder, preset):
    writer, reading, config = (
        CorpusWriter(folder / "c"),
        Reading(),
        EmbedConfig.resolve({"preset": preset, "width": 4, "subsample": 1}),
    )
    writer.add(Numbered.cut(texts, reading.segmenter))
    writer.close()
    corpus = Corpus.open(folder / "c")
    stage = NegativeSampling(corpus, choose_vocabulary(corpus, config, reading), config)
    return stage, stage.optimizers(torch.device("cpu")), stage.collate(stage.rows, np.random.default_rng(0))


@pytest.mark.parametrize(("preset", "names"), [("skipgram", "inputs outputs"), ("pv-dm", "articles outputs")])
def test_the_written_gradients_are_those_of_the_loss(tmp_path, monkeypatch, preset, names):
    for name in ("CROWD", "ARTICLE_CROWD", "LONGEST"):
        monkeypatch.setattr(negative_sampling, name, 1e9)
    stage, optimizers, batch = stage_of([row["body"] for row in articles(9)], tmp_path, preset)
    tables = [getattr(stage.tables, name).normal_().requires_grad_() for name in names.split()]
    gradients = torch.autograd.grad(stage.loss(stage.tables, batch) * stage._forward(batch)[3].sum(), tables)
    before = [table.requires_grad_(False).clone() for table in tables]
    stage.update(SimpleNamespace(optimizers=optimizers), batch)
    for old, new, gradient in zip(before, tables, gradients, strict=True):
        torch.testing.assert_close(old - new, optimizers[0].defaults["lr"] * gradient, atol=1e-4, rtol=1e-3)


def test_no_window_reaches_into_another_article(tmp_path):
    stage, _, batch = stage_of(["aa bb aa", "cc dd cc dd"] * 50, tmp_path, "skipgram")
    blocks, centres, others = stage._forward(batch)[3].nonzero().T
    words = np.array(stage.vocabulary.words)
    pairs = zip(words[batch.words[blocks, centres + 5]], words[batch.words[blocks, others]], strict=True)
    assert {"".join(sorted(pair)) for pair in pairs} == {"aaaa", "aabb", "cccc", "ccdd", "dddd"}


def test_a_text_of_two_words_over_and_over_does_not_diverge(tmp_path):
    model = newszoo.train.fit("embed", [{"body": "spam eggs " * 3_000}] * 3, out=tmp_path / "model", rate=1)
    assert np.abs(model.word_vectors()[1]).max() < 100


def test_reading_holds_a_chunk_and_not_the_corpus(tmp_path):
    def peak(count):
        rows = ({"body": f"w{n % 50} " + "some more words here " * 10} for n in range(count))
        recipe = EmbedRecipe(Job(rows, None, {}, newszoo.registry.Task("embed").schema, EmbedConfig.resolve({})))
        (tmp_path / str(count)).mkdir()
        tracemalloc.start()
        try:
            recipe.read(tmp_path / str(count))
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(10)
    assert peak(24_000) < 1.2 * peak(6_000)


def test_a_broken_run_resumes_to_the_same_bytes(tmp_path, monkeypatch):
    options, update, steps = {"epochs": 2, "save_seconds": 0, **VECTORS}, NegativeSampling.update, iter(range(65))

    def failing(*given):
        if next(steps, None) is None:
            raise KeyboardInterrupt
        return update(*given)

    newszoo.train.fit("embed", articles(200), out=tmp_path / "whole", **options)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr(NegativeSampling, "update", failing)
        newszoo.train.fit("embed", articles(200), out=tmp_path / "broken", **options)
    newszoo.train.fit("embed", articles(200), out=tmp_path / "broken", resume=True, **options)
    assert contents(tmp_path / "broken") == contents(tmp_path / "whole")


@pytest.mark.slow
def test_an_index_trains_in_two_processes(tmp_path):
    table = write_jsonl(tmp_path / "rows.jsonl", articles(300))
    run_in_two_processes("-m", "newszoo", "train", "similar", table, "--out", tmp_path / "model", "--set=epochs=2")
    model = newszoo.load(tmp_path / "model")
    metrics = model.evaluate(articles(60, 1), alpha=1)
    assert model.manifest.training["processes"] == 2
    assert metrics["precision_at_10"] > 0.95
    assert all(row["doc2vec"] > 0.9 for row in metrics["sweeps"])


@pytest.mark.parametrize(
    ("rows", "cause"), [([{"title": "", "id": 1}], "No row has a text"), (["the of"], "Under two words")]
)
def test_too_little_text(tmp_path, rows, cause):
    with pytest.raises(InputError, match=cause):
        newszoo.train.fit("embed", rows, out=tmp_path / "model")


@pytest.mark.gpu
@pytest.mark.parametrize("preset", EmbedConfig.presets)
def test_each_method_learns_on_a_gpu(zoo, preset):
    model = zoo("embed", preset, articles, **VECTORS)
    assert model.manifest.training["device"] == "cuda"
    assert model.evaluate(articles(120, 5))["precision_at_10"] > 0.9
