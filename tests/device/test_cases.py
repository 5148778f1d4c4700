"""Difficult classes of input, on a small exported catalogue. ` / ` separates hypotheses."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dashreply import InputError
from dashreply.text.tokeniser import SLOT

MINUTES, TIME, WITH, MEET = (
    "I'll be there in <d> minutes.",
    "See you at <time>.",
    "I'm with <name>.",
    "Meet me at <place>.",
)
TEMPLATES = [
    *(MINUTES, TIME, WITH, MEET),
    *("I can make it.", "I can't make it.", "I can come.", "I can't come.", "I'm coming.", "I'm not coming."),
    *(
        "Call me.",
        "I'll call you.",
        "Call me later.",
        "I'll call you back.",
        "I'll call you at <time>.",
        "Call <name>.",
    ),
    *("Are you home?", "I'm home.", "No one is home.", "That's okay.", "No problem.", "Sounds good.", "Thank you."),
    *("On my way.", "Almost there.", "Running <d> minutes late.", "The code is <d>.", "I have to cancel."),
    *("See you on Monday.", "See you on Friday.", "Table for 2 at <time>.", "I can't make that time."),
    *("Take exit <d>, then drive <d> miles.", "Meet <name> at <place> at <time>.", "Tell <name> to call <name>."),
]


@pytest.fixture(scope="module")
def engine(make_engine):
    return make_engine(TEMPLATES)


def get_texts(result):
    return [suggestion.text for suggestion in result.suggestions]


def build_cases(table):
    return [
        pytest.param(hypotheses.split(" / "), expected, id=hypotheses)
        for expected, inputs in table.items()
        for hypotheses in inputs.split("; ")
    ]


@pytest.mark.parametrize(
    ("hypotheses", "text"),
    build_cases(
        {
            "I'll be there in 12 minutes.": "be there in twelve minutes / be there in twelve two minutes",
            "I'll be there in 20 minutes.": "uh i'll be there in um maybe twenty minutes",
            "I'll be there in 30 minutes.": "there in half an hour; there in 1/2 an hour",
            "I'll be there in 1 minute.": "there in one minute",
            "I'll be there in 5 to 10 minutes.": "there in five to ten minutes; be there in five ten minutes",
            "No problem.": "no problem",
            "I'm coming.": "no, I'm coming; no i'm coming",
            "Call me.": "call me",
            "I'll call you.": "I'll call you",
            "Are you home?": "are you home",
            "I'm home.": "I'm home; im home",
            "I'll call you back.": "I’ll call you back; ill call you back",
            "Running 10 minutes late.": "Running, TEN minutes late.",
            "On my way.": "On my way—; your reply on my way; reply with on my way",
            "Call me later.": "the call me later",
            "Almost there.": "Almost there (engine revving); [NOISE] almost there",
            "See you at 5:30.": "see you at five thirty; see you at 530; see you at half past five",
            "See you at 9:55.": "see you at five to ten",
            "Take exit 12, then drive 3 miles.": "take exit twelve then drive three miles",
            "No one is home.": "no one is home",
            "The code is 0471.": "the code is oh four seven one",
            "Meet me at Costco.": "Meet me at Costco.",
            "Meet me at Home Depot.": "Meet me at Home Depot.",
            "Meet John at the park at 6:00.": "meet john at the park at six",
            "Tell John to call Mary.": "tell john to call mary",
            "I'm with Will.": "i'm with will",
            "I'm with Mary Jane Watson.": "i'm with mary jane watson",
            "I'm with Mary.": "i'm with mary at the moment; I'M WITH MARY; i'm with mary right now",
            "I can't make that time.": "i can't make that time",
        }
    ),
)
def test_first_suggestion_has_expected_text(engine, hypotheses, text):
    assert get_texts(engine.suggest(hypotheses))[0] == text


def test_place_ends_before_a_time_expression_that_the_dictation_keeps(engine):
    result = engine.suggest("Meet me at Costco this evening.", min_confidence=0)
    assert (get_texts(result)[0], result.offers[0]) == ("Meet me at Costco.", "Meet me at Costco this evening.")


@pytest.mark.parametrize(
    ("hypotheses", "text"),
    build_cases(
        {
            "See you at 5:00.": "see you at four no wait five; see you at four, no, five;"
            " see you at four actually five; see you at three no four sorry five",
            "I'll be there in 20 minutes.": "be there in ten sorry twenty minutes; be there in ten minutes no twenty;"
            " be there in ten minutes make that twenty minutes",
            "Running 20 minutes late.": "running ten minutes late no wait twenty",
            "I can't come.": "i can come sorry i mean i can't",
            "I can come.": "i can't come no wait i can",
            "I'm with Mary.": "i'm with john no wait mary",
            "I'll call you.": "call me no wait i'll call you",
            "See you on Friday.": "see you on monday sorry friday",
            "I'll be there in 10 minutes.": "be there in tin minutes; be there in tend minutes",
            "I'll be there in 4 minutes.": "be there in for minutes",
            "See you at 8:00.": "see you at ate",
            "See you at 4:30.": "see you at for thirty",
            "See you at 9:15.": "see you at quarter past night",
            "See you at 7:05.": "see you at seven or five",
            "See you at 7:00 pm.": "see you at seven p them; see you at 7 ppm",
        }
    ),
)
def test_a_corrected_or_repaired_reply_is_first_but_never_sure(engine, hypotheses, text):
    result = engine.suggest(hypotheses)
    assert (result.status, get_texts(result)[0]) == ("choose", text)


@pytest.mark.parametrize("scores", [(None, None), (0.0, -900.0)])
@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    "alternatives",
    [
        {"i can make it": "I can make it.", "i can't make it": "I can't make it."},
        {"i'm coming": "I'm coming.", "i'm not coming": "I'm not coming."},
        {
            "be there in fifteen minutes": "I'll be there in 15 minutes.",
            "be there in fifty minutes": "I'll be there in 50 minutes.",
        },
        {"see you at five": "See you at 5:00.", "see you at nine": "See you at 9:00."},
        {"i'm with john": "I'm with John.", "i'm with joan": "I'm with Joan."},
        {"see you on monday": "See you on Monday.", "see you on friday": "See you on Friday."},
    ],
)
def test_both_alternatives_are_listed_when_top_hypotheses_disagree(engine, alternatives, order, scores):
    result = engine.suggest([*zip([*alternatives][::order], scores)], n=2)
    assert result.status == "choose"
    assert set(get_texts(result)) == set(alternatives.values())


@pytest.mark.parametrize(
    ("hypotheses", "template"),
    build_cases(
        {
            "That's okay.": "that's not okay; that isn't okay; that's never okay; that's not okay / that's not a key",
            "I'm not coming.": "no, I'm coming; i'm coming",
            WITH: "i'm not with john",
            MINUTES: "i won't be there in ten minutes",
            "See you on Monday.": "see you on tuesday",
            "Table for 2 at <time>.": "table for three at six",
        }
    ),
)
def test_no_reply_contradicts_transcript(engine, hypotheses, template):
    assert template not in [s.template for s in engine.suggest(hypotheses, n=20, min_confidence=0).suggestions]


@pytest.mark.parametrize(
    "hypotheses",
    [
        "i'll call you at six oh never mind",
        "i'll call you at six actually don't send that",
        "call me later cancel",
        "Sounds good. " * 30,
        "Okay. " + "Sounds good. " * 30,
        "I'll be there in ten minutes if the bridge is open",
        "I'll be there in ten minutes unless it rains",
        "I'll be there in ten minutes and bring the dog",
        "my sister lands in ten minutes",
        "he'll be there in ten minutes",
        "john will be there in ten minutes",
        "will you be there in ten minutes",
        "be there in two hours or ten minutes",
        "you're home",
        "i'm with john if he comes",
        "table for six at two",
        ["", "on my way"],
        ["be there in ten minutes", "be there in minutes"],
    ],
)
def test_mismatching_transcript_is_not_sure(engine, hypotheses):
    assert engine.suggest(hypotheses, min_confidence=0).status in ("choose", "no_match")


@pytest.mark.parametrize("hypotheses", ["i have to cancel", "no problem", "be there in ten minutes", "i'm with shawn"])
def test_matching_transcript_is_sure(engine, hypotheses):
    assert engine.suggest(hypotheses).status == "sure"


@pytest.mark.parametrize(
    ("hypotheses", "allowed"),
    [
        ("be there in minutes", [None]),
        ("be there in a few minutes", [None]),
        ("be there in <d> minutes", [None]),
        ("be there at ten", [None]),
        ("be there in two hours", ["120"]),
        ("five ten minutes", ["5 to 10"]),
    ],
)
def test_number_values_come_from_hypotheses(engine, hypotheses, allowed):
    (suggestion,) = engine.rerank(hypotheses, [MINUTES], min_confidence=0).suggestions
    assert list(suggestion.slots) == allowed


@pytest.mark.parametrize("hypotheses", ["on my way", "call me later", "i'm with nobody", "see you at five", "i'm home"])
def test_low_ranked_suggestions_have_no_spurious_name(engine, hypotheses):
    suggestions = engine.rerank(hypotheses, ["Call <name>.", WITH], min_confidence=0).suggestions
    assert {suggestion.slots for suggestion in suggestions} == {(None,)}


def test_empty_slot_produces_prompt(engine):
    result = engine.suggest("i'll be there in minutes")
    best = result.suggestions[0]
    assert (result.status, best.text, best.prompt) == ("incomplete", None, "I'll be there in how many minutes?")


def test_out_of_scope_speech_returns_no_match(engine):
    result = engine.suggest(hypotheses := "the vet says the dog swallowed a sock")
    assert (result.status, result.heard, result.suggestions) == ("no_match", hypotheses, ())
    assert engine.suggest(hypotheses, min_confidence=0).status == "choose"


@pytest.mark.parametrize("hypotheses", [[], [None, None], "", " ", "[BLANK_AUDIO]", "(wind)", "um", "...", [("", 0.0)]])
def test_empty_input_returns_no_speech(engine, hypotheses):
    for result in (
        engine.suggest(hypotheses),
        engine.rerank(hypotheses, [MINUTES]),
        engine.complete(MINUTES, [None], hypotheses),
    ):
        assert (result.status, result.suggestions) == ("no_speech", ())


def test_no_speech_probability_sets_status(engine):
    assert engine.suggest("Thank you.", no_speech_probability=0.9).status == "no_speech"
    assert get_texts(engine.suggest("Thank you.", no_speech_probability=0.01))[0] == "Thank you."


def test_scores_are_invariant_to_offset_and_scale(engine):
    hypotheses, scores = ["call me later", "call me late", "i'll call you"], [812.0, 809.5, 803.0]
    result = engine.suggest([*zip(hypotheses, scores)])
    assert engine.suggest([(text, score + 500) for text, score in zip(hypotheses, scores)]) == result
    assert engine.suggest([{"text": text, "score": score * 50} for text, score in zip(hypotheses, scores)]) == result
    assert engine.suggest([(text, math.nan) for text in hypotheses]) == engine.suggest(hypotheses)


@pytest.mark.parametrize(
    ("hypotheses", "contacts", "status", "names"),
    [
        ("shawn", ["Sean", "Priya"], "sure", ["Sean"]),
        ("shawn", ["Sean", "Shaun"], "choose", ["Sean", "Shaun"]),
        ("shawn", ["Sean Murphy"], "sure", ["Sean"]),
        ("shawn murphy", ["Sean Murphy", "Sean Kelly"], "sure", ["Sean Murphy"]),
        ("nana", ["Nana 🌻", "❤️", ""], "sure", ["Nana"]),
        ("oliver", ["❤️", "", "<name>"], "sure", ["Oliver"]),
        ("oliver", ["Sean"], "sure", ["Oliver"]),
        ("john", ["Joan"], "choose", ["Joan", "John"]),
    ],
)
def test_names_are_matched_to_contacts(engine, hypotheses, contacts, status, names):
    result = engine.with_names(contacts=contacts).suggest(f"i'm with {hypotheses}")
    assert (result.status, [s.slots[0] for s in result.suggestions if s.template == WITH]) == (status, names)


def test_gazetteers_are_per_engine_and_per_slot_type(engine):
    named = engine.with_names(contacts=["Sean"], places=["Costco"])
    assert get_texts(named.suggest("meet me at cost go"))[0] == "Meet me at Costco."
    assert get_texts(named.suggest(["i'm with shot", "i'm with shock", "i'm with shawn"]))[0] == "I'm with Sean."
    assert get_texts(engine.suggest("i'm with shawn"))[0] == "I'm with Shawn."


@pytest.mark.parametrize(
    ("template", "hypotheses", "status", "value"),
    [
        (MINUTES, "twenty", "sure", "20"),
        (MINUTES, "um, about half an hour", "sure", "30"),
        (MINUTES, "one", "sure", "1"),
        (MINUTES, "no, twenty", "sure", "20"),
        (MINUTES, "for", "choose", "4"),
        (MINUTES, "ten no twenty", "choose", "20"),
        (MINUTES, ["fifteen", "fifty"], "choose", "15"),
        ("The code is <d>.", "five five five", "sure", "555"),
        (TIME, "quarter to nine", "sure", "8:45"),
        (TIME, "seven p m", "sure", "7:00 pm"),
        (TIME, "noon", "sure", "12:00 pm"),
        (WITH, "it's mary", "sure", "Mary"),
        (WITH, "will", "sure", "Will"),
        (WITH, "with my sister", "sure", "my sister"),
        (MEET, "at the train station please", "sure", "the train station"),
        (MEET, "home", "sure", "home"),
        (MEET, "the bus stop", "sure", "the bus stop"),
        (MEET, "Second Street", "sure", "Second Street"),
    ],
)
def test_complete_fills_the_slot(engine, template, hypotheses, status, value):
    result = engine.complete(template, [None], hypotheses)
    assert (result.status, result.suggestions[0].slots) == (status, (value,))


DIALOGUE = """cancel; yes; no; okay; never mind; say that again; what; go ahead; that's right; the second one;
the first one; the last one; i don't know; not ten; not john; wait; one moment; hang on a second; one more time; stop;
none of them; send it; forget it; sorry; neither; no thanks; i will; cancel the message; help"""


@pytest.mark.parametrize("template", [MINUTES, TIME, WITH, MEET])
@pytest.mark.parametrize("hypotheses", DIALOGUE.replace("\n", " ").split("; "))
def test_complete_ignores_dialogue_acts(engine, template, hypotheses):
    result = engine.complete(template, [None], hypotheses)
    assert (result.status, result.suggestions[0].slots, result.suggestions[0].text) == ("incomplete", (None,), None)


def test_complete_fills_one_slot_a_turn(engine):
    template = "Meet <name> at <place> at <time>."
    first = engine.complete(template, ["Ana", None, None], "the park")
    assert (first.status, first.suggestions[0].slots) == ("incomplete", ("Ana", "the park", None))
    best = engine.complete(template, first.suggestions[0].slots, "six").suggestions[0]
    assert (best.text, best.group) == ("Meet Ana at the park at 6:00.", f"g{TEMPLATES.index(template)}")


def test_rerank_uses_only_its_candidates_and_does_not_penalise_unknown_ones(engine):
    stranger = "The ferry docks in <d> minutes."
    suggestions = engine.rerank("the ferry docks in ten minutes", [MINUTES, stranger], min_confidence=0).suggestions
    assert [(s.template, s.id is None, s.group is None) for s in suggestions] == [
        (stranger, True, True),
        (MINUTES, False, False),
    ]
    assert suggestions[0].text == "The ferry docks in 10 minutes."


@pytest.mark.parametrize("candidates", [[], [""], ["👍", "..."]])
def test_rerank_without_usable_candidates_returns_no_match(engine, candidates):
    assert engine.rerank("call me", candidates).status == "no_match"


def test_a_literal_and_a_filled_template_are_not_listed_twice(make_engine):
    engine = make_engine([MINUTES, "I'll be there in 5 minutes.", "Call me."])
    assert get_texts(engine.suggest("i'll be there in five minutes")).count("I'll be there in 5 minutes.") == 1


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda e: e.suggest(["a"] * 1001), "1,000"),
        (lambda e: e.suggest("a" * 1001), "1,000"),
        (lambda e: e.suggest(None), "list"),
        (lambda e: e.suggest(b"call me"), "list"),
        (lambda e: e.suggest([5]), "string"),
        (lambda e: e.suggest([("a", "high")]), "score"),
        (lambda e: e.suggest([{"score": 1}]), "text"),
        (lambda e: e.suggest("\ud800"), "Unicode"),
        (lambda e: e.suggest("a", n=21), "20"),
        (lambda e: e.suggest("a", n=0), "20"),
        (lambda e: e.suggest("a", n=True), "20"),
        (lambda e: e.suggest("a", min_confidence=math.nan), "0 to 1"),
        (lambda e: e.suggest("a", min_confidence=10**400), "0 to 1"),
        (lambda e: e.suggest("a", no_speech_probability="high"), "0 to 1"),
        (lambda e: e.rerank("a", ["b"] * 201), "200"),
        (lambda e: e.rerank("a", ["b" * 1000] * 41), "40,000"),
        (lambda e: e.rerank("a", "Call me."), "list"),
        (lambda e: e.rerank("a", ["Call <who>."]), "unknown slot <who>"),
        (lambda e: e.rerank("a", ["Call <first name>."]), "unknown slot"),
        (lambda e: e.collapse(["b"] * 201), "200"),
        (lambda e: e.complete(MINUTES, [], "ten"), "1 slots"),
        (lambda e: e.complete(MINUTES, [10], "ten"), "string"),
        (lambda e: e.complete(MINUTES, ["<d>"], "ten"), "None"),
        (lambda e: e.with_names(contacts=["a"] * 10_001), "10,000"),
        (lambda e: e.with_names(places=["a" * 101]), "100"),
        (lambda e: e.with_names(contacts="Sean"), "list"),
    ],
)
def test_bad_input_is_refused_in_one_line(engine, call, message):
    with pytest.raises(InputError, match=message) as error:
        call(engine)
    assert "\n" not in str(error.value)


def test_only_the_hypotheses_that_are_used_are_checked_for_length(engine):
    hypotheses = [f"be there in {n} minutes" for n in range(1, 1000)]
    assert engine.suggest([*hypotheses, "a" * 5000]).suggestions[0].slots == ("1",)


VOCABULARY = sorted({word for text in TEMPLATES for word in text.split()})
AWKWARD = "no wait; i mean; not; if; p; half past; one; to; for; 5; oh; never mind; 's; will; the; <d>; ＜name＞; (; 🌻"
SPEECH = st.lists(
    st.sampled_from(VOCABULARY) | st.sampled_from(AWKWARD.split("; ")) | st.text(max_size=4), max_size=40
).map(" ".join)


@given(st.lists(SPEECH, max_size=4), st.lists(st.text(max_size=8), max_size=3), st.integers(1, 5))
def test_result_invariants_hold_for_any_hypotheses(engine, hypotheses, names, n):
    named = engine.with_names(names, names)
    for result in (
        named.suggest(hypotheses, n, min_confidence=0),
        named.rerank(
            hypotheses, [MEET, "Ask <name> for $<d>.", *(name.replace("<", "") for name in names)], n, min_confidence=0
        ),
        *(named.complete(template, [None], hypotheses) for template in (MINUTES, WITH, MEET)),
    ):
        assert bool(result.suggestions) == (result.status not in ("no_speech", "no_match"))
        assert len({(s.template, s.slots) for s in result.suggestions}) == len(result.suggestions) <= max(n, 3)
        for s in result.suggestions:
            assert len(s.slots) == len(SLOT.findall(s.template))
            assert s.text == (None if None in s.slots else s.prompt)
            assert "" not in s.slots
            assert not SLOT.search(s.prompt)
            assert 0 <= s.confidence <= 1
        assert result.status != "sure" or result.suggestions[0].text


@given(st.lists(SPEECH, min_size=1, max_size=2), st.floats(0, 1))
def test_min_confidence_affects_only_no_match_threshold(engine, hypotheses, threshold):
    result = engine.suggest(hypotheses, min_confidence=threshold)
    unfiltered = engine.suggest(hypotheses, min_confidence=0)
    if result.suggestions:
        assert (result.status, result.suggestions[0]) == (unfiltered.status, unfiltered.suggestions[0])
