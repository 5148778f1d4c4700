"""Turns indirect speech into direct speech: shifts the recipient's pronouns, and inverts embedded questions."""

from collections.abc import Sequence

from dashreply.nbest.words import get_punctuation, get_words, replace_word, set_punctuation
from dashreply.phonetics.lexicon import Lexicon
from dashreply.semantics.analysis import AUXILIARIES, DETERMINERS, FUNCTION_WORDS, TIMES
from dashreply.text.numerals import UNITS, is_numeral
from dashreply.text.resources import ENGLISH, get_word_set
from dashreply.text.tokeniser import Token

RECIPIENTS: dict[str, list[str]] = {name: forms.split() for name, forms in ENGLISH["grammar"]["recipients"].items()}
QUESTION_WORDS = get_word_set("meaning", "question_words")
SUBJECT_PRONOUNS = get_word_set("grammar", "subject_pronouns")

_ANTECEDENTS = {name: frozenset(nouns.split()) for name, nouns in ENGLISH["grammar"]["antecedents"].items()}
_FIRST_NAMES = get_word_set("meaning", "first_names")
_AFTER_OBJECT = FUNCTION_WORDS | TIMES | get_word_set("grammar", "after_object")
_ADVERBS, _QUESTION_NOUNS = get_word_set("grammar", "adverbs"), get_word_set("grammar", "question_nouns")
_PARTICIPLES = get_word_set("grammar", "perfect_participles")
_PAST_TENSES: dict[str, str] = ENGLISH["grammar"]["past_tenses"]
_SECOND_PERSON = {"is": "are", "was": "were", "has": "have", "does": "do"}
_CLITICS = {"are": "'re", "have": "'ve"}
_SUBJECT_STARTS = SUBJECT_PRONOUNS | DETERMINERS
_FINITE_AUXILIARIES = AUXILIARIES | {"'s"}


def shift_pronouns(tokens: list[Token], recipient: str) -> list[Token]:
    """Return `tokens` with the pronouns of `recipient` in the second person, up to the first other antecedent."""
    if not recipient:
        return tokens
    subject, _, determiner, possessive, reflexive = forms = RECIPIENTS[recipient]
    shifted, words = list(tokens), [*get_words(tokens), ""]
    for index, word in enumerate(words[:-1]):
        if _is_antecedent(tokens, index, recipient):
            break
        if word not in forms:
            continue
        following = "" if get_punctuation(tokens[: index + 1]) else words[index + 1]
        if word == reflexive:
            pronoun = "yourself"
        elif word == determiner and _starts_noun_phrase(following, is_ambiguous=word == "her"):
            pronoun = "your"
        else:
            pronoun = "yours" if word == possessive else "you"
        shifted[index] = replace_word(tokens[index], pronoun)
        if word == subject != "they":
            _agree_verb(shifted, index)
    return shifted


def infer_recipient(words: Sequence[str]) -> str:
    """Return the recipient of a message whose carrier has no object, or "" if no pronoun is likely to be one.

    A singular object is ("say I'll ring her"). A subject usually answers a question about a third person ("reply she's
    asleep"), and a plural usually refers to things.
    """
    singular = [(name, forms) for name, forms in RECIPIENTS.items() if name != "them" and set(forms) & set(words)]
    return singular[0][0] if len(singular) == 1 and singular[0][1][0] not in words else ""


def build_question(tokens: list[Token], recipient: str, lexicon: Lexicon) -> list[Token] | None:
    """Return the direct form of the embedded question `tokens`, or None if they are not a question."""
    words = [*get_words(tokens), "", ""]
    if words[0] in ("if", "whether"):
        question_phrase, clause = [], tokens[3 if words[1:3] == ["or", "not"] else 1 :]
    elif words[0] in QUESTION_WORDS:
        length = _measure_question_phrase(words)
        question_phrase, clause = tokens[:length], tokens[length:]
    elif words[0] in AUXILIARIES and words[1] in _SUBJECT_STARTS:
        question_phrase, clause = [], tokens
    else:
        return None
    if not recipient:  # in "ask if he's home", the subject is the recipient
        subject = next((word for word in words if word in SUBJECT_PRONOUNS), "")
        recipient = next((name for name, forms in RECIPIENTS.items() if forms[0] == subject), "")
        if subject == "you":  # "ask if you need anything"
            return None
    question = question_phrase + _invert_clause(shift_pronouns(clause, recipient), bool(question_phrase), lexicon)
    return set_punctuation(question, "?") if question else None


def _is_antecedent(tokens: list[Token], index: int, recipient: str) -> bool:
    """Return whether later pronouns of the form of `recipient` may refer to `tokens[index]`."""
    word, written = tokens[index]
    if word in _ANTECEDENTS[recipient]:
        return True
    if recipient == "them":
        is_plural = word.endswith("s") and not word.endswith(("ss", "us")) and word not in FUNCTION_WORDS
        return is_plural and word not in UNITS and index > 0 and tokens[index - 1][0] in DETERMINERS
    is_capitalised = index > 0 and written.istitle() and not get_punctuation(tokens[:index])
    is_subject = index + 1 < len(tokens) and is_finite_verb(tokens[index + 1][0])
    return word in _FIRST_NAMES or (is_capitalised and is_subject and word not in FUNCTION_WORDS | TIMES)


def _starts_noun_phrase(word: str, is_ambiguous: bool) -> bool:
    """Return whether the pronoun before `word` is a determiner. One that `is_ambiguous` may be an object."""
    if not is_ambiguous:
        return bool(word) and word not in FUNCTION_WORDS
    return bool(word) and word not in _AFTER_OBJECT and not is_numeral(word)


def _agree_verb(tokens: list[Token], subject_index: int) -> None:
    """Change the verb of the singular subject `tokens[subject_index]` to the second person, in place."""
    words = [*get_words(tokens), ""]
    index = _skip_adverbs(words, subject_index + 1)
    auxiliary_index = subject_index - 1 - (words[subject_index - 1] == "not")
    if auxiliary_index >= 0 and words[auxiliary_index] in _SECOND_PERSON and not is_finite_verb(words[index]):
        index = auxiliary_index  # already inverted: "is he home"
    verb = words[index]
    if verb in _SECOND_PERSON:
        is_contracted = tokens[index][1].startswith("'")
        verb = _SECOND_PERSON[_expand_auxiliary(words, index) if is_contracted else verb]
        written = _CLITICS[verb] if is_contracted else verb
        tokens[index] = verb, written + get_punctuation(tokens[: index + 1])
    elif _is_third_person(verb):
        tokens[index] = replace_word(tokens[index], _strip_third_person(verb))


def _measure_question_phrase(words: list[str]) -> int:
    """Return the length of the question phrase that starts `words`: "where", "how long", "which train"."""
    for index, word in enumerate(words[1:], 1):
        if word in _SUBJECT_STARTS or word == "to" or (index == 1 and is_finite_verb(word) and words[0] != "which"):
            return index
        if word in _FINITE_AUXILIARIES:
            break
    if words[0] == "how" and words[1] in ("many", "much") and words[3] in _FINITE_AUXILIARIES:
        return 3
    has_modifier = words[0] in ("which", "whose") or words[1] in _QUESTION_NOUNS
    return 1 + (has_modifier or (words[0] == "how" and words[1] in ENGLISH["meaning"]["after_question_word"].split()))


def _invert_clause(clause: list[Token], follows_question_phrase: bool, lexicon: Lexicon) -> list[Token]:
    """Return the declarative `clause` with an auxiliary before its subject, or unchanged if it has no subject."""
    words = [*get_words(clause), ""]
    if not clause or words[0] in _FINITE_AUXILIARIES:
        return clause
    if words[0] == "to":  # "what to bring"
        return [("should", "should"), ("i", "I"), *clause[1:]]
    if words[0] in SUBJECT_PRONOUNS:
        index = _skip_adverbs(words, 1)
    elif follows_question_phrase and words[0] not in DETERMINERS and is_finite_verb(words[0]):
        return clause  # the question word is the subject: "who called"
    else:
        index = _find_verb(words)
    if not 0 < index < len(clause):
        return clause
    verb = words[index]
    if verb in _FINITE_AUXILIARIES and _is_auxiliary_use(words, index):
        auxiliary = _expand_auxiliary(words, index) if clause[index][1].startswith("'") else verb
        rest = [("not", "not") if token == ("not", "n't") else token for token in clause[index + 1 : index + 2]]
        return [(auxiliary, auxiliary), *clause[:index], *rest, *clause[index + 2 :]]
    if base := _strip_past_tense(verb, lexicon):
        auxiliary = "did"
    elif verb in ("has", "does") or _is_third_person(verb):
        auxiliary, base = "does", _SECOND_PERSON.get(verb) or _strip_third_person(verb)
    else:
        auxiliary, base = "do", verb
    main_verb = clause[index] if base == verb else replace_word(clause[index], base)
    return [(auxiliary, auxiliary), *clause[:index], main_verb, *clause[index + 1 :]]


def _find_verb(words: list[str]) -> int:
    """Return the index of the finite verb after the noun phrase that starts `words`, or 0."""
    head_index = int(words[0] in DETERMINERS and not (words[0] in ("that", "this") and is_finite_verb(words[1])))
    for index in range(head_index + 1, len(words) - 1):
        word, following = words[index : index + 2]
        if word == "'s" and any(map(is_finite_verb, words[index + 2 :])):
            continue  # a possessive: "Sam's train is late"
        if word in _FINITE_AUXILIARIES or (is_finite_verb(word) and not is_finite_verb(following)):
            return index
        if _is_third_person(words[index - 1]) and word not in FUNCTION_WORDS and word not in _ADVERBS:
            return index  # after a plural: "the kids need"
    return 0


def _is_auxiliary_use(words: list[str], index: int) -> bool:
    """Return whether `words[index]` can be inverted; "have" and "do" cannot where they are main verbs."""
    if words[index] in ("have", "has", "had"):
        following = words[_skip_adverbs(words, index + 1)]
        return following in _PARTICIPLES or following.endswith("ed") or following in ("done", "gone", "lost", "put")
    return words[index] not in ("do", "does", "did") or words[index + 1] in ("not", "")


def _expand_auxiliary(words: list[str], index: int) -> str:
    """Return the full form of the clitic at `index`: "'s" is "is" or "has", and "'d" is "would" or "had"."""
    if words[index] not in ("is", "'s", "would"):
        return words[index]
    index_after = _skip_adverbs(words, index + 1)
    following = words[index_after]
    if words[index] == "would":
        return "had" if following in _PARTICIPLES - {"come", "read"} or following == "better" else "would"
    is_transitive = following.endswith(("ed", "done", "lost")) and words[index_after + 1] in DETERMINERS | {"it", "me"}
    return "has" if following in _PARTICIPLES or is_transitive else "is"


def _skip_adverbs(words: list[str], index: int) -> int:
    while words[index] in _ADVERBS:
        index += 1
    return index


def is_finite_verb(word: str) -> bool:
    """Return whether `word` has the form of a finite verb. Plural nouns have it too."""
    return word in _FINITE_AUXILIARIES or word in _PAST_TENSES or _is_regular_past(word) or _is_third_person(word)


def _is_regular_past(word: str) -> bool:
    return len(word) > 3 and word.endswith("ed") and (not word.endswith("eed") or word.endswith("greed"))


def _is_third_person(word: str) -> bool:
    return len(word) > 3 and word.endswith("s") and not word.endswith(("ss", "us", "is")) and word not in _ADVERBS


def _strip_third_person(verb: str) -> str:
    if verb.endswith("ies") and len(verb) > 4:
        return verb[:-3] + "y"
    return verb[:-2] if verb.endswith(("sses", "shes", "ches", "xes", "zzes", "oes")) else verb[:-1]


def _strip_past_tense(verb: str, lexicon: Lexicon) -> str | None:
    """Return the base form of `verb`, or None if it is not a past tense."""
    if not _is_regular_past(verb):
        return _PAST_TENSES.get(verb)
    stem = verb[:-2]
    if stem.endswith("i"):
        return stem[:-1] + "y" if len(stem) > 2 else stem + "e"
    # A single consonant after one short vowel would have been doubled: "hoped" is "hope", "hopped" is "hop".
    ends_in_cluster = stem[-1] not in "aeiou" and stem[-2] not in "aeiou"
    candidates = (stem, stem + "e") if ends_in_cluster else (stem + "e", stem)
    if stem[-1] == stem[-2] and stem[-1] not in "lsfzd":
        candidates = (stem[:-1], stem)
    return next(filter(lexicon.has_word, (*candidates, stem[:-1])), stem)
