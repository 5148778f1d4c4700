"""The input limits, and the validators that enforce them. A validator's `label` names the value in its InputError."""

from collections.abc import Sequence
from numbers import Real

from dashreply.errors import InputError

HYPOTHESES = 1_000
TEXT_LENGTH = 1_000
TEXTS = 200
TEXTS_LENGTH = 40_000
SUGGESTIONS = 20
MESSAGE_LENGTH = 40_000
NAMES = 10_000
NAME_LENGTH = 100
TEMPLATES = 200_000
SLOT_LISTS = 100
SLOT_VALUES = 100_000  # values and aliases, in all lists
DIALOGUE_TURNS = 30
READ_MESSAGES, READ_LENGTH = 10, 2_000  # of a thread, the messages and the characters that are read out
PROMPT_LENGTH = 200
STATE_LENGTH = 1_000_000


def check_text(value: object, label: str, max_length: int = TEXT_LENGTH) -> str:
    """Return `value` if it is a valid Unicode string of at most `max_length` characters."""
    if not isinstance(value, str):
        raise InputError(f"{label} must be a string, not {type(value).__name__}")
    if len(value) > max_length:
        raise InputError(f"{label} has {len(value):,} characters; the limit is {max_length:,}")
    if not value.isascii():
        try:
            value.encode()
        except UnicodeEncodeError:
            raise InputError(f"{label} is not valid Unicode") from None
    return value


def check_list(value: object, label: str, max_count: int) -> Sequence[object]:
    """Return `value` if it is a sequence, other than a string, of at most `max_count` items."""
    if isinstance(value, str | bytes | bytearray) or not isinstance(value, Sequence):
        raise InputError(f"{label} must be a list, not {type(value).__name__}")
    try:
        count = len(value)
    except OverflowError:  # a lazy sequence can be longer than sys.maxsize
        raise InputError(f"there are too many {label}; the limit is {max_count:,}") from None
    if count > max_count:
        raise InputError(f"there are {count:,} {label}; the limit is {max_count:,}")
    return value


def check_texts(value: object, label: str) -> list[str]:
    """Return `value` as a list of strings within the limits TEXTS, TEXT_LENGTH and TEXTS_LENGTH."""
    texts = [check_text(text, f"one of the {label}") for text in check_list(value, label, TEXTS)]
    if (total_length := sum(map(len, texts))) > TEXTS_LENGTH:
        raise InputError(f"the {label} have {total_length:,} characters in all; the limit is {TEXTS_LENGTH:,}")
    return texts


def check_count(n: object) -> int:
    """Return `n` if it is a valid number of suggestions."""
    if isinstance(n, bool) or not isinstance(n, int) or not 1 <= n <= SUGGESTIONS:
        raise InputError(f"n must be an integer from 1 to {SUGGESTIONS}")
    return n


def check_boolean(value: object, name: str) -> bool:
    if not isinstance(value, bool):
        raise InputError(f"{name} must be true or false, not {type(value).__name__}")
    return value


def check_probability(value: object, label: str, default: float) -> float:
    """Return `value` as a float from 0 to 1, or `default` if it is None."""
    if value is None:
        return default
    if isinstance(value, bool) or not isinstance(value, Real) or not value <= 1 or value < 0:
        raise InputError(f"{label} must be a number from 0 to 1")
    return float(value)
