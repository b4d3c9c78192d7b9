"""What the ways of learning vectors share."""

from abc import abstractmethod

import numpy as np
from accelerate import Accelerator
from torch import Tensor, nn

from newszoo.embed.config import EmbedConfig
from newszoo.embed.vocabulary import Vocabulary
from newszoo.train.recipes.embed.corpus import Corpus
from newszoo.train.stage import Stage


class VectorStage(Stage):
    """Its rows are stretches of the corpus file, which are read as they are needed."""

    def __init__(self, network: nn.Module, config: EmbedConfig, rows: int, epochs: int, batch_size: int) -> None:
        super().__init__(network, config, np.arange(rows), epochs, batch_size)
        self.name, self.config = str(config.method), config

    def read_from(self, corpus: Corpus, vocabulary: Vocabulary) -> None:
        self.corpus, self.vocabulary = corpus, vocabulary
        self.numbers = vocabulary.table.of(corpus.texts.terms, 0)

    def evaluate(self, accelerator: Accelerator) -> dict[str, float]:
        return {}

    @abstractmethod
    def parts(self) -> dict[str, Tensor]:
        """What `EmbedNetwork` keeps."""


def noise_chances(counts: np.ndarray) -> np.ndarray:
    return counts**0.75 / np.sum(counts**0.75)
