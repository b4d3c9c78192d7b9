"""The settings of forecasting."""

from typing import Literal

from pydantic import Field

from newszoo.counts.config import CountConfig
from newszoo.forecast.clock import latest_rows
from newszoo.tables import cells
from newszoo.tables.roles import PUBLISHED, Role, Schema
from newszoo.yardstick import LOWER, Yardstick

SERIES = Role("series", ("topic", "keyword", "unique id", "序列", "话题", "話題", "主题", "关键词"), cells.name)
TIME = Role("time", ("step", "day", "month", "timestamp", "ds", "published", *PUBLISHED.aliases[1:]))
VALUE = Role("value", ("count", "volume", "y", "数量", "数值", "次数", "热度"))
TRAINING = Schema((SERIES, TIME, VALUE), needs=(("time",), ("value",)))
YARDSTICK = Yardstick({"mae_log1p": LOWER}, "value", latest=latest_rows)


class ForecastConfig(CountConfig):
    members: int = Field(5, ge=1, le=64, description="Bagged members; 1 for no Bagging.")
    recency: float = Field(0.5, ge=0, le=10, description="The latest row weighs e to this power times the earliest.")
    window: int | None = Field(None, ge=2, le=512, description="Earlier steps that are read; unset, chosen by trial.")
    horizon: int = Field(14, ge=1, le=256, description="Steps ahead that are learnt, where the series are that long.")
    gaps: Literal["missing", "zero"] = Field("missing", description="What a step with no row stands for.")
    season: int | None = Field(None, ge=2, le=512, description="The seasonal baseline's period; unset, by the step.")
