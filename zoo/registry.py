"""The tasks. A new one adds its package, its recipe and a line here."""

from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any

from newszoo.errors import InputError, listing

if TYPE_CHECKING:
    from newszoo.config import Config
    from newszoo.network import Network
    from newszoo.predictor import Predictor
    from newszoo.tables.roles import Schema
    from newszoo.yardstick import Yardstick

TASKS = ("classify", "embed", "similar", "spread", "forecast", "cluster", "sentiment", "comments", "value", "recommend")


@dataclass(frozen=True)
class Task:
    """A task's parts, found by name and imported only when asked for."""

    name: str

    def __post_init__(self) -> None:
        if self.name not in TASKS:
            raise InputError(f"There is no task {self.name!r}. Choose from {listing(TASKS)}.")

    def _part(self, module: str, kind: str) -> Any:
        return getattr(import_module(f"newszoo.{module}"), f"{self.name.title()}{kind}")

    @property
    def config(self) -> type["Config"]:
        return self._part(f"{self.name}.config", "Config")

    @property
    def schema(self) -> "Schema":
        """The columns of a table to train on."""
        return import_module(f"newszoo.{self.name}.config").TRAINING

    @property
    def yardstick(self) -> "Yardstick":
        return import_module(f"newszoo.{self.name}.config").YARDSTICK

    @property
    def network(self) -> type["Network"]:
        return self._part(f"{self.name}.network", "Network")

    @property
    def predictor(self) -> type["Predictor"]:
        return self._part(f"{self.name}.predictor", "Predictor")
