"""The usual names of the two poles, so that a model's labels can be matched to a table's."""

from collections.abc import Iterable

from newszoo.tables.cells import Name, folded

NEGATIVE, POSITIVE = "negative", "positive"
_NAMES = dict.fromkeys((NEGATIVE, "neg", "负面", "負面", "负向", "消极", "差评", "贬义", "0", "-1"), NEGATIVE)
_NAMES |= dict.fromkeys((POSITIVE, "pos", "正面", "正向", "积极", "好评", "褒义", "1"), POSITIVE)


def poles(labels: Iterable[Name]) -> dict[Name, str]:
    """Each label's pole; empty unless all have one, as a 1 among the stars 1 to 5 is not positive."""
    found = {label: _NAMES.get(folded(label), "") for label in labels}
    return found if all(found.values()) else {}
