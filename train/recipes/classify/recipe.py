"""From labelled articles to a calibrated, bagged matcher."""

from collections.abc import Iterator
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import torch
from accelerate import Accelerator
from safetensors.numpy import load_file, save_file

from newszoo import limits
from newszoo.classify.bayes import BASELINE, BayesScorer, NaiveBayes
from newszoo.classify.categories import category_texts
from newszoo.classify.config import ClassifyConfig
from newszoo.classify.encoder import feature_encoder
from newszoo.classify.evaluation import Tally
from newszoo.classify.feeds import for_encoder
from newszoo.classify.network import ClassifyNetwork
from newszoo.classify.terms import TermTable
from newszoo.classify.vocabulary import Vocabulary
from newszoo.encoders.backbone import Backbone
from newszoo.errors import InputError
from newszoo.manifest import TOKENIZER
from newszoo.metrics import label_matrix
from newszoo.tables.roles import joined
from newszoo.text.folding import fold_table
from newszoo.text.words import Segmenter, read_dictionary
from newszoo.train.prepared import open_stored, ragged, store
from newszoo.train.recipe import Job, Recipe, Trained, public
from newszoo.train.recipes.classify.assessment import Assessment
from newszoo.train.recipes.classify.corpus import TEXTS, Corpus, CorpusReader, pages
from newszoo.train.recipes.classify.counting import learn_vocabulary
from newszoo.train.recipes.classify.encoder_stage import EncoderStage
from newszoo.train.recipes.classify.esim_stage import EsimStage
from newszoo.train.recipes.classify.examples import Examples, store_examples
from newszoo.train.recipes.classify.ngram_stage import CatchUpStage, NgramStage
from newszoo.train.recipes.classify.start import Start
from newszoo.train.stage import Stage

CORPUS, TABLES, ARTICLES, CATEGORIES = ("corpus.json", "tables.safetensors", "articles.arrow", "categories.arrow")
TOKEN_IDS, START = "tokens.arrow", "start.safetensors"
# The exported graph is held to torch on this many rows, or as many as make this many ESIM pairs or encoder tokens.
VERIFIED_ROWS, VERIFIED_PAIRS, VERIFIED_TOKENS = 2_000, 10_000, 5_000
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
    "transformer": "twin bags of n-grams, then a pretrained encoder for the articles that those are unsure of",
}


class ClassifyRecipe(Recipe):
    def __init__(self, job: Job) -> None:
        super().__init__(job)
        assert isinstance(job.config, ClassifyConfig)
        self.config = job.config

    @cached_property
    def start(self) -> Start:
        return Start(self.config)

    @cached_property
    def backbone(self) -> Backbone | None:
        return self.start.backbone(self.corpus.settings["encoder"]) if self.config.uses_encoder else None

    def read(self, folder: Path) -> str:
        self.dictionary = read_dictionary(self.config.dictionary)
        self.start.check()
        earlier = self.start.earlier
        reader = CorpusReader(self.job, self.config, earlier.checkpoint.manifest.labels if earlier else [])
        self.corpus = reader.read(folder)
        self.corpus.settings["encoder"] = self.start.encoder_name(self.corpus.is_chinese)
        if self.config.uses_encoder and len(self.corpus.labels) > limits.ENCODER_CATEGORIES:
            raise InputError(
                f"The categories are over an encoder's limit of {limits.ENCODER_CATEGORIES:,}. Use --preset fast."
            )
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
        known = self.start.terms(terms.terms, corpus.is_chinese)
        vocabulary = learn_vocabulary(labelled, fold_table(), config, whole_hashes=bool(known))
        if known:
            vocabulary, sources = known.joined_to(vocabulary, config, count)
            table, earlier = known.table[sources] * (sources >= 0)[:, None], self.start.earlier
            prior = earlier.prior(corpus.labels, table.shape[1]) if earlier else np.zeros((table.shape[1] + 1, count))
            save_file({"table": table.astype("f4"), "prior": prior.astype("f4"), "sources": sources}, folder / START)
        if self.backbone:
            read = chain((for_encoder(x, config) for _, x in pages(texts)), [joined(categories)])
            ids = map(self.backbone.tokens.ids, read)
            chunks = ({"ids": ragged([np.array(row, np.int32) for row in page])} for page in ids)
            store(folder / TOKEN_IDS, {"ids": pa.list_(pa.int32())}, chunks)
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
        targets = corpus.truth()
        examples, categories = (
            Examples(folder / ARTICLES, targets),
            Examples(folder / CATEGORIES, targets[-len(numbers) :]),
        )
        tables = load_file(folder / TABLES)
        folds, sequences = tables.pop("folds"), categories.padded(numbers) if config.uses_esim else None
        bags = categories.strongest(numbers, max(4, CATEGORY_NGRAMS // len(numbers)))
        network = ClassifyNetwork(config, corpus.labels, folds, Vocabulary(**tables), bags, sequences, self.backbone)
        self.network, train, dev = network, np.array(corpus.train), np.array(corpus.dev, int)

        assert network.ngram
        first = NgramStage(network.ngram, config, examples, np.r_[train, len(corpus.targets) + numbers], dev)
        if network.ngram.is_crowded:
            first.place_categories()
        start = load_file(folder / START) if (folder / START).exists() else {}
        if start:
            first.start_from(torch.from_numpy(start["table"]), torch.from_numpy(start["prior"]))
        yield first
        second = self._second_stage(first, train, start, accelerator)
        if second:
            yield second
        self.scores = self._score(Assessment(network, first, second, accelerator)) if len(dev) else {}
        if not config.uses_ngram_scores:
            network.ngram = None
        elif len(dev) and corpus.summary["dev_split"] != "given":
            yield CatchUpStage(first)

    def _second_stage(
        self, first: NgramStage, train: np.ndarray, start: dict[str, np.ndarray], accelerator: Accelerator
    ) -> EsimStage | EncoderStage | None:
        network, earlier = self.network, self.start.earlier
        if network.transformer:
            if earlier and self.start.keeps_encoder:
                earlier.into_matcher(network.transformer, network.labels)
            encoder = EncoderStage(network, first, self.folder / TOKEN_IDS, accelerator)
            encoder.start(has_centre=self.start.keeps_encoder)
            return encoder
        if not network.esim:
            return None
        esim = EsimStage(network.esim, self.config, first, train)
        if not (earlier and earlier.into_esim(network.esim, start["sources"], network.labels)):
            if start:
                esim.start_from_vectors(torch.from_numpy(start["table"]))
            esim.start_from_ngrams(network.vocabulary.weights)
        return esim

    def _score(self, dev: Assessment) -> dict[str, Any]:
        thresholds = self.network.thresholds.numpy() if self.config.multi_label else None
        tally, rows = Tally(self.corpus.labels, thresholds, BayesScorer.open(self.folder / BASELINE)), dev.rows.tolist()
        tally.add(open_stored(self.folder / TEXTS)[rows], [self.corpus.targets[row] for row in rows], dev.probabilities)
        return {"dev": tally.metrics() | dev.findings, "precision_thresholds": tally.precision_thresholds()}

    def finish(self) -> Trained:
        config, count = self.config, len(self.corpus.labels)
        most = VERIFIED_ROWS
        if config.uses_esim:
            most = min(most, max(1, VERIFIED_PAIRS // (config.shortlist if config.uses_ngram_scores else count)))
        files: dict[str, bytes | Path] = {BASELINE: (self.folder / BASELINE).read_bytes()}
        if self.backbone:
            files[TOKENIZER] = self.backbone.tokens.content
            most = max(20, VERIFIED_TOKENS // self.backbone.tokens.most)
        texts = open_stored(self.folder / TEXTS).select((self.corpus.dev + self.corpus.train)[:most])
        stages = DESCRIPTIONS[config.preset]
        return Trained(
            network=self.network,
            config=public(config, "dictionary", "encoder", "init", "vectors", "teacher"),
            labels=self.corpus.labels,
            data=self.corpus.summary,
            scores=self.scores,
            samples=texts.to_list(),
            reference_inputs=[*REFERENCE_INPUTS],
            description=f"Sorts news into {count} categories with {config.members} bagged {stages}.",
            files=files,
        )
