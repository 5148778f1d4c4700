"""Removes a carrier phrase ("tell her", "reply with") and turns the message after it to face the recipient."""

import re
from enum import Enum, auto
from typing import NamedTuple

from dashreply.nbest.indirect_speech import (
    QUESTION_WORDS,
    RECIPIENTS,
    SUBJECT_PRONOUNS,
    build_question,
    infer_recipient,
    is_finite_verb,
    shift_pronouns,
)
from dashreply.nbest.words import get_punctuation, get_words, join_words, set_punctuation, split_words
from dashreply.phonetics.lexicon import Lexicon
from dashreply.semantics.analysis import AUXILIARIES, DETERMINERS
from dashreply.text.numerals import find_numbers
from dashreply.text.resources import PhraseMatcher, get_word_set
from dashreply.text.tokeniser import Token

_PREFIXES, _ECHOES = PhraseMatcher("carriers", "prefixes"), PhraseMatcher("carriers", "echoes")
_MESSAGE_NOUNS, _GREETINGS = PhraseMatcher("carriers", "message_nouns"), PhraseMatcher("carriers", "greetings")
_COMPLEMENTISERS = PhraseMatcher("carriers", "complementisers")
_MESSAGE_STARTS = PhraseMatcher("carriers", "message_starts")
_LITERAL_STARTS = PhraseMatcher("carriers", "literal_starts")
_LITERAL_REMAINDERS = PhraseMatcher("carriers", "literal_remainders")
_ADVERBIAL_STARTS = PhraseMatcher("carriers", "adverbial_starts")
_MESSAGING_VERBS, _REPLY_VERBS = get_word_set("carriers", "messaging_verbs"), get_word_set("carriers", "reply_verbs")
_INFINITIVES = get_word_set("carriers", "infinitives")
_AFTER_PRONOUN_THAT = AUXILIARIES | get_word_set("carriers", "after_pronoun_that")
_POSSESSIVES, _INDEFINITES = get_word_set("carriers", "possessives"), get_word_set("carriers", "indefinites")
_QUOTATION_MARKS = '"“”'
_PADDING = [""] * 6
_VERBS = _MESSAGING_VERBS | {"tell", "let", "say", "ask", "inform", "remind"}
_FIRST_WORDS = _VERBS | {phrase.partition("_")[0] for phrase in get_word_set("carriers", "prefixes", "echoes")}


class _Act(Enum):
    TELL = auto()
    ASK = auto()


class _Carrier(NamedTuple):
    end: int  # the index of the message's first word
    act: _Act
    recipient: str  # "him", "her", "them", or empty if the carrier has no object


def may_have_carrier(words: list[str]) -> bool:
    """A prefilter for `strip_carrier`."""
    return not (_FIRST_WORDS.isdisjoint(words[:1]) or _VERBS.isdisjoint(words))


def strip_carrier(tokens: list[Token], lexicon: Lexicon) -> list[Token]:
    """Return the direct form of the message in `tokens`, or `tokens` if they do not start with a carrier phrase."""
    words = get_words(tokens) + _PADDING
    # "No, tell her ..." answers the car, but "no reply needed" is a message.
    verb_index = _skip_prefixes(words, int(words[0] == "no" and words[1] not in _MESSAGING_VERBS))
    carrier = _parse_carrier(words, verb_index, "")
    if carrier is None or carrier.end >= len(tokens):
        return tokens
    for index in range(carrier.end + 1, len(tokens)):  # "tell her I'm late and ask her if she can wait"
        second_carrier = _parse_carrier(words, index + 1, "") if words[index] == "and" else None
        if second_carrier and second_carrier.recipient == carrier.recipient != "":
            parts = tokens[:index], tokens[index + 1 :]
            first, second = (strip_carrier(part, lexicon) for part in parts)
            if first != parts[0] and second != parts[1]:
                return set_punctuation(first, "?" if "?" in get_punctuation(first) else ".") + second
            break
    message, words = _strip_quotation_marks(tokens[carrier.end :]), words[carrier.end :]
    if carrier.recipient and (length := _match_infinitive(words)) and length < len(message):
        negation = [("do", "do"), ("not", "n't")] if "not" in words[:length] else []
        return shift_pronouns(set_punctuation(negation + message[length:], ""), carrier.recipient)
    if carrier.act is _Act.ASK:
        return build_question(message, carrier.recipient, lexicon) or tokens
    if _is_literal(words, len(message), carrier.recipient):
        return tokens
    is_question = words[0] in AUXILIARIES or words[0] in QUESTION_WORDS or tokens[0][0] in AUXILIARIES
    if tokens[verb_index][0] == "say" and "?" in get_punctuation(message) and not is_question:
        return tokens  # a supposition: "Say we miss it, then what?"
    if words[0] == "that" and words[1] not in _AFTER_PRONOUN_THAT:
        message = message[1:]
    if tokens[0][0] in AUXILIARIES:  # the question mark of "can you tell her ...?" belongs to the carrier
        message = set_punctuation(message, "")
    return shift_pronouns(message, carrier.recipient or infer_recipient(words))


def _strip_quotation_marks(tokens: list[Token]) -> list[Token]:
    if not tokens[0][1].startswith(tuple(_QUOTATION_MARKS)):
        return tokens
    return split_words(re.sub(f"[{_QUOTATION_MARKS}]", "", join_words(tokens))) or tokens


def _skip_prefixes(words: list[str], index: int) -> int:
    while length := _PREFIXES.match_length(words, index):
        index += length
    return index


def _parse_carrier(words: list[str], index: int, recipient: str) -> _Carrier | None:
    """Parse the carrier whose verb is `words[index]`. `recipient` is the object of an earlier verb, or empty."""
    if length := _ECHOES.match_length(words, index):
        return _Carrier(index + length, _Act.TELL, "")
    match words[index : index + 3]:
        case ["tell" | "inform" | "remind", pronoun, _] if pronoun in RECIPIENTS:
            return _Carrier(index + 2, _Act.TELL, pronoun)
        case ["let", pronoun, "know"] | ["say", "to", pronoun] if pronoun in RECIPIENTS:
            return _Carrier(index + 3, _Act.TELL, pronoun)
        case ["say", following, _] if following != "to":
            return _Carrier(index + 1 + (following == "back" and words[index + 2] == "that"), _Act.TELL, recipient)
        case ["ask", pronoun, _] if pronoun in RECIPIENTS:
            return _Carrier(index + 2, _Act.ASK, pronoun)
        case ["ask", _, _]:
            return _Carrier(index + 1, _Act.ASK, recipient)
        case [verb, _, _] if verb in _MESSAGING_VERBS:
            return _parse_messaging_carrier(words, index)
    return None


def _parse_messaging_carrier(words: list[str], verb_index: int) -> _Carrier | None:
    """Parse VERB [back] [[to] RECIPIENT] [MESSAGE_NOUN] [back] [to RECIPIENT] [COMPLEMENTISER | "and" CARRIER]."""
    index, recipient, is_reply = verb_index + 1, "", words[verb_index] in _REPLY_VERBS
    while True:
        if words[index] == "back":
            index, is_reply = index + 1, words[verb_index] != "send" or bool(recipient)
        elif not recipient and words[pronoun_index := index + (words[index] == "to")] in RECIPIENTS:
            index, recipient = pronoun_index + 1, words[pronoun_index]
        elif length := _MESSAGE_NOUNS.match_length(words, index):
            index += length
        else:
            break
    if words[index] in ("and", "to") and (carrier := _parse_carrier(words, index + 1, recipient)):
        return carrier
    if words[index] == "asking":
        return _Carrier(index + 1 + (words[index + 1] in RECIPIENTS), _Act.ASK, recipient)
    if length := _COMPLEMENTISERS.match_length(words, index):
        is_instrument = words[index] == "with" and (not is_reply or words[index + 1] in DETERMINERS)
        length += is_instrument and words[index + 1] == "a"  # "reply with a yes"
        if not is_instrument or _MESSAGE_STARTS.match_length(words, index + length):
            return _Carrier(index + length, _Act.TELL, recipient)
        return None
    starts_message = _MESSAGE_STARTS.match_length(words, index + (words[index] == "that" and words[index + 1] != "is"))
    is_adverbial = _ADVERBIAL_STARTS.match_length(words, index) and words[index + 1] not in ("is", "'s")
    if starts_message or (is_reply and not is_adverbial):
        return _Carrier(index, _Act.TELL, recipient)
    return None


def _match_infinitive(words: list[str]) -> int:
    """Return the length of the "to", "not to" or "to not" that starts `words`, or 0."""
    return 2 if words[:2] in (["not", "to"], ["to", "not"]) else int(words[0] == "to")


def _is_literal(words: list[str], word_count: int, recipient: str) -> bool:
    """Return whether the first `word_count` of `words` make the verb before them an instruction to the recipient."""
    if _LITERAL_REMAINDERS.match_length(words, 0) == word_count:
        return True
    subject_count = sum(word in SUBJECT_PRONOUNS - {"it", "there"} for word in words)
    if words[0] in QUESTION_WORDS:  # "say when you're ready", but not "say how about six" or "say where are you"
        has_main_clause = words[0] == "when" and subject_count > 1 and bool(recipient)
        return words[1] not in AUXILIARIES and words[1] not in ("about", "a") and not has_main_clause
    if words[0] in _POSSESSIVES:  # "tell them our postcode", but not "tell them our train is late"
        return word_count <= 3 and not is_finite_verb(words[2])
    if words[0] in _INDEFINITES:  # "tell him everything", but not "tell him everything is fine"
        return not is_finite_verb(words[1]) and words[1] != "much"
    if words[0] == "if":  # "tell her if you see her", but not "tell her if she's hungry there's soup"
        return subject_count < 2 and words[1] not in RECIPIENTS.get(recipient, ())
    if words[0] == "it" and not recipient:  # "say it again", but not "say it works for me"
        return words[1] not in _AFTER_PRONOUN_THAT
    if words[0] == "about" and words[1] not in SUBJECT_PRONOUNS | _POSSESSIVES:  # "say about ten minutes"
        return not find_numbers(words[1:word_count])
    return bool(_LITERAL_STARTS.match_length(words, 0)) or _is_relayed_greeting(words, word_count, recipient)


def _is_relayed_greeting(words: list[str], word_count: int, recipient: str) -> bool:
    """Return whether `words` are a greeting for a third person: "hi to Sam", "hi from me", "I said hi"."""
    if words[word_count - 2 : word_count] == ["from", "me"]:
        return True
    if words[:2] in (["i", "said"], ["i", "say"]):
        return words[2] not in ("yes", "no") and bool(_GREETINGS.match_length(words, 2))
    if recipient or not (length := _GREETINGS.match_length(words, 0)):
        return False
    is_addressed = words[length] == "to" and words[length + 1] not in _INFINITIVES and words[length + 1] != "you"
    return is_addressed or words[length : length + 2] == ["for", "me"]
