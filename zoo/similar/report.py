"""The report on a similar-news index: scores, sweeps and maps."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from newszoo.embed.report import maps
from newszoo.embed.trial import Sample
from newszoo.page import line_chart, page, score_tables, section
from newszoo.similar.sweeps import CURVES

if TYPE_CHECKING:
    from newszoo.similar.predictor import SimilarPredictor

AXES = {"keywords": "keyword count", "alpha": "α, the weight of the vectors", "width": "vector width"}


def report(model: "SimilarPredictor", metrics: Mapping[str, Any], sample: Sample, swept: str | None) -> str:
    scores, *sweeps = score_tables(metrics)
    parts = [section("Scores", "Beside keyword overlap alone.", scores)]
    if swept:
        charts = []
        for setting, axis in AXES.items():
            rows = [row for row in metrics["sweeps"] if row["setting"] == setting]
            curves = {name: [(row["value"], row[name]) for row in rows] for name in CURVES if rows[0][name] is not None}
            charts.append(line_chart({name.replace("_", " "): each for name, each in curves.items()}, axis, swept))
        note = (
            "The table's rows are searched among themselves, with one setting moved at a time. "
            "A narrower vector is the first principal components of the trained one."
        )
        parts.append(section("Sweeps", note, *charts, *sweeps))
    return page(f"Evaluation of {model.name}", [*parts, *maps(model, sample)])
