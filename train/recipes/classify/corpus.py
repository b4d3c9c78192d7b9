"""Read the labelled articles, check them, and choose the dev rows."""

import hashlib
import logging
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from datasets import Dataset
from pydantic import BaseModel
from scipy import sparse

from newszoo.classify.categories import describe_labels
from newszoo.classify.config import ClassifyConfig
from newszoo.classify.labels import LabelSet
from newszoo.errors import InputError, listing
from newszoo.manifest import Label
from newszoo.metrics import label_matrix
from newszoo.tables import cells, dates
from newszoo.tables.reader import Data, read_table
from newszoo.tables.roles import ARTICLES
from newszoo.text.codepoints import clip
from newszoo.text.words import is_chinese
from newszoo.train.prepared import store
from newszoo.train.recipe import Job
from newszoo.train.recipes.classify.teaching import Doubts, Teacher
from newszoo.train.split import hold_out, reprint_groups

log = logging.getLogger(__name__)
TEXTS = "texts.arrow"
RARE_BELOW = 5
SPACED_STRETCH = 4
# With so many dev rows that the user labelled, none that a teacher labelled is among them.
OWN_DEV_FROM = 20
SKIPS = {
    "empty": "with no text",
    "unlabelled": "with no category",
    "duplicate": "that repeat an earlier row",
    "dev_overlap": "of dev that are also training rows",
    "dev_unknown": "of dev whose category is not in the training rows",
}


class Corpus(BaseModel):
    """The label numbers of each row of TEXTS, and which rows are for training and for dev."""

    labels: list[Label]
    targets: list[list[int]]
    train: list[int]
    dev: list[int]
    summary: dict[str, Any]
    # The settings that the data decide.
    settings: dict[str, Any]
    is_chinese: bool = False
    # A teacher's probabilities for training rows: (row, label, probability).
    doubts: list[tuple[int, int, float]] = []

    def truth(self) -> sparse.csr_array:
        """[rows, categories]. A row for each category's own text follows the articles'."""
        count = len(self.labels)
        hard = label_matrix(self.targets + [[number] for number in range(count)], count)
        if not self.doubts:
            return hard
        rows, labels, chances = zip(*self.doubts, strict=True)
        soft = sparse.csr_array((chances, (rows, labels)), hard.shape, np.float32)
        totals = soft.sum(axis=1)[:, None]
        return sparse.csr_array(hard * (totals == 0) + soft * (1 / totals.clip(1e-9)), dtype=np.float32)


def pages(texts: Dataset, size: int = 1_000) -> Iterator[tuple[np.ndarray, dict[str, list[str]]]]:
    """Row numbers and their columns, a page at a time."""
    for number, page in enumerate(texts.iter(size)):
        yield number * size + np.arange(len(page["title"])), page


class CorpusReader:
    """Without a categories table, a label takes its explanation from the teacher's or from the `earlier` ones."""

    def __init__(self, job: Job, config: ClassifyConfig, earlier: list[Label]) -> None:
        self.job, self.config, self._is_chinese = job, config, False
        if "unlabelled" in job.tables and not config.teacher:
            raise InputError("Unlabelled rows are of use only with a teacher. Add --teacher MODEL.")
        self._teacher = Teacher(config.teacher, job.tables.get("categories")) if config.teacher else None
        self._earlier, self._taught = earlier + (self._teacher.labels if self._teacher else []), dict[int, Doubts]()
        self.labels = LabelSet(config.merge_labels, config.label_separator)
        self.targets: list[list[int]] = []
        self.digest = hashlib.sha256()
        self._published: list[str] = []
        self._places: list[str] = []
        self._seen: dict[bytes, list[int]] = {}
        self._skipped: dict[str, list[str]] = {reason: [] for reason in SKIPS}
        self._conflicts: list[str] = []
        self._training_rows = self._known = 0

    def read(self, folder: Path) -> Corpus:
        texts = store(folder / TEXTS, {"title": pa.string(), "body": pa.string()}, self._chunks())
        names = self.labels.names[: self._known]
        order = sorted(range(len(names)), key=lambda number: cells.spelled(names[number]))
        names, renumbered = [names[number] for number in order], np.argsort(order).tolist()
        targets = [sorted(renumbered[label] for label in row) for row in self.targets]
        explained = {self.labels.key(label.name): label.explanation for label in self._earlier}
        labels = [Label(name=name, explanation=explained.get(self.labels.key(name), "")) for name in names]
        if "categories" in self.job.tables:
            labels = describe_labels(names, self.job.tables["categories"], self.labels)

        sizes = Counter(label for row in targets[: self._training_rows] for label in row)
        is_dev, split = np.arange(len(targets)) >= self._training_rows, "given"
        if not is_dev.any():
            is_dev, split = self._split(texts, [min(row, key=sizes.__getitem__) for row in targets])
        summary = {
            "train_rows": int((~is_dev).sum()),
            "dev_rows": int(is_dev.sum()),
            "dev_split": split,
            "categories": len(names),
            "rows_by_category": {cells.spelled(name): sizes[number] for number, name in enumerate(names)},
            **self._teaching(is_dev),
            **self._report([name for number, name in enumerate(names) if sizes[number] < RARE_BELOW]),
        }
        log.info("%d training rows, %d dev rows (%s), %d categories", *[summary[k] for k in list(summary)[:4]])
        train, dev = np.flatnonzero(~is_dev).tolist(), np.flatnonzero(is_dev).tolist()
        several = bool(self.config.multi_label) or any(len(row) > 1 for row in targets)
        settings = {"head": self.config.head, "tail": self.config.tail, "multi_label": several}
        numbers = {self.labels.key(name): number for number, name in enumerate(names)}
        likely = ((row, *doubt) for row, doubts in self._taught.items() if not is_dev[row] for doubt in doubts)
        doubts = [(row, numbers[key], p) for row, name, p in likely if (key := self.labels.key(name)) in numbers]
        rows: dict[str, Any] = {"targets": targets, "train": train, "dev": dev, "doubts": doubts}
        return Corpus(labels=labels, summary=summary, settings=settings, is_chinese=self._is_chinese, **rows)

    def _teaching(self, is_dev: np.ndarray) -> dict[str, int]:
        if not self._teacher:
            return {}
        if not self._taught:
            log.warning("Every row has a category, so the teacher is not used. Add --unlabelled FILE.")
        if in_dev := int(is_dev[list(self._taught)].sum()):
            log.warning("The teacher labelled %d dev rows, so dev scores tell how well it is followed", in_dev)
        return {"taught_rows": len(self._taught), "taught_dev_rows": in_dev}

    def _chunks(self) -> Iterator[dict[str, list[str]]]:
        yield from self._read_part(self.job.data, is_dev=False)
        if "unlabelled" in self.job.tables:
            yield from self._read_part(self.job.tables["unlabelled"], is_dev=False, unlabelled=True)
        self._training_rows, self._known = len(self.targets), len(self.labels.names)
        source = self.job.data if isinstance(self.job.data, str | Path) else "the data"
        if not self.targets:
            raise InputError(
                f"{source}: no row has both a text and a category. Check the columns (--column ROLE=NAME)."
            )
        if self._known < 2:
            raise InputError(
                f"{source}: every row has the category {self.labels.names[0]!r}. "
                "A classifier needs at least two: add rows of another."
            )
        if self.job.dev is not None:
            yield from self._read_part(self.job.dev, is_dev=True)

    def _read_part(self, data: Data, is_dev: bool, unlabelled: bool = False) -> Iterator[dict[str, list[str]]]:
        teacher, schema = None if is_dev else self._teacher, self.job.schema
        if unlabelled:
            schema = replace(schema, columns={}, remembered=schema.columns)
        for chunk in read_table(data, replace(schema, needs=ARTICLES.needs) if teacher else schema):
            if unlabelled:
                chunk.columns["category"] = [[] for _ in range(len(chunk))]
            taught = teacher.label(chunk) if teacher else {}
            if not self.targets:
                self._fit_window(chunk.columns["title"] + chunk.columns["body"])
            kept: dict[str, list[str]] = {"title": [], "body": []}
            clipped = (clip(chunk.columns[name], self.config.head, self.config.tail) for name in kept)
            for at, (title, body) in enumerate(zip(*clipped, strict=True)):
                # Half of a surrogate pair, as a cut-off emoji leaves in JSON, has no UTF-8 form.
                encoded = [text.encode(errors="replace") for text in (title, body)]
                key = hashlib.sha256(b"\0".join(encoded)).digest()[:16]
                labels = self.labels.numbers(chunk.columns["category"][at]) if title or body else []
                reason = "empty" if not (title or body) else self._reason_to_skip(key, labels, is_dev)
                if reason := "duplicate" if at in taught and key in self._seen else reason:
                    self._skipped[reason].append(chunk.where(at))
                    continue
                if len(labels) > 1 and self.config.multi_label is False:
                    raise InputError(f"{chunk.where(at)}: several labels, but multi_label is false. Keep one.")
                if key in self._seen:
                    self._conflicts.append(chunk.where(at))
                self._seen.setdefault(key, []).append(len(self.targets))
                if at in taught:
                    self._taught[len(self.targets)] = taught[at]
                self.targets.append(labels)
                self._published.append(chunk.columns["published"][at])
                self._places.append(chunk.where(at))
                self.digest.update(key)
                for column, text in zip(kept.values(), encoded, strict=True):
                    column.append(text.decode())
            self.labels.refuse_too_many(chunk.source)
            yield kept

    def _fit_window(self, texts: list[str]) -> None:
        """A script with spaces takes more characters to say as much, so more are read unless the user chose."""
        sample = "".join(text[:200] for text in texts)
        self._is_chinese = is_chinese(sample)
        stretch = SPACED_STRETCH if sample.count(" ") > 0.08 * len(sample) else 1
        given = self.job.config
        window = {name: getattr(given, name) * stretch for name in {"head", "tail"} - given.model_fields_set}
        self.config = self.config.model_copy(update=window)

    def _reason_to_skip(self, key: bytes, labels: list[int], is_dev: bool) -> str | None:
        earlier = self._seen.get(key, ())
        if not labels:
            return "unlabelled"
        if is_dev and earlier and earlier[0] < self._training_rows:
            return "dev_overlap"
        if is_dev and max(labels) >= self._known:
            return "dev_unknown"
        return "duplicate" if any(set(self.targets[row]) == set(labels) for row in earlier) else None

    def _split(self, texts: Dataset, strata: list[int]) -> tuple[np.ndarray, str]:
        if self.job.dev is not None:
            log.warning("No dev row can be used, so training rows are held out instead")
        times = None
        if sum(map(bool, self._published)) > len(strata) / 2 and len(set(self._published)) > 1:
            remedy = "or leave the column out with --ignore NAME"
            times = dates.seconds(self._published, self._places.__getitem__, remedy)
        groups = reprint_groups(
            pair for _, page in pages(texts) for pair in zip(page["title"], page["body"], strict=True)
        )
        held = hold_out(strata, groups, times, self.config.dev_share, np.random.default_rng(self.config.seed))
        if (own := held & ~np.isin(np.arange(len(held)), list(self._taught))).sum() >= OWN_DEV_FROM:
            held = own
        if not held.any():
            log.warning(
                "Too few distinct rows to hold any out: there will be no dev scores, and scores are uncalibrated"
            )
        return held, "none" if not held.any() else "random" if times is None else "latest"

    def _report(self, rare: list[cells.Name]) -> dict[str, Any]:
        for reason, places in self._skipped.items():
            if places:
                log.warning("Skipped %d rows %s (first: %s)", len(places), SKIPS[reason], places[0])
        if self._conflicts:
            log.warning(
                "Kept %d rows that repeat a text with another category (first: %s)",
                len(self._conflicts),
                self._conflicts[0],
            )
        for spellings in self.labels.merged:
            log.warning("Merged the labels %s, which differ only in case or padding, as the first", listing(spellings))
        if rare:
            log.warning("Rare labels, with under %d rows each: %s", RARE_BELOW, listing(rare))
        counts = {f"skipped_{reason}": len(places) for reason, places in self._skipped.items()}
        return counts | {
            "conflicting_rows": len(self._conflicts),
            "merged_labels": self.labels.merged,
            "rare_labels": rare,
        }
