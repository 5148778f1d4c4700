"""Formats a result as text for a terminal, or as JSON."""

import json
import re
from typing import Any

from dashreply.results import Comparison, Result, Turn

_CONTROL_CHARACTER = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")
_BIDI_CONTROL = re.compile(r"[\u202a-\u202e\u2066-\u2069]")  # embeddings, overrides and isolates reorder a whole line


def to_data(result: Any) -> Any:
    """Return a result's fields, as the `default` hook of json and msgpack. `dataclasses.asdict` is ten times slower."""
    return {name: getattr(result, name) for name in result.__slots__}


def format_json(result: object) -> str:
    return json.dumps(result, default=to_data)


def format_text(result: object) -> str:
    return "\n".join(map(sanitise_line, _format_lines(result)))


def sanitise_line(text: str) -> str:
    """Return `text` as one line, without the characters that a terminal interprets."""
    return _CONTROL_CHARACTER.sub(" ", _BIDI_CONTROL.sub("", text))


def sanitise_lines(text: str) -> str:
    """Return `text` with each line sanitised, and its newlines kept."""
    return "\n".join(map(sanitise_line, text.split("\n")))


def _format_lines(result: object) -> list[str]:
    match result:
        case Result():
            return _format_result(result)
        case Turn(phase, prompt, _, confirmed_text, _, state):
            return [f"{phase}: {prompt}", *([f"state: {state}"] if state else []), *filter(None, [confirmed_text])]
        case Comparison(probability, _, reason):
            return [f"{probability:.2f}  {reason}"]
        case {"groups": list(groups)}:
            return [f"{rank}. {' | '.join(group)}" for rank, group in enumerate(groups, 1)]
        case {"text": str(text)}:
            return text.split("\n")
        case dict():
            return [line for name, value in result.items() for line in _format_field(name, value)]
    raise TypeError(type(result).__name__)


def _format_result(result: Result) -> list[str]:
    lines = [f"{result.status}: {result.heard}" if result.heard else result.status]
    for rank, suggestion in enumerate(result.suggestions, 1):
        lines.append(f"  {rank}. {suggestion.prompt}  ({suggestion.confidence:.0%})")
        lines += [f"     part: {part.prompt}" for part in suggestion.parts]
    if result.dictation:
        lines.append(f"  dictation: {result.dictation}")
    return lines + [f"  offer: {offer}" for offer in result.offers]


def _format_field(name: str, value: object) -> list[str]:
    if isinstance(value, dict):
        return [f"{name}:", *(f"  {key}: {item}" for key, item in value.items())]
    return [f"{name}: {value}"]
