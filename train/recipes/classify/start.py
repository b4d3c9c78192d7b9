"""What a classifier starts from: an encoder, word vectors, an earlier classifier, or nothing."""

from functools import cached_property

from newszoo.checkpoint import Checkpoint, open_checkpoint
from newszoo.classify.config import ClassifyConfig
from newszoo.encoders.backbone import Backbone
from newszoo.encoders.config import CHINESE, MULTILINGUAL
from newszoo.encoders.pretrained import open_encoder
from newszoo.errors import InputError
from newszoo.train.recipes.classify.inheritance import Inheritance
from newszoo.train.recipes.classify.known_terms import MOST_WORDS, WIDEST, KnownTerms
from newszoo.train.recipes.embed.distillation import distilled, general_words
from newszoo.train.recipes.embed.existing import existing_vectors


class Start:
    def __init__(self, config: ClassifyConfig) -> None:
        self.config = config
        self._init: Checkpoint | None = open_checkpoint(config.init) if config.init else None
        task = self._init and self._init.manifest.task
        if task not in (None, config.task, "embed", "similar"):
            raise InputError(
                f"{config.init} is a model for {task}. Give --init one for {config.task}, or word vectors."
            )
        self.earlier = Inheritance(self._init) if self._init and task == config.task else None
        self._vectors = config.vectors or (None if self.earlier else config.init)
        distils = config.encoder and not config.uses_encoder
        if sum(map(bool, (config.init, config.vectors, distils))) > 1:
            raise InputError("The n-grams can start from only one of --init, --vectors and --encoder. Keep one.")

    @property
    def keeps_encoder(self) -> bool:
        return bool(self.earlier and self.earlier.matcher and self.config.uses_encoder and not self.config.encoder)

    def encoder_name(self, is_chinese: bool) -> str | None:
        if self.keeps_encoder:
            assert self._init
            return self._init.manifest.config["encoder"]
        return self.config.encoder or ((CHINESE if is_chinese else MULTILINGUAL) if self.config.uses_encoder else None)

    def backbone(self, name: str) -> Backbone:
        if self.keeps_encoder and self.earlier and self.earlier.matcher:
            return self.earlier.matcher.backbone
        return open_encoder(name, self.config)

    @cached_property
    def _given_terms(self) -> KnownTerms | None:
        if self._vectors:
            return KnownTerms.of_words(*existing_vectors(self._vectors, MOST_WORDS), self.config)
        return self.earlier.terms() if self.earlier else None

    def check(self) -> None:
        """Open what was named, so that a mistake is told before the data are read."""
        _ = self._given_terms

    def terms(self, own_words: list[str], is_chinese: bool) -> KnownTerms | None:
        if self.config.encoder and not self.config.uses_encoder:
            backbone = self.backbone(self.config.encoder)
            words = list(dict.fromkeys([*general_words(backbone, is_chinese), *own_words]))[:MOST_WORDS]
            return KnownTerms.of_words(words, distilled(backbone, words, WIDEST, self.config), self.config)
        return self._given_terms
