"""Finds the emoji, emoticons and signs that carry meaning but that the tokeniser drops."""

import re
import unicodedata
from itertools import groupby

from dashreply.text.tokeniser import SLOT

_IGNORED = re.compile(
    r"""[\ufe00-\ufe0f\U0001f3fb-\U0001f3ff`]  # presentation, skin tone, and a substitute for the apostrophe
      | [$£€](?=\.?\d)  # the tokeniser makes a word of these""",
    re.VERBOSE,
)
_CANDIDATE = re.compile(
    r"""(?P<minus>(?<![\w-])[-−–](?=\.?\d) | (?<=\b[A-Z])-(?![\w-]))  # "-5" and "A-", but no hyphen
      | (?P<face>[:;]'?-?(?:[()] | [DPpOo/|](?![\w/])))
      | [^\w\s]""",
    re.VERBOSE,
)


def find_symbols(text: str) -> list[str]:
    """Return the symbols of `text` in order, without consecutive repeats.

    Combining marks count as symbols, because they are the vowels of scripts such as Devanagari.
    """
    text = _IGNORED.sub("", unicodedata.normalize("NFKC", SLOT.sub("0", text).replace("´", "'")))
    symbols = [
        "-" if match["minus"] else match[0].replace("-", "")
        for match in _CANDIDATE.finditer(text)
        if match.lastgroup or unicodedata.category(match[0])[0] in "SM"
    ]
    return [symbol for symbol, _ in groupby(symbols)]
