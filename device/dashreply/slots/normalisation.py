"""Writes slot values the same way in the hypotheses and in the reply, so that only the words around them are compared.

A value may share no word with what was said: an alias, a misrecognised listed value, "alpha bravo" for "AB".
"""

from collections.abc import Sequence
from dataclasses import replace

from dashreply.nbest.hypotheses import Hypothesis
from dashreply.slots.assignment import SlotAssignment
from dashreply.slots.slot_type import Span
from dashreply.slots.template import Template
from dashreply.text.numerals import Number
from dashreply.text.tokeniser import NUMBER, PAUSE, SLOT, Sentence, tokenise


def normalise_hypotheses(
    hypotheses: Sequence[Hypothesis], template: Template, assignment: SlotAssignment
) -> Sequence[Hypothesis]:
    """Return `hypotheses` with each normalised value of `assignment` in place of its spoken words.

    Those that become equal are merged. Disagreement on a value remains in the `weight` and `agreed` of `assignment`.
    """
    values = [
        (tokenise(value), spans)
        for slot, value, spans in zip(template.slots, assignment.values, assignment.spans)
        if value and slot.type.is_normalised
    ]
    if not values:
        return hypotheses
    merged: dict[tuple[object, ...], Hypothesis] = {}
    for rank, hypothesis in enumerate(hypotheses):
        sentence = replace_spans(hypothesis.sentence, {span: value for value, spans in values if (span := spans[rank])})
        if other := merged.get(key := (sentence.words, sentence.numbers)):
            other.weight += hypothesis.weight
        else:
            merged[key] = replace(hypothesis, sentence=sentence, _analysis=None)
    return [*merged.values()]


def fill_normalised_slots(template: Template, values: Sequence[str | None]) -> Template:
    """Return `template` with the `values` of its normalised slots as fixed text."""
    if not any(value and slot.type.is_normalised for slot, value in zip(template.slots, values)):
        return template
    texts = (
        value if value and slot.type.is_normalised else slot.type.marker for slot, value in zip(template.slots, values)
    )
    return Template(SLOT.sub(lambda _: next(texts), template.text))


def replace_spans(sentence: Sentence, replacements: dict[Span, Sentence]) -> Sentence:
    """Return `sentence` with the words of each span replaced. Pauses inside a span, or between two, are dropped."""
    by_start = {start: (end, replacement) for (start, end), replacement in replacements.items()}
    paused, written, numbers = list[str](), list[str](), list[Number]()
    old_numbers, index, span_end = iter(sentence.numbers), 0, 0
    for word in sentence.paused:
        if word == PAUSE:
            paused += [word] * (index > span_end or (index == span_end and index not in by_start))
            continue
        number = [next(old_numbers)] if word == NUMBER else []
        if index in by_start:
            span_end, replacement = by_start[index]
            paused += replacement.words
            written += replacement.written
            numbers += replacement.numbers
        elif index >= span_end:
            paused.append(word)
            written.append(sentence.written[index])
            numbers += number
        index += 1
    words = tuple([word for word in paused if word != PAUSE])
    return Sentence(words, tuple(written), tuple(numbers), tuple(paused), sentence.question_mark)
