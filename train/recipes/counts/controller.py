"""The fuzzy controller, which sets learning rate and momentum after each epoch.

Its inputs are the relative change in the training loss, and the change in that change. Each is falling, steady or
rising to some degree, and nine rules vote with the products of those degrees.
"""

from typing import Any

import numpy as np

# A change of this share of the loss counts fully as falling or rising.
FULL_CHANGE = 0.01
# Rows: the loss falls, is steady, rises. Columns: its change falls, is steady, rises.
RATE_FACTORS = np.array([[1.3, 1.2, 1.1], [1.0, 0.9, 0.8], [0.8, 0.6, 0.5]])
MOMENTA = np.array([[0.95, 0.93, 0.9], [0.9, 0.9, 0.85], [0.8, 0.7, 0.6]])
START = {"gain": 1.0, "momentum": 0.9}
LEAST_GAIN, MOST_GAIN = 0.1, 3.0


def _degrees(change: float) -> np.ndarray:
    return (1 - np.abs(np.clip(change / FULL_CHANGE, -1, 1) - np.array([-1, 0, 1]))).clip(0)


def steer(state: dict[str, Any], loss: float) -> None:
    """Update `gain`, which multiplies the learning rate, and `momentum`."""
    if "loss" in state:
        change = (loss - state["loss"]) / max(state["loss"], 1e-12)
        votes = np.outer(_degrees(change), _degrees(change - state.get("change", change)))
        gain = (START | state)["gain"] * (votes * RATE_FACTORS).sum()
        state |= {
            "gain": float(np.clip(gain, LEAST_GAIN, MOST_GAIN)),
            "momentum": float((votes * MOMENTA).sum()),
            "change": change,
        }
    state["loss"] = loss
