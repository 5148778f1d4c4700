import pytest
from hypothesis import given
from hypothesis import strategies as st

from dashreply import InputError
from dashreply.text.tokeniser import tokenise


def get_dictation(engine, hypotheses):
    return engine.suggest(hypotheses).dictation


def get_probability(engine, hypotheses):
    return engine._models.dictator.transcribe(engine._parse_hypotheses(hypotheses), {}).probability


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("i'll bring the wine", "I'll bring the wine."),
        ("um, i'm uh running late [NOISE]", "I'm running late."),
        ("I'LL BE IN LONDON ON FRIDAY", "I'll be in London on Friday."),
        ("im at the ER with sarah", "I'm at the ER with Sarah."),
        ("the ambulance is on its way", "The ambulance is on its way."),
        ("be there in twenty five minutes", "Be there in 25 minutes."),
        ("see you at six thirty p m", "See you at 6:30 pm."),
        ("give me five, ten minutes", "Give me 5-10 minutes."),
        ("one of us will come", "One of us will come."),
        ("are you home", "Are you home?"),
        ("okay can you feed the cat", "Okay can you feed the cat?"),
        ("have a good day", "Have a good day."),
        ("uh huh", "Uh-huh."),
        ("what a mess", "What a mess."),
        ("great. see you at 5 p.m. sharp!", "Great. See you at 5 p.m. sharp!"),
        ("the link is example.com/a", "The link is example.com/a."),
        ("and then we left...", "And then we left."),
        ("love you ❤️", "Love you ❤️"),
        ("I'm ******* not ******* coming", "I'm ******* not ******* coming."),
        ("tell them to start without me", "Start without me."),
        ("tell her I'll call her back", "I'll call you back."),
        ("ask him if he's home", "Are you home?"),
        ("tell sarah i'm late", "Tell Sarah I'm late."),
        ("yes, I mean no", "No."),
        ("pizza, no actually tacos", "Tacos."),
        ("i'm with m-m-maria period", "I'm with Maria."),
        ("i'm at the lib- the library. Thanks for watching!", "I'm at the library."),
    ],
)
def test_text_is_formatted(built_in_engine, text, expected):
    assert get_dictation(built_in_engine, text) == expected


@pytest.mark.parametrize(
    ("hypotheses", "expected"),
    [
        (["please feed the cut", "please feed the cat", "please feet the cat"], "Please feed the cat."),
        (["i'm stock in traffic", "i'm stuck in traffic"], "I'm stuck in traffic."),
        (["be there in tend minutes", "be there in ten minutes"], "Be there in 10 minutes."),
        (["i can't make it", "i can make it"], "I can't make it."),
        (["i can make it", "i can't make it"], "I can make it."),
        (["see you at four no wait five", "see you at four no weight five"], "See you at 5."),
    ],
)
def test_list_is_rescored(built_in_engine, hypotheses, expected):
    assert get_dictation(built_in_engine, hypotheses) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("shawn has the tickets", "Sean has the tickets."),
        ("it's in zoe's bag", "It's in Zoë's bag."),
        ("i'm with mark", "I'm with Mark."),
        ("i have to mark the tests", "I have to mark the tests."),
        ("we ate at five guys", "We ate at Five Guys."),
        ("i'm outside seven eleven", "I'm outside 7-Eleven."),
        ("meet me at the grove", "Meet me at The Grove."),
        ("say hi to debbie", "Say hi to Debbie."),
        ("i'd like some more", "I'd like some more."),
        (["give it to the bee", "give it to devi"], "Give it to Devi."),
    ],
)
def test_listed_names_are_spelt_as_listed(built_in_engine, text, expected):
    engine = built_in_engine.with_names(
        ["Sean", "Zoë", "Mark", "Devi", "Moore"], ["Five Guys", "7-Eleven", "The Grove"]
    )
    assert get_dictation(engine, text) == expected


def test_probability_is_high_for_a_clean_text_and_low_for_a_garbled_list(built_in_engine):
    garbled = [
        "on a hand a big last year",
        "on a hand of the glass here",
        "and a ham of a glass ear",
        "honor hand year",
    ]
    agreeing = ["I'll bring the wine.", "I'll bring the wine", "i'll bring the wine!"]
    assert get_probability(built_in_engine, "i'll bring the wine") > 0.95
    assert get_probability(built_in_engine, agreeing) > 0.8
    assert get_probability(built_in_engine, garbled) < 0.2


def test_rerank_has_a_dictation_with_any_candidates(built_in_engine):
    for candidates in ([], ["Call me."], ["Feed the heron."]):
        assert built_in_engine.rerank("i'll bring the wine", candidates).dictation == "I'll bring the wine."


def test_dictation_is_none_for_silence_or_if_not_allowed(built_in_engine):
    assert built_in_engine.suggest("[NOISE]").dictation is None
    assert built_in_engine.suggest("on my way", no_speech_probability=0.9).dictation is None
    assert built_in_engine.suggest("on my way", allow_dictation=False).dictation is None
    assert built_in_engine.rerank("on my way", ["On my way."], allow_dictation=False).dictation is None


def test_allow_dictation_must_be_boolean(built_in_engine):
    with pytest.raises(InputError, match="allow_dictation must be true or false"):
        built_in_engine.suggest("", allow_dictation="no")


VOCABULARY = "i'm we'll not can't home late the wine bring sam friday is it traffic okay never"
WORDS = st.sampled_from(VOCABULARY.split())


@given(st.lists(st.lists(WORDS, min_size=1, max_size=6).map(" ".join), min_size=1, max_size=4))
def test_dictation_adds_no_word(built_in_engine, hypotheses):
    words = set(tokenise(get_dictation(built_in_engine, hypotheses) or "").words)
    assert any(words <= set(tokenise(hypothesis).words) for hypothesis in hypotheses)


@given(st.text(max_size=20) | st.text("a1 .,-*'\"?$<>_", max_size=8))
def test_any_speech_has_a_dictation(built_in_engine, text):
    result = built_in_engine.with_names(["Al"]).suggest(text)
    assert bool(result.dictation) == (result.status != "no_speech")
