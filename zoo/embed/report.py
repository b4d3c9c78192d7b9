"""The report on word vectors: scores, nearest words, and maps of words and of articles."""

import json
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from newszoo.embed.trial import Sample, flattened
from newszoo.page import page, scatter, score_tables, section, table
from newszoo.tables.roles import joined

if TYPE_CHECKING:
    from newszoo.embed.predictor import WordVectors

MAP, MAPPED_WORDS, MAPPED_ARTICLES = "map.json", 300, 600


def report(model: "WordVectors", metrics: Mapping[str, Any], sample: Sample) -> str:
    scores = section("Scores", "Beside a baseline that needs no training.", *score_tables(metrics))
    return page(f"Evaluation of {model.name}", [scores, *maps(model, sample)])


def maps(model: "WordVectors", sample: Sample) -> list[str]:
    vocabulary = model.vocabulary
    weights = np.array(vocabulary.counts) * vocabulary.weights**3
    telling = (at for at in np.argsort(-weights, kind="stable").tolist() if at)
    is_keyword = model.segmenter.are_keywords(vocabulary.words)
    numbers = [at for at in telling if is_keyword[at]][:MAPPED_WORDS] or [1]
    words = [vocabulary.words[at] for at in numbers]
    nearest = [(word, " ".join(each["word"] for each in model.nearest(word, top=8))) for word in words[:12]]
    parts = [
        section(
            "Map of words",
            "Common and telling words, on the first two principal components (PCA) of their vectors.",
            scatter(flattened(model.directions[np.array(numbers) - 1]), words),
            table(("word", "nearest words"), nearest),
        )
    ]
    if sample.rows > 1:
        step = -(-len(sample.groups) // MAPPED_ARTICLES)
        texts, origin = joined(sample.columns)[::step], "this table"
        chart = scatter(flattened(model.vectors(texts)), [text.strip()[:60] for text in texts], sample.groups[::step])
    elif MAP in model.manifest.files:
        stored, origin = json.loads(model.checkpoint.path(MAP).read_bytes()), "the training corpus"
        chart = scatter(stored["points"], stored["groups"], stored["groups"])
    else:
        return parts
    return [*parts, section("Map of articles", f"Articles of {origin}, by the PCA of their vectors.", chart)]
