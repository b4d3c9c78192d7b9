"""The settings and presets of a similar-news index."""

from typing import ClassVar

from pydantic import Field

from newszoo.embed.config import YARDSTICK as VECTORS_YARDSTICK
from newszoo.embed.config import EmbedConfig
from newszoo.tables.roles import ARTICLES, CATEGORY, PUBLISHED, Schema

TRAINING = Schema((*ARTICLES.roles, CATEGORY, PUBLISHED), ARTICLES.needs)
YARDSTICK = VECTORS_YARDSTICK


class SimilarConfig(EmbedConfig):
    presets: ClassVar = {
        "blend": {"fitted": False},
        "paper": {
            "method": "skipgram",
            "keywords": 20,
            "pooled_words": 20,
            "weighted_overlap": False,
            "alpha": 0.7,
            "lead": 0,
        },
        "transformer": {"method": "transformer"},
    }

    keywords: int = Field(64, ge=1, le=1_000, description="Keywords kept of each article.")
    weighted_overlap: bool = Field(True, description="Weigh shared keywords by TF-IDF; else all count alike.")
    alpha: float = Field(0.4, ge=0, le=1, description="The weight of the vectors' cosine; the keywords have the rest.")
    exact_below: int = Field(100_000, ge=0, description="An index of fewer articles is searched in full.")
    compare_doc2vec: bool = Field(True, description="Also train the doc2vec that `evaluate` compares with.")
