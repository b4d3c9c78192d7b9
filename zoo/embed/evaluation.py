"""Score word vectors on rated pairs, on analogies or on articles, whichever the table holds."""

import logging
from collections.abc import Callable, Iterable
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from newszoo.embed.report import report
from newszoo.embed.trial import Sample, Trial, correlations
from newszoo.errors import InputError
from newszoo.tables.roles import joined
from newszoo.tables.rows import Chunk
from newszoo.text.numbered import Numbered

if TYPE_CHECKING:
    from newszoo.embed.predictor import EmbedPredictor

log = logging.getLogger(__name__)
PERPLEXITY_WORDS = 50_000
# Rarer words are no answers to an analogy, as is usual.
ANALOGY_WORDS = 300_000


def complete_rows(chunk: Chunk, roles: tuple[str, ...]) -> list[tuple[Any, ...]]:
    """The rows that have any of these roles, which must then have them all."""
    rows = []
    for at, row in enumerate(zip(*(chunk.columns[role] for role in roles), strict=True)):
        missing = [role for role, cell in zip(roles, row, strict=True) if cell in ("", None) or cell != cell]
        if not missing:
            rows.append(row)
        elif roles[0] not in missing or roles[1] not in missing:
            raise InputError(f"{chunk.where(at)}: there is no {missing[0]}. A row needs {', '.join(roles)}.")
    return rows


def evaluate(model: "EmbedPredictor", chunks: Iterable[Chunk]) -> tuple[dict[str, Any], Callable[[], str]]:
    sample, pairs, analogies, relations = Sample(), [], [], []
    for chunk in chunks:
        sample.add(chunk)
        pairs += complete_rows(chunk, ("word1", "word2", "similarity"))
        analogies += complete_rows(chunk, ("a", "b", "c", "d"))
        relations += [name for name, a in zip(chunk.columns["relation"], chunk.columns["a"], strict=True) if a]
    if pairs:
        metrics = _similarity(model, pairs)
    elif analogies:
        metrics = _analogies(model, analogies, np.array(relations))
    else:
        metrics = _articles(model, sample)
    return metrics, partial(report, model, metrics, sample)


def _covered(model: "EmbedPredictor", rows: list[tuple[str, ...]]) -> tuple[np.ndarray, np.ndarray]:
    """Which rows have only words that the model knows, and their rows of its table."""
    numbers = np.array([list(map(model.row_of, row)) for row in rows])
    if not (known := numbers.min(axis=1) >= 0).any():
        raise InputError(f"{model.name} knows all the words of none of the {len(rows):,} rows. Check their language.")
    if not known.all():
        log.warning("Left out %d of %d rows, which have a word with no vector", sum(~known), len(rows))
    return known, numbers[known]


def _similarity(model: "EmbedPredictor", pairs: list[tuple[Any, ...]]) -> dict[str, Any]:
    known, numbers = _covered(model, [pair[:2] for pair in pairs])
    ratings = np.array([pair[2] for pair in pairs])[known]
    cosines = model.directions[numbers].prod(axis=1).sum(axis=1)
    spelling = np.array([len(set(one) & set(two)) / len(set(one + two)) for one, two, _ in pairs])[known]
    baseline = {"name": "shared characters", **correlations(spelling, ratings)}
    return {"rows": len(pairs), "coverage": float(known.mean()), **correlations(cosines, ratings), "baseline": baseline}


def _analogies(model: "EmbedPredictor", rows: list[tuple[str, ...]], relations: np.ndarray) -> dict[str, Any]:
    known, numbers = _covered(model, rows)
    table, relations = model.directions, relations[known]

    def right(signs: list[int]) -> np.ndarray:
        answers = []
        for page in np.array_split(numbers[:, :3], -(-len(numbers) // 64)):
            scores = np.array(signs, np.float32) @ table[page] @ table[:ANALOGY_WORDS].T
            np.put_along_axis(scores, page.clip(max=scores.shape[1] - 1), -np.inf, axis=1)
            answers.append(scores.argmax(axis=1))
        return np.concatenate(answers) == numbers[:, 3]

    hits = right([-1, 1, 1])
    parts = {name: hits[relations == name] for name in dict.fromkeys(relations.tolist())}
    return {
        "rows": len(rows),
        "coverage": float(known.mean()),
        "accuracy": float(hits.mean()),
        "per_relation": [{"relation": name, "accuracy": float(x.mean()), "rows": len(x)} for name, x in parts.items()],
        "baseline": {"name": "the word nearest c", "accuracy": float(right([0, 0, 1]).mean())},
    }


def _articles(model: "EmbedPredictor", sample: Sample) -> dict[str, Any]:
    trial = Trial.of(sample, model.segmenter)
    score = trial.score(trial.compare(model.vectors(trial.texts)))
    metrics: dict[str, Any] = {"rows": sample.rows, "sampled_rows": len(trial.right), trial.metric: score}
    baseline = {"name": "TF-IDF cosine", trial.metric: trial.baseline(model.segmenter)}
    if model.predicts_words:
        ids = model.vocabulary.ids(Numbered.cut(joined(sample.columns), model.segmenter))
        places = np.random.default_rng(0).permutation(len(ids.ids))[:PERPLEXITY_WORDS]
        counts = np.array(model.vocabulary.counts).clip(1)
        metrics["perplexity"] = float(np.exp(-model.log_probabilities(ids, places).mean()))
        metrics["unknown_words"] = float(np.mean(ids.ids[places] == 0))
        unigram = np.exp(-np.log(counts / counts.sum())[ids.ids[places]].mean())
        baseline |= {"name": "TF-IDF cosine, word counts", "perplexity": float(unigram)}
    return metrics | {"baseline": baseline}
