"""What an editor is told of a group of articles: its heat, title, keywords and timeline."""

import re
from collections.abc import Iterator
from itertools import islice, pairwise
from typing import Any

import numpy as np
from scipy import sparse

from newszoo.events.clustering import membership
from newszoo.events.pile import Pile
from newszoo.keywords.weights import heaviest, row_of_entries
from newszoo.tables.dates import DAY, iso
from newszoo.text.sentences import SENTENCE, after_dateline, headline
from newszoo.text.words import HAN

HALF_LIFE_DAYS, REPRINT_HEAT = 3, 0.5
KEYWORDS, STEPS, OPENING_SENTENCES, LONGEST_SENTENCE = 8, 8, 4, 200
_OPINION, _FIGURE = (
    re.compile("[时快短述]评|评论|社论|来论|观察|今日谈|论坛[)）]|(?i:opinion|editorial)"),
    re.compile(r"\d"),
)


def warmth(pile: Pile, originals: np.ndarray) -> np.ndarray:
    """What each article adds to its group's heat on the day that it appears."""
    engagement = np.array(pile.columns["engagement"], float)
    return (1 + np.log10(1 + engagement)) * np.where(originals == np.arange(len(pile)), 1, REPRINT_HEAT)


def cooling(days: np.ndarray) -> np.ndarray:
    return 0.5 ** (days / HALF_LIFE_DAYS)


def descriptions(
    pile: Pile, terms: list[str], vectors: sparse.csr_array, groups: np.ndarray, originals: np.ndarray
) -> Iterator[tuple[np.ndarray, dict[str, Any]]]:
    """Each group's rows and its record, hottest first. In a dated pile an undated article is as old as the oldest."""
    ages = np.zeros(len(pile)) if np.isnan(pile.times).all() else (np.nanmax(pile.times) - pile.times) / DAY
    ages, is_first = np.nan_to_num(ages, nan=np.nanmax(ages)), originals == np.arange(len(pile))
    heat, sizes = np.bincount(groups, warmth(pile, originals) * cooling(ages)), np.bincount(groups)
    # A long story is named for where it stands now, and told from its start.
    newest = np.full(len(sizes), np.inf)
    np.minimum.at(newest, groups, ages)
    recency = cooling((ages - newest[groups]) / 2)
    whole, centres = (
        heaviest(membership(groups, x / np.bincount(originals)[originals] / sizes[groups]) @ vectors, 50)
        for x in (1, recency + 0.3)
    )
    typical, topical = (_products(vectors, each, groups) for each in (whole, centres))
    # Of an article and its reprints the first speaks, and of like headlines the one that is not a paragraph.
    lengths = np.array([len(title) / (3 if title.isascii() else 1) for title in pile.columns["title"]])
    is_opinion = np.array([bool(_OPINION.search(title)) for title in pile.columns["title"]])
    fitness = (
        (0.5 + 0.5 * is_first) * np.where(lengths > 0, (30 / lengths.clip(30)) ** 0.5, 0.1) * (1 - 0.4 * is_opinion)
    )
    typical, topical = ((each * fitness).astype(np.float32) for each in (typical, topical * (recency + 0.5)))
    order, starts = np.argsort(groups, kind="stable"), np.append(0, sizes.cumsum()).tolist()
    firsts = centres.indptr[row_of_entries(centres)]
    listed = np.arange(centres.nnz) - firsts < KEYWORDS
    words = [terms[at] for at in centres.indices[listed].tolist()]
    keywords = [words[a:b] for a, b in pairwise([0, *np.diff(centres.indptr).clip(max=KEYWORDS).cumsum().tolist()])]
    ids, times = pile.columns["id"], pile.times.tolist()
    for group in np.lexsort((-sizes, -heat.astype(np.float32))).tolist():
        rows = order[starts[group] : starts[group + 1]]
        members = rows.tolist()
        best, dated = members[topical[rows].argmax()], [times[row] for row in members if times[row] == times[row]]
        yield (
            rows,
            {
                "title": headline(pile.columns["title"][best]) or _key_sentence(pile, best, keywords[group], set()),
                "heat": float(f"{heat[group]:.4g}"),
                "keywords": keywords[group],
                "first": _day(dated[0]) if dated else None,
                "last": _day(dated[-1]) if dated else None,
                "articles": [ids[row] for row in members],
                "reprints": [{"id": ids[row], "of": ids[originals[row]]} for row in members if not is_first[row]],
                "timeline": _timeline(
                    pile, [row for row in members if is_first[row]] or members, typical, keywords[group]
                ),
            },
        )


def _products(vectors: sparse.csr_array, centres: sparse.csr_array, groups: np.ndarray) -> np.ndarray:
    pages = (slice(start, start + 10_000) for start in range(0, len(groups), 10_000))
    return np.concatenate([vectors[page].multiply(centres[groups[page]]).sum(axis=1) for page in pages])


def _day(time: float) -> str | None:
    return iso(time // DAY * DAY if time == time else time)


def _timeline(pile: Pile, rows: list[int], typical: np.ndarray, keywords: list[str]) -> list[dict[str, Any]]:
    """A sentence from the most typical article of the first day, the last, and the busiest between."""
    days: dict[float, list[int]] = {}
    # What only touches on the story is neither its start nor its latest turn.
    least = typical[rows].mean() / 2 if len(rows) > 2 else 0
    for row in rows:
        if (time := pile.columns["time"][row]) is not None and typical[row] >= least:
            days.setdefault(time // DAY, []).append(row)
    steps = list(days.values()) or [[row] for row in sorted(rows, key=lambda row: -typical[row])[:3]]
    if len(steps) > STEPS:
        # Each stretch of the story has its own busiest day, or the peak would take every place.
        stretches = np.array_split(np.arange(1, len(steps) - 1), STEPS - 2)
        steps = [steps[0], *(steps[max(x, key=lambda at: typical[steps[at]].sum())] for x in stretches), steps[-1]]
    said, timeline = set[str](), []
    for step in steps:
        row = max(step, key=typical.__getitem__)
        said.add(sentence := _key_sentence(pile, row, keywords, said))
        entry = {"id": pile.columns["id"][row], "title": headline(pile.columns["title"][row]), "sentence": sentence}
        timeline.append({"date": _day(pile.times[row]), **entry})
    return timeline


def _key_sentence(pile: Pile, row: int, keywords: list[str], said: set[str]) -> str:
    """Of the opening sentences, the earliest that is full, with keywords and a figure."""
    title = pile.columns["title"][row]
    body = pile.columns["body"][row].removeprefix(title).lstrip()
    found = (each[0].strip() for each in islice(SENTENCE.finditer(body, after_dateline(body)), OPENING_SENTENCES))
    best, most = title or body, -1.0
    for at, sentence in enumerate(each for each in found if len(each) >= 12 and each not in said):
        hits = sum(map(sentence.lower().__contains__, keywords))
        if (worth := (2 + hits + bool(_FIGURE.search(sentence))) * min(len(sentence), 40) * 0.8**at) > most:
            best, most = sentence, worth
    longest = LONGEST_SENTENCE * (1 if HAN.search(best) else 3)
    return best if len(best) <= longest else f"{best[:longest]}…"
