"""From comments to a sentiment model: the matcher's recipe, or for the SO-PMI presets a closed-form one."""

from dataclasses import replace
from typing import Any

from newszoo.sentiment.config import LABELLED, SentimentConfig
from newszoo.train.recipe import Job, Trained
from newszoo.train.recipes.classify.recipe import DESCRIPTIONS, ClassifyRecipe
from newszoo.train.recipes.sentiment.hybrid import REFERENCE_INPUTS, HybridRecipe, PmiRecipe


class SentimentRecipe(ClassifyRecipe):
    def __new__(cls, job: Job) -> Any:
        assert isinstance(job.config, SentimentConfig)
        if job.config.preset == "pmi":
            return PmiRecipe(job)
        job.schema = replace(job.schema, needs=LABELLED.needs)
        return HybridRecipe(job) if job.config.reads_words else super().__new__(cls)

    def finish(self) -> Trained:
        stages = DESCRIPTIONS[self.config.preset].replace("articles", "texts")
        description = (
            f"Gives a text one of {len(self.corpus.labels)} labels, with {self.config.members} bagged {stages}."
        )
        return replace(super().finish(), reference_inputs=[*REFERENCE_INPUTS], description=description)
