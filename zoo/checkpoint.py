"""Open a checkpoint folder, and refuse one that is not whole."""

import hashlib
import json
import os
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import ValidationError

from newszoo.config import describe
from newszoo.errors import InputError
from newszoo.manifest import FORMAT_VERSION, GRAPH, MANIFEST, REFERENCE, Manifest
from newszoo.registry import Task

if TYPE_CHECKING:
    from newszoo.predictor import Predictor


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def open_checkpoint(model: str | os.PathLike[str]) -> "Checkpoint":
    """A folder, a name in the catalogue, an archive, `hf://org/repo[@revision]` or a URL."""
    if os.path.isdir(os.path.expanduser(model)):
        return Checkpoint(model)
    from newszoo.hub.pulling import find

    return find(model)


def read_manifest(folder: Path, shown: object) -> Manifest:
    """`shown` is what messages call the checkpoint."""
    try:
        fields = json.loads((folder / MANIFEST).read_bytes())
    except (ValueError, RecursionError):
        raise _damaged(shown, f"{MANIFEST} is not JSON") from None
    version = fields.get("format_version") if isinstance(fields, dict) else None
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise InputError(
            f"{shown}: the checkpoint has format version {version}, and this newszoo reads up to "
            f"{FORMAT_VERSION}. Upgrade newszoo."
        )
    try:
        return Manifest.model_validate(fields)
    except ValidationError as error:
        raise _damaged(shown, f"in {MANIFEST}, {describe(error).rstrip('.')}") from None


def _damaged(shown: object, cause: str) -> InputError:
    return InputError(f"{shown} is damaged or no checkpoint: {cause}. Copy or pull it again, or train again.")


class Checkpoint:
    """`name` is the folder's own unless given, and `shown` stands for the folder in messages."""

    def __init__(self, folder: str | os.PathLike[str], name: str | None = None, shown: object = None) -> None:
        self.folder = Path(folder).expanduser()
        self.name, self._shown = name or Path(os.path.abspath(self.folder)).name, shown or self.folder
        try:
            self.manifest = read_manifest(self.folder, self._shown)
            self.task = Task(self.manifest.task)
            self.config = self.task.config(**self.manifest.config)
            for needed in (GRAPH, REFERENCE):
                self.path(needed)
            for file, expected in self.manifest.files.items():
                if sha256_of(self.folder / file) != expected:
                    raise self.damaged(f"{file} does not match its SHA-256")
        except ValidationError as error:
            raise self.damaged(f"in {MANIFEST}, {describe(error).rstrip('.')}") from None
        except OSError as error:
            raise self.damaged(f"cannot read {Path(error.filename or '').name}: {error.strerror}") from None

    @property
    def paths(self) -> list[Path]:
        """All of its files, the manifest last."""
        return [self.folder / name for name in (*self.manifest.files, MANIFEST)]

    def path(self, name: str) -> Path:
        """A file whose hash has been checked."""
        if name not in self.manifest.files:
            raise self.damaged(f"{MANIFEST} does not list {name}")
        return self.folder / name

    @property
    def version(self) -> str:
        """The start of the graph's hash: it changes whenever the answers can."""
        return self.manifest.files[GRAPH][:12]

    def verified(self) -> "Predictor":
        """Loaded, once its reference inputs have given their stored answers."""
        predictor = self.task.predictor(self)
        predictor.replay()
        return predictor

    def damaged(self, cause: str) -> InputError:
        return _damaged(self._shown, cause)
