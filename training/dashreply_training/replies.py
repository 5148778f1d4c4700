"""The reply corpus: groups with their variants, unmatched utterances, and recorded N-best lists of both."""

import json
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Literal

from dashreply.bundle.tables import hash_text

CORPUS_DIRECTORY = Path(__file__).parent / "corpus"

Part = Literal["train", "development", "test"]


@dataclass(frozen=True)
class ReplyGroup:
    family: str
    group: str
    written: tuple[str, ...]
    spoken: tuple[str, ...]

    @property
    def part(self) -> Part:
        return get_part(self.family)

    @property
    def variants(self) -> tuple[str, ...]:
        return self.written + self.spoken

    @property
    def held_out_variants(self) -> tuple[str, ...]:
        """The spoken variants excluded from encoder training, so that downstream models are fitted on unseen text."""
        return tuple(text for text in self.spoken if self.part != "train" or hash_text(text) % 7 == 0)

    @property
    def training_variants(self) -> tuple[str, ...]:
        """The variants that the encoder is trained on."""
        held_out = self.held_out_variants
        return tuple(text for text in self.variants if text not in held_out) if self.part == "train" else ()


def get_part(name: str) -> Part:
    """Return the data split of `name`. It is hash-based, so it stays stable as the corpus grows."""
    bucket = hash_text(name) % 100
    return "train" if bucket < 82 else "development" if bucket < 94 else "test"


def read_rows(path: Path) -> list[dict[str, str]]:
    """Return the rows of the tab-separated file at `path`, which has a header and no quoting."""
    header, *rows = (line.split("\t") for line in path.read_text("utf-8").splitlines())
    return [dict(zip(header, row)) for row in rows]


@cache
def _load_groups() -> list[ReplyGroup]:
    variants: defaultdict[tuple[str, str], dict[str, list[str]]] = defaultdict(lambda: {"written": [], "spoken": []})
    for path in sorted((CORPUS_DIRECTORY / "replies").glob("*.tsv")):
        for row in read_rows(path):
            variants[row["family"], row["group"]][row["style"]].append(row["text"])
    return [ReplyGroup(*key, tuple(texts["written"]), tuple(texts["spoken"])) for key, texts in variants.items()]


def meanings(*parts: Part) -> list[ReplyGroup]:
    """Return the groups in `parts`, or all groups if none is given."""
    return [group for group in _load_groups() if not parts or group.part in parts]


def group_by_family(groups: list[ReplyGroup]) -> list[list[ReplyGroup]]:
    members: defaultdict[str, list[ReplyGroup]] = defaultdict(list)
    for group in groups:
        members[group.family].append(group)
    return list(members.values())


def load_unmatched(*parts: Part) -> list[str]:
    """Return the utterances in `parts` that match no group."""
    return [row["text"] for row in read_rows(CORPUS_DIRECTORY / "unmatched.tsv") if get_part(row["text"]) in parts]


@cache
def load_nbest_lists() -> dict[str, list[dict[str, Any]]]:
    """Return the recorded N-best lists by corpus text."""
    lists_by_text = defaultdict(list)
    for path in sorted((CORPUS_DIRECTORY / "heard").glob("*.jsonl")):
        for row in map(json.loads, path.read_text("utf-8").splitlines()):
            lists_by_text[row["text"]].append(row)
    return dict(lists_by_text)
