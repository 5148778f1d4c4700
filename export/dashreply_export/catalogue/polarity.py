"""Embeds each grouped template as it is and with its negations removed, for the checks of a group's consistency."""

import numpy as np

from dashreply.semantics.analysis import SentenceAnalysis
from dashreply.semantics.encoder import Encoder
from dashreply.text.tokeniser import NUMBER, PAUSE, Sentence, tokenise
from dashreply_export.catalogue.entries import Entry


class EmbeddedTemplates:
    """Every attribute is indexed like `entries`, except `members`, which lists the indices of each group."""

    def __init__(self, entries: list[Entry], encoder: Encoder) -> None:
        self.entries = entries
        self.members: dict[str, list[int]] = {}
        for index, entry in enumerate(entries):
            self.members.setdefault(entry.group, []).append(index)
        self.analyses = [SentenceAnalysis(tokenise(entry.text)) for entry in entries]
        self.is_negated = np.array([analysis.is_negated for analysis in self.analyses])
        self.vectors = np.array(encoder.embed_sentences([analysis.sentence for analysis in self.analyses]))
        self.affirmed_vectors = self.vectors.copy()
        if affirmed := [_remove_negations(analysis) for analysis in self.analyses if analysis.is_negated]:
            self.affirmed_vectors[self.is_negated] = encoder.embed_sentences(affirmed)


def _remove_negations(analysis: SentenceAnalysis) -> Sentence:
    sentence = analysis.sentence
    written_words = iter(sentence.written)
    tokens = [(word, word if word == PAUSE else next(written_words)) for word in sentence.paused]
    words = [
        written if word == NUMBER else word
        for index, (word, written) in enumerate(tokens)
        if index not in analysis.negations
    ]
    return tokenise(" ".join(words) + "?" * sentence.question_mark)
