"""The settings of spread prediction."""

from pydantic import Field

from newszoo.counts.config import CountConfig
from newszoo.tables.inputs import Names
from newszoo.tables.roles import ID, Role, Schema
from newszoo.yardstick import LOWER, Yardstick

TARGET = Role("target", ("目标", "目標"))
TRAINING = Schema((ID, TARGET), needs=(("target",),), others=True)
YARDSTICK = Yardstick({"mae_log1p": LOWER}, "target")


class SpreadConfig(CountConfig):
    categorical: Names = Field((), description="Columns to read as categories, whatever they look like.")
    numeric: Names = Field((), description="Columns to read as numbers, likewise.")
