"""Open a checkpoint folder, and refuse one that is not whole."""

import hashlib
import json
import os
from pathlib import Path

from pydantic import ValidationError

from newszoo.config import describe
from newszoo.errors import InputError
from newszoo.manifest import FORMAT_VERSION, GRAPH, MANIFEST, REFERENCE, Manifest
from newszoo.registry import Task


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class Checkpoint:
    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = Path(folder).expanduser()
        self.name = Path(os.path.abspath(self.folder)).name
        if not self.folder.is_dir():
            raise InputError(f"{folder}: there is no such folder. Give the one that `newszoo train --out` wrote.")
        try:
            self.manifest = self._read_manifest()
            self.task = Task(self.manifest.task)
            self.config = self.task.config(**self.manifest.config)
            for name in (GRAPH, REFERENCE):
                self.path(name)
            for name, expected in self.manifest.files.items():
                if sha256_of(self.folder / name) != expected:
                    raise self.damaged(f"{name} does not match its SHA-256")
        except ValidationError as error:
            raise self.damaged(f"in {MANIFEST}, {describe(error).rstrip('.')}") from None
        except OSError as error:
            raise self.damaged(f"cannot read {Path(error.filename or '').name}: {error.strerror}") from None

    def _read_manifest(self) -> Manifest:
        try:
            fields = json.loads((self.folder / MANIFEST).read_bytes())
        except ValueError:
            raise self.damaged(f"{MANIFEST} is not JSON") from None
        version = fields.get("format_version") if isinstance(fields, dict) else None
        if isinstance(version, int) and version > FORMAT_VERSION:
            raise InputError(
                f"{self.folder}: the checkpoint has format version {version}, and this newszoo reads up to "
                f"{FORMAT_VERSION}. Upgrade newszoo."
            )
        return Manifest.model_validate(fields)

    def path(self, name: str) -> Path:
        """A file whose hash has been checked."""
        if name not in self.manifest.files:
            raise self.damaged(f"{MANIFEST} does not list {name}")
        return self.folder / name

    @property
    def version(self) -> str:
        """The start of the graph's hash: it changes whenever the answers can."""
        return self.manifest.files[GRAPH][:12]

    def damaged(self, cause: str) -> InputError:
        return InputError(f"{self.folder} is damaged or no checkpoint: {cause}. Copy it again, or train again.")
