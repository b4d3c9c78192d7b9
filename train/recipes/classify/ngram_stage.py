"""Train the first stage: a margin between each article's true and wrong categories."""

import numpy as np
import torch
from accelerate import Accelerator
from accelerate.utils import send_to_device
from scipy import sparse
from torch import Tensor, nn

from newszoo.classify.config import ClassifyConfig
from newszoo.classify.ngram import Bags, NgramTwin
from newszoo.train import bagging
from newszoo.train.hardware import share_out
from newszoo.train.recipes.classify.calibration import dev_scores
from newszoo.train.recipes.classify.examples import Examples
from newszoo.train.recipes.classify.known_terms import linear_start
from newszoo.train.stage import Stage

# Only so many wrong categories push back on an article, however many there are.
HARDEST = 10
FITTED_ROWS = 20_000
# Where categories outnumber the table's width they cannot each be told from all others by a fixed margin.
# They then compete in a softmax of this sharpness, and their vectors learn faster.
SHARPNESS, CROWDED_RATE, CROWDED_OWN_RATE = 4, 6, 2.0


class NgramStage(Stage):
    name = "ngram"

    def __init__(self, twin: NgramTwin, config: ClassifyConfig, examples: Examples, train: np.ndarray, dev: np.ndarray):
        super().__init__(twin, config, train, epochs=12, batch_size=32 if len(train) < 20_000 else 64)
        self.twin, self.config, self.examples, self.dev = twin, config, examples, dev
        draws = bagging.reweighted(examples.targets.shape[0], config.members, np.random.default_rng([config.seed, 1]))
        self.weights = draws * examples.weights(train, config.balance)

        self.softmax = twin.is_crowded and not config.multi_label

    @torch.no_grad()
    def place_categories(self) -> None:
        """Start crowded categories near those whose articles are like theirs: by an SVD of their centroids."""
        centroids = sparse.csr_array(
            (self.examples.targets.shape[1], self.twin.embedding.num_embeddings), dtype=np.float32
        )
        for page in np.array_split(self.rows, -(-len(self.rows) // 10_000)):
            terms, values, starts = (each.numpy() for each in self.examples.bags(page))
            articles = sparse.csr_array((values, terms, np.r_[starts, len(terms)]), (len(page), centroids.shape[1]))
            centroids += self.examples.targets[page].T @ articles
        products = torch.from_numpy((centroids @ centroids.T).toarray())
        lengths = products.diagonal().sqrt().clamp(min=1e-6)
        axes = torch.pca_lowrank(products / lengths / lengths[:, None], self.twin.width, niter=6)[0]
        # Some of the random start stays, as categories that share no words would otherwise coincide.
        self.twin.own.copy_(nn.functional.normalize(nn.functional.normalize(axes) + 0.3 * self.twin.own, dim=2))

    @torch.no_grad()
    def start_from(self, table: Tensor, prior: Tensor) -> None:
        """Give every term, seen in training or not, the scores that a linear map of its vector deserves."""
        rows, twin = self.rows[:: -(-len(self.rows) // FITTED_ROWS)], self.twin
        wanted, weights = torch.from_numpy(self.examples.truth(rows)) * 2 - 1, self.weights[:, rows].mean(axis=0)
        fitted = linear_start(table, self.examples.bags(rows), wanted, torch.from_numpy(weights), prior)
        twin.embedding.weight.copy_((table @ (fitted[:-1] @ twin.own[0].pinverse().T)).repeat(1, twin.members))
        twin.bias.copy_(fitted[-1])

    def optimizers(self, device: torch.device) -> list[torch.optim.Optimizer]:
        # NCCL cannot add sparse gradients, and a GPU does not need them.
        self.twin.embedding.sparse = device.type == "cpu"
        rate = self.config.ngram_rate / max(self.examples.mean_square_length(self.rows[:2_000]), 0.1)
        # The loss is a batch's mean, but an n-gram is seen by few of its rows and takes their whole step.
        rows_a_batch = len(self.rows) / self.batches_a_pass
        groups = [
            {"params": [self.twin.embedding.weight], "lr": rate * rows_a_batch * (CROWDED_RATE if self.softmax else 1)},
            {"params": [self.twin.own], "lr": rate * (CROWDED_OWN_RATE if self.twin.is_crowded else 0.02)},
            {"params": [self.twin.bias], "lr": rate * 0.02},
        ]
        return [torch.optim.SGD(groups, foreach=False)]

    def collate(self, rows: np.ndarray, random: np.random.Generator) -> tuple[Bags, Tensor, Tensor]:
        bags = self.examples.bags(rows, self.config.ngram_dropout, random)
        return bags, torch.from_numpy(self.examples.truth(rows)), torch.from_numpy(self.weights[:, rows])

    def loss(self, network: nn.Module, batch: tuple[Bags, Tensor, Tensor]) -> Tensor:
        bags, truth, weights = batch
        if self.softmax:
            chances = (SHARPNESS * (network(bags) - truth / 2)).log_softmax(2)
            return -((truth * chances).sum(2) * weights).sum() / (SHARPNESS * len(truth))
        # A teacher's probability stands for so much of a true category and so much of a wrong one.
        scores = network(bags)
        shortfall = (1 - torch.stack([scores, -scores])).relu()
        true, wrong = 2 * nn.functional.huber_loss(shortfall, torch.zeros_like(shortfall), reduction="none", delta=2.0)
        wrong = wrong * (1 - truth)
        hardest = wrong.topk(HARDEST).values if truth.shape[1] > HARDEST + 1 else wrong
        return (((true * truth).sum(2) + hardest.sum(2)) * weights).sum() / len(truth)

    @torch.no_grad()
    def scores(self, rows: np.ndarray) -> np.ndarray:
        """[rows, members, categories]."""
        pages = (self.examples.bags(page) for page in np.array_split(rows, -(-len(rows) // 256)))
        scores = [self.twin(send_to_device(bags, self.twin.bias.device)) for bags in pages]
        return torch.cat(scores, dim=1).transpose(0, 1).numpy(force=True)

    def evaluate(self, accelerator: Accelerator) -> dict[str, float]:
        if not len(self.dev):
            return {}
        batches = np.array_split(self.dev, -(-len(self.dev) // 256))
        scores = share_out(accelerator, lambda rows: self.scores(rows).mean(axis=1), batches)
        return dev_scores(scores, self.examples.truth(self.dev), bool(self.config.multi_label))


class CatchUpStage(NgramStage):
    """Rows that were held out have done their work as dev, and are often the newest: now learn from them too.

    Twice as many training rows go with them, so that the rest is not forgotten.
    """

    name = "catch_up"

    def __init__(self, first: NgramStage) -> None:
        rehearsed = np.random.default_rng([first.config.seed, 3]).permutation(first.rows)[: 2 * len(first.dev)]
        super().__init__(first.twin, first.config, first.examples, np.r_[first.dev, rehearsed], first.dev[:0])
        self.weights, self.epochs = first.weights, min(self.epochs, 4)

    def rate(self, progress: float) -> float:
        return super().rate(progress) / 2
