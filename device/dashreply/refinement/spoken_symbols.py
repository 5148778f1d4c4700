"""Replaces emoji, emoticons and operators with words."""

import re
import unicodedata
from itertools import count

from dashreply.bundle.tables import Tables

_PICTOGRAPH = (
    "[\u2600-\u27bf\u2b00-\u2bff\u231a-\u23ff\U0001f000-\U0001faff][\ufe0f\U0001f3fb-\U0001f3ff\U000e0020-\U000e007f]*+"
)
_FLAG = "[\U0001f1e6-\U0001f1ff]{2}"
EMOJI = f"(?>{_FLAG}|{_PICTOGRAPH}(?:\u200d{_PICTOGRAPH}){{0,3}}+)"
_MODIFIER = re.compile("[\ufe0f\u20e3\U0001f3fb-\U0001f3ff\U000e0020-\U000e007f]|\u200d[♀♂]?")
_KEYCAP = re.compile("\ufe0f?\u20e3")
_OPERATOR = r"(?P<operator>&++|[-=]>|(?<![a-z])[<>]=?(?=\ ?[$£€]?\d)|(?<=\ )[<>]=?(?=\ ))"
_ARITHMETIC = (
    r"(?P<times>(?<=\d)\ ?\*\ ?(?=\d))|(?P<about>(?<!\S)~(?=[$£€]?\d[^~\s]*+(?!~)))"
    r"|(?P<star>\*(?=\d++\#)|(?<=\ \d)\*(?=\ ))"
)
_MAX_NAMES = 100  # per message, which bounds the length of the result


class SymbolNamer:
    def __init__(self, data: Tables, english: bool) -> None:
        self._english, self._phrases, self._emoji_names = english, data["phrases"], data["emoji"]
        self._operators = data["operators" if english else "neutral_operators"]
        self._glyph_words = frozenset(data["glyph_words"].split())
        self._emoticon_names = {face: name for name, faces in data["emoticons"].items() for face in faces.split()}
        faces = "|".join(re.escape(face) + "+" for face in sorted(self._emoticon_names, key=len, reverse=True))
        # After a word, only a face that cannot be ordinary punctuation counts: "thanks:)", but not "(see below):".
        attached = r"(?<=[^\W\d]|[.!?])(?:[:;]-?[()DP]++|<3++)"
        quantity = r"(?<=<3)\ (?:min|h(?:ou)?r|sec|day|week|month|year|mile|km|people)"
        emoticon = rf"(?:(?<!\S)(?:{faces})|{attached})(?![\w/%]|[.:,]\d|{quantity})"
        self._symbol = re.compile(f"{EMOJI}|{faces}")
        self._pattern = re.compile(
            rf"(?P<run>(?:{EMOJI}|{emoticon})(?:\ ?(?:{EMOJI}|{emoticon}))*+)|{_OPERATOR}|{_ARITHMETIC}"
        )

    def name_symbols(self, text: str) -> str:
        """Return `text` with its symbols as words. Each distinct symbol of a run is named once."""
        name_counter = count(1)

        def replace_match(match: re.Match[str]) -> str:
            names = []
            for name in self._get_names(match):
                if (name_count := next(name_counter)) <= _MAX_NAMES or not self._english:
                    names.append(name)
                elif name_count == _MAX_NAMES + 1:
                    names.append(self._phrases["omitted_symbols"])
            following = text[match.end() : match.end() + 1]
            return " " + (", " if self._english else "").join(names) + ("" if following in ".,!?" else " ")

        text = _KEYCAP.sub("", text)
        return self._pattern.sub(replace_match, text)

    def _get_names(self, match: re.Match[str]) -> list[str]:
        if match["run"]:
            return [*dict.fromkeys(filter(None, map(self._get_symbol_name, self._symbol.findall(match["run"]))))]
        if operator := match["operator"]:
            return [self._operators["&" if "&" in operator else operator]]
        return [self._phrases[match.lastgroup] if self._english else "×" * (match.lastgroup == "times")]

    def _get_symbol_name(self, symbol: str) -> str:
        if not re.match(EMOJI, symbol):
            face = symbol if symbol in self._emoticon_names else symbol.rstrip(symbol[-1]) + symbol[-1]
            return self._emoticon_names.get(face, "") if self._english else ""
        if not self._english:
            return symbol
        if re.fullmatch(_FLAG, symbol):
            return f"{self._phrases['flag']} {''.join(unicodedata.name(letter)[-1] for letter in symbol)}"
        return " ".join(filter(None, map(self._get_pictograph_name, _MODIFIER.sub("", symbol))))

    def _get_pictograph_name(self, character: str) -> str:
        words = unicodedata.name(character, "emoji").lower().split()
        return self._emoji_names.get(character) or " ".join([w for w in words if w not in self._glyph_words] or words)
