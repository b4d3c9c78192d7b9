"""News value from the factors: by the deep scorer, or with no training by fixed weights."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn

from newszoo.manifest import Manifest
from newszoo.scorer.network import ScorerNetwork

# In the order of FACTORS. Public worth comes before interest.
WEIGHTS = (1.2, 2.6, 1.6, 1.2, 0.8)
OFFSET = -2.4


class ValueNetwork(ScorerNetwork):
    @classmethod
    def restore(cls, manifest: Manifest, tensors: Mapping[str, Tensor]) -> Any:
        if manifest.config["preset"] != "fixed":
            return super().restore(manifest, tensors)
        network = FixedWeights(manifest.data)
        network.load_state_dict(tensors)
        return network


class FixedWeights(ScorerNetwork):
    def __init__(self, data: Mapping[str, Any]) -> None:
        nn.Module.__init__(self)
        self.data, self.sum = data, nn.Linear(len(WEIGHTS), 1)
        self.sum.load_state_dict({"weight": torch.tensor([WEIGHTS]), "bias": torch.tensor([OFFSET])})

    def forward(self, columns: Tensor) -> tuple[Tensor]:
        return (self.sum(torch.where(columns.isnan(), 0, columns).clamp(0, 1)),)
