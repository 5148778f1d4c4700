"""The adapter for Kaldi's text archives: one `key words...` line for each hypothesis."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from dashreply.asr.nbest_list import NBestList, build_nbest_list
from dashreply.asr.payloads import MAX_ITEMS, check_items, check_string, decode_payload, describe_format
from dashreply.errors import InputError

_LINE_END = re.compile(r"[\r\n]+")
_KEY_CHARACTER = re.compile(r"[\d_]")  # without one, the first field is probably a word, which must not be dropped
_RANKED_KEY = re.compile(r"(.+)-(0|[1-9][0-9]{0,8})")  # lattice-to-nbest appends -1, -2 and so on, unpadded


class Entry(NamedTuple):
    key: str
    words: str


def from_kaldi(payload: object) -> NBestList:
    """Adapt one utterance's lines, as a string or a list. Costs are in other archives, so only the rank is used."""
    with describe_format("kaldi", 'lines of "utterance-1 words..."'):
        lines = decode_payload(payload)
        lines = _LINE_END.split(lines, MAX_ITEMS) if isinstance(lines, str) else lines
        entries = [parse_entry(line) for line in check_items(lines) if check_string(line, "a line").strip()]
        utterances = group_utterances(entry.key for entry in entries)
        if len(utterances) > 1:
            raise InputError("the lines belong to several utterances; give one at a time")
        return build_nbest_list((entries[index].words, None) for indices in utterances for index in indices)


def parse_entry(line: str) -> Entry:
    key, *words = line.split()
    if not _KEY_CHARACTER.search(key):
        raise InputError('expected each line to begin with an utterance id, such as "utt1" or "utt-1"')
    if words and all(map(str.isdecimal, words)):
        raise InputError("the line has word ids in place of words; convert them with utils/int2sym.pl -f 2- words.txt")
    return Entry(key, " ".join(words))


def group_utterances(keys: Iterable[str]) -> list[list[int]]:
    """Return the indices into `keys` of each utterance's hypotheses by rank, in order of first occurrence.

    Keys with one prefix form an N-best list only if their ranks start at 1; other numbers are part of the id.
    """
    utterances: list[list[int]] = []
    ranked: dict[str, list[tuple[int, int]]] = {}
    for index, key in enumerate(keys):
        if match := _RANKED_KEY.fullmatch(key):
            ranked.setdefault(match[1], []).append((int(match[2]), index))
        else:
            utterances.append([index])
    for members in map(sorted, ranked.values()):
        indices = [index for _, index in members]
        utterances += [indices] if members[0][0] <= 1 else [[index] for index in indices]
    return sorted(utterances, key=min)
