import json
import shutil
import sys
from pathlib import Path

import pytest

from dashreply import Engine
from dashreply.bundle.reader import FEATURE_VERSION, read_bundle
from dashreply.bundle.tables import pack_tables
from dashreply.errors import BundleError
from dashreply_export.bundling.exporting import needs_refitting
from dashreply_export.catalogue.entries import Entry
from dashreply_export.catalogue.migration import extract_catalogue, read_entries
from dashreply_export.cli import main
from dashreply_export.formats import writing
from dashreply_export.formats.table_file import read_table, write_table

CATALOGUE = """\
text,id,count,approved,heard_as
I'm on my way.,007,40,yes,wheels are rolling
On my way!,,2,yes,
I'll be there in <d> minutes.,,,yes,
When will you be home?,,,yes,
Are you coming home soon?,,,yes,
=) see you soon,,,yes,
Buy milk.,,,no,
"""


def run_export(*arguments):
    return main([str(argument) for argument in arguments])


@pytest.fixture(scope="module")
def first_export(tmp_path_factory):
    directory = tmp_path_factory.mktemp("first")
    (directory / "replies.csv").write_text(CATALOGUE)
    assert (
        run_export(
            "--templates", directory / "replies.csv", "--out", directory / "a.bundle", "--grouped", directory / "g.xlsx"
        )
        == 0
    )
    return directory


@pytest.fixture(autouse=True)
def use_empty_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_heard_as_variant_selects_its_template(first_export):
    best = Engine.load(first_export / "a.bundle").suggest("wheels are rolling").suggestions[0]
    assert (best.text, best.id) == ("I'm on my way.", "007")


def test_summary_counts_unapproved_rows(first_export, capsys):
    assert run_export("--templates", first_export / "replies.csv", "--out", "b.bundle") == 0
    output = capsys.readouterr()
    assert ("6 templates" in output.out, "1 row not approved" in output.out, output.err) == (True, True, "")


def test_an_older_bundle_is_migrated_and_a_newer_or_damaged_one_is_not(first_export, tmp_path, monkeypatch):
    for name, version in [("old", FEATURE_VERSION - 1), ("new", FEATURE_VERSION + 1)]:
        with monkeypatch.context() as patch:
            patch.setattr(writing, "FEATURE_VERSION", version)
            (tmp_path / name).write_bytes(writing.pack_bundle(read_bundle(first_export / "a.bundle").sections))
    (tmp_path / "damaged").write_bytes((tmp_path / "old").read_bytes().replace(b"way", b"wax"))
    with pytest.raises(BundleError, match="dashreply-export"):
        Engine.load("old")
    assert [run_export("--templates", name, "--out", "b.bundle") for name in ("old", "new", "damaged")] == [0, 2, 2]
    assert (tmp_path / "b.bundle").read_bytes() == (first_export / "a.bundle").read_bytes()


@pytest.mark.parametrize(
    ("changed", "expected"),
    [
        ("refiner.msgpack", False),
        ("ranker.onnx", False),
        ("encoder.onnx", True),
        ("lexicon.msgpack", True),
        ("mishearing.msgpack", True),
        ("catalogue.msgpack", True),
    ],
)
def test_the_built_in_catalogue_is_refitted_only_when_it_must_be(changed, expected):
    assert needs_refitting(writing.read_models().with_sections({changed: b"other"})) is expected


def test_without_templates_the_catalogue_comes_from_the_models(tmp_path, make_bundle):
    writing.write_models(tmp_path / "extra", {"extra.msgpack": pack_tables({"size": 1})})
    assert run_export("--models", "extra", "--out", "a.bundle") == 0
    sections = read_bundle("a.bundle").sections
    assert (sections["index.msgpack"], sections.tables("extra")) == (
        writing.read_models()["index.msgpack"],
        {"size": 1},
    )

    entries = [Entry("Yes.", "yes", "1"), Entry("No.", "no", "2")]
    writing.write_models(tmp_path / "own", read_bundle(make_bundle(entries)).sections)
    assert run_export("--models", "own", "--out", "b.bundle") == 0
    assert read_entries(read_bundle("b.bundle").sections) == entries


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--out r.csv", "would overwrite"),
        ("--out link", "would overwrite"),
        ("--out a.bundle --grouped ./r.csv", "would overwrite"),
        ("--out a.bundle --report a.bundle", "would overwrite"),
        ("--out a.bundle --baseline a.bundle", "would overwrite"),
        ("--out a.bundle --baseline r.csv", "not a dashreply bundle"),
        ("--out other.xlsx", "names the bundle"),
        ("--out .", "not a regular file"),
        ("--out a.bundle --report r.csv/a.html", "cannot be written"),
        ("--out a.bundle --report notes.csv", "must end in .html"),
        ("--out a.bundle --grouped g.pdf", "must end in .xlsx"),
        ("--out a.bundle --models missing", "not a model directory"),
        ("--out a.bundle --templates missing.xlsx", "No such file"),
    ],
)
def test_invalid_path_is_refused_before_anything_is_written(tmp_path, capsys, options, cause):
    (tmp_path / "r.csv").write_text(CATALOGUE)
    (tmp_path / "link").symlink_to("r.csv")
    assert run_export("--templates", "r.csv", *options.split()) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
    assert sorted(path.name for path in tmp_path.iterdir()) == ["link", "r.csv"]
    assert (tmp_path / "r.csv").read_text() == CATALOGUE


def read_grouped(path):
    columns = ["approved", "id", "close_to", "close_to_checksum"]
    return [cells for _, cells in read_table(path, ["text", "group"], columns)]


def write_grouped(path, rows):
    write_table(path, [*rows[0]], [[*cells.values()] for cells in rows], overwrite=True)


@pytest.mark.parametrize("source", ["g.xlsx", "a.bundle"])
def test_exporting_again_gives_the_same_bytes(first_export, source):
    assert run_export("--templates", first_export / source, "--out", "b.bundle", "--grouped", "g.xlsx") == 0
    assert Path("b.bundle").read_bytes() == (first_export / "a.bundle").read_bytes()
    assert (Path("g.xlsx").read_bytes() == (first_export / "g.xlsx").read_bytes()) == (source == "g.xlsx")


def test_grouped_table_keeps_rejected_rows(first_export):
    marks = {cells["text"]: cells["approved"] for cells in read_grouped(first_export / "g.xlsx")}
    assert (marks.pop("Buy milk."), set(marks.values())) == ("no", {"yes"})


@pytest.mark.parametrize("edit", [None, {"group": "own"}, {"group": "own", "close_to": ""}, {"approved": "no"}])
def test_close_to_holds_only_while_its_groups_are_unedited(edit):
    oak, elm = "I'm parked by the oak tree.", "I'm parked by the elm tree."
    Path("r.txt").write_text(f"{oak}\nI am parked by the oak tree, thanks.\n{elm}\n")
    assert run_export("--templates", "r.txt", "--out", "a.bundle", "--grouped", "g.csv") == 0
    rows = [cells | {"approved": "yes"} for cells in read_grouped("g.csv")]
    assert rows[0]["group"] == rows[1]["group"] == rows[2]["close_to"]
    write_grouped("g.csv", [rows[0], rows[1] | (edit or {}), rows[2]])

    assert run_export("--templates", "g.csv", "--out", "b.bundle") == 0
    catalogue = extract_catalogue(read_bundle("b.bundle").sections)
    assert any(catalogue.near_duplicate_groups.values()) == (edit is None)
    assert {(entry.id, entry.group) for entry in catalogue.entries} == {
        (cells["id"], cells["group"]) for cells in read_grouped("g.csv") if cells["approved"] == "yes"
    }


def test_grouped_table_is_replaced_only_while_unedited(first_export, capsys):
    for name in ("a.bundle", "g.xlsx"):
        shutil.copy(first_export / name, name)
    arguments = ["--templates", "r.csv", "--out", "a.bundle", "--grouped", "g.xlsx"]
    Path("r.csv").write_text(CATALOGUE + "Call me.,,,yes,\n")
    assert run_export(*arguments) == 0
    rows = read_grouped("g.xlsx")
    assert "Call me." in [cells["text"] for cells in rows]

    write_grouped("g.xlsx", [rows[0] | {"group": "corrected"}, *rows[1:]])
    Path("r.csv").write_text(CATALOGUE)
    contents = {path: path.read_bytes() for path in Path().iterdir()}
    assert (run_export(*arguments), "--overwrite" in capsys.readouterr().err) == (2, True)
    assert {path: path.read_bytes() for path in Path().iterdir()} == contents
    assert run_export(*arguments, "--overwrite") == 0
    assert Path("g.xlsx").read_bytes() == (first_export / "g.xlsx").read_bytes()


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("mine.csv", "--out a.bundle --grouped mine.csv"),
        ("mine.csv", "--out a.bundle --templates - --grouped mine.csv --overwrite"),
        ("replies", "--out replies"),
        ("index.html", "--out a.bundle --report index.html"),
    ],
)
def test_existing_user_file_is_not_replaced(monkeypatch, name, options):
    Path(name).write_text(CATALOGUE)
    with Path(name).open() as file:
        monkeypatch.setattr(sys, "stdin", file)
        assert run_export(*options.split()) == 2
    assert {path.name: path.read_text() for path in Path().iterdir()} == {name: CATALOGUE}


@pytest.mark.parametrize("is_strict", [False, True])
def test_json_lists_warnings_and_strict_writes_nothing(capsys, is_strict):
    Path("r.csv").write_text(
        "text,group,heard_as\nSee you soon.,a,\nSee you soon!,b,\nSee you soon...,c,laters\nHello [name].,d,\n"
        "On my way.,e,\nOn my way!,e,\n"
    )
    options = ["--templates", "r.csv", "--out", "a.bundle", "--grouped", "g.csv", "--report", "r.html", "--json"]
    assert run_export(*options, *["--strict"] * is_strict) == (2 if is_strict else 0)
    summary = json.loads(capsys.readouterr().out)
    assert (summary["written"], summary["templates"], summary["groups"]) == (not is_strict, 6, 5)
    warnings = [(warning["kind"], warning["rows"]) for warning in summary["warnings"]]
    assert warnings == [("unreachable", [3, 2]), ("placeholder", [5]), ("unreachable", [7, 6])]
    assert len([*Path().iterdir()]) == (1 if is_strict else 4)


def test_strict_passes_a_clean_catalogue(first_export, capsys):
    assert run_export("--templates", first_export / "replies.csv", "--out", "b.bundle", "--strict", "--json") == 0
    summary = json.loads(capsys.readouterr().out)
    assert (summary["sha256"], summary["warnings"]) == (read_bundle("b.bundle").sha256, [])
    assert (summary["unapproved"], summary["changes"]) == (1, None)


def test_baseline_lists_changes_by_id(make_bundle, capsys):
    texts = ["On my way.", "Call me.", "I'm late.", "Good night."]
    baseline = make_bundle([Entry(text, f"g{index}", f"T{index}") for index, text in enumerate(texts)])
    rows = [
        ("I'm late.", "delay", "T2"),
        ("Please\ncall me.", "g1", "T1"),
        ("On my way.", "g0", "T0"),
        ("Hi.", "", "T4"),
    ]
    write_table("r.csv", ["text", "group", "id"], rows)
    arguments = ["--templates", "r.csv", "--out", "a.bundle", "--baseline", baseline]
    assert run_export(*arguments) == 0
    assert capsys.readouterr().out.splitlines()[1:] == [
        f"changes since {baseline}: 1 added, 1 removed, 1 reworded, 1 regrouped",
        "  added T4: 'Hi.'",
        "  removed T3: 'Good night.'",
        "  reworded T1: 'Please\\ncall me.', was 'Call me.'",
        "  regrouped T2: \"I'm late.\", from 'g2' to 'delay'",
    ]
    assert run_export(*arguments, "--json") == 0
    changes = json.loads(capsys.readouterr().out)["changes"]
    ids = {kind: [change["id"] for change in items] for kind, items in changes.items()}
    assert ids == {"added": ["T4"], "removed": ["T3"], "reworded": ["T1"], "regrouped": ["T2"]}
    assert changes["removed"] == [{"id": "T3", "old": {"text": "Good night.", "group": "g3"}, "new": None}]
