"""Bagged three-layer networks, side by side in one set of tensors."""

import torch
from torch import Tensor, nn

from newszoo.counts.config import CountConfig

EVERY = slice(None)


class Bag(nn.Module):
    """Inputs [batch, inputs] to a low, a median and a high value for each step ahead, [batch, 3 × steps].

    Every weight's first axis is the member. RBF units keep their centres in `hidden_weight`, and the logs of their
    narrowness in `hidden_bias`.
    """

    def __init__(self, inputs: int, steps: int, config: CountConfig) -> None:
        super().__init__()
        assert config.hidden
        members, hidden, self.units = config.members, config.hidden, config.units
        self.hidden_weight = nn.Parameter(torch.randn(members, inputs, hidden) / inputs**0.5)
        self.hidden_bias = nn.Parameter(0.3 * torch.randn(members, hidden))
        self.output_weight = nn.Parameter(torch.randn(members, hidden, 3 * steps) / (10 * hidden**0.5))
        self.output_bias = nn.Parameter(torch.tensor([-1.0, 0.0, 1.0]).repeat(members, steps))
        self.direct_weight = nn.Parameter(torch.zeros(members, inputs, 3 * steps)) if config.direct else None

    def _hidden(self, inputs: Tensor, members: slice) -> Tensor:
        """[batch, members × hidden]."""
        weight, bias = self.hidden_weight[members].transpose(0, 1).flatten(1), self.hidden_bias[members].flatten()
        if self.units == "rbf":
            distances = inputs.square().sum(1, keepdim=True) - inputs @ (2 * weight) + weight.square().sum(0)
            return (distances * (bias.exp() / -len(weight))).exp()
        sums = torch.addmm(bias, inputs, weight)
        return sums.tanh() if self.units == "tanh" else sums.sigmoid()

    def forward(self, inputs: Tensor) -> Tensor:
        """Each member's outputs: [members, batch, 3 × steps]."""
        hidden = self._hidden(inputs, EVERY).unflatten(1, self.hidden_bias.shape).transpose(0, 1)
        outputs = torch.baddbmm(self.output_bias[:, None], hidden, self.output_weight)
        return outputs if self.direct_weight is None else outputs + inputs @ self.direct_weight

    def mean(self, inputs: Tensor, members: slice = EVERY) -> Tensor:
        """The mean of some members. Their output layers are linear, and so fold into one."""
        weight = self.output_weight[members]
        outputs = torch.addmm(
            self.output_bias[members].mean(0), self._hidden(inputs, members), weight.flatten(0, 1) / len(weight)
        )
        return outputs if self.direct_weight is None else outputs + inputs @ self.direct_weight[members].mean(0)
