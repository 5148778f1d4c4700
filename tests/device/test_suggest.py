import re
from random import Random

import pytest

from dashreply.text.tokeniser import tokenise
from dashreply_training.datasets.slot_values import fill_template


def test_noisy_nbest_list_fills_number_slot(built_in_engine):
    result = built_in_engine.suggest(["be there in tin minutes", "be there in ten minutes"])
    assert result.suggestions[0].slots == ("10",)
    assert "10 minutes" in result.suggestions[0].text


def test_suggestions_have_distinct_groups(built_in_engine):
    suggestions = built_in_engine.suggest("i'm stock in traffic", n=10, min_confidence=0).suggestions
    assert len({(suggestion.group, suggestion.slots) for suggestion in suggestions}) == len(suggestions) > 3


def test_rerank_accepts_unknown_candidates(built_in_engine):
    best = built_in_engine.rerank(
        "the yacht is in the harbor", ["Call me.", "The yacht's in the harbour."]
    ).suggestions[0]
    assert (best.template, best.id, best.group) == ("The yacht's in the harbour.", None, None)


def sample_templates(engine, count, predicate=lambda text: True):
    """Return up to `count` (template, group id) pairs whose template satisfies `predicate`."""
    catalogue = engine._models.catalogue
    rows = [
        index
        for index, template_index in enumerate(catalogue.template_indices)
        if index == template_index and predicate(catalogue.texts[index])
    ]
    return [
        (catalogue.texts[index], catalogue.get_ids(index)[1]) for index in Random(0).sample(rows, min(count, len(rows)))
    ]


@pytest.mark.parametrize("pattern", [r"^[^<]*$", r"^(?!.*<[np]).*<", r"<[np]"], ids=["plain", "numbers", "names"])
def test_exact_match_ranks_its_group_first(built_in_engine, pattern):
    """A filled template may be another, word for word, as "I'm at <place>." is "I'm at work."."""
    templates, failures = sample_templates(built_in_engine, 300, re.compile(pattern).search), []
    for template, group in templates:
        transcript, values = fill_template(template, Random(template))
        best = built_in_engine.suggest(transcript, min_confidence=0).suggestions[0]
        is_own_group = best.group == group and sorted(map(str.lower, map(str, best.slots))) == sorted(
            map(str.lower, values)
        )
        if not is_own_group and tokenise(best.prompt).words != tokenise(transcript).words:
            failures.append((template, transcript, best.prompt))
    assert len(failures) <= (0.01 * len(templates) if pattern == "<[np]" else 0), failures


NEGATED = {"I can't ": "I can ", "I won't ": "I will ", "I'm not ": "I'm ", "Don't ": "", "It's not ": "It's "}


@pytest.mark.parametrize(("negative", "positive"), NEGATED.items())
def test_opposite_polarity_is_never_sure(built_in_engine, negative, positive):
    for template, group in sample_templates(
        built_in_engine, 40, lambda text: re.fullmatch(rf"{negative}[\w ]+\.", text)
    ):
        opposite = positive + template.removeprefix(negative)
        result = built_in_engine.suggest(opposite)
        assert result.status != "sure" or result.suggestions[0].group != group, opposite
        assert built_in_engine.suggest([template, opposite], min_confidence=0).status == "choose", opposite


@pytest.mark.parametrize(
    ("pattern", "other"),
    [(r"\b(?:tomorrow|(?:Mon|Tues|Fri|Satur|Sun)day)\b", "Wednesday"), (r"\b(?:\d+|two|five|ten)\b", "eleven")],
)
def test_a_template_is_never_sure_for_another_day_or_number(built_in_engine, pattern, other):
    templates = sample_templates(built_in_engine, 100, lambda text: "<" not in text and re.search(pattern, text))
    assert templates
    for template, _ in templates:
        result = built_in_engine.suggest(transcript := re.sub(pattern, other, template))
        assert result.status != "sure" or not re.search(pattern, result.suggestions[0].text), transcript


@pytest.mark.parametrize(
    "hypotheses",
    [
        ["i can make it", "i can't make it"],
        ["i can't talk right now", "i can talk right now"],
        ["i'm not ready", "i'm ready"],
        ["i'm hungry", "i'm not hungry"],
    ],
)
def test_both_polarities_are_listed(built_in_engine, hypotheses):
    groups = [
        suggestion.group
        for suggestion in built_in_engine.suggest([(hypotheses[0], 0), (hypotheses[1], -50)]).suggestions
    ]
    assert all(built_in_engine.suggest(text).suggestions[0].group in groups for text in hypotheses)


def test_place_slot_template_outranks_templates_with_literal_place(built_in_engine):
    assert built_in_engine.suggest("I've gone past the office.").suggestions[0].slots == ("the office",)


@pytest.mark.parametrize("hypotheses", ["陡掺晃鞍陡掺晃鞍", "午晶表セィゲエ", "я уже еду"])
def test_speech_in_another_script_matches_nothing(built_in_engine, hypotheses):
    assert built_in_engine.suggest(hypotheses).status == "no_match"
