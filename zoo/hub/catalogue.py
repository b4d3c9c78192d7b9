"""The catalogue: an index file that names checkpoints, and says where each lies."""

import os
import tempfile
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from newszoo import limits
from newszoo.config import describe
from newszoo.errors import InputError
from newszoo.hub.places import Local, Place, is_remote, locate

INDEX, INDEX_VERSION = "index.json", 1
STARTERS = Local(Path(__file__).parent.parent / "starters")


class Entry(BaseModel):
    name: str = Field(pattern=r"^\w[\w.-]*$")
    task: str
    language: str = ""
    size: int = Field(0, description="Bytes on disk.")
    description: str = ""
    data: list[str] = []
    scores: dict[str, float] = {}
    source: str = Field(pattern=r"^(\w[\w.-]*(/\w[\w.-]*)*|\w+://.+)$", description="Beside the index, or an address.")
    sha256: str | None = Field(None, description="Of the checkpoint's manifest.")
    encoder: str | None = Field(None, description="In the package's own index: the encoder that the source lacks.")


class Index(BaseModel):
    format_version: int = Field(le=INDEX_VERSION)
    models: list[Entry]


def chosen_address(address: str | os.PathLike[str] | None) -> str:
    """The user's own catalogue, or the empty string."""
    given = address or os.environ.get("NEWSZOO_CATALOGUE", "")
    return str(given) if not given or is_remote(given) else str(locate(given))


def entries(address: str, token: str | None = None) -> dict[str, tuple[Entry, Place]]:
    """Each entry with its checkpoint's place. Those of the index at `address` come over the package's own."""
    found = _entries(Index.model_validate_json((STARTERS.path / INDEX).read_bytes()), STARTERS)
    if not address:
        return found
    place = locate(address, token)
    place = place if place.name.lower().endswith(".json") else place / INDEX
    with tempfile.TemporaryDirectory() as folder:
        (place.parent.pinned(place.name) / place.name).fetch(Path(folder, INDEX), limits.MANIFEST_BYTES)
        try:
            index = Index.model_validate_json(Path(folder, INDEX).read_bytes())
        except ValidationError as error:
            raise InputError(f"{place} is no catalogue that this newszoo can read: {describe(error)}") from None
    for entry in index.models:
        entry.encoder = None
    return found | _entries(index, place.parent)


def _entries(index: Index, folder: Place) -> dict[str, tuple[Entry, Place]]:
    found = {}
    for entry in index.models:
        place = locate(entry.source) if is_remote(entry.source) else folder
        for part in () if is_remote(entry.source) else entry.source.split("/"):
            place /= part
        found[entry.name] = (entry, place)
    return found


def catalogue(address: str | os.PathLike[str] | None = None, token: str | None = None) -> list[dict[str, Any]]:
    """A record for each checkpoint that can be had by name. `address` names an index of the user's own."""
    return [
        entry.model_dump(include={"name", "task", "language", "size", "description", "data", "scores"})
        for entry, _ in entries(chosen_address(address), token).values()
    ]
