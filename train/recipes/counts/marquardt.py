"""Levenberg-Marquardt: Δw = −(JᵀJ + μI)⁻¹Jᵀe, with μ raised until the loss falls and lowered after.

It minimises squares, so each error is weighted to make its square touch the quantile loss where it stands.
"""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.func import functional_call, grad, vmap

from newszoo.counts.bag import Bag

MOST_WEIGHTS, MOST_ERRORS = 4_000, 4_096
FIRST_DAMPING, TRIES = 0.1, 8
# Errors nearer 0 than this are weighted alike, and every weight is pulled towards 0 by so many rows' worth.
SMOOTH, RIDGE = 0.1, 3.0


def weights_of_a_member(bag: Bag) -> int:
    return sum(weight[0].numel() for weight in bag.parameters())


@torch.no_grad()
def marquardt_step(
    bag: Bag, member: int, inputs: Tensor, targets: Tensor, slopes: Callable[[Tensor], Tensor], damping: float
) -> float:
    """Improve one member, and return its next damping. `slopes` gives the loss's slope at errors [batch, outputs]."""
    shapes = {name: weight[member : member + 1].shape for name, weight in bag.named_parameters()}
    start, ridge = torch.cat([weight[member].flatten() for weight in bag.parameters()]), RIDGE / len(inputs)

    def named(flat: Tensor) -> dict[str, Tensor]:
        pieces = flat.split([shape.numel() for shape in shapes.values()])
        return {name: piece.view(shape) for (name, shape), piece in zip(shapes.items(), pieces, strict=True)}

    def errors(flat: Tensor) -> Tensor:
        return targets - functional_call(bag, named(flat), inputs)[0]

    def loss(flat: Tensor) -> Tensor:
        return (slopes(own := errors(flat)) * own).sum(1).mean() + ridge * flat.square().sum() / 2

    def output(flat: Tensor, row: Tensor, picked: Tensor) -> Tensor:
        return (functional_call(bag, named(flat), row[None])[0, 0] * picked).sum()

    now = errors(start)
    pulls = slopes(now) * (now.abs() / SMOOTH).clamp(max=1) / len(inputs)
    curvatures = (slopes(now).abs() / now.abs().clamp(SMOOTH) / len(inputs)).flatten()
    if not curvatures.any():
        return damping
    # The gradient Jᵀe is exact. JᵀJ comes from a sample of J's rows, drawn by their weight.
    downhill = grad(lambda flat: (pulls * -errors(flat)).sum())(start) - ridge * start
    drawn = torch.multinomial(curvatures, MOST_ERRORS, replacement=True)
    picked = torch.eye(now.shape[1], device=now.device)[drawn % now.shape[1]]
    jacobian = vmap(grad(output), (None, 0, 0))(start, inputs[drawn // now.shape[1]], picked)
    normal, before = jacobian.T @ jacobian * (curvatures.sum() / MOST_ERRORS), loss(start)
    for _ in range(TRIES):
        moved = start + torch.linalg.solve(
            normal + (damping + ridge) * torch.eye(len(start), device=now.device), downhill
        )
        if loss(moved) < before:
            for weight, new in zip(bag.parameters(), named(moved).values(), strict=True):
                weight[member] = new[0]
            return max(damping / 3, 1e-4)
        damping = min(damping * 4, 1e3)
    return damping
