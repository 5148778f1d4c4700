"""The bigram translation model over word pairs, and its anti-model (Wu et al., section 2)."""

from dashreply.bundle.tables import Tables
from dashreply.paraphrase.ngrams import NGramIds

COST_SCALE = 1000  # a cost is a negative log probability in thousandths, so that it fits 16 bits


class BigramModel:
    def __init__(self, tables: Tables, name: str) -> None:
        self.costs, self._backoffs = tables[f"{name}_costs"].data, tables[f"{name}_backoffs"].data

    def compute_log_probability(self, ngram_ids: NGramIds) -> float:
        """Return the log probability of `ngram_ids` (equation 1)."""
        costs, backoffs, total = self.costs, self._backoffs, 0
        for previous, unigram, bigram in zip(ngram_ids.unigrams, ngram_ids.unigrams[1:], ngram_ids.bigrams):
            total += backoffs[previous] + costs[unigram] if bigram is None else costs[bigram]
        return -total / COST_SCALE


class TranslationModel:
    def __init__(self, tables: Tables) -> None:
        self.model, self.anti_model = BigramModel(tables, "model"), BigramModel(tables, "anti")
        self.anti_weight: float = tables["anti_weight"]

    def score(self, ngram_ids: NGramIds) -> float:
        """Return the log probability under the model minus the weighted one under the anti-model (equation 2)."""
        return self.model.compute_log_probability(
            ngram_ids
        ) - self.anti_weight * self.anti_model.compute_log_probability(ngram_ids)
