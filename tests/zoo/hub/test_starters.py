import os
import shutil
from datetime import date, timedelta

import huggingface_hub.constants
import pytest
from synthetic import ROOT, SMALL, articles, records, run

import newszoo
from newszoo import InputError, hub
from newszoo.checkpoint import sha256_of
from newszoo.encoders.config import EncoderSettings
from newszoo.encoders.pretrained import open_encoder
from newszoo.hub.catalogue import entries

MEGABYTES = {"news-zh": 8, "news-zh-esim": 6, "vectors-zh": 8, "forecast-daily": 1, "sentiment-zh": 3, "value-zh": 2}
HEADLINES = {
    "央行宣布下调存款准备金率": "财经",
    "国足世预赛主场不敌韩国队": "体育",
    "多所高校公布考研复试分数线": "教育",
}


def test_the_catalogue_describes_what_the_package_holds(without_training):
    listed = {entry["name"]: entry for entry in records(run("list", env=without_training))}
    assert listed.keys() == {*MEGABYTES, "zeroshot-multilingual", "zeroshot-zh"}
    assert all(entry[key] for entry in listed.values() for key in ("task", "language", "size", "scores", "data"))
    for entry, place in entries("").values():
        assert sha256_of(place.path / "manifest.json") == entry.sha256


@pytest.mark.parametrize(("name", "most"), MEGABYTES.items())
def test_a_starter_is_small_and_whole(name, most):
    model = newszoo.load(name)
    model.replay()
    files = [path.read_bytes() for path in model.checkpoint.paths]
    assert sum(map(len, files)) <= most * 1e6
    assert not any(path in content for content in files for path in (b"/tmp/", str(ROOT).encode()))


@pytest.mark.parametrize("name", ["news-zh", "news-zh-esim"])
def test_one_line_classifies_with_no_torch(name, without_training):
    texts = [word for text in HEADLINES for word in ("--text", text)]
    assert [x["category"] for x in records(run("predict", name, *texts, env=without_training))] == [*HEADLINES.values()]


def test_the_vectors_know_words():
    assert "篮球" in [each["word"] for each in newszoo.load("vectors-zh").nearest("足球", top=20)]


@pytest.mark.parametrize("size", [4, 300, 2_000_000])
def test_the_forecaster_follows_a_week_at_any_scale(size):
    days = [date(2025, 3, 3) + timedelta(n) for n in range(42)]
    rows = [{"time": str(day), "value": size // 4 if day.weekday() > 4 else size} for day in days]
    monday, *_, sunday = newszoo.load("forecast-daily").predict(rows, horizon=7)
    assert 0.6 * size <= monday["value"] <= 1.5 * size
    assert sunday["value"] <= 0.6 * size


def test_a_folder_comes_before_a_name_and_a_slip_gets_a_hint(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="one of 'news-zh'"):
        newszoo.load("news_zh")
    shutil.copytree(ROOT / "tests" / "stored" / "spread-1", "news-zh")
    assert newszoo.load("news-zh").manifest.task == "spread"


def test_starters_can_be_trained_on_from(tmp_path):
    rows = [{"title": text, "category": name} for text, name in (("股市大涨", "钱"), ("球队夺冠", "运动"))]
    for name, option in (("news-zh", "init"), ("vectors-zh", "vectors")):
        model = newszoo.train.fit("classify", rows, out=tmp_path / name, **{option: name}, **SMALL)
        assert [x["category"] for x in model.predict(["基金净值和债券收益率", "网球公开赛女单决赛"])] == ["钱", "运动"]
    index = newszoo.train.fit("similar", articles(30), out=tmp_path / "s", vectors="vectors-zh", compare_doc2vec=False)
    assert index.nearest("足球", top=1)[0]["word"] == newszoo.load("vectors-zh").nearest("足球", top=1)[0]["word"]


def test_building_needs_the_train_extra_and_the_encoder(tmp_path, without_training):
    own = {"NEWSZOO_CACHE": str(tmp_path / "cache"), "HF_HOME": str(tmp_path / "hf")}
    for env, cause in ((without_training, "newszoo[train]"), (os.environ, "Cannot reach")):
        result = run("predict", "zeroshot-multilingual", "--text", "a", env={**env, **own})
        assert (result.returncode, cause in result.stderr, "Traceback" in result.stderr) == (2, True, False)
    assert not [path for path in tmp_path.glob("cache/*/*") if path.suffix != ".lock"]


@pytest.mark.hub
@pytest.mark.slow
def test_the_zero_shot_model_is_built_from_the_real_hub_and_then_needs_no_torch(tmp_path, without_training):
    online = {name: value for name, value in os.environ.items() if name != "HF_HUB_OFFLINE"}
    records(run("pull", "zeroshot-multilingual", env=online))
    (tmp_path / "desks.csv").write_text('name,explanation\nweather,"storms, rain"\n宠物,猫、狗\nfood,\n', "utf-8")
    texts = ["--text", "台风今晚登陆", "--text", "How to train a puppy", "--text", "Ein Rezept für Kartoffelsuppe"]
    answers = records(
        run("predict", "zeroshot-multilingual", *texts, "--categories", tmp_path / "desks.csv", env=without_training)
    )
    assert [each["category"] for each in answers] == ["weather", "宠物", "food"]
    assert hub.pull("zeroshot-multilingual").manifest.config["encoder"].startswith("sentence-transformers/")


@pytest.mark.hub
def test_an_encoder_comes_from_the_real_hub_at_its_pinned_revision(monkeypatch):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", False)
    backbone = open_encoder(entries("")["zeroshot-zh"][0].encoder, EncoderSettings(layers=2))
    ball, football, bank = backbone.vectors(["篮球比赛", "足球联赛", "银行利率"])
    assert ball @ football > ball @ bank
