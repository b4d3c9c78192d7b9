import json
import shutil

import pytest
from synthetic import ROOT

import newszoo
from newszoo import InputError
from newszoo.checkpoint import sha256_of
from newszoo.registry import TASKS


def edit_manifest(folder, change):
    manifest = json.loads((folder / "manifest.json").read_bytes())
    change(manifest)
    (folder / "manifest.json").write_text(json.dumps(manifest))


@pytest.mark.parametrize("name", ["model.onnx", "model.safetensors", "manifest.json", "baseline.json"])
@pytest.mark.parametrize("damage", [lambda path: path.unlink(), lambda path: path.write_bytes(path.read_bytes()[:-9])])
def test_a_missing_or_cut_file_is_named(copied, name, damage):
    damage(copied / name)
    with pytest.raises(InputError, match=f"damaged.*{name}"):
        newszoo.load(copied)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda m: m.update(format_version=99), "format version 99.*Upgrade"),
        (lambda m: m.update(task="os"), "no task 'os'"),
        (lambda m: m["files"].update({"../secret": "0"}), "outside the folder"),
        (lambda m: m["files"].pop("model.onnx"), "does not list model.onnx"),
        (lambda m: m["labels"].reverse(), "labels are not the graph's"),
        (lambda m: m["config"].update(head="long"), "head"),
    ],
)
def test_an_edited_manifest_is_refused(copied, change, cause):
    edit_manifest(copied, change)
    with pytest.raises(InputError, match=cause):
        newszoo.load(copied)


def test_other_answers_than_the_stored_ones_are_refused(copied):
    reference = json.loads((copied / "reference.json").read_bytes())
    reference["outputs"][0]["score"] -= 0.1
    (copied / "reference.json").write_text(json.dumps(reference))
    edit_manifest(copied, lambda m: m["files"].update({"reference.json": sha256_of(copied / "reference.json")}))
    with pytest.raises(InputError, match="answers differ"):
        newszoo.load(copied).replay()


@pytest.mark.parametrize("name", [*TASKS, "sentiment-words"])
def test_a_stored_checkpoint_of_each_task_still_answers(name):
    newszoo.load(ROOT / "tests" / "stored" / f"{name}-1").replay()


def test_a_stored_state_still_opens_whole(tmp_path):
    stored = ROOT / "tests" / "stored"
    state = shutil.copytree(stored / "state-1", tmp_path / "state")
    added, removed = newszoo.load(stored / "similar-1", state).predict(["zorblax", {"id": "a0"}])
    assert ([hit["id"] for hit in added["similar"]], removed["similar"]) == (["new"], [])
    assert any(mode["trait0"] == "z" for mode in newszoo.load(stored / "cluster-1", state).modes())


def test_a_stored_checkpoint_of_format_1_still_opens_whole(tmp_path):
    folder = ROOT / "tests" / "stored" / "classify-1"
    model = newszoo.load(folder)
    model.replay()
    assert model.predict(["球队赢得联赛冠军"], explain=True)[0]["category"] == "体育"
    assert newszoo.export.to_onnx(folder, tmp_path / "rebuilt.onnx", shrink=False).exists()
