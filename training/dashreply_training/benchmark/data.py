"""The test sets: read from a directory, or derived from the corpus's test part."""

from abc import ABC, abstractmethod
from functools import cached_property
from pathlib import Path
from random import Random

from dashreply.errors import InputError
from dashreply.io.files import read_json_lines, read_lines
from dashreply_training import replies
from dashreply_training.datasets.clusters import load_reply_clusters
from dashreply_training.datasets.queries import NONE
from dashreply_training.datasets.slot_values import fill_template
from dashreply_training.evaluation.metrics import Row, split_words
from dashreply_training.models.paraphrase.pairs import build_neighbour_pairs

TYPED, SPHINX, WHISPER, DSTC2 = "typed", "PocketSphinx", "Whisper", "DSTC2"
RECOGNISERS = (SPHINX, WHISPER)
REPLIES, NEAR, TWO_PART, RELAYED = "replies", "near", "two_part", "relayed"  # the kinds of query set
_FILE_STEMS = {TYPED: "text", SPHINX: "sphinx", WHISPER: "whisper"}
_CARRIER_PHRASES = ("Tell her", "Tell him", "Say", "Reply", "Tell them that")
_MAX_DISTRACTOR_LENGTH = 300


class BenchmarkData(ABC):
    """A source of test sets. A set that the source lacks is an empty list."""

    description: str
    default_size: int  # of the large catalogue; the source has distractors for ten times as many templates

    @property
    @abstractmethod
    def templates(self) -> list[Row]:
        """The catalogue: rows with `text`, `group` and `family`."""

    @property
    @abstractmethod
    def queries(self) -> dict[str, list[Row]]:
        """Labelled N-best lists for `templates`, keyed by TYPED and by each of RECOGNISERS."""

    def load_offer_queries(self, kind: str, source: str) -> list[Row]:
        """Return the queries for `templates` of the given `kind`, from `source`: TYPED or a recogniser."""
        return self.queries[source] if kind == REPLIES else self._load_extra_queries(kind, source)

    @abstractmethod
    def _load_extra_queries(self, kind: str, source: str) -> list[Row]:
        """Return the queries of the `kind` NEAR, TWO_PART or RELAYED."""

    @abstractmethod
    def load_pairs(self) -> list[Row]:
        """Return labelled pairs of each template and its nearest neighbours."""

    @abstractmethod
    def load_spacing_pairs(self, kind: str) -> list[Row]:
        """Return `raw` and `clean` sentences. `kind` is "clean", "some_spaces" or "no_spaces"."""

    @abstractmethod
    def load_messages(self) -> list[str]:
        """Return messages in texting spelling, which are used only for timing."""

    @abstractmethod
    def load_distractors(self) -> list[str]:
        """Return sentences with which to enlarge the catalogue."""

    def load_optional_table(self, name: str) -> list[Row]:
        """Return the table `name`.tsv, for which the corpus has no substitute."""
        return []

    def load_optional_queries(self, name: str) -> list[Row]:
        """Return the N-best lists `name`.jsonl, for which the corpus has no substitute."""
        return []

    def load_reply_sets(self) -> dict[str, tuple[list[Row], list[Row]]]:
        """Return the templates and the labelled queries of each dataset, by its name."""
        datasets = {name: (self.templates, queries) for name, queries in self.queries.items()}
        if dstc2_queries := self.load_optional_queries("dstc2/nbest"):
            datasets[DSTC2] = self.load_optional_table("dstc2/templates"), dstc2_queries
        return datasets

    def build_large_catalogue(self, size: int) -> list[Row]:
        """Return `templates` padded to `size` rows with distractors, each in a group of its own.

        No distractor has the words of a template or a query, but some are paraphrases, so accuracy is a lower bound.
        """
        distractors, rows = self.load_distractors(), list(self.templates)
        Random(0).shuffle(distractors)
        reserved_texts = [row["text"] for row in rows] + [query["said"] for query in self.queries[TYPED]]
        seen = {tuple(split_words(text)) for text in reserved_texts}
        for text in distractors:
            if len(rows) >= size:
                break
            words = tuple(split_words(text))
            if words and words not in seen and len(text) < _MAX_DISTRACTOR_LENGTH and is_plain_text(text):
                seen.add(words)
                rows.append({"group": f"filler{len(rows)}", "family": f"filler{len(rows)}", "text": text})
        if len(rows) < size:
            raise InputError(f"the data has text for only {len(rows):,} templates, not {size:,}; lower --size")
        return rows


class DirectoryData(BenchmarkData):
    """The test sets under the directory given as `--data`."""

    description = "the test sets of `--data`"
    default_size = 7_412  # as in Wu et al.

    def __init__(self, directory: Path) -> None:
        self._directory = directory
        self._require_file("replies/templates.tsv")

    @cached_property
    def templates(self) -> list[Row]:
        return self.load_optional_table("replies/templates")

    @cached_property
    def queries(self) -> dict[str, list[Row]]:
        return {name: _read_queries(self._require_file(f"replies/{stem}.jsonl")) for name, stem in _FILE_STEMS.items()}

    def _load_extra_queries(self, kind: str, source: str) -> list[Row]:
        return self.load_optional_queries(f"replies/{kind}.{_FILE_STEMS[source]}")

    def load_pairs(self) -> list[Row]:
        return self.load_optional_table("replies/pairs")

    def load_spacing_pairs(self, kind: str) -> list[Row]:
        return self.load_optional_table(f"spacing/en.{kind}")

    def load_messages(self) -> list[str]:
        return [*read_lines(self._require_file("nus_sms/log.txt"))]

    def load_distractors(self) -> list[str]:
        paths = [self._require_file(f"text/{name}_en.txt") for name in ("tatoeba", "taskmaster4")]
        return [line for path in paths for line in read_lines(path)]

    def load_optional_table(self, name: str) -> list[Row]:
        path = self._directory / f"{name}.tsv"
        return replies.read_rows(path) if path.exists() else []

    def load_optional_queries(self, name: str) -> list[Row]:
        path = self._directory / f"{name}.jsonl"
        return _read_queries(path) if path.exists() else []

    def _require_file(self, name: str) -> Path:
        if not (path := self._directory / name).is_file():
            raise InputError(f"{path}: not found; docs/evaluation.md gives the layout of --data")
        return path


def _read_queries(path: Path) -> list[Row]:
    return [record for _, record in read_json_lines(path)]


class CorpusData(BenchmarkData):
    """The corpus's test part: its written variants are the templates, and its spoken variants the queries."""

    description = "the corpus's test part (the targets were set on the public test sets)"
    default_size = 2_000

    @cached_property
    def templates(self) -> list[Row]:
        rows = [
            {"text": text, "group": group.group, "family": group.family}
            for group in replies.meanings("test")
            for text in group.written
        ]
        return [*{row["text"]: row for row in rows}.values()]

    @cached_property
    def queries(self) -> dict[str, list[Row]]:
        utterances = [(text, group.group) for group in replies.meanings("test") for text in group.spoken]
        utterances += [(text, NONE) for text in replies.load_unmatched("test")]
        recognised = [
            {**row, "group": group} for text, group in utterances for row in replies.load_nbest_lists().get(text, ())
        ]
        rng = Random(0)
        return {
            TYPED: [_build_typed_query(*fill_template(text, rng)) | {"group": group} for text, group in utterances],
            **{name: [row for row in recognised if row["recogniser"] == name.lower()] for name in RECOGNISERS},
        }

    def _load_extra_queries(self, kind: str, source: str) -> list[Row]:
        """The corpus has no recogniser output of these kinds, and its two-part and relayed queries are synthetic."""
        if source != TYPED:
            return []
        return self._build_near_misses() if kind == NEAR else self._build_compound_queries(kind)

    def _build_near_misses(self) -> list[Row]:
        clusters, rng = load_reply_clusters("test").values(), Random(0)
        in_scope = {tuple(split_words(text)) for cluster in clusters for text in cluster.paraphrases}
        kinds = {row["text"]: row["kind"] for row in replies.read_rows(replies.CORPUS_DIRECTORY / "near_misses.tsv")}
        return [
            _build_typed_query(fill_template(text, rng)[0], []) | {"group": NONE, "kind": kinds[text]}
            for cluster in clusters
            for text in cluster.near_misses
            if tuple(split_words(text)) not in in_scope
        ]

    def _build_compound_queries(self, kind: str) -> list[Row]:
        """Give one spoken variant of each group a carrier phrase, or a second reply from another family."""
        rng, queries = Random(0), []
        variants = [(group, rng.choice(group.spoken)) for group in replies.meanings("test") if group.spoken]
        for group, text in variants:
            if kind == RELAYED:
                utterance, label = f"{rng.choice(_CARRIER_PHRASES)} {text}", Row(group=group.group)
            else:
                other, other_text = rng.choice([variant for variant in variants if variant[0].family != group.family])
                utterance, label = f"{text} {other_text}", Row(groups=[group.group, other.group])
            queries.append(_build_typed_query(*fill_template(utterance, rng)) | label)
        return queries

    def load_pairs(self) -> list[Row]:
        pairs = build_neighbour_pairs({row["text"]: row["group"] for row in self.templates})
        return [{"a": pair.a, "b": pair.b, "label": str(int(pair.is_paraphrase))} for pair in pairs]

    def load_spacing_pairs(self, kind: str) -> list[Row]:
        rng, deletion_rate = Random(0), {"clean": 0, "some_spaces": 0.2, "no_spaces": 1}[kind]
        return [
            {"raw": "".join(char for char in clean if char != " " or rng.random() >= deletion_rate), "clean": clean}
            for clean in (row["text"] for row in self.templates)
            if "<" not in clean
        ]

    def load_messages(self) -> list[str]:
        return [row["raw"] for row in replies.read_rows(replies.CORPUS_DIRECTORY / "texting.tsv")]

    def load_distractors(self) -> list[str]:
        return [text for group in replies.meanings("train", "development") for text in group.variants]


def _build_typed_query(transcript: str, slots: list[str]) -> Row:
    return {"hypotheses": [{"text": transcript}], "said": transcript, "slots": slots}


def is_plain_text(text: str) -> bool:
    """Return whether `text` has no character that could start a slot or a quoted table cell."""
    return not {*text} & {*'<"'}
