"""Fit a new text's doc2vec vector, with all else frozen.

The usual way samples words and takes small steps, so its answer differs on every call. The loss is convex, so here
sampling gives way to expected weights and a fixed pool of noise words, and conjugate gradients minimise it.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

POOL, STEPS = 2_048, 6
# A pull towards the zero vector, in units of the word vectors' variance. It does the work of stopping early.
PRIOR = 8.0


def window_weights(distances: Tensor, window: int) -> Tensor:
    """The chance that a word this far away is inside a window of random size. A word is not its own context."""
    return ((window + 1 - distances) / window).clamp(0) * (distances > 0)


class Context(nn.Module):
    """What PV-DM adds to each logit: that of the mean vector of the words around."""

    def __init__(self, window: int) -> None:
        super().__init__()
        self.window = window
        self.shares = window_weights(torch.arange(-window, window + 1).abs(), window).tolist()

    def forward(self, inputs: Tensor, kept: Tensor, targets: Tensor, noise: Tensor) -> tuple[Tensor, Tensor]:
        """`inputs`, `targets` [batch, length, width]; `kept` [batch, length]; `noise` [pool, width]."""
        length = kept.shape[1]
        weighted = torch.cat([inputs * kept[..., None], kept[..., None]], 2)
        padded = functional.pad(weighted, (0, 0, self.window, self.window))
        total = sum(share * padded.narrow(1, at, length) for at, share in enumerate(self.shares) if share)
        assert isinstance(total, Tensor)
        context = total[..., :-1] / total[..., -1:].clamp(1e-6)
        # Each noise word is set against one place in the text.
        places = torch.arange(len(noise), device=kept.device) % (kept > 0).sum(1, keepdim=True).clamp(1)
        paired = context.gather(1, places[..., None].expand(-1, -1, context.shape[2]))
        return (context * targets).sum(2), (paired * noise).sum(2)


class Descent(nn.Module):
    """One step of preconditioned conjugate gradients, whose length comes from Newton's method."""

    def forward(
        self,
        targets: Tensor,  # [batch, length, width]
        shares: Tensor,  # [batch, length], of the text's words
        noise: Tensor,  # [pool, width]
        noise_shares: Tensor,  # [pool]
        inverse: Tensor,  # [width, width], the preconditioner
        prior: Tensor,  # [batch, 1]
        true: Tensor,  # [batch, length], logits
        false: Tensor,  # [batch, pool], logits
        vector: Tensor,  # [batch, width]
        direction: Tensor,  # [batch, width]
        steepness: Tensor,  # [batch, 1]
    ) -> tuple[Tensor, ...]:
        missed, mistaken = torch.sigmoid(-true), torch.sigmoid(false)
        downhill = ((shares * missed)[:, None] @ targets)[:, 0] - (noise_shares * mistaken) @ noise - prior * vector
        scaled = downhill @ inverse
        now = (downhill * scaled).sum(1, keepdim=True)
        direction = scaled + (now / (steepness + 1e-12)).clamp(max=1) * direction
        true_gain, false_gain = (targets @ direction[..., None])[..., 0], direction @ noise.T
        # The floor under each curvature keeps a step short where the sigmoid is flat.
        curvature = (
            (shares * (missed * (1 - missed) + 0.01) * true_gain.square()).sum(1, keepdim=True)
            + (noise_shares * (mistaken * (1 - mistaken) + 0.01) * false_gain.square()).sum(1, keepdim=True)
            + prior * direction.square().sum(1, keepdim=True)
        )
        step = (downhill * direction).sum(1, keepdim=True) / (curvature + 1e-12)
        return true + step * true_gain, false + step * false_gain, vector + step * direction, direction, now


def frozen_parts(targets: Tensor, kept: Tensor, noise_chances: Tensor, negatives: int) -> dict[str, Tensor]:
    """What fitting needs of a trained model. The pool samples the noise distribution at even steps."""
    marks = (torch.arange(POOL, dtype=torch.float64) + 0.5) / POOL
    pool, repeats = torch.searchsorted(noise_chances.double().cumsum(0), marks).unique(return_counts=True)
    noise, shares = targets[pool], repeats * (negatives / POOL)
    moments = ((noise.T * shares) @ noise).double()
    ridge = (0.05 * moments.diagonal().mean() + 1e-9) * torch.eye(len(moments))
    inverse = torch.linalg.inv(moments + ridge).float().contiguous()
    prior = PRIOR * noise.var(0, correction=0).sum() + 1e-6
    return {
        "targets": targets,
        "kept": kept,
        "noise": noise,
        "noise_shares": shares,
        "inverse": inverse,
        "prior": prior,
    }
