"""How keywords alone, vectors alone, doc2vec and the blend fare as one setting moves."""

from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

from newszoo.embed.trial import Trial, principal_axes
from newszoo.embed.vocabulary import Vocabulary
from newszoo.runtime import open_session

if TYPE_CHECKING:
    from newszoo.similar.predictor import SimilarPredictor

DOC2VEC_GRAPH, DOC2VEC_VOCABULARY = "doc2vec.onnx", "doc2vec.json"
KEYWORDS, ALPHAS, WIDTHS = (5, 10, 20, 40, 80, 160), (0, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9, 1), (5, 10, 25, 50, 100, 200)
CURVES = ("keywords_alone", "vectors_alone", "doc2vec", "blend")


class Sweeps:
    """Nothing is trained again: a narrower vector is the first principal components of the whole one."""

    def __init__(self, model: "SimilarPredictor", trial: Trial, alpha: float) -> None:
        self.model, self.trial = model, trial
        self.usual = {"keywords": model.config.keywords, "alpha": alpha, "width": model.width}
        self.vectors = {"vectors_alone": model.vectors(trial.texts)}
        if DOC2VEC_GRAPH in model.manifest.files:
            vocabulary = Vocabulary.model_validate_json(model.checkpoint.path(DOC2VEC_VOCABULARY).read_bytes())
            session = open_session(model.checkpoint.path(DOC2VEC_GRAPH))
            width = session.get_outputs()[0].shape[1]
            self.vectors["doc2vec"] = vocabulary.text_vectors(trial.texts, lambda x: session.run(None, x)[0], width)
        self._overlaps, self._cosines, self._score = cache(self._overlap), cache(self._cosine), cache(self._mixed)

    def _overlap(self, keywords: int) -> np.ndarray:
        return self.trial.compare(self.model.describer.keywords(self.trial.texts, keywords))

    def _cosine(self, name: str, width: int) -> np.ndarray:
        vectors = self.vectors[name] @ principal_axes(self.vectors[name])[:, :width]
        return self.trial.compare(vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12))

    def _mixed(self, keywords: int, alpha: float, width: int, name: str = "vectors_alone") -> float:
        return self.trial.score((1 - alpha) * self._overlaps(keywords) + alpha * self._cosines(name, width))

    def blend(self, **changes: Any) -> float:
        return self._score(**(self.usual | changes))

    def rows(self) -> list[dict[str, Any]]:
        rows, widths = [], [width for width in WIDTHS if width < self.model.width]
        for setting, values in (("keywords", KEYWORDS), ("alpha", ALPHAS), ("width", widths)):
            for value in sorted({*values, self.usual[setting]}):
                at = self.usual | {setting: value}
                scores = {"keywords_alone": self.blend(alpha=0, keywords=at["keywords"]), "blend": self.blend(**at)}
                scores |= {name: self.blend(alpha=1, width=at["width"], name=name) for name in self.vectors}
                rows.append({"setting": setting, "value": value, **{name: scores.get(name) for name in CURVES}})
        return rows
