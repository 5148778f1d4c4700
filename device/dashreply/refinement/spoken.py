"""Rewrites a message for a speech synthesiser: plain letters, short links, named symbols and no markup characters."""

import re
import tomllib
import unicodedata

from dashreply.refinement.spoken_codes import CodeSpeller
from dashreply.refinement.spoken_symbols import EMOJI, SymbolNamer
from dashreply.text.resources import DATA_DIRECTORY

_LINK = re.compile(
    r"""(?<![\w@./-])
        (?:https?://(?:[^\s/@]*+@)?(?:www\.)*+|(?:www\.)++|(?=[\w-]++(?:\.[a-z]{2,}+)++/\w))
        ([\w-]++(?:\.[\w-]++)*+)(?::\d++)?+
        (?:[/?\#](?:\S*[^\s.,;:!?)\]>"'’”])?+(?<![?]))?+""",
    re.VERBOSE | re.IGNORECASE,
)
# Full-width, mathematical, enclosed and small capital letters. Superscripts and fractions would change value if folded.
_STYLED_CHARACTER = re.compile(
    "[\uff01-\uff05\uff07-\uff1b\uff1d\uff1f-\uff5e\u3000\u2102-\u2134\u24b6-\u24e9\ufb00-\ufb06\U0001d400-\U0001d7ff"
    "\U0001f130-\U0001f149\U0001f150-\U0001f169\U0001f170-\U0001f189\u0262\u026a\u0274\u0280\u028f\u0299\u029c\u029f"
    "\u1d00-\u1d22\ua730\ua731]"
)
_LETTER_NAME = re.compile(r"(?:SMALL CAPITAL|CAPITAL LETTER) ([A-Z])$")
# Control characters introduce commands in several synthesisers. Joiners stay, since some scripts need them.
_INVISIBLE = re.compile(
    "[\0-\x08\x0e-\x1f\x7f-\x9f\xad\u0332-\u0337\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff]"
)
# An underscore is kept between letters, where it is part of an address or a handle.
_MARKUP = re.compile(r"(?:[*~`^|\\<>\[\]{}]|(?<![^\W_])_|_++(?![^\W_]))++")
_QUESTION_MARKS = re.compile(r"[!?]{2,}+")
_REPEATED_MARK = re.compile(r"([^\w\s.])\1++|(?<=\.\.)(\.)\.++")
_MAX_TITLE_FUNCTION_WORD_LENGTH = 3


def _unstyle_character(match: re.Match[str]) -> str:
    if (folded := unicodedata.normalize("NFKC", match[0])) != match[0]:
        return folded if len(folded) == 1 or folded.isalpha() else match[0]
    letter = _LETTER_NAME.search(unicodedata.name(match[0], ""))
    return letter[1].lower() if letter else match[0]


def _remove_markup(match: re.Match[str]) -> str:
    """Return a space if the markup in `match` separates two words or numbers, else the empty string."""
    before, after = match.string[match.start() - 1 : match.start()], match.string[match.end() : match.end() + 1]
    return " " if before.isalnum() and after.isalnum() else ""


def _is_title(quotation: str) -> bool:
    """Return whether `quotation` is capitalised like a title, as in 'Loved "The Lord of the Rings"'."""
    words = quotation.split()
    content_words = [word for word in words[1:-1] if len(word) > _MAX_TITLE_FUNCTION_WORD_LENGTH]
    return bool(words) and all(word[0].isupper() for word in (words[0], *content_words, words[-1]))


class SpeechFormatter:
    def __init__(self, english: bool) -> None:
        """If `english` is false, no words are added: emoji are left for the synthesiser to name in its language."""
        data = tomllib.loads((DATA_DIRECTORY / "spoken.toml").read_text("utf-8"))
        self._symbols, self._codes = SymbolNamer(data, english), CodeSpeller(data)
        verbs = "|".join(data["reaction_verbs"])
        self._reaction = re.compile(rf'\s*+({verbs}|(?:Reacted )?{EMOJI} to) ["“](.*)["”]\s*', re.DOTALL)
        self._reaction_target: str = data["phrases"]["reaction_target"]

    def format_message(self, text: str) -> str:
        """Return the spoken form of `text`."""
        text = _STYLED_CHARACTER.sub(_unstyle_character, _INVISIBLE.sub("", text))
        if (reaction := self._reaction.fullmatch(text)) and not _is_title(reaction[2]):
            text = f"{reaction[1]} {self._reaction_target}."
        text = _MARKUP.sub(_remove_markup, self._symbols.name_symbols(_LINK.sub(r"\1", text)))
        text = _QUESTION_MARKS.sub(lambda marks: "?" if "?" in marks[0] else "!", text)
        text = _REPEATED_MARK.sub(lambda marks: marks[1] or marks[2], text)
        return re.sub(" {2,}", " ", self._codes.spell_codes(text)).strip(" ")
