import pytest
from hypothesis import given
from hypothesis import strategies as st

from dashreply.slots.number_alignment import align_numbers
from dashreply.slots.template import Template
from dashreply.text.tokeniser import SLOT, strip_noise, tokenise

MINUTES, TIME, CODE = "I'll be there in <d> minutes.", "See you at <time>.", "The code is <d>."
FRAGMENTS = ["<d>", "<time>", "<name>", "<place>", "＜d＞", "<", ">", "\u0338", "'s", " ", "-", ":", ",", "$", "é", "½"]
WORDS = "a an one two twenty 5 30 oh half quarter past to or hour minutes hundred and point double p m noon ill"


def extract_numbers(template_text, transcript):
    template = Template(template_text)
    votes = align_numbers(template.sentence, template.slots, tokenise(transcript))
    return [votes[slot][0].value if slot in votes else None for slot in template.slots]


def build_cases(template, prefix, table):
    return [
        (template, f"{prefix} {transcript}", value)
        for value, spoken_forms in table.items()
        for transcript in spoken_forms.split("; ")
    ]


@pytest.mark.parametrize(
    ("template", "transcript", "value"),
    [
        *build_cases(
            MINUTES,
            "there in",
            {
                "25": "twenty five minutes; twenty-five mins; 25 min; 25min; about 25; ２５ minutes",
                "30": "half an hour; 1/2 an hour; ½ an hour; a half hour",
                "15": "a quarter of an hour",
                "45": "three quarters of an hour",
                "60": "an hour; one hour",
                "90": "an hour and a half; one and a half hours; 1.5 hours",
                "120": "two hours; 2 hrs; a hundred and twenty minutes",
                "70": "an hour and ten minutes",
                "1": "one minute; one more minute",
                "5 to 10": "five to ten minutes; five ten minutes; 5-10 minutes; five or ten minutes; 5, 10 minutes",
                None: "minutes; a few minutes; two days; ten miles; thirty seconds; 5:30",
            },
        ),
        *build_cases(MINUTES, "be there", {None: "at ten; by about five; at gate nine"}),
        *build_cases(
            TIME,
            "see you at",
            {
                "5:30": "five thirty; 530; 5.30; 5:30; 5 30; 5-30; 5, 30; half past five; half five",
                "6:05": "six oh five; five past six; 6 o5; 6:05",
                "8:45": "quarter to nine; a quarter to 9; eight forty five",
                "9:55": "five to ten",
                "7:00": "seven; seven o'clock; 7",
                "7:00 pm": "seven p m; 7pm; 7 P.M.; seven p. m.",
                "12:00 pm": "noon; midday; twelve noon",
                "12:00 am": "midnight; 12 midnight",
                "11:50 am": "ten to twelve pm",
                "17:30": "17:30; seventeen thirty",
                None: "exit twelve; 25:99; ten miles; the first one",
            },
        ),
        *build_cases(TIME, "see you", {None: "in ten; in ten minutes"}),
        *build_cases(
            CODE,
            "the code is",
            {"0471": "oh four seven one; 0471; zero four seven one; 0, 4, 7, 1", "4471": "double four seven one"},
        ),
        *build_cases("It takes <d> days.", "it takes", {"1": "one day", "14": "two weeks"}),
        *build_cases(CODE, "", {None: "no one is home; that one; one of them; one day you'll see"}),
    ],
)
def test_number_is_converted_for_its_slot(template, transcript, value):
    assert extract_numbers(template, transcript) == [value]


@pytest.mark.parametrize(
    ("template", "transcript", "values"),
    [
        ("Take exit <d>, then drive <d> miles.", "take exit twelve then drive three miles", ["12", "3"]),
        ("Take exit <d>, then drive <d> miles.", "drive three miles then take exit twelve", ["12", "3"]),
        ("Take exit <d>, then drive <d> miles.", "take exit twelve", ["12", None]),
        ("I'm free from <time> to <time>.", "i'm free from two to four", ["2:00", "4:00"]),
        ("I'm free between <time> and <time>.", "thirty to forty", [None, None]),
        ("Table for 2 at <time>.", "table for two at two", ["2:00"]),
        ("Table for 2 at <time>.", "table for three", [None]),
    ],
)
def test_numbers_are_aligned_with_slots(template, transcript, values):
    assert extract_numbers(template, transcript) == values


@pytest.mark.parametrize(
    ("template", "values", "text"),
    [
        (MINUTES, ["1"], "I'll be there in 1 minute."),
        (MINUTES, [None], "I'll be there in how many minutes?"),
        ("<d> more boxes, <d> parties and <d> pies.", ["1"] * 3, "1 more box, 1 party and 1 pie."),
        ("For <d> people.", ["1"], "For 1 person."),
        ("<d> is fine.", ["1"], "1 is fine."),
        ("It costs $<d>.", [None], "It costs how much?"),
        ("At <time> pm.", ["7:00 pm"], "At 7:00 pm."),
        ("<place> is shut.", ["the bank"], "The bank is shut."),
        ("Meet <name> at <time>.", [None, None], "Meet who at some time?"),
    ],
)
def test_template_is_rendered_with_values(template, values, text):
    assert Template(template).render(values) == text


@pytest.mark.parametrize(
    ("text", "expected_words"),
    [
        ("I’ll call you back", "i will call you back"),
        ("ill call you back", "i will call you back"),
        ("I'm ill", "i am ill"),
        ("On my way—", "on my way"),
        ("cant make it", "can not make it"),
        ("Um, OK, gonna be LATE!!", "okay going to be late"),
        ("[NOISE] Almost <unk> there(2) (engine revving) *sigh*", "almost there"),
        ("at the café", "at the cafe"),
    ],
)
def test_tokeniser_normalises_spelling_and_noise(text, expected_words):
    assert tokenise(strip_noise(text)).words == tuple(expected_words.split())


@given(
    st.lists(st.sampled_from([*FRAGMENTS, *(f"{word} " for word in WORDS.split())]) | st.text(max_size=2), max_size=40)
)
def test_template_has_one_slot_per_marker(pieces):
    template = Template("".join(pieces))
    assert [slot.type.marker for slot in template.slots] == SLOT.findall(template.text)
    assert not SLOT.search(template.render([None] * len(template.slots)))


@given(st.lists(st.sampled_from([*WORDS.split(), ",", "-", "007", "1/2", "9" * 30]), max_size=60))
def test_any_number_word_sequence_is_parsed(words):
    sentence = tokenise(" ".join(words))
    assert len(sentence.numbers) == sentence.words.count("#")
    for value in extract_numbers("From <time> to <time>, <d> to <d> hours.", " ".join(words)):
        assert value is None or value[0].isdigit()
