"""Tags person and place names, using word lists, capitalisation, context words and the encoder's token logits."""

import re
from collections.abc import Sequence

from dashreply.semantics.analysis import DETERMINERS, FUNCTION_WORDS
from dashreply.text.tokeniser import NUMBER, PAUSE, Token
from dashreply_training.mining.word_lists import (
    COMMON_WORDS,
    FIRST_NAMES,
    PROPER_NOUNS,
    build_alternation,
    get_word_list,
    is_common_word,
)

NAME, PLACE = "<name>", "<place>"
COMMON_PLACE = "common place"  # such as "the gym": not private, but also a valid <place>
UNCERTAIN = "uncertain"  # possibly private, but not identifiable as a name or a place

_AMBIGUOUS_FIRST_NAMES = get_word_list("names", "given") | (FIRST_NAMES & COMMON_WORDS)
_RARE_FIRST_NAMES = get_word_list("names", "verbs")
_SURNAMES = get_word_list("names", "family")
_TITLES = get_word_list("names", "titles")
_AFTER_NAME = get_word_list("names", "after")
_BEFORE_PLACE = get_word_list("places", "before")
_BEFORE_VERB = DETERMINERS | get_word_list("names", "before_verb")
_BEFORE_OBJECT = get_word_list("names", "before_object")
_AFTER_SUBJECT = get_word_list("names", "after_subject")
_ADDRESSEES = get_word_list("names", "addressees")
_STREET_TYPES = get_word_list("places", "streets")
_AMBIGUOUS_STREET_TYPES = get_word_list("places", "other_streets")
_NON_NAMES = FUNCTION_WORDS | get_word_list("ordinary", "relations", "more") | {*PROPER_NOUNS, NUMBER, PAUSE}
_NON_STREET_NAMES = _NON_NAMES | get_word_list("places", "not_street_names", "before")
_INTRODUCTION = re.compile(build_alternation(get_word_list("names", "introductions", "titles")) + "$")
_GREETING = re.compile(build_alternation(get_word_list("names", "greetings")) + "(?: ,)?$")
_BEFORE_NAME = re.compile(build_alternation(get_word_list("names", "before")) + "$")
_LIKELY_LOGIT, _POSSIBLE_LOGIT = 0.0, -2.5


class EntityTagger:
    """Sets `labels` to NAME, PLACE, COMMON_PLACE, UNCERTAIN or "" for each of `tokens`.

    `token_logits` has the encoder's (name, place) logits for each token.
    """

    def __init__(self, tokens: Sequence[Token], token_logits: Sequence[Sequence[float]]) -> None:
        self._words, self._logits = [word for word, _ in tokens], token_logits
        self._forms = [form for _, form in tokens]
        self._inner_forms = [form for word, form in tokens[1:] if form[:1].isalpha() and word not in PROPER_NOUNS]
        # Capitalisation is no evidence in title case or upper case.
        is_headline = len(self._inner_forms) > 1 and not any(map(str.islower, self._inner_forms))
        self._is_capitalised = [
            index > 0 and not is_headline and form[:1].isupper() and word not in _NON_NAMES
            for index, (word, form) in enumerate(tokens)
        ]
        self.labels = [""] * len(tokens)
        for index in range(len(tokens)):
            self.labels[index] = self._label_token(index)
        for index, word in enumerate(self._words):
            has_place_evidence = self._is_capitalised[index] or token_logits[index][1] > _LIKELY_LOGIT
            if word in _STREET_TYPES or (word in _AMBIGUOUS_STREET_TYPES and has_place_evidence):
                self._label_street(index)
        self._extend_spans()

    def _label_token(self, index: int) -> str:
        word = self._words[index]
        if word in _TITLES or (word != PAUSE and self._follows_pattern(_INTRODUCTION, index)):
            return NAME
        if word in _RARE_FIRST_NAMES:
            return NAME if self._is_name_position(index) else ""
        if word in _NON_NAMES:
            return ""
        if word in _AMBIGUOUS_FIRST_NAMES:
            return self._label_ambiguous_name(index)
        if word in FIRST_NAMES or (word in _SURNAMES and self._get_previous_label(index) == NAME):
            return NAME
        if is_common_word(word):
            return "" if word in _ADDRESSEES else self._label_common_word(index)
        return self._label_unknown_word(index) if word.isalpha() else UNCERTAIN

    def _label_common_word(self, index: int) -> str:
        """Any word can be a surname or nickname ("Thanks, Pepper") or a voucher code ("Enter SUNSHINE")."""
        word, form, (name_logit, place_logit) = self._words[index], self._forms[index], self._logits[index]
        if self._is_capitalised[index] and not form.isupper():
            if max(name_logit, place_logit) > _POSSIBLE_LOGIT or word in _SURNAMES or self._get_previous_label(index):
                return self._choose_entity_type(index)
        elif word in _SURNAMES and name_logit > _LIKELY_LOGIT:
            return NAME
        has_marked_case = self._is_capitalised[index] and len(self._inner_forms) > 1
        is_possible_surname = word in _SURNAMES and (name_logit > _POSSIBLE_LOGIT or index == 0)
        is_possible_name = (index > 0 and form.istitle()) or is_possible_surname
        is_addressee = (
            self._follows_pattern(_GREETING, index) and self._ends_clause(index) and not word[3:].endswith("ing")
        )
        if has_marked_case or is_addressee or (is_possible_name and self._has_name_context(index)):
            return UNCERTAIN
        return COMMON_PLACE if place_logit > _LIKELY_LOGIT else ""

    def _label_unknown_word(self, index: int) -> str:
        """An out-of-vocabulary word may be slang or a typo, so it becomes a slot only with two pieces of evidence."""
        logit = max(self._logits[index])
        has_context = (
            self._has_name_context(index)
            or self._get_word(index - 1) in _BEFORE_PLACE
            or self._get_previous_label(index) in (NAME, PLACE)
        )
        if self._is_capitalised[index]:
            is_entity = has_context or logit > _POSSIBLE_LOGIT
        else:
            starts_name = index == 0 and self._is_capitalised[1:2] == [True]
            is_entity = (has_context and logit > _LIKELY_LOGIT) or (starts_name and logit > _POSSIBLE_LOGIT)
        return self._choose_entity_type(index) if is_entity else UNCERTAIN

    def _label_ambiguous_name(self, index: int) -> str:
        """Label a first name that is also a common noun, such as "bill"."""
        if self._is_capitalised[index]:
            return self._choose_entity_type(index)
        previous_word = self._get_word(index - 1)
        if previous_word in DETERMINERS or (
            self._get_word(index - 2) in DETERMINERS and previous_word not in _NON_NAMES
        ):
            return ""
        return NAME if self._has_name_context(index) or self._logits[index][0] > _POSSIBLE_LOGIT else UNCERTAIN

    def _is_name_position(self, index: int) -> bool:
        """Return whether the token at `index` can only be a name, like "will" in "Tell will" and "Will is here"."""
        previous_word = self._get_word(index - 1)
        if previous_word in _BEFORE_VERB or previous_word == NUMBER:
            return False
        if self._ends_clause(index) and (
            previous_word in ("", PAUSE, "with") or self._follows_pattern(_GREETING, index)
        ):
            return True
        is_subject, is_object = index == 0 and self._get_word(1) in _AFTER_SUBJECT, previous_word in _BEFORE_OBJECT
        return is_subject or is_object or self._is_capitalised[index] or self._logits[index][0] > _LIKELY_LOGIT

    def _choose_entity_type(self, index: int) -> str:
        if (previous_label := self._get_previous_label(index)) in (NAME, PLACE):
            return previous_label
        name_logit, place_logit = self._logits[index]
        is_likelier_place = place_logit > name_logit and not self._follows_pattern(_GREETING, index)
        return PLACE if is_likelier_place or self._get_word(index - 1) in _BEFORE_PLACE else NAME

    def _label_street(self, end: int) -> None:
        """Label the street type at `end` and up to three words before it as a PLACE."""
        start = end
        while start > max(end - 3, 0) and self._words[start - 1] not in _NON_STREET_NAMES:
            start -= 1
        if start < end and (self._words[end] in _STREET_TYPES or self._get_word(start - 1) not in DETERMINERS):
            self.labels[start : end + 1] = [PLACE] * (end + 1 - start)

    def _extend_spans(self) -> None:
        """Extend a place over its article, a capitalised modifier ("Central Park") and a possessive ("Luigi's")."""
        labels = self.labels
        for index in range(1, len(labels)):
            if labels[index] == COMMON_PLACE and labels[index - 1] == PLACE:
                labels[index] = PLACE
            elif labels[index] == COMMON_PLACE and NAME in labels[max(index - 2, 0) : index]:
                labels[index] = ""
            elif self._words[index] == "'s" and labels[index - 1] in (PLACE, COMMON_PLACE):
                labels[index] = labels[index - 1]
        for index in reversed(range(len(labels) - 1)):
            next_label = labels[index + 1]
            is_modifier = labels[index] in (NAME, COMMON_PLACE) or self._is_capitalised[index]
            is_article = self._words[index] in ("the", "my")
            if (is_modifier and next_label in (NAME, PLACE)) or (is_article and next_label in (PLACE, COMMON_PLACE)):
                labels[index] = next_label

    def _has_name_context(self, index: int) -> bool:
        return (
            self._follows_pattern(_GREETING, index)
            or self._follows_pattern(_BEFORE_NAME, index)
            or self._get_word(index + 1) in _AFTER_NAME
        )

    def _ends_clause(self, index: int) -> bool:
        return self._get_word(index + 1) in ("", PAUSE)

    def _follows_pattern(self, pattern: re.Pattern[str], index: int) -> bool:
        return bool(pattern.search(" ".join(self._words[max(index - 3, 0) : index])))

    def _get_word(self, index: int) -> str:
        return self._words[index] if 0 <= index < len(self._words) else ""

    def _get_previous_label(self, index: int) -> str:
        return self.labels[index - 1] if index else ""
