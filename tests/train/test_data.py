"""What training makes of its data."""

import itertools
import random

import datasets
import pytest
import torch
from safetensors.torch import load_file
from synthetic import TOPICS, articles, sentence, write_csv, write_jsonl

from newszoo import InputError


def test_faults_in_the_data_are_counted_and_told(fit, caplog):
    rows = articles(60)
    faults = [
        {"title": " ", "category": "体育"},
        {"title": "无类别"},
        rows[0],
        rows[1] | {"category": "体育"},
        {"title": "laser robot", "category": " sci/tech 🚀 "},
        {"title": "罕见 \ud83d", "category": "罕见"},
    ]
    dev = [rows[5], {"title": "陌生", "category": "陌生"}, *articles(9, 1)]
    model = fit(rows + faults, dev=dev)
    counts = {key: value for key, value in model.manifest.data.items() if key.startswith(("skipped", "conflict"))}
    assert set(counts.values()) == {1}
    assert len(counts) == 6
    assert model.labels == ["Sci/Tech 🚀", "体育", "罕见", "财经"]
    assert (model.manifest.data["train_rows"], model.manifest.data["dev_rows"]) == (63, 9)
    for message in ("no text (first: the records, number 61)", "also training rows", "only in case", "each: '罕见'"):
        assert message in caplog.text


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([{"title": f"新闻{n}", "label": "x"} for n in range(5)], "every row has the category 'x'"),
        ([{"title": "", "label": "x"}], "no row has both"),
        ([], "no row has both"),
        ([{"title": f"新闻{n}", "label": n} for n in range(10_001)], "limit of 10,000"),
        (
            [row | {"date": "01/02/2024" if n else "2024-01-01"} for n, row in enumerate(articles(9))],
            "number 2.*--ignore",
        ),
    ],
)
def test_unusable_data_leaves_nothing_behind(fit, tmp_path, rows, cause):
    with pytest.raises(InputError, match=cause):
        fit(rows, out="new/folder/model")
    assert not list(tmp_path.iterdir())


def test_two_rows_and_numeric_labels(fit):
    model = fit([{"title": "足球联赛", "label": 0}, {"title": "银行利率", "label": 1}])
    assert [record["category"] for record in model.predict(["足球", "银行"])] == [0, 1]
    with pytest.raises(InputError, match="no dev rows"):
        model.predict(["足球"], min_precision=0.9)


def test_a_rare_category_is_not_swamped(fit):
    rare = [row for row in articles(24) if row["category"] == "体育"]
    model = fit([row for row in articles(900) if row["category"] != "体育"] + rare)
    assert model.evaluate(articles(90, 4))["macro_f1"] > 0.95


@pytest.mark.slow
def test_members_differ_and_the_seed_decides(fit):
    first, again, other = (fit(articles(60), out=name, seed=seed) for name, seed in (("a", 1), ("b", 1), ("c", 2)))
    assert first.version == again.version != other.version
    members = load_file(first.checkpoint.folder / "model.safetensors")["ngram.embedding.weight"].chunk(3, dim=1)
    assert not any(torch.allclose(*pair, atol=1e-3) for pair in itertools.combinations(members, 2))


def test_held_out_rows_are_learnt_from_in_the_end(fit):
    rows = [row | {"date": f"2024-01-{n % 28 + 1:02}"} for n, row in enumerate(articles(200))]
    latest = [{"title": f"rocket {n}", "category": "财经", "date": "2024-03-01"} for n in range(20)]
    model, held = fit(rows + latest), fit(rows, dev=latest, out="held")
    assert model.manifest.data["dev_split"] == "latest"
    assert [each.predict(["rocket"])[0]["category"] for each in (model, held)] == ["财经", "Sci/Tech 🚀"]


def test_datasets_objects_and_folders_of_splits(fit, tmp_path):
    parts = {"train": articles(60), "validation": articles(12, 1)}
    splits = datasets.DatasetDict({name: datasets.Dataset.from_list(rows) for name, rows in parts.items()})
    (tmp_path / "splits").mkdir()
    for name, rows in parts.items():
        write_jsonl(tmp_path / "splits" / f"{name}.jsonl", rows)
    splits.save_to_disk(tmp_path / "saved")
    sources = [splits.class_encode_column("category"), tmp_path / "saved", tmp_path / "splits"]
    models = [fit(source, out=f"model{number}") for number, source in enumerate(sources)]
    assert {(model.version, model.manifest.data["dev_split"]) for model in models} == {(models[0].version, "given")}


def test_a_dataset_name_goes_to_the_hub_and_a_mistyped_path_does_not(fit, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data").mkdir()
    with pytest.raises(InputError, match="no dataset that can be loaded"):
        fit("some-desk/news")
    asked = []
    monkeypatch.setattr(datasets, "load_dataset", lambda name: asked.append(name) or {"train": articles(30)})
    with pytest.raises(InputError, match="No such file"):
        fit("data/trian")
    assert len(fit("some-desk/news").labels) == 3
    assert asked == ["some-desk/news"]


def test_chosen_columns_are_remembered(fit):
    rows = [{"稿件": row["title"] + row["body"], "版面": row["category"]} for row in articles(60)]
    assert fit(rows, columns={"body": "稿件", "category": "版面"}).evaluate(rows)["accuracy"] == 1


CATEGORIES = [
    {"name": "体育", "explanation": "羽毛球和乒乓球比赛", "parent": "生活"},
    {"name": "财经", "explanation": "", "parent": "产业"},
    {"name": "sci/tech 🚀", "explanation": "", "parent": "产业"},
    {"name": "产业", "explanation": "", "parent": "要闻"},
]


def test_explanations_and_parents(fit, tmp_path):
    model = fit(articles(120), categories=write_csv(tmp_path / "categories.csv", CATEGORIES, "gb18030"))
    explanations = {label.name: label.explanation for label in model.manifest.labels}
    assert explanations["体育"] == "羽毛球和乒乓球比赛"
    assert set(explanations["财经"].split()[:4]) <= set(TOPICS["财经"])
    unseen, mixed = model.predict(["乒乓球", "银行 rocket"])
    assert (unseen["category"], [parent["category"] for parent in unseen["parents"]]) == ("体育", ["生活"])
    total = sum(entry["score"] for entry in mixed["ranking"] if entry["category"] != "体育")
    assert mixed["parents"] == [
        {"category": name, "score": pytest.approx(total, abs=1e-5)} for name in ("产业", "要闻")
    ]
    rows = [{"title": "银行利率", "label": label} for label in TOPICS]
    assert model.evaluate(rows)["top_level_accuracy"] == pytest.approx(2 / 3)


@pytest.mark.parametrize(
    ("categories", "cause"),
    [
        (CATEGORIES[1:], "lacks '体育'"),
        ([*CATEGORIES, {"name": " 财经"}], "number 5: the name '财经' is repeated"),
        ([*CATEGORIES, {"name": "要闻", "parent": "财经"}], "cycle: '财经' → '产业' → '要闻' → '财经'"),
        ([*CATEGORIES, {"name": "", "explanation": "x"}], "has no name"),
    ],
)
def test_bad_categories_are_refused_by_name(fit, categories, cause):
    with pytest.raises(InputError, match=cause):
        fit(articles(30), categories=categories)


def several(count, seed):
    rng = random.Random(seed)
    chosen = [rng.sample(list(TOPICS), rng.choice([1, 2])) for _ in range(count)]
    return [
        {"title": " ".join(sentence(TOPICS[name], rng) for name in names), "label": "|".join(names)} for names in chosen
    ]


@pytest.mark.parametrize("preset", ["fast", *(pytest.param(x, marks=pytest.mark.slow) for x in ("paper", "esim"))])
def test_several_labels_a_row(fit, preset):
    model = fit(several(400, 0), label_separator="|", preset=preset, epochs=4)
    assert model.evaluate(several(100, 1))["accuracy"] > 0.9
    both, one, empty = model.predict(
        ["今天足球消息联赛表示冠军 本周银行有关利率方面基金", "今天足球消息联赛表示冠军", ""]
    )
    assert (sorted(both["categories"]), one["categories"], empty["categories"]) == (["体育", "财经"], ["体育"], [])
    assert "thresholds" in model.session.get_modelmeta().custom_metadata_map


def test_more_categories_than_the_table_is_wide(fit):
    topics = {f"c{number}": [f"w{number}x{word}" for word in range(4)] for number in range(150)}
    model = fit(articles(1500, topics=topics), ngram_width=32, epochs=6)
    assert model.evaluate(articles(600, 1, topics))["accuracy"] > 0.95
    assert model.manifest.export["shrunk"]
