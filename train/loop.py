"""The one training loop: restore, step, validate, save."""

import logging
import math
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from accelerate import Accelerator
from accelerate.utils import broadcast_object_list, send_to_device

from newszoo.config import Config
from newszoo.errors import InputError
from newszoo.train.hardware import cpu_has_bfloat16, torch_threads
from newszoo.train.monitor import Monitor
from newszoo.train.stage import Stage, Step

log = logging.getLogger(__name__)
# Processes must agree on when to save, so they look at the clock together, every so many steps.
CLOCK_STEPS = 20
# Dev losses this close are a tie, which the later epoch wins: its learning rate has fallen further.
TIE = 0.01


@dataclass
class Progress:
    """All that a run needs, beside weights and optimisers, to go on from a save."""

    epoch: int = 0
    step: int = 0
    loss_sum: float = 0.0
    finished: bool = False
    best_epoch: int = 0
    history: list[dict[str, float]] = field(default_factory=list)
    stage_state: dict[str, Any] = field(default_factory=dict)


class Loop:
    """Trains one stage. Every random draw comes from the seed and the step, so a resumed run repeats none."""

    def __init__(self, stage: Stage, config: Config, accelerator: Accelerator, folder: Path) -> None:
        self.stage, self.config, self.accelerator = stage, config, accelerator
        self.folder, self.progress = folder, Progress()
        self.network = stage.network.to(accelerator.device)
        self.optimizers = stage.optimizers(accelerator.device)
        self.rates = [[group["lr"] for group in each.param_groups] for each in self.optimizers]
        if stage.agreement == "gradients":
            self.network = accelerator.prepare_model(self.network)
        self.optimizers = [accelerator.prepare_optimizer(each) for each in self.optimizers]
        self.saved_at = time.monotonic()

    def run(self, monitor: Monitor) -> list[dict[str, float]]:
        """Leave the stage's network with its best weights, and return each epoch's scores."""
        self._restore()
        with torch_threads(self.stage.threads):
            while not self.progress.finished:
                self._train_epoch(monitor)
                self._end_epoch(monitor)
                self._save()
        self.stage.network.load_state_dict(self._read(f"best-{self.progress.best_epoch}"))
        self.accelerator.unwrap_model(self.network, keep_fp32_wrapper=False)
        self.accelerator.free_memory()
        return self.progress.history

    def _train_epoch(self, monitor: Monitor) -> None:
        stage, progress = self.stage, self.progress
        batches = stage.batches(np.random.default_rng([self.config.seed, progress.epoch]))
        total = len(batches) * stage.epochs
        self.network.train()
        for rows in batches[progress.step :]:
            done = progress.epoch * len(batches) + progress.step
            loss = self._step(rows, done, stage.rate(done / total))
            progress.loss_sum += loss
            progress.step += 1
            monitor.show(stage.name, done + 1, total, loss)
            if progress.step % CLOCK_STEPS == 0 and self._save_is_due():
                self._save()

    def _step(self, rows: np.ndarray, number: int, share: float) -> float:
        stage, accelerator = self.stage, self.accelerator
        for optimizer, rates in zip(self.optimizers, self.rates, strict=True):
            for group, rate in zip(optimizer.param_groups, rates, strict=True):
                group["lr"] = rate * share
        rank, ranks = accelerator.process_index, accelerator.num_processes
        if stage.agreement == "single":
            if rank:
                return 0.0
            ranks = 1
        own = rows[rank::ranks]
        random = np.random.default_rng([self.config.seed, number, rank, 1])
        torch.default_generator.manual_seed(int(random.integers(2**63)))
        # A process with no rows must still take part in the step, with no weight.
        batch = send_to_device(stage.collate(own if len(own) else rows[:1], random), accelerator.device)
        on_cpu = stage.half_precision and self.config.mixed_precision and accelerator.device.type == "cpu"
        weight = len(own) * ranks / len(rows)
        half = on_cpu and cpu_has_bfloat16()
        return stage.update(
            Step(accelerator, self.network, self.optimizers, half, weight, self.progress.stage_state), batch
        )

    def _end_epoch(self, monitor: Monitor) -> None:
        stage, progress = self.stage, self.progress
        self._agree_on_weights()
        if self.accelerator.num_processes > 1:
            # A stage may steer by the training loss, so all take the first process's, which is the one that is saved.
            (progress.loss_sum,) = broadcast_object_list([progress.loss_sum])
        self.network.eval()
        with torch.no_grad():
            dev = stage.evaluate(self.accelerator)
        if not math.isfinite(progress.loss_sum + dev.get("loss", 0)):
            raise InputError(f"The {stage.name} stage diverged. Set a lower learning rate.")
        scores = {"train_loss": progress.loss_sum / progress.step} | {f"dev_{k}": v for k, v in dev.items()}
        stage.end_epoch(progress.stage_state, scores)
        lowest = min((past.get("dev_loss", math.inf) for past in progress.history), default=math.inf)
        progress.history.append(scores)
        progress.epoch, progress.step, progress.loss_sum = progress.epoch + 1, 0, 0.0
        if dev.get("loss", -math.inf) < lowest * (1 + TIE):
            progress.best_epoch = progress.epoch
            self._write(f"best-{progress.epoch}", stage.network.state_dict())
        stale = progress.epoch - progress.best_epoch >= self.config.patience
        progress.finished = stale or progress.epoch == stage.epochs
        monitor.record(stage.name, progress.epoch, scores, stage.quiet)
        if stale and not stage.quiet:
            log.info("%s: stopped early, keeping epoch %d", stage.name, progress.best_epoch)

    def _agree_on_weights(self) -> None:
        if self.stage.agreement != "gradients" and self.accelerator.num_processes > 1:
            for parameter in self.network.parameters():
                if self.stage.agreement == "single":
                    torch.distributed.broadcast(parameter.data, 0)
                else:
                    parameter.data.copy_(self.accelerator.reduce(parameter.data, "mean"))

    def _save_is_due(self) -> bool:
        if time.monotonic() - self.saved_at >= self.config.save_seconds:
            self.accelerator.set_trigger()
        # Between two averagings the processes hold different weights, which one file cannot restore.
        differ = self.stage.agreement == "weights" and self.accelerator.num_processes > 1
        return self.accelerator.check_trigger() and not differ

    def _save(self) -> None:
        state: dict[str, Any] = {"progress": vars(self.progress)}
        if not self.progress.finished:
            state["optimizers"] = [optimizer.state_dict() for optimizer in self.optimizers]
            if self.progress.step or self.progress.best_epoch != self.progress.epoch:
                state["network"] = self.stage.network.state_dict()
        self._write("state", state)
        if self.accelerator.is_main_process:
            for path in set(self.folder.glob(f"{self.stage.name}.best-*")):
                if path != self._path(f"best-{self.progress.best_epoch}"):
                    path.unlink()
        self.saved_at = time.monotonic()

    def _restore(self) -> None:
        if self._path("state").exists():
            state = self._read("state")
            self.progress = progress = Progress(**state["progress"])
            if not progress.finished:
                weights = state.get("network") or self._read(f"best-{progress.best_epoch}")
                self.stage.network.load_state_dict(weights)
                for optimizer, saved in zip(self.optimizers, state["optimizers"], strict=True):
                    optimizer.load_state_dict(saved)
                log.info("%s: resuming at epoch %d, step %d", self.stage.name, progress.epoch + 1, progress.step)
        self.accelerator.wait_for_everyone()

    def _path(self, name: str) -> Path:
        return self.folder / f"{self.stage.name}.{name}.pt"

    def _read(self, name: str) -> Any:
        return torch.load(self._path(name), map_location="cpu", weights_only=True)

    def _write(self, name: str, state: Any) -> None:
        if self.accelerator.is_main_process:
            partial = self.folder / "partial.pt"
            try:
                # Given a path, torch would not tell why a write failed.
                with partial.open("wb") as file:
                    torch.save(state, file)
                partial.replace(self._path(name))
            finally:
                partial.unlink(missing_ok=True)
        self.accelerator.wait_for_everyone()
