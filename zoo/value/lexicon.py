"""Lists of words, all found in one pass over a text."""

from collections.abc import Mapping
from typing import Generic, TypeVar

from ahocorasick_rs import BytesAhoCorasick, Implementation, MatchKind

Kind = TypeVar("Kind")


class Lexicon(Generic[Kind]):
    """Each kind's words are joined by "|". With `whole`, a Latin word does not count inside a longer one."""

    def __init__(self, kinds: Mapping[Kind, str], any_case: bool = False, whole: bool = False) -> None:
        words = {word: kind for kind, listed in kinds.items() for word in listed.split("|")}
        self._kinds, self._any_case = list(words.values()), any_case
        self._must_stand_alone = [whole and word.isascii() for word in words]
        patterns = [word.encode() for word in words]
        self._matcher = BytesAhoCorasick(patterns, MatchKind.LeftmostLongest, Implementation.DFA)

    def find(self, text: str) -> list[tuple[str, Kind]]:
        """In order, as the text spells them. Of two that start together, the longer counts."""
        data = text.encode(errors="replace")
        return [
            (data[start:stop].decode(), self._kinds[at])
            for at, start, stop in self._matcher.find_matches_as_indexes(data.lower() if self._any_case else data)
            if not self._must_stand_alone[at]
            or not (data[start - 1 : start].isalnum() or data[stop : stop + 1].isalnum())
        ]
