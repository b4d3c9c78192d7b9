"""From articles to an index of them, with the vectors that it searches by."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import compress
from pathlib import Path
from typing import Any

from accelerate import Accelerator

from newszoo.keywords.rarity import Rarity
from newszoo.manifest import GRAPH
from newszoo.similar.articles import ARRAYS, LISTED, NAMES, RARITY, Articles, Describer
from newszoo.similar.config import SimilarConfig
from newszoo.similar.intake import Intake
from newszoo.similar.shelf import NEIGHBOURS, write_neighbours
from newszoo.similar.sweeps import DOC2VEC_GRAPH, DOC2VEC_VOCABULARY
from newszoo.tables.rows import Chunk
from newszoo.train.recipe import Job, Trained
from newszoo.train.recipes.embed.corpus import Corpus, CorpusWriter
from newszoo.train.recipes.embed.negative_sampling import NegativeSampling
from newszoo.train.recipes.embed.recipe import CORPUS, EmbedRecipe
from newszoo.train.recipes.embed.words import choose_vocabulary, with_method
from newszoo.train.stage import Stage

COMPARED = "compared"
# The doc2vec for comparison learns from a sample of about so many words, so that it costs a few seconds at most.
COMPARED_WORDS, COMPARED_VOCABULARY = 1_000_000, 20_000


class SimilarRecipe(EmbedRecipe):
    config: SimilarConfig

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self.intake: Intake = Intake()
        self.listed: dict[str, list[Any]] = {name: [] for name in LISTED}

    def _articles(self) -> Iterable[Chunk]:
        for chunk in super()._articles():
            for name in ("id", "title", "category"):
                self.listed[name] += chunk.columns[name]
            yield chunk
        self.listed["published"] = self.intake.times()

    def _may_lack_articles(self) -> bool:
        return False

    def _holds_out(self) -> bool:
        """Every article belongs in the index."""
        return False

    def _compares_apart(self, corpus: Corpus) -> bool:
        """Whether doc2vec needs a stage of its own, for the index's vectors are not PV-DBOW's."""
        is_own = with_method(self.config, corpus).method == "pv-dbow" and self.config.vectors is None
        return self.config.compare_doc2vec and not is_own

    def prepare(self, folder: Path) -> None:
        super().prepare(folder)
        if self._compares_apart(corpus := Corpus.open(folder / CORPUS)):
            sample, articles = CorpusWriter(folder / COMPARED), len(corpus.texts)
            sample.add(corpus.take(corpus.sample(1 + articles * COMPARED_WORDS // max(len(corpus.texts.ids), 1))))
            sample.close()

    def stages(self, folder: Path, accelerator: Accelerator) -> Iterator[Stage]:
        yield from super().stages(folder, accelerator)
        if self._compares_apart(self.corpus):
            settings = {"method": "pv-dbow", "rate": None, "min_count": 1, "max_words": COMPARED_VOCABULARY}
            config, corpus = self.config.model_copy(update=settings), Corpus.open(folder / COMPARED)
            self.stage = NegativeSampling(corpus, choose_vocabulary(corpus, config, self.vocabulary.reading), config)
            self.stage.name = "doc2vec"
            yield self.stage

    def finish(self) -> Trained:
        trained, config, corpus, folder = super().finish(), self.config, self.corpus, self.folder
        segmenter, terms = self.reading.segmenter, zip(corpus.texts.terms, corpus.holding.tolist(), strict=True)
        holding = dict(compress(terms, segmenter.are_keywords(corpus.texts.terms) & (corpus.holding > 1)))
        (folder / RARITY).write_text(json.dumps({"holding": holding, "articles": len(corpus.texts)}), "ascii")
        rarity = Rarity(holding, len(corpus.texts))
        describer = Describer(segmenter, self.network.vectors, rarity, config)
        articles = Articles.join([describer.describe({}, page) for page in self._articles_in_pages()])
        replace(articles, listed=self.listed).save(folder)
        trained.files |= {name: folder / name for name in (NAMES, ARRAYS, RARITY)}
        if len(articles) >= config.exact_below:
            write_neighbours(articles.vectors, folder / NEIGHBOURS)
            trained.files[NEIGHBOURS] = folder / NEIGHBOURS
        if config.compare_doc2vec and self.stage:
            self.stage.vocabulary = vocabulary = self.stage.vocabulary.model_copy(update={"fitted": True})
            trained.files[DOC2VEC_VOCABULARY] = vocabulary.model_dump_json().encode()
            graph = self._network(vocabulary, self.stage.parts()).graphs()[GRAPH]
            trained.files[DOC2VEC_GRAPH] = graph.SerializeToString()
        trained.description = f"Finds related news among {len(articles):,} articles. {trained.description}"
        trained.holds_user_data = True
        return trained
