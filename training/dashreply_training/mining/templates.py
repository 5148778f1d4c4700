"""Extracts a template from each sentence of a message."""

import re
from enum import Enum
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from dashreply.bundle.reader import read_bundle
from dashreply.model_loader import ModelLoader
from dashreply.semantics.analysis import Mood, SentenceAnalysis
from dashreply.text.tokeniser import NUMBER, PAUSE, SLOT, Sentence, Token, tokenise
from dashreply_training.mining.entities import COMMON_PLACE, PLACE, UNCERTAIN, EntityTagger
from dashreply_training.mining.number_slots import replace_numbers
from dashreply_training.mining.privacy import is_private_message, is_private_sentence
from dashreply_training.mining.sentences import normalise_message, split_sentences
from dashreply_training.mining.word_lists import PROPER_NOUNS, get_word_list, is_common_word

_MAX_WORDS = 20  # a longer reply is impractical to read back to a driver
_MAX_CHARACTERS = 200
_MAX_SLOTS = 3
_CACHE_SIZE = 30_000
_PAUSE_LOGITS = (-9.0, -9.0)
_NON_FINAL_WORDS = get_word_list("ordinary", "dangling")
_FRAGMENTS = get_word_list("ordinary", "fragments")
_COMMON_CONCATENATIONS = get_word_list("ordinary", "run_together")
_QUESTION_START = re.compile(
    r"(?:can|could|would|will|shall|should|may|do) (?:i|we|you) |(?:how|what) about "
    r"|(?:where|who|why)\b|(?:what|when|how)$"
)
_SPLITTABLE_WORD = re.compile(r"[^\W\d_]{4,}")
_ADJACENT_SLOTS = re.compile(r"<(?:d|time|money|code)>,? <(?!day)\w+>|<place>,? <(?:d|place)>")


class ExclusionReason(Enum):
    """Why a sentence yields no template. The values are shown in the summary."""

    PRIVATE = "held a phone number, link, address, code or the like"
    UNKNOWN_WORD = "had a word that is not in the vocabulary, and might be a name"
    NOT_A_REPLY = "were too long or too incomplete to be a reply"


class MinedTemplate(NamedTuple):
    text: str
    generalised_text: str = ""  # with <place> for a common place such as "the gym"; counted if `text` is too rare


def get_count_key(template: str) -> str:
    """Return the key under which `template` is counted, which ignores commas."""
    return template.replace(",", "")


class TemplateExtractor:
    def __init__(self, models: ModelLoader) -> None:
        self._models = models
        self._extract_cached = lru_cache(_CACHE_SIZE)(self._extract_template)

    def extract_templates(self, message: str) -> list[MinedTemplate | ExclusionReason]:
        """Return, for each sentence of `message`, its template or the reason why it has none."""
        message = normalise_message(message)
        sentences = split_sentences(message)
        if is_private_message(message):
            return [ExclusionReason.PRIVATE] * len(sentences)
        return [
            self._extract_cached(text) if len(text) <= _MAX_CHARACTERS else ExclusionReason.NOT_A_REPLY
            for text in sentences
        ]

    def _extract_template(self, raw: str) -> MinedTemplate | ExclusionReason:
        if is_private_sentence(raw):
            return ExclusionReason.PRIVATE
        if raw.count(" ") >= _MAX_WORDS:
            return ExclusionReason.NOT_A_REPLY
        refined = self._models.refiner.refine(raw, False)
        if refined != raw and (is_private_sentence(refined) or is_private_message(refined)):
            return ExclusionReason.PRIVATE
        if refined != raw and self._has_split_name(raw, refined):
            return ExclusionReason.UNKNOWN_WORD
        sentence = tokenise(refined)
        if not 0 < len(sentence.words) <= _MAX_WORDS:
            return ExclusionReason.NOT_A_REPLY
        tokens, labels = self._tag_sentence(sentence)
        if UNCERTAIN in labels:
            return ExclusionReason.UNKNOWN_WORD
        terminator = "?" if is_question(sentence) else "."
        text = _format_template(tokens, ["" if label == COMMON_PLACE else label for label in labels]) + terminator
        if not _is_valid_reply(text):
            return ExclusionReason.NOT_A_REPLY
        if COMMON_PLACE not in labels:
            return MinedTemplate(text)
        generalised = _format_template(tokens, [PLACE if label == COMMON_PLACE else label for label in labels])
        return MinedTemplate(text, generalised + terminator if _is_valid_reply(generalised + terminator) else "")

    def _has_split_name(self, raw: str, refined: str) -> bool:
        """Return whether the refiner split a possible name in `raw`, such as "Greenwood", into common words."""
        refined = refined.lower()
        return any(
            (word.istitle() or self._models.lexicon.has_word(word.lower()))
            and not (is_common_word(word.lower()) or word.lower() in _COMMON_CONCATENATIONS)
            and word.lower() not in refined
            and word.lower() in refined.replace(" ", "")
            for word in _SPLITTABLE_WORD.findall(raw)
        )

    def _tag_sentence(self, sentence: Sentence) -> tuple[list[Token], list[str]]:
        """Return the tokens of `sentence`, with its numbers replaced, and the entity label of each."""
        tokens = replace_numbers(sentence)
        words, forms = zip(*(token for token in tokens if token[0] != PAUSE))
        encoding = self._models.encoder.encode([sentence._replace(words=words, written=forms)])
        word_logits = iter(encoding.token_logits[0].tolist())
        token_logits = [_PAUSE_LOGITS if word == PAUSE else next(word_logits) for word, _ in tokens]
        return tokens, EntityTagger(tokens, token_logits).labels


@cache
def load_extractor(bundle_path: Path | None = None) -> TemplateExtractor:
    """Return the extractor that uses the models at `bundle_path`, or the built-in ones."""
    return TemplateExtractor(ModelLoader(read_bundle(bundle_path).sections))


def is_question(sentence: Sentence) -> bool:
    """Use the word order of `sentence` as well as its punctuation, because texters omit question marks."""
    if sentence.question_mark:
        return True
    analysis = SentenceAnalysis(sentence)
    main_clause = " ".join(sentence.paused[analysis.opening :])
    return analysis.mood is Mood.QUESTION or bool(_QUESTION_START.match(main_clause))


def _format_template(tokens: list[Token], labels: list[str]) -> str:
    """Rebuild the text from `tokens` and `labels` alone, so that no other character of the message can leak."""
    pieces: list[str] = []
    is_form_kept = False  # the last piece is the written form, so it already has a contraction's second word
    for (word, form), label in zip(tokens, labels):
        if label:
            pieces += [] if pieces[-1:] == [label] else [label]
            is_form_kept = False
        elif word in (NUMBER, PAUSE):
            pieces.append(form or PAUSE)
            is_form_kept = False
        elif form:
            is_form_kept = "'" in form or is_common_word(form.lower())
            stem, apostrophe, clitic = (form.lower() if is_form_kept else word).partition("'")
            pieces.append(PROPER_NOUNS.get(stem, stem) + apostrophe + clitic)
        elif not is_form_kept:
            pieces.append(word)
    text = re.sub(r"(?: ?,)+", ",", " ".join(pieces)).replace(" 's", "'s").strip(", ")
    return text[:1].upper() + text[1:]


def _is_valid_reply(template: str) -> bool:
    words = re.findall(r"[\w']+", SLOT.sub("", template).lower())
    if not words or (len(words) == 1 and words[0] in _FRAGMENTS):
        return False
    is_truncated = template[:-1].rpartition(" ")[2].lower() in _NON_FINAL_WORDS
    return not is_truncated and len(SLOT.findall(template)) <= _MAX_SLOTS and not _ADJACENT_SLOTS.search(template)
