import json
from itertools import pairwise

import numpy as np
import onnxruntime
import pytest
from synthetic import profiles, records, run, write_csv

import newszoo
from newszoo import InputError
from newszoo.cluster.kmodes import Measure, Rows, settle

TRAITS = [f"trait{at}" for at in range(8)]


@pytest.fixture(scope="module")
def model(zoo):
    return zoo("cluster", "kmodes", profiles)


def test_the_methods_own_figures():
    measure = Measure(fuzziness=2, base=10)
    assert measure.dissimilarities(np.array([0.1, 0.2, 0.5])) == pytest.approx([0.279, 0.447, 0.740], abs=1e-3)
    assert measure.memberships(np.array([[0.1, 0], [0.2, 0.3]])) == pytest.approx(
        np.array([[0.616, 1], [0.384, 0]]), abs=1e-3
    )


@pytest.mark.parametrize("seed", range(60))
def test_the_objective_never_rises(seed):
    random = np.random.default_rng(seed)
    attributes, levels = random.integers(2, 12), random.choice([2, 3, 5, 20])
    slots = random.integers(levels, size=(80, attributes)) + levels * np.arange(attributes)
    rows, measure = (
        Rows(slots, np.repeat(np.arange(attributes), levels)),
        Measure(random.uniform(1.05, 3), random.choice([2, 10, 1e3])),
    )
    modes = random.integers(levels, size=(random.integers(2, 6), attributes)) + levels * np.arange(attributes)
    objectives = settle(rows, modes, measure).objectives
    assert all(later <= earlier + 1e-9 for earlier, later in pairwise(objectives))


def test_it_finds_how_many_clusters_there_are_and_flags_what_fits_none(model):
    assert sorted("".join(mode.values()) for mode in model.modes()) == ["a" * 8, "b" * 8, "c" * 8]
    pure, mixed, strange = model.predict(
        [dict(zip(TRAITS, row, strict=True)) for row in ("AAAAAAAA", "aaaabbbb", "xyzxyzxy")]
    )
    assert (max(pure["memberships"]), pure["dissimilarity"], pure["novel"]) == (1, 0, False)
    assert sorted(mixed["memberships"])[1:] == pytest.approx([0.5, 0.5], abs=0.01)
    assert strange["novel"]
    assert np.mean([each["novel"] for each in model.predict(profiles(240))]) <= 0.01


def test_the_graph_gives_the_same_answers(model, tmp_path):
    session, rows = (
        onnxruntime.InferenceSession(newszoo.export.to_onnx(model.checkpoint.folder, tmp_path / "m.onnx")),
        profiles(50, 2),
    )
    rows[0] |= dict.fromkeys(TRAITS, "z")
    attributes = json.loads(session.get_modelmeta().custom_metadata_map["columns"])
    codes = [[[*x["levels"], row[x["column"]]].index(row[x["column"]]) + 1 for x in attributes] for row in rows]
    memberships, novel = session.run(None, {"columns": np.float32(codes)})
    assert memberships == pytest.approx(np.array([each["memberships"] for each in model.predict(rows)]), abs=1e-5)
    assert novel.tolist() == [each["novel"] for each in model.predict(rows)]


def test_new_records_move_a_mode_until_they_are_removed(model, tmp_path):
    drifted, state = dict(zip(TRAITS, "aaaaaazz", strict=True)), tmp_path / "state"
    table = write_csv(tmp_path / "new.csv", [drifted] * 60)
    first, again = (records(run("update", model.checkpoint.folder, table, "--state", state))[0] for _ in range(2))
    assert (first["added"], first["moved_modes"], again["unchanged"], again["records"]) == (60, 0, 60, 60)
    live, more = newszoo.load(model.checkpoint.folder, state=state), [drifted | {"id": n} for n in range(60)]
    assert live.update(more)["moved_modes"] == 1
    assert drifted in newszoo.load(model.checkpoint.folder, state=state).modes()
    assert live.predict([drifted])[0] | {"dissimilarity": 0} == live.predict([drifted])[0]
    assert live.update([{"id": n} for n in range(61)], remove=True) == {"removed": 60, "unknown": 1, "records": 60}
    assert live.modes() == model.modes()
    with pytest.raises(InputError, match="the id '0' is repeated"):
        live.update([more[0], more[0]])


def test_numbers_are_banded_under_a_title(tmp_path):
    rows = [
        {"kind": "ab"[n % 2], "size": f"{(n % 2 * 50 + n / 10):.1f}万", "tone": "xy"[n % 2], "name": f"n{n}"}
        for n in range(40)
    ]
    table = write_csv(tmp_path / "t.csv", rows, delimiter="\t")
    table.write_text("Accounts, by kind\n\n" + table.read_text("utf-8"), "utf-16")
    model = newszoo.train.fit("cluster", table, out=tmp_path / "model", clusters=2)
    assert [(each.column, each.kind) for each in model.clusters.attributes] == [
        ("kind", "category"),
        ("size", "number"),
        ("tone", "category"),
    ]
    assert len({(n % 2, each["cluster"]) for n, each in enumerate(model.predict(table))}) == 2
    model.evaluate(table, report=tmp_path / "r.html")
    assert "band" in (tmp_path / "r.html").read_text("utf-8")
    with pytest.raises(InputError, match="only 4 distinct rows"):
        newszoo.train.fit("cluster", table, out=tmp_path / "other", clusters=9)
