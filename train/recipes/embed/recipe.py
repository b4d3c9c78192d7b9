"""From a corpus, or from vectors that exist, to word vectors and text vectors."""

import hashlib
import json
import logging
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import Any

import numpy as np
import torch
from accelerate import Accelerator
from safetensors.torch import load_file, save_file

from newszoo.checkpoint import sha256_of
from newszoo.embed.config import FROM_ENCODER, EmbedConfig
from newszoo.embed.encoded import EncodedNetwork
from newszoo.embed.network import EmbedNetwork
from newszoo.embed.predictor import load_vectors
from newszoo.embed.report import MAP, MAPPED_ARTICLES
from newszoo.embed.trial import Sample, flattened
from newszoo.embed.vocabulary import VOCABULARY, Vocabulary
from newszoo.embed.word2vec import read_vectors
from newszoo.encoders.config import MULTILINGUAL
from newszoo.encoders.pretrained import open_encoder
from newszoo.encoders.tokens import CHARACTERS_A_TOKEN
from newszoo.errors import InputError
from newszoo.manifest import TOKENIZER, WEIGHTS
from newszoo.tables.reader import read_table
from newszoo.tables.roles import ARTICLES, joined
from newszoo.tables.rows import Chunk, TextFilter
from newszoo.text.numbered import Numbered
from newszoo.text.words import is_chinese
from newszoo.train.hardware import encode
from newszoo.train.recipe import Job, Recipe, Trained, public
from newszoo.train.recipes.embed.contrastive import Contrastive
from newszoo.train.recipes.embed.corpus import Corpus, CorpusWriter
from newszoo.train.recipes.embed.distillation import distilled, general_words
from newszoo.train.recipes.embed.existing import is_vector_file
from newszoo.train.recipes.embed.language import Language
from newszoo.train.recipes.embed.negative_sampling import NegativeSampling
from newszoo.train.recipes.embed.stage import VectorStage
from newszoo.train.recipes.embed.words import (
    choose_reading,
    choose_vocabulary,
    imported_vocabulary,
    taken_vocabulary,
    with_method,
)
from newszoo.train.stage import Stage

log = logging.getLogger(__name__)
CORPUS, DEV, TAKEN = "corpus", "dev", "taken.safetensors"
TEXTS = "texts.jsonl"
TAKEN_SETTINGS = ("method", "fitted", "window", "pooled_words", "encoder", "layers", "max_tokens")
DEV_ARTICLES, CENTRE_ARTICLES, VERIFIED_ROWS = 200, 1_000, 100
# `transformer` needs word vectors only to list nearest words.
ENCODED_WORDS = 10_000
REFERENCE_INPUTS = [
    {"title": "央行下调利率，股市午后走高", "body": "多家银行随后调整了贷款利率。"},
    {"title": "", "body": "The city opened a new school on Monday."},
]


def _as_parts(table: np.ndarray) -> dict[str, torch.Tensor]:
    return {"table": torch.from_numpy(np.pad(table, ((1, 0), (0, 0))))}


class EmbedRecipe(Recipe):
    def __init__(self, job: Job) -> None:
        super().__init__(job)
        assert isinstance(job.config, EmbedConfig)
        self.config, self.sample, self.intake = job.config, Sample(MAPPED_ARTICLES), TextFilter()
        # The settings that existing vectors bring with them.
        self.settled: dict[str, Any] = {}
        self.stage: VectorStage | None = None

    def _articles(self) -> Iterable[Chunk]:
        return self.intake.rows(read_table(self.job.data, self.job.schema))

    def read(self, folder: Path) -> str:
        self._open_vectors(folder)
        chunks = filter(len, self._articles())
        first = next(chunks, None)
        if first is None and not self._may_lack_articles():
            raise InputError("No row has a text. Check the columns (--column ROLE=NAME).")
        sample = self.words or (joined(first.columns) if first else [])
        self.reading = choose_reading(self.config, sample, self.taken.reading if self.taken else None)
        self._store(folder, self._kept_for_encoder(folder, chain([first] if first else [], chunks)))
        files = sorted(filter(Path.is_file, folder.rglob("*")))
        return hashlib.sha256(json.dumps([*map(sha256_of, files), self.reading.model_dump()]).encode()).hexdigest()

    def _kept_for_encoder(self, folder: Path, chunks: Iterable[Chunk]) -> Iterator[Chunk]:
        settings = self.config.model_dump() | self.settled
        for chunk in chunks:
            if settings["method"] == "transformer":
                starts = (text.strip()[: settings["max_tokens"] * CHARACTERS_A_TOKEN] for text in joined(chunk.columns))
                with (folder / TEXTS).open("a", encoding="ascii") as file:
                    file.writelines(f"{json.dumps(text)}\n" for text in starts)
            yield chunk

    def _articles_in_pages(self) -> Iterator[Numbered]:
        """With their sources, where an encoder is to read them."""
        with (self.folder / TEXTS).open("a+", encoding="ascii") as file:
            file.seek(0)
            for page in self.corpus.pages():
                yield replace(self.corpus.take(page), sources=list(map(json.loads, islice(file, len(page)))))

    def _may_lack_articles(self) -> bool:
        return bool(self.words)

    def _open_vectors(self, folder: Path) -> None:
        self.words: list[str] = []
        self.taken: Vocabulary | None = None
        if self.config.vectors is None:
            return
        if is_vector_file(self.config.vectors):
            self.words, table = read_vectors(Path(self.config.vectors).expanduser(), self.config.max_words)
            tensors = _as_parts(table)
        else:
            model = load_vectors(self.config.vectors)
            has_weights, self.taken = WEIGHTS in model.manifest.files, model.vocabulary
            tensors = load_file(model.checkpoint.path(WEIGHTS)) if has_weights else _as_parts(model.word_vectors()[1])
            tensors = {name: each.float() if each.is_floating_point() else each for name, each in tensors.items()}
            self.settled = {name: x for name, x in model.manifest.config.items() if name in TAKEN_SETTINGS}
        self.settled["width"] = tensors["table"].shape[1]
        save_file({name: each for name, each in tensors.items() if name != "vocabulary"}, folder / TAKEN)

    def _holds_out(self) -> bool:
        """Only a language model has a dev score to pick its epoch by."""
        return self.config.method == "nnlm" and self.config.vectors is None and self.job.dev is None

    def _store(self, folder: Path, chunks: Iterable[Chunk]) -> None:
        corpus, dev, segmenter = CorpusWriter(folder / CORPUS), CorpusWriter(folder / DEV), self.reading.segmenter
        period = round(1 / self.config.dev_share)
        for chunk in chunks:
            self.sample.add(chunk)
            texts, done = joined(chunk.columns), corpus.articles + dev.articles
            if self._holds_out():
                held = range(-(done + 1) % period, len(texts), period)[: DEV_ARTICLES - dev.articles]
                dev.add(Numbered.cut([texts[row] for row in held], segmenter))
                texts = [text for row, text in enumerate(texts) if row not in held]
            corpus.add(Numbered.cut(texts, segmenter))
        if self.job.dev is not None and self.config.method == "nnlm":
            for chunk in read_table(self.job.dev, ARTICLES.using(self._text_columns(), self.job.schema.ignore)):
                dev.add(Numbered.cut(joined(chunk.columns), segmenter))
        elif self.job.dev is not None:
            log.info("Dev rows are not used: only nnlm has a dev score")
        corpus.close()
        dev.close()
        self.summary = {"articles": corpus.articles, "words": corpus.words, "dev_articles": dev.articles}

    def _text_columns(self) -> dict[str, str]:
        return {role: name for role, name in self.job.schema.columns.items() if role in ("title", "body")}

    def prepare(self, folder: Path) -> None:
        corpus = Corpus.open(folder / CORPUS)
        if self.taken:
            vocabulary = taken_vocabulary(self.taken, self.reading)
        elif self.words:
            vocabulary = imported_vocabulary(self.words, self.settled["width"], corpus, self.config, self.reading)
        elif self.config.method in FROM_ENCODER:
            vocabulary = self._from_encoder(corpus, folder)
        else:
            vocabulary = choose_vocabulary(corpus, with_method(self.config, corpus), self.reading)
        (folder / VOCABULARY).write_text(vocabulary.model_dump_json(), "utf-8")
        log.info(
            "%d articles, %d words, %d with a vector",
            len(corpus.texts),
            len(corpus.texts.ids),
            len(vocabulary.words) - 1,
        )

    def _from_encoder(self, corpus: Corpus, folder: Path) -> Vocabulary:
        """`distilled` has no other way to read a word, so it adds the language's commonest to the corpus's."""
        config, backbone = self.config, open_encoder(self.config.encoder or MULTILINGUAL, self.config)
        words = choose_vocabulary(corpus, config, self.reading).words[1:]
        if config.method == "distilled":
            general = general_words(backbone, is_chinese("".join(words[:1_000])))
            words = list(dict.fromkeys(filter(None, chain.from_iterable(zip_longest(words, general)))))
        words = words[: config.max_words if config.method == "distilled" else min(config.max_words, ENCODED_WORDS)]
        parts = _as_parts(distilled(backbone, words, config.width, config))
        if config.method == "transformer":
            parts |= {name: each.contiguous() for name, each in backbone.state_dict(prefix="backbone.").items()}
        save_file(parts, folder / TAKEN)
        return imported_vocabulary(words, parts["table"].shape[1], corpus, config, self.reading)

    def stages(self, folder: Path, accelerator: Accelerator) -> Iterator[Stage]:
        self.folder, self.corpus = folder, Corpus.open(folder / CORPUS)
        self.config = config = with_method(self.config, self.corpus)
        self.vocabulary = vocabulary = Vocabulary.model_validate_json((folder / VOCABULARY).read_bytes())
        if (folder / TAKEN).exists():
            self.parts = load_file(folder / TAKEN)
            return
        if config.method == "nnlm":
            self.stage = Language(self.corpus, vocabulary, config, Corpus.open(folder / DEV).texts)
        elif config.method == "contrastive":
            self.stage = Contrastive(self.corpus, vocabulary, config)
        else:
            self.stage = NegativeSampling(self.corpus, vocabulary, config)
        yield self.stage
        self.parts = self.stage.parts()

    def _network(self, vocabulary: Vocabulary, parts: dict[str, torch.Tensor]) -> EmbedNetwork:
        network = EmbedNetwork.of(vocabulary, parts, self.config.compact)
        if isinstance(network, EncodedNetwork):
            network.encode = partial(encode, network.backbone, mixed_precision=self.config.mixed_precision)
        if not network.parts["centre"].any() and len(self.corpus.texts):
            sample = self.corpus.take(self.corpus.sample(CENTRE_ARTICLES))
            vectors = network.vectors(replace(sample, sources=joined(self.sample.columns)))
            # One text more, of no direction, so that the only text of a corpus keeps its own.
            network.parts["centre"] = torch.from_numpy(vectors.sum(axis=0) / np.float32(len(vectors) + 1))
        return network

    def finish(self) -> Trained:
        self.network = network = self._network(self.vocabulary, self.parts)
        words = self.vocabulary.words
        files: dict[str, bytes | Path] = {VOCABULARY: self.vocabulary.model_dump_json().encode()}
        if isinstance(network, EncodedNetwork):
            files[TOKENIZER] = network.backbone.tokens.content
        if len(texts := joined(self.sample.columns)) > 1:
            points = flattened(network.vectors(Numbered.cut(texts, self.reading.segmenter)))
            files[MAP] = json.dumps({"points": points, "groups": self.sample.groups}).encode()
        known = [word for word, weight in zip(words, self.vocabulary.idf, strict=True) if weight]
        reference = [*REFERENCE_INPUTS, {"title": " ".join(known[:5]), "body": ""}]
        settled: dict[str, Any] = {"width": network.parts["table"].shape[1], "simplify": bool(self.reading.variants)}
        if self.config.method in FROM_ENCODER:
            settled["encoder"] = self.config.encoder or MULTILINGUAL
        config = self.config.model_copy(update=settled | self.settled)
        config = public(config, "vectors", "dictionary", "stop_words", "encoder")
        origin = f"from {config.encoder}" if config.encoder else f"learnt by {config.method}"
        origin = "taken from existing ones" if config.vectors else origin
        return Trained(
            network=network,
            config=config,
            data=self.summary | {"skipped_empty": self.intake.skipped, "vocabulary": len(words) - 1},
            scores={},
            samples=[{"body": text} for text in texts[:VERIFIED_ROWS]] + reference,
            reference_inputs=reference,
            description=f"Vectors of {len(words) - 1:,} words, {config.width} wide, {origin}.",
            files=files,
        )
