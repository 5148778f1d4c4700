"""The logistic regression over word pair n-grams (Wu et al., section 3)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dashreply.bundle.onnx_model import OnnxModel
from dashreply.bundle.tables import Array
from dashreply.paraphrase.alignment import Alignment, TaggedWords
from dashreply.paraphrase.ngrams import BOUNDARY, NGramIds
from dashreply.paraphrase.tagger import TAGS


class PairFeatures(NamedTuple):
    present: list[int]  # distinct n-gram ids; those of identical words have weight zero
    dense: list[float]  # the identical pair ratio, then for each tag whether both texts have it or both lack it


def extract_pair_features(
    left: TaggedWords, right: TaggedWords, alignment: Alignment, ngram_ids: NGramIds
) -> PairFeatures:
    """Return the regression's input for the `alignment` of `left` and `right`."""
    one_sided_tags = {tag for _, tag in left} ^ {tag for _, tag in right}
    ratio = sum([word == other for word, other in alignment]) / max(len(alignment), 1)
    present = [*{*ngram_ids.unigrams, *filter(None, ngram_ids.bigrams)}]
    return PairFeatures(present, [ratio, *[tag not in one_sided_tags for tag in range(len(TAGS))]])


class PairRegression:
    def __init__(self, model: OnnxModel) -> None:
        self._model = model

    def predict_logits(self, examples: Sequence[PairFeatures]) -> Array:
        """Return the paraphrase logit of each of `examples`."""
        max_length = max([len(example.present) for example in examples])
        present = [
            example.present + [BOUNDARY] * (max_length - len(example.present)) for example in examples
        ]  # weight zero
        dense = np.array([example.dense for example in examples], np.float32)
        logits: Array = self._model.run(present=np.array(present, np.int32), dense=dense)[0]
        return logits
