"""Derives the driver's message from a hypothesis, by applying each repair whose prefilter matches."""

from collections.abc import Callable
from typing import NamedTuple

from dashreply.nbest import artefacts, carriers, corrections, disfluencies, misheard_numbers, punctuation
from dashreply.nbest.words import get_words, join_words, split_words
from dashreply.phonetics.confusions import Confusions
from dashreply.phonetics.lexicon import Lexicon
from dashreply.text.tokeniser import PAUSE, Token, split_tokens


class Repair(NamedTuple):
    message: str  # empty if the hypothesis is a recogniser's output for silence
    tokens: list[Token]  # those of `message`, with misrecognised numbers restored
    is_uncertain: bool  # it had a loop, a correction, a retraction or a restored number
    has_restored_number: bool


class Repairer:
    def __init__(self, lexicon: Lexicon, confusions: Confusions) -> None:
        self._lexicon, self._restorer = lexicon, misheard_numbers.NumberRestorer(lexicon, confusions)

    def repair(self, text: str, tokens: list[Token]) -> Repair:
        """Return the message in `text`, which has no noise marks, given the `tokens` of `text`."""
        draft = _Draft(text, tokens)
        if "-" in text or "*" in text:
            draft.set_text(disfluencies.strip_stutters(text))
        if artefacts.SIGN_OFFS.find_spans(draft.words):
            draft.apply(artefacts.strip_sign_offs)
        is_uncertain = bool(draft.words) and artefacts.is_loop(draft.words)
        if is_uncertain or artefacts.is_echo(draft.words):
            draft.apply(artefacts.strip_repetitions)
        if not draft.words or artefacts.is_stray(draft.words, "?" in text):
            return Repair("", [], False, False)
        if not punctuation.TRIGGER_WORDS.isdisjoint(draft.words):
            draft.apply(punctuation.apply_spoken_punctuation)
        if disfluencies.may_have_false_start(draft.text, draft.words):
            draft.apply(disfluencies.strip_false_starts)
        if carriers.may_have_carrier(draft.words):
            draft.apply(lambda tokens: carriers.strip_carrier(tokens, self._lexicon))
        if not corrections.TRIGGER_WORDS.isdisjoint(draft.words):
            is_uncertain |= draft.apply(corrections.apply_corrections) or corrections.is_retracted(draft.words)
        tokens = draft.tokens
        if not misheard_numbers.TRIGGER_WORDS.isdisjoint(draft.words):
            tokens = self._restorer.restore_numbers(tokens)
        has_restored_number = tokens != draft.tokens
        return Repair(draft.text, tokens, is_uncertain or has_restored_number, has_restored_number)


class _Draft:
    """A text under repair, with its tokens and its words without pauses."""

    __slots__ = ("text", "tokens", "words")

    def __init__(self, text: str, tokens: list[Token]) -> None:
        self.text, self.tokens, self.words = text, tokens, [word for word, _ in tokens if word != PAUSE]

    def set_text(self, text: str) -> None:
        self.text, self.tokens = text, split_tokens(artefacts.strip_masks(text))
        self.words = [word for word in get_words(self.tokens) if word != PAUSE]

    def apply(self, edit: Callable[[list[Token]], list[Token]]) -> bool:
        """Apply `edit` to the result of `split_words`, and return whether it changed the text."""
        tokens = split_words(self.text)
        if is_changed := bool(tokens) and (edited := edit(tokens)) != tokens:
            self.set_text(join_words(edited))
        return is_changed
