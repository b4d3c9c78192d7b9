import json
import random

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from synthetic import COUNTS, posts, records, run, write_csv

import newszoo
from newszoo import InputError

QUICK = {"hidden": 8, "epochs": 10, "members": 3, "compare_bp": False}


@pytest.fixture(scope="module")
def model(zoo):
    return zoo("spread", "fuzzy", posts, **COUNTS)


def test_columns_are_recognised_and_dev_is_by_time(model):
    parts = {(each["column"], each["part"]) for each in model.manifest.data["inputs"]}
    derived = {("text", "length"), ("text", "link"), *(("published", part) for part in ("hour", "weekend"))}
    assert parts == {("followers", "number"), ("picture", "number"), ("desk", "category"), *derived}
    assert model.manifest.data["dev_split"] == "by time (published)"
    friday, saturday = model.predict([posts(1)[0] | {"published": day} for day in ("2024-02-16", "2024年2月17日")])
    assert 1.5 < saturday["value"] / friday["value"] < 2.5


def test_the_range_holds_about_its_share(model):
    assert 0.65 < model.evaluate(posts(1_000, 3))["coverage"] < 0.92


def test_any_cells_give_an_ordered_range(model):
    rng, odd = (
        random.Random(0),
        {
            "followers": [None, "", "n/a", 0, -5, 1e17, "1.2万"],
            "desk": [None, "new", 7],
            "published": ["", "1900-01-01"],
            "text": ["", "😀" * 5_000],
        },
    )
    rows = [
        row | {name: rng.choice(cells) for name, cells in odd.items() if rng.random() < 0.6} for row in posts(300, 1)
    ]
    for each in model.predict([*rows, {}]):
        assert 0 <= each["low"] <= each["value"] <= each["high"] < 50_000


def test_a_typed_file_a_frame_and_records_agree(model, tmp_path):
    rows = [row | {"followers": count} for row, count in zip(posts(3, 2), (1_234, 12_000, 100_000), strict=True)]
    typed = [
        {name.upper(): cell for name, cell in (row | {"followers": count, "picture": row["picture"] == "yes"}).items()}
        for row, count in zip(rows, ("1,234", "1.2万", "10万+"), strict=True)
    ]
    table = write_csv(tmp_path / "t.csv", typed, "gb18030", delimiter=";")
    table.write_bytes(b"Weekly export\n\n" + table.read_bytes())
    assert (
        records(run("predict", model.checkpoint.folder, table))
        == model.predict(rows)
        == model.predict(pd.DataFrame(rows))
    )
    with pytest.raises(InputError, match="number 2: the followers 'lots' is not a number"):
        model.predict([rows[0], rows[1] | {"followers": "lots"}])
    with pytest.raises(InputError, match=r"no 'followers'.* or other input column"):
        model.predict([{"unrelated": 1}])


def test_another_app_sends_raw_numbers_and_codes(model, tmp_path):
    session = onnxruntime.InferenceSession(
        newszoo.export.to_onnx(model.checkpoint.folder, tmp_path / "m.onnx", shrink=False)
    )
    inputs = json.loads(session.get_modelmeta().custom_metadata_map["columns"])
    given = {"followers": 50_000, "picture": 1}
    row = [
        each["levels"].index("财经") + 1 if "levels" in each else given.get(each["column"], np.nan) for each in inputs
    ]
    (expected,) = model.predict([given | {"desk": "财经"}])
    assert session.run(["counts"], {"columns": np.float32([row])})[0].tolist() == [
        [expected[k] for k in ("low", "value", "high")]
    ]


def test_the_report_has_bands_convergence_and_rules_in_words(model, tmp_path):
    model.evaluate(posts(50, 1), report=tmp_path / "r.html")
    page, rules = (tmp_path / "r.html").read_text("utf-8"), model.manifest.scores["rules"]
    assert all(part in page for part in ("<polygon", "plain BP", f"about {rules[0]['value']:,.0f}"))
    assert "<b>" not in page
    assert "followers high" in rules[0]["rule"]
    assert "followers low" in rules[-1]["rule"]


@pytest.mark.parametrize(("cell", "cause"), [(-3, "-3 is negative"), ("few", "'few' is not a number")])
def test_bad_counts_are_refused_with_their_row(tmp_path, cell, cause):
    rows = posts(30)
    rows[17]["target"] = cell
    with pytest.raises(InputError, match=f"line 19: the target {cause}"):
        newszoo.train.fit("spread", write_csv(tmp_path / "t.csv", rows), out=tmp_path / "model")


def test_a_row_of_totals_is_skipped_and_doubtful_points_are_refused(model, tmp_path):
    rows = [row | {"followers": count} for row, count in zip(posts(2), ("895", "1234"), strict=True)]
    total = dict.fromkeys(rows[0], "") | {"id": "合计", "followers": 2_129}
    assert model.predict(write_csv(tmp_path / "t.csv", [*rows, total])) == model.predict(rows)
    assert len(model.predict(write_csv(tmp_path / "t.csv", [total, *rows]))) == 3
    with pytest.raises(InputError, match=r"number 2: .*'1\.234' could mark thousands"):
        model.predict([rows[0], rows[1] | {"followers": "1.234"}])


def test_what_two_rows_have_teaches_next_to_nothing(tmp_path):
    rows = [
        row
        | {"debate": int(n < 2), "published": f"2024-02-0{5 + n % 5}", "target": row["target"] * (30 if n < 2 else 1)}
        for n, row in enumerate(posts(300))
    ]
    model = newszoo.train.fit("spread", rows, out=tmp_path / "model", **QUICK)
    usual, debated = model.predict([rows[5], rows[5] | {"debate": 1}])
    # Working days with no hour are no input, and still order the rows.
    assert model.manifest.data["dev_split"] == "by time (published)"
    assert debated["value"] == pytest.approx(usual["value"], rel=0.15)


@pytest.mark.slow
def test_leaks_are_named_ids_left_out_and_many_levels_learnt(tmp_path, caplog):
    def rows(seed):
        rng = random.Random(seed)
        authors = [rng.randrange(60) for _ in range(600)]
        counts = [round((20 if author % 2 else 200) * rng.lognormvariate(0, 0.3)) for author in authors]
        return [
            {"post_id": c, "tags": ["a"], "author": f"u{a}", "likes": 3 * c, "评论": c}
            for a, c in zip(authors, counts, strict=True)
        ]

    caplog.set_level("INFO", "newszoo")
    model = newszoo.train.fit("spread", rows(0), out=tmp_path / "model", columns={"target": "评论"}, **QUICK)
    assert model.manifest.data["suspected_leaks"] == ["likes"]
    assert caplog.text.index("'likes' all but gives the target away") < caplog.text.index("epoch 1")
    assert [each.column for each in model.inputs] == ["author", "likes"]
    honest = newszoo.train.fit(
        "spread", rows(0), dev=rows(1), out=tmp_path / "honest", columns={"target": "评论"}, ignore=["likes"], **QUICK
    )
    assert honest.evaluate(rows(2))["mae_log1p"] < 0.35
    assert 25 < honest.predict([{"author": "a newcomer"}])[0]["value"] < 160
