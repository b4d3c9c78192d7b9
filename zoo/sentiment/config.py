"""Sentiment's columns, settings and presets. The matcher's own settings apply to `fast` and `transformer`."""

from dataclasses import replace
from typing import TYPE_CHECKING, ClassVar, Self

from pydantic import Field, model_validator

from newszoo.classify.config import ClassifyConfig, Feature
from newszoo.config import FileName
from newszoo.tables import cells
from newszoo.tables.roles import CATEGORY, COMMENT_ID, PUBLISHED, TEXT, Role, Schema
from newszoo.tables.rows import Chunk
from newszoo.yardstick import HIGHER, Yardstick

if TYPE_CHECKING:
    from newszoo.classify.inputs import Article
    from newszoo.graph import Value

_LABEL_NAMES = ("category", "sentiment", "polarity", "emotion", "情感", "情感倾向", "情绪", "倾向", "极性")
LABEL = Role("label", (*_LABEL_NAMES, *CATEGORY.aliases[1:]), cells.names)


def _as_articles(chunk: Chunk) -> None:
    """To the matcher, a comment is an article with no headline."""
    chunk.columns |= {"title": [""] * len(chunk), "body": chunk.columns["text"]}
    if "label" in chunk.columns:
        chunk.columns["category"] = chunk.columns["label"]


TEXTS = Schema((COMMENT_ID, TEXT), needs=(("text",),), derive=_as_articles)
LABELLED = replace(TEXTS, roles=(*TEXTS.roles, LABEL), needs=(*TEXTS.needs, ("label",)))
TRAINING = replace(TEXTS, roles=(*LABELLED.roles, PUBLISHED))
YARDSTICK = Yardstick({"accuracy": HIGHER}, "label", stratified=True)


class SentimentConfig(ClassifyConfig):
    task: ClassVar = "sentiment"
    tables: ClassVar = ()
    presets: ClassVar = {"fast": {}, "transformer": {"sure_above": 0.98}, "pmi-svm": {}, "pmi": {}}

    features: tuple[Feature, ...] = Field(("whole_text",), min_length=1, description="What is read of a text.")
    ngram_dropout: float = Field(0.2, ge=0, lt=1, description="Share of n-grams hidden at each step.")
    balance: float = Field(0, ge=0, le=1, description="0 weighs all rows alike, 1 all labels.")
    multi_label: bool | None = Field(False, description="A text has one label.")

    lexicon: FileName = Field(None, description="A table of words and their labels, in place of the seed words.")
    negations: FileName = Field(None, description="A file of negations, one a line, in place of the built-in ones.")
    svm_cost: float = Field(1.5, gt=0, description="The SVM's cost of a mistake, C.")
    svm_gamma: float = Field(0.7, gt=0, le=20, description="The narrowness of its RBF kernel.")

    @model_validator(mode="after")
    def _suits_the_preset(self) -> Self:
        if self.multi_label or self.teacher or "headline" in self.features:
            raise ValueError("sentiment takes no multi_label, teacher or headline feature; classify does")
        others = ("init", "vectors", "encoder") if self.reads_words else ("lexicon", "negations")
        if given := [name for name in others if getattr(self, name)]:
            presets = "fast or transformer" if self.reads_words else "pmi or pmi-svm"
            raise ValueError(f"{given[0]} is of use only with the preset {presets}")
        return self

    @property
    def reads_words(self) -> bool:
        return self.preset.startswith("pmi")

    def article(self, title: "Value", body: "Value", folds: "Value") -> "Article":
        from newszoo.sentiment.inputs import Comment

        return Comment(title, body, folds, self)
