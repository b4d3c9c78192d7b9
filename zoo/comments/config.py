"""The columns and settings of comment usefulness."""

from dataclasses import replace
from typing import ClassVar

from pydantic import Field

from newszoo.scorer.config import ScorerConfig
from newszoo.tables import cells
from newszoo.tables.roles import ARTICLES as UNDATED
from newszoo.tables.roles import COMMENT_ID, ID, PUBLISHED, TEXT, Role, Schema
from newszoo.yardstick import HIGHER, Yardstick

_ARTICLE_NAMES = (
    "article id",
    "articleid",
    "article",
    "news id",
    "post id",
    "story id",
    "文章编号",
    "新闻编号",
    "文章id",
)
ROLES = (
    COMMENT_ID,
    replace(TEXT, aliases=tuple(name for name in TEXT.aliases if name != "article")),
    Role("article_id", _ARTICLE_NAMES, cells.name),
)
LABEL = Role("label", ("useful", "helpful", "constructive", "标签", "標籤", "有用", "是否有用"))
VOTES = Role("votes", ("likes", "upvotes", "like count", "点赞", "点赞数", "點讚數", "赞", "票数"))

COMMENTS = Schema(ROLES, needs=(("text",),))
TRAINING = Schema((*ROLES, LABEL, VOTES), needs=(("text",), ("label", "votes")))
ARTICLES = Schema((ID, *UNDATED.roles[1:], PUBLISHED), needs=(("id",), *UNDATED.needs))
YARDSTICK = Yardstick({"roc_auc": HIGHER}, "label")


class CommentsConfig(ScorerConfig):
    tables: ClassVar = ("articles",)

    neighbours: int = Field(30, ge=1, le=1_000, description="Similar earlier articles behind the expected totals.")
    useful_from: float | None = Field(
        None, description="The fewest votes of a useful comment; unset, any above the median."
    )
