import hashlib
import io
import json
import os
import subprocess
import sys
import tarfile
import zipfile

import onnx
import pytest
from hub_server import TOKEN, serving
from synthetic import ROOT, contents, records, run

import newszoo
from newszoo import InputError, hub

STORED = ROOT / "tests" / "stored"
FILES = {str(name): content for name, content in contents(STORED / "classify-1").items()}
TEXT = "球队赢得联赛冠军"


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("NEWSZOO_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def server(cache):
    with serving() as running:
        running.files = {f"desk/{name}": content for name, content in FILES.items()}
        running.desk = f"{running.url}/site/desk"
        yield running


@pytest.fixture
def on_hub(server, tmp_path, without_training):
    kept = {name: value for name, value in without_training.items() if not name.startswith("HF_")}
    own = {"HF_ENDPOINT": server.url, "HF_HOME": str(tmp_path / "hf"), "NEWSZOO_CACHE": os.environ["NEWSZOO_CACHE"]}
    return kept | own


def replace(server, name, content, rehash=True):
    server.files[f"desk/{name}"] = content
    if rehash:
        edit(server, lambda manifest: manifest["files"].update({name: hashlib.sha256(content).hexdigest()}))


def edit(server, change):
    manifest = json.loads(server.files["desk/manifest.json"])
    change(manifest)
    server.files["desk/manifest.json"] = json.dumps(manifest).encode()


def test_a_url_is_fetched_once_and_then_works_with_no_network(server):
    first = newszoo.load(server.desk)
    server.files.clear()
    server.requests.clear()
    again = newszoo.load(server.desk)
    assert (again.name, again.predict([TEXT]), server.requests) == ("desk", first.predict([TEXT]), [])


@pytest.mark.parametrize("has_ranges", [True, False])
def test_a_cut_download_is_resumed(server, cache, has_ranges):
    server.cut, server.has_ranges = "model.onnx", has_ranges
    with pytest.raises(InputError, match=r"cut off after 1,000 bytes.*again to resume"):
        hub.pull(server.desk)
    assert [path.name for path in cache.iterdir()] == ["partial"]
    server.cut = None
    server.requests.clear()
    assert contents(hub.pull(server.desk).folder) == contents(STORED / "classify-1")
    assert [headers["Range"] for _, path, headers in server.requests if path.endswith("model.onnx")] == ["bytes=1000-"]


def other_answers(server):
    reference = json.loads(FILES["reference.json"])
    reference["outputs"][0]["score"] -= 0.2
    replace(server, "reference.json", json.dumps(reference).encode())


def graph_that_reads_outside(server):
    graph = onnx.load_from_string(FILES["model.onnx"])
    tensor = max(graph.graph.initializer, key=lambda each: len(each.raw_data))
    onnx.external_data_helper.set_external_data(tensor, "../../../outside.bin", 0, len(tensor.raw_data))
    (hub.cache.cache_folder() / "outside.bin").write_bytes(tensor.raw_data)
    tensor.ClearField("raw_data")
    replace(server, "model.onnx", graph.SerializeToString())


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda server: replace(server, "model.onnx", b"other", rehash=False) or edit(server, dict.copy), "SHA-256"),
        (lambda server: edit(server, lambda m: m.update(format_version=99)), "format version 99"),
        (lambda server: edit(server, lambda m: m["files"].update({"../up": "0"})), "outside the folder"),
        (lambda server: server.files.update({"desk/manifest.json": b"<html>"}), "not JSON"),
        (lambda server: server.files.clear(), "HTTP 404"),
        (lambda server: server.shutdown() or server.server_close(), "Cannot reach"),
        (other_answers, "answers differ"),
        (graph_that_reads_outside, "cannot load"),
    ],
)
def test_a_bad_source_leaves_the_cache_as_it_was(server, cache, damage, cause):
    hub.pull(server.desk)
    damage(server)
    before = contents(cache)
    with pytest.raises(InputError, match=cause):
        hub.pull(server.desk)
    assert {name: x for name, x in contents(cache).items() if name.suffix != ".lock"} == {
        name: x for name, x in before.items() if name.suffix != ".lock"
    }
    assert newszoo.load(server.desk).predict([TEXT])[0]["category"] == "体育"


def test_pulling_again_mends_a_damaged_copy(server):
    (hub.pull(server.desk).folder / "model.onnx").write_bytes(b"")
    with pytest.raises(InputError, match="pull it again"):
        newszoo.load(server.desk)
    assert contents(hub.pull(server.desk).folder) == contents(STORED / "classify-1")


def test_secrets_in_a_url_are_neither_shown_nor_stored(server, cache):
    address = server.desk.replace("//", "//user:hunter2@")
    hub.pull(f"{address}?key=hunter2")
    with pytest.raises(InputError) as refused:
        hub.pull(f"{address}/other?key=hunter2")
    assert "hunter2" not in str(refused.value) + repr(contents(cache))


@pytest.mark.parametrize("name", ["desk.zip", "desk.tar.gz", "desk"])
def test_what_is_pushed_can_be_pulled(server, tmp_path, name):
    (pushed,) = records(run("push", STORED / "classify-1", tmp_path / "out" / name))
    server.files = {str(path): content for path, content in contents(tmp_path / "out").items()}
    for number, source in enumerate((pushed["address"], f"{server.url}/site/{name}")):
        assert contents(hub.pull(source, tmp_path / str(number)).folder) == contents(STORED / "classify-1")
    with pytest.raises(InputError, match="exists"):
        hub.push(STORED / "classify-1", pushed["address"])


@pytest.mark.parametrize("member", ["../up", "/tmp/up", "desk\\..\\..\\up", "C:up", "link"])
def test_an_archive_that_leaves_its_folder_is_refused(tmp_path, cache, member):
    with tarfile.open(tmp_path / "a.tar", "w") as tar, zipfile.ZipFile(tmp_path / "a.zip", "w") as zipped:
        for name, content in (FILES | {member: b""}).items():
            entry, info = tarfile.TarInfo(name), zipfile.ZipInfo(name)
            entry.size = len(content)
            if name == "link":
                entry.type, entry.linkname, info.external_attr = tarfile.SYMTYPE, "..", 0o120777 << 16
            tar.addfile(entry, io.BytesIO(content))
            zipped.writestr(info, content)
    for name in ("a.tar", "a.zip"):
        with pytest.raises(InputError, match="leads outside"):
            hub.pull(tmp_path / name)
    assert not [path for path in contents(cache) if path.suffix != ".lock"]


def test_users_records_are_pushed_only_on_request(tmp_path):
    with pytest.raises(InputError, match="--with-user-data"):
        hub.push(STORED / "similar-1", tmp_path / "out")
    assert not (tmp_path / "out").exists()
    newszoo.load(hub.push(STORED / "similar-1", tmp_path / "out", with_user_data=True)).replay()


def test_the_hub_client_pushes_and_pulls_by_revision_and_token(server, on_hub):
    signed_in = on_hub | {"HF_TOKEN": TOKEN}
    (first,) = records(run("push", STORED / "classify-1", "hf://desk/model", env=signed_in))
    records(run("push", STORED / "spread-1", "hf://desk/model@next", "--token", TOKEN, env=on_hub))
    refused = run("pull", "hf://desk/model", env=on_hub)
    assert (refused.returncode, "needs a token" in refused.stderr) == (2, True)
    assert records(run("pull", "hf://desk/model@next", env=signed_in))[0]["task"] == "spread"
    assert records(run("predict", first["address"], "--text", TEXT, env=signed_in))[0]["category"] == "体育"

    server.requests.clear()
    records(run("pull", server.desk, env=signed_in))
    assert not any("Authorization" in headers for *_, headers in server.requests)
    server.repositories.clear()
    assert records(run("predict", first["address"], "--text", TEXT, env=on_hub))[0]["category"] == "体育"


def test_another_catalogue_adds_names_and_pins_their_hashes(server, monkeypatch):
    digest = hashlib.sha256(FILES["manifest.json"]).hexdigest()
    entries = [
        {"name": name, "task": "classify", "source": "desk", "sha256": x} for name, x in (("own", digest), ("bad", "0"))
    ]
    server.files["index.json"] = json.dumps({"format_version": 1, "models": entries}).encode()
    monkeypatch.setenv("NEWSZOO_CATALOGUE", f"{server.url}/site")
    assert {"own", "news-zh"} <= {entry["name"] for entry in records(run("list"))}
    with pytest.raises(InputError, match="SHA-256 that the catalogue gives"):
        newszoo.load("bad")
    assert newszoo.load("own").name == "own"
    for source in ("../secret", "/etc", "file:///etc"):
        server.files["index.json"] = json.dumps(
            {"format_version": 1, "models": [entries[0] | {"source": source}]}
        ).encode()
        with pytest.raises(InputError, match=r"no catalogue|no address"):
            hub.catalogue()
    server.shutdown()
    server.server_close()
    assert [newszoo.load(name).name for name in ("own", "news-zh")] == ["own", "news-zh"]


def test_the_starters_are_published_to_a_site_and_to_the_hub(server, on_hub, tmp_path):
    for target in (tmp_path / "site", "hf://desk/starters"):
        command = [sys.executable, ROOT / "scripts" / "publish.py", target, "--public"]
        subprocess.run(command, check=True, env=on_hub | {"HF_TOKEN": TOKEN})
    server.files = {str(path): content for path, content in contents(tmp_path / "site").items()}
    for address in (f"{server.url}/site/index.json", "hf://desk/starters"):
        server.requests.clear()
        (pulled,) = records(run("pull", "forecast-daily", "--catalogue", address, env=on_hub))
        assert pulled["folder"].startswith(on_hub["NEWSZOO_CACHE"])
        assert any(path.endswith("forecast-daily/manifest.json") for _, path, _ in server.requests)
