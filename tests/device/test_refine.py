import random
import re
import shutil
import string
import subprocess
import tracemalloc
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dashreply import InputError
from dashreply.bundle.reader import read_bundle
from dashreply.refinement.refiner import Refiner


@pytest.fixture(scope="module")
def refiner():
    return Refiner(read_bundle().sections)


def test_paper_example_after_each_phase(refiner):
    assert refiner.correct_spacing("lemme c") == "lem me c"
    assert refiner.correct_spelling("lem me c") == "let me see"
    assert refiner.refine("lemme c") == "let me see"


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("c u at 5:30, Priya. gate B12", "see you at 5:30, Priya. gate B12"),
        ("call me on 555-0142 b4 7:30", "call me on 555-0142 before 7:30"),
        ("b there in 10 mins", "be there in 10 minutes"),
        ("ur code is 048213", "your code is 048213"),
        ("ur late", "you're late"),
        ("going 2 work", "going to work"),
        ("I need 2 tickets 4 the show", "I need 2 tickets for the show"),
        ("map at https://example.com/a_b?x=1 c u there", "map at https://example.com/a_b?x=1 see you there"),
        ("pls mail u.r@example.com, @ur or #gr8", "please mail u.r@example.com, @ur or #gr8"),
        ("Siobhan and Nguyen r at the café", "Siobhan and Nguyen are at the café"),
        ("she is ill, we were at the well, bring ur id", "she is ill, we were at the well, bring your id"),
        ("sooooo tiiired", "so tired"),
        ("I'm comin' now", "I'm coming now"),
        ("he said 'meet me l8r at home'", "he said 'meet me later at home'"),
        ("plsss come", "please come"),
        ("Lemme  know,\tthx!\nU ok?", "Let me  know,\tthanks!\nYou ok?"),
        ("WHERE R U NOW", "WHERE ARE YOU NOW"),
        ("coffee w/o milk 😅", "coffee without milk 😅"),
        ("stop shoutin and complainin", "stop shouting and complaining"),  # by letter rules: no list has these
        ("see you tomor row", "see you tomorrow"),
        ("I willcall you later", "I will call you later"),
        ("Iwillbehomeintenminutes.", "I will be home in ten minutes."),
        ("see you at7:15", "see you at 7:15"),
        ("c u at gate b4 b4 u board", "see you at gate b4 before you board"),
        ("take the exit b4 the bridge", "take the exit before the bridge"),
        ("bus is l8 m8", "bus is late mate"),
        ("got room 4 u", "got room for you"),
        ("be there in 5 c u soon", "be there in 5 see you soon"),
        ("2 hr drive", "2 hour drive"),
        ("wait 1 min", "wait 1 minute"),
        ("ravi and deepa r here", "ravi and deepa are here"),
        ("its 12 mi away", "it's 12 mi away"),
        ("tom & jen r here", "tom & jen are here"),
        ("cal & wil r here", "cal & wil are here"),
        ("tom, r u there", "tom, are you there"),
        ("Sat or Sun?", "Saturday or Sunday?"),
        ("Mon, Wed or Sat", "Monday, Wednesday or Saturday"),
        ("jan or feb", "January or February"),
        ("in the sun on sat", "in the sun on Saturday"),
        ("WHERE R U", "WHERE ARE YOU"),
        ("hey. PLS CALL", "hey. PLEASE CALL"),
        ("wait 4 10 mins", "wait for 10 minutes"),
        ("table 4 2 pls", "table for 2 please"),
        ("need 2 buy eggs", "need to buy eggs"),
        ("going 2 watch movies", "going to watch movies"),
        ("i have 2 work late", "i have to work late"),
        ("shell be there soon", "she'll be there soon"),
        ("ill book a table", "I'll book a table"),
        ("got the wed morning slot", "got the Wednesday morning slot"),
        ("get me 2 the station", "get me to the station"),
        ("call me 2", "call me too"),
        ("gimme 2", "give me 2"),
        ("i owe u 2", "i owe you 2"),
        ("saw u of course", "saw you of course"),
        ("meet at the trainstation", "meet at the train station"),
    ],
)
def test_refine_normalises_texting(built_in_engine, message, expected):
    assert built_in_engine.refine(message) == expected
    assert built_in_engine.refine(expected) == expected


@pytest.mark.parametrize(
    "message",
    [
        "",
        " \n",
        "table for 2",
        "from 2 to 4",
        "plan b is gate c",
        "running late 😅👍🏽",
        "👍",
        "Tell US IT dept OK",
        "No, don't wait. Go!",
        "wtf",
        "take 4 2 times a day",
        "i need 2 6 inch nails",
        "i have 2 work days left",
        "we need 2 train tickets",
        "there are 4 school days left",
        "shell station is on the left",
        "Shell garage",
        "give me 2 please",
        "make it 2",
        "it's 2",
        "not 2 but 3",
        "i need 2 not 1",
        "buy 2 get 1 free",
        "U of M game",
        "lost 2 st this year",
        "3 bd 2 ba house",
        "5 d left",
        "pw is iloveyou",
        "wifi pass: letmein",
        "password for the wifi is opensesame",
        "use promo code freeship",
        "hi tom",
        "Friday (the 5th)'d suit me",
        "disneyplus",
        "watch it on amazonprime",
        "special k",
        "HR DEPT",
        "GATE B",
        "hehe",
        "hahahaa",
        "zaxbys or disneyplus",
        "hey kiddo, big tailback on the flyover",
        "we're at waitrose then poundland",
        "can you sign the doc",
        "it is 5 m long and 2 m wide",
        "it costs 20 k",
        "it is 20 c outside",
        "stuck on the m8",
        "a 2 bed flat",
        "flat 2 b",
        "Flat 2b, 4 Elm Rd",
        "my pin is 2 4 2 4",
        "we won 4 2",
        "the password is letmein",
        "my name is spelt r u t h",
        "x and y",
        "the e mail came",
        "the u bend is blocked",
        "hep b shot",
        "go n on main",
        "turn on to elm dr",
        "tom is late",
        "see tom at 5",
        "tell cal to call mr yu",
        "van der berg called",
        "she's an rn at the hospital",
        "he said 'come home pls'",
        "stfu ffs",
        "fuuuuck",
        "it may be a way in",
        "the password is hunter2",
        "the code is x7k2b4u",
        "order it on DoorDash or WhatsApp me",
        "Ask Oluwaseun or Chidinma",
        "it's $2, or 4% of 2.5, at 2-4 Elm Street :p",
        "see www.example.com/u/r?c=2&b=4 or example.org/2/u",
        "open c:\\ur\\b4.txt",
        "do a u-turn by the b&b",
        "Привет,какдела 今日は遅れます 늦을것같아",
        unicodedata.normalize("NFD", "the café in 서울"),
    ],
)
def test_refine_preserves_standard_text(built_in_engine, message):
    assert built_in_engine.refine(message) == message


@pytest.mark.parametrize("word", ["fr", "ur", "hm", "bb", "no", "k", "ya", "da", "wk"])
@pytest.mark.parametrize("template", ["{0} {0}", "ok {0} {0} see you", "{0} {0} {0}!"])
def test_repeated_word_is_refined_consistently(built_in_engine, word, template):
    refined = built_in_engine.refine(template.format(word))
    prefix, *_, suffix = map(re.escape, template.split("{0}"))
    assert re.fullmatch(rf"{prefix}(.+?)(?: \1){{{template.count('{0}') - 1}}}{suffix}", refined)


@pytest.mark.parametrize(
    ("message", "spoken"),
    [
        ("c u at https://www.example.com/a_b?x=1.", "see you at example.com."),
        ("(http://me:pw@maps.example.org:80/x#y) or example.org/a", "(maps.example.org) or example.org"),
        ("is it https://example.com?", "is it example.com?"),
        ("ha 😂😂 😂 ok 👍🏽👍🏽", "ha face with tears of joy ok thumbs up"),
        ("ok 👍👎", "ok thumbs up, thumbs down"),
        ("🍕🌮", "slice of pizza, taco"),
        ("🤷‍♀️ 🇳🇱❤️ 1️⃣", "shrug, flag NL, heart 1"),
        ("thx :) <3", "thanks smiley face, heart"),
        ("sorry:(((", "sorry sad face"),
        ("be there in <3 min", "be there in less than 3 minutes"),
        ("where r u??????", "where are you?"),
        ("what?!?! no!!! hmm......", "what? no! hmm..."),
        ("bring <ur passport>", "bring your passport"),
        ("*stars* and _marks_ for john_doe@example.com", "stars and marks for john_doe@example.com"),
        ("2*3 is ~5 & >4", "2 times 3 is about 5 and more than 4"),
        ("𝐰𝐡𝐞𝐫𝐞 𝐫 𝐮 ｎｏｗ ⓗⓘ ʜᴇʟʟᴏ", "where are you now hi hello"),
        ("20 m² or ½", "20 m² or ½"),
        ('Liked "a whole message"', "Liked a message."),
        ("Reacted 👎 to “See you at 5.”", "Reacted thumbs down to a message."),
        ('Loved "The Lord of the Rings"', 'Loved "The Lord of the Rings"'),
        ("ur code is 048213", "your code is 0 4 8 2 1 3"),
        ("4821 is your login code", "4 8 2 1 is your login code"),
        ("call 555-0142", "call 5 5 5, 0 1 4 2"),
        ("+44 7700 900123", "+4 4, 7 7 0 0, 9 0 0 1 2 3"),
        ("ref CU24RB", "ref C U 2 4 R B"),
        ("$12500, 50000 or 12500 people in 2027", "$12500, 50000 or 12500 people in 2027"),
        ("order 2 pizzas for 1830", "order 2 pizzas for 1830"),
        ("2027-01-08, 100-200, 10am, gate B12", "2027-01-08, 100-200, 10am, gate B12"),
        ("mail sam@example.com and/or ring", "mail sam@example.com and/or ring"),
    ],
)
def test_spoken_form(built_in_engine, message, spoken):
    assert built_in_engine.refine(message, spoken=True) == spoken
    assert built_in_engine.refine(spoken, spoken=True) == spoken


@given(st.text("ab1 <>&*_~[]{}|\\`^:)(=-＜＆＊\x01\x1b\u202e😂"))
def test_spoken_form_has_no_markup_characters(built_in_engine, message):
    assert not re.search(r"[<>&*~\[\]{}|\\`^\x01\x1b\u202e]", built_in_engine.refine(message, spoken=True))


def test_spoken_form_limits_the_number_of_symbol_names(built_in_engine):
    spoken = built_in_engine.refine("go🌮" * 5_000, spoken=True)
    assert (spoken.count("taco"), spoken.count("and more symbols"), spoken.count("go")) == (100, 1, 5_000)


def synthesise_phonemes(text):
    command = ["espeak-ng", "-q", "-x", "-m", "-v", "en-us", "--stdin"]
    phonemes = subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout
    return re.sub(r"[\s',_:!|]", "", phonemes)


@pytest.mark.skipif(not shutil.which("espeak-ng"), reason="needs espeak-ng")
@pytest.mark.parametrize(
    ("message", "expected_speech"),
    [
        ("pin 4821", "pin four eight two one"),
        ("call 555-1873", "call five five five, one eight seven three"),
        ("*big* day", "big day"),
        ("𝐡𝐞𝐥𝐥𝐨", "hello"),
        ("bring <ur passport>", "bring your passport"),
        ("say [[hello]]", "say hello"),
        ("thanks <3", "thanks heart"),
    ],
)
def test_espeak_reads_spoken_form_as_intended(built_in_engine, message, expected_speech):
    expected = synthesise_phonemes(expected_speech)
    assert synthesise_phonemes(built_in_engine.refine(message, spoken=True)) == expected
    assert synthesise_phonemes(message) != expected


@pytest.mark.parametrize("unit", ["a", "a.", "a-", "a'", ":", "www.", "a.b/", "c u ", "😂"])
def test_refine_accepts_long_repetitive_message(built_in_engine, unit):
    assert built_in_engine.refine(unit * (8_000 // len(unit)), spoken=True)


def test_refine_segments_long_message_without_spaces(built_in_engine):
    assert built_in_engine.refine("seeyouatthestation" * 300) == " ".join(["see you at the station"] * 300)


def test_refine_covers_the_whole_of_a_long_ordinary_message(built_in_engine):
    sentence = "The train leaves the station at noon and {} can take it from there to the coast. "
    assert built_in_engine.refine(sentence.format("u") * 480) == sentence.format("you") * 480
    assert built_in_engine.refine("c u l8r " * 5_000) == "see you later " * 5_000


def test_refine_preserves_the_remainder_past_the_work_limit(built_in_engine):
    remainder = "".join(random.Random(0).choices(string.ascii_lowercase, k=39_000)) + " c u"
    assert built_in_engine.refine(f"thx {remainder}") == f"thanks {remainder}"


@pytest.mark.parametrize("length", [2_000, 40_000])
def test_memory_is_bounded_for_one_repeated_letter(built_in_engine, length):
    built_in_engine.refine("lemme c")
    tracemalloc.start()
    try:
        built_in_engine.refine("a" * length)
        assert tracemalloc.get_traced_memory()[1] < 4 << 20
    finally:
        tracemalloc.stop()


def test_refine_rejects_message_over_length_limit(built_in_engine):
    with pytest.raises(InputError, match="40,000"):
        built_in_engine.refine("a" * 40_001)


def test_refine_preserves_built_in_templates(built_in_engine):
    catalogue = built_in_engine._models.catalogue
    templates = [catalogue.texts[index] for index in range(len(catalogue.texts))]
    standard = [text for text in templates if not re.search(r"\b(?:ya|probs)\b", text)]  # these two are texting
    assert [text for text in standard if built_in_engine.refine(text) != text] == []


FRAGMENTS = (
    "u r c b 2 4 ur lemme gonna ill to mor row sooo U I Priya w/ thx the at 5:30 é 한 😅 https://a.bc/d ' - . , !"
    ' <3 :) * _ & 048213 code AB12CD Sat or ? "'
)
MESSAGES = st.lists(st.sampled_from([*FRAGMENTS.split(), *" " * 15, "\n"]), max_size=25).map("".join)


@given(MESSAGES | st.text(), st.booleans())
def test_refine_is_idempotent(built_in_engine, message, spoken):
    expected = built_in_engine.refine(message, spoken)
    assert built_in_engine.refine(expected, spoken) == expected


@given(MESSAGES | st.text())
def test_phase_one_changes_only_spaces(refiner, message):
    assert refiner.correct_spacing(message).replace(" ", "") == message.replace(" ", "")


@given(
    MESSAGES,
    st.from_regex(r"https://[a-z]{1,5}\.com/[a-z2_?=&/]{1,12}|[ur]{1,3}@[bc]\.org|[@#][ur24]{1,4}", fullmatch=True),
    MESSAGES,
)
def test_refine_preserves_links_addresses_and_tags(built_in_engine, prefix, token, suffix):
    assert token in built_in_engine.refine(f"{prefix} {token} {suffix}").split()
