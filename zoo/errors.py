"""Errors that the user can put right."""

from collections.abc import Iterable
from importlib.util import find_spec

EXTRAS = {
    "train": (
        "torch",
        "accelerate",
        "datasets",
        "onnx",
        "onnxscript",
        "opencc",
        "sklearn",
        "tensorboard",
        "transformers",
    ),
    "parquet": ("pyarrow",),
    "ray": ("ray", "pyarrow", "pandas"),
}


class InputError(ValueError):
    """Bad input. The message gives the place, the cause and the remedy."""


class StorageError(InputError):
    """A write that the disk refused."""


def require(extra: str, purpose: str) -> None:
    """Refuse with the install command unless an optional extra is installed."""
    if not all(find_spec(module) for module in EXTRAS[extra]):
        raise InputError(f"{purpose} needs newszoo[{extra}]. In a clone of the project, run: pip install '.[{extra}]'")


def listing(items: Iterable[object], most: int = 8) -> str:
    """Quote a few items for a message."""
    shown = [repr(item) if len(repr(item)) <= 42 else repr(item)[:40] + "…" for item in items]
    more = f" and {len(shown) - most:,} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + more
