"""The classifier's evaluation as one HTML page."""

from collections import Counter
from typing import Any

import numpy as np

from newszoo.classify.evaluation import Tally
from newszoo.manifest import Manifest
from newszoo.metrics import reliability
from newszoo.page import heat_table, line_chart, page, section, table
from newszoo.tables.cells import spelled

MATRIX_CATEGORIES = 25
BASELINES = {
    "naive_bayes": ("Naive Bayes", "on each category's chi-square terms"),
    "phrases_mentioned": ("a count of phrases", "from each category's name and explanation"),
    "seed_count": ("a count of seed words", "in which a negated one counts for the other side"),
}


def report(name: str, manifest: Manifest, tally: Tally, metrics: dict[str, Any]) -> str:
    baseline = metrics["baseline"]
    title, method = BASELINES[baseline["name"]]
    single = [
        (key.replace("_", " "), value, baseline.get(key))
        for key, value in metrics.items()
        if not isinstance(value, dict | list)
    ]
    per_class = [(spelled(row["category"]), *list(row.values())[1:]) for row in metrics["per_class"]]
    mistakes = [
        (spelled(m.id), m.excerpt, _names(tally, m.truth), _names(tally, [m.answer]), m.score) for m in tally.mistakes
    ]
    sections = [
        section(
            "Scores",
            f"Beside {title} {method}.",
            table(("", "model", title), single),
        ),
        _confusion(tally),
        _calibration(tally),
        _learning_curves(manifest.training.get("history", {})),
        section(
            "Likely label errors",
            "The mistakes that the model is surest of. Check these labels first."
            if mistakes
            else "There are no mistakes.",
            table(("id", "article", "label", "answer", "score"), mistakes) if mistakes else "",
        ),
        section(
            "Categories",
            "Support is the number of rows with the label.",
            table(list(metrics["per_class"][0]), per_class),
        ),
    ]
    return page(f"Evaluation of {name}", sections)


def _names(tally: Tally, numbers: Any) -> str:
    return ", ".join(spelled(tally.names[number]) for number in numbers)


def _confusion(tally: Tally) -> str:
    pairs = Counter(
        (label, label if label in answers else answers[0])
        for truth, answers in zip(tally.truth, tally.answers, strict=True)
        for label in truth
    )
    note, shown = "A row is the label, and a column the answer.", list(range(len(tally.names)))
    if len(shown) > MATRIX_CATEGORIES:
        confused = Counter[int]()
        for (label, answer), count in pairs.items():
            confused.update({label: count, answer: count} if label != answer else {label: 0})
        shown = sorted(number for number, _ in confused.most_common(MATRIX_CATEGORIES))
        note += f" These are the {len(shown)} categories most often confused, of {len(tally.names):,}."
    counts = [[pairs[label, answer] for answer in shown] for label in shown]
    return section("Confusion matrix", note, heat_table([_names(tally, [number]) for number in shown], counts))


def _calibration(tally: Tally) -> str:
    scores, right = np.array(tally.scores), tally.right
    bins = [(each["score"], each["right"]) for each in reliability(scores, right)]
    precision = right[np.argsort(-scores, kind="stable")].cumsum() / np.arange(1, len(right) + 1)
    counts = np.unique(np.ceil(np.linspace(0.05, 1, 20) * len(right)).astype(int))
    coverage = [(count / len(right), float(precision[count - 1])) for count in counts.tolist()]
    return section(
        "Calibration",
        "How often answers with a given score are right, and the precision if only the surest rows are answered.",
        line_chart({"model": bins, "ideal": [(0.0, 0.0), (1.0, 1.0)]}, "score", "share right"),
        line_chart({"model": coverage}, "share of rows answered", "precision"),
    )


def _learning_curves(history: dict[str, list[dict[str, float]]]) -> str:
    charts = []
    for stage, epochs in history.items():
        for measure in ("loss", "accuracy"):
            keys = [key for key in epochs[0] if key.endswith(measure)]
            series = {key.replace("_", " "): [(n, scores[key]) for n, scores in enumerate(epochs, 1)] for key in keys}
            if series:
                charts.append(line_chart(series, f"epoch of the {stage} stage", measure))
    if not charts:
        return ""
    note = "From the training run. The training loss is each stage's own; the dev loss is calibrated log loss."
    return section("Learning curves", note, *charts)
