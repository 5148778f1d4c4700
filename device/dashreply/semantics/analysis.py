"""Rule-based analysis of a sentence: polarity, mood, conditions and content words."""

from collections.abc import Collection, Sequence
from enum import Enum

from dashreply.text.resources import ENGLISH, PhraseMatcher, get_word_set
from dashreply.text.stemmer import stem_word
from dashreply.text.tokeniser import PAUSE, Sentence

NEGATIONS, AUXILIARIES = get_word_set("meaning", "negations"), get_word_set("meaning", "auxiliaries")
DETERMINERS, DAYS = get_word_set("meaning", "determiners"), get_word_set("meaning", "days")
YES, NO = get_word_set("meaning", "yes"), get_word_set("meaning", "no")
COURTESIES = get_word_set("meaning", "courtesies")
CONDITIONS = PhraseMatcher("meaning", "conditions")
PERSONS = {word: person for person, words in ENGLISH["meaning"]["persons"].items() for word in words.split()}
CLAUSE_ENDS = get_word_set("meaning", "conjunctions") | {PAUSE}
FUNCTION_WORDS = frozenset(
    [*AUXILIARIES, *DETERMINERS, *PERSONS, *COURTESIES, *NEGATIONS, *CLAUSE_ENDS, "'s"]
) | get_word_set("meaning", "prepositions", "light_words")
DATES = DAYS | get_word_set("meaning", "months")
DAY_PARTS: dict[str, str] = ENGLISH["meaning"]["day_parts"]
TIMES = DATES.union(DAY_PARTS)

_NON_CONTENT_WORDS = FUNCTION_WORDS | YES | NO
_IDIOMS, _REQUESTS = PhraseMatcher("meaning", "idioms"), PhraseMatcher("meaning", "requests")
_NOT_CONDITIONS = PhraseMatcher("meaning", "not_conditions")
_QUESTION_WORDS = get_word_set("meaning", "question_words")
_PRONOUNS = frozenset(["i", "you", "we", "they"])
_SUBJECTS = _PRONOUNS | DETERMINERS | get_word_set("meaning", "other_subjects")
_AFTER_ANSWER = _SUBJECTS | AUXILIARIES | COURTESIES | NEGATIONS | get_word_set("meaning", "after_answer") | {PAUSE}
_AFTER_QUESTION_WORD = AUXILIARIES | get_word_set("meaning", "after_question_word")
_OPENING_WORDS = YES | NO | COURTESIES | {PAUSE}


class Mood(Enum):
    STATEMENT = 0
    QUESTION = 1
    REQUEST = 2  # has both forms: "Could you call me?" and "Call me."


class SentenceAnalysis:
    """All indices refer to `sentence.paused`."""

    __slots__ = (
        "_content",
        "answer",
        "conditional",
        "is_negated",
        "mood",
        "negations",
        "opening",
        "sentence",
        "vocabulary",
    )

    def __init__(self, sentence: Sentence) -> None:
        words = sentence.paused
        self.sentence = sentence
        self.vocabulary = vocabulary = frozenset(words)
        # The index of the first word after any leading yes, no or courtesy.
        self.opening = next((index for index, word in enumerate(words) if word not in _OPENING_WORDS), len(words))
        self.answer = 1 if words and words[0] in YES else 0  # 1 for a leading yes, -1 for a no
        self.negations: list[int] = []
        if not (NEGATIONS.isdisjoint(vocabulary) and NO.isdisjoint(vocabulary)):
            self._parse_negations(words)
        self.is_negated = bool(self.negations)
        self.mood = _detect_mood(words, self.opening, sentence.question_mark)
        self.conditional = any(
            not _is_in_spans(start, _NOT_CONDITIONS.find_spans(words)) for start, _ in CONDITIONS.find_spans(words)
        )
        self._content: dict[str, int] | None = None

    @property
    def polarity(self) -> tuple[bool, bool]:
        """Whether the sentence is negated, and whether it answers no."""
        return self.is_negated, self.answer < 0

    @property
    def content(self) -> dict[str, int]:
        """The result of `index_content_stems`, computed on first use."""
        if self._content is None:
            self._content = index_content_stems(self.sentence)
        return self._content

    def _parse_negations(self, words: Sequence[str]) -> None:
        idiom_spans = _IDIOMS.find_spans(words)
        for index, word in enumerate(words):
            if (word not in NEGATIONS and word not in NO) or _is_in_spans(index, idiom_spans):
                continue
            is_last = index + 1 == len(words)
            if word in NO and (word != "no" or is_last or words[index + 1] in _AFTER_ANSWER):
                self.answer = -1  # "no, I'm coming" negates nothing
            elif word != "not" or "until" not in words[index:]:  # "not home until late" means home late
                self.negations.append(index)


def get_content_stems(analysis: SentenceAnalysis) -> set[str]:
    """Return the stems of all words of `analysis` except function words."""
    return set(map(stem_word, analysis.vocabulary - FUNCTION_WORDS))


def index_content_stems(sentence: Sentence) -> dict[str, int]:
    """Map each content stem, in order and excluding yes and no, to its last index in `sentence.paused`."""
    return {stem_word(word): index for index, word in enumerate(sentence.paused) if word not in _NON_CONTENT_WORDS}


def has_nested_content(left: SentenceAnalysis, right: SentenceAnalysis, ignored: Collection[str] = ()) -> bool:
    """Return whether the content stems, without `ignored` words, are equal or one is a non-empty subset."""
    smaller, larger = sorted(
        ({*map(stem_word, one.vocabulary.difference(FUNCTION_WORDS, ignored))} for one in (left, right)), key=len
    )
    return smaller == larger or (bool(smaller) and smaller < larger)


def _is_in_spans(index: int, spans: list[tuple[int, int]]) -> bool:
    return any(start <= index < end for start, end in spans)


def _detect_mood(words: Sequence[str], opening: int, question_mark: bool) -> Mood:
    """Use word order as well as `question_mark`, which many recognisers omit."""
    clause_starts = [opening]
    if PAUSE in words[opening:-1]:
        clause_starts += [index + 1 for index in range(opening, len(words) - 1) if words[index] == PAUSE]
    for start in clause_starts:
        if start + 1 >= len(words):
            break
        first, second = words[start], words[start + 1]
        if _REQUESTS.match_length(words, start):
            return Mood.REQUEST
        subject = words[start + 2] if second == "not" and start + 2 < len(words) else second
        may_be_imperative = first in ("do", "have")  # "do the washing", "have a good day"
        if (
            first in AUXILIARIES
            and subject in (_PRONOUNS if may_be_imperative else _SUBJECTS)
            and (question_mark or start == opening)
        ):
            return Mood.QUESTION
        if first in _QUESTION_WORDS and second in _AFTER_QUESTION_WORD:
            return Mood.QUESTION
    if not question_mark:
        return Mood.STATEMENT
    return Mood.REQUEST if "please" in words else Mood.QUESTION
