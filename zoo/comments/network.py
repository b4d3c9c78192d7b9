"""The network of comment usefulness is the plain scorer."""

from newszoo.scorer.network import ScorerNetwork


class CommentsNetwork(ScorerNetwork):
    """Over the factors in `factors.py`, and the wording."""
