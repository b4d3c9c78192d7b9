"""Find the events or the stories in a pile of articles, once or day after day."""

import logging
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
from filelock import FileLock
from pydantic import Field, model_validator

from newszoo.errors import StorageError
from newszoo.events.clustering import EVENT, STORY, connected, grouped, originals, paper_pairs, renumbered
from newszoo.events.description import descriptions
from newszoo.events.pile import FIELDS, Pile
from newszoo.events.vectors import KEYWORDS, Described
from newszoo.predictor import Options, Record
from newszoo.state import Entry, Store
from newszoo.tables import cells
from newszoo.tables.reader import Data

log = logging.getLogger(__name__)
LEVELS = {"event": EVENT, "story": STORY}


class EventOptions(Options):
    level: Literal["event", "story"] = Field("event", description="One incident, or a running story.")
    method: Literal["linkage", "paper"] = Field("linkage", description="`paper` is the paper's same-event test.")
    share: float = Field(0.4, gt=0, le=1, description="In `paper`, the share of each text's words that is kept.")
    threshold: float = Field(0.6, gt=0, le=1, description="In `paper`, the cosine above which two texts are one event.")
    timezone: str | None = Field(None, description="Whose days are counted; unset, the commonest zone in the dates.")
    top: int | None = Field(None, ge=1, description="Only so many, the hottest.")

    @model_validator(mode="after")
    def _thresholds_are_the_papers(self) -> Self:
        if self.method != "paper" and self.model_fields_set & {"share", "threshold"}:
            raise ValueError("share and threshold belong to the method paper")
        return self


@dataclass
class Grouping:
    """`names` has each article's event and, if they were asked for, its story."""

    pile: Pile
    described: Described
    originals: np.ndarray
    names: dict[str, list[str]]

    @classmethod
    def of(cls, pile: Pile, options: EventOptions, earlier: Mapping[str, Record] | None = None) -> Self:
        """With `earlier`, both levels are found, and the articles that it knows stay where they were."""
        described = Described.of(pile.columns, 10 * KEYWORDS if options.method == "paper" else KEYWORDS)
        firsts, vectors, names = originals(described, pile.times), described.vectors, {}
        groups, weights = firsts, 1 / np.bincount(firsts)[firsts]
        for name, level in LEVELS.items():
            before = [(earlier or {}).get(key, {}).get(name) for key in pile.keys]
            fixed = np.array([each is not None for each in before])
            if options.method == "paper" and level is EVENT:
                groups = connected(*paper_pairs(described, options.share, options.threshold)[:2], len(pile))
                groups = _with_earlier(groups, before)
            else:
                groups = grouped(vectors, weights, pile.times, _with_earlier(groups, before), fixed, level)
            names[name] = _named(groups, before, pile.digests, name[0])
            if name == options.level and earlier is None:
                break
        return cls(pile, described, firsts, names)

    def records(self, level: str) -> Iterator[tuple[np.ndarray, Record]]:
        """Each group's rows and its record, hottest first."""
        names, described = self.names[level], self.described
        for rows, record in descriptions(
            self.pile, described.terms, described.vectors, renumbered(np.array(names)), self.originals
        ):
            events = (
                {"events": list(dict.fromkeys(self.names["event"][row] for row in rows))} if level == "story" else {}
            )
            yield rows, {"event": names[rows[0]], **record, **events}


def _with_earlier(groups: np.ndarray, before: list[str | None]) -> np.ndarray:
    """An article keeps its earlier group. A new one takes that of the first such article in its own group, if any."""
    numbers, taken = dict[str, int](), dict[int, int]()
    for group, name in zip(groups.tolist(), before, strict=True):
        if name is not None:
            taken.setdefault(group, numbers.setdefault(name, -1 - len(numbers)))
    pairs = zip(groups.tolist(), before, strict=True)
    return renumbered(np.array([taken.get(group, group) if name is None else numbers[name] for group, name in pairs]))


def _named(groups: np.ndarray, before: list[str | None], digests: list[str], prefix: str) -> list[str]:
    """A new group is named after its first article's content."""
    names = {group: name for group, name in zip(groups.tolist(), before, strict=True) if name is not None}
    used = set(names.values())
    for group, digest in zip(groups.tolist(), digests, strict=True):
        if group not in names:
            name = prefix + digest
            while name in used:
                name += "x"
            used.add(names.setdefault(group, name))
    return list(map(names.__getitem__, groups.tolist()))


def group_articles(
    data: Data,
    options: EventOptions,
    state: str | os.PathLike[str] | None = None,
    columns: Mapping[str, str] | None = None,
    ignore: Iterable[str] = (),
) -> Grouping | None:
    """None if there is no article. With `state`, the articles join those kept there, and are kept."""
    pile = Pile.read(data, options.timezone, columns, ignore, lasting=state is not None)
    if state is None:
        return Grouping.of(pile, options) if len(pile) else None
    store = Store(Path(state).expanduser(), "events")
    try:
        store.path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(store.path.with_name("events.lock")):
            return _continued(pile, options, store)
    except OSError as error:
        raise StorageError(f"Cannot use {state}: {error.strerror}. Give --state another folder.") from None


def _continued(new: Pile, options: EventOptions, store: Store) -> Grouping | None:
    earlier = {entry.key: entry.record for page in store.changes(0) for entry in page if entry.record}
    given = [dict(zip(FIELDS, row, strict=True)) for row in zip(*map(new.columns.__getitem__, FIELDS), strict=True)]
    every = earlier | {cells.spelled(record["id"]): record for record in given}
    if not every:
        return None
    pile = Pile({name: [record[name] for record in every.values()] for name in FIELDS}).in_order()
    found, own = Grouping.of(pile, options, earlier), set(new.keys)
    rows = ((key, {name: found.names[name][row] for name in LEVELS}) for row, key in enumerate(pile.keys) if key in own)
    counts = store.add([Entry(key, every[key] | names) for key, names in rows], len(every) - len(earlier))
    log.info("%d articles added, %d replaced, %d unchanged; %d in all", *counts.values(), len(every))
    return found


def find_events(
    data: Data,
    *,
    state: str | os.PathLike[str] | None = None,
    columns: Mapping[str, str] | None = None,
    ignore: Iterable[str] = (),
    **options: Any,
) -> list[Record]:
    """A record for each event, hottest first. `data` is a path or records, and the options are `EventOptions`."""
    chosen = EventOptions.checked(options, "events")
    found = group_articles(data, chosen, state, columns, ignore)
    return [record for _, record in islice(found.records(chosen.level), chosen.top)] if found else []
