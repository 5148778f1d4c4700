import json

import pytest

from dashreply_export.catalogue.entries import Entry
from dashreply_export.formats.table_file import write_table
from dashreply_training.cli import main
from dashreply_training.evaluation.markdown import format_table

ENTRIES = [
    Entry("I'm on my way.", "leaving"),
    Entry("I'll be there in <d> minutes.", "eta"),
    Entry("Please buy some milk.", "milk"),
    Entry("Happy birthday!", "birthday"),
]
QUERIES = [
    {"hypotheses": ["i'm on my way"], "group": "leaving"},
    {"hypotheses": ["i'll be there in ten minutes"], "group": "eta", "slots": [10]},
    {"hypotheses": "please buy some milk", "template": "Please buy some milk."},
    {"hypotheses": ["happy birthday"], "group": "milk"},
    {"hypotheses": [], "group": "none"},
]


@pytest.fixture(scope="module")
def full_bundle(make_bundle):
    return make_bundle(ENTRIES)


@pytest.fixture(scope="module")
def reduced_bundle(make_bundle):
    return make_bundle(ENTRIES[1:])


@pytest.fixture
def evaluate(tmp_path, monkeypatch, capsys, full_bundle):
    monkeypatch.chdir(tmp_path)

    def run_evaluate(*arguments, queries=QUERIES, bundle=full_bundle):
        (tmp_path / "logs.jsonl").write_text("\n".join(map(json.dumps, queries)))
        return main(["evaluate", f"--bundle={bundle}", *map(str, arguments)]), *capsys.readouterr()

    return run_evaluate


def test_metrics_and_confusions(evaluate):
    status, stdout, stderr = evaluate("--nbest", "logs.jsonl", "--json")
    summary = json.loads(stdout)
    assert (status, stderr) == (0, "")
    assert [summary["figures"][name] for name in ("first", "slots", "none_refused")] == [75, 100, 100]
    assert summary["figures"]["neighbour_first"] is None  # no families were given
    assert [(row["wanted"], row["got"], row["rows"]) for row in summary["confusions"]] == [("milk", "birthday", [4])]


def test_reference_table_overrides_groups_and_adds_families(evaluate, tmp_path):
    (tmp_path / "key.csv").write_text("Text;Group;Family\nPlease buy some milk.;milk;f\nHappy birthday!;wish;f\n")
    summary = json.loads(evaluate("--nbest", "logs.jsonl", "--templates", "key.csv", "--json")[1])
    assert (summary["figures"]["neighbour_first"], summary["confusions"][0]["got"]) == (25, "wish")


@pytest.mark.parametrize("name", ["utterances.xlsx", "utterances.csv", "utterances.txt"])
def test_table_of_transcripts_is_scored_like_json_lines(evaluate, name):
    rows = [("I’m on my way", "leaving"), ("happy birthday", "milk"), ("the heron ate the goldfish", "")]
    write_table(name, ["Said", "Group"], rows)
    queries = [{"hypotheses": [said], "said": said, "group": group or "none"} for said, group in rows]
    stdout = evaluate("--json", "--nbest", name, "logs.jsonl", queries=queries)[1]
    table_metrics, json_metrics = (json.loads(line)["figures"] for line in stdout.splitlines())
    assert table_metrics == json_metrics
    assert (table_metrics["first_offer_accuracy"], table_metrics["first"]) == (100, 50)
    assert table_metrics["counts"] == {"all": 3, "in_scope": 2}
    assert "wrong_offers_per_100" in evaluate("--nbest", name)[1]


def test_engine_keywords_are_passed(evaluate):
    queries = [{"hypotheses": "happy birthday", "group": "none", "no_speech_probability": 0.99}]
    assert json.loads(evaluate("--nbest", "logs.jsonl", "--json", queries=queries)[1])["figures"]["none_refused"] == 100


def test_labels_with_several_groups(evaluate):
    queries = [
        {"hypotheses": "happy birthday", "accepted": ["milk", "birthday"]},
        {"hypotheses": "happy birthday", "groups": ["birthday", "milk"]},
        {"hypotheses": [], "accepted": []},
    ]
    summary = json.loads(evaluate("--nbest", "logs.jsonl", "--json", queries=queries)[1])
    assert (summary["figures"]["in_scope_accuracy"], summary["figures"]["none_refused"]) == (50, 100)
    assert [(row["wanted"], row["got"]) for row in summary["confusions"]] == [("birthday + milk", "birthday")]


@pytest.mark.parametrize("text", ["I’m on my way.", "i'm on my way", "I'm\u00a0on my  way!"])
def test_typography_of_reference_and_labels_does_not_change_metrics(evaluate, text):
    write_table("key.csv", ["text", "group"], [(text, "departing"), *(entry[:2] for entry in ENTRIES[1:])])
    queries = [{"hypotheses": "i'm on my way", **label} for label in ({"group": "departing"}, {"template": text})]
    _, stdout, stderr = evaluate("--nbest", "logs.jsonl", "--templates", "key.csv", "--json", queries=queries)
    assert (json.loads(stdout)["figures"]["first"], stderr) == (100, "")


def test_templates_missing_from_reference_are_reported(evaluate):
    write_table("key.csv", ["text", "group"], [entry[:2] for entry in ENTRIES[1:]])
    assert "lacks 1 of the bundle's templates" in evaluate("--nbest", "logs.jsonl", "--templates", "key.csv")[2]


def test_query_with_candidates_is_reranked(evaluate):
    queries = [{"hypotheses": "i'm on my way", "group": "leaving", "candidates": ["On my way now.", "Happy birthday!"]}]
    assert json.loads(evaluate("--nbest", "logs.jsonl", "--json", queries=queries)[1])["figures"]["top3"] == 0


@pytest.mark.parametrize("threshold", [0.05, 0.3, 0.6, 0.95])
def test_curve_matches_the_engine_at_each_threshold(evaluate, threshold):
    transcripts = ["there in fifty", "my weigh", "milk", "birth", "the way", "be there", "open the window"]
    queries = [
        {"hypotheses": [text, "there in fifteen"], "group": group} for text in transcripts for group in ("eta", "none")
    ]
    summary = json.loads(evaluate("--nbest", "logs.jsonl", "--json", "--min-confidence", threshold, queries=queries)[1])
    point = next(point for point in summary["curve"] if point["min_confidence"] == threshold)
    assert all(point[name] == summary["figures"][name] for name in ("known_refused", "none_refused"))


def test_fail_on_regression_sets_exit_status(evaluate, full_bundle, reduced_bundle):
    arguments = ("--nbest", "logs.jsonl", "--json", "--baseline")
    status, stdout, stderr = evaluate(*arguments, full_bundle, "--fail-on-regression", bundle=reduced_bundle)
    assert (status, json.loads(stdout)["gains"]["first"]) == (1, -25)
    assert [change["row"] for change in json.loads(stdout)["worse"]] == [1]
    assert "first" in stderr
    assert evaluate(*arguments, full_bundle, bundle=reduced_bundle)[0] == 0
    assert evaluate(*arguments, full_bundle, "--fail-on-regression=100", bundle=reduced_bundle)[0] == 0
    assert evaluate(*arguments, full_bundle, "--fail-on-regression=0")[0] == 0
    assert [change["row"] for change in json.loads(evaluate(*arguments, reduced_bundle)[1])["better"]] == [1]


def test_pairs_and_messages(evaluate, tmp_path):
    (tmp_path / "pairs.csv").write_text("a,b,label\nCall me.,Call me!,yes\nI can come.,I can't come.,1.0\nHi.,Hi!,0\n")
    (tmp_path / "sms.tsv").write_text("raw\tclean\nlemme c\tlet me see\nSee you soon\tSee you later\n")
    pairs, messages = map(json.loads, evaluate("--pairs=pairs.csv", "--messages=sms.tsv", "--json")[1].splitlines())
    assert (pairs["figures"]["found"], pairs["figures"]["false_merges"]) == (50, 100)
    assert [confusion["rows"] for confusion in pairs["confusions"]] == [[4], [3]]  # the false merge first
    assert (messages["figures"]["errors_removed"], messages["figures"]["message_accuracy"]) == (75, 50)
    assert [(row["wanted"], row["got"]) for row in messages["confusions"]] == [("later", "soon")]


@pytest.mark.parametrize(("name", "magic_bytes"), [("curve.png", b"\x89PNG"), ("curve.svg", b"<?xml")])
def test_report_and_plot_are_deterministic(evaluate, tmp_path, reduced_bundle, name, magic_bytes):
    arguments = ("--nbest", "logs.jsonl", "--baseline", reduced_bundle, "--plot", name)
    first, second = ((evaluate(*arguments)[1], (tmp_path / name).read_bytes()) for _ in range(2))
    assert first == second
    assert "25 better" in first[0]
    assert first[1].startswith(magic_bytes)


@pytest.mark.parametrize(
    ("record", "expected_message"),
    [
        ("hello", '"hypotheses"'),
        ({"hypotheses": "hi"}, "no label"),
        ({"hypotheses": "hi", "group": "unheard_of"}, "no such group"),
        ({"hypotheses": "hi", "template": "Unheard of."}, "no such template"),
        ({"hypotheses": "hi", "group": ["eta"]}, "must be a string"),
        ({"hypotheses": "hi", "group": "eta", "slots": "10"}, "must be a list"),
        ({"hypotheses": 7, "group": "eta"}, "must be a list"),
    ],
)
def test_invalid_record_error_has_row_number(evaluate, record, expected_message):
    status, stdout, stderr = evaluate("--nbest", "logs.jsonl", queries=[QUERIES[0], record])
    assert (status, stdout, stderr.count("\n")) == (2, "", 1)
    assert "logs.jsonl, row 2" in stderr
    assert expected_message in stderr


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        ("", "give labelled data"),
        ("--nbest missing.jsonl", "missing.jsonl"),
        ("--nbest logs.jsonl --plot curve.gif", ".png or .svg"),
        ("--nbest logs.jsonl --fail-on-regression", "--baseline"),
        ("--nbest logs.jsonl --baseline b --fail-on-regression nan", "0 or more"),
        ("--nbest logs.jsonl --min-confidence 2", "from 0 to 1"),
    ],
)
def test_invalid_options(evaluate, arguments, expected_message):
    status, _, stderr = evaluate(*arguments.split())
    assert status == 2
    assert expected_message in stderr


@pytest.mark.parametrize(
    ("option", "text", "expected_message"),
    [
        ("--pairs", "a,b,label\nHi.,Hello.,maybe\n", "row 2: the label must be"),
        ("--pairs", "a,b,label\nHi.,,1\n", 'row 2: the "b" cell is empty'),
        ("--messages", "raw,clean\nc u,\n", 'row 2: the "clean" cell is empty'),
        ("--nbest", "said,group\n,eta\n", 'row 2: the "said" cell has no words'),
        ("--nbest", "said,group\nhello,\n---,\n", 'row 3: the "said" cell has no words'),
        ("--nbest", "said,group\nhello,\nhello,greeting\n", "row 3: the catalogue has no such group"),
        ("--nbest", "utterance,group\nhello,\n", 'columns "said" and "group"'),
        ("--messages", "raw,clean\n", "no labelled rows"),
    ],
)
def test_invalid_tables(evaluate, tmp_path, option, text, expected_message):
    (tmp_path / "table.csv").write_text(text)
    status, _, stderr = evaluate(option, "table.csv")
    assert status == 2
    assert expected_message in stderr


def test_table_cells_are_escaped():
    assert format_table(["said"], [["a|b\n<i>\x1b"]]).splitlines()[2] == r"| a\|b \<i>  |"
