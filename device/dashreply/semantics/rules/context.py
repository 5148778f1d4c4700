"""What a mismatch rule may use besides the two sentences."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from dashreply.semantics.analysis import SentenceAnalysis

StemLists = tuple[Sequence[str], Sequence[str]]  # for the left sentence and the right sentence


class Context(NamedTuple):
    """A caller sets the fields that the rules of its scope read. The callables defer work that few pairs need."""

    # Scope.TEXTS
    names: StemLists = ((), ())
    unmatched: StemLists = ((), ())  # content stems that only one sentence has
    unexplained: StemLists = ((), ())  # unmatched stems that have no synonym in the other sentence
    are_synonyms: Callable[[str, str], bool] = str.__eq__
    # Scope.CANDIDATE
    get_alternatives: Callable[[], Iterable[SentenceAnalysis]] = tuple  # the hypotheses after the top one
    # Scope.REPLY
    get_variants: Callable[[], Iterable[SentenceAnalysis]] = tuple  # of the reply's group
