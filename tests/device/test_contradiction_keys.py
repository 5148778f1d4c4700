from itertools import product

from dashreply.semantics.analysis import SentenceAnalysis
from dashreply.semantics.contradiction_keys import build_contradiction_keys, build_probe_keys
from dashreply.semantics.mismatches import find_contradiction
from dashreply.text.tokeniser import tokenise
from dashreply_training import replies


def test_prefilter_has_no_false_negatives_and_rejects_most_pairs():
    families = replies.group_by_family(replies.meanings("development", "test"))
    groups = [[text for reply in family for text in reply.variants[::3]] for family in families]
    groups += [[row["a"], row["b"]] for row in replies.read_rows(replies.CORPUS_DIRECTORY / "opposites.tsv")]
    outcomes = []
    for texts in groups:
        analysed = [
            (analysis, build_probe_keys(analysis), build_contradiction_keys(analysis).split())
            for analysis in map(SentenceAnalysis, map(tokenise, texts))
        ]
        for (left, probe_keys, _), (right, _, reply_keys) in product(analysed, analysed):
            outcomes.append((not probe_keys.isdisjoint(reply_keys), bool(find_contradiction(left, right))))
    assert (False, True) not in outcomes
    assert outcomes.count((True, True)) > 1000
    assert outcomes.count((False, False)) > len(outcomes) / 2
