"""News value from the factors: by the deep scorer, or with no training by fixed weights."""

from newszoo.scorer.network import ScorerNetwork

# In the order of FACTORS. Public worth comes before interest.
FIXED = {"weights": [1.2, 2.6, 1.6, 1.2, 0.8], "offset": -2.4, "grades": [1, 5], "usual_grade": 3}


class ValueNetwork(ScorerNetwork):
    """Over the factors in `factors.py`, their details, the wording and a table's further columns."""
