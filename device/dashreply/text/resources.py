"""Loads the word lists of data/*.toml."""

import tomllib
from collections.abc import Sequence
from pathlib import Path

DATA_DIRECTORY = Path(__file__).parents[1] / "data"
ENGLISH = {
    name: table
    for file_name in ("english.toml", "meaning.toml", "speech.toml", "clauses.toml")
    for name, table in tomllib.loads((DATA_DIRECTORY / file_name).read_text("utf-8")).items()
}


def get_word_set(table_name: str, *list_names: str) -> frozenset[str]:
    """Return the union of the lists `list_names` of the table `table_name`."""
    return frozenset(word for name in list_names for word in ENGLISH[table_name][name].split())


class PhraseMatcher:
    """Finds the phrases of one list in a word sequence, preferring the longest."""

    def __init__(self, table_name: str, list_name: str) -> None:
        self._phrases_by_first_word: dict[str, list[tuple[str, ...]]] = {}
        for phrase in sorted(ENGLISH[table_name][list_name].split(), key=len, reverse=True):
            words = tuple(phrase.split("_"))
            self._phrases_by_first_word.setdefault(words[0], []).append(words)
        self._first_words = frozenset(self._phrases_by_first_word)

    def match_length(self, words: Sequence[str], index: int) -> int:
        """Return the word count of the phrase that starts at `words[index]`, or 0."""
        for phrase in self._phrases_by_first_word.get(words[index], ()):
            if tuple(words[index : index + len(phrase)]) == phrase:
                return len(phrase)
        return 0

    def find_spans(self, words: Sequence[str]) -> list[tuple[int, int]]:
        """Return the (start, end) of each phrase in `words`. Spans may overlap."""
        first_words = self._first_words
        if first_words.isdisjoint(words):
            return []
        return [
            (index, index + length)
            for index, word in enumerate(words)
            if word in first_words and (length := self.match_length(words, index))
        ]
