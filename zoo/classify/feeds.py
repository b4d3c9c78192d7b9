"""Articles as batches of a classifier's graph inputs."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from newszoo.classify.config import ClassifyConfig
from newszoo.tables.roles import joined
from newszoo.text import codepoints

if TYPE_CHECKING:
    from newszoo.encoders.tokens import Tokens

Texts = Mapping[str, Sequence[str]]
Feed = dict[str, np.ndarray]
OPENING_CHARACTERS = 40


def for_encoder(texts: Texts, config: ClassifyConfig) -> list[str]:
    if not config.headline_only:
        return joined(texts)
    return [title or body[:OPENING_CHARACTERS] for title, body in zip(texts["title"], texts["body"], strict=True)]


class Feeder:
    """A `transformer` model has `tokens`, and reads those beside the code points."""

    def __init__(self, config: ClassifyConfig, categories: int, tokens: "Tokens | None") -> None:
        self.config, self.tokens, self._most_rows = config, tokens, config.rows_a_batch(categories)

    def clipped(self, columns: Texts) -> Texts:
        return {name: codepoints.clip(columns[name], self.config.head, self.config.tail) for name in ("title", "body")}

    def batches(self, texts: Texts) -> tuple[list[np.ndarray], Callable[[np.ndarray], Feed]]:
        """Groups of row numbers, and the function that makes a group's inputs."""
        if (tokens := self.tokens) is None:
            return list(codepoints.batches(texts, self._most_rows)), partial(codepoints.feed, texts)
        from newszoo.encoders.tokens import BATCH_TOKENS, by_length

        ids = tokens.ids(for_encoder(texts, self.config))
        # Only some of a batch's rows reach the encoder.
        groups = by_length(np.fromiter(map(len, ids), int, len(ids)), 2 * BATCH_TOKENS)
        return list(groups), lambda rows: codepoints.feed(texts, rows) | tokens.padded([ids[row] for row in rows])
