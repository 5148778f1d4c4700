"""Analyses texts, and computes the detector's features for pairs of them."""

from collections.abc import Iterator, Sequence
from itertools import batched
from typing import NamedTuple

import numpy as np

from dashreply.bundle.reader import Sections
from dashreply.bundle.tables import Array
from dashreply.paraphrase.alignment import align_words
from dashreply.paraphrase.analysed_text import AnalysedText
from dashreply.paraphrase.canonical import canonicalise_phrases
from dashreply.paraphrase.ngrams import NGramVocabulary
from dashreply.paraphrase.regression import PairRegression, extract_pair_features
from dashreply.paraphrase.symbols import find_symbols
from dashreply.paraphrase.tagger import Tagger
from dashreply.paraphrase.thesaurus import WEIGHT_SCALE, Thesaurus
from dashreply.paraphrase.translation import TranslationModel
from dashreply.semantics.analysis import DATES, FUNCTION_WORDS, Mood, SentenceAnalysis
from dashreply.semantics.antonyms import find_antonym_pair
from dashreply.semantics.encoder import Encoder
from dashreply.semantics.mismatches import Scope, Severity, find_mismatches, select_rules
from dashreply.semantics.rules.context import Context, StemLists
from dashreply.text.resources import get_word_set
from dashreply.text.stemmer import stem_word
from dashreply.text.tokeniser import PAUSE, Sentence, tokenise

FEATURES = (  # the input columns of detector.onnx
    "regression",
    "translation",
    "cosine",
    "cosine_cubed",
    "has_blocker",
    "has_doubt",
    "mood_differs",
    "antonyms",
    "shared_content",
    "unexplained_weight",
    "max_unexplained_weight",
)
_BATCH_SIZE = 5
_MAX_UNMATCHED_STEMS = 6  # per text, to bound the synonym look-ups
_DOUBT_RULES = select_rules(Scope.TEXTS, Severity.DOUBT)
_KNOWN_NAMES = get_word_set("meaning", "first_names", "relatives")
_NON_NAMES = DATES | FUNCTION_WORDS | get_word_set("meaning", "never_names")

Pair = tuple[AnalysedText, AnalysedText]


class Difference(NamedTuple):
    blocker: str | None  # the reason of the first contradiction or difference
    doubt: str | None  # the reason of the first doubt, if there is no blocker
    unmatched: StemLists  # content stems that only one text has
    unexplained: StemLists  # unmatched stems that have no synonym in the other text

    @property
    def reason(self) -> str | None:
        """Why the pair must not be merged, or None if no rule prevents it."""
        return self.blocker or self.doubt


class PairFeatureExtractor:
    def __init__(self, sections: Sections, encoder: Encoder) -> None:
        self._encoder, self._tagger = encoder, Tagger(sections.tables("tagger"))
        self._thesaurus = Thesaurus(sections.tables("thesaurus"))
        tables = sections.tables("translation")
        self._ngrams, self._translation = NGramVocabulary(tables), TranslationModel(tables)
        self._regression = PairRegression(sections.model("word_pairs"))

    def analyse(self, texts: Sequence[str]) -> list[AnalysedText]:
        """Return an `AnalysedText` for each of `texts`, linked to its canonical form."""
        sentences = [*map(tokenise, texts)]
        canonical = {
            index: form
            for index, sentence in enumerate(sentences)
            if (form := canonicalise_phrases(sentence)) is not sentence
        }
        analysed_texts = [*self._encode_texts([*sentences, *canonical.values()])]
        for analysed_text, text in zip(analysed_texts, texts):
            analysed_text.symbols = find_symbols(text)
        for index, canonical_form in zip(canonical, analysed_texts[len(texts) :]):
            analysed_texts[index].canonical_form = canonical_form
        return analysed_texts[: len(texts)]

    def compute_difference(self, left: AnalysedText, right: AnalysedText) -> Difference:
        """Return the mismatches and the unmatched content of `left` and `right`."""
        analyses, thesaurus = (left.canonical.analysis, right.canonical.analysis), self._thesaurus
        left_content, right_content = analyses[0].content, analyses[1].content
        left_only = [stem for stem in left_content if stem not in right_content]
        right_only = [stem for stem in right_content if stem not in left_content]
        unmatched = left_only, right_only
        unexplained = thesaurus.remove_synonyms(left_only[:_MAX_UNMATCHED_STEMS], right_only[:_MAX_UNMATCHED_STEMS])
        if blocker := left.find_merge_blocker(right):
            return Difference(blocker, None, unmatched, unexplained)
        context = Context(unmatched=unmatched, unexplained=unexplained, are_synonyms=thesaurus.are_interchangeable)
        doubt = next((rule.reason for rule in find_mismatches(*analyses, _DOUBT_RULES, context)), None)
        return Difference(None, doubt, unmatched, unexplained)

    def extract_features(self, pairs: Sequence[Pair], differences: Sequence[Difference]) -> Array:
        """Return an array of shape [pair, FEATURES]."""
        pairs = [(left.canonical, right.canonical) for left, right in pairs]
        self._add_tags([*dict.fromkeys(text for pair in pairs for text in pair if text.tagged is None)])
        regression_inputs, rows = [], []
        for (left, right), difference in zip(pairs, differences):
            first, second = sorted([left.tagged or [], right.tagged or []])  # makes tie-breaking symmetric
            ngram_ids = self._ngrams.encode(alignment := align_words(first, second))
            regression_inputs.append(extract_pair_features(first, second, alignment, ngram_ids))
            translation_score = self._translation.score(ngram_ids) / len(ngram_ids.bigrams)
            rows.append([0, translation_score, *self._extract_dense_features(left, right, difference)])
        features = np.array(rows, np.float32)
        features[:, 0] = self._regression.predict_logits(regression_inputs)
        return features

    def _encode_texts(self, sentences: list[Sentence]) -> Iterator[AnalysedText]:
        for batch in batched(sentences, _BATCH_SIZE, strict=False):
            vectors, token_logits = self._encoder.encode(batch)
            for sentence, vector, name_flags in zip(batch, vectors, (token_logits[:, :, 0] > 0).tolist()):
                analysis = SentenceAnalysis(sentence)
                name_stems = map(stem_word, self._find_names(sentence, name_flags))
                yield AnalysedText(analysis, vector, [stem for stem in name_stems if stem in analysis.content])

    def _find_names(self, sentence: Sentence, name_flags: list[bool]) -> Iterator[str]:
        """Yield listed names, unknown words that the encoder tags as names, and words capitalised mid-sentence."""
        for index, (word, surface) in enumerate(zip(sentence.words, sentence.written)):
            if (
                word in _KNOWN_NAMES
                or (index < len(name_flags) and name_flags[index] and stem_word(word) not in self._thesaurus)
                or (index and surface.istitle() and word not in _NON_NAMES and not _follows_pause(sentence, word))
            ):
                yield word

    def _add_tags(self, texts: list[AnalysedText]) -> None:
        for batch in batched(texts, _BATCH_SIZE, strict=False):
            for text, tags in zip(batch, self._tagger.tag_sentences([text.analysis.sentence for text in batch])):
                text.tagged = [*zip(text.analysis.sentence.words, tags)]

    def _extract_dense_features(self, left: AnalysedText, right: AnalysedText, difference: Difference) -> list[float]:
        cosine, content_count = float(left.vector @ right.vector), len(left.analysis.content)
        left_only_count, right_only_count = map(len, difference.unmatched)
        left_weights, right_weights = ([*map(self._thesaurus.get_weight, stems)] for stems in difference.unexplained)
        return [
            cosine,
            cosine**3,
            bool(difference.blocker),
            bool(difference.doubt),
            (left.analysis.mood is Mood.QUESTION) != (right.analysis.mood is Mood.QUESTION),
            find_antonym_pair(left.analysis, right.analysis) is not None,
            (content_count - left_only_count) / max(content_count + right_only_count, 1),
            max(sum(left_weights), sum(right_weights)) / WEIGHT_SCALE,
            max([0, *left_weights, *right_weights]) / WEIGHT_SCALE,
        ]


def _follows_pause(sentence: Sentence, word: str) -> bool:
    """Return whether `word` follows a pause, where a capital may only mark the start of a sentence."""
    return sentence.paused[sentence.paused.index(word) - 1] == PAUSE
