"""The columns and settings of news value."""

from typing import Annotated, ClassVar, Literal

from pydantic import BeforeValidator, Field

from newszoo.config import ModelName
from newszoo.scorer.config import ScorerConfig
from newszoo.tables.inputs import Names, split_names
from newszoo.tables.roles import ARTICLES, PUBLISHED, Role, Schema
from newszoo.yardstick import HIGHER, Yardstick

LABEL = Role(
    "label", ("grade", "rating", "value", "pick", "front page", "评分", "评级", "等级", "新闻价值", "头版", "标签")
)
DATED = Schema((*ARTICLES.roles, PUBLISHED), ARTICLES.needs)
TRAINING = Schema((*DATED.roles, LABEL), ARTICLES.needs, others=True)
YARDSTICK = Yardstick({"roc_auc": HIGHER, "spearman": HIGHER}, "label")
STARTER = "value-zh"
# What a network's own inputs are called, apart from a table's columns.
OWN = "factor: "

Source = Literal["factors", "details", "text", "columns"]


class ValueConfig(ScorerConfig):
    presets: ClassVar = {"deep": {}, "fixed": {}}

    reads: Annotated[tuple[Source, ...], BeforeValidator(split_names)] = Field(
        ("factors", "details", "text", "columns"), min_length=1, description="What the network reads."
    )
    audience: str | None = Field(None, max_length=200, description="The readers' place, or several joined by commas.")
    interests: Names = Field((), description="Words for what they care about.")
    negative: ModelName = Field(
        None, description="A classifier whose second label is negative news; unset, value-zh's."
    )
    categorical: Names = Field((), description="Columns to read as categories, whatever they look like.")
    numeric: Names = Field((), description="Columns to read as numbers, likewise.")
