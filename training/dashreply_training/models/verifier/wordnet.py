"""Reads synonyms, antonyms and sister terms from the data files of WordNet 3.0."""

from collections import defaultdict
from collections.abc import Container
from itertools import product
from pathlib import Path

from dashreply.errors import InputError

_PARTS_OF_SPEECH = {"n": "noun", "v": "verb", "a": "adj", "r": "adv"}
_MAX_SENSES = 1  # rarer senses give substitutions that nobody would say

SynsetId = tuple[str, str]  # part of speech and file offset


def read_related_words(directory: Path, vocabulary: Container[str]) -> dict[tuple[str, str], list[str]]:
    """Return the related words of `vocabulary`, by word and relation."""
    members: defaultdict[SynsetId, list[str]] = defaultdict(list)
    links: defaultdict[tuple[SynsetId, str], list[SynsetId]] = defaultdict(list)
    for tag, name in _PARTS_OF_SPEECH.items():
        for fields in _read_records(directory / f"index.{name}"):
            if fields[0] in vocabulary:
                for offset in fields[-int(fields[2]) :][:_MAX_SENSES]:
                    members[tag, offset].append(fields[0])
        for fields in _read_records(directory / f"data.{name}"):
            start = 5 + 2 * int(fields[3], 16)
            for index in range(start, start + 4 * int(fields[start - 1]), 4):
                symbol, offset, target_tag = fields[index : index + 3]
                links[(tag, fields[0]), symbol].append((target_tag.replace("s", "a"), offset))
    related: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    for synset, words in [*members.items()]:
        sisters = [sister for parent in links[synset, "@"] for sister in links[parent, "~"] if sister != synset]
        relations = {
            "synonym": [synset],
            "sister": sisters,
            "antonym": links[synset, "!"],
            "hypernym": links[synset, "@"],
        }
        for (relation, synsets), word in product(relations.items(), words):
            related[word, relation] += [other for each in synsets for other in members[each] if other != word]
    return dict(related)


def _read_records(path: Path) -> list[list[str]]:
    if not path.is_file():
        raise InputError(f"{path}: not found; install WordNet (apt-get install wordnet-base), or set WNSEARCHDIR")
    return [line.split() for line in path.read_text("utf-8").splitlines() if not line.startswith(" ")]
