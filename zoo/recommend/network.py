"""The scorer of a recommender's signals: deep in the blend, and a weighted sum in the other presets."""

from newszoo.scorer.network import ScorerNetwork


class RecommendNetwork(ScorerNetwork):
    """Over the columns of `signals.py`."""
