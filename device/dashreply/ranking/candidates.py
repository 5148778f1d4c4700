"""Builds a group's candidate: a template that does not contradict the hypotheses, with its slots assigned."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from dashreply.nbest.hypotheses import Hypothesis
from dashreply.ranking.exact_match import find_exact_match
from dashreply.results import Suggestion
from dashreply.retrieval.retriever import Shortlist
from dashreply.semantics.analysis import AUXILIARIES, SentenceAnalysis
from dashreply.semantics.antonyms import find_antonym_pair
from dashreply.semantics.contradiction_keys import build_probe_keys
from dashreply.semantics.mismatches import Scope, Severity, find_contradiction, find_mismatches, select_rules
from dashreply.semantics.rules.context import Context
from dashreply.semantics.rules.roles import get_mirror_stems, has_cancelling_word
from dashreply.slots.assignment import SlotAssignment, assign_slots
from dashreply.slots.slot_type import Gazetteers
from dashreply.slots.template import Template
from dashreply.text.tokeniser import tokenise

_MAX_TEMPLATES_TRIED = 4  # per group, to find one whose slots can be filled
_MIRROR_RULES = select_rules(Scope.CANDIDATE, Severity.DIFFERENCE)


class Candidate(NamedTuple):
    row: int  # in the shortlist
    variant: int  # in the catalogue
    template: Template
    assignments: list[SlotAssignment]  # most probable first
    is_exact: bool  # the template, or one of its `heard_as` texts, equals the top hypothesis


class CandidateBuilder:
    """Holds the data that all candidates of one shortlist share."""

    def __init__(
        self, shortlist: Shortlist, gazetteers: Gazetteers, allowed_variants: Container[int] | None, listed_only: bool
    ) -> None:
        self._listed_only = listed_only
        self._shortlist, self._gazetteers, self._allowed_variants = shortlist, gazetteers, allowed_variants
        self._catalogue, self._hypotheses = shortlist.catalogue, shortlist.hypotheses
        self._transcript = shortlist.hypotheses[0].analysis
        self._probe_keys = build_probe_keys(self._transcript)
        self._is_cancelling = has_cancelling_word(self._transcript)
        self.exact_variant = find_exact_match(shortlist)

    def build_candidate(self, row: int) -> Candidate | None:
        """Return the candidate for the group at `row`, or None if the group contradicts the hypotheses."""
        catalogue, variants, exact_variant = self._catalogue, self._shortlist.rank_variants(row), self.exact_variant
        if exact_variant in variants:
            variants = [exact_variant, *variants]
        closest = variants[0]
        is_contradicted = closest != exact_variant and self._is_variant_contradicted(closest)
        if is_contradicted and not catalogue.get_template(closest).sentence.numbers:
            return None  # the other variants are paraphrases, so they contradict too even if no rule detects it
        templates = [*dict.fromkeys([catalogue.template_indices[variant] for variant in variants])]
        if self._allowed_variants is not None:
            group_variants = catalogue.get_variants(self._shortlist.groups[row])
            templates = [variant for variant in (*templates, *group_variants) if variant in self._allowed_variants]
        candidates = []
        for variant in templates[:_MAX_TEMPLATES_TRIED]:
            if is_contradicted if variant == closest else self._is_variant_contradicted(variant):
                continue
            template = catalogue.get_template(variant)
            assignments = assign_slots(
                template,
                self._hypotheses,
                self._shortlist.token_logits,
                self._gazetteers,
                self._shortlist.slot_matches.lattices,
                self._listed_only,
            )
            if self._is_filled_reply_contradicted(template, assignments[0]):
                return None
            is_exact = exact_variant is not None and catalogue.template_indices[exact_variant] == variant
            candidates.append(Candidate(row, variant, template, assignments, is_exact))
            if None not in assignments[0].values or not (self._transcript.sentence.numbers or variant == exact_variant):
                break
        return min(candidates, key=lambda candidate: candidate.assignments[0].values.count(None), default=None)

    @cached_property
    def _mirror_stems(self) -> set[str]:
        return get_mirror_stems(self._transcript)

    def _is_variant_contradicted(self, variant: int) -> bool:
        keys, get_template = self._catalogue.contradiction_keys[variant].split(), self._catalogue.get_template
        if (
            self._may_mirror(keys)
            and self._mirror_stems.issubset(keys)
            and self._mirrors(get_template(variant).analysis)
        ):
            return True
        return not self._probe_keys.isdisjoint(keys) and self._contradicts(get_template(variant).analysis)

    def _is_filled_reply_contradicted(self, template: Template, assignment: SlotAssignment) -> bool:
        """Some contradictions appear only after filling: "I'm not with John" and "I'm with <name>"."""
        if not any(assignment.values):
            return False
        transcript, reply = self._transcript, template.analysis
        has_name = any(slot.type.is_free_text for slot in template.slots)
        is_opposed = reply.is_negated != transcript.is_negated or (has_name and find_antonym_pair(transcript, reply))
        if not is_opposed and not (has_name and self._may_mirror(reply.vocabulary)):
            return False
        filled = SentenceAnalysis(tokenise(template.render([value or "it" for value in assignment.values])))
        return self._contradicts(filled) if is_opposed else self._mirrors(filled)

    def _may_mirror(self, reply_words: Container[str]) -> bool:
        """A prefilter for `_mirrors` that needs no parsing."""
        return self._is_cancelling or ("me" in self._transcript.vocabulary) != ("me" in reply_words)

    def _mirrors(self, reply: SentenceAnalysis) -> bool:
        context = Context(get_alternatives=lambda: iter_alternatives(self._hypotheses))
        return any(find_mismatches(self._transcript, reply, _MIRROR_RULES, context))

    def _contradicts(self, reply: SentenceAnalysis) -> bool:
        """Return whether `reply` contradicts every hypothesis. The top one alone may have a misrecognised "not"."""
        transcript = self._transcript
        if not find_contradiction(transcript, reply):
            return False
        if reply.is_negated and not transcript.is_negated and self._may_have_lost_negation(reply):
            return False
        alternatives = iter_alternatives(self._hypotheses)
        if transcript.is_negated and not reply.is_negated:  # a negated alternative is no support for `reply`
            alternatives = (alternative for alternative in alternatives if not alternative.is_negated)
        return all(find_contradiction(alternative, reply) for alternative in alternatives)

    def _may_have_lost_negation(self, reply: SentenceAnalysis) -> bool:
        """Return whether the transcript has a probable recognition error, and lacks the auxiliary `reply` negates."""
        auxiliaries = {reply.sentence.paused[index - 1] for index in reply.negations} & AUXILIARIES
        return auxiliaries.isdisjoint(self._transcript.sentence.words) and any(
            error_logit > 0 for *_, error_logit in self._shortlist.token_logits[0]
        )


def iter_alternatives(hypotheses: Sequence[Hypothesis]) -> Iterator[SentenceAnalysis]:
    """Lazily analyse all of `hypotheses` after the top one."""
    return (hypothesis.analysis for hypothesis in hypotheses[1:])


def build_suggestion(
    template: Template, assignment: SlotAssignment, ids: tuple[str | None, str | None], confidence: float
) -> Suggestion:
    """Return `template` filled by `assignment`, whose probability scales `confidence`."""
    prompt = template.render(assignment.values)
    text = None if None in assignment.values else prompt
    return Suggestion(text, template.text, assignment.values, *ids, round(confidence * assignment.weight, 4), prompt)


def join_suggestions(first: Suggestion, second: Suggestion) -> Suggestion:
    """Return the two-part suggestion. While a slot is empty, its prompt is that of the first incomplete part."""
    text = f"{first.text} {second.text}" if first.text and second.text else None
    return replace(
        first,
        text=text,
        template=f"{first.template} {second.template}",
        slots=first.slots + second.slots,
        confidence=round(first.confidence * second.confidence, 4),
        prompt=text or (second.prompt if first.text else first.prompt),
        parts=(first, second),
    )
