"""Train a bag of count networks on the quantile loss."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
import torch
from accelerate import Accelerator
from accelerate.utils import send_to_device
from torch import Tensor, nn
from torch.nn import functional

from newszoo.counts.bag import Bag
from newszoo.counts.config import CountConfig
from newszoo.counts.network import Fuzzifier
from newszoo.counts.rules import find_rules, relevance
from newszoo.errors import InputError
from newszoo.train.bagging import reweighted
from newszoo.train.recipes.counts import controller, marquardt
from newszoo.train.recipes.counts.examples import Examples, thinned
from newszoo.train.stage import Stage, Step

RATES = {"adam": 0.01, "sgd": 0.3, "lm": 1.0}
EPOCHS, MARQUARDT_ROWS, DEV_ROWS = 20, 20_000, 30_000
# Up to so many rows, their features are worked out once and kept.
KEPT_ROWS = 250_000
# An output below 0 is given out as 0, so the loss all but ignores how far below it is. The network then need not
# bend to stay at 0 where most counts are.
LEAK = 0.05


@dataclass
class Lesson:
    """Examples as a network sees them: with rule strengths, and with targets that are scaled logs above the level."""

    examples: Examples
    fuzzifier: Fuzzifier
    scale: Tensor
    shares: np.ndarray

    @classmethod
    def of(cls, examples: Examples, config: CountConfig) -> Self:
        rows = thinned(examples.train)
        features, level = examples.features(rows)
        above = torch.from_numpy(np.log1p(examples.counts(rows, hide_dev=True))).float() - level
        scale = (1.25 * above.abs().nanmean(0)).nan_to_num(1).clamp(0.01)
        shares = relevance(features.numpy(), above[:, 0].numpy(), examples.terms)
        rules = find_rules(features.numpy(), shares, config.rules) if config.rules else {}
        return cls(examples, Fuzzifier(**rules), scale, shares)

    def batch(self, rows: np.ndarray, hide_dev: bool) -> tuple[Tensor, ...]:
        """Inputs, then [rows, 3 × steps] of targets, their weights and the output for a count of 0."""
        features, level = self.examples.features(rows)
        targets = (torch.from_numpy(np.log1p(self.examples.counts(rows, hide_dev))).float() - level) / self.scale
        # Nearer steps weigh more.
        nearness = 1 / torch.arange(1, len(self.scale) + 1) ** 2
        weights = ~targets.isnan() * (nearness / nearness.sum() / 3)
        parts = (targets.nan_to_num(), weights, (-level / self.scale).expand_as(weights))
        return self.fuzzifier(features), *(part.repeat_interleave(3, 1) for part in parts)


class CountStage(Stage):
    quiet, shortest_epoch = True, 16

    def __init__(self, name: str, lesson: Lesson, config: CountConfig, rows: np.ndarray, dev: np.ndarray) -> None:
        self.name, self.lesson, self.config, self.dev = name, lesson, config, thinned(dev, DEV_ROWS)
        self.bag, random = self._new_bag(rows), np.random.default_rng(config.seed)
        size = int(np.clip(len(rows) // 100, 128, 1_024))
        if config.optimizer == "lm":
            self.agreement, self.threads, self.shortest_epoch, size = "single", None, 1, MARQUARDT_ROWS
            if (weights := marquardt.weights_of_a_member(self.bag)) > marquardt.MOST_WEIGHTS:
                raise InputError(
                    f"Levenberg-Marquardt suits up to {marquardt.MOST_WEIGHTS:,} weights, and this network has "
                    f"{weights:,}. Set a lower hidden, window or horizon, or direct=false."
                )
        super().__init__(self.bag, config, np.sort(rows), EPOCHS, size)
        recency = np.exp(config.recency * lesson.examples.ages).astype(np.float32)
        self.weights = torch.from_numpy(
            reweighted(len(recency), config.members, random) * recency / recency[rows].mean()
        )
        self.quantiles = (0.5 + config.coverage / 2 * torch.tensor([-1, 0, 1])).repeat(len(lesson.scale))
        self.dev_batch = lesson.batch(self.dev, hide_dev=False) if len(dev) else None

    def _new_bag(self, rows: np.ndarray) -> Bag:
        inputs = self.lesson.batch(thinned(rows, 1_000), hide_dev=True)[0]
        bag = Bag(inputs.shape[1], len(self.lesson.scale), self.config)
        if self.config.units == "rbf":
            bag.hidden_weight.data = inputs[torch.randint(len(inputs), bag.hidden_bias.shape)].mT.contiguous()
        return bag

    def optimizers(self, device: torch.device) -> list[torch.optim.Optimizer]:
        self.quantiles, config = self.quantiles.to(device), self.config
        rate = config.rate or RATES[config.optimizer]
        if config.optimizer != "adam":
            return [torch.optim.SGD(self.bag.parameters(), rate, momentum=0.9)]
        steps = self.epochs * max(self.batches_a_pass, self.shortest_epoch)
        decayed = [
            x
            for name, x in self.bag.named_parameters()
            if "bias" not in name and (config.units, name) != ("rbf", "hidden_weight")
        ]
        rest = [x for x in self.bag.parameters() if all(x is not other for other in decayed)]
        groups = [
            {"params": decayed, "weight_decay": config.weight_decay / (rate * steps)},
            {"params": rest, "weight_decay": 0},
        ]
        return [torch.optim.AdamW(groups, rate, fused=True)]

    def collate(self, rows: np.ndarray, random: np.random.Generator) -> tuple[Tensor, ...]:
        own = self.weights.index_select(1, torch.from_numpy(rows))[..., None]
        if len(self.rows) > KEPT_ROWS:
            return *self.lesson.batch(rows, hide_dev=self.dev_batch is not None), own
        places = torch.from_numpy(np.searchsorted(self.rows, rows))
        return *(part.index_select(0, places) for part in self._kept), own

    @cached_property
    def _kept(self) -> tuple[Tensor, ...]:
        pages = (
            self.lesson.batch(rows, self.dev_batch is not None)
            for rows in np.array_split(self.rows, len(self.rows) // 4_096 + 1)
        )
        return tuple(map(torch.cat, zip(*pages, strict=True)))

    def _slopes(self, weights: Tensor, errors: Tensor) -> Tensor:
        return (self.quantiles - (errors < 0).float()) * weights

    def loss(self, network: nn.Module, batch: tuple[Tensor, ...]) -> Tensor:
        """Summed over the members, so that each learns as it would alone."""
        inputs, targets, weights, zeros, own = batch
        errors = targets - zeros - functional.leaky_relu(network(inputs) - zeros, LEAK)
        return (self._slopes(weights * own, errors) * errors).sum() / len(inputs)

    def update(self, step: Step, batch: tuple[Tensor, ...]) -> float:
        if self.config.optimizer == "lm":
            inputs, targets, weights, _, own = batch
            dampings = step.state.setdefault("dampings", [marquardt.FIRST_DAMPING] * self.config.members)
            for member, damping in enumerate(dampings):
                slopes = partial(self._slopes, weights * own[member])
                dampings[member] = marquardt.marquardt_step(self.bag, member, inputs, targets, slopes, damping)
            return self.loss(self.bag, batch).item() / self.config.members
        if self.config.controller:
            steering = controller.START | step.state
            for group in step.optimizers[0].param_groups:
                group["lr"] *= steering["gain"]
                group |= (
                    {"betas": (steering["momentum"], 0.999)} if "betas" in group else {"momentum": steering["momentum"]}
                )
        return super().update(step, batch) / self.config.members

    def end_epoch(self, state: dict[str, Any], scores: dict[str, float]) -> None:
        if self.config.controller and self.config.optimizer != "lm":
            controller.steer(state, scores["train_loss"])
            scores |= {name: (controller.START | state)[name] for name in controller.START}

    @torch.no_grad()
    def evaluate(self, accelerator: Accelerator) -> dict[str, float]:
        if self.dev_batch is None:
            return {}
        inputs, targets, weights, zeros = send_to_device(self.dev_batch, accelerator.device)
        errors = targets - self.bag.mean(inputs).maximum(zeros)
        # Not "loss", by which the loop would pick an epoch: the trials choose how many, and the rate falls over all.
        return {"quantile_loss": (self._slopes(weights, errors) * errors).sum().item() / len(inputs)}
