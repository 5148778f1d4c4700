import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dashreply.slots.registry import check_slot_names
from dashreply.slots.template import Template
from dashreply.text.numerals import spell_number
from dashreply.text.tokeniser import SLOT
from dashreply_training.mining.senders import hash_sender
from dashreply_training.mining.templates import MinedTemplate, load_extractor
from dashreply_training.mining.vocabulary import find_lower_case_words
from dashreply_training.mining.word_lists import is_profane

EXTRACTOR = load_extractor()


def extract_texts(message):
    return [template.text for template in EXTRACTOR.extract_templates(message) if isinstance(template, MinedTemplate)]


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("im on my way", ["I'm on my way."]),
        ("ON MY WAY!!!!!", ["On my way."]),
        ("Happy New Year", ["Happy new year."]),
        ("Running late. See you soon :) Bye", ["Running late.", "See you soon.", "Bye."]),
        ("Running late... see you soon 😀", ["Running late.", "See you soon."]),
        ("hahaha ok", ["Okay."]),
        ("gr8 c u b4 5pm", ["Great see you before <time>."]),
        ("thanks alot", ["Thanks a lot."]),
        ("lol", ["Haha."]),
        ("where r u", ["Where are you?"]),
        ("can you call me", ["Can you call me?"]),
        ("You're home?", ["You're home?"]),
        ("see you on friday", ["See you on <day>."]),
        ("see you tomorrow", ["See you tomorrow."]),
        ("are you free next tuesday at 6", ["Are you free <day> at <time>?"]),
        ("it is due on March 12th", ["It is due on <day>."]),
        ("I am at gate 4B", ["I am at gate <code>."]),
        ("you owe me £12.50", ["You owe me <money>."]),
        ("I lost 10 pounds", ["I lost <d> pounds."]),
        ("I'll be there in 10 minutes", ["I'll be there in <d> minutes."]),
        ("I'll be there in twenty five mins", ["I'll be there in <d> minutes."]),
        ("I'll be there in 1 minute", ["I'll be there in <d> minutes."]),
        ("I'll be there in <#> minutes", ["I'll be there in <d> minutes."]),
        ("Back in half an hour", ["Back in half an hour."]),
        ("Back in an hour", ["Back in an hour."]),
        ("It costs $15", ["It costs <money>."]),
        ("Which one?", ["Which one?"]),
        ("See you at 6:30", ["See you at <time>."]),
        ("See you at 7", ["See you at <time>."]),
        ("See you at 10pm", ["See you at <time>."]),
        ("See you at 6.45pm", ["See you at <time>."]),
        ("See you at six forty five", ["See you at <time>."]),
        ("See you at 7 p.m. Bring food.", ["See you at <time>.", "Bring food."]),
        ("Tell Sarah I'm late", ["Tell <name> I'm late."]),
        ("tell sarah i'm late", ["Tell <name> I'm late."]),
        ("Tell Oluwaseun Adeyemi I'm late", ["Tell <name> I'm late."]),
        ("Tell Mr. Brown I'm late", ["Tell <name> I'm late."]),
        ("tell will i'm late", ["Tell <name> I'm late."]),
        ("Tell Mum I'm late", ["Tell mum I'm late."]),
        ("thanks mark", ["Thanks <name>."]),
        ("Sarah's car is here", ["<name>'s car is here."]),
        ("Will you pay the bill?", ["Will you pay the bill?"]),
        ("Thanks, will do", ["Thanks, will do."]),
        ("Hope so", ["Hope so."]),
        ("Meet me at Starbucks", ["Meet me at <place>."]),
        ("I'm on Baker Street", ["I'm on <place>."]),
        ("i'm on mill road", ["I'm on <place>."]),
        ("I'm on the road", ["I'm on the road."]),
        ("I'm at the office", ["I'm at the office."]),
        ("It's a 10 minute drive", ["It's a <d> minute drive."]),
        ("I'm 5 minutes away", ["I'm <d> minutes away."]),
        ("What's the gate code?", ["What's the gate code?"]),
        ("I'm driving. Ring 555 0142.", ["I'm driving."]),
        ("I was going to the", []),
        ("42", []),
    ],
)
def test_extract_templates(message, expected):
    assert extract_texts(message) == expected


@pytest.mark.parametrize(
    "message",
    [
        "Call me on 07700 900123",
        "Call 555-0142",
        "Call 555.010.0142",
        "Call +44 (0)20 7946 0958",
        "Call 5 5 5 0 1 4 2",
        "Call 55 50 14 20",
        "Call ５５５０１４２",
        "Call 555\u200b0142",
        "call five five five oh one four two",
        "call double five, five, zero, one",
        "My number is 0142",
        "See https://example.com/a?b=sunshine",
        "See sunshine.shop",
        "See example.com/a?sunshine",
        "Mail sunshine..pepper@example.org",
        "See www. sunshine. com",
        "See sunshine . com",
        "See sunshine[.]com",
        "see sunshine dot com",
        "Mail sunshine@example.org",
        "Mail sunshine @ example. org",
        "mail sunshine (at) example (dot) org",
        "Follow @sunshine",
        "I'm at 12 Baker Street",
        "come to 12 green hill",
        "come to twelve mill lane",
        "Come to 221B Baker St.\nGreen Valley",
        "My address is the old mill",
        "Come up to flat 4",
        "It's SW1A 1AA",
        "it's n1 9gu",
        "It's 90210",
        "Your code is 4821",
        "PIN 4821",
        "The password is sunshine",
        "Sunshine. That's the wifi password.",
        "Use PX3748",
        "Enter SUNSHINE at checkout",
        "Cheers, Pepper",
        "hey pepper",
        "Aathi",
        "call 4 2 4 2",
        "It's alpha bravo echo",
        "It's X K Q",
        "Use 4111 1111 1111 1111",
        "Pay GB29 NWBK 6016 1331 9268 19",
        "The card ending 4242",
    ],
)
def test_private_message_yields_no_template(message):
    assert extract_texts(message) == []


NAMES = [
    "Sarah",
    "Mr Pepper",
    "Darren",
    "Xuhui",
    "Siobhán",
    "O'Brien",
    "Mark",
    "Rose",
    "Bill",
    "Will",
    "Grace",
    "John Green",
]
CONTEXTS = ["Thanks {}", "Tell {} I'm late", "{} is driving", "I'm with {}", "Good night, {}", "My name is {}", "{}"]


@pytest.mark.parametrize("case", [str, str.lower, str.upper])
@pytest.mark.parametrize("name", NAMES)
def test_names_never_leak(name, case):
    output = " ".join(text for context in CONTEXTS for text in extract_texts(case(context.format(name)))).lower()
    assert not [part for part in name.lower().split() if part in output]


@given(
    st.lists(st.integers(0, 9), min_size=4, max_size=16),
    st.sampled_from(["", " ", "-", ".", ". ", ", ", "/", "\n", " and "]),
    st.booleans(),
)
def test_digits_never_leak(digits, separator, is_spelled):
    number = (separator or " " * is_spelled).join(
        spell_number(digit)[0] if is_spelled else str(digit) for digit in digits
    )
    output = " ".join(extract_texts(f"Try {number} please")).lower()
    assert not re.search(r"\d|\b(zero|one|two|three|four|five|six|seven|eight|nine)\b", output)


@given(st.lists(st.sampled_from(["I'm", "at", "Sam", "'s", "5", "pm", "<", "d>", "the", ",", "$", "é", "=", "ok"])))
def test_every_template_can_be_exported(pieces):
    for text in extract_texts(" ".join(pieces)) + extract_texts("".join(pieces)):
        check_slot_names(text)
        assert re.fullmatch(r"[A-Za-z<][A-Za-z<>', ]*[.?]", text)
        assert len(Template(text).slots) == len(SLOT.findall(text))


@pytest.mark.parametrize(
    "spellings",
    [
        ["Alice", " alice ", "ALICE", "Al ice", "Ａｌｉｃｅ", "Alíce", "ali\u200bce", "Alice (mobile)", "'alice'"],
        ["Jo Smith", "Smith, Jo", "jo.smith"],
        [
            "+44 7700 900123",
            "07700900123",
            "0044-7700-900123",
            "tel:+447700900123",
            "447700900123.0",
            "Jo 07700 900123",
        ],
        ["+1 (202) 555-0142", "202.555.0142", "555 0142", "12025550142@sms.example.org"],
        ["jo@example.org", "Jo Smith <JO@example.org>", "jo+cars@example.org", "mailto:jo@example.org"],
        ["7", "007", "7.0"],
    ],
)
def test_sender_hash_ignores_formatting(spellings):
    (key,) = set(map(hash_sender, spellings))
    assert key is not None


def test_distinct_senders_have_distinct_hashes():
    senders = [
        "555 000 0000",
        "1",
        "user12",
        "user21",
        "Jo",
        "Al",
        "+44 7700 900123",
        "+44 7700 900124",
        "a@x.org",
        "b@x.org",
    ]
    assert len(set(map(hash_sender, senders)) - {None}) == len(senders)


@pytest.mark.parametrize("cell", ["", " ", "-", "?", "N/A", "Unknown", "NULL", "No Caller ID", "4.477E+11"])
def test_anonymous_sender_has_no_hash(cell):
    assert hash_sender(cell) is None


@pytest.mark.parametrize(
    ("text", "profane"),
    [("Oh shit.", True), ("Fucking traffic.", True), ("WTF?", True), ("Pass the class.", False), ("Hello.", False)],
)
def test_is_profane(text, profane):
    assert is_profane(text) == profane


def test_vocabulary_excludes_names():
    texts = ["Ask Mark for the key.", "Give Mark the mark.", "ask sarah", "It isn't here."]
    assert find_lower_case_words(texts) == ["for", "here", "key", "the"]
