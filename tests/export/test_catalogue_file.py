import re

import pytest

from dashreply import limits
from dashreply.errors import InputError
from dashreply_export.catalogue.catalogue_file import load_catalogue
from dashreply_export.catalogue.entries import Entry


@pytest.fixture
def load_lines(tmp_path):
    def load_lines(*lines):
        (tmp_path / "replies.tsv").write_text("\n".join(lines), "utf-8")
        return load_catalogue(tmp_path / "replies.tsv")

    return load_lines


def test_every_column_is_read(load_lines):
    catalogue = load_lines(
        "Text\tGroup\tID\tCount\tHeard as\tnotes", " On my way. \tomw\t007\t1,200\tcoming | en route||\tx"
    )
    assert catalogue.entries == [Entry("On my way.", "omw", "007", 1200, ("coming", "en route"))]


@pytest.mark.parametrize(
    ("cell", "count"),
    [("", 0), ("12", 12), ("12.0", 12), ("1.2E+03", 1200), ("1.200", 1200), ("1\xa0200", 1200), ("1,200.00", 1200)],
)
def test_count_formats(load_lines, cell, count):
    assert load_lines("text\tcount", f"OK\t{cell}").entries[0].frequency == count


def test_a_repeated_template_is_a_warning(load_lines):
    catalogue = load_lines("text\tid\tcount\theard_as", "OK\ta\t2\tfine", "No\tb", "OK\ta\t3\tright")
    assert catalogue.entries == [Entry("OK", "", "a", 5, ("fine", "right")), Entry("No", "", "b")]
    assert [str(warning).split(", ", 1)[1] for warning in catalogue.warnings] == [
        "row 4: repeats the template of row 2, which is the one kept"
    ]


def test_all_invalid_rows_are_reported_together(load_lines):
    rows = {
        "OK\ta": None,
        "See you <date>": "unknown slot <date>",
        "Hi <first name>": "unknown slot",
        "No\ta": "same id as row 2",
        "Soon\t\tmany": "whole number",
        "Later\t\t-1": "whole number",
        "Now\t\tnan": "whole number",
        "a" * 1001: "the limit is 1,000",
        "👍": "no words",
        "\tb": "is empty",
        "Late\t\t\tlate by <n>": "unknown slot <n>",
    }
    with pytest.raises(InputError) as raised:
        load_lines("text\tid\tcount\theard_as", *rows)
    errors = re.findall(r"replies\.tsv, row (\d+): (.*)", str(raised.value))
    assert [int(row) for row, _ in errors] == list(range(3, 13))
    assert all(cause in message for cause, (_, message) in zip([*rows.values()][1:], errors))


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["text"], "no templates"),
        (["text\tapproved", "OK\tno"], 'type "yes" in the "approved" column'),
        (["text", *["OK"] * (limits.TEMPLATES + 1)], "the limit is 200,000"),
    ],
)
def test_empty_or_oversized_catalogue_is_refused(load_lines, lines, message):
    with pytest.raises(InputError, match=message):
        load_lines(*lines)


@pytest.mark.parametrize(
    "replies",
    [
        "Ich bin in <d> Minuten da.|Ich kann nicht.|Bin unterwegs|OK",
        "Ja|Nein|Danke",
        "No puedo hablar ahora.|Llego en <d> minutos.|Vale",
        "Je suis en route.|J'arrive.|Non",
        "Ik ben onderweg.|Ik kan niet praten.|Tot zo",
        "Arrivo subito.|Non posso parlare.|Ci vediamo dopo",
        "Nemohu teď mluvit.|Rozumím, uvidíme později.|Jedu domů",
        "지금 가요|운전 중이에요|OK",
        "Я за рулём|Скоро буду",
        "今向かっています|運転中です",
    ],
)
def test_another_language_is_refused(load_lines, replies):
    with pytest.raises(InputError, match="must be English"):
        load_lines("text", *replies.split("|"))


@pytest.mark.parametrize(
    "replies",
    [
        "Call Siobhan Nguyen|Tell Xiomara|Oluwaseun Adeyemi|Meet at Llanfairfechan|Ask José de la Cruz",
        "call xiomara|tell oluwaseun|ask siobhan",
        "k|omw|brb|thx|ttyl|Yep|Nope|<d> mins|ETA <time>",
        "Ciao!|At the café|Pad thai or gnocchi?|<name>",
    ],
)
def test_names_and_terse_replies_are_english(load_lines, replies):
    assert load_lines("text", *replies.split("|")).warnings == []


def test_a_few_foreign_rows_are_one_warning(load_lines):
    (warning,) = load_lines("text", "OK", "Ich kann nicht.", "Yes.", "No puedo hablar ahora.", "No.").warnings
    assert (warning.kind, warning.rows) == ("language", (3, 5))


@pytest.mark.parametrize("header", ["Approved?", "APPROVED:", "*Approved*", " approved ?"])
def test_decorated_header_is_read(load_lines, header):
    catalogue = load_lines(f"Text:\t{header}\tHeardAs\tID #", "Yes.\tyes\tyeah\t1", "No.\tno\t\t2")
    assert catalogue.entries == [Entry("Yes.", "", "1", 0, ("yeah",))]


@pytest.mark.parametrize(
    ("column", "headers"),
    [
        (
            "approved",
            "Aproved|Approval|Is approved|isApproved|Approved (y/n)|Approved by legal|Status|OK (y/n)|Rejected",
        ),
        ("approved", "Approval status|Approved.|Include?|Apporved|Approved ✓"),
        ("group", "Groups|Gruop|Group name|Intent"),
        ("id", "IDs|Reply ID|template_id"),
        ("count", "Counts|Frequency|Use count"),
        ("heard_as", "Aliases|Also heard as|Herd as"),
    ],
)
def test_near_miss_of_a_header_is_refused(load_lines, column, headers):
    for header in headers.split("|"):
        with pytest.raises(InputError, match=f'row 1: .*{re.escape(header)}.*rename it to "{column}"'):
            load_lines(f"text\t{header}", "Yes.\tno")


@pytest.mark.parametrize(
    "headers", ["Notes on group", "Comment", "Owner\tAmount\tfamily\tsenders\tGrid\tValid", "Approved by\tapproved"]
)
def test_unrelated_columns_are_ignored(load_lines, headers):
    assert load_lines(f"text\t{headers}", "Yes.\tSam\tyes").entries == [Entry("Yes.")]


def get_links(load_lines, *rows):
    catalogue = load_lines("text\tgroup\tclose_to", *rows)
    return {group: others for group, others in catalogue.near_duplicate_groups.items() if others}


@pytest.mark.parametrize(
    ("last_row", "expected"),
    [
        ("Three.\ta\tb", {"a": ["b"], "b": ["a"]}),
        ("Three.\tnew\tb", {"a": ["b"], "b": ["a"]}),
        ("Three.\tb\tb", {}),
        ("Three.\ta\t", {}),
    ],
    ids=["unedited", "moved to a new group", "moved to the linked group", "moved in from elsewhere"],
)
def test_close_to_without_checksums_needs_consistent_rows(load_lines, last_row, expected):
    assert get_links(load_lines, "One.\ta\tb", "Two.\tb\ta", last_row) == expected
