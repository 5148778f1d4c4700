"""The catalogue that has already been reviewed, given as `--known`."""

from pathlib import Path

from dashreply import limits
from dashreply.io.files import locate_errors
from dashreply.text.numerals import Number
from dashreply.text.tokeniser import tokenise
from dashreply_export.formats.table_file import read_table
from dashreply_training.mining.templates import is_question

type _TemplateKey = tuple[str, tuple[Number, ...], bool]


class KnownCatalogue:
    """Contains every row of the table at `path`, approved or not, so that a rejected template is not mined again."""

    def __init__(self, path: Path | None) -> None:
        self._keys: set[_TemplateKey] = set()
        self.group_by_template: dict[str, str] = {}  # only for rows with a group
        if path is None:
            return
        for row, cells in read_table(path, ["text"], ["group", "heard_as"], plain_column="text"):
            with locate_errors(path, row):
                text = limits.check_text(cells["text"].strip(), "a template")
            self._keys.update(map(_build_key, [text, *cells.get("heard_as", "").split("|")]))
            if (group := cells.get("group", "").strip()) and tokenise(text).words:
                self.group_by_template[text] = group

    def __contains__(self, template: str) -> bool:
        return bool(self._keys) and _build_key(template) in self._keys


def _build_key(template: str) -> _TemplateKey:
    """Return a key that ignores the case, commas and contractions of `template`."""
    sentence = tokenise(template)
    return " ".join(sentence.words), sentence.numbers, is_question(sentence)
