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


def load(model: str | os.PathLike[str]) -> "Predictor":
    """Open a checkpoint folder for prediction. This needs no torch."""
    from newszoo.checkpoint import Checkpoint

    checkpoint = Checkpoint(model)
    return checkpoint.task.predictor(checkpoint)


def __getattr__(name: str) -> ModuleType:
    if name in ("export", "serve", "train"):
        return import_module(f"newszoo.{name}")
    raise AttributeError(f"module 'newszoo' has no attribute {name!r}")
