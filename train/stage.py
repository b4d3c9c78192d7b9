"""What a recipe gives the training loop."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import torch
from accelerate import Accelerator
from torch import Tensor, nn

from newszoo.config import Config

# Rows are sorted by length within pools of this many batches, so that little is padding.
POOL_BATCHES = 20


def sorted_in_pools(rows: np.ndarray, lengths: np.ndarray, batch_size: int) -> np.ndarray:
    return rows[np.lexsort((lengths[rows], np.arange(len(rows)) // (POOL_BATCHES * batch_size)))]


@dataclass
class Step:
    """The means of one update. `share` scales this process's loss to its part of the whole batch."""

    accelerator: Accelerator
    network: nn.Module
    optimizers: list[torch.optim.Optimizer]
    cpu_bfloat16: bool
    share: float = 1.0
    # What `Stage.end_epoch` is given too. It is saved with the run.
    state: dict[str, Any] = field(default_factory=dict)

    def backward(self, loss_of: Callable[[nn.Module, Any], Tensor], batch: Any) -> float:
        # Accelerate sets up mixed precision on a GPU, for all stages alike; on a CPU only some gain by it.
        # Threads share the cache of cast weights, which would make rounding depend on their timing.
        with torch.autocast("cpu", torch.bfloat16, enabled=self.cpu_bfloat16, cache_enabled=False):
            loss = loss_of(self.network, batch)
        self.accelerator.backward(loss * self.share)
        return loss.item()

    def apply(self) -> None:
        # Sparse gradients come from torch itself; this only stops it warning that they go unchecked.
        with torch.sparse.check_sparse_tensor_invariants(False):
            for optimizer in self.optimizers:
                optimizer.step()
                optimizer.zero_grad()


class Stage(ABC):
    """One network to train: its rows, its loss and its dev score."""

    name: str
    # How processes agree: on gradients at each step, on weights after each epoch, or by one training alone.
    agreement: Literal["gradients", "weights", "single"] = "gradients"
    # Whether 16-bit arithmetic suits the network.
    half_precision = False
    # The CPU threads that share an operation; None for all. Small operations gain nothing from a second,
    # and on a busy machine they wait for each other ten times as long as they work.
    threads: int | None = 1
    warmup = 0.0
    # A small table is gone through several times an epoch, so that it too gets this many steps.
    shortest_epoch = 40
    # Whether its epochs go unannounced, as those of a short trial do.
    quiet = False

    def __init__(self, network: nn.Module, config: Config, rows: np.ndarray, epochs: int, batch_size: int):
        self.network, self.rows = network, rows
        self.epochs, self.batch_size = config.epochs or epochs, config.batch_size or batch_size

    def batches(self, random: np.random.Generator) -> Sequence[np.ndarray]:
        """An epoch's rows, in batches of even size. Every epoch has as many."""
        passes = -(-self.shortest_epoch // self.batches_a_pass)
        return [batch for _ in range(passes) for batch in self.one_pass(random)]

    @property
    def batches_a_pass(self) -> int:
        return -(-len(self.rows) // self.batch_size)

    def one_pass(self, random: np.random.Generator) -> list[np.ndarray]:
        return np.array_split(random.permutation(self.rows), self.batches_a_pass)

    @abstractmethod
    def optimizers(self, device: torch.device) -> list[torch.optim.Optimizer]: ...

    @abstractmethod
    def collate(self, rows: np.ndarray, random: np.random.Generator) -> Any:
        """The tensors of some rows, in tuples or lists."""

    @abstractmethod
    def loss(self, network: nn.Module, batch: Any) -> Tensor:
        """The mean loss of a batch."""

    @abstractmethod
    def evaluate(self, accelerator: Accelerator) -> dict[str, float]:
        """Dev scores, the same in every process. The lowest `loss` picks the epoch; none keeps the last."""

    def update(self, step: Step, batch: Any) -> float:
        """Learn from a batch, and return its loss."""
        loss = step.backward(self.loss, batch)
        step.apply()
        return loss

    def rate(self, progress: float) -> float:
        """The share of the learning rate to use once `progress` of all steps are done."""
        return min(1.0, 0.05 + progress / self.warmup if self.warmup else 1.0) * (1 - progress)

    def end_epoch(self, state: dict[str, Any], scores: dict[str, float]) -> None:  # noqa: B027
        """Act on an epoch's scores. Plain values and tensors put in `state` are saved with the run."""
