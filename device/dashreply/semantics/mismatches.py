"""The table of rules that detect a difference in meaning between two sentences."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from enum import Flag, auto
from typing import Literal

from dashreply.semantics.analysis import SentenceAnalysis
from dashreply.semantics.rules import grammar, hard, lexical, roles
from dashreply.semantics.rules.context import Context

Kind = Literal["polarity", "number", "day", "name", "antonym", "role", "condition", "time", "clause", "word"]


class Severity(Flag):
    CONTRADICTION = auto()  # the sentences are incompatible
    DIFFERENCE = auto()  # the sentences are compatible, but not equivalent
    DOUBT = auto()  # the sentences may be equivalent


class Scope(Flag):
    """What `left` and `right` are. Rules for TEXTS and HYPOTHESES are symmetric."""

    TEXTS = auto()  # two texts to merge
    HYPOTHESES = auto()  # the top two hypotheses of an N-best list
    CANDIDATE = auto()  # the top hypothesis, and a reply to list
    REPLY = auto()  # the top hypothesis, and a reply to mark `sure`


@dataclass(slots=True)
class Rule:
    kind: Kind
    severity: Severity
    scopes: Scope
    check: Callable[[SentenceAnalysis, SentenceAnalysis, Context], bool]
    reason: str = ""  # for `Comparison.reason`, so only in Scope.TEXTS
    needs_all_variants: bool = False  # the mismatch must also hold for each of `context.get_variants()`

    @property
    def name(self) -> str:
        return self.check.__name__


_CONTRADICTION, _DIFFERENCE, _DOUBT = Severity
_TEXTS, _HYPOTHESES, _CANDIDATE, _REPLY = Scope
_ALL_SCOPES, _ALL_SEVERITIES, _EMPTY_CONTEXT = ~Scope(0), ~Severity(0), Context()
_NEGATED, _ROLES = "one denies what the other says", "they differ in who does what"
_NUMBERS, _DAYS = "they give different numbers or times", "they name different days"
_WORDS = "they differ in a word, and the two words are not known to mean the same"

# The first match gives the reason. A contradiction for _ALL_SCOPES also needs a key in `contradiction_keys`.
RULES = (
    Rule("polarity", _CONTRADICTION, _ALL_SCOPES, hard.has_negated_word, _NEGATED),
    Rule("polarity", _CONTRADICTION, _ALL_SCOPES, hard.has_negated_until, _NEGATED),
    Rule("polarity", _CONTRADICTION, _ALL_SCOPES, hard.has_opposite_answer, "one says yes and the other no"),
    Rule("antonym", _CONTRADICTION, _ALL_SCOPES, lexical.differs_only_in_antonym, "they say opposite things"),
    Rule("number", _CONTRADICTION, _ALL_SCOPES, hard.has_conflicting_number, _NUMBERS),
    Rule("day", _CONTRADICTION, _ALL_SCOPES, hard.has_conflicting_day, _DAYS),
    Rule("day", _CONTRADICTION, _ALL_SCOPES, hard.has_conflicting_day_part, "they name different times of day"),
    Rule("day", _DIFFERENCE, _TEXTS | _REPLY, hard.has_one_sided_day, "only one names that day"),
    Rule("number", _DIFFERENCE, _TEXTS, hard.has_one_sided_number, "only one has that number, time or unit"),
    Rule("number", _DIFFERENCE, _REPLY, hard.has_unassignable_number),
    Rule("name", _DIFFERENCE, _TEXTS, hard.has_one_sided_name_slot, "only one has a name or a place"),
    Rule("role", _DIFFERENCE, _CANDIDATE, roles.is_mirrored_reply),
    Rule("name", _DIFFERENCE, _TEXTS, hard.has_one_sided_name, "they name different people or places"),
    Rule("polarity", _DIFFERENCE, _TEXTS, hard.has_reversing_word, _NEGATED),
    Rule("polarity", _DIFFERENCE, _TEXTS, hard.has_extra_negation, _NEGATED),
    Rule("polarity", _DIFFERENCE, _TEXTS, hard.has_extra_idiomatic_negation, _NEGATED),
    Rule("polarity", _DIFFERENCE, _HYPOTHESES | _REPLY, hard.differs_only_in_not),
    Rule("number", _DIFFERENCE, _TEXTS, hard.has_one_sided_ordinal, "only one has that number"),
    Rule("condition", _DIFFERENCE, _TEXTS, grammar.has_one_sided_unless, "they set different conditions"),
    Rule("day", _DIFFERENCE, _TEXTS, hard.has_different_day_modifier, _DAYS),
    Rule("number", _DIFFERENCE, _TEXTS, hard.has_swapped_numbers, _NUMBERS),
    Rule("role", _DIFFERENCE, _TEXTS, roles.has_swapped_arguments, _ROLES),
    Rule("role", _DIFFERENCE, _TEXTS, roles.has_different_voice, _ROLES),
    Rule("role", _DOUBT, _TEXTS, roles.has_reversed_transfer, _ROLES),
    Rule("time", _DOUBT, _TEXTS, grammar.has_different_time_preposition, "they place the time differently"),
    Rule("word", _DOUBT, _TEXTS, lexical.has_substituted_word, _WORDS),
    Rule("word", _DOUBT, _TEXTS, lexical.has_substituted_phrase, _WORDS),
    Rule("clause", _DOUBT, _REPLY, grammar.is_truncated),
    Rule("polarity", _DOUBT, _HYPOTHESES, hard.has_one_sided_no),
    Rule("polarity", _DOUBT, _HYPOTHESES | _REPLY, hard.has_one_sided_negation, needs_all_variants=True),
)


def select_rules(scope: Scope, severities: Severity = _ALL_SEVERITIES, *kinds: Kind) -> tuple[Rule, ...]:
    """Return the rules for `scope` that have one of `severities` and, if any are given, one of `kinds`."""
    in_scope = [rule for rule in RULES if scope in rule.scopes and rule.severity in severities]
    return tuple(rule for rule in in_scope if not kinds or rule.kind in kinds)


def find_mismatches(
    left: SentenceAnalysis, right: SentenceAnalysis, rules: Iterable[Rule], context: Context = _EMPTY_CONTEXT
) -> Iterator[Rule]:
    """Yield each of `rules` that detects a mismatch between `left` and `right`. Evaluation is lazy."""
    for rule in rules:
        if rule.check(left, right, context) and (
            not rule.needs_all_variants or all(rule.check(left, other, context) for other in context.get_variants())
        ):
            yield rule


_CONTRADICTION_RULES = select_rules(_ALL_SCOPES, _CONTRADICTION)


def find_contradiction(left: SentenceAnalysis, right: SentenceAnalysis) -> Rule | None:
    """Return the first rule by which `left` and `right` contradict each other, or None."""
    return next(find_mismatches(left, right, _CONTRADICTION_RULES), None)
