"""Every spoken word of a value reaches its slot, or the result is not `sure`."""

from random import Random

import pytest

from dashreply import InputError
from dashreply.text.days import MONTH_LENGTHS, WEEKDAYS
from dashreply.text.numerals import ORDINALS, spell_number
from dashreply_training.datasets.slot_values import verbalise_number

MINUTES, TIME, DAY = "I'll be there in <d> minutes.", "See you at <time>.", "See you on <day>."
MONEY, CODE, NUMBER = "You owe me <money>.", "My seat is <code>.", "The code is <d>."
NAME, PLACE = "I'm with <name>.", "I'm at <place>."
TEMPLATES = [
    *(MINUTES, TIME, DAY, MONEY, CODE, NUMBER, NAME, PLACE, "I'm at exit <d>.", "I'm at the taxi rank."),
    *("It's <d> degrees.", "I collected £<d>.", "See you tomorrow.", "I'll call at <time> in the morning."),
    *("Order <code> arrives on <day> at <time>.", "Say hi to <name>.", "I'm seeing the doctor.", "Good morning."),
]
DIGIT_WORDS = ["oh", *(spell_number(digit)[0] for digit in range(1, 10))]
LETTER_WORDS = {"B": "bravo", "C": "charlie", "D": "delta", "K": "kilo", "T": "tango", "Z": "zulu"}
ORDINAL_WORDS = {value: word for word, value in ORDINALS.items()}
PEOPLE = ["Tessa", "Omar", "Priya", "Lucas", "Hannah", "Diego"]


@pytest.fixture(scope="module")
def engine(make_engine):
    return make_engine(TEMPLATES)


def generate_minutes(rng):
    hours, minutes = rng.randint(1, 4), rng.randint(2, 59)
    fraction, extra = rng.choice([("a half", 30), ("a quarter", 15), ("three quarters", 45)])
    return rng.choice(
        [
            (f"{verbalise_number(minutes)} minutes", minutes),
            (f"{minutes} mins", minutes),
            (f"{verbalise_number(hours)} hours and {verbalise_number(minutes)} minutes", 60 * hours + minutes),
            (f"{verbalise_number(hours)} and {fraction} hours", 60 * hours + extra),
            (f"{verbalise_number(hours)} hours and {fraction}", 60 * hours + extra),
            (f"{fraction} of an hour", extra),
            (f"{hours} 1/2 hours", 60 * hours + 30),
            (f"{hours}½ hours", 60 * hours + 30),
            (f"{verbalise_number(hours)} point five hours", 60 * hours + 30),
            (".25 hours", 15),
        ]
    )


def generate_time(rng):
    hour, minute = rng.randint(1, 11), rng.choice([5, 10, 15, 20, 25, 30])
    hour_words, minute_words = verbalise_number(hour), verbalise_number(minute)
    digital = f"{hour_words} {'oh ' * (minute < 10)}{minute_words}"
    spoken, value = rng.choice(
        [
            (digital, f"{hour}:{minute:02}"),
            (f"{hour}:{minute:02}", f"{hour}:{minute:02}"),
            (f"{hour_words} o'clock", f"{hour}:00"),
            (f"{minute_words} past {hour_words}", f"{hour}:{minute:02}"),
            (f"{minute_words} minutes to {verbalise_number(hour + 1)}", f"{hour}:{60 - minute}"),
        ]
    )
    suffixes = {"": "", " p m": " pm", " in the evening": " pm", " pm eastern": " pm Eastern", " GMT": " GMT"}
    suffix = rng.choice([*suffixes][: 1 if " to " in spoken else None])
    return spoken + suffix, value + suffixes[suffix]


def generate_day(rng):
    weekday, month, day = rng.choice(WEEKDAYS), rng.choice([*MONTH_LENGTHS]), rng.randint(1, 28)
    ordinal = ORDINAL_WORDS.get(day) or f"twenty {ORDINAL_WORDS[day - 20]}"
    return rng.choice(
        [
            (weekday, weekday.title()),
            (f"next {weekday}", f"next {weekday.title()}"),
            (f"{weekday} evening", f"{weekday.title()} evening"),
            (f"the {ordinal} of {month}", f"{day} {month.title()}"),
            (f"{month} {ordinal}", f"{month.title()} {day}"),
            (f"{month.title()} {day}", f"{month.title()} {day}"),
            (f"{weekday} the {ordinal} of {month}", f"{weekday.title()} {day} {month.title()}"),
        ]
    )


def generate_money(rng):
    whole, cents = rng.randint(2, 999), rng.randint(10, 99)
    unit, symbol, subunit = rng.choice([("dollars", "$", "cents"), ("pounds", "£", "pence")])
    whole_words, cent_words = verbalise_number(whole), verbalise_number(cents)
    return rng.choice(
        [
            (f"{whole_words} {unit}", f"{symbol}{whole}"),
            (f"{whole_words} {unit} {cent_words}", f"{symbol}{whole}.{cents}"),
            (f"{whole_words} {unit} and {cent_words} {subunit}", f"{symbol}{whole}.{cents}"),
            (f"{symbol}{whole}.{cents}", f"{symbol}{whole}.{cents}"),
            (f"{cent_words} {subunit}", f"{symbol}0.{cents}"),
            (f"{symbol}{whole}k", f"{symbol}{whole}000"),
        ]
    )


def generate_code(rng):
    symbols = [*rng.choices([*LETTER_WORDS], k=rng.randint(1, 2)), *rng.choices("123456789", k=rng.randint(1, 3))]
    symbols = symbols[:: rng.choice([1, -1])]
    spell_letter = rng.choice([str.lower, LETTER_WORDS.get])
    words = [DIGIT_WORDS[int(symbol)] if symbol.isdigit() else spell_letter(symbol) for symbol in symbols]
    return rng.choice([" ".join(words), " ".join(symbols), "".join(symbols)]), "".join(symbols)


def generate_number(rng):
    digits, thousands, remainder = rng.choices(range(10), k=4), rng.randint(1, 999), rng.randint(1, 999)
    words, value = [DIGIT_WORDS[digit] for digit in digits], "".join(map(str, digits))
    return rng.choice(
        [
            (" ".join(words), value),
            (f"double {' '.join(words)}", value[0] + value),
            (f"{' '.join(words[:3])} triple {words[3]}", value + value[3] * 2),
            (f"{value}-{remainder:03}", f"{value}-{remainder:03}"),
            (f"{verbalise_number(thousands)} thousand {verbalise_number(remainder)}", 1000 * thousands + remainder),
            (f"{verbalise_number(thousands)} million {verbalise_number(remainder)}", 10**6 * thousands + remainder),
        ]
    )


def generate_name(rng):
    first, second, third = rng.sample(PEOPLE, 3)
    value = rng.choice([first, f"{first} Novak", f"{first} and {second}", f"{first}, {second} and {third}"])
    return rng.choice([(value, value), (value.lower(), value), (" ".join(first.lower()), first)])


def generate_place(rng):
    street = f"{rng.choice(['Oak', 'Fifth', 'North Mill', 'King'])} {rng.choice(['Street', 'Avenue', 'Road'])}"
    value = rng.choice([street, f"{rng.randint(2, 1300)} {street}", f"{street}, Denver"])
    return rng.choice([(value, value), (value.lower(), value)])


GENERATORS = {
    MINUTES: generate_minutes,
    TIME: generate_time,
    DAY: generate_day,
    MONEY: generate_money,
    CODE: generate_code,
    NUMBER: generate_number,
    NAME: generate_name,
    PLACE: generate_place,
}


@pytest.mark.parametrize("template", GENERATORS)
def test_sure_result_has_the_generated_value(engine, template):
    rng, results = Random(0), []
    for _ in range(80):
        spoken, value = GENERATORS[template](rng)
        for result in (
            engine.suggest(f"{template.partition('<')[0]}{spoken}"),
            engine.complete(template, [None], spoken),
        ):
            results.append((spoken, str(value), result.status, result.suggestions and result.suggestions[0].slots))
    assert [result for result in results if result[2] == "sure" and result[3] != (result[1],)] == []
    assert sum(status == "sure" for _, _, status, _ in results) > 0.7 * len(results)


@pytest.mark.parametrize(
    ("transcript", "text"),
    {
        "I'll be there in two and a quarter hours": "I'll be there in 135 minutes.",
        "I'll be there in .5 hours": "I'll be there in 30 minutes.",
        "I'll be there in twenty. Five minutes.": "I'll be there in 25 minutes.",
        "It's -5 degrees": "It's -5 degrees.",
        "i collected fifty pence": "I collected £0.50.",
        "i collected eighty five p": "I collected £0.85.",
        "i collected five p": "I collected £0.05.",
        "i'm at exit b twelve": "I'm at exit B12.",
        "i'm at one twenty oak street": "I'm at 120 Oak Street.",
        "see you at six in the morning": "See you at 6:00 am.",
        "i'll call at six in the morning": "I'll call at 6:00 in the morning.",
        "see you at quarter to midnight": "See you at 11:45 pm.",
        "see you at half past noon": "See you at 12:30 pm.",
        "see you at twelve to ten": "See you at 9:48.",
        "see you at six five p m": "See you at 6:05 pm.",
        "see you at seventeen hundred hours": "See you at 17:00.",
        "see you the day after tomorrow": "See you the day after tomorrow.",
        "see you on monday or tuesday": "See you on Monday or Tuesday.",
        "see you on the twenty first": "See you on the 21st.",
        "see you on fry day": "See you on Friday.",
        "order b twelve arrives on march 12 at six": "Order B12 arrives on March 12 at 6:00.",
        "i'm at exit twelve b": "I'm at exit 12B.",
        "I'm at exit 4A.": "I'm at exit 4A.",
        "i'm at the ER": "I'm at the ER.",
        "i'm with carrie spelt k a r i": "I'm with Kari.",
        "i'm at the taxi rink": "I'm at the taxi rank.",
    }.items(),
)
def test_first_reply_has_the_whole_value(engine, transcript, text):
    assert engine.suggest(transcript, min_confidence=0).suggestions[0].text == text


def test_fixed_row_wins_over_a_day_slot(engine):
    assert engine.suggest("see you tomorrow").suggestions[0].template == "See you tomorrow."


@pytest.mark.parametrize(
    ("template", "answer"),
    [
        *((NUMBER, answer) for answer in ("two dozen", "oh seven", "twelve dash", "five and a bit")),
        *((MINUTES, answer) for answer in ("ten minutes thirty seconds", "twenty odd")),
        *((TIME, answer) for answer in ("seven tonight", "six india time")),
        *((DAY, answer) for answer in ("two weeks after friday", "friday at six", "february thirtieth")),
        *((CODE, answer) for answer in ("be twelve", "a hotel", "b twelve for")),
        (MONEY, "five hundred yen"),
        ("It costs $<d>.", "fifty pounds"),
        ("At <time> pm.", "seven a m"),
        (NAME, "the neighbour at number twelve"),
    ],
)
def test_partly_parsed_value_is_not_sure(engine, template, answer):
    assert engine.complete(template, [None], answer).status != "sure"


@pytest.mark.parametrize("template", [MONEY, "You owe me <d>."])
def test_both_readings_of_a_price_are_listed(engine, template):
    result = engine.rerank("you owe me two fifty", [template], min_confidence=0)
    assert (result.status, [one.slots for one in result.suggestions]) == ("choose", [("2.50",), ("250",)])


@pytest.mark.parametrize("answer", ["any day but friday", "any day except monday", "a day other than friday"])
def test_excluded_value_fills_nothing(engine, answer):
    result = engine.complete(DAY, [None], answer)
    assert (result.status, result.offers) == ("incomplete", (result.suggestions[0].prompt,))


@pytest.mark.parametrize(
    ("template", "answer"), [(TIME, "after five"), (MINUTES, "no more than twenty"), (MINUTES, "at least twenty")]
)
def test_qualified_answer_has_low_confidence(engine, template, answer):
    result = engine.complete(template, [None], answer)
    assert result.status == "choose"
    assert result.suggestions[0].confidence < 0.5


@pytest.mark.parametrize("hypotheses", [["fifteen"], ["fifteen", "fifty"]])
def test_complete_offers_each_reading(engine, hypotheses):
    result = engine.complete(MINUTES, [None], hypotheses)
    assert result.offers == tuple(MINUTES.replace("<d>", value) for value in ("15", "50")[: len(hypotheses)])


@pytest.mark.parametrize("answer", ["b for bravo seven seven x", "b as in boy seven seven x"])
def test_spelling_word_is_one_letter(engine, answer):
    assert engine.complete(CODE, [None], answer).offers == (CODE.replace("<code>", "B77X"),)


@pytest.mark.parametrize(
    ("transcript", "text"),
    {
        "it's in locker two oh five": "It's in locker 205.",
        "it's in pod two oh five": "It's in pod 205.",
        "see you at about two oh five": "See you at about 2:05.",
        "i paid eighty five p": "I paid 85p.",
    }.items(),
)
def test_context_selects_the_dictated_number_format(engine, transcript, text):
    assert engine.suggest(transcript).dictation == text


def test_pronoun_one_is_not_a_price(engine):
    assert engine.rerank("you owe me one", ["You owe me <d>."]).offers[0] == "You owe me one."


def test_place_ends_before_a_phrase_of_time(engine):
    result = engine.rerank("i'm heading to leeds after lunch", ["I'm heading to <place>."], min_confidence=0)
    assert result.status != "sure"
    assert result.suggestions[0].slots == ("Leeds",)


def test_contact_that_differs_in_a_reduced_vowel_is_a_homophone(engine):
    assert engine.with_names(["Katherine"]).suggest("i'm with catherine").offers == ("I'm with Katherine.",)


def test_answer_may_repeat_the_template(engine):
    result = engine.complete("<name> signed for it.", [None], "john smith signed for it")
    assert (result.status, result.suggestions[0].slots) == ("sure", ("John Smith",))


@pytest.mark.parametrize(
    ("transcript", "text"),
    {
        "i'm at five guys": "I'm at Five Guys.",
        "i'm at seven eleven": "I'm at 7-Eleven.",
        "i'm at saint mary's church": "I'm at St. Mary's Church.",
        "i'm with doctor okafor": "I'm with Dr. Okafor.",
        "i'm with tessa omar and leigh": "I'm with Tessa, Omar and Lee.",
    }.items(),
)
def test_listed_name_is_spelt_as_listed(engine, transcript, text):
    named = engine.with_names(["Dr. Okafor", "Tessa", "Omar", "Lee"], ["Five Guys", "7-Eleven", "St. Mary's Church"])
    assert named.suggest(transcript, min_confidence=0).suggestions[0].text == text


def test_contact_that_differs_in_one_phone_is_listed(engine):
    result = engine.with_names(["Devi"]).suggest("say hi to debbie")
    assert (result.status, {one.slots for one in result.suggestions[:2]}) == ("choose", {("Devi",), ("Debbie",)})


@pytest.mark.parametrize("candidate", ["In %d minutes.", "Call %1$s.", "In {0} minutes.", "Call ${name}."])
def test_format_placeholder_is_rejected(engine, candidate):
    with pytest.raises(InputError, match="placeholder"):
        engine.rerank("call me", [candidate])


def test_percent_sign_is_not_a_placeholder(engine):
    assert engine.rerank("i'm 100% sure", ["I'm 100% sure."]).suggestions[0].text == "I'm 100% sure."
