import os
import re
import signal
import subprocess
import sys

import pytest

from dashreply import Engine
from dashreply_export.catalogue.catalogue_file import load_catalogue
from dashreply_export.cli import main as run_export
from dashreply_export.formats.table_file import read_table, write_table
from dashreply_training import replies
from dashreply_training.cli import main
from dashreply_training.mining.catalogue import CatalogueRow

SENDERS = ["ann", "bob", "cat", "dan", "eve", "fay"]


def build_messages(text, sender_count=5):
    return [(sender, text) for sender in SENDERS[:sender_count]]


@pytest.fixture
def mine(tmp_path):
    """Return a function that mines (sender, text) pairs or plain messages, and returns the rows by text."""

    def run_mine(messages, *options, output_name="mined.tsv"):
        if isinstance(messages[0], str):
            log = tmp_path / "log.txt"
            log.write_text("\n".join(messages), "utf-8")
        else:
            log = tmp_path / "log.csv"
            write_table(log, ["sender", "text"], messages, overwrite=True)
        assert main(["mine", str(log), "--out", str(tmp_path / output_name), *map(str, options)]) == 0
        rows = read_table(tmp_path / output_name, ["text", "approved", "group", "count", "senders", "note"])
        return {cells["text"]: cells for _, cells in rows}

    return run_mine


@pytest.mark.parametrize(
    ("senders", "is_mined"),
    [
        (SENDERS[:5], True),
        (SENDERS[:4] * 9, False),
        (["ann", "Ann", " ANN", "ann ", "A n n"], False),
        (["+44 7700 900123", "07700900123", "447700900123", "07700 900 123", "0044 7700 900123"], False),
        ([*SENDERS[:4], "", " ", "unknown", "N/A"], False),
    ],
)
def test_template_needs_five_senders(mine, senders, is_mined):
    rows = mine([(sender, "I'm on my way") for sender in senders])
    assert [(text, row["approved"]) for text, row in rows.items()] == [("I'm on my way.", "no")] * is_mined


@pytest.mark.parametrize("build_message", [str, lambda text: ("", text)])
def test_occurrences_are_counted_without_senders(mine, build_message):
    rows = mine([*map(build_message, ["I'm on my way"] * 5 + ["I'm running late"] * 4)])
    assert [(text, row["approved"], row["count"]) for text, row in rows.items()] == [("I'm on my way.", "no", "5")]


def test_threshold_is_applied_before_grouping(mine):
    rows = mine(
        build_messages("I'm on my way", 6)
        + build_messages("I am on my way")
        + build_messages("On my way now", 4)
        + build_messages("I'm not coming")
    )
    assert list(rows) == ["I'm on my way.", "I am on my way.", "I'm not coming."]
    assert rows["I'm on my way."]["group"] == rows["I am on my way."]["group"] != rows["I'm not coming."]["group"]


@pytest.mark.parametrize(
    "senders", [SENDERS, ["Kate", "Katie", "Katherine", "Kate Lee", "Kath"]], ids=["distinct", "aliases"]
)
def test_no_mined_row_is_approved(mine, senders):
    rows = mine([(sender, text) for sender in senders for text in ("I'm on my way", "Try purple monkey")])
    assert [row["approved"] for row in rows.values()] == ["no", "no"]


def test_profanity_is_noted(mine):
    rows = mine(build_messages("This traffic is shit") + build_messages("This traffic is slow"))
    assert {text: row["note"] for text, row in rows.items()} == {
        "This traffic is shit.": "profanity",
        "This traffic is slow.": "",
    }


def test_only_rare_places_are_generalised(mine):
    rare = ["the library", "the airport", "the museum", "the hospital", "Starbucks"]
    rows = mine(
        [(sender, f"Meet me at {place}") for sender, place in zip(SENDERS, rare)]
        + build_messages("Meet me at the station", 6)
    )
    assert {text: row["count"] for text, row in rows.items()} == {
        "Meet me at the station.": "6",
        "Meet me at <place>.": "5",
    }


def test_nothing_private_is_written_or_printed(mine, capsys):
    private = ["Ring 555 0142", "See example.org", "The password is sunshine", "I'm at 12 Baker Street", "Hi Priya"]
    rows = mine([row for text in private for row in build_messages(text, 6)])
    assert list(rows) == ["Hi <name>."]
    assert not re.search(r"0142|example|sunshine|baker|priya|\bann\b", "".join(capsys.readouterr()), re.IGNORECASE)


def test_known_rows_are_excluded_and_their_groups_reused(mine, tmp_path):
    known = [("i'm on my way", "yes", "coming"), ("Be there in <d> minutes!", "no", "")]
    write_table(tmp_path / "known.xlsx", ["text", "approved", "group"], known)
    log = build_messages("I'm on my way.") + build_messages("be there in 5 minutes") + build_messages("On my way")
    rows = mine(log, "--known", tmp_path / "known.xlsx")
    assert {text: row["group"] for text, row in rows.items()} == {"On my way.": "coming"}


def test_reviewed_catalogue_is_replaced_only_with_overwrite(mine, tmp_path, capsys):
    log, path = build_messages("I'm on my way"), tmp_path / "mined.tsv"
    assert mine(log) == mine(log)  # identical output is not a replacement
    path.write_bytes(reviewed := path.read_bytes().replace(b"\tno\t", b"\tyes\t"))
    assert main(["mine", str(tmp_path / "log.csv"), "--out", str(path)]) == 2
    assert "--overwrite" in capsys.readouterr().err
    assert path.read_bytes() == reviewed
    assert mine(log, "--overwrite")["I'm on my way."]["approved"] == "no"


@pytest.mark.parametrize("grouped_name", ["grouped.csv", "grouped.xlsx"])
def test_rejection_survives_grouped_export_and_known(mine, tmp_path, monkeypatch, grouped_name):
    monkeypatch.chdir(tmp_path)
    log = build_messages("I'm on my way") + build_messages("Try purple monkey")
    rows = mine(log)
    rows["I'm on my way."]["approved"] = "yes"
    write_table("reviewed.csv", [*rows["I'm on my way."]], [[*row.values()] for row in rows.values()])
    assert run_export(["--templates=reviewed.csv", "--out=replies.bundle", f"--grouped={grouped_name}"]) == 0
    new_rows = mine(log + build_messages("Good night"), "--known", grouped_name, output_name="new.tsv")
    assert list(new_rows) == ["Good night."]


def test_close_to_links_last_until_the_group_is_edited(mine, tmp_path):
    texts = [text for group in replies.meanings("test")[:60] for text in group.written]
    mine([message for text in texts for message in build_messages(text)])
    rows = [cells | {"approved": "yes"} for _, cells in read_table(tmp_path / "mined.tsv", CatalogueRow._fields)]

    def load_links():
        write_table(tmp_path / "reviewed.tsv", [*rows[0]], [[*row.values()] for row in rows], overwrite=True)
        return load_catalogue(tmp_path / "reviewed.tsv").near_duplicate_groups

    links = load_links()
    linked_row = next(row for row in rows if links.get(row["group"]))
    linked_row["text"] = "The heron ate the goldfish."
    assert not load_links().get(linked_row["group"])


def test_coverage(mine, capsys):
    nouns = ["milk", "bread", "eggs", "cheese", "coffee", "tea", "butter", "sugar", "water", "juice", "soup"]
    common = [f"Please bring {a} and {b}" for a in nouns for b in nouns if a != b]
    mine(common * 5 + ["Ring 555 0142"] * 446 + ["I'm late"] * 4)
    stdout, stderr = capsys.readouterr()
    assert re.findall(r"(top [\d,]+|all) +([\d.]+)%", stdout) == [
        ("top 100", "50.0"),
        ("top 1,000", "55.0"),
        ("all", "55.0"),
    ]
    assert "44.6% held a phone number" in stdout and "0.4% were seen fewer than 5 times" in stdout
    assert stderr == ""


def test_options_narrow_the_catalogue(mine):
    log = build_messages("I'm on my way", 6) + build_messages("Good night")
    assert list(mine(log, "--min-senders", 6)) == list(mine(log, "--max-templates", 1)) == ["I'm on my way."]


def test_output_is_independent_of_worker_count_and_order(mine, tmp_path):
    texts = ["Okay, thanks", "Okay thanks", "I'm on my way", "See you at 7", "Where are you", "Tell Sam I'm late"]
    log = [(f"driver {n}", text) for n in range(600) for text in texts]
    assert len(mine(log, "--jobs", 1, output_name="one.csv")) == 5
    mine(log[::-1], "--jobs", 2, output_name="two.csv")
    assert (tmp_path / "one.csv").read_bytes() == (tmp_path / "two.csv").read_bytes()


def test_from_log_to_suggestion(mine, tmp_path):
    log = [(sender, f"ill be there in {n + 2} mins") for n, sender in enumerate(SENDERS)] + build_messages(
        "cant talk now"
    )
    arguments = ["--templates", str(tmp_path / "mined.xlsx"), "--out", str(tmp_path / "mined.bundle")]
    rows = [*mine(log, output_name="mined.xlsx").values()]
    assert run_export(arguments) == 2  # nothing is approved yet
    write_table(
        tmp_path / "mined.xlsx", [*rows[0]], [[*(row | {"approved": "yes"}).values()] for row in rows], overwrite=True
    )
    assert run_export(arguments) == 0
    result = Engine.load(tmp_path / "mined.bundle").suggest("I'll be there in twenty minutes")
    assert result.suggestions[0].text == "I'll be there in 20 minutes."


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        ("missing.txt --out a.tsv", "missing.txt"),
        ("log.txt --out a.pdf", ".xlsx"),
        ("log.txt --out log.txt", "would overwrite"),
        ("log.txt --out table.csv --known table.csv", "would overwrite"),
        ("log.txt --out a.tsv --min-senders 4", "at least 5"),
        ("log.txt --out a.tsv --jobs 0", "--jobs"),
        ("log.txt --out a.tsv --max-templates 0", "--max-templates"),
        ("table.csv --out a.tsv", '"text"'),
        ("empty.txt --out a.tsv", "no messages"),
    ],
)
def test_invalid_input(arguments, expected_message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    files = {"log.txt": "sunshine\n", "table.csv": "from,body\nann,sunshine\n", "empty.txt": "\n"}
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    assert main(["mine", *arguments.split()]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert expected_message in line and "sunshine" not in line
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == files


def test_sigint_leaves_no_file(tmp_path):
    script = "import sys; from dashreply_training.cli import main; sys.exit(main())"
    with subprocess.Popen(
        [sys.executable, "-c", script, "mine", "-", "--out", tmp_path / "mined.tsv", "--jobs", "2"],
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env=os.environ | {"TMPDIR": str(tmp_path)},
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        process.stdin.write(b"I have left the office and I am on my way home now\n" * 25_000)  # more than one round
        process.stdin.flush()
        os.killpg(process.pid, signal.SIGINT)
        stderr = process.stderr.read()
    assert (process.returncode, stderr, list(tmp_path.iterdir())) == (130, b"", [])
