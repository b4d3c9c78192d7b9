"""Follow one subject from day to day, warn of a rise, and measure how each outlet carried it."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from pydantic import Field

from newszoo.errors import InputError, listing
from newszoo.events.outlook import alarm_levels, bands, days_of
from newszoo.events.pile import Pile
from newszoo.events.vectors import Described
from newszoo.keywords.weights import heaviest
from newszoo.predictor import Options, Record
from newszoo.tables import cells
from newszoo.tables.dates import DAY, iso
from newszoo.tables.inputs import Names
from newszoo.tables.reader import Data
from newszoo.tables.roles import joined
from newszoo.text.words import HAN, Segmenter
from newszoo.value.factors import mention
from newszoo.value.predictor import load_value

log = logging.getLogger(__name__)
VECTORS, SUGGESTED_FROM = "vectors-zh", 0.7
AGENDA_WORDS = 10


class WatchOptions(Options):
    timezone: str | None = Field(None, description="Whose days are counted; unset, the commonest zone in the dates.")
    agenda: Names = Field((), description="The words of the release; unset, the first report's keywords.")
    by_outlet: bool = Field(False, description="One record for each outlet, over the whole period.")


def watch(
    data: Data,
    subject: str | Sequence[str],
    *,
    columns: Mapping[str, str] | None = None,
    ignore: Iterable[str] = (),
    **options: Any,
) -> list[Record]:
    """A record for each day. An article is related if it has all the words of any of the subject's names."""
    chosen, fold = WatchOptions.checked(options, "watch"), Segmenter().fold
    names = [fold(name).split() for name in ([subject] if isinstance(subject, str) else subject)]
    if not (names and all(names)):
        raise InputError("The subject is empty. Give its words, as in --for 房地产.")
    pile = Pile.read(data, chosen.timezone, columns, ignore, whole=True)
    (first, days), texts = days_of(pile, "A watch"), list(map(fold, joined(pile.columns)))
    patterns = [[(word, mention(word)) for word in words] for words in names]
    is_related = [any(all(x in text and y.search(text) for x, y in name) for name in patterns) for text in texts]
    rows = np.flatnonzero(np.array(is_related) & (days >= 0))
    _suggest([words[0] for words in names if len(words) == 1], texts, is_related)
    if not len(rows):
        log.warning("No dated article has %s", listing(map(" ".join, names)))
    related = pile.take(rows.tolist())
    effect = _Effect(related, list(map(fold, chosen.agenda)), [texts[row] for row in rows])
    has_outlets = any(pile.columns["source"])
    if chosen.by_outlet:
        if not has_outlets:
            raise InputError("No row names its outlet. Add a source column, or choose one with --column source=NAME.")
        return effect.by_outlet(range(len(rows)))

    # A day with no article at all is a gap in the table, and no quiet day for the subject.
    totals = np.bincount(days[days >= 0])
    counts = np.bincount(days[rows], minlength=len(totals))
    ranges = bands(first, np.where(totals > 0, counts, np.nan)[None])[0, :-1]
    starts, records = np.append(0, counts.cumsum()).tolist(), []
    for day in np.flatnonzero(totals).tolist():
        own, band = range(starts[day], starts[day + 1]), [None if x != x else int(x) for x in ranges[day].tolist()]
        records.append(
            {
                "date": iso((first + day) * DAY),
                "count": len(own),
                "negative_share": effect.negative_share(own),
                **dict(zip(("low", "expected", "high"), band, strict=True)),
                "warning": bool(len(own) >= alarm_levels(ranges[day])),
                "articles": [related.columns["id"][row] for row in own],
            }
            | ({"outlets": effect.by_outlet(own)} if has_outlets else {})
        )
    return records


class _Effect:
    """How many reports an outlet ran, in what tone, how soon after the first of all, and how near to the agenda."""

    def __init__(self, related: Pile, agenda: list[str], texts: list[str]) -> None:
        self._pile, self._is_negative = related, load_value().negative(related.columns) >= 0.5
        if not agenda and len(related) and any(related.columns["source"]):
            described = Described.of(related.take([0]).columns, by_corpus=False)
            agenda = [described.terms[at] for at in heaviest(described.weights, AGENDA_WORDS).indices]
            log.info("The agenda is the first report's keywords: %s. Give your own with --agenda", ", ".join(agenda))
        self._kept = np.array([sum(map(text.__contains__, agenda)) / max(len(agenda), 1) for text in texts])

    def negative_share(self, rows: Sequence[int]) -> float | None:
        return round(float(self._is_negative[list(rows)].mean()), 4) if rows else None

    def by_outlet(self, rows: Iterable[int]) -> list[Record]:
        outlets, (sources, times) = defaultdict(list), (self._pile.columns["source"], self._pile.times)
        for row in rows:
            outlets[cells.folded(sources[row])].append(row)
        return [
            {
                "source": sources[own[0]] or None,
                "reports": len(own),
                "negative_share": self.negative_share(own),
                "first": iso(times[own[0]]),
                "delay_hours": round(float(times[own[0]] - times[0]) / 3_600, 1),
                "agenda": round(float(self._kept[own].mean()), 4),
            }
            for own in sorted(outlets.values(), key=len, reverse=True)
        ]


def _suggest(words: list[str], texts: list[str], is_related: list[bool]) -> None:
    """Near words are only offered, as the nearest to one country or firm is often its rival."""
    if words := list(filter(HAN.search, words)):
        from newszoo.embed.predictor import load_vectors

        model, others = load_vectors(VECTORS), [text for text, own in zip(texts, is_related, strict=True) if not own]
        known = (word for word in words if model.row_of(word) >= 0)
        near = {x["word"]: None for word in known for x in model.nearest(word, top=5) if x["score"] >= SUGGESTED_FROM}
        if counts := {word: n for word in near if (n := sum(word in text for text in others))}:
            log.info(
                "To count further articles, add --for with: %s", ", ".join(f"{x} ({n})" for x, n in counts.items())
            )
