"""Scored comments, article by article."""

from collections import defaultdict
from collections.abc import Iterator

from newszoo.predictor import Record
from newszoo.tables.cells import key

# A comment whose sentiment is nearer to 0 than this is neutral.
NEUTRAL = 0.2


def threads(records: list[Record]) -> Iterator[tuple[Record, list[Record]]]:
    """Each article's first comment, and all that have a score, best first."""
    groups = defaultdict[str, list[Record]](list)
    for record in records:
        groups[key(record["article_id"])].append(record)
    for group in groups.values():
        yield group[0], sorted((x for x in group if x["score"] is not None), key=lambda each: -each["score"])


def summary(first: Record, ranked: list[Record], top: int) -> Record:
    moods, count = [each["sentiment"] for each in ranked], len(ranked)
    totals = {
        "mood": sum(moods),
        "positive": sum(mood >= NEUTRAL for mood in moods),
        "negative": sum(mood <= -NEUTRAL for mood in moods),
    }
    return {
        "article_id": first["article_id"],
        "article_known": first["article_known"],
        "comments": count,
        **{name: round(total / count, 4) if count else None for name, total in totals.items()},
        "best": [{"id": each["id"], "score": each["score"]} for each in ranked[:top]],
    }
