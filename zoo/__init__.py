"""Models for news. `load` opens a checkpoint; `newszoo.train.fit` makes one."""

import os
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

from newszoo.errors import InputError

if TYPE_CHECKING:
    from newszoo.predictor import Predictor

__all__ = ["InputError", "load"]

# These libraries report usage unless told otherwise before their first import.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_UPDATE_DOWNLOAD_COUNTS", "0")


def load(model: str | os.PathLike[str], state: str | os.PathLike[str] | None = None) -> "Predictor":
    """Open a checkpoint for prediction. This needs no torch.

    `model` is a folder, a name in the catalogue, an archive, `hf://org/repo[@revision]` or a URL.
    `state` is the folder in which a model that can be updated keeps its updates.
    """
    from newszoo.checkpoint import open_checkpoint
    from newszoo.predictor import LivePredictor

    checkpoint = open_checkpoint(model)
    predictor = checkpoint.task.predictor(checkpoint)
    if state is not None:
        if not isinstance(predictor, LivePredictor):
            raise InputError(f"{model} is a model for {checkpoint.task.name}, which takes no updates and no --state.")
        predictor.use_state(state)
    return predictor


def __getattr__(name: str) -> ModuleType:
    if name in ("export", "hub", "serve", "train"):
        return import_module(f"newszoo.{name}")
    raise AttributeError(f"module 'newszoo' has no attribute {name!r}")
