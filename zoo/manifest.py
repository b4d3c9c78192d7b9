"""`manifest.json`: what a checkpoint is, and the hash of each of its files."""

from typing import Annotated, Any

from pydantic import BaseModel, StringConstraints

from newszoo.tables.cells import Name

FORMAT_VERSION = 1
MANIFEST, GRAPH, WEIGHTS, REFERENCE, CARD = (
    "manifest.json",
    "model.onnx",
    "model.safetensors",
    "reference.json",
    "README.md",
)


class Label(BaseModel):
    name: Name
    explanation: str = ""
    # The categories above this one, nearest first.
    parents: list[Name] = []


class Manifest(BaseModel):
    format_version: int
    task: str
    config: dict[str, Any]
    labels: list[Label] = []
    # Plain names only, so that no entry leads out of the folder.
    files: dict[Annotated[str, StringConstraints(pattern=r"^\w[\w.-]*$")], str] = {}
    holds_user_data: bool = False
    columns: dict[str, str] = {}
    data: dict[str, Any] = {}
    scores: dict[str, Any] = {}
    training: dict[str, Any] = {}
    export: dict[str, Any] = {}
