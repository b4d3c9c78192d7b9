"""Train the second stage: each member on its own bootstrap sample, against the first stage's rivals."""

from functools import partial

import numpy as np
import torch
from accelerate import Accelerator
from torch import Tensor, nn

from newszoo.classify.config import SEGMENTS, ClassifyConfig
from newszoo.classify.esim import EsimBag
from newszoo.threads import in_parallel
from newszoo.train import bagging
from newszoo.train.hardware import share_out
from newszoo.train.recipes.classify.calibration import dev_scores
from newszoo.train.recipes.classify.examples import pad
from newszoo.train.recipes.classify.ngram_stage import NgramStage
from newszoo.train.stage import Stage, Step, sorted_in_pools

# After each epoch, so many dev rows are scored against so many categories.
DEV_ROWS, DEV_CANDIDATES = 2_000, 10
PAIRS_A_BATCH = 256
# The usual size of a number in a pretrained embedding, against 0.1 in a random one.
VECTOR_LENGTH = 0.7
# How often a step hides a whole feature, and swaps a sentence for another stretch of the body.
FEATURE_DROPOUT = 0.1
SWAPS = {"first_sentence": 0.3, "last_sentence": 0.5}

# A member's number, articles, candidates, their truth, the log of how many categories each stands for, row weights.
MemberBatch = tuple[int, Tensor, Tensor, Tensor, Tensor, Tensor]


class EsimStage(Stage):
    name = "esim"
    half_precision = True
    warmup = 0.05

    def __init__(self, bag: EsimBag, config: ClassifyConfig, first: NgramStage, train: np.ndarray) -> None:
        super().__init__(bag, config, train, epochs=6, batch_size=32)
        self.bag, self.config, self.examples, self.first = bag, config, first.examples, first
        random = np.random.default_rng([config.seed, 2])
        self.dev = np.sort(random.permutation(first.dev)[:DEV_ROWS])
        # A row drawn twice is read once, at twice the weight.
        self.weights = np.zeros((config.members, self.examples.targets.shape[0]), np.float32)
        self.weights[:, train] = bagging.resampled(len(train), config.members, random)
        self.weights *= np.count_nonzero(self.weights) / self.weights.sum()
        self.weights *= self.examples.weights(train, config.balance)

    @torch.no_grad()
    def start_from_ngrams(self, term_weights: np.ndarray) -> None:
        """Add to each member's random embedding what its twin in the first stage learnt of the same terms."""
        twin, (terms, width) = self.first.twin, self.bag.members[0].terms.weight.shape
        learnt = twin.embedding.weight[:terms].cpu() * torch.from_numpy(term_weights[:terms, None])
        learnt *= self.config.esim_start / learnt.std().clamp(min=1e-9)
        for member, table in zip(self.bag.members, learnt.chunk(twin.members, dim=1), strict=True):
            member.terms.weight += table @ nn.init.orthogonal_(torch.empty(twin.width, width))

    @torch.no_grad()
    def start_from_vectors(self, table: Tensor) -> None:
        """Terms that have a vector begin with its principal components, each member's turned its own way."""
        terms, width = self.bag.members[0].terms.weight.shape
        known = table[:terms].any(1)
        vectors = table[:terms][known]
        vectors = vectors @ torch.linalg.eigh(vectors.T @ vectors)[1][:, -width:]
        vectors *= VECTOR_LENGTH * width**0.5 / vectors.norm(dim=1).mean().clamp(min=1e-9)
        for member in self.bag.members:
            member.terms.weight[known] = vectors @ nn.init.orthogonal_(torch.empty(vectors.shape[1], width))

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
            by_length = sorted_in_pools(sample, lengths, self.batch_size)
            columns.append(random.permutation(by_length.reshape(-1, self.batch_size)))
        return list(np.stack(columns, axis=2))

    def optimizers(self, device: torch.device) -> list[torch.optim.Optimizer]:
        for member in self.bag.members:
            member.terms.sparse = device.type == "cpu"
        tables = [member.terms.weight for member in self.bag.members]
        rest = [each for name, each in self.bag.named_parameters() if not name.endswith("terms.weight")]
        return [
            torch.optim.AdamW(rest, self.config.esim_rate, fused=True),
            torch.optim.Adagrad(tables, self.config.embedding_rate, initial_accumulator_value=1e-6),
        ]

    def collate(self, rows: np.ndarray, random: np.random.Generator) -> list[MemberBatch]:
        batches = []
        for number, own in enumerate(rows.T):
            order, truth = self._by_rivalry(own)
            # The true categories, the hardest wrong ones, and one at random that stands for all the others.
            count = order.shape[1]
            size = min(count, int(np.count_nonzero(truth, axis=1).max()) + self.config.negatives)
            order[:, size - 1] = order[np.arange(len(own)), random.integers(size - 1, count, len(own))]
            candidates = torch.from_numpy(order[:, :size].copy())
            stands_for = torch.zeros(size)
            stands_for[-1] = np.log(count - size + 1)
            targets, weights = (
                torch.from_numpy(truth).gather(1, candidates),
                torch.from_numpy(self.weights[number, own]),
            )
            batches.append((number, self._views(own, random), candidates, targets, stands_for, weights))
        return batches

    def _by_rivalry(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's categories, the true ones first and then by the first stage's score; and the truth."""
        truth = self.examples.truth(rows)
        return np.lexsort((-self.first.scores(rows).mean(axis=1), -truth)), truth

    def _views(self, rows: np.ndarray, random: np.random.Generator) -> Tensor:
        """The rows' sequences, with some sentences swapped, and some terms and whole features hidden."""
        views = []
        for sequence, body in zip(self.examples.sequences[rows], self.examples.words[rows], strict=True):
            view, words = sequence.reshape(-1, 3).copy(), body.reshape(-1, 2)
            for name, chance in SWAPS.items():
                if random.random() < chance:
                    inside = view[:, 2] == SEGMENTS.index(name)
                    start = random.integers(len(words) - inside.sum() + 1)
                    view[inside, :2] = words[start : start + inside.sum()]
            shown = random.random(len(SEGMENTS)) >= FEATURE_DROPOUT
            shown[SEGMENTS.index("start")] = True
            kept = view[shown[view[:, 2]]]
            views.append(kept if len(kept) > 1 else view)
        batch = pad(views)
        batch[..., :2] *= torch.from_numpy(random.random((*batch.shape[:2], 2)) >= self.config.esim_dropout)
        return batch

    def loss(self, network: nn.Module, batch: list[MemberBatch]) -> Tensor:
        total = []
        for scores, (*_, truth, stands_for, weights) in zip(network([each[:3] for each in batch]), batch, strict=True):
            if self.config.multi_label:
                losses = nn.functional.binary_cross_entropy_with_logits(
                    scores, truth, stands_for.exp(), reduction="none"
                )
            else:
                losses = -truth * (scores + stands_for).log_softmax(1)
            total.append((losses.sum(1) * weights).mean())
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
        order, truth = self._by_rivalry(self.dev)
        candidates = np.sort(order[:, :DEV_CANDIDATES], axis=1)
        scores = self.scores(accelerator, self.dev, candidates).mean(axis=1)
        return dev_scores(scores, np.take_along_axis(truth, candidates, axis=1), bool(self.config.multi_label))
