import pytest
from hypothesis import given
from hypothesis import strategies as st

from dashreply import InputError, Pick

ONE_OFFER = ["I'll be there in 10 minutes."]
THREE_OFFERS = ["I'll be there in 15 minutes.", "I'll be there in 50 minutes.", "I'm stuck in traffic."]
CALL_OFFERS = ["I'm not driving.", "I'll call you back.", "On my way."]
POLAR_OFFERS = ["Yes, I'm coming.", "No, I can't make it.", "I can make it."]


def build_cases(offered, expected, utterances):
    pick = Pick("choice", expected) if isinstance(expected, int) else Pick(expected)
    return [pytest.param(utterance.split(" / "), offered, pick, id=utterance) for utterance in utterances.split("; ")]


@pytest.mark.parametrize(
    ("hypotheses", "offered", "expected"),
    [
        *build_cases(
            ONE_OFFER,
            "yes",
            "yes; Yeah, send it.; um okay; that's right; yes please; go ahead; yes / yet; yep that one",
        ),
        *build_cases(
            ONE_OFFER, "yes", "yes please / yes please sir / yes please so / yes please to; yes / yes too; yes sir"
        ),
        *build_cases(ONE_OFFER, "yes", "yes peas / yes please; yeah / yeah sand"),
        *build_cases(
            ONE_OFFER, "unclear", "yes / yes tomorrow; send it / send it to mom; yes mom / yes; yes peas; yes / yes not"
        ),
        *build_cases(
            ONE_OFFER, "no", "no; Nope.; not right; that's wrong; don't send it; no thanks; that's not what I said"
        ),
        *build_cases(ONE_OFFER, "cancel", "cancel; never mind; no, forget it; Stop!"),
        *build_cases(ONE_OFFER, "repeat", "repeat that; say that again; what?; sorry I didn't catch that"),
        *build_cases(ONE_OFFER, "unclear", "yes no wait; yeah don't send it; yes / no; no / yes; yes / yes but wait"),
        *build_cases(
            ONE_OFFER, "unclear", "maybe; yes if he's home; send it to mom; okay hang on; yes?; [NOISE]; turn right"
        ),
        *build_cases(
            ONE_OFFER, "unclear", "the second one; yes in twenty minutes; i'll be there in twenty minutes; yes cancel"
        ),
        *build_cases(
            ONE_OFFER, "unclear", "wait a second; is that right; i'm not sure; yes / yeah / don't; yesterday; no yes"
        ),
        *build_cases(ONE_OFFER, 0, "i'll be there in ten minutes; the first one"),
        *build_cases(THREE_OFFERS, 0, "the first one; one; Number 1.; first; fifteen; be there in fifteen minutes"),
        *build_cases(
            THREE_OFFERS, 1, "the second one; two; option 2; 2nd; the middle one; no, the second one; fifty minutes"
        ),
        *build_cases(
            THREE_OFFERS,
            1,
            "the first one no wait the second one; send the second one; the sick and one / the second one",
        ),
        *build_cases(
            THREE_OFFERS, 2, "third; the last one; the traffic one; i'm stock in traffic; yes number three please"
        ),
        *build_cases(THREE_OFFERS, "no", "none of them; neither; no"),
        *build_cases(THREE_OFFERS, "repeat", "read them again; what was the second one"),
        *build_cases(
            THREE_OFFERS, "unclear", "the fourth one; not the first one; first or second; the first one / the third one"
        ),
        *build_cases(
            THREE_OFFERS, "unclear", "i'll be there; i'm not stuck in traffic; fifteen / fifty; one second; that one"
        ),
        *build_cases(POLAR_OFFERS, 0, "yes i'm coming"),
        *build_cases(POLAR_OFFERS, 1, "no i can't make it; i can't make it"),
        *build_cases(POLAR_OFFERS, 2, "i can make it"),
        *build_cases(POLAR_OFFERS, "unclear", "yes; i can make it / i can't make it"),
        *build_cases(["No, I can't make it."], 0, "no i can't make it"),
        *build_cases(["Yes, go ahead."], 0, "yes go ahead"),
        *build_cases(["No."], "unclear", "no"),
        *build_cases(["Yes."], "yes", "yes"),
        *build_cases(["Yes.", "No."], 1, "no"),
        *build_cases(ONE_OFFER, "yes", "uh huh; Mm-hmm.; you nailed it; sand it / send it; that's write"),
        *build_cases(ONE_OFFER, "yes", "fine / find / fined / find a / find her; correct / collect / good / connect"),
        *build_cases(ONE_OFFER, "unclear", "glenn / great / glen / grade; yet / yes"),
        *build_cases(ONE_OFFER, "no", "uh uh; you misheard me"),
        *build_cases(
            ONE_OFFER, "unclear", "hold on; don't cancel; Thank you.; you;  / yes; add love you; yes but make it twenty"
        ),
        *build_cases(THREE_OFFERS, 1, "um the second one I guess; number to; the fifty one"),
        *build_cases(THREE_OFFERS, "unclear", "i'm stuck in a meeting; i'm stuck in traffic near the bridge"),
        *build_cases(CALL_OFFERS, 1, "the call one; the one about calling; i'll call you bag"),
        *build_cases(CALL_OFFERS, "unclear", "not yet, I'm driving; call me back; you'll call me back"),
        *build_cases(["Give me 2 minutes.", "Call me."], "unclear", "two"),
    ],
)
def test_pick_returns_expected_action(built_in_engine, hypotheses, offered, expected):
    assert built_in_engine.pick(hypotheses, offered) == expected


@pytest.mark.parametrize("offered", [[], "Call me.", [None], ["x" * 1001], None])
def test_pick_rejects_invalid_offered_argument(built_in_engine, offered):
    with pytest.raises(InputError):
        built_in_engine.pick("yes", offered)


@given(st.lists(st.text(max_size=30), max_size=3), st.lists(st.text(max_size=30), min_size=1, max_size=3))
def test_index_is_in_range_for_choice_and_none_otherwise(built_in_engine, hypotheses, offered):
    pick = built_in_engine.pick(hypotheses, offered)
    assert pick.index in (range(len(offered)) if pick.action == "choice" else [None])
