"""Changes an offer: fills an empty slot, replaces a value or words, or adds a sentence."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from dashreply import limits
from dashreply.dialogue.edit_parser import Edit, classify_value
from dashreply.dialogue.offer_matcher import get_content_terms
from dashreply.dialogue.state import Offer
from dashreply.nbest.hypotheses import Hypotheses
from dashreply.ranking.candidates import join_suggestions
from dashreply.results import Result, Suggestion
from dashreply.semantics.analysis import DAYS, SentenceAnalysis
from dashreply.text.days import WEEKDAYS
from dashreply.text.numerals import UNITS, VALUES
from dashreply.text.tokeniser import tokenise

type Search = Callable[[Hypotheses], Result]
type Complete = Callable[[str, Sequence[str | None], Hypotheses], Result]

_NUMBER_WORDS = "|".join(sorted(VALUES.keys() - {"one"}, key=len, reverse=True))
_VALUE_PATTERNS = {
    "number": re.compile(
        rf"(?P<prefix>[$£€]?)\b(?P<value>\d+(?:[:.,]\d+)*|(?:{_NUMBER_WORDS})(?:[- ](?:{_NUMBER_WORDS}|one))?)"
        rf"(?P<suffix> ?(?:[ap]m|o'clock|{'|'.join(sorted(UNITS))}))?\b",
        re.IGNORECASE,
    ),
    "day": re.compile(
        rf"\b(?P<prefix>(?:(?:on|next|this) )*)(?P<value>{'|'.join(sorted(DAYS))}|tonight)(?P<suffix>)\b", re.IGNORECASE
    ),
}
_MAX_OFFERS = 3


def list_offers(result: Result) -> list[Offer]:
    """Return the offers of `result`, each with its suggestion unless it is the dictation."""
    by_prompt = {suggestion.prompt: suggestion for suggestion in reversed(result.suggestions)}
    return [Offer(text, by_prompt.get(text)) for text in result.offers]


class Editor:
    """Every method returns the offers that may be the changed draft: none if it cannot be changed so."""

    def __init__(self, search: Search, complete: Complete) -> None:
        self._search, self._complete = search, complete

    def fill_slot(self, suggestion: Suggestion, index: int, hypotheses: Hypotheses) -> list[Offer]:
        """Set the slot at `index` from `hypotheses`. `suggestion` has no empty slot before it."""
        parts, part_index = [*suggestion.parts] or [suggestion], 0
        while index >= len(parts[part_index].slots):
            index, part_index = index - len(parts[part_index].slots), part_index + 1
        part = parts[part_index]
        result = self._complete(part.template, (*part.slots[:index], None, *part.slots[index + 1 :]), hypotheses)
        offers = []
        for filled in result.suggestions[: None if result.status == "choose" else 1]:
            if filled.slots[index] is not None:
                parts[part_index] = changed = replace(part, text=filled.text, slots=filled.slots, prompt=filled.prompt)
                if suggestion.parts:
                    changed = join_suggestions(*parts)
                offers.append(Offer(changed.prompt, changed))
        return offers

    def apply_edit(self, draft: Offer, edit: Edit) -> list[Offer]:
        """Apply `edit` to `draft`, which has no empty slot."""
        if edit.kind in ("append", "prepend"):
            offers = self._add_sentence(draft, edit)
        else:
            offers = self._replace_slot(draft, edit) or [
                offer for text in _replace_text(draft.text, edit)[:_MAX_OFFERS] for offer in self._rewrite(text)
            ]
        distinct = {offer.text: offer for offer in offers if len(offer.text) <= limits.TEXT_LENGTH}
        return [*distinct.values()][:_MAX_OFFERS]

    def _add_sentence(self, draft: Offer, edit: Edit) -> list[Offer]:
        result = self._search(edit.new)
        additions = [offer for offer in list_offers(result)[:1] if offer.is_complete]
        if result.dictation and (result.status != "sure" or not additions):
            additions = [Offer(result.dictation)]
        if not additions:
            return []
        first, second = (draft, additions[0]) if edit.kind == "append" else (additions[0], draft)
        if first.suggestion and second.suggestion and not (first.suggestion.parts or second.suggestion.parts):
            joined = join_suggestions(first.suggestion, second.suggestion)
            return [Offer(joined.prompt, joined)]
        return [Offer(f"{first.text} {second.text}")] if result.dictation else []

    def _replace_slot(self, draft: Offer, edit: Edit) -> list[Offer]:
        if draft.suggestion is None or not edit.new:
            return []
        kind = classify_value(edit.new[0])
        if kind == "clause" or (kind == "phrase" and edit.kind == "contrast" and not self._is_name(edit, draft)):
            return []
        return [
            offer
            for index, value in enumerate(draft.suggestion.slots)
            if value and (_has_same_terms(edit.old, value) if edit.old else classify_value(value) == kind)
            for offer in self.fill_slot(draft.suggestion, index, edit.new)
        ]

    def _is_name(self, edit: Edit, draft: Offer) -> bool:
        """Return whether a phrase on its own is a slot's value: "no, Priya", but not "no, running late"."""
        if edit.old:
            return True
        values = draft.suggestion.slots if draft.suggestion else ()
        has_name = any(value and classify_value(value) == "phrase" for value in values)
        return edit.follows_rejection and has_name and self._search(edit.new).status != "sure"

    def _rewrite(self, text: str) -> list[Offer]:
        """Return `text` as the reply that has its words, else as dictation, else as the reply that surely means it."""
        if len(text) > limits.TEXT_LENGTH:
            return []
        result = self._search([text])
        for suggestion in result.suggestions:
            if suggestion.text and has_same_words(suggestion.text, text):
                return [Offer(suggestion.text, suggestion)]
        if result.dictation:
            return [Offer(result.dictation)]
        return list_offers(result) if result.status == "sure" else []


def has_same_words(left: str, right: str) -> bool:
    """Return whether `left` and `right` differ only in case, punctuation, contractions or the spelling of numbers."""
    left_sentence, right_sentence = tokenise(left), tokenise(right)
    return left_sentence.words == right_sentence.words and _has_same_terms(left, right)


def _has_same_terms(left: str, right: str) -> bool:
    return get_content_terms(SentenceAnalysis(tokenise(left))) == get_content_terms(SentenceAnalysis(tokenise(right)))


def _replace_text(text: str, edit: Edit) -> list[str]:
    """Return `text` with `edit` applied, once for each span that it may refer to."""
    new = edit.new[0] if edit.new else ""
    kind = classify_value(edit.old or new)
    if new and (pattern := _VALUE_PATTERNS.get(kind)) and classify_value(new) == kind:
        return [
            _replace_value(text, match, new)
            for match in pattern.finditer(text)
            if not edit.old or _has_same_terms(edit.old, match["value"]) or _has_same_terms(edit.old, match[0])
        ]
    if not edit.old or edit.kind == "contrast":
        return []
    spans = re.finditer(rf"(?<![\w']){re.escape(edit.old)}(?![\w'])", text.replace("’", "'"), re.IGNORECASE)
    # A removal also takes the punctuation that would be left stranded.
    return [
        re.sub(
            r"^[\s,.!?]+|\s*,?\s+(?=[,.!?])|(?<=[.!?])\s+[,.!?]+", "", text[: span.start()] + new + text[span.end() :]
        )
        for span in spans
    ]


def _replace_value(text: str, old: re.Match[str], new: str) -> str:
    """Return `text` with `new` for the value `old`, whose currency and unit stay unless `new` has its own."""
    before, after = text[: old.start()], text[old.end() :]
    first_word, _, other_words = new.partition(" ")
    if other_words and before.lower().endswith(f" {first_word.lower()} "):  # "at six", for "at 5"
        new = other_words
    words = tokenise(new).words
    if not DAYS.isdisjoint(words):  # "on Friday", but "tomorrow" and "next Friday"
        return before + ("on " if old["prefix"].lower().startswith("on") and words[0] in WEEKDAYS else "") + new + after
    has_unit = not {*UNITS, "am", "pm", "oclock"}.isdisjoint(words)
    return before + (new if has_unit else f"{old['prefix']}{new}{old['suffix'] or ''}") + after
