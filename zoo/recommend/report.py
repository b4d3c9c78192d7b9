"""A recommender's evaluation as one page, with the paper's experiment on the weight of low ratings."""

from typing import TYPE_CHECKING, Any

import numpy as np

from newszoo.page import line_chart, page, score_tables, section, table
from newszoo.recommend.clicks import Clicks
from newszoo.recommend.diffusion import Graph, Signs, trial
from newszoo.recommend.measures import TOP, list_metrics

if TYPE_CHECKING:
    from newszoo.recommend.predictor import RecommendPredictor

SHARES, LOW_WEIGHTS = (1.0, 0.5, 0.2), (-1.0, -0.5, -0.25, 0.0, 0.25, 0.5, 1.0)


def sweep(known: Clicks, wanted: Clicks, liked_from: float) -> dict[str, list[dict[str, float]]]:
    """Mass diffusion's measures for each of LOW_WEIGHTS, on ever fewer of the training edges."""
    random = np.random.default_rng(0)
    whole, readers, wanted = trial(known, wanted, random)
    draws, owners, results = random.random(len(whole.clicks)), np.searchsorted(readers, wanted.users), {}
    for share in SHARES if len(readers) else ():
        graph = Graph(whole.clicks.take(draws < share), whole.shape)
        lists = (graph.lists(Signs(liked_from=liked_from, low=[[low] * 2] * 2), readers, TOP) for low in LOW_WEIGHTS)
        results[f"{len(graph.clicks) / np.prod(graph.shape):.2%}"] = [
            list_metrics(each, owners, wanted.items, graph.shape[1]) for each in lists
        ]
    return results


def findings(results: dict[str, list[dict[str, float]]]) -> list[tuple[str, str, str]]:
    """Each of the paper's claims, whether it holds here, and the evidence."""
    dense, *_, sparse = results
    best = {name: LOW_WEIGHTS[int(np.argmax([each["f1"] for each in rows]))] for name, rows in results.items()}
    ends = [results[dense][at]["diversity"] for at in (0, -1)]
    claims = [
        ("The best weight is negative on dense data", best[dense] < 0, f"{best[dense]:g} at a density of {dense}"),
        ("The best weight is positive on sparse data", best[sparse] > 0, f"{best[sparse]:g} at a density of {sparse}"),
        ("Lists grow more diverse with the weight", ends[1] > ends[0], "{:.3f} at −1, and {:.3f} at 1".format(*ends)),
    ]
    return [(claim, "holds" if holds else "does not hold", evidence) for claim, holds, evidence in claims]


def report(model: "RecommendPredictor", metrics: dict[str, Any], wanted: Clicks) -> str:
    signs = model.weights.signs
    parts = [
        section("Scores", "Of likes that the model had not seen, for each reader who has one.", *score_tables(metrics))
    ]
    results = {} if model.clicks.liked(signs.liked_from).all() else sweep(model.clicks, wanted, signs.liked_from)
    if len(results) < 2:
        parts.append(section("The weight of low ratings", "There are none to weigh, or too few clicks to try it on."))
    else:
        charts = (
            line_chart(
                {x: [(a, y[name]) for a, y in zip(LOW_WEIGHTS, rows, strict=True)] for x, rows in results.items()},
                "weight of a low rating",
                name,
            )
            for name in ("f1", "diversity")
        )
        note = "Plain mass diffusion, at the training data's own density and with edges left out."
        parts.append(
            section("The weight of low ratings", note, *charts, table(("the paper", "here", ""), findings(results)))
        )
        groups = [(name, *map(float, row)) for name, row in zip(("inactive", "active"), signs.low, strict=True)]
        note = "The paper finds it positive between the inactive and the unpopular, and negative at the other corner."
        parts.append(
            section("The model's own weights", note, table(("readers", "unpopular items", "popular items"), groups))
        )
    return page(f"Evaluation of {model.name}", parts)
