"""Open-set metrics: they score the texts read to the driver when the utterance may be outside the catalogue.

A query gives its label in one of three keys: `group` (or "none"), `groups` (two groups, in order), or `accepted`
(any one of these groups). A text equal to the transcript `said` after `normalise_text` is always correct.
"""

import re
from collections.abc import Callable
from functools import lru_cache

from dashreply_training.datasets.queries import NONE
from dashreply_training.evaluation.metrics import Row, compute_percentage, get_suggestion_groups, has_expected_slots

type _Rules = tuple[tuple[str, str | Callable[[re.Match[str]], str]], ...]

# Deliberately independent of the runtime's tokeniser, so that a fault in it cannot hide from these metrics.
_UNITS = (
    "zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten",
    "eleven", "twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen",
)  # fmt: skip
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_DIGITS = {word: str(n) for n, word in enumerate(_UNITS)} | {word: str(20 + 10 * n) for n, word in enumerate(_TENS)}
_WORD_RULES: _Rules = (
    (r"\bcan't\b|\bcannot\b", "can not"), (r"\bwon't\b", "will not"), (r"n't\b", " not"), (r"'m\b", " am"),
    (r"'ll\b", " will"), (r"'re\b", " are"), (r"'ve\b", " have"), (r"'s\b", " is"), (r"\bokay\b", "ok"),
    (r"\balright\b", "all right"), (r"\b(um+|uh+|erm?|hmm+|o'clock|dollars?|pounds?)\b|:00\b", " "),
)  # fmt: skip
_NUMBER_RULES: _Rules = (
    (r"\b([2-9])0 ([1-9])\b", r"\1\2"), (r"\b(a|1) (hundred|thousand)", r"1 \2"), (r" hundred and (\d\d)\b", r"\1"),
    (r" hundred\b", "00"), (r" thousand\b", "000"), (r"(?<=\d) oh\b", " 0"), (r"\bhalf past\b", "30 past"),
    (r"\b(a )?quarter past\b", "15 past"), (r"\b5 past\b", "05 past"), (r"\b(\d\d) past (\d+)", r"\2\1"),
    (r"\b(?:a )?quarter to (\d+)", lambda match: f"{int(match[1]) - 1 or 12}45"),
)  # fmt: skip


@lru_cache(2**16)
def normalise_text(text: str) -> str:
    """Remove case, punctuation, spacing, fillers, contractions and number formatting from `text`."""
    text = _apply_rules(_WORD_RULES, text.lower().replace("’", "'"))
    text = " ".join(_DIGITS.get(word, word) for word in re.findall(r"[^\W_]+", text))
    return _apply_rules(_NUMBER_RULES, text).replace(" ", "")


def _apply_rules(rules: _Rules, text: str) -> str:
    for pattern, replacement in rules:
        text = re.sub(pattern, replacement, text)
    return text


def get_expected_groups(query: Row) -> list[str]:
    """Return the labelled groups of `query`; empty if it is out of scope."""
    single_group = [] if query.get("group") in (None, NONE) else [query["group"]]
    return query.get("groups") or query.get("accepted") or single_group


def matches_label(query: Row, groups: list[str]) -> bool:
    """Return whether a suggestion whose parts belong to `groups` satisfies the label of `query`, ignoring slots."""
    if "groups" in query:
        return bool(groups == query["groups"])
    return not set(groups).isdisjoint(get_expected_groups(query))


def _is_multipart(result: Row) -> bool:
    return any(len(suggestion.get("parts") or ()) > 1 for suggestion in result["suggestions"][:1])


def _matches_transcript(query: Row, text: str) -> bool:
    return bool(query["said"]) and normalise_text(text) == normalise_text(query["said"])


def score_offers(templates: list[Row], queries: list[Row], results: list[Row]) -> Row:
    """Return the metrics in percent, except `wrong_offers_per_100`, a count per 100 queries.

    A dictation can be judged only against a transcript, so the three offer metrics skip queries with an empty `said`.
    """
    group_by_template = {template["text"]: template["group"] for template in templates}

    def is_correct_suggestion(query: Row, suggestion: Row) -> bool:
        return _matches_transcript(query, suggestion["prompt"]) or (
            matches_label(query, get_suggestion_groups(suggestion, group_by_template))
            and (not query.get("slots") or has_expected_slots(query, suggestion))
        )

    def is_correct_offer(query: Row, result: Row, text: str) -> bool:
        for suggestion in result["suggestions"]:
            if suggestion["prompt"] == text:
                return is_correct_suggestion(query, suggestion)
        return _matches_transcript(query, text)

    # A two-part suggestion may cover a near miss of kind "detail"; those have no label, so they are skipped.
    rows = [
        (query, result)
        for query, result in zip(queries, results, strict=True)
        if not (query.get("kind") == "detail" and _is_multipart(result))
    ]
    offer_flags = [
        [is_correct_offer(query, result, text) for text in result["offers"]] for query, result in rows if query["said"]
    ]
    wrong_offer_count = sum(flags.count(False) for flags in offer_flags)
    # For each row: whether its first suggestion is correct (None without one), and whether its status is "sure".
    verdicts = [
        (
            is_correct_suggestion(query, result["suggestions"][0]) if result["suggestions"] else None,
            result["status"] == "sure",
        )
        for query, result in rows
    ]
    in_scope = [verdict for (query, _), verdict in zip(rows, verdicts) if get_expected_groups(query)]
    return {
        "first_offer_accuracy": compute_percentage(flags[:1] == [True] for flags in offer_flags),
        "offer_recall": compute_percentage(map(any, offer_flags)),
        "wrong_offers_per_100": round(100 * wrong_offer_count / len(offer_flags), 1) if offer_flags else None,
        "false_accept_rate": compute_percentage(is_correct is False for is_correct, _ in verdicts),
        "false_sure_rate": compute_percentage(is_correct is False and is_sure for is_correct, is_sure in verdicts),
        "in_scope_accuracy": compute_percentage(is_correct is True for is_correct, _ in in_scope),
        "in_scope_sure_rate": compute_percentage(is_correct is True and is_sure for is_correct, is_sure in in_scope),
        "false_multipart_rate": compute_percentage(
            _is_multipart(result) for query, result in rows if "groups" not in query and get_expected_groups(query)
        ),
        "counts": {"all": len(rows), "in_scope": len(in_scope)},
    }
