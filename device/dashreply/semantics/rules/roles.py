"""Rules for differences in semantic roles: who does what to whom."""

from itertools import islice, permutations

from dashreply.semantics.analysis import (
    AUXILIARIES,
    CLAUSE_ENDS,
    FUNCTION_WORDS,
    NO,
    PERSONS,
    YES,
    Mood,
    SentenceAnalysis,
    get_content_stems,
)
from dashreply.semantics.rules.context import Context
from dashreply.semantics.rules.hard import PERIODS, are_numbers_reversed
from dashreply.text.resources import get_word_set
from dashreply.text.stemmer import is_participle, stem_word
from dashreply.text.tokeniser import NUMBER, PAUSE

_POSSESSIVES, _OBJECT_PRONOUNS = get_word_set("meaning", "owners"), get_word_set("meaning", "objects")
_BEFORE_SUBJECT = AUXILIARIES | get_word_set("meaning", "question_words", "before_subject")
_DESIRE_VERBS, _CONTROL_VERBS = get_word_set("meaning", "wants"), get_word_set("meaning", "wants", "orders")
_RECEIVING_VERBS = get_word_set("meaning", "receiving")
_SYMMETRIC_LINKS = get_word_set("meaning", "either_way") | {PAUSE}
_BE_FORMS = get_word_set("meaning", "be")
_CANCELLING_WORDS = get_word_set("meaning", "undoing")
_CANCELLING_STEMS = frozenset(map(stem_word, _CANCELLING_WORDS))


def _has_reversed_speaker_role(left: SentenceAnalysis, right: SentenceAnalysis) -> bool:
    """The speaker is the agent of a verb in one sentence, and its object in the other."""
    return any(
        person == "speaker" == other_roles.get(("object", verb)) != other_roles.get((role, verb))
        and roles.get(("object", verb)) != person
        for roles, other_roles in permutations((_assign_roles(left), _assign_roles(right)))
        for (role, verb), person in roles.items()
        if role == "agent"
    )


def is_mirrored_reply(transcript: SentenceAnalysis, reply: SentenceAnalysis, context: Context) -> bool:
    """`reply` reverses the top two hypotheses in their own words: "Call me" for "stop calling me"."""
    stems = get_mirror_stems(transcript)
    if not stems or get_content_stems(reply) != stems or transcript.polarity != reply.polarity:
        return False
    hypotheses = (transcript, *islice(context.get_alternatives(), 1))
    return all(_has_reversed_speaker_role(one, reply) or has_cancelling_word(one) for one in hypotheses)


def has_reversed_transfer(left: SentenceAnalysis, right: SentenceAnalysis, context: Context) -> bool:
    """A person is the sender in one sentence, and the recipient in the other: "got your call", "called you"."""
    return any(
        role == "object"
        and person == PERSONS[owner]
        and (stem == stem_word(noun) or context.are_synonyms(stem, stem_word(noun)))
        for one, other in permutations((left, right))
        for verb, owner, noun in zip(one.sentence.words, one.sentence.words[1:], one.sentence.words[2:])
        if verb in _RECEIVING_VERBS and owner in _POSSESSIVES
        for (role, stem), person in _assign_roles(other).items()
    )


def has_swapped_arguments(left: SentenceAnalysis, right: SentenceAnalysis, _: Context) -> bool:
    """Two content words exchange positions around the same link: "Sam owes Tom", "from work to home"."""
    moved = _find_moved_stems(left, right)
    if len(moved) != 2 or NUMBER in moved or are_numbers_reversed(left, right):
        return False
    links = _get_words_between(left, moved), _get_words_between(right, moved)
    left_stems, right_stems = ([stem_word(word) for word in link if word not in FUNCTION_WORDS] for link in links)
    is_same_link = bool(links[0]) and (links[0] == links[1] or left_stems == right_stems != [])
    return is_same_link and _SYMMETRIC_LINKS.isdisjoint(links[0]) and _is_passive(left) == _is_passive(right)


def has_different_voice(left: SentenceAnalysis, right: SentenceAnalysis, _: Context) -> bool:
    """The arguments keep their order and only one sentence is passive: "Sam paid Tom", "Sam was paid by Tom"."""
    if _is_passive(left) == _is_passive(right):
        return False
    left_persons, right_persons = ([PERSONS[w] for w in one.sentence.words if w in PERSONS] for one in (left, right))
    return (
        len(left.content.keys() & right.content.keys()) > 1
        and not _find_moved_stems(left, right)
        and left_persons == right_persons
    )


def has_cancelling_word(analysis: SentenceAnalysis) -> bool:
    """Return whether `analysis` has a word such as "stop", which cancels the action that follows it."""
    return not _CANCELLING_WORDS.isdisjoint(analysis.vocabulary)


def get_mirror_stems(transcript: SentenceAnalysis) -> set[str]:
    """Return the content stems that a reply must have for `is_mirrored_reply` to apply."""
    return get_content_stems(transcript) - _CANCELLING_STEMS


def _assign_roles(analysis: SentenceAnalysis) -> dict[tuple[str, str], str]:
    """Return the person for each (role, stem). A sentence without content, such as "I can", has the empty stem."""
    words, roles = analysis.sentence.paused, dict[tuple[str, str], str]()
    agent, owner, last_stem = "", "", ""
    for previous, word, following in zip((PAUSE, *words), words, (*words[1:], PAUSE)):
        if word in PERSONS:
            ends_phrase = following in FUNCTION_WORDS and following not in AUXILIARIES
            if word in _POSSESSIVES and (word != "her" or not ends_phrase):
                owner = PERSONS[word]
            elif word in _OBJECT_PRONOUNS or (
                word == "you" and last_stem and following not in AUXILIARIES and previous not in _BEFORE_SUBJECT
            ):
                roles.setdefault(("object", last_stem), PERSONS[word])
                if previous == "let" or (following == "to" and previous in _CONTROL_VERBS):
                    agent = PERSONS[word]
            else:
                agent = PERSONS[word]
        elif word in CLAUSE_ENDS:
            last_stem = ""
        elif word not in FUNCTION_WORDS and word not in YES and word not in NO:
            last_stem = stem_word(word)
            if owner:
                roles.setdefault(("owner", last_stem), owner)
            if agent:
                roles.setdefault(("agent", last_stem), agent)
            owner = ""
            is_invitation = agent == "listener" and analysis.mood is not Mood.STATEMENT
            if word in _DESIRE_VERBS and (following != "to" or is_invitation):
                agent = ""  # "I need the link" and "Would you like to go?" leave the next agent unspecified
    return roles or {("agent", ""): agent}


def _find_moved_stems(left: SentenceAnalysis, right: SentenceAnalysis) -> list[str]:
    """Return the shared content stems whose rank differs between the sentences."""
    left_order = [stem for stem in left.content if stem in right.content]
    right_order = [stem for stem in right.content if stem in left.content]
    return [stem for stem, other in zip(left_order, right_order) if stem != other]


def _get_words_between(analysis: SentenceAnalysis, stems: list[str]) -> tuple[str, ...]:
    start, end = sorted(analysis.content[stem] for stem in stems)
    return analysis.sentence.paused[start + 1 : end]


def _is_passive(analysis: SentenceAnalysis) -> bool:
    """Return true for "was paid by Sam", and false for "be home by six"."""
    words = analysis.sentence.words
    return "by" in analysis.vocabulary and any(
        auxiliary in _BE_FORMS and preposition == "by" and is_participle(verb) and agent not in (NUMBER, *PERIODS)
        for auxiliary, verb, preposition, agent in zip(words, words[1:], words[2:], words[3:])
    )
