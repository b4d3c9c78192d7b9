"""Train the NNLM by sampled softmax, and score it by the whole one."""

import math
from typing import Any

import numpy as np
import torch
from accelerate import Accelerator
from torch import Tensor, nn
from torch.nn import functional

from newszoo.embed.config import EmbedConfig
from newszoo.embed.nnlm import NextWord, Reader
from newszoo.embed.vocabulary import Vocabulary, contexts
from newszoo.text.numbered import Numbered
from newszoo.train.hardware import share_out
from newszoo.train.recipes.embed.corpus import Corpus
from newszoo.train.recipes.embed.stage import VectorStage, noise_chances

# A row is so many words at even steps through a region of the corpus, so that they come from many articles
# and yet lie together on disk.
ROW_WORDS, REGION_ROWS = 128, 4_096
NOISE, DEV_WORDS = 1_024, 10_000
RATE, TABLE_GAIN, DECAY, DROPOUT = 0.003, 3, 0.05, 0.1


class Sampled(nn.Module):
    def __init__(self, counts: np.ndarray, config: EmbedConfig) -> None:
        super().__init__()
        self.reader = Reader(config.window, config.width, config.hidden)
        self.table = nn.Parameter(0.1 * torch.randn(len(counts) + 1, config.width))
        self.bias = nn.Parameter(torch.from_numpy(np.log(counts / counts.sum())).float())

    def forward(self, context: Tensor, words: Tensor, noise: Tensor, expected: Tensor, kept: Tensor) -> Tensor:
        """Each true word's loss against the noise words. `expected` is the log of how often each of those is drawn."""
        # One lookup, so that the table's gradient is made once.
        vectors = functional.embedding(torch.cat([context.flatten(), words, noise]), self.table)
        before, true, false = vectors.split([context.numel(), len(words), len(noise)])
        guess = self.reader(before.view(len(words), -1) * kept)
        logits = functional.linear(guess, false, self.bias[noise] - expected).float()
        others = logits.masked_fill_(words[:, None] == noise, -1e4).logsumexp(1)
        return functional.softplus(others - (guess * true).sum(1) - self.bias[words])


class Language(VectorStage):
    half_precision, warmup = True, 0.01

    def __init__(self, corpus: Corpus, vocabulary: Vocabulary, config: EmbedConfig, dev: Numbered) -> None:
        counts = np.array(vocabulary.counts) + 1.0
        self.model, self.chances = Sampled(counts, config), noise_chances(counts)
        rows = -(-len(corpus.texts.ids) // ROW_WORDS)
        super().__init__(self.model, config, rows, 5, int(np.clip(rows // 100, 2, 16)))
        self.read_from(corpus, vocabulary)
        self.edges, self.dev = self.chances.cumsum(), vocabulary.ids(dev)

    def optimizers(self, device: torch.device) -> list[torch.optim.Optimizer]:
        rate, model = self.config.rate or RATE, self.model
        groups: list[dict[str, Any]] = [
            {"params": [model.table], "lr": TABLE_GAIN * rate},
            {"params": list(model.reader.parameters())},
            {"params": [model.bias], "weight_decay": 0},
        ]
        return [torch.optim.AdamW(groups, rate, weight_decay=DECAY, fused=True)]

    def collate(self, rows: np.ndarray, random: np.random.Generator) -> tuple[Tensor, ...]:
        texts, config = self.corpus.texts, self.config
        region, row = np.divmod(rows[:, None], REGION_ROWS)
        stride = np.minimum(REGION_ROWS, len(self.rows) - region * REGION_ROWS)
        places = (region * REGION_ROWS * ROW_WORDS + row + stride * np.arange(ROW_WORDS)).ravel()
        places = places[places < len(texts.ids)]
        starts = texts.starts[np.searchsorted(texts.starts, places, side="right") - 1]
        before = contexts(texts.ids, places, starts, config.window, -1)
        context = np.where(before < 0, len(self.chances), self.numbers[before])
        noise = np.searchsorted(self.edges[:-1], (np.arange(NOISE) + random.random()) / NOISE)
        expected = np.log(self.chances[noise] * NOISE).astype(np.float32)
        # Drawing a dropout mask for every word would take a third of the step; a few masks serve in turn.
        masks = (random.random((64, config.window * config.width), np.float32) > DROPOUT) / np.float32(1 - DROPOUT)
        kept = masks[np.arange(len(places)) % len(masks)]
        return tuple(map(torch.from_numpy, (context, self.numbers[texts.ids[places]], noise, expected, kept)))

    def loss(self, network: nn.Module, batch: tuple[Tensor, ...]) -> Tensor:
        return network(*batch).mean()

    def evaluate(self, accelerator: Accelerator) -> dict[str, float]:
        dev, model = self.dev, self.model
        places = np.random.default_rng(0).permutation(len(dev.ids))[:DEV_WORDS]
        if not len(places):
            return {}
        before = contexts(dev.ids, places, dev.starts[dev.rows[places]], self.config.window, len(self.chances))

        @torch.no_grad()
        def losses(rows: np.ndarray) -> np.ndarray:
            context = torch.from_numpy(before[rows]).to(accelerator.device)
            (chances,) = NextWord(model.reader)(context, model.table, model.bias)
            return -chances[np.arange(len(rows)), dev.ids[places[rows]]].numpy(force=True)

        loss = float(
            share_out(accelerator, losses, np.array_split(np.arange(len(places)), len(places) // 128 + 1)).mean()
        )
        return {"loss": loss, "perplexity": math.exp(min(loss, 100))}

    def parts(self) -> dict[str, Tensor]:
        return self.model.state_dict()
