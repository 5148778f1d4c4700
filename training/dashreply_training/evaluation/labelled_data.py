"""Readers for labelled N-best lists, pairs and messages. Each record has its `row` number, for errors and reports."""

from collections.abc import Iterable, Iterator, Sequence
from inspect import getfullargspec
from pathlib import Path

from dashreply import Engine, limits
from dashreply.errors import InputError
from dashreply.io.files import get_json_field, locate_errors, read_json_lines, read_lines
from dashreply_export.formats.table_file import read_table
from dashreply_training.datasets.queries import NONE
from dashreply_training.evaluation.metrics import Row, split_words
from dashreply_training.evaluation.reference import TemplateIndex

# The keys of a query that are passed to the engine: its keywords, except the threshold, which evaluation varies.
ENGINE_OPTIONS = tuple(name for name in getfullargspec(Engine.suggest).kwonlyargs if name != "min_confidence")
_PAIR_LABELS = {"1": "1", "yes": "1", "true": "1", "0": "0", "no": "0", "false": "0"}
_WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".xlsb", ".ods", ".numbers")
_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")


def read_nbest_lists(path: Path, templates: Sequence[Row]) -> list[Row]:
    """Return the queries of a JSON Lines file, or of a table with the columns `said` and `group`.

    Raises InputError unless each label is the `group` or `text` of one of `templates`.
    """
    parser, queries = _QueryParser(templates), []
    for row, record in _read_utterance_table(path) if _is_table(path) else read_json_lines(path):
        with locate_errors(path, row):
            queries.append({**parser.parse_query(record), "row": row})
    return _require_rows(queries, path)


def _is_table(path: Path) -> bool:
    """A pipe cannot be read twice, so it is always JSON Lines."""
    suffix = path.suffix.lower()
    if suffix in _WORKBOOK_SUFFIXES or suffix in _JSON_SUFFIXES or not path.is_file():
        return suffix in _WORKBOOK_SUFFIXES
    return not next(filter(None, map(str.strip, read_lines(path))), "{").startswith("{")


def _read_utterance_table(path: Path) -> Iterator[tuple[int, Row]]:
    """Yield each row as the JSON record of a recogniser that makes no errors."""
    for row, cells in read_table(path, ("said", "group"), ("slots", "sender")):
        with locate_errors(path, row):
            if not split_words(cells["said"]):
                raise InputError('the "said" cell has no words')
        said, group = cells["said"].strip(), cells["group"].strip()
        slots = [*filter(None, map(str.strip, cells.get("slots", "").split("|")))]
        yield row, {**cells, "hypotheses": [said], "said": said, "group": group or NONE, "slots": slots}


class _QueryParser:
    def __init__(self, templates: Sequence[Row]) -> None:
        self._groups = {NONE, *(template["group"] for template in templates)}
        self._index = TemplateIndex(templates)

    def parse_query(self, record: Row) -> Row:
        hypotheses = get_json_field(record, "hypotheses")
        slots = limits.check_list(record.get("slots") or [], "slots", limits.TEXT_LENGTH)
        return {
            "hypotheses": hypotheses,
            **{key: record[key] for key in ("candidates", "kind", *ENGINE_OPTIONS) if record.get(key) is not None},
            "said": _parse_text(record.get("said") or "", '"said"'),
            "sender": _parse_text(record.get("sender") or "", '"sender"'),
            "slots": [_parse_text(slot, "a slot value") for slot in slots],
            **self._parse_label(record),
        }

    def _parse_label(self, record: Row) -> Row:
        if record.get("group") is not None:
            return {"group": self._parse_group(record["group"])}
        if record.get("template") is not None:
            if not (template := self._index.find_row(_parse_text(record["template"], '"template"').strip())):
                raise InputError(f'the catalogue has no such template; if no reply fits, use "group": "{NONE}"')
            return {"template": template["text"]}
        for key in ("groups", "accepted"):
            if record.get(key) is not None:
                groups = [*map(self._parse_group, limits.check_list(record[key], key, limits.TEXTS))]
                return {key: groups} if groups else {"group": NONE}
        raise InputError(f'the list has no label; give its "group" ("{NONE}" if no reply fits) or its "template"')

    def _parse_group(self, value: object) -> str:
        if (group := _parse_text(value, '"group"').strip()) not in self._groups:
            raise InputError(f'the catalogue has no such group; if no reply fits, the group is "{NONE}"')
        return group


def _parse_text(value: object, description: str) -> str:
    """Accept an integer too: JSON writers omit the quotes around a numeric group or slot value."""
    return limits.check_text(str(value) if type(value) is int else value, description)


def resolve_groups(queries: Iterable[Row], templates: Iterable[Row]) -> list[Row]:
    """Return `queries`, adding to each one labelled by `template` the `group` that it has in `templates`."""
    index = TemplateIndex(templates)

    def find_group(text: str) -> str:
        return str(template["group"]) if (template := index.find_row(text)) else text

    return [{**query, "group": find_group(query["template"])} if "template" in query else query for query in queries]


def read_pairs(path: Path) -> list[Row]:
    """Return the rows of a table with the columns `a`, `b` and `label`, with each label normalised to "1" or "0"."""
    pairs = _read_complete_rows(path, "a", "b", "label")
    for pair in pairs:
        with locate_errors(path, pair["row"]):
            if (label := _PAIR_LABELS.get(pair["label"].strip().casefold().removesuffix(".0"))) is None:
                raise InputError("the label must be 1 (the same meaning) or 0")
        pair["label"] = label
    return pairs


def read_messages(path: Path) -> list[Row]:
    """Return the rows of a table with the columns `raw` and `clean`."""
    return _read_complete_rows(path, "raw", "clean")


def _read_complete_rows(path: Path, *columns: str) -> list[Row]:
    """Reject an empty cell in `columns`, which would silently count as an error of the bundle."""
    rows = []
    for row, cells in read_table(path, columns):
        with locate_errors(path, row):
            if empty_columns := [column for column in columns if not cells[column].strip()]:
                raise InputError(f'the "{empty_columns[0]}" cell is empty')
        rows.append({**cells, "row": row})
    return _require_rows(rows, path)


def _require_rows(rows: list[Row], path: Path) -> list[Row]:
    if not rows:
        raise InputError(f"{path}: there are no labelled rows")
    return rows
