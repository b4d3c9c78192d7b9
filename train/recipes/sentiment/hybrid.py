"""The SO-PMI presets. They have closed forms, so all is done in `finish`."""

import hashlib
import logging
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from newszoo.classify.bayes import BASELINE, BayesScorer, NaiveBayes
from newszoo.classify.evaluation import Tally
from newszoo.classify.terms import TermTable
from newszoo.errors import InputError, listing
from newszoo.manifest import Label
from newszoo.sentiment.config import SentimentConfig
from newszoo.sentiment.hybrid import Hybrid
from newszoo.sentiment.negation import NEGATIONS
from newszoo.sentiment.polarity import poles
from newszoo.sentiment.seeds import SEEDS
from newszoo.sentiment.vocabulary import VOCABULARY, WordList
from newszoo.tables import cells
from newszoo.tables.cells import Name
from newszoo.tables.reader import read_table
from newszoo.tables.rows import TextFilter
from newszoo.tables.writer import to_json
from newszoo.text.codepoints import clip
from newszoo.text.words import Segmenter, read_dictionary
from newszoo.train.prepared import open_stored
from newszoo.train.recipe import ClosedForm, Job, Trained, public
from newszoo.train.recipes.classify.calibration import fit_weights
from newszoo.train.recipes.classify.corpus import TEXTS, CorpusReader
from newszoo.train.recipes.sentiment.lexicon import read_lexicon
from newszoo.train.recipes.sentiment.pmi import from_seeds, read_words
from newszoo.train.recipes.sentiment.svm import fit_hybrid

log = logging.getLogger(__name__)
REFERENCE_INPUTS = [
    {"text": "这篇报道写得不错，非常清楚。"},
    {"text": "等了很久也沒有人理，一點都不滿意😡"},
    {"text": "Not bad, but the ending wasn't great."},
]
VERIFIED_ROWS, PAGE_ROWS = 300, 500


class PmiRecipe(ClosedForm):
    def __init__(self, job: Job) -> None:
        super().__init__(job)
        assert isinstance(job.config, SentimentConfig)
        self.config = job.config

    def _read_lists(self) -> bytes:
        config = self.config
        self.lexicon = read_lexicon(config.lexicon) if config.lexicon else {}
        self.negations = read_dictionary(config.negations) if config.negations else NEGATIONS
        self.dictionary = read_dictionary(config.dictionary)
        return repr((self.lexicon, self.negations, self.dictionary)).encode()

    def read(self, folder: Path) -> str:
        digest, kept, self.texts = hashlib.sha256(self._read_lists()), TextFilter(), list[str]()
        for chunk in kept.rows(read_table(self.job.data, self.job.schema)):
            self.texts += clip(chunk.columns["text"], self.config.head, self.config.tail)
        if not self.texts:
            raise InputError("No row has a text. Check the column (--column text=NAME).")
        if self.job.dev is not None:
            log.warning("The preset pmi learns from no label, so --dev is not used. Score it with `evaluate`")
        digest.update(to_json(self.texts).encode(errors="replace"))
        return digest.hexdigest()

    def _words(self, seeds: Iterable[Sequence[str]]) -> tuple[WordList, sparse.csr_array]:
        """A lexicon's words are cut whole."""
        own = [word for words in self.lexicon.values() for word in words if word.isalnum() or " " in word]
        return read_words(self.texts, seeds, self.config.segmenter, [*self.dictionary, *own], self.negations)

    def finish(self) -> Trained:
        seeds: dict[Any, Any] = self.lexicon or SEEDS
        words, counts = self._words(seeds.values())
        arrays, seeded = from_seeds(words, counts)
        log.info("%d texts, of which %d have seed words that favour one label", len(self.texts), seeded)
        if not seeded:
            log.warning("Only the seed words themselves will count. Add texts, or a --lexicon that suits them")
        data = {"train_rows": len(self.texts), "rows_with_seeds": seeded, "words": len(words.words)}
        return self._trained(
            Hybrid([Label(name=name) for name in seeds], words, arrays), data, "SO-PMI from seed words"
        )

    def _trained(self, network: Hybrid, data: dict[str, Any], method: str) -> Trained:
        return Trained(
            network=network,
            config=public(self.config, "dictionary", "lexicon", "negations"),
            labels=network.labels,
            data=data,
            scores={},
            samples=[{"text": text} for text in self.texts[:VERIFIED_ROWS]],
            reference_inputs=[*REFERENCE_INPUTS],
            description=f"Gives a text one of {len(network.labels)} labels, by {method}.",
            files={VOCABULARY: network.words.model_dump_json().encode()},
            # A support vector is the words of one training text.
            holds_user_data="duals" in network.arrays,
        )


class HybridRecipe(PmiRecipe):
    def read(self, folder: Path) -> str:
        reader = CorpusReader(self.job, self.config, [])
        reader.digest.update(self._read_lists())
        self.corpus = reader.read(folder)
        self.texts = list(open_stored(folder / TEXTS)["body"])
        self.config = self.config.model_copy(update=self.corpus.settings)
        self.seeds = self._seeds_by_label([label.name for label in self.corpus.labels])
        reader.digest.update(self.corpus.model_dump_json(exclude={"summary"}).encode())
        return reader.digest.hexdigest()

    def _seeds_by_label(self, names: list[Name]) -> list[Sequence[str]]:
        """Seeds go to the label of their name, or of their pole."""
        seeds: dict[Any, Any] = self.lexicon or SEEDS
        own, theirs = poles(names), poles(seeds)
        if own and theirs:
            return [[x for key, words in seeds.items() if theirs[key] == own[name] for x in words] for name in names]
        by_name = {cells.folded(key): words for key, words in seeds.items()}
        if self.lexicon and not by_name.keys() <= set(map(cells.folded, names)):
            raise InputError(f"The lexicon's labels ({listing(seeds)}) are not the table's ({listing(names)}).")
        return [by_name.get(cells.folded(name), ()) for name in names]

    def finish(self) -> Trained:
        corpus, config, (words, counts) = self.corpus, self.config, self._words(self.seeds)
        if not counts[corpus.train].nnz:
            raise InputError("The texts hold only stop words. Check the column (--column text=NAME).")
        truth, scores, sharpness = corpus.truth()[: len(self.texts)].toarray(), {}, 1.0
        labelled = ((self.texts[row], corpus.targets[row]) for row in corpus.train)
        bayes = NaiveBayes.fit(TermTable(labelled, Segmenter(config.segmenter, self.dictionary)))

        def scaled(arrays: dict[str, np.ndarray]) -> Hybrid:
            return Hybrid(corpus.labels, words, arrays | {x: arrays[x] * sharpness for x in ("duals", "svm_bias")})

        arrays = fit_hybrid(words, counts[corpus.train], truth[corpus.train], config)
        if corpus.dev:
            pages = [counts[corpus.dev[at : at + PAGE_ROWS]] for at in range(0, len(corpus.dev), PAGE_ROWS)]
            sharpness = fit_weights([np.vstack([*map(scaled(arrays).margins, pages)])], truth[corpus.dev], False)[0][0]
            tally = Tally(corpus.labels, None, BayesScorer(bayes))
            texts = {"title": [""] * len(corpus.dev), "body": [self.texts[row] for row in corpus.dev]}
            tally.add(texts, [corpus.targets[x] for x in corpus.dev], np.vstack([*map(scaled(arrays).scores, pages)]))
            scores = {"dev": tally.metrics()}
            if corpus.summary["dev_split"] != "given":
                arrays = fit_hybrid(words, counts, truth, config)
        method = "SO-PMI where it has an odd number of negations, and an RBF-SVM elsewhere"
        trained = self._trained(scaled(arrays), corpus.summary | {"support_vectors": len(arrays["duals"])}, method)
        trained.scores, trained.files[BASELINE] = scores, bayes.model_dump_json().encode()
        return trained
