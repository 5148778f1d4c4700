"""A reply must not contradict the transcript, even when the catalogue has no better one."""

import pytest

from dashreply.slots.number_alignment import MAX_FILLED_SLOTS

MINUTES, TIME, WITH = "I'll be there in <d> minutes.", "See you at <time>.", "I'm with <name>."
TEMPLATES = [
    *(MINUTES, TIME, WITH, "Call <name>.", "Meet me at <place>.", "Turn left at <place>.", "It costs $<d>."),
    *("Tell <name> I'm late.", "I'll pick up <name> at <time>.", "Order <d> pizzas.", "I'll pick you up."),
    *("I can make it.", "I'll call you back.", "Text me.", "I paid the driver.", "I love you too.", "Sounds good."),
    *("I'm stuck in traffic.", "The package was delivered.", "The truck is full.", "Leave it at the front door."),
]


@pytest.fixture(scope="module")
def engine(make_engine):
    return make_engine(TEMPLATES)


@pytest.mark.parametrize(
    ("transcript", "opposite"),
    [
        ("no way i can make it", "I can make it."),
        ("i don't think i can make it", "I can make it."),
        ("i'm no longer stuck in traffic", "I'm stuck in traffic."),
        ("i don't love you", "I love you too."),
        ("call me back", "I'll call you back."),
        ("the driver paid me", "I paid the driver."),
        ("stop texting me", "Text me."),
        ("i failed to deliver the package", "The package was delivered."),
        ("tell john i'm early", "Tell <name> I'm late."),
        ("turn right at the bank", "Turn left at <place>."),
        ("anna will pick me up at five", "I'll pick up <name> at <time>."),
    ],
)
def test_contradicting_reply_is_not_listed(engine, transcript, opposite):
    assert opposite not in [
        suggestion.template for suggestion in engine.suggest(transcript, min_confidence=0).suggestions
    ]


@pytest.mark.parametrize(
    "transcript",
    [
        *("i'll pick you up at", "sounds good but", "the truck is half full", "the van is full", "order two salads"),
        *("leave it at the side door", "the package will be delivered", "i'll be there for ten minutes"),
        *("it costs twelve fifty", "it costs fifty cents", "call back"),
    ],
)
def test_a_changed_detail_is_not_sure(engine, transcript):
    assert engine.suggest(transcript).status != "sure"


@pytest.mark.parametrize(
    ("transcript", "template"), [("i'll be there in", MINUTES), ("see you at", TIME), ("i'm with", WITH)]
)
def test_transcript_truncated_before_slot_is_incomplete(engine, transcript, template):
    result = engine.suggest(transcript)
    assert (result.status, result.suggestions[0].template) == ("incomplete", template)


@pytest.mark.parametrize(
    ("transcript", "template", "value"),
    [
        ("I'm with Sarah, Tom", WITH, "Sarah"),
        ("I'm with Dr. Smith", WITH, "Dr Smith"),
        ("i'm with tom and jerry", WITH, "Tom and Jerry"),
        ("see you at sixish", TIME, "6:00"),
    ],
)
def test_slot_value_is_extracted(engine, transcript, template, value):
    assert engine.rerank(transcript, [template], min_confidence=0).suggestions[0].slots == (value,)


@pytest.mark.parametrize("contact", ["Siobhan", "Siobhán"])
def test_contact_is_matched_phonetically(engine, contact):
    assert engine.with_names([contact]).suggest("i'm with shivon").suggestions[0].slots == (contact,)


@pytest.mark.parametrize(
    ("template", "answer", "status"),
    [
        (WITH, "who", "incomplete"),
        (WITH, "let me think", "incomplete"),
        (WITH, "turn up the radio", "choose"),
        (WITH, "my wife", "sure"),
        (TIME, "after six", "choose"),
        (TIME, "six tomorrow", "choose"),
        (TIME, "at six", "sure"),
    ],
)
def test_complete_returns_expected_status(engine, template, answer, status):
    assert engine.complete(template, [None], answer).status == status


def test_reversed_roles_are_not_merged(engine):
    assert not engine.compare("The driver paid me.", "I paid the driver.").paraphrase


def test_one_utterance_fills_only_the_first_slots(engine):
    transcript = " then ".join(f"gate {number}" for number in range(1, 21))
    result = engine.rerank(transcript, [" then ".join(["gate <d>"] * 20)], min_confidence=0)
    assert result.suggestions[0].slots == (*map(str, range(1, MAX_FILLED_SLOTS + 1)), *[None] * (20 - MAX_FILLED_SLOTS))
    assert result.status != "sure"
