"""The <code> slot type."""

from dashreply.nbest.hypotheses import Hypothesis
from dashreply.slots.slot_type import Extraction, Gazetteers, Slot, SlotType, Span, Substitution, Vote
from dashreply.text.codes import CodeSpan, find_sentence_codes
from dashreply.text.numerals import HOMOPHONES, ORDINALS
from dashreply.text.numerals.clocks import BEFORE_CLOCK
from dashreply.text.resources import get_word_set
from dashreply.text.tokeniser import NUMBER, Sentence

_LABELS = get_word_set("numbers", "labels") | get_word_set("codes", "labels")
_MODIFIERS = get_word_set("numbers", "value_modifiers").union(ORDINALS, get_word_set("codes", "letter_homophones"))
_AFTER_LETTER = get_word_set("meaning", "prepositions", "conjunctions") | get_word_set("codes", "after_letter")
_ONE_LETTER_WORDS = ("a", "i")


class CodeType(SlotType):
    """Letters and digits, such as a gate, a seat, an order number or a registration."""

    marker, placeholder, sample_value = "<code>", "some code", "B17"
    is_numeric = is_normalised = True

    def extract(self, slot: Slot, extraction: Extraction) -> list[Vote]:
        words = ("", *extraction.sentence.words, "")
        scores = {}
        for code in _find_unused_codes(slot, extraction):
            previous_word, next_word = words[code.start], words[code.end + 1]
            is_anchored = previous_word == slot.previous_word or previous_word in _LABELS
            if is_anchored or (not code.text.isalpha() and previous_word not in BEFORE_CLOCK) or len(code.text) > 3:
                is_mixed = not (code.text.isalpha() or code.text.isdigit())
                scores[code] = 2 * is_anchored + (previous_word == slot.previous_word) + (next_word == slot.next_word)
                scores[code] += is_mixed
        return [_build_vote(extraction.sentence, max(scores, key=scores.__getitem__))] if scores else []

    def extract_answer(self, slot: Slot, extraction: Extraction) -> list[Vote]:
        codes = _find_unused_codes(slot, extraction)
        return [_build_vote(extraction.sentence, max(codes, key=lambda code: len(code.text)))] if codes else []

    def may_extend_value(self, slot: Slot, extraction: Extraction, span: Span, word_index: int) -> bool:
        """A recogniser may write a letter or a digit as a word: "be twelve", "a b for"."""
        words = extraction.sentence.words
        is_last = word_index == len(words) - 1
        is_digit = words[word_index] in HOMOPHONES and (is_last or word_index < span.start)
        return is_digit or words[word_index] in _MODIFIERS

    def find_substitutions(self, hypothesis: Hypothesis, gazetteers: Gazetteers) -> list[Substitution]:
        words = hypothesis.sentence.words
        return [
            Substitution(Span(start, end), (NUMBER,))
            for start, end, text in _find_codes(hypothesis.sentence)
            if words[start:end] != (NUMBER,) and (len(text) > 1 or words[start - 1] in _LABELS)
        ]

    def prompt(self, slot: Slot, text_before: str) -> str:
        return "what" if slot.previous_word in _LABELS or slot.previous_word == "is" else "which one"


def _find_codes(sentence: Sentence) -> list[CodeSpan]:
    """Return the codes of `sentence`. A final "a" or "I" that other words follow is an article or a pronoun."""
    codes = []
    for start, end, text in find_sentence_codes(sentence):
        if sentence.words[end - 1] in _ONE_LETTER_WORDS and _is_word(sentence, end - 1):
            end, text = end - 1, text[:-1]
        if text:
            codes.append(CodeSpan(start, end, text))
    return codes


def _is_word(sentence: Sentence, index: int) -> bool:
    next_word = "".join(sentence.words[index + 1 : index + 2])
    is_capital = index > 0 and sentence.written[index] == "A" and not "".join(sentence.written).isupper()
    return bool(next_word) and not is_capital and next_word not in _AFTER_LETTER


def _find_unused_codes(slot: Slot, extraction: Extraction) -> list[CodeSpan]:
    fixed_codes = [code.text for code in _find_codes(extraction.template)]
    codes = []
    for start, end, text in _find_codes(extraction.sentence):
        if extraction.sentence.words[start] == slot.previous_word in _ONE_LETTER_WORDS:
            start, text = start + 1, text[1:]
        if text and text not in fixed_codes and not Span(start, end).overlaps(extraction.used_spans):
            codes.append(CodeSpan(start, end, text))
    return codes


def _build_vote(sentence: Sentence, code: CodeSpan) -> Vote:
    """A code is doubtful if it can be ordinary words: "a hotel", "it's a twelve"."""
    words = sentence.words[code.start : code.end]
    is_labelled = code.start > 0 and sentence.words[code.start - 1] in _LABELS
    is_noun_phrase = words[0] == "a" and len(words) > 1 and len(words[1]) > 1
    may_be_words = words[:2] == ("a", NUMBER) or (code.text.isalpha() and len(code.text) == 1 < len(words[0]))
    is_doubtful = not is_labelled and (is_noun_phrase or (may_be_words and code.start > 0))
    return Vote(code.text, Span(code.start, code.end), is_doubtful=is_doubtful)
