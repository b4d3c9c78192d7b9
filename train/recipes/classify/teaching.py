"""Distillation: a teacher labels the rows that have no category."""

import logging

import newszoo
from newszoo.errors import InputError
from newszoo.manifest import Label
from newszoo.tables.cells import Name
from newszoo.tables.reader import Data
from newszoo.tables.rows import Chunk

log = logging.getLogger(__name__)
# The student learns the teacher's likeliest categories, down to this probability.
TOP, FAINTEST = 3, 0.03

Doubts = list[tuple[Name, float]]


class Teacher:
    def __init__(self, name: str, categories: Data | None) -> None:
        model = newszoo.load(name)
        if model.manifest.task != "classify":
            raise InputError(f"{name} is a model for {model.manifest.task}. Give --teacher a classifier.")
        self._model, self._categories, self._rows = model, categories, 0
        model.predict([], categories=categories)

    @property
    def labels(self) -> list[Label]:
        return self._model.manifest.labels

    def label(self, chunk: Chunk) -> dict[int, Doubts]:
        """Fill in the chunk's missing categories. Returns those rows, with their probabilities if they add up to 1."""
        columns, has_text = chunk.columns, chunk.has_text()
        rows = [row for row, names in enumerate(columns["category"]) if has_text[row] and not names]
        texts = [{"title": columns["title"][row], "body": columns["body"][row]} for row in rows]
        taught = {}
        for row, answer in zip(rows, self._model.predict(texts, top=TOP, categories=self._categories), strict=True):
            columns["category"][row] = answer.get("categories") or [answer["category"]]
            likely = [each for each in answer["ranking"] if each["score"] >= min(FAINTEST, answer["score"])]
            taught[row] = [] if "categories" in answer else [(each["category"], each["score"]) for each in likely]
        if rows:
            self._rows += len(rows)
            log.info("%s has labelled %d rows", self._model.name, self._rows)
        return taught
