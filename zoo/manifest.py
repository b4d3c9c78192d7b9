"""`manifest.json`: what a checkpoint is, and the hash of each of its files."""

import re
from typing import Any

from pydantic import BaseModel, field_validator

from newszoo.tables.cells import Name

FORMAT_VERSION = 1
MANIFEST, GRAPH, WEIGHTS, REFERENCE, CARD = (
    "manifest.json",
    "model.onnx",
    "model.safetensors",
    "reference.json",
    "README.md",
)
TOKENIZER = "tokenizer.json"
# Beside a checkpoint, in `DIR.run/`: the folder of a run's logs, and the file of its curves in that.
LOGS, CURVES = "tensorboard", "curves.jsonl"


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
    files: dict[str, str] = {}
    holds_user_data: bool = False
    columns: dict[str, str] = {}
    data: dict[str, Any] = {}
    scores: dict[str, Any] = {}
    training: dict[str, Any] = {}
    export: dict[str, Any] = {}

    @field_validator("files")
    @classmethod
    def _plain_names(cls, files: dict[str, str]) -> dict[str, str]:
        for name in files:
            if not re.fullmatch(r"\w[\w.-]*", name):
                raise ValueError(f"the path {name!r} is no plain name, and could lead outside the folder")
        return files
