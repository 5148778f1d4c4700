"""The per-text data that the detector computes once and reuses for every pair."""

from collections.abc import Sequence
from dataclasses import dataclass

from dashreply.bundle.tables import Array
from dashreply.paraphrase.alignment import TaggedWords
from dashreply.semantics.analysis import SentenceAnalysis
from dashreply.semantics.mismatches import Scope, Severity, find_mismatches, select_rules
from dashreply.semantics.rules.context import Context
from dashreply.semantics.verifier import EncodedText

_BLOCKING_RULES = select_rules(Scope.TEXTS, Severity.CONTRADICTION | Severity.DIFFERENCE)


@dataclass(slots=True, eq=False)
class AnalysedText:
    analysis: SentenceAnalysis
    vector: Array
    names: list[str]  # stems
    symbols: Sequence[str] = ()
    tagged: TaggedWords | None = None  # this and `encoded` are set by the first comparison that needs them
    encoded: EncodedText | None = None
    canonical_form: AnalysedText | None = None  # None if the text is already canonical

    @property
    def canonical(self) -> AnalysedText:
        """The text with its set phrases canonicalised. Comparisons use this form."""
        return self.canonical_form or self

    def has_same_words(self, other: AnalysedText) -> bool:
        """Return whether the canonical forms have the same words and mood. The values of numbers may differ."""
        left, right = self.canonical.analysis, other.canonical.analysis
        return left.sentence.words == right.sentence.words and left.mood is right.mood

    def find_merge_blocker(self, other: AnalysedText) -> str | None:
        """Return the reason why the text must not be merged with `other` whatever their score, or None."""
        left, right = self.canonical, other.canonical
        rules = find_mismatches(left.analysis, right.analysis, _BLOCKING_RULES, Context((left.names, right.names)))
        symbol_reason = None if self.symbols == other.symbols else "they have different emoji or symbols"
        return next((rule.reason for rule in rules), symbol_reason)
