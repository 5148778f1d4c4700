import csv
from datetime import time

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dashreply.errors import InputError
from dashreply_export.formats.table_file import read_table, write_table

SUFFIXES = [".csv", ".tsv", ".xlsx"]
ROWS = [{"text": "Yes, Zoë", "id": "007"}, {"text": "None", "id": ""}]
FORMULAS = ["=1+1", "+44 is the code", "-ish", "@home", " =A1", "\t=A1", "'=quoted"]


def save_file(directory, name, content):
    (directory / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return directory / name


def save_workbook(directory, *sheets):
    workbook = openpyxl.Workbook()
    for rows in sheets:
        sheet = workbook.create_sheet()
        for row in rows:
            sheet.append(row)
    workbook.save(directory / "t.xlsx")
    return directory / "t.xlsx"


def read_rows(path):
    return list(read_table(path, ["text"], ["id", "group"], plain_column="text"))


def read_texts(path):
    return [cells["text"] for _, cells in read_rows(path)]


@pytest.mark.parametrize(
    ("name", "content", "rows"),
    [
        ("t.csv", 'text,id\n"Yes, Zoë",007\nNone,\n', [2, 3]),
        ("t.csv", "text;id\r\nYes, Zoë;007\r\nNone\r\n", [2, 3]),
        ("t.csv", "text\tid\rYes, Zoë\t007\rNone\t", [2, 3]),
        ("T.CSV", '\ufeff ID , Text ,notes\n007, "Yes, Zoë","two\nlines"\n,None,\n', [2, 3]),
        ("t.csv", 'sep=,\nText,\n,\ntext,id\n\n"Yes, Zoë",007\n,\nNone,\n,,\n', [6, 8]),
        ("t.tsv", 'text\tid\tnotes\n"Yes, Zoë"\t007\t"two\n""whole"" lines"\nNone\t\t\n', [2, 3]),
        ("t.txt", 'Our replies\t\r\nTEXT\tId\r\n"Yes, Zoë"\t007\r\nNone\t\r\n'.encode("utf-16"), [3, 4]),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, name, content, rows):
    assert read_rows(save_file(tmp_path, name, content)) == list(zip(rows, ROWS))


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("t.txt", 'Yes, please\n\n"Fine"\n', ["Yes, please", '"Fine"']),
        ("t.txt", "Call, text, whatever\nOK\ntext\n", ["Call, text, whatever", "OK", "text"]),
        ("t.txt", "OK\nText?\nNo\n", ["OK", "Text?", "No"]),
        ("t.txt", "Replies\nText\nOK\n", ["OK"]),
        ("t.txt", "Replies\nof May\n\nText\nOK\n", ["OK"]),
        ("t.csv", 'text\nYes, please\n"No, thanks"\n', ["Yes, please", "No, thanks"]),
        (
            "t.tsv",
            'text\tid\n"Hi" he said\t1\n"Open\t2\nOK\t3\nAbout 6"\t4\n',
            ['"Hi" he said', '"Open', "OK", 'About 6"'],
        ),
        ("t.tsv", 'text\tid\n"Say ""hi"""\t1\n', ['Say "hi"']),
    ],
)
def test_text_is_not_misread_as_a_header_or_as_quoting(tmp_path, name, content, expected):
    assert read_texts(save_file(tmp_path, name, content)) == expected


def test_cells_are_read_as_displayed(tmp_path):
    cells = [("None", "General"), (7, "000"), (12.0, "General"), (True, "General"), (time(6, 30), "h:mm"), (1, "0%")]
    path = save_workbook(
        tmp_path, [["Read me first"]], [["Replies"], [], [None, " Text "], *([None, value] for value, _ in cells)]
    )
    workbook = openpyxl.load_workbook(path)
    for row, (_, number_format) in enumerate(cells, 4):
        workbook.worksheets[-1].cell(row, 2).number_format = number_format
    workbook.save(path)
    expected = ["None", "007", "12", "TRUE", "6:30", "100%"]
    assert read_rows(path) == [(row, {"text": text}) for row, text in enumerate(expected, 4)]


def test_formula_without_a_result_is_an_error(tmp_path):
    with pytest.raises(InputError, match=r"row 3: .*formula.*\n.*row 4: .*formula[^\n]*$"):
        read_rows(save_workbook(tmp_path, [["text", "notes"], ["OK", "=1+1"], ["=)"], ["#NAME?"]]))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", "text\nCafé\n".encode("cp1252"), "save it as UTF-8"),
        ("t.csv", "reply,id\nOK,1\n", 'no header names the column "text"'),
        ("t.txt", "reply\tid\nOK\t1\n", 'no header names the column "text"'),
        ("t.csv", "Our replies\nReply,Id\nOK,1\n", 'row 2: .*"Reply" is the header for "text", rename it'),
        ("t.csv", "Text me.\nOK\n", "add a row"),
        ("t.csv", "text,Text\na,b\n", "row 1: two columns"),
        ("t.csv", 'text,id\nYes, please,1\nOK,2\n"Open,3\n', "row 2: more cells.*\n.*row 4: a quotation mark"),
        ("t.xlsx", "text\nOK\n", "not a readable xlsx"),
        ("t.xls", b"\xd0\xcf\x11\xe0", "save it as xlsx"),
    ],
)
def test_error_names_the_file_and_the_cause(tmp_path, name, content, message):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        read_rows(save_file(tmp_path, name, content))


@pytest.mark.parametrize("suffix", SUFFIXES)
@settings(max_examples=30)
@given(
    st.lists(st.lists(st.sampled_from([*"a'\"=-@,; \né😀\x01", "_x0041_", "007"]), max_size=6).map("".join), max_size=8)
)
def test_written_text_round_trips(tmp_path_factory, suffix, cells):
    path, cells = tmp_path_factory.getbasetemp() / f"round{suffix}", [*FORMULAS, *cells]
    write_table(path, ["text", "id"], [(cell, index) for index, cell in enumerate(cells)], overwrite=True)
    assert read_rows(path) == [(index + 2, {"text": cell, "id": str(index)}) for index, cell in enumerate(cells)]


def test_written_text_is_never_a_formula(tmp_path):
    for suffix in SUFFIXES:
        write_table(tmp_path / f"t{suffix}", ["text"], [[text] for text in FORMULAS])
    assert {cell.data_type for (cell,) in openpyxl.load_workbook(tmp_path / "t.xlsx").active.rows} == {"s"}
    for name, delimiter in [("t.csv", ","), ("t.tsv", "\t")]:
        with (tmp_path / name).open(newline="", encoding="utf-8-sig") as file:
            assert [cell[0] for (cell,) in csv.reader(file, delimiter=delimiter)][1:] == ["'"] * len(FORMULAS)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_an_interrupted_write_leaves_the_old_table(tmp_path, suffix):
    def iter_rows():
        yield ["new"]
        raise KeyboardInterrupt

    path = tmp_path / f"t{suffix}"
    write_table(path, ["text"], [["old"]])
    with pytest.raises(KeyboardInterrupt):
        write_table(path, ["text"], iter_rows(), overwrite=True)
    assert (read_texts(path), list(tmp_path.iterdir())) == (["old"], [path])


def test_merged_cells_apply_to_each_of_their_rows(tmp_path):
    path = save_workbook(tmp_path, [["Replies"], ["text", "group"], ["Yes", "a"], ["Yeah"], [], ["Yep"], ["No"]])
    workbook = openpyxl.load_workbook(path)
    for cell_range in ("A1:B1", "B3:B6"):
        workbook.worksheets[-1].merge_cells(cell_range)
    workbook.save(path)
    assert [(row, cells["group"]) for row, cells in read_rows(path)] == [(3, "a"), (4, "a"), (6, "a"), (7, "")]


def test_second_sheet_with_a_table_is_an_error_unless_hidden(tmp_path):
    path = save_workbook(tmp_path, [["text"], ["Yes"]], [["text"], ["No"]])
    with pytest.raises(InputError, match="the sheet 'Sheet2' holds a second table"):
        read_rows(path)
    workbook = openpyxl.load_workbook(path)
    workbook["Sheet2"].sheet_state = "hidden"
    workbook.save(path)
    assert read_texts(path) == ["Yes"]


def test_a_different_existing_table_is_replaced_only_with_overwrite(tmp_path):
    path = tmp_path / "t.csv"
    for _ in range(2):
        write_table(path, ["text"], [["old"]])
    with pytest.raises(InputError, match="--overwrite"):
        write_table(path, ["text"], [["new"]])
    assert read_texts(path) == ["old"]
    write_table(path, ["text"], [["new"]], overwrite=True)
    assert read_texts(path) == ["new"]
