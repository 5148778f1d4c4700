import re
from pathlib import Path

import pytest

from dashreply import Engine, InputError
from dashreply.bundle.reader import read_bundle
from dashreply_export.catalogue.catalogue_file import load_catalogue
from dashreply_export.catalogue.slot_lists import read_slot_lists
from dashreply_export.cli import main
from dashreply_training.benchmark.slots import build_site_names

LEFT = "I left it <spot>."
TEMPLATES = f"{LEFT}\nI need a <size> <part>.\nI'll be at <bay> in <d> minutes.\nThe box is <state>.\n"
TEMPLATES += "Nobody is home.\nCall me.\n"
SLOTS = """\
slot,value,heard_as
spot,by the bins,next to the trash cans | by the rubbish
spot,on the porch,
spot,with a neighbour,next door
spot,in the shed,
size,small,
size,extra large,XL
part,oil filter,
part,wiper blade,
part,nut & bolt,
state,damaged,
state,missing,
state,non stick,
state,in the east wing,
state,in Southampton,
bay,bay 15,
bay,bay 16,
"""


def run_export(*arguments):
    return main([str(argument) for argument in arguments])


@pytest.fixture(scope="module")
def bundle_path(tmp_path_factory):
    directory = tmp_path_factory.mktemp("slots")
    templates, slots, bundle = directory / "replies.txt", directory / "lists.csv", directory / "a.bundle"
    templates.write_text(TEMPLATES)
    slots.write_text(SLOTS)
    report = ["--report", directory / "a.html"]
    assert run_export("--templates", templates, "--slots", slots, "--out", bundle, "--strict", *report) == 0
    return bundle


@pytest.fixture(scope="module")
def engine(bundle_path):
    return Engine.load(bundle_path)


@pytest.fixture(autouse=True)
def use_empty_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("transcript", "text"),
    {
        "i left it on the porch": "I left it on the porch.",
        "i left it next to the trash cans": "I left it by the bins.",
        "i need an extra large oil filter": "I need an extra large oil filter.",
        "i'll be at bay sixteen in ten minutes": "I'll be at bay 16 in 10 minutes.",
        "i need a small nut and bolt": "I need a small nut & bolt.",
        "nobody is home": "Nobody is home.",
    }.items(),
)
def test_value_or_alias_gives_the_listed_value(engine, transcript, text):
    result = engine.suggest(transcript)
    assert (result.status, result.suggestions[0].text) == ("sure", text)


@pytest.mark.parametrize(
    "hypotheses", [["i left it by the beans"], ["i left it by the", "i left it buy the bins"], ["left it by the pins"]]
)
def test_misrecognised_value_is_matched_by_phones(engine, hypotheses):
    assert engine.suggest(hypotheses, min_confidence=0).suggestions[0].slots == ("by the bins",)


@pytest.mark.parametrize(
    "transcript", ["i left it in my van", "i left it by the gate", "i left it upstairs", "i left it in the garage"]
)
def test_unlisted_value_leaves_the_slot_empty(engine, transcript):
    best = engine.rerank(transcript, [LEFT], min_confidence=0).suggestions[0]
    assert (best.slots, best.prompt) == ((None,), "I left it which spot?")


@pytest.mark.parametrize(
    "hypotheses",
    [
        "i left it on the porch swing",
        "i didn't leave it on the porch",
        "i'll be at bay fifty in ten minutes",
        "i need a small blue oil filter",
        ["i left it on the porch", "i left it in the shed"],
    ],
)
def test_doubtful_value_is_not_sure(engine, hypotheses):
    assert engine.suggest(hypotheses).status != "sure"


@pytest.mark.parametrize(
    "hypotheses",
    ["the box is hissing", "i left it on the perch", ["i left it by the pins", "i left it by the bins"]],
)
def test_value_that_the_top_hypothesis_only_resembles_is_not_sure(engine, hypotheses):
    assert engine.suggest(hypotheses, allow_dictation=False).status == "choose"


@pytest.mark.parametrize("transcript", ["i left it buy the bins", "the box is in south hampton"])
def test_homophone_or_word_break_is_sure(engine, transcript):
    assert engine.suggest(transcript).status == "sure"


@pytest.mark.parametrize("answer", ["undamaged", "un damaged", "in the west wing"])
def test_opposite_of_a_value_fills_nothing(engine, answer):
    result = engine.suggest(f"the box is {answer}", min_confidence=0)
    assert {one.slots for one in result.suggestions if one.template == "The box is <state>."} <= {(None,)}
    assert result.offers[0] == result.dictation
    assert engine.complete("The box is <state>.", [None], answer).suggestions[0].slots == (None,)


def test_unlisted_value_offers_the_dictation(engine):
    assert engine.suggest("i left it by the side door").offers == ("I left it by the side door.",)


def test_unrelated_speech_offers_no_list_reply(engine):
    assert engine.suggest("i've unloaded the van", allow_dictation=False).offers == ()


def test_several_values_are_offered_in_another_wording(engine):
    assert engine.suggest("fetch an extra large wiper blade").suggestions[0].slots == ("extra large", "wiper blade")


def test_rerank_and_complete_use_the_lists(engine):
    best = engine.rerank("your box is next door", ["Your box is <spot>.", "Call me."]).suggestions[0]
    assert best.text == "Your box is with a neighbour."
    result = engine.complete(LEFT, [None], "it's on the porch")
    assert (result.status, result.suggestions[0].text) == ("sure", "I left it on the porch.")
    assert engine.complete(LEFT, [None], "the porch").suggestions[0].slots == ("on the porch",)
    assert engine.complete(LEFT, [None], "not on the porch").status == "incomplete"


@pytest.mark.parametrize("name", ["grouped.xlsx", "grouped.csv"])
def test_lists_survive_migration_and_grouped(bundle_path, name):
    assert run_export("--templates", bundle_path, "--out", "b.bundle", "--grouped", name) == 0
    assert run_export("--templates", name, "--out", "c.bundle") == 0
    expected = read_slot_lists(read_bundle(bundle_path).sections)
    assert expected["<spot>"][0] == ("by the bins", ("next to the trash cans", "by the rubbish"))
    assert read_slot_lists(read_bundle("c.bundle").sections) == expected


def test_report_shows_the_lists(bundle_path):
    assert "next to the trash cans | by the rubbish" in bundle_path.with_suffix(".html").read_text("utf-8")


def test_value_that_another_row_rejects_is_left_out():
    Path("replies.txt").write_text(LEFT)
    rows = ["spot,in the shed,yes", "spot,on the porch,yes", "<Spot>,on  the porch,no", "shelter,on the porch,yes"]
    Path("replies.slots.txt").write_text("\n".join(["slot,value,approved", *rows]))
    catalogue = load_catalogue(Path("replies.txt"))
    values = {marker: [value.text for value in values] for marker, values in catalogue.slot_lists.items()}
    assert values == {"<spot>": ["in the shed"], "<shelter>": ["on the porch"]}
    assert [(warning.kind, warning.rows) for warning in catalogue.warnings] == [("conflicting_approval", (3, 4))]


def test_approved_row_without_text_is_an_error_beside_a_rejected_one():
    Path("replies.csv").write_text("text,approved\nCall me.,yes\n,yes\n,no\n")
    with pytest.raises(InputError, match="row 3"):
        load_catalogue(Path("replies.csv"))


def test_each_invalid_row_is_reported():
    rows = {
        "spot,on the porch,out front": None,
        "spot,by the door,out front": "would mean both 'by the door' and 'on the porch' of row 2",
        "time,noon,": "<time> is a built-in slot",
        "colour,,": "the list of <colour> is empty",
        "drop spot,here,": "is not a slot name",
        ",there,": 'the "slot" cell is empty',
        "spot,👍,": "no words",
        "spot,double oh,": "no words",
        "spot,with <name>,": "has a slot",
    }
    Path("replies.txt").write_text(LEFT)
    Path("lists.csv").write_text("\n".join(["slot,value,heard_as", *rows]), "utf-8")
    with pytest.raises(InputError) as raised:
        load_catalogue(Path("replies.txt"), Path("lists.csv"))
    errors = dict(re.findall(r"lists\.csv, row (\d+): (.*)", str(raised.value)))
    expected = {str(row): message for row, message in enumerate(rows.values(), 2) if message}
    assert errors.keys() == expected.keys()
    assert all(expected[row] in message for row, message in errors.items())


def test_unknown_slot_is_reported_with_its_row():
    Path("replies.txt").write_text(f"{LEFT}\nIt is <colour>.")
    Path("replies.slots.txt").write_text(SLOTS)
    with pytest.raises(InputError, match=r"row 2: unknown slot <colour>; the slots are .*<spot>"):
        load_catalogue(Path("replies.txt"))


def test_list_of_ten_thousand_values():
    sites = build_site_names(10_000)
    Path("replies.txt").write_text("I'm leaving <site> now.\nCall me.\n")
    Path("sites.csv").write_text("\n".join(["slot,value", *(f"site,{site}" for site in sites)]), "utf-8")
    assert run_export("--templates", "replies.txt", "--slots", "sites.csv", "--out", "a.bundle") == 0
    engine = Engine.load("a.bundle")
    for site in sites[::200]:
        result = engine.suggest(f"i'm leaving {site.lower()} now")
        assert (site,) in [suggestion.slots for suggestion in result.suggestions]
        assert result.status != "sure" or result.suggestions[0].slots == (site,)
