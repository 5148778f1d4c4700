"""What is read out: verified replies, two-part replies and the dictation."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dashreply.ranking.offers import Option, choose_offers
from dashreply_export.catalogue.entries import Entry

TEMPLATES = [
    "I'm on my way.",
    "Put the kettle on.",
    "Sorry I'm late.",
    "Happy birthday!",
    "Sounds good.",
    "I'll be there in <d> minutes.",
    "I'm with <name>.",
    "I can make it.",
    "I can't make it.",
    "Do you need anything?",
    "I'll buy wine.",
    "The signal's bad here.",
    "Your parcel has been delivered.",
    "I've had an accident.",
    "Meet me at the north entrance.",
]


@pytest.fixture(scope="module")
def engine(make_engine):
    return make_engine(TEMPLATES)


@pytest.mark.parametrize(
    ("transcript", "expected"),
    [
        ("i'll bring the wine", "I'll bring the wine."),
        ("The signal's great here.", "The signal's great here."),
        ("your parcel will be delivered", "Your parcel will be delivered."),
        ("another driver has had an accident", "Another driver has had an accident."),
        ("meet me at the north entrance of the hospital", "Meet me at the north entrance of the hospital."),
        ("i'm on my way and the dog has been sick", "I'm on my way and the dog has been sick."),
        ("the heron is back", "The heron is back."),
    ],
)
def test_a_message_outside_the_catalogue_is_dictated(engine, transcript, expected):
    result = engine.suggest(transcript)
    assert result.status != "sure"
    assert result.offers[0] == result.dictation == expected


@pytest.mark.parametrize(
    ("transcript", "candidate"),
    [
        ("i neglected to deliver the package", "The package was delivered."),
        ("give up texting me", "Text me."),
        ("i doubt i can make it", "I can make it."),
        ("i'll call you the day after tomorrow", "I'll call you tomorrow."),
        ("je ne peux pas venir", "Je peux venir."),
        ("ich kann heute nicht kommen", "Ich kann heute kommen."),
    ],
)
def test_rerank_does_not_offer_a_changed_message_first(built_in_engine, transcript, candidate):
    result = built_in_engine.rerank(transcript, [candidate, "Good night."])
    assert result.status != "sure"
    assert result.offers[0] == result.dictation
    assert not built_in_engine.compare(transcript, candidate).paraphrase


def test_another_language_is_sure_of_the_same_words(built_in_engine):
    assert built_in_engine.rerank("je peux venir", ["Je peux venir.", "Bonne nuit."]).status == "sure"


def test_a_long_reply_is_sure_only_word_for_word(make_engine):
    text = (
        "We make many drinks here, and if you look at the menu beside the door you will see coffee, tea, juice, milk "
    )
    text += "and plenty of other things that we can bring to your table "
    engine = make_engine([text + "inside.", "Hello."])
    assert engine.suggest(text + "inside.").status == "sure"
    assert engine.suggest(text + "quickly.").status != "sure"


def test_a_stray_row_does_not_vouch_for_its_opposite(make_engine):
    engine = make_engine([Entry("Job accepted.", "yes"), Entry("I won't take the job.", "yes"), Entry("Hello.", "hi")])
    assert engine.suggest("i won't take the job").offers == ("I won't take the job.",)
    assert "Job accepted." not in engine.rerank("i won't take the job", ["Job accepted.", "Hello."]).offers


@pytest.mark.parametrize("transcript", ["be there in ten minutes", "i'm on my way", "call me later", "thank you"])
def test_a_plain_reply_is_sure_with_one_offer(built_in_engine, transcript):
    result = built_in_engine.suggest(transcript)
    assert (result.status, result.offers) == ("sure", (result.suggestions[0].text,))


@pytest.mark.parametrize(
    ("transcript", "value"),
    [
        ("yeah sounds good, be there in ten", "10"),
        ("let's do Thursday at three", "3"),
        ("about forty five minutes", "45"),
        ("I need to reschedule", "reschedule"),
        ("how about Monday", "How about Monday"),
    ],
)
def test_the_first_offer_keeps_what_was_said(built_in_engine, transcript, value):
    assert value in built_in_engine.suggest(transcript).offers[0]


@pytest.mark.parametrize(
    ("transcript", "templates", "slots"),
    [
        ("i'm on my way and put the kettle on", ["I'm on my way.", "Put the kettle on."], ()),
        ("sorry I'm late, happy birthday", ["Sorry I'm late.", "Happy birthday!"], ()),
        (
            "I'm with Maria, I'll be there in ten minutes",
            ["I'm with <name>.", "I'll be there in <d> minutes."],
            ("Maria", "10"),
        ),
        ("Do you need anything? I'm on my way.", ["Do you need anything?", "I'm on my way."], ()),
        ("i'm on my way put the kettle on", ["I'm on my way.", "Put the kettle on."], ()),
    ],
)
def test_two_messages_give_a_two_part_suggestion(engine, transcript, templates, slots):
    best = engine.suggest(transcript).suggestions[0]
    first, second = best.parts
    assert [first.template, second.template] == templates
    assert (best.template, best.text, best.slots) == (" ".join(templates), f"{first.text} {second.text}", slots)
    assert (best.id, best.group) == (first.id, first.group)


def test_a_two_part_suggestion_never_contradicts_itself(engine):
    assert not any(one.parts for one in engine.suggest("i can make it but i can't make it").suggestions)


@pytest.mark.parametrize("index", range(1, 6))
def test_a_doubtful_not_is_offered_both_ways_wherever_it_stands(engine, index):
    texts = ["i can make it", "i can make it there", "i can make it then", "i can bake it", "eye can make it"]
    texts.insert(index, "i can't make it")
    result = engine.suggest([(text, -1 - rank / 100) for rank, text in enumerate(texts)])
    assert result.status == "choose"
    assert {"I can make it.", "I can't make it."} <= set(result.offers)


def test_without_dictation_only_approved_text_is_offered(engine):
    result = engine.suggest("the heron is back", allow_dictation=False)
    assert (result.status, result.dictation, result.offers) == ("no_match", None, ())
    assert not any("Maria" in text for text in engine.suggest("i'm with maria", allow_dictation=False).offers)
    named = engine.with_names(contacts=["Maria"])
    assert named.suggest("i'm with maria", allow_dictation=False).offers == ("I'm with Maria.",)


def test_min_confidence_zero_gives_the_whole_ranking(engine):
    assert len(engine.suggest("i'm on my way").suggestions) == 1
    assert len(engine.suggest("i'm on my way", min_confidence=0).suggestions) == 3


@pytest.mark.parametrize(
    ("replies", "dictation", "expected"),
    [
        ([Option("a", 0.7)], Option("d", 0.99), ["d"]),
        ([Option("a", 0.7)], Option("d", 0.3), ["a"]),
        ([Option("a", 0.5), Option("b", 0.3)], Option("d", 0.1), ["a", "b"]),
        ([Option("a", 0.4)], Option("d", 0.5), ["d", "a"]),
        ([Option("a", 0.5)], Option("a", 0.6), ["a"]),
        ([Option("a", 0.8, True), Option("b", 0.02, True)], None, ["a", "b"]),
    ],
)
def test_offers_are_ordered_and_pruned_by_probability(replies, dictation, expected):
    assert choose_offers(replies, dictation, min_gain=0.15) == expected


WORDS = sorted({word.strip(".?!").lower() for text in TEMPLATES for word in text.split() if "<" not in word})


@given(
    st.lists(st.lists(st.sampled_from([*WORDS, "and", ",", "ten", "not"]), max_size=9).map(" ".join), max_size=4),
    st.booleans(),
)
def test_offers_agree_with_the_status(engine, hypotheses, allow_dictation):
    result = engine.suggest(hypotheses, allow_dictation=allow_dictation)
    prompts = [suggestion.prompt for suggestion in result.suggestions]
    assert len(set(result.offers)) == len(result.offers) <= 3
    assert set(result.offers) <= {*prompts, result.dictation}
    assert bool(result.offers) == bool(prompts or result.dictation)
    assert bool(prompts) == (result.status not in ("no_speech", "no_match"))
    if result.status in ("sure", "incomplete"):
        assert result.offers == (prompts[0],)
