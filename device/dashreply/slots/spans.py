"""Finds the span of a hypothesis that is a name or a place."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from dashreply.semantics.analysis import AUXILIARIES, CONDITIONS, DAYS, FUNCTION_WORDS, NEGATIONS, NO, PERSONS, YES
from dashreply.slots.slot_type import Slot, Span
from dashreply.text.numerals import ORDINALS, VALUES
from dashreply.text.resources import get_word_set
from dashreply.text.stemmer import is_participle
from dashreply.text.tokeniser import NUMBER, PAUSE, Sentence

NAME_LOGIT_THRESHOLD = -3.5  # above this token logit, a word may be part of a name or a place

_MAX_SPAN_LENGTH, _MAX_LIST_LENGTH = 5, 10  # in words; the second is for a span with commas or "and", or an address
_ARTICLES, _PLACE_STARTS = get_word_set("slots", "articles"), get_word_set("slots", "place_starts")
NON_BOUNDARY_WORDS = FUNCTION_WORDS | get_word_set("slots", "non_boundary_words") | DAYS
_EXCLUDED_WORDS = (
    NEGATIONS
    | NO
    | AUXILIARIES
    | (PERSONS.keys() - _ARTICLES)
    | {"but", "because"}
    | get_word_set("meaning", "question_words")
)
_PREPOSITIONS = get_word_set("meaning", "prepositions")
_TIME_WORDS = get_word_set("slots", "time_words")
_DIALOGUE_WORDS = get_word_set("slots", "dialogue")
_INTERJECTIONS = YES | _DIALOGUE_WORDS
_ABBREVIATIONS = get_word_set("slots", "abbreviations")
_TITLES, _STREET_TYPES = get_word_set("slots", "titles"), get_word_set("numbers", "street_types")
_PLACE_MODIFIERS = get_word_set("slots", "place_modifiers").union(ORDINALS, _TITLES)
ADDRESS_WORDS = _STREET_TYPES - get_word_set("slots", "also_verbs")
_CONNECTORS = ("of", "and", "'s")
_NAME_INITIAL = re.compile(r"^.|(?<=^[oOdD]').")  # "O'Brien"
_MODAL_NAMES = ("will", "may")
# A span's score is in the units of the encoder's token logits.
_ANCHOR_BONUS, _FRAME_BONUS, _CAPITAL_BONUS, _TEMPLATE_WORD_PENALTY = 2.0, 12.0, 3.0, 6.0
_MIN_SPAN_SCORE, _MIN_LOGIT = -2.0, -6.0
_RESIDUE_LOGIT = -4.5  # above this, a word next to a value may be part of it
_FULL_ANCHOR = 99  # the anchor length that stands for the whole template on one side of the slot


class SlotContext:
    """Measures how well the words on each side of a span of `sentence` match those around `slot`."""

    def __init__(self, slot: Slot, template_words: Sequence[str], sentence: Sentence, is_place: bool) -> None:
        self._slot, self._template_words, self._sentence, self._is_place = slot, template_words, sentence, is_place
        self._left_anchors = _measure_anchors(template_words[: slot.word_index][::-1], sentence.words[::-1])[::-1]
        self._right_anchors = _measure_anchors(template_words[slot.word_index + 1 :], sentence.words)

    def find_best_span(self, logits: Sequence[float], used_spans: Sequence[Span]) -> tuple[Span | None, bool]:
        """Return the best span outside `used_spans` by `logits` and anchors, and whether the rest is the template."""
        slot, words = self._slot, self._sentence.words
        word_scores = [*map(self._score_word, words, logits)]
        for index in _find_capitalised(self._sentence, len(word_scores)):
            word_scores[index] += _CAPITAL_BONUS
        for index in find_abbreviations(self._sentence) if self._is_place else ():
            word_scores[index : index + 1] = [max(score, 0) for score in word_scores[index : index + 1]]
        best_score, best_span, is_best_framed = _MIN_SPAN_SCORE, None, False
        is_tagged = [score > _MIN_SPAN_SCORE for score in word_scores]
        for start, end in _iter_spans(slot, self._sentence, is_tagged, self._is_place):
            left, right = self._left_anchors[start], self._right_anchors[end]
            is_framed = left == right == _FULL_ANCHOR and not _has_extra_words(words[start:end], word_scores[start:end])
            score = sum(word_scores[start:end]) + (words[start] in _ARTICLES) + _FRAME_BONUS * is_framed
            # A shared sentence boundary is evidence only if a word beside the slot matches too.
            if (left and slot.previous_word) or (right and slot.next_word):
                score += _ANCHOR_BONUS * (bool(left) + bool(right))
            if score > best_score and not (span := Span(start, end)).overlaps(used_spans):
                best_score, best_span, is_best_framed = score, span, is_framed
        if best_span and not is_best_framed:
            extended = _extend_span(best_span, self._sentence, self._template_words, self._is_place)
            best_span = best_span if extended.overlaps(used_spans) else extended
        return best_span, is_best_framed

    def is_anchored(self, span: Span) -> bool:
        """Return whether the word before `span` is the one before the slot."""
        return bool(self._left_anchors[span.start])

    def find_gap(self) -> Span | None:
        """Return the span between the slot's anchors, whatever its tags: a misrecognised name is often not tagged."""
        words = self._sentence.words
        gaps = [
            (min(left, 3) + min(self._right_anchors[end], 3), start - end, start, end)
            for start, left in enumerate(self._left_anchors)
            if left
            for end in range(start + 1, min(start + 3, len(words)) + 1)
            if self._right_anchors[end] and NEGATIONS.isdisjoint(words[start:end])
        ]
        return Span(*max(gaps)[2:]) if gaps else None

    def _score_word(self, word: str, logit: float) -> float:
        if word in _ARTICLES:
            return 0
        is_template_word = word in self._template_words and word not in NON_BOUNDARY_WORDS
        return max(logit, _MIN_LOGIT) - _TEMPLATE_WORD_PENALTY * is_template_word


def starts_with_name(sentence: Sentence, span: Span, logits: Sequence[float]) -> bool:
    """Return whether `span`, after any article, starts with a tagged word: "the station", not "collect Olivia"."""
    first = span.start + (sentence.words[span.start] in _ARTICLES)
    is_address = span.end - first > 1 and sentence.words[span.end - 1] in ADDRESS_WORDS
    is_modifier = sentence.words[first] == NUMBER or sentence.words[first] in _PLACE_MODIFIERS
    return logits[first] > NAME_LOGIT_THRESHOLD or (is_address and is_modifier)


def find_abbreviations(sentence: Sentence) -> list[int]:
    """Return the indices of the upper-case words that follow "the" in a text that is not all upper case."""
    words, forms = sentence.words, sentence.written
    indices = range(1, len(words)) if "the" in words else ()
    return [
        index for index in indices if forms[index - 1] == "the" and forms[index].isupper() and words[index] != NUMBER
    ]


def may_extend_name(slot: Slot, sentence: Sentence, logits: Sequence[float], span: Span, index: int) -> bool:
    """Return whether the word at `index`, next to `span`, may be part of the name or place. `logits` may be empty."""
    words, is_after = sentence.words, index >= span.end
    if words[index] in _CONNECTORS:  # "Sam and Alex", "the Museum of Art"
        index += 1 if is_after else -1
        if not 0 <= index < len(words):
            return False
        index += is_after and words[index] in _ARTICLES and index + 1 < len(words)
        return words[index] not in NON_BOUNDARY_WORDS and (index >= len(logits) or logits[index] > NAME_LOGIT_THRESHOLD)
    if words[index] in NON_BOUNDARY_WORDS or words[index] in _EXCLUDED_WORDS or words[index] in _INTERJECTIONS:
        return False
    if words[index] == NUMBER or words[index] in VALUES or index >= len(logits) or logits[index] > _RESIDUE_LOGIT:
        return True
    return is_after and not slot.next_word and index not in _find_clause_starts(sentence)


def find_answer_span(
    slot: Slot, template_words: Sequence[str], sentence: Sentence, unmatched_words: Sequence[str], is_place: bool
) -> Span | None:
    """Return the longest possible value in the answer to a prompt.

    The span must hold one of `unmatched_words`, the words that belong to no dialogue phrase such as "go ahead".
    """
    words, content_words = sentence.words, {*unmatched_words, *_MODAL_NAMES} - _DIALOGUE_WORDS
    spans = [
        (end - start, start, end)
        for start, end in _iter_spans(slot, sentence, [True] * len(words), is_place)
        if not content_words.isdisjoint(words[start:end])
        and _INTERJECTIONS.isdisjoint((words[start], words[end - 1]))
        and not _repeats_template(words[start:end], template_words, is_place)
        and not (end - start > 1 and end < len(words) and is_participle(words[end - 1]))  # "john smith signed for it"
    ]
    return Span(*max(spans)[1:]) if spans else None


def get_span_text(sentence: Sentence, span: Span, is_place: bool) -> str:
    """Return the words of `span` as a value, with their commas. A person's name is capitalised."""
    start, end = span
    clause_starts = _find_clause_starts(sentence) - {start}
    forms = enumerate(sentence.written[start:end], start)
    text = "".join(f"{',' * (index in clause_starts)} {form}" for index, form in forms if form).lstrip()
    if end < len(sentence.words) and not sentence.written[end]:  # "Sam's late"
        text = text.rpartition("'")[0] or text
    if "".join(sentence.written).isupper() and not sentence.words[start].endswith("*"):
        text = text.lower()
    if sentence.words[start] in _ARTICLES:
        return text[:1].lower() + text[1:]
    if is_place:
        return text
    return " ".join(
        word if word in _CONNECTORS else _NAME_INITIAL.sub(lambda match: match[0].upper(), word)
        for word in text.split()
    )


def _repeats_template(words: Sequence[str], template_words: Sequence[str], is_place: bool) -> bool:
    """Return whether `words` start or end with a content word of the template. A place may end so: "Gate Street"."""
    edges = words[:1] if is_place else (words[0], words[-1])
    return len(words) > 1 and any(
        word in template_words and word not in (*NON_BOUNDARY_WORDS, NUMBER) for word in edges
    )


def _extend_span(span: Span, sentence: Sentence, template_words: Sequence[str], is_place: bool) -> Span:
    """Return `span` with the untagged parts of a name around it: a title, "fifth", a house number, "street"."""
    (start, end), words, clause_starts = span, sentence.words, _find_clause_starts(sentence)
    while is_place and end < len(words) and end not in clause_starts:
        if words[end] not in ADDRESS_WORDS or words[end] in template_words:
            break
        end += 1
    remainder = sentence.written[end:]
    is_region = is_place and end in clause_starts and len(remainder) <= 2 and all(map(str.istitle, remainder))
    if is_region and NON_BOUNDARY_WORDS.isdisjoint(words[end:]) and _INTERJECTIONS.isdisjoint(words[end:]):
        end = len(words)  # "Portland, Maine"
    while start > 0 and start not in clause_starts:
        word = words[start - 1]
        if word == NUMBER or word in VALUES:
            is_part = is_place and words[end - 1] in _STREET_TYPES
        else:
            is_part = word in (_PLACE_MODIFIERS if is_place else _TITLES) and word not in template_words
        if not is_part or words[start] in _ARTICLES:
            break
        start -= 1
    return Span(start, end)


def _has_extra_words(words: Sequence[str], word_scores: Sequence[float]) -> bool:
    """Return whether `words` extend past a name: "Costco this evening". A surname has no function word before it."""
    if min(word_scores[0], word_scores[-1]) >= _MIN_SPAN_SCORE or max(word_scores) <= 0:
        return False
    return any(word in NON_BOUNDARY_WORDS and word not in _CONNECTORS for word in words[1:]) or words[-1].endswith(
        "ing"
    )


def _find_capitalised(sentence: Sentence, word_count: int) -> list[int]:
    """Return the indices below `word_count` of the capitalised words that do not follow punctuation."""
    forms = enumerate(sentence.written[1:word_count], 1)
    indices = [index for index, form in forms if form.istitle() and sentence.words[index] not in NON_BOUNDARY_WORDS]
    clause_starts = {word for previous, word in pairwise(sentence.paused) if previous == PAUSE} if indices else set()
    return [index for index in indices if sentence.words[index] not in clause_starts]


def _measure_anchors(template_words: Sequence[str], words: Sequence[str]) -> list[int]:
    """Return, for each index of `words` and its end, the length of the prefix of `template_words` that starts there."""
    next_slot_index = next((index for index, word in enumerate(template_words) if word[0] == "<"), None)
    expected, words = [*template_words, ""][:next_slot_index], [*words, ""]
    anchors = [0] * len(words)
    for start in [index for index, word in enumerate(words) if expected and word == expected[0]]:
        pairs = enumerate(zip(expected, words[start : start + len(expected)]))
        anchors[start] = next((index for index, (left, right) in pairs if left != right), _FULL_ANCHOR)
    return anchors


def _iter_spans(slot: Slot, sentence: Sentence, is_tagged: Sequence[bool], is_place: bool) -> Iterator[tuple[int, int]]:
    """Yield each (start, end) that could be the value of `slot`. A span crosses punctuation only to a tagged word."""
    words = sentence.words[: len(is_tagged)]
    is_compound = "and" in words or PAUSE in sentence.paused[:-1] or not ADDRESS_WORDS.isdisjoint(words)
    max_length = _MAX_LIST_LENGTH if is_compound else _MAX_SPAN_LENGTH
    condition_starts = [start for start, _ in CONDITIONS.find_spans(words)]
    clause_starts = _find_clause_starts(sentence)
    allows_article = slot.previous_word not in _ARTICLES
    for start, first_word in enumerate(words):
        can_start = (allows_article and first_word in _ARTICLES) or (is_place and first_word in _PLACE_STARTS)
        can_start = can_start or first_word not in NON_BOUNDARY_WORDS or _is_modal_name(sentence, start)
        if not sentence.written[start] or not can_start or (not is_place and first_word in _DIALOGUE_WORDS):
            continue
        if is_place and first_word == "home" and slot.previous_word in ("at", "from"):
            yield start, start + 1
        needs_conjunction = False  # "Tessa, Omar and Lee" is a value, but "Sarah, Tom" addresses Tom
        for last in range(start, min(start + max_length, len(words))):
            word = words[last]
            is_name = word in _MODAL_NAMES and _is_modal_name(sentence, last)
            if (word in _EXCLUDED_WORDS and not is_name) or last in condition_starts or "<" in sentence.written[last]:
                break
            if last > start and word in _TIME_WORDS:
                break
            if last > start and last in clause_starts:
                if not ((is_tagged[last] and word not in NON_BOUNDARY_WORDS) or (word == "and" and needs_conjunction)):
                    break
                needs_conjunction = not is_place
            if last > start and word in _PREPOSITIONS and (not is_place or last - start >= _MAX_SPAN_LENGTH):
                break
            needs_conjunction &= word != "and"
            if word == NUMBER and (not is_place or words[last - 1] in NON_BOUNDARY_WORDS) and last > start:
                break  # "gate twelve", but not "the park at six"
            can_end = word not in NON_BOUNDARY_WORDS or is_name or (word == "'s" and last > start)
            can_end |= is_place and word == "a" and last > start and words[last - 1 :] == (NUMBER, "a")  # "gate 4 a"
            if can_end and (word, last) != (NUMBER, start) and not needs_conjunction:
                yield start, last + 1
            elif word == NUMBER and not is_place:
                break


def _find_clause_starts(sentence: Sentence) -> set[int]:
    """Return the indices of the words that follow punctuation, other than the full stop of a title or an initial."""
    if PAUSE not in sentence.paused[:-1]:
        return set()
    previous_tokens = [previous for previous, word in pairwise(("", *sentence.paused)) if word != PAUSE]
    return {
        index
        for index, word in enumerate(sentence.words[:-1], 1)
        if previous_tokens[index] == PAUSE and word not in _ABBREVIATIONS and not (len(word) == 1 and word.isalpha())
    }


def _is_modal_name(sentence: Sentence, index: int) -> bool:
    """Return whether the word at `index` is "Will" or "May", which it is unless a subject is adjacent."""
    words = ("", *sentence.words, "")
    if words[index + 1] not in _MODAL_NAMES or not sentence.written[index]:
        return False
    return words[index] not in _EXCLUDED_WORDS if index else words[2] in AUXILIARIES or words[2] in ("", "'s")
