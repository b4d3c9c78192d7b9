"""Train the second stage of `transformer`: the encoder and its cosine, and the ESIM members beside them."""

from pathlib import Path

import numpy as np
import torch
from accelerate import Accelerator
from torch import Tensor, nn
from torch.nn import functional

from newszoo.classify.config import ClassifyConfig
from newszoo.classify.network import ClassifyNetwork
from newszoo.encoders.tokens import by_length
from newszoo.train import bagging
from newszoo.train.hardware import half_precision, share_out, torch_threads
from newszoo.train.prepared import Ragged, open_stored
from newszoo.train.recipes.classify.calibration import dev_scores
from newszoo.train.recipes.classify.ngram_stage import NgramStage
from newszoo.train.stage import Stage, Step, sorted_in_pools

# A large table is gone through once, and a small one until there have been about so many steps.
STEPS, MOST_EPOCHS = 600, 3
DEV_ROWS, CENTRE_ROWS = 1_000, 500
# The encoder's rate times its width, as narrow encoders need more; and the rate of the categories' own vectors.
WIDE_RATE, OWN_RATE = 0.035, 1e-3
# Holds the adapter near zero, or it would blur the categories that training does not have.
ADAPTER_PENALTY = 0.1
# The categories are read anew every so many steps, or less often where that would take a tenth of the time.
RENEWAL_STEPS = 20

# Token ids, their mask, the truth, and each member's row weights [members, batch].
Batch = tuple[Tensor, Tensor, Tensor, Tensor]


class EncoderStage(Stage):
    name = "transformer"
    half_precision = True
    threads = None
    warmup = 0.06
    shortest_epoch = 30

    def __init__(self, network: ClassifyNetwork, first: NgramStage, ids: Path, accelerator: Accelerator) -> None:
        assert network.transformer
        self.whole, self.matcher, self.first = network, network.transformer, first
        self.config: ClassifyConfig = network.config
        size = 16 if len(first.rows) < 2_000 else 32
        epochs = min(MOST_EPOCHS, -(-STEPS * size // len(first.rows)))
        super().__init__(self.matcher, self.config, first.rows, epochs, size)
        self.ids, self.tokens = Ragged(open_stored(ids), "ids"), self.matcher.backbone.tokens
        random = np.random.default_rng([self.config.seed, 4])
        self.dev = np.sort(random.permutation(first.dev)[:DEV_ROWS])
        self.balance = first.examples.weights(first.rows, self.config.balance)
        self.draws = np.zeros((self.config.members, len(self.balance)), np.float32)
        self.draws[:, self.rows] = bagging.resampled(len(self.rows), self.config.members, random)
        a_step = 3 * self.batch_size * self.ids.lengths.mean()
        self.period = max(RENEWAL_STEPS, round(10 * self.matcher.described_tokens / a_step))

        self.matcher.to(accelerator.device).backbone.requires_grad_(not self.config.frozen)
        # Few rows would move only a few of the many token vectors, at the cost of updating them all.
        self.matcher.backbone.reader.model.get_input_embeddings().requires_grad_(False)
        self._sample = random.permutation(self.rows)[:CENTRE_ROWS]

    def _half(self) -> torch.autocast:
        return half_precision(self.matcher.backbone.device, self.config.mixed_precision)

    def _feeds(self, rows: np.ndarray) -> list[np.ndarray]:
        return list(by_length(self.ids.lengths[rows]))

    @torch.no_grad()
    def start(self, has_centre: bool) -> None:
        with torch_threads(None), self._half():
            self.matcher.eval()
            if not has_centre:
                feeds = (self.tokens.padded(self.ids[self._sample[at]]) for at in self._feeds(self._sample))
                self.matcher.find_centre(torch.cat([self.matcher.backbone.read(feed)[1] for feed in feeds]))
            self.matcher.describe()

    def one_pass(self, random: np.random.Generator) -> list[np.ndarray]:
        rows = sorted_in_pools(random.permutation(self.rows), self.ids.lengths, self.batch_size)
        batches = np.array_split(rows, self.batches_a_pass)
        return [batches[at] for at in random.permutation(len(batches))]

    def optimizers(self, device: torch.device) -> list[torch.optim.Optimizer]:
        matcher = self.matcher
        rate = self.config.encoder_rate or WIDE_RATE / matcher.backbone.width
        groups = [
            {"params": [each for each in matcher.backbone.parameters() if each.requires_grad], "lr": rate},
            {"params": [matcher.own, matcher.bias, matcher.adapter], "lr": OWN_RATE},
            {"params": list(matcher.head.parameters()), "lr": self.config.esim_rate},
        ]
        return [torch.optim.AdamW([group for group in groups if group["params"]], fused=True)]

    def collate(self, rows: np.ndarray, random: np.random.Generator) -> Batch:
        ids, mask = self.tokens.padded(self.ids[rows]).values()
        weights = np.vstack([np.ones(len(rows), np.float32), self.draws[:, rows]]) * self.balance[rows]
        return tuple(map(torch.from_numpy, (ids, mask, self.first.examples.truth(rows), weights)))  # type: ignore[return-value]

    def loss(self, network: nn.Module, batch: Batch) -> Tensor:
        ids, mask, truth, weights = batch
        learnt, by_text, candidates, members = network(ids, mask, truth, self.config.negatives)
        # Texts alone have no threshold to go by, so they compete even where a row can have several labels.
        text_loss = functional.cross_entropy(by_text, truth / truth.sum(1, keepdim=True), reduction="none")
        cosine_loss = ((self._losses(learnt, truth) + text_loss) * weights[0]).mean() / 2
        esim_loss = (self._losses(members, truth.gather(1, candidates)) * weights[1:]).mean()
        return cosine_loss + esim_loss + ADAPTER_PENALTY * self.matcher.adapter.square().sum()

    def _losses(self, logits: Tensor, truth: Tensor) -> Tensor:
        if self.config.multi_label:
            return (functional.softplus(logits) - truth * logits).sum(-1)
        return -(truth * logits.log_softmax(-1)).sum(-1)

    def update(self, step: Step, batch: Batch) -> float:
        step.state["steps"] = steps = step.state.get("steps", 0) + 1
        if self.config.frozen:
            self.matcher.backbone.eval()
        elif steps % self.period == 0:
            with self._half():
                self.matcher.describe()
        loss = step.backward(self.loss, batch)
        if not self.config.frozen:
            step.accelerator.clip_grad_norm_(self.matcher.backbone.parameters(), 1.0)
        step.apply()
        return loss

    def scores(self, accelerator: Accelerator, rows: np.ndarray, logits: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """`ClassifyNetwork.ask_encoder` for some rows, with the members' scores as [rows, members, shortlist]."""

        @torch.no_grad()
        def score(chosen: np.ndarray) -> np.ndarray:
            with self._half():
                cosines, shortlist, members = self.whole.ask_encoder(
                    self.tokens.padded(self.ids[rows[chosen]]), logits[chosen]
                )
            return torch.cat([cosines, shortlist, *members], dim=1).numpy()

        with torch_threads(1):
            together, count = torch.from_numpy(share_out(accelerator, score, self._feeds(rows))), logits.shape[1]
        listed = together[:, count:].unflatten(1, (1 + self.config.members, -1))
        return together[:, :count], listed[:, 0].long(), listed[:, 1:]

    def evaluate(self, accelerator: Accelerator) -> dict[str, float]:
        if not self.config.frozen:
            with self._half():
                self.matcher.describe()
        if not len(self.dev):
            return {}
        truth = self.first.examples.truth(self.dev)
        cosines = self.scores(accelerator, self.dev, torch.zeros(truth.shape))[0].numpy()
        return dev_scores(cosines, truth, bool(self.config.multi_label))
