import pytest
from hypothesis import given
from hypothesis import strategies as st

from dashreply_training.evaluation.metrics import (
    compute_edit_distance,
    compute_equal_error_rate,
    has_expected_slots,
    score_pairs,
    score_refine,
    score_replies,
)
from dashreply_training.evaluation.offer_metrics import normalise_text, score_offers


@pytest.mark.parametrize(
    ("labels", "scores", "expected_rate"),
    [
        ([1, 1, 0, 0], [4, 3, 2, 1], 0),
        ([1, 1, 0, 0], [1, 2, 3, 4], 100),
        ([1, 0, 1, 0], [4, 3, 2, 1], 50),
        ([1, 1, 1, 0], [1, 1, 1, 1], 50),
        ([1, 1, 0, 0], [3, 2, 2, 1], 25),
        ([1, 1], [1, 2], None),
    ],
)
def test_equal_error_rate(labels, scores, expected_rate):
    assert compute_equal_error_rate([*map(bool, labels)], scores) == expected_rate


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 5))), st.randoms())
def test_equal_error_rate_ignores_order_of_ties(rows, rng):
    shuffled = rng.sample(rows, len(rows))
    rates = [
        compute_equal_error_rate([y for y, _ in ordering], [s for _, s in ordering]) for ordering in (rows, shuffled)
    ]
    assert rates[0] == rates[1]


@given(st.text("abc"), st.text("abc"))
def test_edit_distance_is_symmetric_and_bounded(a, b):
    assert abs(len(a) - len(b)) <= compute_edit_distance(a, b) == compute_edit_distance(b, a) <= max(len(a), len(b))


@pytest.mark.parametrize(
    ("expected", "value", "text", "is_correct"),
    [
        ("7:00 pm", "7", "At 7.", True),
        ("7:00 pm", "7:00 am", "At 7:00 am.", False),
        ("7:00", "7:00 pm", "At 7:00 pm.", False),
        ("the mall", "Mall", "At the Mall.", True),
        ("10", "10", "In <d> minutes.", False),
    ],
)
def test_has_expected_slots(expected, value, text, is_correct):
    assert has_expected_slots({"slots": [expected]}, {"slots": [value], "text": text}) is is_correct


def test_score_replies():
    templates = [{"text": t, "group": t[0], "family": f} for t, f in [("a1", "f"), ("a2", "f"), ("b", "f"), ("c", "g")]]
    rows = [
        ("a", "sure", 0.9, ["a1", "a2"]),
        ("a", "sure", 0.8, ["b", "a1"]),
        ("b", "choose", 0.7, ["c"]),
        ("c", "no_match", 0, []),
        ("none", "no_match", 0, []),
        ("none", "sure", 0.75, ["c"]),
    ]
    queries = [{"group": group, "slots": []} for group, *_ in rows]
    results = [{"status": s, "suggestions": [{"template": t, "confidence": p} for t in ts]} for _, s, p, ts in rows]
    assert score_replies(templates, queries, results) == {
        "first": 25,
        "top3": 50,
        "repeats": 25,
        "neighbour_first": 25,
        "slots": None,
        "sure": 50,
        "sure_right": 33.3,
        "sure_neighbour": 33.3,
        "none_refused": 50,
        "known_refused": 25,
        "none_eer": 50,
        "out_of": {"known": 4, "none": 2, "slots": 0, "sure": 3},
    }
    assert score_replies(templates, queries[4:], results[4:])["sure"] is None


def test_score_pairs():
    results = [{"probability": p, "paraphrase": p > 0.85} for p in (0.9, 0.8, 0.2, 0.1)]
    assert score_pairs([{"label": label} for label in "1100"], results) == {"eer": 0, "false_merges": 0, "found": 50}


def test_score_refine():
    pairs = [{"raw": "c u soon", "clean": "see you soon"}, {"raw": "Hi Sam", "clean": "Hi Sam"}]
    assert score_refine(pairs, ["see u soon", "hi Sam"]) == {
        "word_accuracy": 80,
        "message_accuracy": 50,
        "errors_removed": 50,
        "clean_damaged": 0,
        "clean_altered": 100,
    }


TEMPLATES = [{"text": text, "group": text.lower(), "family": "f"} for text in ("Thanks", "Bye", "Late")]


def build_suggestion(*templates):
    parts = [{"template": template} for template in templates] if len(templates) > 1 else []
    return {"template": " ".join(templates), "prompt": " ".join(templates), "parts": parts, "confidence": 0.9}


def build_result(status, suggestions, offers):
    return {"status": status, "suggestions": suggestions, "offers": offers}


def test_two_part_suggestion_ranks_first_if_either_part_is_expected():
    results = [build_result("choose", [build_suggestion("Thanks", "Bye"), build_suggestion("Thanks")], [])] * 3
    metrics = score_replies(TEMPLATES, [{"group": row["group"], "slots": []} for row in TEMPLATES], results)
    assert (metrics["first"], metrics["neighbour_first"], metrics["repeats"]) == (66.7, 33.3, 0)


@pytest.mark.parametrize(
    ("left", "right", "is_equal"),
    [
        ("Um, I can’t make it!", "i cannot make it", True),
        ("at half past six", "At 6:30.", True),
        ("twenty five dollars", "$25", True),
        ("I can make it", "I can't make it", False),
        ("in fifteen", "in 50", False),
    ],
)
def test_normalise_text(left, right, is_equal):
    assert (normalise_text(left) == normalise_text(right)) is is_equal


def test_score_offers():
    thanks, late, two_part = build_suggestion("Thanks"), build_suggestion("Late"), build_suggestion("Thanks", "Bye")
    rows = [
        ({"said": "cheers", "group": "thanks"}, build_result("sure", [thanks], ["Thanks"])),
        ({"said": "cheers", "accepted": ["thanks"]}, build_result("choose", [late, thanks], ["Late", "Thanks"])),
        ({"said": "cheers", "group": "thanks"}, build_result("choose", [two_part], ["Thanks Bye"])),
        ({"said": "ciao, cheers", "groups": ["bye", "thanks"]}, build_result("sure", [two_part], ["Thanks Bye"])),
        ({"said": "buy wine", "group": "none"}, build_result("no_match", [], ["Buy wine."])),
        ({"said": "cheers then", "group": "none", "kind": "detail"}, build_result("sure", [two_part], ["Thanks Bye"])),
    ]
    assert score_offers(TEMPLATES, *map(list, zip(*rows))) == {
        "first_offer_accuracy": 60,
        "offer_recall": 80,
        "wrong_offers_per_100": 40,
        "false_accept_rate": 40,
        "false_sure_rate": 20,
        "in_scope_accuracy": 50,
        "in_scope_sure_rate": 25,
        "false_multipart_rate": 33.3,
        "counts": {"all": 5, "in_scope": 4},
    }


def test_offers_are_not_scored_without_a_transcript():
    metrics = score_offers(TEMPLATES, [{"said": "", "group": "none"}], [build_result("no_match", [], ["Buy wine."])])
    assert (metrics["first_offer_accuracy"], metrics["wrong_offers_per_100"]) == (None, None)
    assert metrics["false_accept_rate"] == 0
