"""The inference server, and with `train` the training server. Neither imports torch."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from newszoo.serve.app import create_app
    from newszoo.serve.client import Client
    from newszoo.serve.launch import run

__all__ = ["Client", "create_app", "run"]
_MODULES = {"Client": "client", "create_app": "app", "run": "launch"}


def __getattr__(name: str) -> Any:
    """A job's own processes, and the client, start sooner without the web framework."""
    if name not in __all__:
        raise AttributeError(f"module 'newszoo.serve' has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
