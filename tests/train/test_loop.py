"""The loop on a line fit, apart from any task."""

import json
import os
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from synthetic import run_in_two_processes

from newszoo import InputError
from newszoo.config import Config
from newszoo.train.hardware import start_accelerator
from newszoo.train.loop import Loop
from newszoo.train.monitor import Monitor
from newszoo.train.stage import Stage

CONFIG = Config(preset="line", patience=2, save_seconds=0)


class Line(Stage):
    name = "line"

    def __init__(self, dev_losses=(), crash_at=None, rate=0.01, agreement="gradients"):
        torch.manual_seed(0)
        super().__init__(torch.nn.Linear(1, 1), CONFIG, np.arange(101), epochs=6, batch_size=8)
        self.dev_losses, self.crash_at, self.learning_rate = iter(dev_losses), crash_at, rate
        self.steps, self.slopes, self.agreement = 0, [], agreement

    def optimizers(self, device):
        return [torch.optim.SGD(self.network.parameters(), self.learning_rate, momentum=0.9)]

    def collate(self, rows, random):
        self.steps += 1
        if self.steps == self.crash_at:
            raise KeyboardInterrupt
        return torch.tensor(rows / 50 - 1).float()[:, None]

    def loss(self, network, batch):
        return (network(batch) - 3 * batch).square().mean()

    def evaluate(self, accelerator):
        self.slopes.append(self.network.weight.item())
        return {"loss": loss} if (loss := next(self.dev_losses, None)) else {}

    def end_epoch(self, state, scores):
        scores["seen"] = state["epochs"] = state.get("epochs", 0) + 1


def train(stage, folder):
    folder.mkdir(exist_ok=True)
    with Monitor(None) as monitor:
        return Loop(stage, CONFIG, start_accelerator(False), folder).run(monitor)


def test_it_stops_early_and_keeps_the_best_epoch(tmp_path):
    stage = Line(dev_losses=[3, 1, 2, 2, 0.5, 0.1], rate=0.001)
    assert len(train(stage, tmp_path)) == 4
    assert stage.network.weight.item() == stage.slopes[1] != stage.slopes[3]


@pytest.mark.parametrize("crash_at", [5, 30, 53, 130])
def test_a_run_resumes_within_an_epoch_with_its_state(tmp_path, crash_at):
    whole, resumed = Line(), Line()
    history = train(whole, tmp_path / "whole")
    with pytest.raises(KeyboardInterrupt):
        train(Line(crash_at=crash_at), tmp_path / "broken")
    assert train(resumed, tmp_path / "broken") == history
    assert resumed.network.weight.item() == whole.network.weight.item()
    assert resumed.steps <= whole.steps - crash_at + 20


def test_divergence_is_an_error_and_not_a_model(tmp_path):
    with pytest.raises(InputError, match="diverged"):
        train(Line(rate=100), tmp_path)


@pytest.mark.slow
def test_each_way_for_processes_to_agree(tmp_path):
    run_in_two_processes(__file__, tmp_path)
    first, second = (json.loads((tmp_path / f"{rank}.json").read_text()) for rank in (0, 1))
    alone = Line(rate=0.001)
    train(alone, tmp_path / "alone")
    train(alone, tmp_path / "again")
    assert first == second
    assert first["gradients"] == pytest.approx(alone.slopes, abs=1e-4)
    assert first["single"] == pytest.approx(alone.slopes, abs=1e-4)
    assert first["weights"] == pytest.approx(alone.slopes, abs=0.05)


if __name__ == "__main__":
    stages = {agreement: Line(rate=0.001, agreement=agreement) for agreement in ("gradients", "weights", "single")}
    for agreement, stage in stages.items():
        train(stage, Path(sys.argv[1], agreement))
        # A network can go through the loop again, as a later stage.
        train(stage, Path(sys.argv[1], f"{agreement}-again"))
    slopes = {agreement: stage.slopes for agreement, stage in stages.items()}
    Path(sys.argv[1], f"{os.environ['RANK']}.json").write_text(json.dumps(slopes))
