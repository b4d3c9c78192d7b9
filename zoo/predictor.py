"""What every task's predictor offers."""

import json
import math
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

from onnxruntime import InferenceSession
from pydantic import BaseModel, ConfigDict, ValidationError

from newszoo import limits
from newszoo.checkpoint import Checkpoint
from newszoo.config import describe
from newszoo.errors import InputError, listing
from newszoo.manifest import GRAPH, REFERENCE, TOKENIZER
from newszoo.runtime import open_session, uses_gpu
from newszoo.state import Store
from newszoo.tables import cells
from newszoo.tables.reader import Data, read_table
from newszoo.tables.roles import Schema
from newszoo.tables.rows import Chunk
from newszoo.tables.writer import check_page_name, write_page

if TYPE_CHECKING:
    from newszoo.encoders.tokens import Tokens

Record = dict[str, Any]


class Options(BaseModel):
    """A task's choices at prediction time, the same in Python, on the command line and over HTTP."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    @classmethod
    def checked(cls, options: Mapping[str, Any], owner: str) -> Self:
        for name in options.keys() - cls.model_fields.keys():
            raise InputError(f"Bad option: {owner} has no {name!r}. It has {listing(cls.model_fields) or 'none'}.")
        try:
            return cls(**options)
        except ValidationError as error:
            raise InputError(f"Bad option: {describe(error)}") from None

    @property
    def is_slow(self) -> bool:
        """Whether a few records can take long, so that a server keeps them from holding up others."""
        return False

    @property
    def reads_whole_table(self) -> bool:
        """Whether a row's answer depends on the other rows of its table."""
        return False

    def counted(self, records: int) -> Iterator[tuple[str, int, int]]:
        """What a request is limited in: its name, its count and its limit."""
        yield "records", records, limits.REQUEST_RECORDS


class Predictor(ABC):
    """A loaded checkpoint. It can be shared between threads."""

    # The columns of a table to predict for, and of one to evaluate on.
    schema: Schema
    labelled_schema: Schema
    options: ClassVar[type[Options]] = Options

    def __init__(self, checkpoint: Checkpoint) -> None:
        self.checkpoint, self.manifest = checkpoint, checkpoint.manifest
        self.name, self.version = checkpoint.name, checkpoint.version
        self.session = self._open(GRAPH)

    @cached_property
    def remembering(self) -> Schema:
        """The schema, with the columns that were chosen in training."""
        return replace(self.schema, remembered=self.manifest.columns)

    def predict(self, records: Data, **options: Any) -> list[Record]:
        """One prediction for each record, in order. A record is a mapping of column to value, or a text.

        A `pathlib.Path` is read as a table. The keywords are those of `stream`.
        """
        if isinstance(records, str):
            raise InputError("predict takes a list of records or texts, or a pathlib.Path; not one string.")
        return list(self.stream(records, **options))

    def stream(
        self, data: Data, *, columns: Mapping[str, str] | None = None, ignore: Iterable[str] = (), **options: Any
    ) -> Iterator[Record]:
        """Predictions as they are made, in memory that does not grow with the table."""
        chosen = self.choose(self.tabled(options))
        chunks = read_table(data, self.remembering.using(columns, ignore))
        if chosen.reads_whole_table:
            chunks = filter(len, [Chunk.join(chunks)])
        return chain.from_iterable(self._predict(chunk, chosen) for chunk in chunks)

    def read(self, records: Iterable[Any]) -> Chunk:
        """A request's records, checked. They can name no file."""
        chunks = list(read_table(list(records), self.remembering))
        return chunks[0] if len(chunks) == 1 else Chunk.join(chunks)

    def predict_each(self, requests: Sequence[Chunk], options: Options) -> list[list[Record] | Exception]:
        """What each request would get alone, or the error that it would raise, from one pass where that can be."""
        answers: dict[int, list[Record] | Exception] = {}
        joined = [at for at, chunk in enumerate(requests) if len(chunk) and self._joins(chunk)]
        if len(joined) > 1 and not options.reads_whole_table:
            # Whichever request is at fault fails again below.
            with suppress(Exception):
                records = iter(self._predict(Chunk.join(requests[at] for at in joined), options))
                answers = {at: list(islice(records, len(requests[at]))) for at in joined}
        for at in range(len(requests)):
            if at not in answers:
                try:
                    answers[at] = self._predict(requests[at], options) if len(requests[at]) else []
                except Exception as error:
                    answers[at] = error
        return [answers[at] for at in range(len(requests))]

    def evaluate(
        self,
        data: Data,
        *,
        report: str | os.PathLike[str] | None = None,
        columns: Mapping[str, str] | None = None,
        ignore: Iterable[str] = (),
        **options: Any,
    ) -> dict[str, Any]:
        """The task's metrics on a labelled table, with a cheap baseline's beside them.

        `report` names an HTML file to write as well.
        """
        if report:
            check_page_name(report)
        schema = replace(self.labelled_schema, remembered=self.manifest.columns)
        chunks = read_table(self._labelled(data), schema.using(columns, ignore))
        metrics, render = self._evaluate(chunks, self.choose(self.tabled(options)))
        if report:
            write_page(render(), report)
        return metrics

    def replay(self) -> None:
        """Refuse to go on unless the checkpoint's reference inputs still give their stored outputs."""
        try:
            reference = json.loads((self.checkpoint.folder / REFERENCE).read_bytes())
            inputs, stored = list(reference["inputs"]), list(map(self._steady, reference["outputs"]))
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise self.checkpoint.damaged(f"{REFERENCE} holds no inputs and outputs") from None
        if not _agree(stored, list(map(self._steady, self.predict(inputs))), self._leeway):
            raise self.checkpoint.damaged(f"its answers differ from those in {REFERENCE}")

    def tabled(self, options: dict[str, Any]) -> dict[str, Any]:
        """Read the options that name a table. `choose` never does, so that a request cannot name a file."""
        return options

    def _joins(self, chunk: Chunk) -> bool:
        """Whether each of these rows gets one record, which is the same whatever other rows stand beside it."""
        return False

    def _labelled(self, data: Data) -> Data:
        """A task may take further forms of file to evaluate on."""
        return data

    @property
    def _leeway(self) -> float:
        """How far a number may be from its reference."""
        return 1e-3

    def _steady(self, record: Record) -> Record:
        """The fields of a prediction that other hardware gives too. Near ties in a ranking can swap."""
        return {name: value for name, value in record.items() if name != "ranking"}

    def _open(self, name: str) -> InferenceSession:
        path, on_gpu = self.checkpoint.path(name), uses_gpu(has_encoder=TOKENIZER in self.manifest.files)
        try:
            return open_session(path, on_gpu)
        except Exception as error:  # ONNX Runtime's errors share no narrower base.
            raise self.checkpoint.damaged(f"ONNX Runtime cannot load {name} ({error})") from None

    def _tokens(self) -> "Tokens":
        from newszoo.encoders.tokens import Tokens

        content = self.checkpoint.path(TOKENIZER).read_bytes()
        try:
            return Tokens(content)
        except Exception as error:  # The errors of tokenizers share no narrower base.
            raise self.checkpoint.damaged(f"{TOKENIZER} cannot be read ({error})") from None

    def choose(self, options: Mapping[str, Any]) -> Options:
        """Check the options of a prediction."""
        return self.options.checked(options, f"a model for {self.manifest.task}")

    @abstractmethod
    def _predict(self, chunk: Chunk, options: Any) -> list[Record]: ...

    @abstractmethod
    def _evaluate(self, chunks: Iterable[Chunk], options: Any) -> tuple[dict[str, Any], Callable[[], str]]:
        """The metrics, and a function that writes them up as HTML."""


class LivePredictor(Predictor):
    """A model that takes new records after training. They live in a store, and the checkpoint stays as it is."""

    updated_schema: Schema
    # Unless this is set, records are removed by their id.
    removed_schema: Schema | None = None
    store: Store | None = None

    def use_state(self, folder: str | os.PathLike[str]) -> None:
        """Answer with the updates that a folder holds, whichever process wrote them, and put further ones there."""
        self.store = Store(Path(folder).expanduser(), self.manifest.task)

    def update(
        self, data: Data, *, remove: bool = False, columns: Mapping[str, str] | None = None, ignore: Iterable[str] = ()
    ) -> dict[str, int]:
        """Add or replace records, or remove them by id: all of them, or on an error none. Returns counts."""
        if self.store is None:
            raise InputError(f"{self.name} has nowhere to keep updates. Open it with a state folder (--state DIR).")
        schema = self.updated_schema
        if remove:
            schema = self.removed_schema or replace(schema, needs=(("id",),), others=False)
        chunks = read_table(data, replace(schema, remembered=self.manifest.columns).using(columns, ignore))
        return (self._remove if remove else self._add)(self.store, chunks)

    @abstractmethod
    def _add(self, store: Store, chunks: Iterable[Chunk]) -> dict[str, int]: ...

    @abstractmethod
    def _remove(self, store: Store, chunks: Iterable[Chunk]) -> dict[str, int]: ...


def removed_ids(chunks: Iterable[Chunk]) -> list[str]:
    return list(dict.fromkeys(cells.spelled(own) for chunk in chunks for own in chunk.with_own_ids().columns["id"]))


def _agree(stored: Any, fresh: Any, leeway: float) -> bool:
    """A later release may add fields."""
    if isinstance(stored, dict):
        return all(_agree(value, fresh.get(key), leeway) for key, value in stored.items())
    if isinstance(stored, list):
        is_alike = isinstance(fresh, list) and len(stored) == len(fresh)
        return is_alike and all(_agree(one, other, leeway) for one, other in zip(stored, fresh, strict=True))
    if isinstance(stored, int | float) and isinstance(fresh, int | float):
        return math.isclose(stored, fresh, rel_tol=1e-3, abs_tol=leeway)
    return bool(stored == fresh)
