"""Formats the summary of a mining run. It contains only counts, never message text."""

import shlex
from collections.abc import Iterator
from pathlib import Path

from dashreply_training.mining.miner import MiningOptions, MiningResult
from dashreply_training.mining.templates import ExclusionReason

_COVERAGE_CUTOFFS = (100, 1_000)


def format_summary(result: MiningResult, options: MiningOptions, output_path: Path) -> Iterator[str]:
    """Yield the lines of the summary: coverage, exclusions and the next step."""
    rows, statistics = result.rows, result.statistics
    group_count = len({row.group for row in rows})
    yield (
        f"{output_path}: {_format_count(len(rows), 'template')} in {_format_count(group_count, 'group')}, from "
        f"{_format_count(statistics.message_count, 'message')} ({_format_count(statistics.sentence_count, 'sentence')})"
    )
    counts = sorted((row.count for row in rows), reverse=True)
    yield "Coverage of the log's sentences:"
    for cutoff in _COVERAGE_CUTOFFS:
        yield f"  top {cutoff:<5,} {_format_fraction(sum(counts[:cutoff]), result)}"
    yield f"  all       {_format_fraction(sum(counts), result)}"
    if exclusions := [(reason, count) for reason, count in _iter_exclusions(result, options) if count]:
        yield "Sentences left out:"
        yield from (f"  {_format_fraction(count, result)} {reason}" for reason, count in exclusions)
    yield from _iter_instructions(result, output_path)


def _iter_exclusions(result: MiningResult, options: MiningOptions) -> Iterator[tuple[str, int]]:
    statistics = result.statistics
    frequent_count = sum(row.count for row in result.rows) + result.known_count + result.overflow_count
    rare_count = statistics.sentence_count - statistics.exclusion_counts.total() - frequent_count
    rare_reason = "came from fewer than {} senders" if statistics.has_senders else "were seen fewer than {} times"
    kept = _format_count(options.max_templates, "template")
    yield "are in the known catalogue", result.known_count
    yield rare_reason.format(options.min_senders), rare_count
    yield f"came after the first {kept}; raise --max-templates to include them", result.overflow_count
    yield from ((reason.value, statistics.exclusion_counts[reason]) for reason in ExclusionReason)


def _iter_instructions(result: MiningResult, output_path: Path) -> Iterator[str]:
    statistics = result.statistics
    if statistics.has_senders and statistics.anonymous_count:
        yield f"{_format_count(statistics.anonymous_count, 'message')} had no sender, and added to no sender count."
    if not result.rows:
        yield "No new template reached the threshold, so there is nothing to review."
        return
    if not statistics.has_senders:
        yield 'The log has no senders (a "sender" column), so one person may have written any row.'
    if profane_count := sum(row.note == "profanity" for row in result.rows):
        yield f'Marked as profanity in the "note" column: {_format_count(profane_count, "template")}.'
    yield 'No row is approved yet. Set "approved" to "yes" on each row that the car may send, then run:'
    yield f"  dashreply-export --templates {shlex.quote(str(output_path))} --out replies.bundle"


def _format_fraction(sentence_count: int, result: MiningResult) -> str:
    return f"{sentence_count / max(result.statistics.sentence_count, 1):6.1%}"


def _format_count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
