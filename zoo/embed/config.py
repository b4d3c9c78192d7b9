"""The settings and presets of word vectors."""

from collections.abc import Mapping
from typing import Any, ClassVar, Literal, Self, get_args

from pydantic import Field, model_validator

from newszoo.config import Config, FileName, ModelName
from newszoo.encoders.config import EncoderSettings
from newszoo.tables.roles import ARTICLES, CATEGORY, Schema
from newszoo.text.words import Engine
from newszoo.yardstick import HIGHER, Yardstick

# A category is never trained on. It colours the report's map, and is what `evaluate` scores a search by.
TRAINING = Schema((*ARTICLES.roles, CATEGORY), ARTICLES.needs)
YARDSTICK = Yardstick({"precision_at_10": HIGHER, "halves_matched": HIGHER})

Method = Literal["skipgram", "cbow", "nnlm", "pv-dm", "pv-dbow", "contrastive", "distilled", "transformer"]
DOC2VEC, FROM_ENCODER = ("pv-dm", "pv-dbow"), ("distilled", "transformer")


class EmbedConfig(EncoderSettings, Config):
    presets: ClassVar = {method: {"method": method} for method in get_args(Method)}

    method: Method | None = Field(None, description="How vectors are learnt; unset, by the length of the texts.")
    fitted: bool = Field(True, description="Fit a text's doc2vec vector; else pool it as the other methods do.")
    vectors: ModelName = Field(None, description="A checkpoint or word2vec file to take in place of training.")
    width: int = Field(100, ge=2, le=1024, description="Numbers in a vector.")
    window: int = Field(5, ge=1, le=32, description="Words read on each side; for `nnlm`, before.")
    negatives: int = Field(5, ge=1, le=64, description="Noise words set against each true one.")
    subsample: float = Field(0.001, gt=0, le=1, description="Words over this share of the corpus are thinned out.")
    min_count: int | None = Field(
        None, ge=1, description="Rarer words get no vector; unset, 5, or less in little text."
    )
    max_words: int = Field(500_000, ge=2, description="Most words kept; the rarest go first.")
    rate: float | None = Field(None, gt=0, description="Learning rate; unset, each method has its own.")
    hidden: int = Field(512, ge=2, le=8192, description="Hidden units of the NNLM.")
    pooled_words: int | None = Field(None, ge=1, description="Pool only so many keywords into a text's vector.")
    lead: float = Field(2, ge=0, le=100, description="The extra weight of a text's opening words.")
    segmenter: Engine = Field("rjieba", description="Cuts Chinese into words.")
    dictionary: FileName = Field(None, description="A file of the user's own words for the segmenter.")
    stop_words: FileName = Field(None, description="A file of further stop words.")
    simplify: bool | None = Field(None, description="Read Traditional as Simplified; unset, if the corpus is that.")
    compact: bool = Field(False, description="Store the vectors in 8 bits; an encoder's table always is.")

    @classmethod
    def resolve(cls, settings: Mapping[str, Any]) -> Self:
        """Naming an encoder asks for the preset that has one."""
        return super().resolve({"preset": "transformer", **settings} if settings.get("encoder") else settings)

    @model_validator(mode="after")
    def _encoder_is_used(self) -> Self:
        if self.encoder and self.method not in FROM_ENCODER:
            raise ValueError("an encoder is used only by the methods distilled and transformer")
        return self
