"""Accuracy metrics for ranking, paraphrase detection and refining, in percent.

Results have the shape of the commands' `--json` output. A metric is None if its denominator is zero.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from typing import Any, NamedTuple
from unicodedata import normalize

from dashreply_training.datasets.queries import NONE

Row = dict[str, Any]

HIGHER_IS_BETTER = frozenset(
    {"first", "top3", "slots", "sure", "sure_right", "none_refused", "found"}
    | {"first_offer_accuracy", "offer_recall", "in_scope_accuracy", "in_scope_sure_rate"}
    | {"word_accuracy", "message_accuracy", "errors_removed"}
)


def compute_percentage(flags: Iterable[bool]) -> float | None:
    """Return the percentage of `flags` that are true, to one decimal place."""
    values = list(flags)
    return round(100 * sum(values) / len(values), 1) if values else None


def compute_equal_error_rate(labels: Sequence[bool], scores: Sequence[float]) -> float | None:
    """Return the rate at which false accepts equal false rejects, or None if `labels` has only one class.

    The rate is interpolated across tied `scores`.
    """
    positive_count = sum(labels)
    negative_count = len(labels) - positive_count
    if not positive_count or not negative_count:
        return None
    accept_rate, reject_rate = 0.0, 1.0
    for _, tied_rows in groupby(sorted(zip(scores, labels), reverse=True), key=lambda row: row[0]):
        tied_labels = [label for _, label in tied_rows]
        accept_step, reject_step = tied_labels.count(False) / negative_count, tied_labels.count(True) / positive_count
        if accept_rate + accept_step >= reject_rate - reject_step:
            crossing = accept_rate + accept_step * (reject_rate - accept_rate) / (accept_step + reject_step)
            return round(100 * crossing, 1)
        accept_rate, reject_rate = accept_rate + accept_step, reject_rate - reject_step
    raise AssertionError("the false accept and false reject rates must cross")


def normalise_slot_value(value: str | None) -> tuple[str, str]:
    """Return `value` without case, article or ":00", and its meridiem: "a", "p" or ""."""
    value = (value or "").lower().replace("’", "'").strip(" .,!?").removeprefix("the ")
    meridiem = re.search(r"(?<=\d)\s*([ap])\.?\s?m$", value)
    prefix = value[: meridiem.start()] if meridiem else value
    return prefix.removesuffix(":00").replace(",", ""), meridiem[1] if meridiem else ""


def has_expected_slots(query: Row, suggestion: Row) -> bool:
    """Return whether `suggestion` has the slot values of `query`, in order, and its text contains them.

    A meridiem may be omitted, but not changed or added.
    """
    slots, text = suggestion.get("slots", []), suggestion.get("text") or ""
    pairs = zip(map(normalise_slot_value, slots), map(normalise_slot_value, query["slots"]))
    return (
        len(slots) == len(query["slots"])
        and all(actual[0] == expected[0] and actual[1] in ("", expected[1]) for actual, expected in pairs)
        and all(slot.casefold() in text.casefold() for slot in slots)
        and not re.search(r"<\w+>", text)
    )


def get_suggestion_groups(suggestion: Row, group_by_template: Mapping[str, str]) -> list[str]:
    """Return the group of each part of `suggestion`. A template not in `group_by_template` is its own group."""
    templates = [part["template"] for part in suggestion.get("parts") or [suggestion]]
    return [group_by_template.get(template, template) for template in templates]


class _RankedQuery(NamedTuple):
    query: Row
    suggestions: list[Row]
    groups: list[str]  # one for each suggestion
    is_sure: bool

    @property
    def is_first_correct(self) -> bool:
        return self.groups[:1] == [self.query["group"]]

    @property
    def is_fully_correct(self) -> bool:
        return self.is_first_correct and (
            not self.query["slots"] or has_expected_slots(self.query, self.suggestions[0])
        )


def score_replies(templates: list[Row], queries: list[Row], results: list[Row]) -> Row:
    """Return the ranking metrics of `results`, for `queries` that are each labelled with one `group`.

    The `sure` and `refused` metrics need results at default settings; the others, results at `min_confidence=0`.
    A two-part suggestion is correct if either part is; `false_multipart_rate` bounds how often that happens.
    """
    group_by_template = {template["text"]: template["group"] for template in templates}
    family_by_group = {template["group"]: template["family"] for template in templates}

    def build_row(query: Row, result: Row) -> _RankedQuery:
        suggestions = result["suggestions"][:3]
        part_groups = [get_suggestion_groups(suggestion, group_by_template) for suggestion in suggestions]
        groups = [query["group"] if query["group"] in parts else parts[0] for parts in part_groups]
        return _RankedQuery(query, suggestions, groups, result.get("status") == "sure")

    def has_duplicates(row: _RankedQuery) -> bool:
        keys = {
            (
                *get_suggestion_groups(suggestion, group_by_template),
                *map(normalise_slot_value, suggestion.get("slots", [])),
            )
            for suggestion in row.suggestions
        }
        return len(keys) < len(row.suggestions)

    def has_neighbour_first(row: _RankedQuery) -> bool:
        """Return whether the first suggestion is another group of the expected group's family, such as its opposite."""
        if not row.groups or row.is_first_correct or row.query["group"] == NONE:
            return False
        return bool(family_by_group.get(row.groups[0], row.groups[0]) == family_by_group.get(row.query["group"]))

    rows = [build_row(query, result) for query, result in zip(queries, results, strict=True)]
    in_scope = [row for row in rows if row.query["group"] != NONE]
    sure_rows = [row for row in rows if row.is_sure]
    slot_rows = [row for row in in_scope if row.query["slots"] and row.is_first_correct]
    return {
        "first": compute_percentage(row.is_first_correct for row in in_scope),
        "top3": compute_percentage(row.query["group"] in row.groups for row in in_scope),
        "repeats": compute_percentage(map(has_duplicates, in_scope)),
        "neighbour_first": compute_percentage(map(has_neighbour_first, in_scope)),
        "slots": compute_percentage(row.is_fully_correct for row in slot_rows),
        "sure": compute_percentage(row.is_sure for row in in_scope),
        "sure_right": compute_percentage(row.is_fully_correct for row in sure_rows),
        "sure_neighbour": compute_percentage(map(has_neighbour_first, sure_rows)),
        "none_refused": compute_percentage(not row.suggestions for row in rows if row.query["group"] == NONE),
        "known_refused": compute_percentage(not row.suggestions for row in in_scope),
        "none_eer": compute_equal_error_rate(
            [row.query["group"] != NONE for row in rows],
            [row.suggestions[0]["confidence"] if row.suggestions else -1e9 for row in rows],
        ),
        "out_of": {
            "known": len(in_scope),
            NONE: len(rows) - len(in_scope),
            "slots": len(slot_rows),
            "sure": len(sure_rows),
        },
    }


def score_pairs(pairs: list[Row], comparisons: list[Row]) -> Row:
    """Return the paraphrase metrics of `comparisons`, for `pairs` whose `label` is "1" or "0"."""
    rows = [(pair["label"] == "1", comparison) for pair, comparison in zip(pairs, comparisons, strict=True)]
    return {
        "eer": compute_equal_error_rate([label for label, _ in rows], [result["probability"] for _, result in rows]),
        "false_merges": compute_percentage(result["paraphrase"] for label, result in rows if not label),
        "found": compute_percentage(result["paraphrase"] for label, result in rows if label),
    }


def split_words(text: str) -> list[str]:
    """Return the words of `text`, without case, punctuation or apostrophe style."""
    return re.findall(r"\w+(?:'\w+)*", text.casefold().replace("’", "'"))


def compute_edit_distance(left: Sequence[str], right: Sequence[str]) -> int:
    """Return the Levenshtein distance between `left` and `right`."""
    if left == right:
        return 0
    row = list(range(len(right) + 1))
    for i, left_item in enumerate(left, 1):
        previous_row, row = row, [i]
        for j, right_item in enumerate(right, 1):
            row.append(min(previous_row[j] + 1, row[-1] + 1, previous_row[j - 1] + (left_item != right_item)))
    return row[-1]


def score_refine(pairs: list[Row], outputs: list[str]) -> Row:
    """Return the refining metrics of `outputs`, for `pairs` of `raw` and `clean` text."""
    rows = [
        (split_words(pair["raw"]), split_words(pair["clean"]), split_words(output))
        for pair, output in zip(pairs, outputs, strict=True)
    ]
    input_errors = sum(compute_edit_distance(raw, clean) for raw, clean, _ in rows)
    output_errors = sum(compute_edit_distance(output, clean) for _, clean, output in rows)
    word_count = sum(len(clean) for _, clean, _ in rows)
    return {
        "word_accuracy": round(100 - 100 * output_errors / word_count, 2) if word_count else None,
        "message_accuracy": compute_percentage(output == clean for _, clean, output in rows),
        "errors_removed": round(100 - 100 * output_errors / input_errors, 1) if input_errors else None,
        "clean_damaged": compute_percentage(output != clean for raw, clean, output in rows if raw == clean),
        "clean_altered": compute_percentage(  # sensitive to case, punctuation and whitespace
            normalize("NFC", output) != normalize("NFC", pair["raw"])
            for pair, output in zip(pairs, outputs)
            if pair["raw"] == pair["clean"]
        ),
    }
