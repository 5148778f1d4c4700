import re
from zipfile import ZipFile

import openpyxl
import pytest
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.styles import Font
from openpyxl.xml.constants import SHARED_STRINGS, SHEET_MAIN_NS

from dashreply.errors import InputError
from dashreply_export.catalogue.catalogue_file import load_catalogue


@pytest.fixture
def workbook():
    workbook = openpyxl.Workbook()
    for row in [("text", "approved", "heard_as"), ("Yes.", "yes"), ("Call me later.", "yes", "ring me")]:
        workbook.active.append(row)
    return workbook


@pytest.fixture
def load_workbook(workbook, tmp_path):
    def load():
        workbook.save(tmp_path / "replies.xlsx")
        return load_catalogue(tmp_path / "replies.xlsx")

    return load


def summarise(catalogue):
    return [entry.text for entry in catalogue.entries], [(warning.kind, warning.rows) for warning in catalogue.warnings]


@pytest.mark.parametrize(
    ("marks", "expected"),
    [
        (["yes", " Y ", True, 1, "x", "Approved", "✓", "✔️", "OK", "Yes."], (["Yes.", "Call me later."], [])),
        (["no", "", False, 0, "Rejected", "Not approved", "✗"], (["Yes."], [])),
        (["maybe", "yes?", "yes if legal agrees", "pending"], (["Yes."], [("unknown_approval", (3,))])),
    ],
)
def test_approval_marks(workbook, load_workbook, marks, expected):
    for mark in marks:
        workbook.active["B3"] = mark
        assert summarise(load_workbook()) == expected, mark


def test_unapproved_row_is_not_validated(workbook, load_workbook):
    workbook.active.append(["<nonsense>", "no"])
    workbook.active.row_dimensions[4].hidden = True
    assert [cells["text"] for cells in load_workbook().unapproved_rows] == ["<nonsense>"]


@pytest.mark.parametrize(
    ("mark", "expected"),
    [("no", (["Yes."], [("conflicting_approval", (3, 4))])), ("", (["Yes.", "Call me later."], []))],
)
def test_rejection_overrides_approval_of_the_same_text(workbook, load_workbook, mark, expected):
    workbook.active.append(["Call me  later. ", mark])
    assert summarise(load_workbook()) == expected


@pytest.mark.parametrize("cell", ["A3", "B3"])
def test_struck_row_is_left_out(workbook, load_workbook, cell):
    workbook.active[cell].font = Font(strike=True)
    assert summarise(load_workbook()) == (["Yes."], [("struck_row", (3,))])


def test_hidden_row_is_refused(workbook, load_workbook):
    workbook.active.row_dimensions[3].hidden = True
    with pytest.raises(InputError, match="row 3: the row is hidden"):
        load_workbook()


def move_to_shared_strings(source_path, target_path):
    """Store the strings in a shared table, as Excel does; openpyxl writes them inline."""
    strings, override = [], f'<Override PartName="/xl/sharedStrings.xml" ContentType="{SHARED_STRINGS}"/>'

    def share(match):
        strings.append(f"<si>{match[1]}</si>")
        return f't="s"><v>{len(strings) - 1}</v>'

    with ZipFile(source_path) as source, ZipFile(target_path, "w") as target:
        for name in source.namelist():
            xml = source.read(name).decode().replace("</Types>", f"{override}</Types>")
            target.writestr(name, re.sub(r't="inlineStr"><is>(.*?)</is>', share, xml))
        target.writestr("xl/sharedStrings.xml", f'<sst xmlns="{SHEET_MAIN_NS}">{"".join(strings)}</sst>')
    assert strings


@pytest.mark.parametrize("is_struck", [True, False])
def test_partly_struck_text_is_refused(workbook, tmp_path, is_struck):
    workbook.active["A3"] = CellRichText("Call me", TextBlock(InlineFont(b=True, strike=is_struck), " later"), ".")
    workbook.save(tmp_path / "inline.xlsx")
    move_to_shared_strings(tmp_path / "inline.xlsx", tmp_path / "shared.xlsx")
    for path in (tmp_path / "inline.xlsx", tmp_path / "shared.xlsx"):
        if is_struck:
            with pytest.raises(InputError, match='row 3: "text" has struck-through text'):
                load_catalogue(path)
        else:
            assert summarise(load_catalogue(path)) == (["Yes.", "Call me later."], [])


@pytest.mark.parametrize(("title", "expected"), [("More replies", ["unread_sheet"]), ("Read me", [])])
def test_sheet_without_a_header_is_named(workbook, load_workbook, title, expected):
    workbook.create_sheet(title).append(["See you soon."])
    workbook.create_sheet("Empty")
    assert [warning.kind for warning in load_workbook().warnings if title in warning.message] == expected
