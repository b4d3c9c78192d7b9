"""The columns and settings of recommendation."""

from typing import Any, ClassVar, Literal

import numpy as np
from pydantic import Field

from newszoo.scorer.config import ScorerConfig
from newszoo.tables import cells
from newszoo.tables.roles import ARTICLES as UNDATED
from newszoo.tables.roles import PUBLISHED, Role, Schema
from newszoo.tables.rows import Chunk
from newszoo.yardstick import HIGHER, Yardstick

_USER_NAMES = ("user id", "userid", "uid", "reader", "reader id", "用户", "用戶", "用户id", "用户编号", "读者", "讀者")
_ITEM_NAMES = (
    "item id",
    "itemid",
    "article",
    "article id",
    "news id",
    "movieid",
    "文章",
    "文章编号",
    "新闻编号",
    "文章id",
)
USER, ITEM = Role("user", _USER_NAMES, cells.name), Role("item", _ITEM_NAMES, cells.name)
RATING = Role("rating", ("score", "stars", "评分", "評分", "打分"))
TIME = Role("time", ("timestamp", "date", "datetime", "clicked at", "时间", "時間", "时间戳", "点击时间", "浏览时间"))
HISTORY = Role("history", ("read", "已读", "历史"), cells.names)

TRAINING = Schema((USER, ITEM, RATING, TIME), needs=(("user",), ("item",)))
READERS = Schema((USER, HISTORY), needs=(("user", "history"),))
ARTICLES = Schema(
    (Role("id", ("item", "编号", "編號", *_ITEM_NAMES), cells.name), *UNDATED.roles[1:], PUBLISHED), needs=(("id",),)
)
# A posted record is a click if it has a user, and else an article.
UPDATES = Schema(
    (
        *TRAINING.roles,
        Role("id", ("编号", "編號"), cells.name),
        *UNDATED.roles[1:],
        Role("published", tuple(x for x in PUBLISHED.aliases if x not in ("time", *TIME.aliases))),
    ),
    needs=(("user", "item", "id"),),
)


def _latest(table: Chunk, share: float) -> tuple[np.ndarray, dict[str, Any]] | None:
    from newszoo.recommend.clicks import ClickReader

    times = ClickReader().read([table], None, once=False).times
    if not times.any():
        return None
    since = np.quantile(times, 1 - share, method="higher") + (share == 0)
    held = (times >= since) & (since > times.min())
    return held, {"replay": True, "since": cells.spelled(table.columns["time"][np.where(held, times, 2**40).argmin()])}


YARDSTICK = Yardstick({"ndcg_at_10": HIGHER}, "rating", latest=_latest)


class RecommendConfig(ScorerConfig):
    tables: ClassVar = ("articles",)
    presets: ClassVar = {"blend": {}, "diffusion": {}, "neighbours": {}, "markov": {}}

    liked_from: float | None = Field(None, description="The least rating that is a like; unset, by the scale.")
    low_weight: float | None = Field(None, ge=-2, le=1, description="A low rating's edge; unset, tuned by group.")
    mass: float | None = Field(None, ge=0, le=1, description="λ: 1 is mass diffusion, 0 heat conduction; unset, tuned.")
    similarity: Literal["pearson", "random-walk"] = Field("pearson", description="Between neighbours.")
    links: int = Field(100, ge=1, le=2_000, description="The strongest links kept for each item.")
    timezone: str | None = Field(
        None, description="Of times with no zone; unset, +08:00 for Chinese articles, else UTC."
    )
