"""Splits an N-best list in two at a clause boundary."""

from collections.abc import Container, Sequence
from dataclasses import replace
from itertools import accumulate

from dashreply.nbest.hypotheses import Hypothesis
from dashreply.phonetics.lexicon import Lexicon
from dashreply.semantics.analysis import FUNCTION_WORDS
from dashreply.semantics.encoder import align_tokens
from dashreply.text.resources import get_word_set
from dashreply.text.tokeniser import NUMBER, PAUSE, Sentence

_CONJUNCTIONS, _SUBORDINATORS = get_word_set("clauses", "conjunctions"), get_word_set("clauses", "subordinators")
_CLAUSE_STARTS, _DISCOURSE_MARKERS = get_word_set("clauses", "starts"), get_word_set("clauses", "discourse_markers")
_NEVER_LAST = get_word_set("clauses", "never_last")
_MIN_SCORE = 2


def rank_boundaries(sentence: Sentence, reply_words: Container[str]) -> list[int]:
    """Return the word indices at which a second message may start, likeliest first.

    `reply_words` are those of the best single reply, which usually covers one of the two messages.
    """
    words = sentence.words
    paused = {count for word, count in zip(sentence.paused, _count_words(sentence)) if word == PAUSE}
    content = [index for index, word in enumerate(words) if word not in _DISCOURSE_MARKERS]
    matched = [index for index, word in enumerate(words) if word in reply_words and word not in FUNCTION_WORDS]
    scores = {}
    for index in range(content[0] + 1, content[-1] + 1) if content else ():
        word, previous = words[index], words[index - 1]
        if not sentence.written[index] or word in _SUBORDINATORS or previous in _CONJUNCTIONS:
            continue  # the second word of a contraction was written as ""
        scores[index] = (
            2 * (index in paused)
            + 2 * (word in _CONJUNCTIONS)
            + 2 * (word in _CLAUSE_STARTS)
            + 2
            * (bool(matched) and index in (matched[0], matched[-1] + 1) and word not in FUNCTION_WORDS and index > 2)
            - 2 * (previous in _NEVER_LAST and index not in paused)
            + min(index, len(words) - index) / len(words)
        )
    return sorted([index for index, score in scores.items() if score >= _MIN_SCORE], key=lambda index: -scores[index])


def split_hypotheses(hypotheses: Sequence[Hypothesis], boundary: int, lexicon: Lexicon) -> list[list[Hypothesis]]:
    """Return the N-best lists before and after the top hypothesis's word `boundary`, less any conjunction there."""
    halves: list[dict[tuple[object, ...], Hypothesis]] = [{}, {}]
    for hypothesis in hypotheses:
        words, text = hypothesis.sentence.words, hypothesis.message.rstrip(" .!")
        end = max(align_tokens(hypotheses[0].sentence.words, words)[:boundary]) + 1
        start = end + (end + 1 < len(words) and words[end] in _CONJUNCTIONS)
        spans = (0, end, "?" in text.rstrip("?")), (start, len(words), text.endswith("?"))
        for half, span in zip(halves, spans):
            if (sentence := _slice_sentence(hypothesis.sentence, *span)).words:
                phones = lexicon.pronounce_sentence(sentence)
                blank = replace(hypothesis, sentence=sentence, phones=phones, weight=0, _analysis=None)
                half.setdefault((sentence.words, sentence.numbers), blank).weight += hypothesis.weight
    return [[*half.values()] for half in halves]


def _count_words(sentence: Sentence) -> list[int]:
    """Return the number of words up to and including each item of `sentence.paused`."""
    return [*accumulate([word != PAUSE for word in sentence.paused], initial=0)][1:]


def _slice_sentence(sentence: Sentence, start: int, end: int, question_mark: bool) -> Sentence:
    words, first_number = sentence.words[start:end], sentence.words[:start].count(NUMBER)
    return sentence._replace(
        words=words,
        written=sentence.written[start:end],
        numbers=sentence.numbers[first_number : first_number + words.count(NUMBER)],
        paused=tuple([word for word, count in zip(sentence.paused, _count_words(sentence)) if start < count <= end]),
        question_mark=question_mark,
    )
