"""Identifies senders. Ambiguous senders are merged, which can only exclude a template."""

import hashlib
import re
import unicodedata

from dashreply_training.mining.word_lists import get_word_list

_SUBSCRIBER_DIGITS = 7  # the minimum length without the country, trunk and area codes
_PHONE = re.compile(rf"\d(?:[\W_]{{0,3}}\d){{{_SUBSCRIBER_DIGITS - 1},}}")
_SPREADSHEET_NUMBER = re.compile(r"(\d+)\.0+|(\d[.,]\d+e\+\d+)")
_MAILBOX = re.compile(r"(?<![\w.+-])([\w.-]+)(?:\+[\w.+-]*)?@([\w.-]+)")
_PARENTHESISED_NOTE = re.compile(r"(?<=\w)\s*\([^\W\d]+\)")
_ANONYMOUS_SENDERS = get_word_list("private", "no_sender")


def hash_sender(sender: str) -> int | None:
    """Return a hash of `sender` that ignores its formatting, or None if it is anonymous."""
    identity = _normalise_sender(unicodedata.normalize("NFKD", sender).casefold().strip())
    return int.from_bytes(hashlib.blake2b(identity.encode(), digest_size=7).digest()) if identity else None


def _normalise_sender(sender: str) -> str:
    sender = "".join(
        str(unicodedata.digit(char, char)) for char in sender if unicodedata.category(char) not in ("Cf", "Mn")
    )
    if number := _SPREADSHEET_NUMBER.fullmatch(sender):
        sender = number[1] or ""  # 4.477E+11 has lost its distinguishing digits
    if phone := _PHONE.search(sender):
        return str(int(re.sub(r"\D", "", phone[0])[-_SUBSCRIBER_DIGITS:]))
    if mailbox := _MAILBOX.search(sender):
        sender = mailbox[1] + mailbox[2]
    sender = _PARENTHESISED_NOTE.sub("", sender)
    letters, digits = "".join(filter(str.isalpha, sender)), "".join(filter(str.isdigit, sender))
    if letters in _ANONYMOUS_SENDERS and not digits:
        return ""
    return "".join(sorted(letters)) + (digits.lstrip("0") or digits[:1])  # "Smith, Jo" equals "Jo Smith"
