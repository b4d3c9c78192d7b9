"""The scorer's settings."""

from typing import ClassVar

from pydantic import Field

from newszoo.config import Config


class ScorerConfig(Config):
    presets: ClassVar = {"deep": {}}

    units: int = Field(32, ge=2, le=1024, description="Units of each of the two hidden layers.")
    members: int = Field(3, ge=1, le=32, description="Bagged members.")
    learning_rate: float = Field(0.005, gt=0, description="Adam's learning rate.")
    dropout: float = Field(0.1, ge=0, lt=1, description="Share of hidden units left out at each step.")
