from collections import Counter

from dashreply.text.tokeniser import SLOT
from dashreply_training import replies
from dashreply_training.models.pipeline import get_built_in_entries


def test_the_corpus_has_the_size_that_the_models_need():
    assert sum(len(reply.variants) >= 10 for reply in replies.meanings()) >= 2000
    assert len(replies.load_unmatched("train", "development", "test")) >= 3000
    assert sum(map(len, replies.load_nbest_lists().values())) >= 6000
    assert 6500 <= len(get_built_in_entries()) <= 8500


def test_groups_and_variants_are_unique():
    assert Counter(reply.group for reply in replies.meanings()).most_common(1)[0][1] == 1
    assert Counter(text for reply in replies.meanings() for text in reply.variants).most_common(1)[0][1] == 1


def test_variants_of_a_group_have_the_same_slots():
    slots = {
        reply.group: {tuple(sorted(SLOT.findall(text))) for text in reply.variants} for reply in replies.meanings()
    }
    assert [group for group, kinds in slots.items() if len(kinds) > 1] == []


def test_training_variants_exclude_held_out_text():
    training_texts = {text for reply in replies.meanings() for text in reply.training_variants}
    assert training_texts.isdisjoint(text for reply in replies.meanings() for text in reply.held_out_variants)
    assert training_texts.isdisjoint(
        text for reply in replies.meanings("development", "test") for text in reply.variants
    )
