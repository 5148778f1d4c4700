"""The paper's baseline, after Aw et al. (2006): one phrase-based translation from texting to standard language."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence

from dashreply.refinement.language_model import LanguageModel
from dashreply.refinement.tokens import fold_case, split_tokens
from dashreply_training.models.refinement.alignment import align_pair
from dashreply_training.models.refinement.language import Pair
from dashreply_training.models.refinement.language_model import (
    estimate_probabilities,
    pack_language_model,
    split_phrases,
)

_MAX_PHRASE_LENGTH = 3
_MAX_TRANSLATIONS = 6  # per source phrase
_UNKNOWN_PROBABILITY = 1e-6
_LANGUAGE_MODEL_WEIGHT = 0.5


class Translator:
    """A monotone decoder over a phrase table, scored in both directions, and a bigram model of the clean side."""

    def __init__(self, pairs: Sequence[Pair], text: Sequence[str]) -> None:
        clean = [phrase for line in (*text, *(pair.clean for pair in pairs)) for phrase in split_phrases(line)]
        self._model = LanguageModel(pack_language_model(estimate_probabilities(clean), _UNKNOWN_PROBABILITY, seed=0))
        phrase_counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
        target_counts: Counter[str] = Counter()
        for pair in pairs:
            links = align_pair(*pair).links
            for start in range(len(links)):
                for end in range(start + 1, min(start + _MAX_PHRASE_LENGTH, len(links)) + 1):
                    target = " ".join(link.clean for link in links[start:end] if link.clean)
                    phrase_counts[" ".join(link.raw for link in links[start:end])][target] += 1
                    target_counts[target] += 1
        self._phrase_table = {
            raw: [
                (target.split(), -math.log(count / counts.total() * math.sqrt(count / target_counts[target])))
                for target, count in counts.most_common(_MAX_TRANSLATIONS)
            ]
            for raw, counts in phrase_counts.items()
        }

    def translate(self, text: str) -> str:
        """Return the translation of `text`, in lower case and without punctuation, since neither is scored."""
        tokens, model = split_tokens(fold_case(text))[1], self._model
        paths: list[dict[int, tuple[float, list[str]]]] = [{model.boundary_id: (0.0, [])}, *({} for _ in tokens)]
        for end in range(1, len(tokens) + 1):
            for start in range(max(end - _MAX_PHRASE_LENGTH, 0), end):
                fallback = [(tokens[start:end], 0.0)] if end - start == 1 else []
                for target, channel_cost in self._phrase_table.get(" ".join(tokens[start:end]), fallback):
                    for previous_id, (cost, output) in paths[start].items():
                        for word_id in map(model.find_word, target):
                            cost += _LANGUAGE_MODEL_WEIGHT * model.get_cost(word_id, previous_id)
                            previous_id = word_id
                        path = cost + channel_cost, output + target
                        paths[end][previous_id] = min(paths[end].get(previous_id, path), path)
        return " ".join(min(paths[-1].values())[1])
