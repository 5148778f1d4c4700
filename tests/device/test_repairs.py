import pytest
from hypothesis import given
from hypothesis import strategies as st

from dashreply.nbest.hypotheses import parse_hypotheses
from dashreply.nbest.words import join_words, split_words


def parse_table(table):
    """Return the rows `text -> expected` of `table`; a row without an arrow must stay unchanged."""
    rows = [row.strip().split(" -> ") for row in table.strip().splitlines()]
    return [pytest.param(row[0], row[-1], id=row[0]) for row in rows]


@pytest.fixture(scope="module")
def get_message(built_in_engine):
    def parse(hypotheses):
        parsed = parse_hypotheses(hypotheses, built_in_engine._models.lexicon, built_in_engine._models.repairer)
        return parsed[0].message if parsed else None

    return parse


CARRIERS = """
    tell her I'm on my way -> I'm on my way
    Can you tell them that I'll be late? -> I'll be late
    okay just let him know dinner is ready -> dinner is ready
    tell him that sounds great -> that sounds great
    tell him that that's fine -> that's fine
    tell her that traffic is bad -> traffic is bad
    reply yes -> yes
    no, tell her I'm busy -> I'm busy
    say sounds good -> sounds good
    just say no thanks -> no thanks
    say sorry to hear that -> sorry to hear that
    say about ten minutes -> about ten minutes
    say how about six -> how about six
    say it works for me -> it works for me
    text back running late -> running late
    text her back and say I'll ring her later -> I'll ring you later
    send him a message saying we've left -> we've left
    message them that we're outside -> we're outside
    respond with see you soon -> see you soon
    reply to him and ask where he is -> where are you?
    write back that I agree -> I agree
    tell her my battery is low -> my battery is low
    tell her everything is fine -> everything is fine
    tell him my phone died -> my phone died
    tell her me too -> me too
    tell her when I get home I'll call her -> when I get home I'll call you
    tell her I'm late and ask her if she can wait -> I'm late. can you wait?
    reply with a yes -> yes
    Reply, "On my way." -> On my way.
    tell her I said yes -> I said yes
    tell her if she's hungry there's soup -> if you're hungry there's soup
"""
IMPERATIVES = """
    tell them to start without me -> start without me
    tell her not to wait up -> don't wait up
    ask him to bring his charger -> bring your charger
    remind her to take her keys with her -> take your keys with you
    tell them to help themselves -> help yourself
"""
PRONOUNS = """
    tell her I'll call her back -> I'll call you back
    tell her I love her -> I love you
    tell her I'll give her a lift -> I'll give you a lift
    tell her I've got her coat -> I've got your coat
    tell her I'll keep her posted -> I'll keep you posted
    tell him the last slice is his -> the last slice is yours
    tell him he's welcome -> you're welcome
    tell him he's left his bag here -> you've left your bag here
    tell her she doesn't need to come -> you don't need to come
    tell him he always worries too much -> you always worry too much
    tell him the problem is he never listens -> the problem is you never listen
    let them know I'll meet them there -> I'll meet you there
    tell her I'll pick him up -> I'll pick him up
    tell her Sarah said she's late -> Sarah said she's late
    tell him mom said he can come -> mom said you can come
    tell them I found the keys and I'll bring them -> I found the keys and I'll bring them
    say I'll ring her tonight -> I'll ring you tonight
    reply she's asleep in her cot -> she's asleep in her cot
    say I'll bring them -> I'll bring them
"""
QUESTIONS = """
    ask him if he's home -> are you home?
    ask her whether she can call me -> can you call me?
    ask if she needs anything -> do you need anything?
    ask him if he's eaten -> have you eaten?
    ask him if he has the keys -> do you have the keys?
    ask her if she has finished -> have you finished?
    ask her if she got my message -> did you get my message?
    ask them if they liked it -> did you like it?
    ask him if he stopped for gas -> did you stop for gas?
    ask him if he called the bank -> did you call the bank?
    ask him if he did the dishes -> did you do the dishes?
    ask her if she'd like a coffee -> would you like a coffee?
    ask her if she still wants to go -> do you still want to go?
    ask him if he isn't coming -> are you not coming?
    ask him if there's any milk -> is there any milk?
    ask her if Friday works for her -> does Friday work for you?
    ask her if that works -> does that work?
    ask him if the kids are asleep -> are the kids asleep?
    ask him if the kids need a ride -> do the kids need a ride?
    ask her if Sam's train is late -> is Sam's train late?
    ask her if dinner's ready -> is dinner ready?
    ask him if I should wait -> should I wait?
    ask her where she is -> where are you?
    ask him what he wants for dinner -> what do you want for dinner?
    ask her what time the film starts -> what time does the film start?
    ask her what time dinner is -> what time is dinner?
    ask them how long they'll be -> how long will you be?
    ask him how his day was -> how was your day?
    ask her how many people are coming -> how many people are coming?
    ask her who's coming -> who's coming?
    ask him what happened -> what happened?
    ask her what to bring -> what should I bring?
    ask him is he home -> are you home?
    ask her where is she -> where are you?
"""
LITERAL_MESSAGES = """
    tell Sarah I'm late
    tell me when you're there
    tell her about the party
    tell him where we live
    tell them our postcode
    tell him everything
    I want to tell her in person
    please answer me
    tell her I said hi
    tell him happy birthday from me
    say hi to mum
    Can you say goodnight to the kids for me?
    say that again
    say when you're ready
    say it a bit slower
    let me know
    let them in
    ask your dad
    ask her for the address
    ask if you need anything
    reply when you can
    reply to my email
    reply with your address
    Please reply.
    no reply needed
    Say we miss it, then what?
    let's say six
    answer the door
    text me later
    text him the address
    send it back
    drop them off at school
    I'll tell her you called
"""
CORRECTIONS = """
    yes, I mean no -> no
    no wait yes -> yes
    Yes, actually no, I can't. -> no, I can't.
    no, sorry, yes I'm coming -> yes I'm coming
    pizza, no actually tacos -> tacos
    Get milk, I mean bread. -> Get bread.
    See you at four, no wait, five. -> See you at five.
    Ten minutes late, sorry, twenty. -> twenty minutes late.
    I can come, I mean I can't -> I can't come
    meet me at the station I mean the airport -> meet me at the airport
    I'm at home, I mean I'm at work -> I'm at work
    tell her four no wait five -> five
    I'm at the store, no, the bank -> I'm at the bank
    I missed the bus, sorry, the alarm was off
    I mean it
    yeah I mean no worries
    yeah no
    no sorry I can't
    I'm tired, I mean I've been up all night
    I can't come, no sorry, I have work
    there's no wait today
    I asked but actually no one came
    that's what I meant yesterday
"""
DISFLUENCIES = """
    i'm at the lib- the library -> i'm at the library
    i'm with m-m-maria -> i'm with maria
    I-I-I don't know -> I don't know
    see you to- tomorrow -> see you tomorrow
    I can't- I won't be there -> I won't be there
    I I'm on the the way -> I'm on the way
    can you, can you call me -> can you call me
    I'll be I'll be there soon -> I'll be there soon
    I'll re-read it, bye-bye
    I want to, I want to go home -> I want to go home
    pre- and post-op
    it's very very slow
    check in in ten minutes
    if you can you can come
    thank you you too
    I know that that is true
    code B-B-4
"""
PUNCTUATION = """
    i'm with maria period -> i'm with maria.
    okay comma are you home question mark -> okay, are you home?
    well done exclamation point -> well done!
    I'm on my period
    that was a stressful period
    it's still in the grace period
    traffic came to a full stop
    period
"""
ARTEFACTS = """
    I'm on my way. Thanks for watching! -> I'm on my way.
    Call me. Thank you for watching. Please subscribe. -> Call me.
    thanks for watching the kids
    Are you home? Are you home? -> Are you home?
    on my way on my way on my way on my way -> on my way
    I'm ******* not ******* coming
    f*** no, sh*t not today
    *cough* I'm late *engine noise* -> I'm late
"""
TABLES = (
    CARRIERS,
    IMPERATIVES,
    PRONOUNS,
    QUESTIONS,
    LITERAL_MESSAGES,
    CORRECTIONS,
    DISFLUENCIES,
    PUNCTUATION,
    ARTEFACTS,
)
ROWS = [row for table in TABLES for row in parse_table(table)]
VOCABULARY = sorted({word for row in ROWS for word in row.values[0].split()})


@pytest.mark.parametrize(("text", "expected"), ROWS)
def test_message_is_repaired(get_message, text, expected):
    assert get_message(text) == expected


@pytest.mark.parametrize(
    "hypotheses", ["the", "You", "you you you you", "Thank you for watching!", ["Thanks for watching!", "Thanks."]]
)
def test_output_for_silence_is_no_speech(built_in_engine, hypotheses):
    result = built_in_engine.suggest(hypotheses)
    assert (result.status, result.suggestions) == ("no_speech", ())


@pytest.mark.parametrize("text", ["Thank you.", "You?", "Bye."])
def test_short_reply_is_not_a_stray(get_message, text):
    assert get_message(text) == text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I'm ******* not ******* coming", "I'm not coming."),
        ("I'm f***ing not f***ing coming", "I'm not coming."),
        ("tell her I'm coming", "I'm coming."),
        ("tell them to start without me", "Start without me."),
        ("ask him if he's home", "Are you home?"),
        ("yes, I mean no", "No."),
    ],
)
def test_ranking_uses_the_repaired_message(built_in_engine, text, expected):
    candidates = ["I'm coming.", "I'm not coming.", "Start without me.", "Don't start without me.", "Are you home?"]
    assert built_in_engine.rerank(text, [*candidates, "I'm home.", "Yes.", "No."]).suggestions[0].text == expected


@pytest.mark.parametrize("text", ["I can't, won't & don't — it's $5-10 👍", "Sam's gonna say 'sure'."])
def test_join_words_inverts_split_words(text):
    assert join_words(split_words(text)) == text.replace(" —", "—")


@given(st.lists(st.sampled_from(VOCABULARY), min_size=1, max_size=8))
def test_any_word_sequence_gives_a_message_or_none(get_message, words):
    message = get_message(" ".join(words))
    assert message is None or message.strip()
