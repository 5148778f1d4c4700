import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dashreply.ranking.logits import boost_exact_match, mask_row, merge_duplicate, merge_near_duplicate, softmax


def build_read_only_array(values):
    array = np.array(values)
    array.flags.writeable = False
    return array


LOGITS = st.lists(st.floats(-20, 20), min_size=2, max_size=8).map(build_read_only_array)


@given(LOGITS)
def test_exact_match_ranks_first(logits):
    boosted = boost_exact_match(logits, 1, 0.5)
    assert boosted.argmax() == 1
    assert boosted[1] >= logits[1]


@given(LOGITS)
def test_masked_row_has_probability_zero(logits):
    assert softmax(mask_row(logits, 0)) == pytest.approx([0, *softmax(logits[1:])])


@pytest.mark.parametrize(("merge_rows", "fraction"), [(merge_duplicate, 1), (merge_near_duplicate, 0.5)])
@given(logits=LOGITS)
def test_merge_transfers_probability_mass(merge_rows, fraction, logits):
    target, source, *others = softmax(logits)
    expected = [target + fraction * source, (1 - fraction) * source, *others]
    assert softmax(merge_rows(logits, 1, 0)) == pytest.approx(expected)
