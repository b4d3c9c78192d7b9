"""Train the second stage: each member on its own bootstrap sample, against the first stage's rivals."""

import os
from functools import partial

import numpy as np
import torch
from accelerate import Accelerator
from torch import Tensor, nn

from newszoo.classify.config import ClassifyConfig
from newszoo.classify.esim import EsimBag
from newszoo.classify.inputs import SEGMENTS
from newszoo.classify.vocabulary import Vocabulary
from newszoo.runtime import in_parallel
from newszoo.train import bagging
from newszoo.train.hardware import share_out
from newszoo.train.recipes.classify.calibration import dev_scores
from newszoo.train.recipes.classify.examples import pad
from newszoo.train.recipes.classify.ngram_stage import NgramStage
from newszoo.train.stage import Stage, Step

X = lambda k, d: float(os.environ.get(k, d))
# Rows are sorted by length within pools of this many batches, so that little is padding.
POOL_BATCHES = 20
# After each epoch, so many dev rows are scored against so many categories.
DEV_ROWS, DEV_CANDIDATES = int(X("DR", 2000)), 10
PAIRS_A_BATCH = 256

MemberBatch = tuple[int, Tensor, Tensor, Tensor, Tensor, Tensor]


class EsimStage(Stage):
    name = "esim"
    half_precision = True
    warmup = 0.05

    def __init__(
        self,
        bag: EsimBag,
        config: ClassifyConfig,
        first: NgramStage,
        train: np.ndarray,
        vocabulary: Vocabulary,
    ):
        super().__init__(bag, config, train, epochs=8, batch_size=32)
        self.bag, self.config, self.examples, self.first = bag, config, first.examples, first
        random = np.random.default_rng([config.seed, 2])
        self.dev = np.sort(random.permutation(first.dev)[:DEV_ROWS])
        self.weights = np.zeros((config.members, self.examples.targets.shape[0]), np.float32)
        self.weights[:, train] = (bagging.reweighted if X("RW", 0) else bagging.resampled)(
            len(train), config.members, random
        )
        self.weights *= np.count_nonzero(self.weights) / self.weights.sum()
        self.weights *= self.examples.weights(train, X("BAL", config.balance))
        with torch.no_grad():
            rows = np.arange(vocabulary.common.item())
            twin = first.twin
            table = (
                twin.embedding.weight[rows].view(len(rows), twin.members, twin.width)
                * torch.tensor(vocabulary.weights[rows]).float()[:, None, None]
            )
            table = table / table.std()
            for number, member in enumerate(bag.members):
                member.terms.weight.mul_(X("STD", 2))
                mixer = nn.init.orthogonal_(torch.empty(twin.width, member.terms.embedding_dim))
                member.terms.weight += X("INIT", 0.1) * table[:, number] @ mixer

    @property
    def batches_a_pass(self) -> int:
        return -(-int(np.count_nonzero(self.weights, axis=1).max()) // self.batch_size)

    def one_pass(self, random: np.random.Generator) -> list[np.ndarray]:
        """Batches [rows, members], each column from that member's own sample.

        All are the same size, since the CPU's kernels are compiled anew for every shape that they meet.
        """
        lengths, columns = self.examples.sequences.lengths, []
        for weights in self.weights:
            sample = np.resize(random.permutation(np.flatnonzero(weights)), self.batches_a_pass * self.batch_size)
            pools = np.arange(len(sample)) // (POOL_BATCHES * self.batch_size)
            columns.append(
                random.permutation(sample[np.lexsort((lengths[sample], pools))].reshape(-1, self.batch_size))
            )
        return list(np.stack(columns, axis=2))

    def optimizers(self, device: torch.device) -> list[torch.optim.Optimizer]:
        for member in self.bag.members:
            member.terms.sparse = device.type == "cpu"
        tables = [member.terms.weight for member in self.bag.members]
        rest = [each for name, each in self.bag.named_parameters() if not name.endswith("terms.weight")]
        rate = self.config.esim_rate
        return [
            torch.optim.AdamW(rest, rate, weight_decay=X("WD", 0.01), fused=True),
            torch.optim.Adagrad(tables, X("ADA", 0.08), initial_accumulator_value=X("ACC", 1e-6))
            if X("ADA", 0.08)
            else torch.optim.SGD(tables, X("ELR", 10), foreach=False),
        ]

    def collate(self, rows: np.ndarray, random: np.random.Generator) -> list[MemberBatch]:
        batches = []
        for number, (own, weights) in enumerate(zip(rows.T, self.weights, strict=True)):
            truth, first = self.examples.truth(own), self.first.scores(own).mean(axis=1)
            candidates, corrections = self._candidates(truth, first, random)
            targets = np.take_along_axis(truth, candidates, axis=1)
            if X("KD", 0):
                soft = np.exp(X("KT", 2) * np.take_along_axis(first, candidates, axis=1) + corrections)
                targets = (1 - X("KD", 0)) * targets + X("KD", 0) * soft / soft.sum(1, keepdims=True)
            arrays = (candidates, targets, corrections, weights[own] / len(own))
            batches.append((number, self._views(own, random), *map(torch.from_numpy, arrays)))
        return batches

    def _candidates(
        self, truth: np.ndarray, first: np.ndarray, random: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each row's true categories, its hardest wrong ones and one more at random, with the log of how many
        categories each stands for."""
        count = truth.shape[1]
        size = min(count, int(truth.sum(axis=1).max()) + self.config.negatives)
        order = np.argsort(-(first + 1e4 * truth), axis=1, kind="stable")
        order[:, size - 1] = order[np.arange(len(order)), random.integers(size - 1, count, len(order))]
        corrections = np.zeros((len(order), size), np.float32)
        corrections[:, -1] = np.log(count - size + 1)
        return order[:, :size].copy(), corrections

    def _views(self, rows: np.ndarray, random: np.random.Generator) -> Tensor:
        """The rows' sequences, with some terms and whole features hidden."""
        views = []
        for sequence, words in zip(self.examples.sequences[rows], self.examples.words[rows], strict=True):
            view, words = sequence.reshape(-1, 3).copy(), words.reshape(-1, 2)
            for name, chance in (
                ("first_sentence", X("W1", 0.3)),
                ("last_sentence", X("W2", 0.5)),
                ("headline", X("W0", 0)),
            ):
                if random.random() < chance and (
                    size := np.count_nonzero(inside := view[:, 2] == SEGMENTS.index(name))
                ) <= len(words):
                    start = random.integers(len(words) - size + 1)
                    view[inside, :2] = words[start : start + size]
            shown = random.random(len(SEGMENTS)) >= X("FD", 0.1)
            shown[1] = True
            if np.count_nonzero(kept := shown[view[:, 2]]) > 1:
                view = view[kept]
            views.append(view)
        batch = pad(views)
        batch[..., :2] *= torch.from_numpy(random.random((*batch.shape[:2], 2)) >= self.config.esim_dropout)
        return batch

    def loss(self, network: nn.Module, batch: list[MemberBatch]) -> Tensor:
        total = []
        for scores, (*_, truth, corrections, weights) in zip(network([each[:3] for each in batch]), batch, strict=True):
            if self.config.multi_label:
                counts = corrections.exp()
                losses = nn.functional.binary_cross_entropy_with_logits(scores, truth, counts, reduction="none")
            else:
                losses = -truth * (scores + corrections).log_softmax(1)
            total.append((losses.sum(1) * weights).sum())
        return torch.stack(total).sum()

    def update(self, step: Step, batch: list[MemberBatch]) -> float:
        """Members share nothing, so on a CPU each takes a thread. Processes must add their gradients in one go."""
        apart = step.accelerator.device.type == "cpu" and step.accelerator.num_processes == 1
        parts = [[each] for each in batch] if apart else [batch]
        loss = sum(in_parallel(partial(step.backward, self.loss), parts))
        step.apply()
        return loss / len(batch)

    def scores(self, accelerator: Accelerator, rows: np.ndarray, candidates: np.ndarray) -> np.ndarray:
        """[rows, members, candidates]."""

        @torch.no_grad()
        def score(chosen: np.ndarray) -> np.ndarray:
            inputs = (self.examples.padded(rows[chosen]), torch.from_numpy(candidates[chosen]))
            return (
                self.bag.score(*(each.to(self.bag.categories.device) for each in inputs))
                .transpose(0, 1)
                .numpy(force=True)
            )

        order = np.argsort(self.examples.sequences.lengths[rows], kind="stable")
        return share_out(
            accelerator, score, np.array_split(order, min(len(order), -(-candidates.size // PAIRS_A_BATCH)))
        )

    def evaluate(self, accelerator: Accelerator) -> dict[str, float]:
        if not len(self.dev):
            return {}
        truth = self.examples.truth(self.dev)
        candidates = np.argsort(-(self.first.scores(self.dev).mean(axis=1) + 1e4 * truth), axis=1)[:, :DEV_CANDIDATES]
        candidates.sort(axis=1)
        scores = self.scores(accelerator, self.dev, candidates)
        truth = np.take_along_axis(truth, candidates, axis=1)
        out = dev_scores(scores.mean(axis=1), truth, bool(self.config.multi_label))
        if X("EXP", 0):
            from newszoo.train.recipes.classify.calibration import fit_weights

            f = np.take_along_axis(self.first.scores(self.dev).mean(axis=1), candidates, axis=1)
            w, l0 = fit_weights([f.clip(max=-0.5), f.clip(min=-0.5)], truth, False)
            f = f.clip(max=-0.5) * w[0] + f.clip(min=-0.5) * w[1]
            w, l = fit_weights([f, scores.mean(1)], truth, False)
            out |= {
                "member": float((scores.argmax(2) == truth.argmax(1)[:, None]).mean()),
                "w": float(w[1]),
                "l0": l0,
                "mixloss": l,
                "acc0": float((f.argmax(1) == truth.argmax(1)).mean()),
                "mixacc": float(((f * w[0] + scores.mean(1) * w[1]).argmax(1) == truth.argmax(1)).mean()),
            }
        return out
