"""The events of a simulated drive, and the parser for their one-line syntax."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from dashreply_firmware.microphone import recognise_wav

SYNTAX = """\
a drive has an event on each line:
  > Sam: where r u?            a text arrives; the sender is optional
  on my weigh | on my way      the driver speaks: the recogniser's hypotheses, best first
  answer.wav                   the driver speaks: a recording, for PocketSphinx to recognise
  ...                          the driver says nothing
  contacts: Anna, Priya        the phone's contacts; likewise `places:`
  # a comment"""

_MESSAGE_LINE = re.compile(r">\s*(?:(\w[\w .'-]{0,39}):\s+)?(.*)")
_NAMES_LINE = re.compile(r"(contacts|places):(.*)", re.IGNORECASE)


class IncomingMessage(NamedTuple):
    sender: str  # empty if unknown
    message: str


class Speech(NamedTuple):
    hypotheses: Sequence[tuple[str, float | None]]  # best first; empty for silence


class NameList(NamedTuple):
    kind: str  # contacts or places
    names: list[str]


class Comment(NamedTuple):
    text: str


Event = IncomingMessage | Speech | NameList | Comment


def parse_event(line: str, base_directory: Path) -> Event:
    """Return the event that `line` describes. A recording's path is relative to `base_directory`."""
    line = line.strip()
    if line.startswith("#"):
        return Comment(line.lstrip("# "))
    if match := _MESSAGE_LINE.fullmatch(line):
        return IncomingMessage(match[1] or "", match[2])
    if match := _NAMES_LINE.fullmatch(line):
        return NameList(match[1].lower(), _split_items(match[2], ","))
    if line.lower().endswith(".wav"):
        return Speech(recognise_wav(base_directory / line))
    return Speech([(text, None) for text in _split_items(line, "|") if text.strip(".…")])


def _split_items(text: str, separator: str) -> list[str]:
    return [part.strip() for part in text.split(separator) if part.strip()]
