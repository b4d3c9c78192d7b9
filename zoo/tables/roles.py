"""The roles that columns play, and finding them under a header."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any

from newszoo.errors import InputError, listing
from newszoo.tables import cells

if TYPE_CHECKING:
    from newszoo.tables.rows import Chunk

# A lone text is a headline if it is one line of at most this many characters.
HEADLINE_CHARACTERS = 120
OTHER = "other:"


@dataclass(frozen=True)
class Role:
    name: str
    aliases: tuple[str, ...]
    # None leaves the cells as they came, for a reader of whole columns.
    convert: Callable[[Any], Any] | None = None


ID = Role("id", ("编号", "編號", "article id", "news id", "doc id"), cells.name)
TITLE = Role("title", ("headline", "标题", "標題", "题目", "新闻标题", "文章标题"), cells.text)
BODY = Role(
    "body", ("content", "text", "article", "正文", "内容", "內容", "內文", "文本", "新闻内容", "文章内容"), cells.body
)
TEXT = Role(
    "text",
    ("body", "comment", "review", "sentence", "message", "评论", "評論", "评论内容", "评价", "留言", *BODY.aliases),
    cells.body,
)
COMMENT_ID = Role("id", ("comment id", "编号", "編號", "评论编号", "評論編號", "评论id"), cells.name)
CATEGORY = Role(
    "category",
    ("label", "labels", "categories", "class", "类别", "類別", "分类", "分類", "标签", "標籤", "栏目"),
    cells.names,
)
PUBLISHED = Role(
    "published",
    ("time", "date", "datetime", "publish time", "published at", "pubdate", "发布时间", "发布日期", "时间", "日期"),
    cells.text,
)


def key_of(header: Any) -> str:
    """A server meets the same few names in every request."""
    return (_known_key if type(header) is str and len(header) < 64 else _key)(header)


def _key(header: Any) -> str:
    return cells.folded(header).replace("_", " ")


_known_key = lru_cache(1024)(_key)


@dataclass(frozen=True)
class Schema:
    """The roles to read. Of each group in `needs`, one role must be there.

    `columns` names a role's column outright, and `remembered` the one that it had in training. With `others`,
    every further column that has a name and is not ignored is read too, as it comes. `derive` adds to each chunk.
    """

    roles: tuple[Role, ...]
    needs: tuple[tuple[str, ...], ...]
    columns: Mapping[str, str] = field(default_factory=dict)
    ignore: Sequence[str] = ()
    remembered: Mapping[str, str] = field(default_factory=dict)
    others: bool = False
    derive: Callable[["Chunk"], None] | None = None

    @cached_property
    def reads_one_text(self) -> bool:
        return any(role.name == "text" for role in self.roles)

    def lone_text(self, text: str) -> dict[str, str]:
        """A record for a text that comes with no column name."""
        is_headline = len(text) <= HEADLINE_CHARACTERS and "\n" not in text.strip()
        return {"text" if self.reads_one_text else "title" if is_headline else "body": text}

    def using(self, columns: Mapping[str, str] | None = None, ignore: Iterable[str] = ()) -> "Schema":
        known = [role.name for role in self.roles]
        spellings = dict(zip(map(key_of, known), known, strict=True))
        chosen = {spellings.get(key_of(role), key_of(role)): name for role, name in (columns or {}).items()}
        if unknown := chosen.keys() - set(known):
            raise InputError(f"There is no column role {listing(unknown)}. Choose from {listing(known)}.")
        return replace(self, columns=chosen, ignore=tuple(ignore)) if chosen or ignore else self

    @cached_property
    def _claims(self) -> dict[str, tuple[str, int]]:
        """Each header that means a role, with the rank of its claim; the lowest wins."""
        free = [role for role in self.roles if role.name not in self.columns]
        claims = {alias: (role.name, 2) for role in free for alias in role.aliases}
        claims |= {key_of(role.name): (role.name, 1) for role in free}
        claims |= {key_of(self.remembered[r.name]): (r.name, 0) for r in free if r.name in self.remembered}
        claims |= {key_of(name): (role, 0) for role, name in self.columns.items()}
        return {key: claim for key, claim in claims.items() if key not in set(map(key_of, self.ignore))}

    def present(self, header: Iterable[Any]) -> set[str]:
        """The roles that some of these names could play."""
        return {self._claims[key][0] for key in map(key_of, header) if key in self._claims}

    def match(self, header: Sequence[Any], source: str) -> dict[str, int]:
        """The position of each role that is there."""
        rivals: dict[str, list[tuple[int, int]]] = {}
        for position, key in enumerate(map(key_of, header)):
            if claim := self._claims.get(key):
                rivals.setdefault(claim[0], []).append((claim[1], position))
        for role, claims in rivals.items():
            best = [header[position] for rank, position in claims if rank == min(claims)[0]]
            if len(best) > 1:
                raise InputError(
                    f"{source}: the columns {listing(best)} could each be the {role}. "
                    f"Choose with --column {role}=NAME, or rename one."
                )
        found = {role: min(claims)[1] for role, claims in rivals.items()}
        return found | self._others(header, set(found.values()), source) if self.others else found

    def _others(self, header: Sequence[Any], taken: set[int], source: str) -> dict[str, int]:
        """Their positions, under OTHER and their header. pandas calls a column with no name "Unnamed: 0"."""
        found, seen, hidden = {}, set[str](), {"", "unnamed: 0", *map(key_of, self.ignore)}
        for position, key in enumerate(map(key_of, header)):
            if position not in taken and key not in hidden:
                if key in seen:
                    raise InputError(f"{source}: two columns are named {header[position]!r}. Rename one.")
                seen.add(key)
                found[f"{OTHER}{cells.text(header[position])}"] = position
        return found

    def missing(self, present: set[str]) -> list[tuple[str, ...]]:
        groups = [(role,) for role in self.columns] + list(self.needs)
        return [group for group in groups if not present & set(group)]

    def demand(self, header: Sequence[Any], source: str) -> None:
        """Refuse a header that lacks a needed role."""
        for group in self.missing(self.present(header)):
            wanted = repr(self.columns[group[0]]) if group[0] in self.columns else " or ".join(group)
            if len(group) > 3:
                wanted = f"{listing(group, 3)} or other input"
            found = listing((name for name in header if cells.spelled(name)), 12) or "none"
            raise InputError(
                f"{source}: there is no {wanted} column (found: {found}). "
                f"Add a header that names it, or choose one with --column {group[0]}=NAME."
            )


# Shorter pieces, such as bylines and "今日要闻", recur without being reprints.
SHORTEST_REPRINTED, IDENTITY_CHARACTERS = 8, 200
_NOT_WORD = re.compile(r"\W+")
ARTICLES = Schema((ID, TITLE, BODY), needs=(("title", "body"),))


def joined(texts: Mapping[str, Sequence[str]]) -> list[str]:
    """Each article as one text."""
    return [f"{title}\n{body}" for title, body in zip(texts["title"], texts["body"], strict=True)]


def identity(title: str, body: str) -> str:
    """The same for an article and its reprints. A server's store keeps hashes of it, so it must not change."""
    words = _NOT_WORD.sub("", cells.folded(title))
    return words if len(words) >= SHORTEST_REPRINTED else words + cells.folded(body[:IDENTITY_CHARACTERS])
