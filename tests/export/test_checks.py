from pathlib import Path

import pytest

from dashreply.errors import InputError
from dashreply_export.bundling.checks import check_catalogue
from dashreply_export.catalogue.entries import CatalogueFile, Entry
from dashreply_export.catalogue.migration import extract_catalogue
from dashreply_export.formats.writing import read_models

MODELS = read_models()


def check_texts(*texts, group=""):
    row_numbers = {text: row for row, text in enumerate(texts, 2)}
    catalogue = CatalogueFile([Entry(text, group) for text in texts], row_numbers=row_numbers)
    return [(warning.kind, *warning.rows) for warning in check_catalogue(Path("r.csv"), catalogue, MODELS)]


@pytest.mark.parametrize(
    "texts",
    [
        ["Job accepted.", "I won't take the job."],
        ["I'll take the job.", "Job accepted.", "I accept the job.", "I won't take the job."],
        ["I can't come.", "Sorry, I cannot come.", "I can come."],
        ["The package was delivered.", "The package wasn't delivered."],
        ["I'll be there.", "I can't come."],
        ["The gate is open.", "The gate is closed."],
        ["Job accepted.", "Job declined."],
        ["Yes.", "No."],
        ["See you on Monday.", "See you Tuesday."],
        ["I'm 5 minutes away.", "I'm 15 minutes away."],
    ],
    ids=lambda texts: texts[-1],
)
def test_contradictory_group_is_refused_with_both_rows(texts):
    with pytest.raises(InputError, match=rf"^r.csv, row {len(texts) + 1}: .* in row \d.* the group 'g'.*$"):
        check_texts(*texts, group="g")
    assert check_texts(*texts) == []


@pytest.mark.parametrize(
    "texts",
    [
        ["No problem.", "Sure.", "Okay.", "Why not?"],
        ["Job declined.", "I won't take the job."],
        ["I won't be late.", "I'll be on time."],
        ["There's no power.", "The power is out."],
        ["No.", "I can't.", "Afraid not."],
        ["Aren't you coming?", "Are you coming?"],
        ["Can I borrow your van?", "Could you lend me your van?"],
        ["It's too big for my van.", "My van is too small for it."],
        ["Give me one minute.", "Two seconds!"],
    ],
    ids=lambda texts: texts[0],
)
def test_paraphrases_that_differ_in_surface_polarity_are_accepted(texts):
    assert check_texts(*texts, group="g") == []


def test_built_in_catalogue_has_no_warnings():
    assert check_catalogue(Path("english.bundle"), extract_catalogue(MODELS), MODELS) == []


def test_contradiction_in_a_bundle_is_only_a_warning():
    catalogue = CatalogueFile([Entry("I can come.", "g"), Entry("I can't come.", "g")])
    assert [warning.kind for warning in check_catalogue(Path("old.bundle"), catalogue, MODELS)] == ["contradiction"]


@pytest.mark.parametrize(
    "placeholder",
    ["[day]", "[first name]", "[...]", "{0}", "{}", "{{ name }}", "${when}", "$NAME", "%d", "%1$s", "%name%", "____"],
)
def test_placeholder_is_a_warning(placeholder):
    assert check_texts(f"See you {placeholder}.") == [("placeholder", 2)]


@pytest.mark.parametrize(
    "text", ["I'm 100% sure.", "It's <d>% done.", "That's $<d>.", "Love you XXX", "Fine (really).", "Gate 4 :]"]
)
def test_ordinary_symbols_are_not_placeholders(text):
    assert check_texts(text) == []


@pytest.mark.parametrize(
    ("suffix", "max_prefix_length"),
    [(".", 159), ("é", 159), ("€", 158), ("’", 69), ("—", 69), ("🙂", 68), (" <name>", 154)],
)
def test_sms_segment_limit(suffix, max_prefix_length):
    prefix = "we are on our way " * 10
    assert check_texts(prefix[:max_prefix_length] + suffix) == []
    assert check_texts(prefix[: max_prefix_length + 1] + suffix) == [("sms_length", 2)]


@pytest.mark.parametrize(
    "text", ["Total", "TOTAL: 12", "Grand total", "Text", "Greetings:", "--- Delays ---", "# Work", "Delivery updates"]
)
def test_heading_is_a_warning(text):
    assert check_texts("On my way.", text, "Call me.", "I'm late.", "See you!") == [("heading", 3)]


def test_short_replies_are_not_headings():
    assert check_texts("Running late", "Stuck in traffic", "Almost there", "Delivered") == []
    assert check_texts("OK", "On my way", *(f"Take exit {number}." for number in range(9))) == []


@pytest.mark.parametrize(("text", "expected"), [("On my\u202e way.", 1), ("\x1b[1mOn my way.", 1), ("On my\nway.", 0)])
def test_control_character_is_a_warning(text, expected):
    assert check_texts(text) == [("control_character", 2)] * expected


def check_groups(groups):
    entries = [Entry(text, group) for group, texts in groups.items() for text in texts]
    catalogue = CatalogueFile(entries, row_numbers={entry.text: row for row, entry in enumerate(entries, 2)})
    return [(warning.kind, warning.rows[0]) for warning in check_catalogue(Path("r.csv"), catalogue, MODELS)]


def test_row_that_belongs_to_the_opposite_group_is_refused():
    groups = {"accepted": ["Job accepted.", "I'll take the job.", "Not interested."]}
    assert check_groups(groups) == []
    with pytest.raises(InputError, match=r"row 4: .* contradicts"):
        check_groups(groups | {"declined": ["I'm not interested.", "I won't take the job."]})


def test_row_that_belongs_to_an_unrelated_group_is_a_warning():
    groups = {"leaving": ["On my way.", "Leaving now.", "I have no signal."], "signal": ["There's no signal."]}
    assert check_groups(groups) == [("misplaced_row", 4)]
