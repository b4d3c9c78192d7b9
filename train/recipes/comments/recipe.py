"""From labelled or voted comments, and their articles, to a usefulness model."""

import hashlib
import logging
from dataclasses import replace
from pathlib import Path

import numpy as np

from newszoo.comments.articles import FILE, Articles
from newszoo.comments.config import ARTICLES, CommentsConfig
from newszoo.comments.factors import MOOD, Factors, Mood
from newszoo.comments.truth import marks, useful, usefulness_metrics
from newszoo.errors import InputError
from newszoo.scorer.predictor import WORDING_GRAPH
from newszoo.sentiment.config import SentimentConfig
from newszoo.sentiment.seeds import SEEDS
from newszoo.spread.inputs import Input
from newszoo.tables import cells
from newszoo.tables.reader import read_table
from newszoo.tables.rows import Chunk
from newszoo.train.recipe import Trained
from newszoo.train.recipes.scorer.recipe import FILES, ScorerRecipe
from newszoo.train.recipes.scorer.wording import fit_wording
from newszoo.train.recipes.sentiment.hybrid import REFERENCE_INPUTS
from newszoo.train.recipes.sentiment.pmi import from_seeds, read_words
from newszoo.train.split import hold_out

log = logging.getLogger(__name__)
FEWEST_ROWS = 20
READER = SentimentConfig.resolve({"max_terms": 200_000, "head": 2_000})


class CommentsRecipe(ScorerRecipe):
    config: CommentsConfig

    def read(self, folder: Path) -> str:
        job, table = self.job, Chunk.join(read_table(self.job.data, self.job.schema))
        chosen = "votes" in job.schema.columns and "label" not in job.schema.columns
        self.role = "label" if "label" in table.given and not chosen else "votes"
        values = marks(table, self.role) if len(table) else np.empty(0)
        if len(known := values[~np.isnan(values)]) < FEWEST_ROWS:
            raise InputError(f"{table.source}: under {FEWEST_ROWS} rows have both a text and {self.role}. Add rows.")
        above = known[known > np.median(known)]
        self.least = float(above.min() if len(above) else known.max())
        self.least = self.least if self.config.useful_from is None else self.config.useful_from
        share = useful(known, self.least, self.role, table.source).mean()
        log.info("%.0f%% of comments are useful, with %s of %g or more", 100 * share, self.role, self.least)

        tables = [table, *([Chunk.join(read_table(job.dev, job.schema))] if job.dev is not None else [])]
        if len(tables) > 1 and (self.role not in tables[1].given or np.isnan(marks(tables[1], self.role)).all()):
            raise InputError(f"No dev row has a text and {self.role}. Check the columns, or leave out --dev.")
        self.values = np.concatenate([marks(each, self.role) for each in tables])
        self.table, self.given_dev = Chunk.join(tables), np.arange(len(self.values)) >= len(table)
        self.votes = np.nan_to_num(marks(table, "votes") if "votes" in table.given else values >= self.least)
        if skipped := np.isnan(self.values).sum():
            log.warning("Skipped %d rows with no text or no %s", skipped, self.role)
        self.articles = Chunk.join(read_table(job.tables.get("articles", []), ARTICLES))
        content = (self.table.columns, len(table), self.articles.columns)
        return hashlib.sha256(repr(content).encode(errors="replace")).hexdigest()

    def prepare(self, folder: Path) -> None:
        (files := folder / FILES).mkdir()
        rows = np.flatnonzero(~np.isnan(self.values))
        texts, ids = ([self.table.columns[name][row] for row in rows.tolist()] for name in ("text", "article_id"))
        truth, is_dev = self.values[rows] >= self.least, self.given_dev[rows]
        learnt = ~is_dev

        words, counts = read_words([text for text, own in zip(texts, learnt, strict=True) if own], SEEDS.values())
        pmi = from_seeds(words, counts)[0]["pmi"][2::2]
        mood = Mood(words=words, leanings=(pmi[:, 1] - pmi[:, 0]).astype(float).round(3).tolist())
        (files / MOOD).write_text(mood.model_dump_json(), "utf-8")
        factors, tables = Factors(mood), []
        if len(self.articles):
            tables = [self._with_totals(Articles.read(self.articles, factors.segmenter))]
            tables[0].save(files / FILE)
        columns = factors.of(texts, ids, tables)
        unknown = int(np.isnan(columns["cosine_to_article"]).sum())
        if tables and unknown:
            log.warning("%d comments have an unknown article, and are learnt from without it", unknown)

        # A comment that names no article is a group of its own.
        keys = [f"#{cells.spelled(own)}" if own is not None else str(row) for row, own in enumerate(ids)]
        groups, split = np.unique(keys, return_inverse=True)[1], "given"
        if not is_dev.any():
            is_dev, split = self._hold_out(truth, groups)
        comments = {"title": [""] * len(texts), "body": texts}
        columns["wording"], graph = fit_wording(comments, truth.astype(float), groups, learnt, READER)
        (files / WORDING_GRAPH).write_bytes(graph)
        summary = {
            "dev_split": split,
            "learnt_from": self.role,
            "useful_from": self.least,
            "skipped_rows": len(self.values) - len(rows),
            "articles": len(self.articles),
            "rows_with_unknown_article": unknown,
            "window": [READER.head, READER.tail],
        }
        arrays = {"targets": truth.astype(float), "is_dev": is_dev, "groups": groups, "lengths": columns["words"]}
        inputs = [Input(column=name, part="number") for name in columns]
        self._store(folder, inputs, np.column_stack(list(columns.values())), arrays, summary)

    def _with_totals(self, articles: Articles) -> Articles:
        """Of the training comments. Where there are no votes, the useful comments are counted."""
        rows = articles.rows_of(self.table.columns["article_id"][: len(self.votes)])
        weights = (None, self.votes, self.values[: len(rows)] >= self.least)
        comments, votes, chosen = (np.bincount(rows + 1, x, len(articles.keys) + 1)[1:] for x in weights)
        totals = np.c_[np.log1p(comments), np.log1p(votes.clip(0)), chosen / comments.clip(1)]
        articles = replace(articles, totals=np.where(comments[:, None] > 0, totals, np.nan))
        if np.isnan(articles.times).all():
            log.warning("The articles have no dates, so none is known to be earlier, and no totals are expected")
        return articles.expecting(articles, self.config.neighbours)

    def _hold_out(self, truth: np.ndarray, groups: np.ndarray) -> tuple[np.ndarray, str]:
        """Whole articles, unless they are too few."""
        strata, random = truth.astype(int).tolist(), np.random.default_rng(self.config.seed)
        held = hold_out(strata, groups, None, self.config.dev_share, random)
        if len(set(truth[held])) == 2:
            return held, "by article"
        return hold_out(strata, np.arange(len(truth)), None, self.config.dev_share, random), "random"

    def finish(self) -> Trained:
        truth, lengths, groups = (self.arrays[name][self.stage.dev] for name in ("targets", "lengths", "groups"))
        dev = usefulness_metrics(self.dev_chances(), truth > 0, lengths, groups) if len(set(truth)) == 2 else {}
        description = f"Gives a comment its chance of being useful, from {len(self.data['inputs'])} factors."
        trained = self._trained(dev, [{**each, "article_id": None} for each in REFERENCE_INPUTS], description)
        return replace(trained, holds_user_data=FILE in trained.files)
