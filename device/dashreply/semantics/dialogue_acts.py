"""Finds the dialogue acts (confirm, reject, cancel, select) in an utterance."""

from typing import NamedTuple

from dashreply.text.resources import ENGLISH, PhraseMatcher
from dashreply.text.tokeniser import PAUSE, split_tokens

_PHRASE_TABLE = ENGLISH["dialogue_acts"]
ACT_PHRASES = {act: PhraseMatcher("dialogue_acts", act) for act in _PHRASE_TABLE if act != "positions"}
LIST_POSITIONS = {
    word: int(position) for position, words in _PHRASE_TABLE["positions"].items() for word in words.split()
}


class DialogueActs(NamedTuple):
    acts: set[str]  # the keys of ACT_PHRASES that matched
    position_words: list[str]  # the words that are keys of LIST_POSITIONS
    unmatched_words: list[str]  # the words outside every phrase


def parse_dialogue_acts(text: str) -> DialogueActs:
    """Segment `text` greedily into the longest phrases of ACT_PHRASES. A correction discards earlier positions."""
    words = [word for word, _ in split_tokens(text) if word != PAUSE]
    parsed, index = DialogueActs(set(), [], []), 0
    while index < len(words):
        length, act = max((phrases.match_length(words, index), act) for act, phrases in ACT_PHRASES.items())
        if act == "correction" and length:
            parsed.position_words.clear()
        if length:
            parsed.acts.add(act)
        elif words[index] in LIST_POSITIONS:
            parsed.position_words.append(words[index])
        else:
            parsed.unmatched_words.append(words[index])
        index += length or 1
    return parsed
