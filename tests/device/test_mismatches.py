import pytest
from hypothesis import given
from hypothesis import strategies as st

from dashreply.semantics.analysis import SentenceAnalysis
from dashreply.semantics.mismatches import RULES, Scope, Severity, find_mismatches, select_rules
from dashreply.semantics.rules import hard
from dashreply.semantics.rules.context import Context
from dashreply.text.tokeniser import tokenise

RULES_BY_NAME = {rule.name: rule for rule in RULES}
# For each rule: a left sentence, a right sentence that mismatches, and a right sentence that does not.
EXAMPLES = {
    "has_negated_word": ("i can come", "i can't come", "i can't wait to come"),
    "has_negated_until": ("home until six", "not home until six", "i'm home until six"),
    "has_opposite_answer": ("yes please", "no thanks", "yeah"),
    "differs_only_in_antonym": ("lock the door", "unlock the door", "unlock the car"),
    "has_conflicting_number": ("in 2 hours", "in 3 hours", "in 120 minutes"),
    "has_conflicting_day": ("see you monday", "see you friday", "see you"),
    "has_conflicting_day_part": ("in the morning", "in the evening", "later"),
    "has_one_sided_day": ("see you", "see you monday", "see you today"),
    "has_one_sided_number": ("in 5 minutes", "in some minutes", "five minutes"),
    "has_unassignable_number": ("in 5 minutes", "soon", "in <d> minutes"),
    "has_one_sided_name_slot": ("call <name>", "call me", "ring <name>"),
    "is_mirrored_reply": ("stop texting me", "text me", "call me"),
    "has_one_sided_name": ("tell sam", "tell tom", "let sam know"),
    "has_reversing_word": ("i drive", "i rarely drive", "i often drive"),
    "has_extra_negation": ("i am ready", "i am not ready yet", "i am not late"),
    "has_extra_idiomatic_negation": ("i can wait", "i can't wait", "i will wait"),
    "differs_only_in_not": ("i can wait", "i can't wait", "i can't stay"),
    "has_one_sided_ordinal": ("on the 3rd", "on the 23rd", "by the 3rd"),
    "has_one_sided_unless": ("come if it rains", "come unless it rains", "come when it rains"),
    "has_different_day_modifier": ("next monday", "this monday", "on next monday"),
    "has_swapped_numbers": ("2 adults and 3 children", "3 adults and 2 children", "3 children and 2 adults"),
    "has_reversed_transfer": ("i got your call", "i called you", "you called me"),
    "has_swapped_arguments": ("sam owes tom", "tom owes sam", "sam still owes tom"),
    "has_different_voice": ("sam paid tom", "sam was paid by tom", "tom was paid by sam"),
    "has_different_time_preposition": ("before 6", "after 6", "by 6"),
    "has_substituted_word": ("the oak tree", "the elm tree", "the oak trees"),
    "has_substituted_phrase": ("by the oak tree", "at an elm tree", "at an oak tree"),
    "is_truncated": ("sounds good but", "sounds good", "good but late"),
    "has_one_sided_no": ("no i'm coming", "i'm coming", "no"),
    "has_one_sided_negation": ("i'm busy", "i'm not free", "i'm occupied"),
}
WORDS = "I you me Sam not can will call late early until , ? 5 six Monday tonight by no yes <d> <name> paid was unless"
TEXTS = st.lists(st.sampled_from(WORDS.split()), max_size=8).map(" ".join)


def analyse_text(text):
    return SentenceAnalysis(tokenise(text))


def find_rule_names(left_text, right_text, rules, **fields):
    left, right = analyse_text(left_text), analyse_text(right_text)
    names = tuple([stem for stem in one.content if stem in ("sam", "tom")] for one in (left, right))
    unmatched = [*left.content.keys() - right.content], [*right.content.keys() - left.content]
    return [rule.name for rule in find_mismatches(left, right, rules, Context(names, unmatched, unmatched, **fields))]


@pytest.mark.parametrize("name", RULES_BY_NAME)
def test_rule_detects_its_mismatch_and_accepts_a_similar_pair(name):
    left, mismatching, matching = EXAMPLES[name]
    assert find_rule_names(left, mismatching, [RULES_BY_NAME[name]]) == [name]
    assert find_rule_names(left, matching, [RULES_BY_NAME[name]]) == []


def test_rule_table_is_consistent():
    assert len(RULES_BY_NAME) == len(RULES)
    for rule in RULES:
        assert bool(rule.reason) == (Scope.TEXTS in rule.scopes), rule.name
        assert (rule.check.__module__ == hard.__name__) == (rule.kind in ("polarity", "number", "day", "name"))


def test_rules_are_selected_by_scope_severity_and_kind():
    rules = select_rules(Scope.REPLY, Severity.CONTRADICTION, "day")
    assert [rule.name for rule in rules] == ["has_conflicting_day", "has_conflicting_day_part"]


@given(TEXTS, TEXTS)
def test_contradictions_and_differences_between_texts_are_symmetric(left, right):
    rules = select_rules(Scope.TEXTS, Severity.CONTRADICTION | Severity.DIFFERENCE)
    assert find_rule_names(left, right, rules) == find_rule_names(right, left, rules)


def test_matching_variant_clears_a_variant_dependent_rule():
    rules, variants = [RULES_BY_NAME["has_one_sided_negation"]], [analyse_text("i'm tied up")]
    assert find_rule_names("i'm busy", "i'm not free", rules, get_variants=lambda: variants) == []


def test_single_rule_can_be_disabled_for_measurement(built_in_engine, monkeypatch):
    pair = "See you Monday.", "See you Friday."
    assert built_in_engine.compare(*pair).reason == "not merged: they name different days"
    monkeypatch.setattr(RULES_BY_NAME["has_conflicting_day"], "check", lambda *_: False)
    assert built_in_engine.compare(*pair).reason == "not merged: only one names that day"
