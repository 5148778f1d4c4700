import pytest
from hypothesis import given
from hypothesis import strategies as st

from dashreply.paraphrase.alignment import _TAG_COSTS, align_words
from dashreply.paraphrase.tagger import TAGS

TAGGED = st.lists(st.tuples(st.sampled_from("abc"), st.integers(0, len(TAGS) - 1)), max_size=4)


def parse_tagged_words(text):
    return [(word[2:], TAGS.index(word[0])) for word in text.split()]


@pytest.mark.parametrize(
    ("left", "right", "expected"),
    [
        ("O:be O:there", "O:get O:there", [("be", "get"), ("there", "there")]),
        ("O:come O:soon", "O:yes O:leave", [("come", "yes"), ("soon", "leave")]),
        ("V:come T:soon", "P:yes V:leave", [("", "yes"), ("come", "leave"), ("soon", "")]),
        ("", "V:go", [("", "go")]),
    ],
)
def test_alignment_depends_on_tags(left, right, expected):
    assert align_words(parse_tagged_words(left), parse_tagged_words(right)) == expected


def compute_pair_cost(word, other):
    """Equation 5."""
    return (
        1 + _TAG_COSTS[(word or other)[1]][-1]
        if None in (word, other)
        else (word[0] != other[0]) + _TAG_COSTS[word[1]][other[1]]
    )


def compute_min_cost(left, right):
    steps = [(i, j) for i, j in ((1, 1), (1, 0), (0, 1)) if i <= len(left) and j <= len(right)]
    return min(
        (
            compute_pair_cost(left[0] if i else None, right[0] if j else None) + compute_min_cost(left[i:], right[j:])
            for i, j in steps
        ),
        default=0,
    )


@given(TAGGED, TAGGED)
def test_alignment_has_minimum_cost(left, right):
    alignment, left_words, right_words = align_words(left, right), iter(left), iter(right)
    assert [word for word, _ in alignment if word] == [word for word, _ in left]
    assert [other for _, other in alignment if other] == [word for word, _ in right]
    assert sum(
        compute_pair_cost(next(left_words) if word else None, next(right_words) if other else None)
        for word, other in alignment
    ) == compute_min_cost(left, right)
