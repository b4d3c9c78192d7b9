"""Settings: a task's defaults, then its preset, then a config file, then single settings."""

import json
import os
import tomllib
from collections.abc import Mapping
from difflib import get_close_matches
from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from newszoo.errors import InputError, listing

if TYPE_CHECKING:
    from fastapi.exceptions import RequestValidationError


class Source(Enum):
    """Marks a setting whose text names something to read, which a server must not take from a request as it is."""

    MODEL, FILE, ENCODER = "model", "file", "encoder"


ModelName = Annotated[str | None, Source.MODEL]
FileName = Annotated[str | None, Source.FILE]
EncoderName = Annotated[str | None, Source.ENCODER]


class Config(BaseModel):
    """What every task can set. A task's subclass adds its own fields and presets; the first is the default."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)
    presets: ClassVar[Mapping[str, Mapping[str, Any]]]
    # The further tables that training can read.
    tables: ClassVar[tuple[str, ...]] = ()

    preset: str
    seed: int = Field(0, ge=0, lt=2**32, description="Fixes every random choice.")
    epochs: int | None = Field(None, ge=1, description="Most epochs of each stage; unset, each has its own.")
    batch_size: int | None = Field(
        None, ge=1, description="Rows a step, over all processes; unset, each stage has its own."
    )
    patience: int = Field(
        4, ge=1, description="Stop after this many epochs in a row over 1% above the lowest dev loss."
    )
    dev_share: float = Field(0.1, gt=0, le=0.5, description="Share of rows held out when no dev set is given.")
    mixed_precision: bool = Field(True, description="Compute in 16 bits where the hardware does so natively.")
    save_seconds: float = Field(60, ge=0, description="Save for `--resume` this often, and after each epoch.")

    @classmethod
    def sources(cls) -> dict[str, Source]:
        return {name: x for name, field in cls.model_fields.items() for x in field.metadata if isinstance(x, Source)}

    @classmethod
    def resolve(cls, settings: Mapping[str, Any]) -> Self:
        preset = settings.get("preset", next(iter(cls.presets)))
        if not isinstance(preset, str) or preset not in cls.presets:
            raise InputError(f"There is no preset {preset!r}. Choose from {listing(cls.presets)}.")
        for key in sorted(settings.keys() - cls.model_fields.keys()):
            near = get_close_matches(key, cls.model_fields)
            remedy = f"Did you mean {listing(near)}?" if near else f"Choose from {', '.join(cls.model_fields)}."
            raise InputError(f"There is no setting {key!r}. {remedy}")
        given = {key: os.fspath(value) if isinstance(value, os.PathLike) else value for key, value in settings.items()}
        try:
            return cls(**{**cls.presets[preset], **given, "preset": preset})
        except ValidationError as error:
            raise InputError(f"Bad setting: {describe(error)}") from None


def describe(error: "ValidationError | RequestValidationError") -> str:
    """The first fault of a failed validation, on one line."""
    fault = error.errors()[0]
    message = fault["msg"].removeprefix("Value error, ")
    if not fault["loc"]:
        return f"{message}."
    given = "" if fault["type"] == "missing" else f" = {listing([fault['input']])}"
    return f"{'.'.join(map(str, fault['loc']))}{given}: {message}."


def read_settings(path: Path) -> dict[str, Any]:
    """The settings in a TOML, JSON or YAML file."""
    import yaml

    parsers = {".toml": tomllib.loads, ".json": json.loads, ".yaml": yaml.safe_load, ".yml": yaml.safe_load}
    if (parse := parsers.get(path.suffix.lower())) is None:
        raise InputError(f"{path}: a config file's name ends in one of {listing(parsers)}.")
    try:
        settings = parse(path.read_text("utf-8-sig"))
    except (OSError, ValueError, yaml.YAMLError) as error:
        raise InputError(f"{path}: cannot read the settings: {error}") from None
    if not isinstance(settings, dict):
        raise InputError(f"{path}: expected settings by name, such as epochs = 5.")
    return {str(key): value for key, value in settings.items()}
