"""Generates data/vocabulary.txt: the words that edited English writes in lower case, which are therefore not names.

python -m dashreply_training.mining.vocabulary DATA
"""

import re
import sys
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from dashreply_export.formats.writing import write_atomically
from dashreply_training.datasets import public
from dashreply_training.mining.word_lists import VOCABULARY_PATH
from dashreply_training.replies import load_unmatched, meanings

_INNER_WORD = re.compile(r"(?<=[a-zI,] )[A-Za-z][a-z]{2,}(?![.'’]?\w)")  # an initial word is always capitalised


def find_lower_case_words(texts: Iterable[str]) -> list[str]:
    """Return the words that are usually lower case in `texts`. Texts that lack an initial capital are skipped."""
    counts = Counter(word for text in texts if text[:1].isupper() for word in _INNER_WORD.findall(text))
    return sorted(word for word, count in counts.items() if word.islower() and count > counts[word.capitalize()])


def write_vocabulary(data_directory: Path) -> None:
    texts = [text for group in meanings() for text in group.variants] + load_unmatched("train", "development", "test")
    texts += public.load_sentences(data_directory) + [
        text for cluster in public.load_tatoeba_clusters(data_directory) for text in cluster
    ]
    write_atomically(VOCABULARY_PATH, "".join(f"{word}\n" for word in find_lower_case_words(texts)).encode())


if __name__ == "__main__":
    write_vocabulary(Path(sys.argv[1]))
