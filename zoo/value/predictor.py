"""Give each article its news value, the five factors behind it, and the chance that it is negative news."""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from pydantic import Field

import newszoo
from newszoo.checkpoint import Checkpoint
from newszoo.collector import collector_paused
from newszoo.errors import InputError
from newszoo.events.pile import read_times
from newszoo.predictor import Record
from newszoo.scorer.predictor import WORDING_GRAPH, ArticleOptions, ScorerPredictor
from newszoo.spread.inputs import encode
from newszoo.tables.inputs import Names, tell_of_absent
from newszoo.tables.reader import read_table
from newszoo.tables.roles import Role
from newszoo.tables.rows import Chunk
from newszoo.value.agreement import agreement, are_picks, read_labels
from newszoo.value.config import DATED, LABEL, OWN, STARTER, ValueConfig
from newszoo.value.factors import NEGATIVE_GRAPH, Assessor, negative


class ValueOptions(ArticleOptions):
    audience: str | None = Field(None, max_length=200, description="The readers' place, in place of the model's.")
    interests: Names | None = Field(None, max_length=100, description="Words for what they care about, likewise.")
    articles: list[Any] | None = Field(None, description="Other dated news, which these may repeat.")

    @property
    def reads_whole_table(self) -> bool:
        return True


class ValuePredictor(ScorerPredictor):
    options = ValueOptions

    def __init__(self, checkpoint: Checkpoint) -> None:
        super().__init__(checkpoint)
        assert isinstance(checkpoint.config, ValueConfig)
        self.config, self._negative, self._told = checkpoint.config, self._open(NEGATIVE_GRAPH), set[str]()
        self._further = [each for each in self.inputs if not each.column.startswith(OWN)]
        keys = dict.fromkeys(each.key for each in self._further)
        *roles, label = (replace(x, aliases=tuple(set(x.aliases) - keys.keys())) for x in (*DATED.roles, LABEL))
        self.schema = replace(DATED, roles=(*roles, *(Role(key, ()) for key in keys)))
        self.labelled_schema = replace(DATED, roles=(*self.schema.roles, label), needs=(*DATED.needs, ("label",)))

    def negative(self, texts: Mapping[str, list[str]]) -> np.ndarray:
        return negative(self._negative, texts)()

    def tabled(self, options: dict[str, Any]) -> dict[str, Any]:
        given = options.get("articles")
        return options if given is None else options | {"articles": Chunk.join(read_table(given, DATED)).records()}

    def _assessed(self, table: Chunk, options: ValueOptions) -> tuple[list[Record], np.ndarray, np.ndarray]:
        """The factors, the chances of negative news, and the graph's columns."""
        pending = {"negative": negative(self._negative, table.columns)}
        if WORDING_GRAPH in self.manifest.files:
            pending["wording"] = self.wording(table.columns)
        others = Chunk.join(read_table(options.articles or [], DATED))
        every = {name: table.columns[name] + others.columns.get(name, []) for name in ("id", "title", "body")}
        times = np.concatenate([read_times(each, None) for each in (table, others) if len(each)])
        interests = self.config.interests if options.interests is None else options.interests
        assessor = Assessor(options.audience or self.config.audience, interests)
        with collector_paused():
            assessed, numbers = assessor.assess(every, times, len(table))
        numbers |= {name: result() for name, result in pending.items()}
        tell_of_absent(table, list(dict.fromkeys(each.column for each in self._further)), self._told)
        further = zip((each.name for each in self._further), encode(table, self._further).T, strict=True)
        return assessed, numbers["negative"], self.columns({OWN + x: y for x, y in numbers.items()} | dict(further))

    def _predict(self, chunk: Chunk, options: ValueOptions) -> list[Record]:
        assessed, chances, columns = self._assessed(chunk, options)
        numbers = (self.scores(columns).round(4).tolist(), chances.round(4).tolist())
        return [
            {"id": own, "score": score, "negative": chance, "factors": factors}
            if has_text
            else {"id": own, "score": None, "negative": None, "factors": None}
            for own, has_text, score, chance, factors in zip(
                chunk.columns["id"], chunk.has_text(), *numbers, assessed, strict=True
            )
        ]

    def _evaluate(self, chunks: Iterable[Chunk], options: ValueOptions) -> tuple[dict[str, Any], Callable[[], str]]:
        table = Chunk.join(chunks)
        labels = read_labels(table)
        kept = ~np.isnan(labels)
        columns, labels = self._assessed(table, options)[2][kept], labels[kept]
        lengths = np.array([len(body) for body in table.columns["body"]])[kept]
        measure = partial(agreement, labels=labels, lengths=lengths, usual=self.manifest.data["usual_grade"])
        metrics, name = measure(self.scores(columns)), "roc_auc" if are_picks(labels) else "spearman"
        metrics |= {"skipped_rows": int(sum(~kept)), "factors": self.importance(columns, lambda x: measure(x)[name])}
        return metrics, partial(self._report, metrics, "For exact and within-one agreement, grades are rounded.", name)


def load_value(model: str | os.PathLike[str] | None = None) -> ValuePredictor:
    loaded = newszoo.load(model or STARTER)
    if not isinstance(loaded, ValuePredictor):
        raise InputError(f"{loaded.name} is a model for {loaded.manifest.task}. Give one for value, such as {STARTER}.")
    return loaded
