"""What the recipes of all scorers share. A task works out the factors, and this learns from them."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from accelerate import Accelerator
from torch import Tensor, nn

from newszoo.errors import InputError
from newszoo.scorer.config import ScorerConfig
from newszoo.scorer.network import DeepBag, ScorerNetwork
from newszoo.spread.inputs import Input
from newszoo.train import bagging
from newszoo.train.hardware import share_out
from newszoo.train.prepared import load_arrays, store_arrays
from newszoo.train.recipe import Job, Recipe, Trained
from newszoo.train.recipes.counts.examples import thinned
from newszoo.train.recipes.spread.examples import TableExamples
from newszoo.train.stage import Stage

FILES = "files"


class ScorerStage(Stage):
    """Log loss on targets from 0 to 1, which serves a grade as it does a yes or a no."""

    name = "scorer"

    def __init__(self, bag: DeepBag, config: ScorerConfig, table: TableExamples, train: np.ndarray, dev: np.ndarray):
        super().__init__(bag, config, train, epochs=15, batch_size=int(np.clip(len(train) // 100, 32, 2_048)))
        self.bag, self.config, self.table, self.dev = bag, config, table, dev
        self.weights = bagging.reweighted(len(table.ages), config.members, np.random.default_rng([config.seed, 1]))

    def optimizers(self, device: torch.device) -> list[torch.optim.Optimizer]:
        return [torch.optim.AdamW(self.bag.parameters(), self.config.learning_rate, weight_decay=0.1, fused=True)]

    def collate(self, rows: np.ndarray, random: np.random.Generator | None = None) -> tuple[Tensor, Tensor, Tensor]:
        targets = torch.from_numpy(self.table.counts(rows)[:, 0]).float()
        return self.table.features(rows)[0], targets, torch.from_numpy(self.weights[:, rows])

    def loss(self, network: nn.Module, batch: tuple[Tensor, Tensor, Tensor]) -> Tensor:
        features, targets, weights = batch
        return nn.functional.binary_cross_entropy_with_logits(network(features), targets.expand_as(weights), weights)

    @torch.no_grad()
    def logits(self, rows: np.ndarray) -> np.ndarray:
        return self.bag(self.table.features(rows)[0].to(self.bag.offset.device)).mean(0).float().numpy(force=True)

    def evaluate(self, accelerator: Accelerator) -> dict[str, float]:
        if not len(self.dev):
            return {}
        logits = share_out(accelerator, self.logits, np.array_split(self.dev, -(-len(self.dev) // 4_096)))
        return {"loss": float(np.mean(np.logaddexp(0, logits) - logits * self.table.counts(self.dev)[:, 0]))}


class ScorerRecipe(Recipe):
    """A task's `prepare` ends in `_store`, and its `finish` in `_trained`. The FILES folder joins the checkpoint."""

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        assert isinstance(job.config, ScorerConfig)
        self.config = job.config

    def _store(
        self,
        folder: Path,
        inputs: Sequence[Input],
        columns: np.ndarray,
        arrays: Mapping[str, np.ndarray],
        summary: Mapping[str, Any],
    ) -> None:
        """`arrays` has `targets` from 0 to 1 and `is_dev`. Inputs that never vary in training are left out."""
        columns, is_dev = columns.astype(np.float32), arrays["is_dev"]
        varying = [at for at, values in enumerate(columns[~is_dev].T) if len(np.unique(values)) > 1]
        if not varying:
            raise InputError("The training rows are all alike. Check the columns (--column ROLE=NAME).")
        sizes = {"train_rows": int((~is_dev).sum()), "dev_rows": int(is_dev.sum())}
        described = [inputs[at].model_dump(exclude_defaults=True) for at in varying]
        store_arrays(folder, {"columns": columns[:, varying], **arrays}, {**sizes, **summary, "inputs": described})

    def stages(self, folder: Path, accelerator: Accelerator) -> Iterator[Stage]:
        self.folder, (self.arrays, self.data) = folder, load_arrays(folder)
        targets = self.arrays["targets"]
        arrays = self.arrays | {"counts": targets, "times": np.full(len(targets), np.nan)}
        table = TableExamples([Input(**each) for each in self.data["inputs"]], arrays, dev_is_given=True)
        bag, share = DeepBag(len(table.terms), self.config), float(targets[table.train].mean().clip(1e-3, 1 - 1e-3))
        nn.init.constant_(bag.offset, np.log(share / (1 - share)))
        self.network = ScorerNetwork(self.data, table.scaling, bag)
        self.stage = ScorerStage(bag, self.config, table, table.train, table.dev)
        yield self.stage

    def dev_chances(self) -> np.ndarray:
        return 1 / (1 + np.exp(-self.stage.logits(self.stage.dev).astype(float)))

    def _trained(self, dev: dict[str, Any], reference: list[dict[str, Any]], description: str) -> Trained:
        columns = self.arrays["columns"]
        return Trained(
            network=self.network,
            config=self.config,
            data=self.data,
            scores={"dev": dev} if dev else {},
            samples=[{"columns": row} for row in columns[thinned(np.arange(len(columns)), 500)]],
            reference_inputs=reference,
            description=description,
            files={path.name: path.read_bytes() for path in sorted((self.folder / FILES).glob("*"))},
        )
