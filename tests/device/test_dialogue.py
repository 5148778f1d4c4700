import json
from random import Random

import numpy as np
import pytest

from dashreply import InputError, Result, Suggestion, limits
from dashreply.io.formatting import format_json
from dashreply.serving.methods import parse_request
from dashreply_export.catalogue.entries import Entry

ON_MY_WAY, ETA, STUCK = "I'm on my way.", "I'll be there in 10 minutes.", "I'm stuck in traffic."
REPLIES = [
    Entry(ON_MY_WAY, "leaving", "L1"),
    Entry("I'll be there in <d> minutes.", "eta", "E1"),
    STUCK,
    "I can make it.",
    "I can't make it.",
    "I have to cancel.",
    "Love you.",
    "I'm with <name>.",
    "Meet me at <place> at <time>.",
]
DOUBT = "i can make it | i can't make it"
DICTATED, DICTATION = "the vet says the dog swallowed a purple sock", "The vet says the dog swallowed a purple sock."
TIMEOUT = ""


@pytest.fixture(scope="module")
def engine(make_engine):
    return make_engine(REPLIES)


def split_nbest(speech):
    return speech.split(" | ") if speech else []


def play_dialogue(engine, *inputs, **keywords):
    """Return the turn after `inputs`: N-best lists joined by " | ", or keywords of `advance_dialogue`."""
    turn = engine.start_dialogue("where r u?", sender="Sam", **keywords)
    for item in inputs:
        arguments = item if isinstance(item, dict) else {"hypotheses": split_nbest(item)}
        turn = engine.advance_dialogue(turn.state, **arguments)
    return turn


@pytest.mark.parametrize(
    ("inputs", "expected"),
    [
        (["i'm on my way"], ON_MY_WAY),
        ([TIMEOUT, "say that again", "i'm on my way", "pardon", TIMEOUT], ON_MY_WAY),
        (["i have to cancel"], "I have to cancel."),
        ([DICTATED], DICTATION),
        ([DOUBT, "i can't make it"], "I can't make it."),
        ([DOUBT, "yes", "i can make it"], "I can make it."),
        ([DOUBT, "i'm stuck in traffic"], STUCK),
        (["i'm on my way", "i'm on my way"], ON_MY_WAY),
        (["i'm on my way", "no", "i'm stuck in traffic"], STUCK),
        (["i'm on my way", "no, I'm stuck in traffic"], STUCK),
        (["i'm on my way", "change it to i'm stuck in traffic"], STUCK),
        (["i'm on my way", "who left a banana in the cup holder", "no"], ON_MY_WAY),
        (["i'm on my way", "hold on"], ON_MY_WAY),
        (["i'm on my way", "hold on", "okay"], ON_MY_WAY),
        (["i'm on my way", "add love you", "undo that"], ON_MY_WAY),
        (["i'm on my way", "at love you | add love you"], f"{ON_MY_WAY} Love you."),
        (["i'm with Maria", "no, Tom"], "I'm with Tom."),
        (["i'm with Maria", "no, love you"], "Love you."),
        (["i'm on my way", "hold on", f"no tell her {DICTATED}"], DICTATION),
        (["hold on", "okay", "i'm on my way"], ON_MY_WAY),
        (["i'm on my way", "add love you", "get rid of love you"], ON_MY_WAY),
        (["i'll be there in five minutes", "hang on make it ten"], ETA),
        (["No, don't cancel."], "No, don't cancel."),
        (["no", "no"], "No."),
        (["i'm on my way", "wait a second", *[TIMEOUT] * 3, "put your shoes back on", *[TIMEOUT] * 2], ON_MY_WAY),
        (["i'll be there in minutes", TIMEOUT, "ten"], ETA),
        (["i'll be there in minutes", "hold on", "one minute"], "I'll be there in 1 minute."),
        (["i'll be there in minutes", "fifteen | fifty", "fifty"], "I'll be there in 50 minutes."),
        (["i'll be there in ten minutes", "no, make it fifteen"], "I'll be there in 15 minutes."),
        (["i'll be there in ten minutes", "yes but change ten to twenty"], "I'll be there in 20 minutes."),
        (["i'll be there in ten minutes", "not ten, five"], "I'll be there in 5 minutes."),
        (["i'll be there in ten minutes", "no twenty five"], "I'll be there in 25 minutes."),
        (["i'll be there in ten minutes", "add love you"], f"{ETA} Love you."),
        (["i'll be there in ten minutes", "add love you", "make it five"], "I'll be there in 5 minutes. Love you."),
        (["i'm on my way", "add love you", "remove love you"], ON_MY_WAY),
        (["i'm on my way", "add sorry at the start"], f"Sorry. {ON_MY_WAY}"),
        (["i'm on my way", f"yes and {DICTATED}"], f"{ON_MY_WAY} {DICTATION}"),
        (["i'm on my way", "make it fifteen"], ON_MY_WAY),
        (["i'm with Maria", "change Maria to Tom"], "I'm with Tom."),
        ([DICTATED, "change purple to green"], DICTATION.replace("purple", "green")),
        (["the boiler was serviced on monday", "no make it friday"], "The boiler was serviced on Friday."),
        (["the plumber charged 80 for the boiler", "make it ninety"], "The plumber charged 90 for the boiler."),
    ],
)
def test_yes_confirms_expected_text(engine, inputs, expected):
    turn = play_dialogue(engine, *inputs)
    assert (turn.phase, turn.offers, turn.confirmed_text) == ("confirming", (expected,), None)
    turn = engine.advance_dialogue(turn.state, "yes")
    assert (turn.phase, turn.confirmed_text, turn.state) == ("confirmed", expected, None)


@pytest.mark.parametrize(
    ("inputs", "expected_phase"),
    [
        (["cancel"], "cancelled"),
        (["never mind"], "cancelled"),
        ([{"action": "no"}], "cancelled"),
        ([TIMEOUT] * 3, "cancelled"),
        (["i'm on my way", "maybe", TIMEOUT, "yes | no"], "cancelled"),
        ([DOUBT, "forget it"], "cancelled"),
        (["i'll be there in minutes", "cancel"], "cancelled"),
        (["i'm on my way", *["say that again"] * (limits.DIALOGUE_TURNS - 1)], "cancelled"),
        (["i can make it", "delete it"], "cancelled"),
        (["hold on", TIMEOUT, "okay go on"], "listening"),
        (["i'm on my way", "no"], "listening"),
        ([DOUBT, "yes"], "choosing"),
        ([DOUBT, {"action": "yes"}], "choosing"),
        (["i'll be there in minutes", "yes"], "filling"),
        ([DOUBT, {"action": "choice", "index": 1}], "confirming"),
        (["i'm on my way", {"action": "choice", "index": 0}], "confirming"),
        (["i'm on my way", {"hypotheses": "yes", "no_speech_probability": 0.4}], "confirming"),
    ],
)
def test_nothing_is_confirmed(engine, inputs, expected_phase):
    turn = play_dialogue(engine, *inputs)
    assert (turn.phase, turn.confirmed_text, turn.state is None) == (expected_phase, None, turn.phase == "cancelled")


@pytest.mark.parametrize(
    ("offers", "answer", "expected"),
    [
        (("Own words.", "Call me."), "the first one", ("Own words.",)),
        (("Own words.", "Call me."), "the second one", ("Call me.",)),
        (("Own words.", "Call me."), "none of them", ()),
        (("Call me.", "Text me."), "none of them", ("Own words.",)),
        (("Call me.",), "no", ("Own words.",)),
    ],
)
def test_offers_are_read_in_order_with_dictation_as_fallback(engine, monkeypatch, offers, answer, expected):
    suggestions = tuple(Suggestion(text, text, (), None, None, 0.4, text) for text in ("Text me.", "Call me."))
    result = Result("choose", "own words", suggestions, "Own words.", offers)
    monkeypatch.setattr(engine, "suggest", lambda *_, **__: result)
    turn = play_dialogue(engine, "own words")
    assert (turn.offers, engine.advance_dialogue(turn.state, answer).offers) == (offers, expected)


def test_confirmed_suggestion_has_ids_slots_and_parts(engine):
    assert play_dialogue(engine, DICTATED, "yes").confirmed_suggestion is None
    turn = play_dialogue(engine, "i'll be there in minutes", "ten", "add love you", "make it five", {"action": "yes"})
    suggestion = turn.confirmed_suggestion
    assert (suggestion.id, suggestion.group, suggestion.slots) == ("E1", "eta", ("5",))
    assert suggestion.text == turn.confirmed_text == " ".join(part.text for part in suggestion.parts)


def test_candidates_replace_the_catalogue(engine):
    speech = {"hypotheses": ["feed the heron"], "candidates": ["Feed the heron!", "Call me."]}
    assert play_dialogue(engine, speech, "yes").confirmed_suggestion.template == "Feed the heron!"


@pytest.mark.parametrize(
    ("inputs", "expected"),
    [
        ([DICTATED], ()),
        (["i'm on my way", f"add {DICTATED}"], (ON_MY_WAY,)),
        (["i'm on my way", "change way to bicycle"], (ON_MY_WAY,)),
        (["meet me at six", "the hidden cave"], ("Meet me at which place at 6:00?",)),
        (["i'm on my way", "add love you"], (f"{ON_MY_WAY} Love you.",)),
        (["i'm with Maria", "change Maria to Tom"], ("I'm with Maria.",)),
    ],
)
def test_only_approved_text_is_offered_without_dictation(engine, inputs, expected):
    assert play_dialogue(engine.with_names(["Maria"]), *inputs, allow_dictation=False).offers == expected


@pytest.mark.parametrize("answer", [{"hypotheses": "yes"}, {"action": "yes"}, {}])
def test_interrupted_prompt_is_repeated_and_confirms_nothing(engine, answer):
    asked = play_dialogue(engine, "i'm on my way")
    repeated = engine.advance_dialogue(asked.state, prompt_interrupted=True, **answer)
    assert (repeated.phase, repeated.prompt) == ("confirming", asked.prompt)
    assert engine.advance_dialogue(repeated.state, "yes").confirmed_text == ON_MY_WAY


def test_messages_are_refined_and_read_out(engine):
    thread = [{"sender": "Sam", "text": "lemme c"}, {"text": "maybe"}, {"sender": "{text}", "text": "thx"}]
    turn = engine.start_dialogue(thread, sender="Sam")
    assert turn.prompt == 'Sam says: "let me see" Then: "maybe" {text} says: "thanks" What is your reply?'
    assert engine.advance_dialogue(turn.state, "say that again").prompt == turn.prompt
    assert engine.start_dialogue().prompt == "What is your reply?"


def test_long_thread_is_cut_with_a_notice(engine):
    turn = engine.start_dialogue([{"text": "first"}, {"text": "hello " * 6_000}])
    assert turn.prompt.startswith("Earlier messages are not read.")
    assert "The rest is too long to read." in turn.prompt
    assert len(turn.state) < 2 * limits.READ_LENGTH + 2 * limits.TEXT_LENGTH


def test_keyword_may_be_a_numpy_float(engine):
    assert play_dialogue(engine, "i'm on my way", min_confidence=np.float32(0.25)).offers == (ON_MY_WAY,)


def test_host_replaces_prompts(engine):
    turn = play_dialogue(engine, "i'm on my way", prompts={"confirm": "Ready: {text} OK?"})
    assert turn.prompt == f"Ready: {ON_MY_WAY} OK?"


def test_state_works_in_another_bundle_and_keeps_the_id(engine, built_in_engine):
    turn = play_dialogue(engine, "i'm on my way", dialogue_id="sms-7")
    confirmed = built_in_engine.advance_dialogue(turn.state, "yes")
    assert (turn.dialogue_id, confirmed.dialogue_id, confirmed.confirmed_suggestion.id) == ("sms-7", "sms-7", "L1")


def test_damaged_state_is_an_input_error(engine):
    state = play_dialogue(engine, "i'm on my way").state
    changed = [
        state[:index] + ("A" if letter != "A" else "B") + state[index + 1 :] for index, letter in enumerate(state)
    ]
    for damaged in [*changed, state[:-1], state + "=", "", "é", None, 7, state.encode()]:
        with pytest.raises(InputError, match="state"):
            engine.advance_dialogue(damaged, "yes")


@pytest.mark.parametrize(
    "arguments",
    [
        {},
        {"hypotheses": "yes", "action": "yes"},
        {"action": "send"},
        {"action": ["yes"]},
        {"action": "choice"},
        {"action": "choice", "index": 1},
        {"action": "yes", "index": 0},
        {"action": "yes", "prompt_interrupted": "no"},
        {"action": "yes", "n": 0},
        {"hypotheses": 0},
        {"hypotheses": "la " * 400},
    ],
)
def test_advance_rejects_invalid_arguments(engine, arguments):
    with pytest.raises(InputError):
        play_dialogue(engine, "i'm on my way", arguments)


@pytest.mark.parametrize(
    "arguments",
    [
        {"incoming_message": 7},
        {"incoming_message": ["hi"]},
        {"incoming_message": "hi", "sender": 7},
        {"dialogue_id": 1.5},
        {"prompts": {"confirm": "Send it?"}},
        {"prompts": {"listen": "{text}"}},
        {"prompts": {"greeting": "Hello."}},
        {"min_confidence": 2},
    ],
)
def test_start_rejects_invalid_arguments(engine, arguments):
    with pytest.raises(InputError):
        engine.start_dialogue(**arguments)


def test_method_table_runs_a_dialogue_on_plain_data(engine):
    def call_method(name, **fields):
        return json.loads(format_json(parse_request(name, fields).execute(engine)))

    turn = call_method("start_dialogue", incoming_message="hi", dialogue_id=3)
    turn = call_method("advance_dialogue", state=turn["state"], recogniser="vosk", payload={"text": "i'm on my way"})
    turn = call_method("advance_dialogue", state=turn["state"], action="yes")
    assert (turn["confirmed_text"], turn["confirmed_suggestion"]["id"], turn["dialogue_id"]) == (ON_MY_WAY, "L1", 3)


RANDOM_SPEECH = [
    *("yes", "yes", "send it", "no", "cancel", "hold on", "repeat", "maybe", "the second one", "none of them"),
    *("ten", "fifteen | fifty", "make it five", "add love you", "change way to bike", "remove love you", "Tom"),
    *("i'm on my way", "i'll be there in minutes", "meet me at", "i'm stuck in traffic and love you"),
    *(DOUBT, DICTATED, TIMEOUT, "[noise]", "add <d> {text}", "remove i'm on my way"),
]


def sample_input(rng, turn):
    arguments = {"prompt_interrupted": rng.random() < 0.1}
    if rng.random() < 0.2:
        if turn.offers and rng.random() < 0.3:
            return arguments | {"action": "choice", "index": rng.randrange(len(turn.offers))}
        return arguments | {"action": rng.choice(["yes", "yes", "no", "repeat", "unclear"])}
    speech = rng.choice([*RANDOM_SPEECH, *turn.offers])
    if rng.random() < 0.2:
        speech += rng.choice([" ", " | "]) + rng.choice(RANDOM_SPEECH)
    return arguments | {"hypotheses": split_nbest(speech)}


@pytest.mark.parametrize("allow_dictation", [True, False])
def test_text_is_confirmed_only_by_a_yes_after_it_was_read_out_whole(engine, allow_dictation):
    rng, confirmed_count = Random(0), 0
    for _ in range(70):
        turn, read_text, turn_count = play_dialogue(engine, allow_dictation=allow_dictation), None, 0
        while turn.state:
            arguments, previous, turn_count = sample_input(rng, turn), turn, turn_count + 1
            turn = engine.advance_dialogue(previous.state, **arguments)
            assert turn == engine.advance_dialogue(previous.state, **arguments)
            assert (turn.confirmed_text is not None) == (turn.phase == "confirmed")
            if turn.phase == "confirmed":
                confirmed_count += 1
                action = arguments.get("action") or engine.pick(arguments["hypotheses"], previous.offers).action
                assert (action, arguments["prompt_interrupted"], turn.confirmed_text) == ("yes", False, read_text)
                assert allow_dictation or turn.confirmed_suggestion.text == read_text
            elif turn.phase == "confirming" and turn.offers[0] in turn.prompt:
                read_text = turn.offers[0]
            elif turn.offers != previous.offers or arguments["prompt_interrupted"]:
                read_text = None
        assert turn_count <= limits.DIALOGUE_TURNS
    assert confirmed_count >= 10
