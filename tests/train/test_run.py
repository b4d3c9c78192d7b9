"""Runs as processes: killed, resumed, launched in pairs, and kept off other people's files."""

import shutil
import subprocess

import pytest
from synthetic import NEWSZOO, SMALL, articles, contents, run, run_in_two_processes, write_jsonl
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import newszoo
from newszoo import InputError
from newszoo.train.destination import Destination

SETTINGS = [f"--set={key}={value}" for key, value in SMALL.items()]


def kill_after(message, *arguments):
    with subprocess.Popen([NEWSZOO, *map(str, arguments)], stderr=subprocess.PIPE, text=True) as process:
        assert any(message in line for line in process.stderr)
        process.kill()


@pytest.mark.slow
def test_a_killed_run_resumes_to_the_same_weights(tmp_path):
    data = write_jsonl(tmp_path / "data.jsonl", articles(200))
    command = ["train", "classify", data, "--preset=esim", *SETTINGS, "--set=epochs=3", "--set=save_seconds=0", "--out"]
    assert run(*command, tmp_path / "whole").returncode == 0
    kill_after("ngram: epoch 2", *command, tmp_path / "killed")
    kill_after("esim: epoch 2", *command, tmp_path / "killed", "--resume")
    assert not (tmp_path / "killed").exists()

    refused = run(*command, tmp_path / "killed", "--resume", "--seed=1")
    assert (refused.returncode, "other seed" in refused.stderr) == (2, True)
    resumed = run(*command, tmp_path / "killed", "--resume")
    assert "esim: resuming at epoch" in resumed.stderr
    assert "esim: epoch 1," not in resumed.stderr
    assert contents(tmp_path / "killed") == contents(tmp_path / "whole")
    assert not (tmp_path / "killed.run" / "work").exists()


@pytest.mark.parametrize("preset", ["fast", pytest.param("paper", marks=pytest.mark.slow)])
def test_two_processes_train_one_model(tmp_path, preset):
    data = write_jsonl(tmp_path / "data.jsonl", articles(201))
    command = ["train", "classify", data, "--preset", preset, *SETTINGS, "--out", tmp_path / "pair"]
    run_in_two_processes("-m", "newszoo", *command)
    model = newszoo.load(tmp_path / "pair")
    assert model.manifest.training["processes"] == 2
    assert model.manifest.scores["dev"]["rows"] == model.manifest.data["dev_rows"]
    assert model.evaluate(articles(60, 2))["accuracy"] > 0.95


def test_tensorboard_reads_the_log(fast):
    events = EventAccumulator(f"{fast.checkpoint.folder}.run/tensorboard").Reload()
    logged = [event.value for event in events.Scalars("ngram/dev_loss")]
    assert logged == pytest.approx([epoch["dev_loss"] for epoch in fast.manifest.training["history"]["ngram"]])


def test_only_a_checkpoint_is_replaced_and_only_when_asked(fit, copied, tmp_path):
    before = contents(copied)
    for options in ({}, {"resume": True}):
        with pytest.raises(InputError, match="--overwrite"):
            fit(articles(30), out="copy", **options)
    with pytest.raises(InputError, match="at least two"):
        fit(articles(1), out="copy", overwrite=True)
    assert contents(copied) == before

    replaced = fit(articles(30), out="copy", overwrite=True)
    assert contents(copied) != before
    assert fit(articles(30), out="copy", resume=True).version == replaced.version

    (copied / "notes.txt").write_text("mine")
    shutil.copytree(copied, tmp_path / "other.run")
    before = contents(tmp_path)
    for out, cause in (("copy", "'notes.txt'"), ("copy/notes.txt", "is a file"), ("other", "holds other files")):
        with pytest.raises(InputError, match=cause):
            fit(articles(30), out=out, overwrite=True)
    assert contents(tmp_path) == before


def test_two_runs_cannot_share_a_folder(fit, tmp_path):
    with (
        Destination(tmp_path / "model", overwrite=False, resume=False).claimed(),
        pytest.raises(InputError, match="Another run"),
    ):
        fit(articles(30))


@pytest.mark.gpu
@pytest.mark.parametrize("preset", ["fast", "paper", "esim", "transformer"])
def test_a_gpu_trains_in_mixed_precision_and_exports(zoo, preset):
    model = zoo("classify", preset, articles, **SMALL)
    assert model.manifest.training["device"] == "cuda"
    assert model.manifest.training["mixed_precision"] in ("bf16", "fp16")
    assert model.evaluate(articles(90, 3))["accuracy"] > 0.95
    assert model.manifest.export["largest_error"] < 1e-4
