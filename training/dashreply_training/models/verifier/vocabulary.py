"""Chooses the verifier's words, and gives each its initial vector."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
import torch
from transformers import AutoModel, AutoTokenizer

from dashreply.bundle.tables import Array, hash_text
from dashreply.semantics.verifier import FIRST_WORD_ROW, get_verifier_words
from dashreply.text.tokeniser import tokenise
from dashreply_training.models.verifier.student import WORD_WIDTH

_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
_SIZE = 15_000
_BATCH_SIZE = 512


def choose_words(sentences: Iterable[str], common_words: Sequence[str]) -> list[str]:
    """Return the commonest words of `sentences` and of the ranked `common_words`, in the order of their hashes."""
    counts = Counter(word for text in sentences for word, _ in get_verifier_words(tokenise(text)))
    for rank, word in enumerate(common_words, 1):
        counts[word] += _SIZE // rank * (tokenise(word).words == (word,))
    return [word for _, word in sorted({hash_text(word): word for word, _ in counts.most_common(_SIZE)}.items())]


def embed_words(words: Sequence[str]) -> Array:
    """Return the embedding's rows: MiniLM's vector of each word alone, reduced by PCA."""
    tokeniser, model = AutoTokenizer.from_pretrained(_MODEL), AutoModel.from_pretrained(_MODEL)
    texts, batches = [*["[UNK]"] * FIRST_WORD_ROW, *words], []
    with torch.no_grad():
        for start in range(0, len(texts), _BATCH_SIZE):
            inputs = tokeniser(texts[start : start + _BATCH_SIZE], padding=True, return_tensors="pt")
            batches.append((model(**inputs).last_hidden_state * inputs["attention_mask"][..., None]).sum(1))
    vectors = torch.nn.functional.normalize(torch.cat(batches))
    vectors -= vectors.mean(0)
    return np.asarray(vectors @ torch.linalg.svd(vectors, full_matrices=False).Vh[:WORD_WIDTH].T)
