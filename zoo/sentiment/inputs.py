"""A comment's n-grams as graph steps. Those that follow a negation in its clause hash apart from the rest."""

import numpy as np

from newszoo.classify.config import ClassifyConfig
from newszoo.classify.inputs import WORD_PATTERNS, Article
from newszoo.graph import Value, constant, full, gather_in_slots, join, lookup, op
from newszoo.text.codepoints import encode
from newszoo.text.tokens import HASH_MASK, ngrams, tokenize

# Stored graphs hold these lists, so a change here reaches only new models.
NEGATION, CLAUSE_END, CANCELS = 1, 2, 3
_KINDS = {
    NEGATION: "不没无未 not no never nothing without cannot hardly t",
    CLAUSE_END: ",.;!?。~但却 but however",
    # After these the character is no negation: 不错, 不过, 不少, 不仅, 无比, 不禁, 不断, 无论, 未来.
    CANCELS: "错过少仅比禁断论来",
}
KIND_SLOTS = 1 << 20
PATTERNS = [*WORD_PATTERNS, (41, 43, 47)]
NEGATED = 2_718_281


class Comment(Article):
    """The text is the body. No step reads the title, so a graph need not have one."""

    repeat_slots = 1 << 11

    def __init__(self, title: Value, body: Value, folds: Value, config: ClassifyConfig) -> None:
        super().__init__(title, body, folds, config)
        hashes = self.body.hashes
        mark = _negated(hashes, folds) * hashes.at_most(1) * NEGATED
        self.title_grams = hashes.columns(stop=0)
        self.body_grams = join([(gram + mark).masked(HASH_MASK) for gram in ngrams(hashes, PATTERNS)])


def _negated(hashes: Value, folds: Value) -> Value:
    """1 for each token after an odd number of negations in its clause."""
    table = full(0, np.uint8, [KIND_SLOTS])
    for kind, tokens in _KINDS.items():
        known = tokenize(constant(encode([tokens])), folds, len(tokens), 1).hashes
        slots = op.Reshape(known.masked(KIND_SLOTS - 1), [-1])
        table = op.ScatterElements(table, slots, full(kind, np.uint8, slots.size(0)))
    kinds = lookup(table, hashes.masked(KIND_SLOTS - 1)).to(np.int32)
    negates = (kinds.equals(NEGATION) & (kinds.padded(right=1).columns(1) < CANCELS)).to(np.int32)
    ends = kinds.equals(CLAUSE_END).to(np.int32)
    before, clauses = op.CumSum(negates, 1, exclusive=1), op.CumSum(ends, 1)
    return (before - gather_in_slots(clauses, before * ends, "add").pick(clauses)).masked(1)
