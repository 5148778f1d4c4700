"""The peers: off-the-shelf alternatives to each call, on one thread. They see slots filled with fixed values."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from difflib import SequenceMatcher
from functools import cache, partial
from importlib.resources import files
from itertools import batched
from typing import Any

import numpy as np
import onnxruntime
from sklearn.feature_extraction.text import TfidfVectorizer

from dashreply.bundle.tables import Array
from dashreply_training.datasets.hub import download_file
from dashreply_training.evaluation.metrics import Row, compute_edit_distance, split_words

type Scorer = Callable[[list[str]], Array]  # maps the hypotheses of one query to a score for each template
type Refiner = Callable[[str], str]

MINILM, CHARACTER_TFIDF = "MiniLM", "TF-IDF on characters"
_MINILM_REPOSITORY = "Xenova/all-MiniLM-L6-v2"
_BATCH_SIZE = 16
_SLOT_VALUES = {"<d>": "10", "<time>": "6:30", "<name>": "Sam", "<place>": "the mall"}


def fill_placeholders(template: str) -> str:
    return re.sub(r"<\w+>", lambda slot: _SLOT_VALUES.get(slot[0], slot[0]), template)


def get_hypothesis_texts(query: Row) -> list[str]:
    return [hypothesis["text"] for hypothesis in query["hypotheses"]]


@cache
def load_minilm_encoder() -> Callable[[list[str]], Array]:
    """Return a function that maps texts to unit vectors with all-MiniLM-L6-v2 (int8 ONNX, 23 MB)."""
    os.environ["TOKENIZERS_PARALLELISM"] = "false"
    from tokenizers import Tokenizer

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    model_path = download_file(_MINILM_REPOSITORY, "onnx/model_quantized.onnx")
    session = onnxruntime.InferenceSession(model_path, options, ["CPUExecutionProvider"])
    tokenizer = Tokenizer.from_file(download_file(_MINILM_REPOSITORY, "tokenizer.json"))
    tokenizer.enable_padding()

    def encode_texts(texts: list[str]) -> Array:
        batch = tokenizer.encode_batch(texts)
        ids, mask = np.array([text.ids for text in batch]), np.array([text.attention_mask for text in batch])
        hidden_states = session.run(None, {"input_ids": ids, "attention_mask": mask, "token_type_ids": 0 * ids})[0]
        vectors = (hidden_states * mask[..., None].astype(np.float32)).sum(1)
        unit_vectors: Array = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
        return unit_vectors

    return encode_texts


def _build_tfidf_scorer(templates: Sequence[str], **options: Any) -> Scorer:
    vectorizer = TfidfVectorizer(**options)
    index = vectorizer.fit_transform(templates).T.tocsr()
    return lambda texts: np.asarray((vectorizer.transform(texts) @ index).mean(0)).ravel()


def _build_bm25_scorer(templates: Sequence[str]) -> Scorer:
    import bm25s

    index = bm25s.BM25()
    index.index([*map(split_words, templates)], show_progress=False)
    return lambda texts: index.get_scores([word for text in texts for word in split_words(text)] or [""]) / len(texts)


def _build_fuzzy_scorer(templates: Sequence[str]) -> Scorer:
    from rapidfuzz import fuzz, process, utils

    normalised = [*map(utils.default_process, templates)]
    return lambda texts: process.cdist([*map(utils.default_process, texts)], normalised, scorer=fuzz.ratio).mean(0)


def _build_minilm_scorer(templates: Sequence[str]) -> Scorer:
    encode_texts = load_minilm_encoder()
    index = np.concatenate([encode_texts([*batch]) for batch in batched(templates, _BATCH_SIZE, strict=False)])
    return lambda texts: index @ encode_texts(texts).mean(0)


def _build_top_hypothesis_scorer(templates: Sequence[str]) -> Scorer:
    scorer = _get_scorer(MINILM, tuple(templates))
    return lambda texts: scorer(texts[:1])


SEARCH_PEERS: dict[str, Callable[[Sequence[str]], Scorer]] = {
    "TF-IDF on words": partial(_build_tfidf_scorer, token_pattern=r"[\w']+"),
    CHARACTER_TFIDF: partial(_build_tfidf_scorer, analyzer="char_wb", ngram_range=(2, 4), sublinear_tf=True),
    "bm25s": _build_bm25_scorer,
    "RapidFuzz": _build_fuzzy_scorer,
    MINILM: _build_minilm_scorer,
    "MiniLM, first hypothesis": _build_top_hypothesis_scorer,
}


@cache
def _get_scorer(peer: str, templates: tuple[str, ...]) -> Scorer:
    return SEARCH_PEERS[peer](templates)


class PeerSearcher:
    """Searches `templates` with one of SEARCH_PEERS, averaging its scores over the N-best list."""

    def __init__(self, peer: str, templates: Sequence[Row]) -> None:
        self._texts = [template["text"] for template in templates]
        self._scorer = _get_scorer(peer, tuple(map(fill_placeholders, self._texts)))

    def suggest(self, query: Row) -> Row:
        """Return the three best templates for `query`, in the shape of `dashreply suggest --json`."""
        if not query["hypotheses"]:
            return {"suggestions": []}
        scores = self._scorer(get_hypothesis_texts(query))
        top_indices = sorted(np.argpartition(-scores, 3)[:3], key=lambda index: -scores[index])
        return {
            "suggestions": [
                {"template": self._texts[index], "confidence": float(scores[index])} for index in top_indices
            ]
        }

    def find_candidates(self, query: Row, count: int) -> list[str]:
        """Return the `count` best templates for `query`, as a host's voice search would pass them to `rerank`."""
        scores = self._scorer(get_hypothesis_texts(query) or [""])
        return [self._texts[index] for index in np.argsort(-scores, kind="stable")[:count]]


def compute_minilm_cosine(left: str, right: str) -> float:
    return float(np.dot(*load_minilm_encoder()([left, right])))


PAIR_PEERS: dict[str, Callable[[str, str], float]] = {
    "edit distance": lambda left, right: -compute_edit_distance(split_words(left), split_words(right)),
    MINILM: compute_minilm_cosine,
}


@cache
def load_symspell() -> Any:
    from symspellpy import SymSpell

    speller = SymSpell(max_dictionary_edit_distance=0)
    speller.load_dictionary(str(files("symspellpy") / "frequency_dictionary_en_82_765.txt"), 0, 1)
    return speller


def build_symspell_refiner() -> Refiner:
    speller = load_symspell()
    return lambda text: str(speller.word_segmentation(text).corrected_string)


def build_wordsegment_refiner() -> Refiner:
    """Segment each run of letters separately, so that spaces, punctuation and contractions are preserved."""
    from wordsegment import load, segment

    load()

    def segment_match(match: re.Match[str]) -> str:
        letters, clitic = match[1], match[2] or ""
        words = " ".join(segment(letters + "t"))[:-1].rstrip() if clitic == "'t" else " ".join(segment(letters))
        return f"{words}{clitic} "

    return lambda text: re.sub(r"([A-Za-z]+)('(?:re|ve|ll|s|t|m|d))?", segment_match, text)


def fit_replacement_refiner(pairs: Sequence[Row]) -> Refiner:
    """Return a refiner that gives each word its most frequent replacement in `pairs`."""
    counts_by_word: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for pair in pairs:
        raw, clean = split_words(pair["raw"]), split_words(pair["clean"])
        for _, i, j, k, m in SequenceMatcher(None, raw, clean, autojunk=False).get_opcodes():
            if j - i == m - k:
                for word, replacement in zip(raw[i:j], clean[k:m]):
                    counts_by_word[word][replacement] += 1
            elif j - i == 1:
                counts_by_word[raw[i]][" ".join(clean[k:m])] += 1
    replacements = {word: counts.most_common(1)[0][0] for word, counts in counts_by_word.items()}
    return lambda text: " ".join(replacements.get(word, word) for word in split_words(text))
