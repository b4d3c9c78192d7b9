"""From labelled articles to a calibrated, bagged matcher."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from accelerate import Accelerator
from safetensors.numpy import load_file, save_file

from newszoo.classify.bayes import BASELINE, BayesScorer, NaiveBayes
from newszoo.classify.config import ClassifyConfig
from newszoo.classify.encoder import feature_encoder
from newszoo.classify.evaluation import Tally
from newszoo.classify.labels import category_texts
from newszoo.classify.network import ClassifyNetwork
from newszoo.classify.terms import TermTable
from newszoo.classify.vocabulary import Vocabulary
from newszoo.metrics import label_matrix
from newszoo.tables.roles import joined
from newszoo.text.folding import fold_table
from newszoo.text.words import Segmenter, read_dictionary
from newszoo.train.prepared import open_stored
from newszoo.train.recipe import Job, Recipe, Trained
from newszoo.train.recipes.classify.assessment import Assessment
from newszoo.train.recipes.classify.corpus import TEXTS, Corpus, CorpusReader, pages
from newszoo.train.recipes.classify.counting import learn_vocabulary
from newszoo.train.recipes.classify.esim_stage import EsimStage
from newszoo.train.recipes.classify.examples import Examples, store_examples
from newszoo.train.recipes.classify.ngram_stage import CatchUpStage, NgramStage
from newszoo.train.stage import Stage

CORPUS, TABLES, ARTICLES, CATEGORIES = ("corpus.json", "tables.safetensors", "articles.arrow", "categories.arrow")
# The exported graph is held to torch on this many rows, or as many as make this many ESIM pairs.
VERIFIED_ROWS, VERIFIED_PAIRS = 2_000, 10_000
# Every step pools every category's text, so between them they keep only this many n-grams.
CATEGORY_NGRAMS = 2_000
REFERENCE_INPUTS = [
    {"title": "央行下调利率，股市午后走高", "body": "多家银行随后调整了贷款利率。分析认为，融资成本将继续下降。"},
    {"title": "主隊加時絕殺，晉級聯賽決賽", "body": ""},
    {"title": "", "body": "The city opened a new school on Monday. Its 3.5 km bus link is free."},
]
DESCRIPTIONS = {
    "fast": "twin bags of n-grams",
    "paper": "multi-feature ESIM networks",
    "esim": "twin bags of n-grams, then as many ESIM networks for the articles that those are unsure of",
}


class ClassifyRecipe(Recipe):
    def __init__(self, job: Job) -> None:
        super().__init__(job)
        assert isinstance(job.config, ClassifyConfig)
        self.config = job.config

    def read(self, folder: Path) -> str:
        self.dictionary = read_dictionary(self.config.dictionary)
        reader = CorpusReader(self.job, self.config)
        self.corpus = reader.read(folder)
        reader.digest.update(self.corpus.model_dump_json(exclude={"summary"}).encode())
        return reader.digest.hexdigest()

    def prepare(self, folder: Path) -> None:
        corpus, texts = self.corpus, open_stored(folder / TEXTS)
        config = self.config.model_copy(update=corpus.settings)
        training = texts.select(corpus.train)
        targets = [corpus.targets[row] for row in corpus.train]
        whole = (text for _, page in pages(training) for text in joined(page))
        terms = TermTable(zip(whole, targets, strict=True), Segmenter(config.segmenter, self.dictionary))
        (folder / BASELINE).write_text(NaiveBayes.fit(terms).model_dump_json(), "utf-8")
        for number, label in enumerate(corpus.labels):
            label.explanation = label.explanation or terms.draft_explanation(number)
        (folder / CORPUS).write_text(corpus.model_dump_json(), "utf-8")

        # A category's own text is one more article of it, so that an explanation teaches words the rows lack.
        categories, count = category_texts(corpus.labels), len(corpus.labels)
        labels, own_labels = (label_matrix(targets, count), label_matrix(np.arange(count)[:, None].tolist(), count))
        labelled = chain(((page, labels[rows]) for rows, page in pages(training)), [(categories, own_labels)])
        vocabulary = learn_vocabulary(labelled, fold_table(), config)
        save_file({"folds": fold_table(), **vars(vocabulary)}, folder / TABLES)
        articles = chain((page for _, page in pages(texts)), [categories])
        store_examples(folder / ARTICLES, articles, feature_encoder(fold_table(), vocabulary, config))
        store_examples(
            folder / CATEGORIES, [categories], feature_encoder(fold_table(), vocabulary, config, categories=True)
        )

    def stages(self, folder: Path, accelerator: Accelerator) -> Iterator[Stage]:
        self.folder, self.corpus = folder, Corpus.model_validate_json((folder / CORPUS).read_bytes())
        corpus, numbers = self.corpus, np.arange(len(self.corpus.labels))
        self.config = config = self.config.model_copy(update=corpus.settings)
        targets = label_matrix(corpus.targets + numbers[:, None].tolist(), len(numbers))
        examples, categories = (
            Examples(folder / ARTICLES, targets),
            Examples(folder / CATEGORIES, targets[-len(numbers) :]),
        )
        tables = load_file(folder / TABLES)
        folds, sequences = tables.pop("folds"), categories.padded(numbers) if config.uses_esim else None
        bags = categories.strongest(numbers, max(4, CATEGORY_NGRAMS // len(numbers)))
        network = ClassifyNetwork(config, corpus.labels, folds, Vocabulary(**tables), bags, sequences)
        self.network, train, dev = network, np.array(corpus.train), np.array(corpus.dev, int)

        assert network.ngram
        first = NgramStage(network.ngram, config, examples, np.r_[train, len(corpus.targets) + numbers], dev)
        if network.ngram.is_crowded:
            first.place_categories()
        yield first
        second = None
        if network.esim:
            second = EsimStage(network.esim, config, first, train)
            second.start_from_ngrams(network.vocabulary.weights)
            yield second
        self.scores = self._score(Assessment(network, first, second, accelerator)) if len(dev) else {}
        if not config.uses_ngram_scores:
            network.ngram = None
        elif len(dev) and corpus.summary["dev_split"] != "given":
            yield CatchUpStage(first)

    def _score(self, dev: Assessment) -> dict[str, Any]:
        thresholds = self.network.thresholds.numpy() if self.config.multi_label else None
        tally, rows = Tally(self.corpus.labels, thresholds, BayesScorer(self.folder / BASELINE)), dev.rows.tolist()
        tally.add(open_stored(self.folder / TEXTS)[rows], [self.corpus.targets[row] for row in rows], dev.probabilities)
        return {"dev": tally.metrics() | dev.findings, "precision_thresholds": tally.precision_thresholds()}

    def finish(self) -> Trained:
        config, count = self.config, len(self.corpus.labels)
        most = VERIFIED_ROWS
        if config.uses_esim:
            most = min(most, max(1, VERIFIED_PAIRS // (config.shortlist if config.uses_ngram_scores else count)))
        texts = open_stored(self.folder / TEXTS).select((self.corpus.dev + self.corpus.train)[:most])
        stages = DESCRIPTIONS[config.preset]
        return Trained(
            network=self.network,
            # The words themselves are in the baseline's file; the path would tell of the user's machine.
            config=config.model_copy(update={"dictionary": config.dictionary and Path(config.dictionary).name}),
            labels=self.corpus.labels,
            data=self.corpus.summary,
            scores=self.scores,
            samples=texts.to_list(),
            reference_inputs=[*REFERENCE_INPUTS],
            description=f"Sorts news into {count} categories with {config.members} bagged {stages}.",
            files={BASELINE: (self.folder / BASELINE).read_bytes()},
        )
