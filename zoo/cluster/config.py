"""The settings of clustering."""

from typing import ClassVar

from pydantic import Field

from newszoo.config import Config
from newszoo.tables import cells
from newszoo.tables.inputs import Names
from newszoo.tables.roles import ID, Role, Schema
from newszoo.yardstick import HIGHER, LOWER, Yardstick

# Never an input: it is what `evaluate` scores the clusters by.
LABEL = Role("label", (), cells.name)
TRAINING = Schema((ID, LABEL), needs=(), others=True)
YARDSTICK = Yardstick({"purity": HIGHER, "dissimilarity": LOWER})


class ClusterConfig(Config):
    presets: ClassVar = {"kmodes": {}}

    clusters: int | None = Field(None, ge=2, le=256, description="How many; unset, the best separated of 2 to 8.")
    fuzziness: float = Field(1.1, gt=1, le=4, description="α: the higher, the more evenly memberships are shared.")
    base: float = Field(2, gt=1, le=1e6, description="b, the base of the log dissimilarity.")
    starts: int = Field(8, ge=1, le=1_000, description="First guesses, of which the best result is kept.")
    novel_share: float = Field(0.01, ge=0, le=0.5, description="At most this share of the training rows is novel.")
    categorical: Names = Field((), description="Columns to read as categories, whatever they look like.")
