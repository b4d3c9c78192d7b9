"""Score a search by categories or by rated pairs, and sweep its settings."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from newszoo.embed.evaluation import complete_rows
from newszoo.embed.trial import TOP, Sample, Trial, correlations
from newszoo.errors import InputError, listing
from newszoo.similar.index import Index, Search
from newszoo.similar.report import report
from newszoo.similar.sweeps import Sweeps
from newszoo.tables import cells
from newszoo.tables.rows import Chunk

if TYPE_CHECKING:
    from newszoo.similar.predictor import SimilarOptions, SimilarPredictor

BASELINE = "keywords alone"


def evaluate(
    model: "SimilarPredictor", chunks: Iterable[Chunk], options: "SimilarOptions"
) -> tuple[dict[str, Any], Callable[[], str]]:
    index = model.index()
    search, sample, pairs, tally = replace(model.search_of(options, index), top=TOP), Sample(), [], Counter[str]()
    has_categories = any(index.base.articles.listed["category"])
    for chunk in chunks:
        sample.add(chunk)
        pairs += complete_rows(chunk, ("id1", "id2", "similarity"))
        if has_categories and any(chunk.columns["category"]):
            tally.update(_same_category(model, index, chunk, search))
    if pairs:
        metrics = _rated_pairs(index, pairs, search.alpha)
        return metrics, partial(report, model, metrics, sample, None)

    sweeps = Sweeps(model, Trial.of(sample, model.segmenter), search.alpha)
    if tally["queries"]:
        metric, searched = f"precision_at_{TOP}", "the index"
        score, baseline = (tally[name] / (tally["queries"] * min(TOP, max(index.size, 1))) for name in ("", BASELINE))
    else:
        metric, searched = sweeps.trial.metric, "the table"
        score, baseline = sweeps.blend(), sweeps.blend(alpha=0)
    metrics = {"rows": sample.rows, "searched": searched, metric: score, "sweeps": sweeps.rows()}
    metrics["baseline"] = {"name": BASELINE, metric: baseline}
    return metrics, partial(report, model, metrics, sample, sweeps.trial.metric)


def _same_category(model: "SimilarPredictor", index: Index, chunk: Chunk, search: Search) -> Counter[str]:
    """The queries that have a category, and their hits that share one: the model's, under "", and the baseline's."""
    queries, own = model.queries(chunk, index)
    wanted = [set(map(cells.folded, names)) for names in chunk.columns["category"]]
    tally = Counter(queries=sum(map(bool, wanted)))
    for name, alpha in (("", search.alpha), (BASELINE, 0)):
        for names, stories in zip(wanted, index.stories(queries, own, replace(search, alpha=alpha)), strict=True):
            found = index.listed("category", np.array([rows[0] for _, rows in stories], int))
            tally[name] += sum(not names.isdisjoint(map(cells.folded, each)) for each in found)
    return tally


def _rated_pairs(index: Index, pairs: list[tuple[Any, ...]], alpha: float) -> dict[str, Any]:
    keys = [cells.spelled(key) for pair in pairs for key in pair[:2]]
    if unknown := [key for key in dict.fromkeys(keys) if index.row_of(key) < 0]:
        raise InputError(f"The rated articles {listing(unknown)} are not in the index. Add them with `newszoo update`.")
    articles, ratings = index.take(np.array(list(map(index.row_of, keys)))), np.array([pair[2] for pair in pairs])
    cosines = (articles.vectors[::2] * articles.vectors[1::2]).sum(axis=1)
    overlaps = (articles.keywords[::2] * articles.keywords[1::2]).sum(axis=1)
    baseline = {"name": BASELINE, **correlations(overlaps, ratings)}
    return {"rows": len(pairs), **correlations((1 - alpha) * overlaps + alpha * cosines, ratings), "baseline": baseline}
