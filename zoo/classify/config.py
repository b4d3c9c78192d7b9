"""The classifier's settings and presets."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self, get_args

from pydantic import Field, field_validator, model_validator

from newszoo.checkpoint import open_checkpoint
from newszoo.config import Config, FileName, ModelName
from newszoo.encoders.config import EncoderSettings
from newszoo.tables.roles import ARTICLES, CATEGORY, PUBLISHED, Schema
from newszoo.text.words import Engine
from newszoo.yardstick import HIGHER, Yardstick

if TYPE_CHECKING:
    from newszoo.classify.inputs import Article
    from newszoo.graph import Value

LABELLED = Schema((*ARTICLES.roles, CATEGORY), needs=(*ARTICLES.needs, ("category",)))
TRAINING = Schema((*LABELLED.roles, PUBLISHED), LABELLED.needs)
YARDSTICK = Yardstick({"accuracy": HIGHER}, "category", stratified=True)

Feature = Literal["headline", "first_sentence", "last_sentence", "topic", "whole_text"]
FEATURES: tuple[Feature, ...] = get_args(Feature)
# The most tokens of each feature in the ESIM stage, whose cost grows with them.
ESIM_TOKENS = {"headline": 40, "first_sentence": 56, "last_sentence": 24, "name": 12, "explanation": 26}
# What a position of an ESIM sequence holds. Every sequence opens with "start", so that none is empty.
SEGMENTS = ("padding", "start", "headline", "first_sentence", "last_sentence", "topic", "name", "explanation")

# A margin loss leaves wrong categories crowded just under −1, where small gaps mean much. Calibration
# therefore gives scores below this point a slope of their own.
KNEE = -0.5
# In `transformer`: the logits for a cosine of 1, those for a category's phrase in a headline, and the most tokens of a
# category that ESIM reads.
SHARPNESS, MENTION_LOGITS, CATEGORY_TOKENS = 20.0, 2.0, 40
# What a model that is trained on from another keeps of its settings.
INHERITED = {"preset", "features", "members", "esim_width", "esim_hidden", "layers", "max_tokens", "frozen"}


class ClassifyConfig(EncoderSettings, Config):
    task: ClassVar[str] = "classify"
    tables: ClassVar[tuple[str, ...]] = ("categories", "unlabelled")
    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        "fast": {},
        "paper": {"topic_terms": 48},
        # Beside the n-grams, an ESIM is worth most when it has learnt on its own, and so errs elsewhere.
        "esim": {"topic_terms": 24, "esim_start": 0, "esim_terms": 30_000, "esim_dropout": 0.4, "embedding_rate": 0.2},
        "transformer": {"sure_above": 0.9},
    }

    init: ModelName = Field(None, description="A checkpoint to start from.")
    vectors: ModelName = Field(None, description="Word vectors to start from: a checkpoint or a word2vec file.")
    teacher: ModelName = Field(None, description="A classifier that labels the rows with no category.")

    features: tuple[Feature, ...] = Field(FEATURES, min_length=1, description="What is read of an article.")
    head: int = Field(
        900, ge=100, le=20_000, description="Characters read from the start of a long text; 4× for spaced scripts."
    )
    tail: int = Field(150, ge=100, le=5_000, description="Characters read from its end, likewise.")
    topic_terms: int = Field(12, ge=1, le=128, description="Terms in the topic feature.")
    members: int = Field(3, ge=3, le=32, description="Bagged members of each stage.")
    balance: float = Field(0.5, ge=0, le=1, description="0 weighs all rows alike, 1 all categories.")
    merge_labels: bool = Field(True, description="Merge labels that differ only in case or width.")
    multi_label: bool | None = Field(None, description="Several labels a row; unset, the data decide.")
    label_separator: str | None = Field(None, min_length=1, description="Splits a cell into several labels.")
    segmenter: Engine = Field("rjieba", description="Cuts the words of drafted explanations and the baseline.")
    dictionary: FileName = Field(None, description="A file of the user's own words for the segmenter.")

    max_terms: int = Field(1_000_000, ge=100, le=4_000_000, description="Most n-grams kept; the rarest go first.")
    ngram_width: int = Field(64, ge=2, le=512, description="Most numbers kept for an n-gram.")
    ngram_rate: float = Field(0.2, gt=0, description="Learning rate of the n-gram stage.")
    ngram_dropout: float = Field(0.4, ge=0, lt=1, description="Share of n-grams hidden at each step.")

    esim_terms: int = Field(
        100_000, ge=100, le=1_000_000, description="Most terms that the topic and the ESIM stage know."
    )
    esim_width: int = Field(32, ge=4, le=1024, description="Width of the ESIM embedding.")
    esim_hidden: int = Field(32, ge=4, le=1024, description="Hidden units of each LSTM direction.")
    esim_start: float = Field(0.1, ge=0, description="How much of the first stage the ESIM embedding starts with.")
    esim_rate: float = Field(0.003, gt=0, description="Learning rate of the ESIM stage.")
    embedding_rate: float = Field(0.08, gt=0, description="Learning rate of the ESIM embedding.")
    esim_dropout: float = Field(0.6, ge=0, lt=1, description="Share of terms hidden at each step.")
    negatives: int = Field(3, ge=2, description="Wrong categories paired with an article at each step.")
    shortlist: int = Field(3, ge=2, description="Categories that ESIM compares, except in `paper`.")
    sure_above: float = Field(0.8, ge=0, le=1, description="The second stage is skipped above this score.")

    frozen: bool = Field(False, description="Leave the encoder's weights as they are.")
    headline_only: bool = Field(False, description="The encoder reads the headline, or with none the opening words.")
    encoder_rate: float | None = Field(None, gt=0, description="The encoder's learning rate; unset, by its width.")

    @classmethod
    def resolve(cls, settings: Mapping[str, Any]) -> Self:
        """A model to start from gives its own shape, and naming an encoder asks for the preset that has one."""
        earlier: dict[str, Any] = {"preset": "transformer"} if settings.get("encoder") else {}
        if init := settings.get("init"):
            manifest = open_checkpoint(init).manifest
            if manifest.task == cls.task:
                earlier = {name: value for name, value in manifest.config.items() if name in INHERITED} | earlier
        return super().resolve({**earlier, **settings})

    @field_validator("features", mode="before")
    @classmethod
    def _split(cls, given: Any) -> Any:
        return [name.strip(" []\"'") for name in given.split(",")] if isinstance(given, str) else given

    @model_validator(mode="after")
    def _esim_has_input(self) -> Self:
        if self.uses_esim and set(self.features) == {"whole_text"}:
            raise ValueError("the ESIM stage does not read whole_text, so it needs another of the features")
        return self

    @property
    def uses_esim(self) -> bool:
        """Whether there is an ESIM with an embedding of its own."""
        return self.preset in ("paper", "esim")

    @property
    def uses_encoder(self) -> bool:
        return self.preset == "transformer"

    @property
    def uses_ngram_scores(self) -> bool:
        return self.preset != "paper"

    def article(self, title: "Value", body: "Value", folds: "Value") -> "Article":
        """The graph steps that read a batch. Prediction does without them, and without onnx."""
        from newszoo.classify.inputs import Article

        return Article(title, body, folds, self)

    def rows_a_batch(self, categories: int) -> int:
        """The ESIM stage's memory grows with the pairs in a batch, however short their texts."""
        pairs = min(self.shortlist, categories) if self.uses_ngram_scores else categories
        return max(1, 160 // pairs) if self.uses_esim else 1_000
