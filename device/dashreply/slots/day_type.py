"""The <day> slot type."""

import re

from dashreply.nbest.hypotheses import Hypothesis
from dashreply.semantics.analysis import DAY_PARTS, DAYS
from dashreply.slots.slot_type import GUESS_WEIGHT, Extraction, Gazetteers, Slot, SlotType, Span, Substitution, Vote
from dashreply.slots.spans import SlotContext
from dashreply.text.days import MONTH_LENGTHS, DaySpan, find_days
from dashreply.text.numerals import ORDINALS
from dashreply.text.resources import get_word_set

_CONJUNCTIONS = get_word_set("days", "conjunctions")
_MODIFIERS = get_word_set("days", "modifiers").union(DAYS, DAY_PARTS, ORDINALS, MONTH_LENGTHS.keys() - {"may"})
_ADVERBIAL_STARTS = get_word_set("days", "adverbial_starts")
_TRAILING_ON = re.compile(r"\bon $", re.IGNORECASE)


class DayType(SlotType):
    """A weekday, a relative day or a date. A gazetteer of the weekdays, if given, recovers misrecognised ones."""

    marker, placeholder, sample_value = "<day>", "some day", "Thursday"
    is_normalised = True

    def extract(self, slot: Slot, extraction: Extraction) -> list[Vote]:
        if days := self._find_unused_days(slot, extraction):
            words, slot_count = ("", *extraction.sentence.words), sum(s.type is self for s in extraction.slots)
            day = max(days, key=lambda day: words[day.start] == slot.previous_word)
            is_ambiguous = len(days) + len(extraction.used_spans) > slot_count and len(days) > 1
            return [Vote(day.text, Span(day.start, day.end), is_doubtful=is_ambiguous)]
        gap = SlotContext(slot, extraction.template.words, extraction.sentence, is_place=False).find_gap()
        return self._guess_weekday(extraction, gap) if gap and not gap.overlaps(extraction.used_spans) else []

    def extract_answer(self, slot: Slot, extraction: Extraction) -> list[Vote]:
        if days := self._find_unused_days(slot, extraction):
            return [Vote(days[0].text, Span(days[0].start, days[0].end))]
        return self._guess_weekday(extraction, Span(0, len(extraction.sentence.words)))

    def may_extend_value(self, slot: Slot, extraction: Extraction, span: Span, word_index: int) -> bool:
        return extraction.sentence.words[word_index] in _MODIFIERS

    def find_substitutions(self, hypothesis: Hypothesis, gazetteers: Gazetteers) -> list[Substitution]:
        substitutions, words = [], ("", *hypothesis.sentence.words, "")
        for start, end, _ in find_days(hypothesis.sentence):
            has_preposition = words[start] == "on"
            for span_end in (end, end + 1) if words[end + 1] in DAY_PARTS else (end,):
                span = Span(start - has_preposition, span_end)
                substitutions += [Substitution(span, ("on", self.marker)), Substitution(span, (self.marker,))]
        return substitutions

    def format(self, value: str, text_before: str, text_after: str) -> tuple[str, str, str]:
        is_adverbial = value.split()[0] in _ADVERBIAL_STARTS or value.startswith("the day ")  # not "on tomorrow"
        return _TRAILING_ON.sub("", text_before) if is_adverbial else text_before, value, text_after

    def prompt(self, slot: Slot, text_before: str) -> str:
        return "which day"

    def _find_unused_days(self, slot: Slot, extraction: Extraction) -> list[DaySpan]:
        """Return the days that the template does not state. Spare ones that a conjunction links become one value."""
        words, template_words = (*extraction.sentence.words, ""), extraction.template.words
        fixed_days = [day.text for day in find_days(extraction.template)]
        days: list[DaySpan] = []
        for start, end, text in find_days(extraction.sentence):
            if text in fixed_days or Span(start, end).overlaps(extraction.used_spans):
                continue
            if words[end] in DAY_PARTS and words[end] not in template_words and slot.next_word not in DAY_PARTS:
                end, text = end + 1, f"{text} {words[end]}"
            is_linked = bool(days) and days[-1].end == start - 1 and words[start - 1] in _CONJUNCTIONS
            if is_linked and sum(other.type is self for other in extraction.slots) == 1:
                previous = days.pop()
                start, text = previous.start, f"{previous.text} {words[start - 1]} {text}"
            days.append(DaySpan(start, end, text))
        return days

    def _guess_weekday(self, extraction: Extraction, span: Span) -> list[Vote]:
        gazetteer = extraction.gazetteers.get(self.marker)
        matches = gazetteer.find_matches(" ".join(extraction.sentence.written[slice(*span)])) if gazetteer else ()
        return [Vote(name, span, GUESS_WEIGHT * similarity, is_doubtful=True) for name, similarity in matches]
