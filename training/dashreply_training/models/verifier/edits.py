"""Random edits of a sentence, which make minimal pairs."""

import re
import tomllib
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from random import Random

from dashreply.semantics.analysis import FUNCTION_WORDS
from dashreply_training.replies import CORPUS_DIRECTORY

_TABLES = tomllib.loads((CORPUS_DIRECTORY / "edits.toml").read_text("utf-8"))
_PREFIXES, _SUFFIXES, _DETAILS, _CONJUNCTIONS = (
    _TABLES[name].replace("\n", "").split("|") for name in ("prefixes", "suffixes", "details", "conjunctions")
)
_WORD_SETS = [word_set.split("|") for word_set in _TABLES["sets"]]
_TOKEN = re.compile(r"<\w+>(?:'s)?|\w+(?:['’:-]\w+)*|[,.?!]")
_ENDINGS = ("", "s", "ing", "ed")
_MAX_SPAN = 3

Edit = Callable[[list[str], int, Random], list[str]]  # takes the words and a random index


def split_words(text: str) -> list[str]:
    """Return the words and punctuation of `text`. Only words that look like names keep their capital."""
    words = _TOKEN.findall(text)
    return [
        word if before not in ".?!" and word[:2] not in ("I", "I'") else word.lower()
        for before, word in zip([".", *words], words)
    ]


def _join_words(words: Sequence[str]) -> str:
    text = re.sub(r"\bi\b", "I", re.sub(r"(?: [,.?!])* ([,.?!])", r"\1", " ".join(filter(None, words)))).lstrip(",.?! ")
    return text[:1].upper() + text[1:]


class SentenceEditor:
    def __init__(self, sentences: Iterable[str], related_words: Mapping[tuple[str, str], list[str]]) -> None:
        """`sentences` supply the spans that occur between two words; `related_words` come from WordNet."""
        self._related_words, self._sentences = related_words, [*map(split_words, sentences)]
        self._clauses = [words for words in self._sentences if 2 < len(words) <= 7]
        spans: defaultdict[tuple[str, str], dict[tuple[str, ...], None]] = defaultdict(dict)
        for words in self._sentences:
            framed = ["", *words, ""]
            for start in range(1, len(words)):
                for end in range(start + 1, min(start + _MAX_SPAN, len(words)) + 1):
                    spans[framed[start - 1], framed[end]][tuple(framed[start:end])] = None
        self._spans = {context: [*found] for context, found in spans.items()}
        # Each edit's relative frequency, and the probability that it preserves the meaning.
        self._edits: dict[Edit, tuple[float, float]] = {
            self._replace_span: (5, 0.1),
            self._replace_function_word: (3, 0.1),
            self._delete_span: (1.5, 0.15),
            self._add_detail: (1, 0.05),
            self._add_clause: (2.5, 0.02),
            self._reorder: (1, 0.15),
            partial(self._replace_related, "synonym"): (1.5, 0.65),
            partial(self._replace_related, "antonym"): (1.5, 0.02),
            partial(self._replace_related, "sister"): (2, 0.05),
            partial(self._replace_related, "hypernym"): (0.3, 0.25),
        }

    def edit(self, text: str, rng: Random) -> tuple[str, float]:
        """Return `text` with one random edit, and the probability that it still means the same."""
        words = split_words(text)
        for edit in rng.choices([*self._edits], [frequency for frequency, _ in self._edits.values()], k=8):
            edited = edit(words, rng.randrange(max(len(words) - 1, 1)), rng) if words else words
            if edited != words and any(word[:1].isalpha() for word in edited):
                return _join_words(edited), self._edits[edit][1]
        return text, 1.0

    def pad(self, text: str, rng: Random) -> str:
        """Return `text` with a discourse marker or courtesy at either end."""
        words, draw = split_words(text), rng.random()
        if draw < 0.7:
            words = [rng.choice(_PREFIXES), *[","] * (rng.random() < 0.7), *words]
        if draw > 0.55:
            words[-1:-1] = [*[","] * (rng.random() < 0.6), rng.choice(_SUFFIXES)]
        return _join_words(words)

    def _replace_span(self, words: list[str], index: int, rng: Random) -> list[str]:
        """Replace up to two words, or none, with a span seen between the same neighbours."""
        end, framed = min(index + rng.choice((0, 1, 1, 1, 2)), len(words)), ["", *words, ""]
        spans = self._spans.get((framed[index], framed[end + 1]), [words[index:end]])
        return [*words[:index], *min(rng.choices(spans, k=2), key=len), *words[end:]]

    def _replace_related(self, relation: str, words: list[str], index: int, rng: Random) -> list[str]:
        word = max(words[index], rng.choice(words), key=len)  # content words are longer
        for ending in _ENDINGS if len(word) > 2 and word not in FUNCTION_WORDS else ():
            if word.endswith(ending) and (others := self._related_words.get((word.removesuffix(ending), relation))):
                other = rng.choice(others).removesuffix("e" * (len(ending) > 1)) + ending
                return [other if each == word else each for each in words]
        return words

    def _replace_function_word(self, words: list[str], index: int, rng: Random) -> list[str]:
        options = [(i, word_set) for i, word in enumerate(words) for word_set in _WORD_SETS if word in word_set]
        index, word_set = rng.choice(options or [(index, [words[index]])])
        return [*words[:index], rng.choice(word_set), *words[index + 1 :]]

    def _delete_span(self, words: list[str], index: int, rng: Random) -> list[str]:
        end = len(words) - 1 if rng.random() < 0.3 else min(index + rng.choice((1, 1, 2)), len(words) - 1)
        is_significant = not FUNCTION_WORDS.issuperset(words[index:end]) and words[index + 1 : index + 2] != [","]
        return [*words[:index], *words[end:]] if is_significant else words

    def _add_detail(self, words: list[str], index: int, rng: Random) -> list[str]:
        return [*words[:-1], rng.choice(_DETAILS), words[-1]]

    def _add_clause(self, words: list[str], index: int, rng: Random) -> list[str]:
        first, second = rng.sample([words, rng.choice(self._clauses)], 2)
        return [*first[:-1], rng.choice((",", ",", ".", "")), *rng.choice(_CONJUNCTIONS).split(), *second]

    def _reorder(self, words: list[str], index: int, rng: Random) -> list[str]:
        """Swap two words, or turn a statement into a question or the reverse."""
        if len(words) < 3 or rng.random() < 0.2:
            return [*words[:-1], "." if words[-1] == "?" else "?"]
        swapped, other = words.copy(), rng.randrange(len(words) - 1)
        swapped[index], swapped[other] = words[other], words[index]
        return swapped
