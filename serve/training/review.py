"""Rows that a classifier marked for review, and the categories that people gave them."""

import json
import logging
from collections.abc import Iterable
from typing import Any

from newszoo.errors import InputError
from newszoo.predictor import Record
from newszoo.serve.models import Served
from newszoo.serve.refusal import Refusal
from newszoo.serve.store import Store
from newszoo.serve.training.held_back import fingerprint
from newszoo.tables.rows import Chunk

log = logging.getLogger(__name__)
REVIEWED_TASK = "classify"
# Of each model's uncorrected rows, the newest so many are kept. Corrected ones all stay.
MOST_WAITING = 5_000
# Of a longer text, the start and the end are kept, which is all that a classifier reads by default.
HEAD, TAIL, RANKED = 4_000, 1_000, 5


def _clipped(text: str) -> str:
    return text if len(text) <= HEAD + TAIL else f"{text[:HEAD]}\n{text[-TAIL:]}"


def _row(model: str, title: str, body: str, ranking: list[Any]) -> tuple[str, ...]:
    key = f"{fingerprint({'title': title, 'body': body}):016x}"
    return model, key, _clipped(title), _clipped(body), json.dumps(ranking[:RANKED])


class Reviews:
    def __init__(self, store: Store) -> None:
        self._store = store

    def observe(self, model: Served, answered: list[tuple[Chunk, list[Record]]]) -> None:
        """A prediction never fails for the sake of this."""
        marked = [
            _row(model.name, chunk.columns["title"][at], chunk.columns["body"][at], each["ranking"])
            for chunk, predictions in answered
            for at, each in enumerate(predictions)
            if each.get("review") and each.get("ranking")
        ]
        if not marked:
            return
        try:
            with self._store.writing() as database:
                database.executemany("INSERT OR IGNORE INTO reviews VALUES (NULL, ?, ?, ?, ?, ?, NULL)", marked)
                waiting = "FROM reviews WHERE model = ?1 AND category IS NULL"
                oldest = f"SELECT id {waiting} ORDER BY id DESC LIMIT 1 OFFSET ?2"
                database.execute(f"DELETE {waiting} AND id <= ({oldest})", (model.name, MOST_WAITING))
        except InputError as error:
            log.warning("%d rows were not kept for review. %s", len(marked), error)

    def correct(self, model: str, rows: Iterable[tuple[str, str, list[Any]]]) -> None:
        """Each is a title, a body and its categories. A row that was never marked is added."""
        with self._store.writing() as database:
            database.executemany(
                "INSERT INTO reviews VALUES (NULL, ?, ?, ?, ?, ?, ?) "
                "ON CONFLICT (model, key) DO UPDATE SET category = excluded.category",
                ((*_row(model, title, body, []), json.dumps(names)) for title, body, names in rows),
            )

    def listed(self, model: str, corrected: bool, most: int = -1) -> list[dict[str, Any]]:
        """Newest first."""
        query = "SELECT * FROM reviews WHERE model = ? AND (category IS NOT NULL) = ? ORDER BY id DESC LIMIT ?"
        return [
            {key: row[key] for key in ("id", "title", "body")}
            | {key: json.loads(row[key] or "null") for key in ("category", "ranking")}
            for row in self._store.rows(query, model, corrected, most)
        ]

    def counts(self, model: str) -> dict[str, int]:
        query = (
            "SELECT count(*) - count(category) AS waiting, count(category) AS corrected FROM reviews WHERE model = ?"
        )
        return self._store.rows(query, model)[0]

    def corrected(self, model: str) -> list[dict[str, Any]]:
        """As rows to train on."""
        return [{key: row[key] for key in ("title", "body", "category")} for row in self.listed(model, True)]

    def delete(self, model: str, number: int) -> None:
        if not self._store.change("DELETE FROM reviews WHERE model = ? AND id = ?", model, str(number)):
            raise Refusal(404, f"{model} has no row {number} for review.")
