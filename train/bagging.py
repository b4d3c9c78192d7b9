"""Bagging: how much each row counts for each member."""

import numpy as np


def resampled(rows: int, members: int, random: np.random.Generator) -> np.ndarray:
    """[members, rows]: how often each row is drawn into each member's bootstrap sample."""
    return random.multinomial(rows, np.full(rows, 1 / rows), members).astype(np.float32)


def reweighted(rows: int, members: int, random: np.random.Generator) -> np.ndarray:
    """[members, rows]: the Bayesian bootstrap, balanced so that every row counts alike over the whole bag.

    Three resampled members leave one row in twenty unseen, which costs a stable model more than Bagging gains.
    """
    return (random.dirichlet(np.ones(members), rows).T * members).astype(np.float32)
