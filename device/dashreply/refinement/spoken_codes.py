"""Separates the characters of codes and phone numbers, which a synthesiser would otherwise read as quantities."""

import re

from dashreply.bundle.tables import Tables

_CANDIDATE = re.compile(
    r"""(?<![\w$£€₹¥@/:])(?<![\d][.,])(?<!\w[.-])
        (?: (?P<phone>
                \+\d{1,3}+(?:[ .-]?\(?\d{1,4}+\)?){2,6}+
              | (?:1[ .-])?(?:\(\d{2,5}\)\ ?|\d{3}[ .-])\d{3,4}[ .-]\d{3,4}
              | 0\d{2,4}(?:[ -]\d{3,8}){1,3} | 0\d(?:[ .]\d\d){4}
            )
          | (?P<groups>\d{3,}+(?:-\d{2,}+){1,5}+)
          | (?P<number>\d{3,}+(?:\ \d{3,4}+\b){0,3}+)
          | (?P<mixed>(?=[A-Za-z-]{0,20}+\d)(?=[\d-]{0,20}+[A-Za-z])[A-Za-z\d]++(?:-[A-Za-z\d]++)*+)
        )(?![\w@%°/]|[.,:]\w|-\w)""",
    re.VERBOSE | re.ASCII,
)
_DATE_OR_RANGE = re.compile(r"(?:19|20)\d\d-(?:\d\d-\d\d|(?:19|20)?\d\d)|\d+[05]-\d+0")
_MEASUREMENT = re.compile(r"\d+(?:[A-Za-z]{1,4}|[xX]\d+|[hH]\d\d[mM]?)|\d+(?:[ap]m)?-.*", re.IGNORECASE)
_LABEL_DISTANCE = 40  # characters between a label and its number
_MIN_CODE_LENGTH = 4
_MIN_UNLABELLED_LENGTH = 5
_MAX_CODE_LENGTH = 40


def _join_alternatives(words: str) -> str:
    return rf"\b(?:{'|'.join(words.split())})\b"


class CodeSpeller:
    def __init__(self, data: Tables) -> None:
        label, phone_label = _join_alternatives(data["code_labels"]), _join_alternatives(data["phone_labels"])
        connector = r"(?: number| no\.?| in)?(?:(?: \w+){0,4}(?: is|:))?[ :#=]*"
        self._label_before = re.compile(f"{label}{connector}$", re.IGNORECASE)
        self._label_after = re.compile(rf" is (?:\w+ ){{1,4}}{label}", re.IGNORECASE)
        self._phone_label = re.compile(phone_label, re.IGNORECASE)
        self._unit = re.compile(_join_alternatives(data["quantity_units"]), re.IGNORECASE)

    def spell_codes(self, text: str) -> str:
        """Return `text` with a space between the characters of each code, and a comma between its groups."""
        return _CANDIDATE.sub(lambda match: self._spell_code(match[0]) if self._is_code(match) else match[0], text)

    @staticmethod
    def _spell_code(code: str) -> str:
        return "+" * code.startswith("+") + ", ".join(map(" ".join, re.findall(r"[A-Z\d]+", code.upper())))

    def _is_code(self, match: re.Match[str]) -> bool:
        token, text = match[0], match.string
        if len(token) > _MAX_CODE_LENGTH or self._unit.match(text, match.end() + 1):
            return False
        if match["phone"]:
            return sum(map(str.isdigit, token)) >= 7
        before = text[max(match.start() - _LABEL_DISTANCE, 0) : match.start()]
        labelled = bool(self._label_before.search(before) or self._label_after.match(text, match.end()))
        if match["mixed"]:
            digit_count = sum(map(str.isdigit, token))
            if len(token) < _MIN_CODE_LENGTH or _MEASUREMENT.fullmatch(token) or re.search("[a-z]{4}", token):
                return False
            return digit_count >= 2 and (labelled or (token.isupper() and len(token) > _MIN_UNLABELLED_LENGTH))
        if match["groups"]:
            return not _DATE_OR_RANGE.fullmatch(token)
        if " " in token:
            return labelled or token.startswith("0") or bool(self._phone_label.search(before))
        if len(token) >= _MIN_UNLABELLED_LENGTH:
            return labelled or token.startswith("0") or not token.endswith("000")
        return labelled and (len(token) >= _MIN_CODE_LENGTH or token.startswith("0"))
