"""The spans of one hypothesis that sound like listed values, and their alignment with a template."""

from bisect import bisect_right
from collections.abc import Collection, Sequence
from itertools import accumulate
from operator import itemgetter
from typing import NamedTuple, Protocol

from dashreply.text.tokeniser import Sentence

MISSING_WORD_PENALTY, EMPTY_SLOT_PENALTY = 1.0, 3.0  # in phones, as gains are
_LITERAL_GAIN_PER_PHONE = 0.8
_ARTICLES = ("a", "an")  # each matches the other, because the choice depends on the value
_get_end = itemgetter(0)
_SKIP_PENALTY = 0.3  # for each spoken phone that no arc covers, except before the first arc, where lead-ins vary


class Arc(NamedTuple):
    """A span of the hypothesis that matches a literal word of a template, or a spoken form of a listed value."""

    start: int
    end: int
    gain: float  # the number of phones that match, less penalties for those that do not
    form: int = -1  # the index of the spoken form; -1 for a literal word
    similarity: float = 1.0  # `gain` divided by the length of the form


class Alignment(NamedTuple):
    score: float
    arcs: dict[int, Arc]  # by the index of the template's word


class FormTable(Protocol):
    markers: list[str]

    def get_value(self, form: int) -> str: ...

    def get_form(self, form: int) -> str: ...

    def compare_words(self, form: int, sentence: Sentence, word_phones: list[bytes], start: int, end: int) -> float: ...


# The best partial alignments as (end, score, path), ascending in both end and score.
_Frontier = list[tuple[int, float, tuple[tuple[int, Arc], ...]]]


class Lattice:
    """Lives for one request, during which it memoises the alignments of templates and their shared prefixes."""

    def __init__(
        self, sentence: Sentence, word_phones: list[bytes], value_arcs: dict[str, list[Arc]], forms: FormTable
    ) -> None:
        self.sentence, self.word_phones, self.forms = sentence, word_phones, forms
        self.value_arcs = {marker: sorted(arcs, key=lambda arc: -arc.gain) for marker, arcs in value_arcs.items()}
        self._credits = [_SKIP_PENALTY * count for count in accumulate(map(len, word_phones), initial=0)]
        # By marker or literal word: the arcs worth aligning, each with its gain over leaving its words unmatched.
        self.edges = {marker: self._prune_arcs(arcs) for marker, arcs in self.value_arcs.items()}
        for index, (word, phones) in enumerate(zip(sentence.words, word_phones)):
            arc = Arc(index, index + 1, _LITERAL_GAIN_PER_PHONE * (len(phones) or 1))
            for literal in _ARTICLES if word in _ARTICLES else (word,) if word[0] != "<" else ():
                self.edges.setdefault(literal, []).append((arc, arc.gain + _SKIP_PENALTY * len(phones)))
        self._frontiers: dict[tuple[str, ...], _Frontier] = {}
        self._alignments: dict[Sequence[str], Alignment] = {}
        self._word_similarities: dict[Arc, float] = {}

    def align_template(self, template_words: tuple[str, ...]) -> Alignment:
        """Return the best ordered, non-overlapping arcs for `template_words`."""
        if alignment := self._alignments.get(template_words):
            return alignment
        frontier: _Frontier = [(0, 0.0, ())]
        total_penalty = self._credits[-1]
        for index, word in enumerate(template_words):
            penalty = MISSING_WORD_PENALTY if word[0] != "<" else EMPTY_SLOT_PENALTY * (word in self.forms.markers)
            total_penalty += penalty
            if word in self.edges:
                prefix = template_words[: index + 1]
                if prefix not in self._frontiers:
                    self._frontiers[prefix] = self._extend_frontier(frontier, index, word, penalty)
                frontier = self._frontiers[prefix]
        _, score, path = frontier[-1]
        self._alignments[template_words] = alignment = Alignment(score - total_penalty, dict(path))
        return alignment

    def score_values(self, template_words: tuple[str, ...]) -> float:
        """Return how much the custom slots add to the alignment of the literal words of `template_words`."""
        literal_words = tuple([word for word in template_words if word[0] != "<"])
        return self.align_template(template_words).score - self.align_template(literal_words).score

    def find_best_path(self, symbols: Collection[str]) -> list[tuple[str, Arc]]:
        """Return the non-overlapping arcs of `symbols` with the highest total gain, in any order of the symbols."""
        edges = sorted([(arc.end, symbol, arc, gain) for symbol in symbols for arc, gain in self.edges.get(symbol, ())])
        best: list[tuple[float, tuple[tuple[str, Arc], ...]]] = [(0, ())]  # for each prefix of the hypothesis
        for end, symbol, arc, gain in edges:
            best += best[-1:] * (end + 1 - len(best))
            if (score := best[arc.start][0] + gain) > best[end][0]:
                best[end] = score, (*best[arc.start][1], (symbol, arc))
        return [*best[-1][1]]

    def compute_word_similarity(self, arc: Arc) -> float:
        """Return the similarity of the words in which the span of `arc` differs from its form; 1 if none do."""
        if arc.similarity >= 1:
            return 1.0
        if arc not in self._word_similarities:
            similarity = self.forms.compare_words(arc.form, self.sentence, self.word_phones, arc.start, arc.end)
            self._word_similarities[arc] = similarity
        return self._word_similarities[arc]

    def _prune_arcs(self, arcs: list[Arc]) -> list[tuple[Arc, float]]:
        """Return `arcs` with their gains, without those that contain the span of one with a higher gain."""
        edges: list[tuple[Arc, float]] = []
        for arc in arcs:
            gain = arc.gain + self._credits[arc.end] - self._credits[arc.start]
            if not any(arc.start <= other.start and other.end <= arc.end and best >= gain for other, best in edges):
                edges.append((arc, gain))
        return edges

    def _extend_frontier(self, frontier: _Frontier, word_index: int, word: str, refund: float) -> _Frontier:
        """Penalties are charged in advance, so an arc earns `refund` and the credits of the phones that it covers."""
        best_by_end = {entry[0]: entry for entry in frontier}
        for arc, gain in self.edges[word]:
            _, score, path = frontier[bisect_right(frontier, arc.start, key=_get_end) - 1]
            if score < self._credits[arc.start]:  # the words before the first arc cost nothing
                score, path = self._credits[arc.start], ()
            score += gain + refund
            if arc.end not in best_by_end or score > best_by_end[arc.end][1]:
                best_by_end[arc.end] = arc.end, score, (*path, (word_index, arc))
        extended = frontier[:1]
        for end in sorted(best_by_end):
            if best_by_end[end][1] > extended[-1][1]:
                extended.append(best_by_end[end])
        return extended
