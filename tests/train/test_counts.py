import numpy as np
import pytest
import torch
from synthetic import COUNTS, contents, posts

import newszoo
from newszoo import InputError
from newszoo.export.write import load_network
from newszoo.train.recipes.counts.controller import steer
from newszoo.train.recipes.counts.stage import CountStage

QUICK = {"hidden": 4, "epochs": 6, "members": 2, "compare_bp": False}


def steered(losses):
    state = {}
    for loss in losses:
        steer(state, loss)
    return state


def test_the_controller_speeds_up_a_falling_loss_and_brakes_a_rising_one():
    falling, rising = steered([1, 0.9, 0.8]), steered([1, 0.9, 1])
    assert rising["gain"] < 1 < falling["gain"]
    assert rising["momentum"] < 0.9 < falling["momentum"]
    assert 0.1 <= steered(range(1, 99))["gain"] < steered(range(99, 0, -1))["gain"] <= 3


@pytest.mark.parametrize("optimizer", ["adam", "sgd"])
def test_the_optimiser_follows_the_controller(tmp_path, monkeypatch, optimizer):
    update, seen = CountStage.update, []

    def watched(stage, step, batch):
        group = step.optimizers[0].param_groups[0]
        planned, loss = group["lr"], update(stage, step, batch)
        seen.append((group["lr"] / planned, group["betas"][0] if optimizer == "adam" else group["momentum"]))
        return loss

    monkeypatch.setattr(CountStage, "update", watched)
    model = newszoo.train.fit("spread", posts(100), dev=posts(40, 1), out=tmp_path / "m", optimizer=optimizer, **QUICK)
    steering = [(each["gain"], each["momentum"]) for each in model.manifest.training["history"]["network"]]
    assert np.array(seen[16::16]) == pytest.approx(np.array(steering[:-1]))
    assert len(set(steering)) > 2


def test_levenberg_marquardt_learns_in_a_few_steps_that_never_raise_the_loss(tmp_path):
    options = QUICK | {"optimizer": "lm", "epochs": 12}
    model = newszoo.train.fit("spread", posts(400), out=tmp_path / "model", **options)
    losses = [each["train_loss"] for each in model.manifest.training["history"]["network"]]
    assert np.diff(losses).max() < 1e-3
    assert model.evaluate(posts(200, 1))["mae_log1p"] < 0.25
    with pytest.raises(InputError, match="suits up to 4,000 weights"):
        newszoo.train.fit("spread", posts(50), out=tmp_path / "wide", **options | {"hidden": 500})


@pytest.mark.slow
def test_an_rbf_pair_answers_unless_it_disagrees(zoo):
    model = zoo("spread", "rbf", posts, **COUNTS)
    network = load_network(model.checkpoint.folder, model.manifest)
    (feed,) = network.feeds(posts(300, 2))
    inputs = network.features(torch.from_numpy(feed["columns"]))[0]
    members = network.bag(inputs)
    differ = (members[0, :, 1] - members[1, :, 1]).abs() * network.counter.scale > 0.1
    assert 0 < differ.sum() < 300
    torch.testing.assert_close(
        network.outputs(inputs), torch.where(differ[:, None], members.mean(0), members[:2].mean(0))
    )


@pytest.mark.slow
def test_a_run_resumes_with_the_controllers_state(tmp_path, monkeypatch):
    update, steps = CountStage.update, iter(range(60))

    def failing(*given):
        if next(steps, None) is None:
            raise KeyboardInterrupt
        return update(*given)

    newszoo.train.fit("spread", posts(100), out=tmp_path / "whole", **QUICK)
    with monkeypatch.context() as patch:
        patch.setattr(CountStage, "update", failing)
        with pytest.raises(KeyboardInterrupt):
            newszoo.train.fit("spread", posts(100), out=tmp_path / "broken", **QUICK)
    newszoo.train.fit("spread", posts(100), out=tmp_path / "broken", resume=True, **QUICK)
    assert contents(tmp_path / "broken") == contents(tmp_path / "whole")


@pytest.mark.gpu
@pytest.mark.parametrize("settings", [{}, {"preset": "rbf"}, {"optimizer": "lm"}])
def test_it_learns_on_a_gpu(tmp_path, settings):
    model = newszoo.train.fit("spread", posts(240), out=tmp_path / "model", **COUNTS, **settings)
    assert model.manifest.training["device"] == "cuda"
    assert model.evaluate(posts(120, 5))["mae_log1p"] < 0.35
