"""Parses a request to change the draft: "no, make it fifteen", "add love you"."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple, get_args

from dashreply.dialogue.prompts import DIALOGUE_TABLES
from dashreply.semantics.analysis import AUXILIARIES, DAYS, NEGATIONS
from dashreply.text.numerals import UNITS
from dashreply.text.tokeniser import NUMBER, tokenise

EditKind = Literal["prepend", "append", "remove", "replace", "contrast"]
type ValueKind = Literal["number", "day", "phrase", "clause"]

_TABLE = DIALOGUE_TABLES["edits"]
_LEAD_IN, _REJECTION, _CARRIER = (
    re.compile(_TABLE[name], re.IGNORECASE) for name in ("lead_in", "rejection", "carrier")
)
_PATTERNS = [(kind, re.compile(pattern, re.IGNORECASE)) for kind in get_args(EditKind) for pattern in _TABLE[kind]]
_PUNCTUATION = re.compile(r"[,.;:!?]+(?=\s|$)|[\"“”]")
_VALUE_CONTEXT = frozenset(_TABLE["value_context"].split()).union(UNITS)
_PRONOUNS = frozenset(_TABLE["draft_pronouns"].split())
_MAX_TEXTS = 5
_MAX_PHRASE_LENGTH = 4  # words


class Edit(NamedTuple):
    kind: EditKind
    old: str  # the words to remove or replace; empty if the driver named none
    new: list[str]  # the words to insert: an N-best list, from the hypotheses that ask for this kind of edit
    follows_rejection: bool  # it opens with "no"


def parse_edits(texts: Sequence[str]) -> Iterator[Edit]:
    """Yield the readings of the top of `texts` as an edit, in order of precedence.

    The second text may supply a verb that the top one lost: "at love you", "add love you".
    """
    normalised = [*map(_normalise, texts[:_MAX_TEXTS])]
    stripped, follows_rejection = (
        [_LEAD_IN.sub("", text, 1) for text in normalised],
        bool(_REJECTION.match(normalised[0])),
    )
    for kind, pattern in _PATTERNS:
        if any(map(pattern.fullmatch, stripped[: 1 if kind == "contrast" else 2])):
            fields = [match.groupdict() for match in map(pattern.fullmatch, stripped) if match]
            new_texts = [field["new"] for field in fields if "new" in field]
            yield Edit(kind, fields[0].get("old", ""), new_texts, follows_rejection)


def strip_rejection(texts: Sequence[str]) -> list[str] | None:
    """Return `texts` without their opening "no" or "no, I said", or None if the top one has none."""
    normalised = [*map(_normalise, texts)]
    if not _REJECTION.match(normalised[0]):
        return None
    return [text[match.end() :] if (match := _REJECTION.match(text)) else text for text in normalised]


def names_target(texts: Sequence[str], draft: str) -> bool:
    """Return whether `texts` are an edit that names a number, a day, or content words of `draft` to remove."""
    for edit in parse_edits(texts):
        if edit.kind == "replace" and classify_value(edit.new[0]) in ("number", "day"):
            return True
        if edit.kind == "remove":
            words = set(tokenise(edit.old).words)
            return words <= set(tokenise(draft).words) and not words <= _PRONOUNS
    return False


def has_carrier(text: str) -> bool:
    """Return whether `text` opens with a phrase such as "tell her", which marks it as a reply."""
    return bool(_CARRIER.match(_LEAD_IN.sub("", _normalise(text), 1)))


def classify_value(text: str) -> ValueKind:
    """Return whether `text` is just a number or a day, a short phrase such as a name, or a clause."""
    words = tokenise(text).words
    other_words = set(words) - _VALUE_CONTEXT
    if other_words == {NUMBER}:
        return "number"
    if other_words and other_words <= DAYS:
        return "day"
    is_phrase = len(words) <= _MAX_PHRASE_LENGTH and AUXILIARIES.isdisjoint(words) and NEGATIONS.isdisjoint(words)
    return "phrase" if is_phrase else "clause"


def _normalise(text: str) -> str:
    return " ".join(_PUNCTUATION.sub(" ", text.replace("’", "'")).split())
