"""Tally a classifier's answers against the truth."""

import heapq
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from newszoo.classify.answers import chosen_categories
from newszoo.manifest import Label
from newszoo.metrics import calibration_error, category_metrics, label_matrix
from newszoo.tables.roles import joined

MISTAKES, EXCERPT_CHARACTERS = 50, 100


class Baseline(Protocol):
    name: str

    def best(self, texts: Sequence[str]) -> np.ndarray: ...


class Mistake(NamedTuple):
    score: float
    id: Any
    excerpt: str
    truth: Sequence[int]
    answer: int


class Tally:
    """Keeps a few numbers a row. A label number past the model's own is a category that it does not know."""

    def __init__(self, labels: list[Label], thresholds: np.ndarray | None, baseline: Baseline) -> None:
        self.labels, self._thresholds, self._baseline = labels, thresholds, baseline
        self.names = [label.name for label in labels]
        self.truth: list[Sequence[int]] = []
        self.answers: list[list[int]] = []
        self.scores: list[float] = []
        self.mistakes: list[Mistake] = []
        self._baseline_answers: list[list[int]] = []

    def add(self, texts: Mapping[str, Sequence[Any]], truth: Sequence[Sequence[int]], scores: np.ndarray) -> None:
        answers, best, whole = (chosen_categories(scores, self._thresholds), scores.max(axis=1).tolist(), joined(texts))
        ids = texts.get("id", [None] * len(truth))
        mistakes = (
            Mistake(score, own, text.strip()[:EXCERPT_CHARACTERS], labels, chosen[0])
            for score, own, text, labels, chosen in zip(best, ids, whole, truth, answers, strict=True)
            if chosen[0] not in labels
        )
        self.mistakes = heapq.nlargest(MISTAKES, [*self.mistakes, *mistakes], key=lambda each: each.score)
        self.truth += truth
        self.answers += answers
        self.scores += best
        self._baseline_answers += self._baseline.best(whole)[:, None].tolist()

    @property
    def right(self) -> np.ndarray:
        """Whether each row's first answer is one of its categories."""
        return np.array([answers[0] in truth for answers, truth in zip(self.answers, self.truth, strict=True)])

    def metrics(self) -> dict[str, Any]:
        truth = label_matrix(self.truth, len(self.names))
        own, baseline = (
            category_metrics(truth, label_matrix(answers, len(self.names)), self.names)
            for answers in (self.answers, self._baseline_answers)
        )
        per_class = own.pop("per_class")
        del baseline["per_class"]
        metrics = {
            "rows": len(self.truth),
            **own,
            "calibration_error": calibration_error(np.array(self.scores), self.right),
        }
        if any(label.parents for label in self.labels):
            metrics["top_level_accuracy"] = self._top_level_accuracy()
        return metrics | {"baseline": {"name": self._baseline.name, **baseline}, "per_class": per_class}

    def abstention(self, threshold: float) -> dict[str, float | None]:
        """The share of rows that reach a score, and the precision of their answers."""
        answered = self.right[np.array(self.scores) >= threshold]
        return {
            "coverage": len(answered) / len(self.scores),
            "precision": float(answered.mean()) if len(answered) else None,
        }

    def _top_level_accuracy(self) -> float:
        roots = [(label.parents or [label.name])[-1] for label in self.labels] + self.names[len(self.labels) :]
        pairs = zip(self.answers, self.truth, strict=True)
        return float(np.mean([roots[answers[0]] in [roots[label] for label in truth] for answers, truth in pairs]))

    def precision_thresholds(self) -> list[dict[str, float]]:
        """Rising scores, each with the precision that can be expected of the answers at or above it.

        One mistake is added to every count, so that a few lucky rows promise little.
        """
        order = np.argsort(self.scores, kind="stable")[::-1]
        scores, answered = np.array(self.scores)[order], np.arange(1, len(order) + 1)
        precision = np.floor(1000 * self.right[order].cumsum() / (answered + 1) + 1e-9) / 1000
        steps: list[dict[str, float]] = []
        for at in np.flatnonzero(np.diff(scores, append=-1))[::-1]:
            if not steps or precision[at] > steps[-1]["precision"]:
                steps.append({"score": float(scores[at]) if steps else 0.0, "precision": float(precision[at])})
        return steps
