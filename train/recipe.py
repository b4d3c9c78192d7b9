"""What a task gives the trainer."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Any

from accelerate import Accelerator

from newszoo.config import Config
from newszoo.hub.places import is_remote, locate
from newszoo.manifest import Label
from newszoo.network import Network
from newszoo.tables.reader import Data
from newszoo.tables.roles import Schema
from newszoo.train.stage import Stage


@dataclass
class Job:
    """What the user asked for. `tables` holds further ones by name, such as `categories`."""

    data: Data
    dev: Data | None
    tables: Mapping[str, Data]
    schema: Schema
    config: Config


@dataclass
class Trained:
    """A finished model. `samples` are real records to verify its graph on, and are not stored.

    Further `files` are contents, or paths in the work folder to be moved.
    """

    network: Network
    config: Config
    data: dict[str, Any]
    scores: dict[str, Any]
    samples: list[dict[str, Any]]
    reference_inputs: list[dict[str, Any]]
    description: str
    labels: list[Label] = field(default_factory=list)
    files: dict[str, bytes | Path] = field(default_factory=dict)
    holds_user_data: bool = False


class Recipe(ABC):
    """The main process calls `read` and `prepare`. What they learn reaches the others through their folder."""

    def __init__(self, job: Job) -> None:
        self.job = job

    @abstractmethod
    def read(self, folder: Path) -> str:
        """Check the data and store it. Returns a digest of it, by which a resumed run knows its own."""

    @abstractmethod
    def prepare(self, folder: Path) -> None:
        """Turn what `read` stored into what the stages need. A resumed run does not repeat this."""

    @abstractmethod
    def stages(self, folder: Path, accelerator: Accelerator) -> Iterator[Stage]:
        """The networks to train, in order. Each is trained before the next is asked for."""

    @abstractmethod
    def finish(self) -> Trained: ...


class ClosedForm(Recipe):
    """A model with no network to train. `read` keeps its data, and `finish` fits it."""

    def prepare(self, folder: Path) -> None:
        """`read` has left all that `finish` needs."""

    def stages(self, folder: Path, accelerator: Accelerator) -> Iterator[Stage]:
        return iter(())


def public(config: Config, *settings: str) -> Any:
    """The config with these settings' paths cut to their last names, as a path would tell of the user's machine."""

    def shown(source: str) -> str:
        if is_remote(source):
            return str(locate(source))
        return Path(os.path.abspath(source)).name if os.path.exists(os.path.expanduser(source)) else source

    return config.model_copy(update={name: shown(given) for name in settings if (given := getattr(config, name))})


def recipe_for(task: str) -> type[Recipe]:
    return getattr(import_module(f"newszoo.train.recipes.{task}.recipe"), f"{task.title()}Recipe")
