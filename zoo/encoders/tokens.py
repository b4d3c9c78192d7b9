"""Texts as the token ids that an encoder reads. This needs no torch."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from tokenizers import Tokenizer

from newszoo.threads import in_parallel

# Enough rows for matrix products to run at full speed.
BATCH_TOKENS = 1_024
# No text is cut into tokens beyond so many characters for each one that is kept.
CHARACTERS_A_TOKEN = 12

Feed = dict[str, np.ndarray]


class Tokens:
    """`content` is a `tokenizer.json` that sets its own truncation and padding."""

    def __init__(self, content: bytes) -> None:
        self.content, self._tokenizer = content, Tokenizer.from_buffer(content)
        truncation, padding = self._tokenizer.truncation or {}, self._tokenizer.padding or {}
        self.most, self._padding = truncation["max_length"], padding["pad_id"]
        self._tokenizer.no_padding()
        # A "[SEP]" in a user's text is text.
        self._tokenizer.encode_special_tokens = True

    def ids(self, texts: Sequence[str]) -> list[list[int]]:
        # Half of a surrogate pair has no UTF-8 form.
        read = [text.strip()[: self.most * CHARACTERS_A_TOKEN].encode(errors="replace").decode() for text in texts]
        return [each.ids or [self._padding] for each in self._tokenizer.encode_batch_fast(read)]

    def padded(self, rows: Sequence[Sequence[int] | np.ndarray]) -> Feed:
        lengths = np.fromiter(map(len, rows), int, len(rows))
        mask = np.arange(lengths.max()) < lengths[:, None]
        ids = np.full(mask.shape, self._padding, np.int64)
        ids[mask] = np.concatenate(rows)
        return {"input_ids": ids, "attention_mask": mask.astype(np.int64)}

    def feed(self, texts: Sequence[str]) -> Feed:
        return self.padded(self.ids(texts))

    def feeds(self, texts: Sequence[str]) -> Iterator[tuple[np.ndarray, Feed]]:
        """Row numbers with their inputs, in batches of like length."""
        ids = self.ids(texts)
        for rows in by_length(np.fromiter(map(len, ids), int, len(ids))):
            yield rows, self.padded([ids[row] for row in rows.tolist()])

    def each(self, texts: Sequence[str], run: Callable[[np.ndarray, Feed], np.ndarray]) -> np.ndarray:
        """A result for each of one or more texts, from a function of a batch's row numbers and inputs."""
        batches = list(self.feeds(texts))
        results = np.concatenate(list(in_parallel(lambda batch: run(*batch), batches)))
        return results[np.argsort(np.concatenate([rows for rows, _ in batches]))]


def by_length(lengths: np.ndarray, most: int = BATCH_TOKENS) -> Iterator[np.ndarray]:
    """Row numbers, longest first, in groups of at most so many tokens once padded, or of one row."""
    order = np.argsort(-lengths, kind="stable")
    while len(order):
        rows, order = np.split(order, [max(1, most // lengths[order[0]])])
        yield rows
