from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dashreply.paraphrase.canonical import canonicalise_phrases
from dashreply.text.tokeniser import tokenise
from dashreply_training import replies

FIGURE_1 = [
    "I'll be there in <d> minutes.",
    "Yes, I'll be there in <d> minutes.",
    "Yep, I'll get there in <d> minutes or so.",
    "Be there in like <d> minutes.",
    "I will arrive within <d> minutes.",
]
SAME = [
    ("I won't be home until late.", "I'll be home late."),
    ("Won't be home until late.", "Home late."),
    ("Could you call me?", "Call me."),
    ("Can you pick up some milk?", "Pick up some milk."),
    ("Would you mind closing the window?", "Close the window."),
    ("Could you please feed the cat?", "Feed the cat."),
    ("Will you send me the address?", "Send me the address."),
    ("Can you water the orchids, please?", "Please water the orchids."),
    ("Can you call me tomorrow?", "Give me a call tomorrow."),
    ("I'll call you later.", "I'll ring you later."),
    ("I'll call you later.", "I will phone you later."),
    ("I'm on my way.", "On my way!"),
    ("I can't talk, I'm driving.", "Driving, can't talk."),
    ("I'm stuck in traffic.", "I'm caught in traffic."),
    ("See you at six.", "See you at 6:00."),
    ("Be there in ten minutes.", "I'll be there in 10 minutes."),
    ("I'll be there in half an hour.", "I'll be there in 30 minutes."),
    ("Don't forget the milk.", "Remember the milk."),
    ("No problem.", "No worries."),
    ("Yes.", "Yeah."),
    ("No.", "Nope."),
    ("OK.", "Okay!"),
    ("Where are you?", "where are you"),
    ("Tell Sam I'm running late.", "tell sam i am running late"),
    ("I can't make it.", "I won't be able to make it."),
    ("I can't come.", "I'm unable to come."),
    ("I'm almost there.", "I'm nearly there."),
    ("Sorry, I'm running late.", "I'm running late."),
    ("No, I can't come.", "I can't come."),
    ("I love you.", "Love you."),
]
DIFFERENT = [
    ("Yes.", "No."),
    ("Yes, please.", "No, thanks."),
    ("Tell Sam I'm late.", "Tell Tom I'm late."),
    ("tell sam i'm late", "tell tom i'm late"),
    ("tell zoltan i'm late", "let bartek know i'm late"),
    ("mark is driving", "bill is driving"),
    ("Will is driving.", "Rose is driving."),
    ("Will is on the way.", "He is on the way."),
    ("Priyanka has the keys.", "Oksana has the keys."),
    ("Thanks, Priyanka.", "Thanks."),
    ("Priyanka, I'm running late.", "I'm running late."),
    ("i'm in leeds", "i'm in york"),
    ("Meet me at Starbucks.", "Meet me at Costa."),
    ("Sam is picking up Tom.", "Tom is picking up Sam."),
    ("The dog chased the cat.", "The cat chased the dog."),
    ("Sam paid Tom.", "Sam was paid by Tom."),
    ("I'll call Sam.", "Sam will call me."),
    ("Sam owes me money.", "I owe Sam money."),
    ("I'm driving from work to home.", "I'm driving from home to work."),
    ("I'll call you.", "You call me."),
    ("I'll bring the wine.", "Can you bring the wine?"),
    ("Can I call you?", "Can you call me?"),
    ("He is late.", "She is late."),
    ("I'm late.", "They're late."),
    ("I'll be late.", "We'll be late."),
    ("I can.", "You can."),
    ("Call him.", "Call her."),
    ("It's my fault.", "It's your fault."),
    ("I owe you.", "You owe me."),
    ("I'm at your place.", "I'm at my place."),
    ("The kids are asleep.", "Are the kids asleep?"),
    ("You're home.", "You're home?"),
    ("You can come.", "Can you come?"),
    ("I can come.", "Can I come?"),
    ("We can meet tomorrow.", "Can we meet tomorrow?"),
    ("See you Monday.", "See you Tuesday."),
    ("See you Mon.", "See you Tue."),
    ("See you on Mondays.", "See you on Fridays."),
    ("See you next Monday.", "See you this Monday."),
    ("See you today.", "See you tonight."),
    ("I'll do it today.", "I'll do it."),
    ("See you tomorrow.", "See you the day after tomorrow."),
    ("See you in March.", "See you in May."),
    ("Move it from Monday to Friday.", "Move it from Friday to Monday."),
    ("It's on the 3rd.", "It's on the 23rd."),
    ("Take the first exit.", "Take the second exit."),
    ("Be there in 15 minutes.", "Be there in 50 minutes."),
    ("Be there in 5 minutes.", "Be there in 5 hours."),
    ("I'm 5 minutes away.", "I'm 5 miles away."),
    ("See you at 6 am.", "See you at 6 pm."),
    ("It costs 5 dollars.", "It costs 5 pounds."),
    ("2 adults and 3 children.", "3 adults and 2 children."),
    ("Be there before 6.", "Be there after 6."),
    ("I'll be there at 6.", "I'll be there in 6."),
    ("Gate B12.", "Gate B14."),
    ("I'm in car park A.", "I'm in car park B."),
    ("I won't be home until 6.", "I'll be home until 6."),
    ("I'll come if it stops raining.", "I'll come unless it stops raining."),
    ("Call me if it rains.", "Call me."),
    ("It's open.", "Is it open?"),
    ("See you.", "See you tonight."),
    ("I got your payment.", "I've paid you."),
    ("I got your email.", "I've emailed you."),
    ("Did you get my text?", "Did you text me?"),
    ("I might come.", "I will come."),
    ("See you next week.", "See you next month."),
    ("Buy a dozen eggs.", "Buy half a dozen eggs."),
    ("👍", "👎"),
    ("I'm coming 👍", "I'm not coming 👍"),
]
WORDS = "I you Sam not can will call late until , ? 5 six Monday a little bit by no yes <d> <name> 's paid was unless"
TEXTS = st.lists(st.sampled_from(WORDS.split()), max_size=40).map(" ".join) | st.text(max_size=30)


def test_figure_1_forms_one_group(built_in_engine):
    assert built_in_engine.collapse(FIGURE_1) == [FIGURE_1]
    assert all(built_in_engine.compare(FIGURE_1[0], other).paraphrase for other in FIGURE_1)
    assert all(built_in_engine.compare(left, right).probability > 0.5 for left, right in combinations(FIGURE_1, 2))


def test_figure_2_pairs_are_classified_correctly(built_in_engine):
    close = built_in_engine.compare("I can be there on time.", "I can't be there on time.")
    far = built_in_engine.compare("I'm running a few minutes late.", "I will be a little bit late.")
    assert (close.paraphrase, far.paraphrase) == (False, True)
    assert close.probability < 0.5 < far.probability


@pytest.mark.parametrize(("left", "right"), SAME)
def test_differences_of_form_are_merged(built_in_engine, left, right):
    assert built_in_engine.compare(left, right).paraphrase


@pytest.mark.parametrize(("left", "right"), DIFFERENT)
def test_differences_of_meaning_are_not_merged(built_in_engine, left, right):
    assert not built_in_engine.compare(left, right).paraphrase


@pytest.mark.parametrize(
    ("left", "right", "reason"),
    [
        ("I can come.", "I can't come.", "not merged: one denies what the other says"),
        ("Lock the door.", "Unlock the door.", "not merged: they say opposite things"),
        ("In 15 minutes.", "In 50 minutes.", "not merged: they give different numbers or times"),
        ("Tell Sam.", "tell tom", "not merged: they name different people or places"),
        ("Sam owes Tom.", "Tom owes Sam.", "not merged: they differ in who does what"),
        ("...", "...", "not merged: a text with no words cannot be compared"),
        ("I'm here!", "i am here", "merged: they have the same words"),
        ("Don't forget it.", "Remember it.", "merged: they have the same words, apart from set phrases"),
    ],
)
def test_comparison_gives_expected_reason(built_in_engine, left, right, reason):
    assert built_in_engine.compare(left, right).reason == reason


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Sorry, a little bit late, not a problem?", "sorry , a bit late , no problem ,"),
        ("I won't be back until late", "i will be back late"),
        ("I won't be back until 6", "i will not be back until #"),
    ],
)
def test_set_phrases_are_canonicalised(text, expected):
    assert " ".join(canonicalise_phrases(tokenise(text)).paused) == expected


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ("Sure 👍", "Sure 👎"),
        ("Great.", "Great 🙄"),
        ("Turn ⬅️ then ➡️", "Turn ➡️ then ⬅️"),
        ("We won 🇫🇷", "We won 🇩🇪"),
        ("Results are in :)", "Results are in :("),
        ("Delivery ✓", "Delivery ✗"),
        ("My balance is -$50.", "My balance is $50."),
        ("My balance is -$<d>.", "My balance is $<d>."),
        ("It's –5 outside.", "It's 5 outside."),
        ("It's +5 outside.", "It's ±5 outside."),
        ("It weighs > 5 tons.", "It weighs < 5 tons."),
        ("It costs 50€.", "It costs 50¥."),
        ("I got an A+.", "I got an A-."),
    ],
)
def test_texts_with_different_symbols_are_not_merged(built_in_engine, left, right):
    assert not built_in_engine.compare(left, right).paraphrase
    assert built_in_engine.collapse([left, right]) == [[left], [right]]


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ("Sure 👍", "sure! 👍🏽👍"),
        ("Love you ❤️", "love you ❤"),
        ("Thanks :-)", "Thanks :)"),
        ("It costs $5.", "It costs 5 dollars."),
        ("Use the check-in desk - thanks", "Use the check in desk, thanks"),
        ("I'm at the café.", "I'm at the cafe."),
        ("Je peux venir.", "je peux venir"),
        ("Уже еду.", "уже еду!"),
    ],
)
def test_differences_of_typography_are_merged(built_in_engine, left, right):
    assert built_in_engine.compare(left, right).paraphrase


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ("Je peux venir.", "Je ne peux pas venir."),
        ("Ich komme heute nach Hause.", "Ich komme heute nicht nach Hause."),
        ("Es ist schon da.", "Es ist schön da."),
        ("Puedo ir a la fiesta.", "Puedo ir a la playa."),
        ("Ik kom morgen.", "Ik kom morgen niet."),
        ("Я могу прийти.", "Я не могу прийти."),
        ("我能来", "我不能来"),
        ("काम करो", "कीम करो"),
    ],
)
def test_other_languages_are_not_merged_unless_the_words_are_equal(built_in_engine, left, right):
    assert not built_in_engine.compare(left, right).paraphrase
    assert built_in_engine.collapse([left, right]) == [[left], [right]]


def test_two_words_for_one_relative_are_not_different_names(built_in_engine):
    comparison = built_in_engine.compare("Tell Mum I'm late.", "Tell my mother I'm late.")
    assert comparison.probability > 0.5 and "different people" not in comparison.reason


def test_opposites_on_any_subject_are_rarely_merged(built_in_engine):
    rows = replies.read_rows(replies.CORPUS_DIRECTORY / "opposites.tsv")
    assert sum(built_in_engine.compare(row["a"], row["b"]).paraphrase for row in rows) <= 0.02 * len(rows)


def test_difference_past_token_limit_prevents_merge(built_in_engine):
    prefix = "we walked along the river and looked at the boats and " * 5
    assert not built_in_engine.compare(
        prefix + "then we swam in it", prefix + "then we ate some lunch there"
    ).paraphrase


@given(TEXTS, TEXTS)
def test_compare_is_symmetric_and_agrees_with_decide_merges(built_in_engine, left, right):
    detector = built_in_engine._models.detector
    left_text, right_text = detector.extractor.analyse([left, right])
    forward, other = detector.compare([(left_text, right_text), (right_text, left_text)])
    assert forward.probability == pytest.approx(other.probability, abs=2e-4)
    assert forward.reason == other.reason
    assert detector.decide_merges([(left_text, right_text)]) == [forward.paraphrase]


@given(st.lists(TEXTS, max_size=8))
def test_collapse_keeps_every_text_in_first_seen_order(built_in_engine, texts):
    groups = built_in_engine.collapse(texts)
    assert sorted(text for group in groups for text in group) == sorted(texts)
    first_indices = [texts.index(group[0]) for group in groups]
    assert first_indices == sorted(first_indices)


def test_collapse_separates_numbers_at_max_list_length(built_in_engine):
    groups = [[f"The parcel weighs {n} kilos.", f"the parcel weighs {n} kilos"] for n in range(2, 102)]
    assert built_in_engine.collapse([text for variants in zip(*groups) for text in variants]) == groups


@pytest.mark.parametrize(("left", "right"), [("3", "21"), ("1", "60"), ("2", "200"), ("1", "12"), ("5", "5000")])
def test_numbers_equal_only_after_unit_conversion_are_not_merged(built_in_engine, left, right):
    assert not built_in_engine.compare(f"The parcel weighs {left}.", f"The parcel weighs {right}.").paraphrase
