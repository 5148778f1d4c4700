"""The car's prompts: the built-in table, a host's replacements, and the text that reads messages out."""

import re
import tomllib
from collections.abc import Callable, Mapping
from typing import NamedTuple

from dashreply import limits
from dashreply.errors import InputError
from dashreply.text.resources import DATA_DIRECTORY

DIALOGUE_TABLES = tomllib.loads((DATA_DIRECTORY / "dialogue.toml").read_text("utf-8"))

_DEFAULTS: dict[str, str] = DIALOGUE_TABLES["prompts"]
_FIELD = re.compile(r"\{(\w+)\}")


class Message(NamedTuple):
    sender: str  # empty if unknown
    text: str


def check_prompts(prompts: object) -> dict[str, str]:
    """Return `prompts` if each replaces a built-in prompt and has its fields, so that no text is confirmed unread."""
    if not isinstance(prompts, Mapping):
        raise InputError(f"prompts must be a mapping, not {type(prompts).__name__}")
    for name, prompt in prompts.items():
        if name not in _DEFAULTS:
            raise InputError(f"prompts has an unknown key; the keys are {', '.join(_DEFAULTS)}")
        expected_fields = sorted(_FIELD.findall(_DEFAULTS[name]))
        if (
            sorted(_FIELD.findall(limits.check_text(prompt, f"the prompt {name}", limits.PROMPT_LENGTH)))
            != expected_fields
        ):
            listed = " and ".join(f"{{{field}}} once" for field in expected_fields) or "no {field}"
            raise InputError(f"the prompt {name} must have {listed}")
    return dict(prompts)


def format_prompt(replacements: Mapping[str, str], name: str, **fields: str) -> str:
    """Return the prompt `name` with `fields` inserted. Braces in their values stay text."""
    return _FIELD.sub(lambda match: fields[match[1]], replacements.get(name, _DEFAULTS[name]))


def parse_messages(incoming_message: object, sender: object) -> list[Message]:
    """Return the messages of `incoming_message`: None, a text, or a thread whose default sender is `sender`."""
    if incoming_message is None:
        return []
    items = [{"text": incoming_message}] if isinstance(incoming_message, str) else incoming_message
    messages = []
    for item in limits.check_list(items, "incoming messages", limits.TEXTS):
        if not isinstance(item, Mapping) or "text" not in item:
            raise InputError('a message of a thread must be a mapping with the key "text", and optionally "sender"')
        name = sender if item.get("sender") is None else item["sender"]
        messages.append(
            Message(
                limits.check_text("" if name is None else name, "sender", limits.NAME_LENGTH).strip(),
                limits.check_text(item["text"], "the message", limits.MESSAGE_LENGTH).strip(),
            )
        )
    return messages


def format_messages(messages: list[Message], replacements: Mapping[str, str], refine: Callable[[str], str]) -> str:
    """Return the speech for as many of the latest `messages` as fit the limits on reading out."""
    start, length = len(messages), 0
    while start > max(len(messages) - limits.READ_MESSAGES, 0):
        length += len(messages[start - 1].text)
        if length > limits.READ_LENGTH and start < len(messages):
            break
        start -= 1
    pieces, previous_sender = [format_prompt(replacements, "messages_skipped")] if start else [], None
    for sender, text in messages[start:]:
        spoken = refine(_truncate(text))
        name = "message_continued" if sender == previous_sender else "message" if sender else "message_without_sender"
        pieces.append(
            format_prompt(replacements, name if spoken else "message_empty", sender=sender, text=_truncate(spoken))
        )
        if max(len(text), len(spoken)) > limits.READ_LENGTH:
            pieces.append(format_prompt(replacements, "message_truncated"))
        previous_sender = sender if spoken else None
    return " ".join(filter(None, pieces))


def _truncate(text: str) -> str:
    """Return `text`, cut at a word boundary if it is longer than READ_LENGTH."""
    return text if len(text) <= limits.READ_LENGTH else text[: limits.READ_LENGTH].rsplit(" ", 1)[0]
