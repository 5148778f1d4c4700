"""Computes the paper's Table 2 for any refiner and test set."""

import random
from collections.abc import Callable, Sequence

from tqdm import tqdm

from dashreply.bundle.reader import Sections
from dashreply.bundle.tables import pack_tables
from dashreply.errors import InputError
from dashreply.refinement.refiner import Refiner
from dashreply_training.evaluation.metrics import score_refine
from dashreply_training.models.refinement.baseline import Translator
from dashreply_training.models.refinement.language import Language, Pair
from dashreply_training.models.refinement.letter_rules import pack_letter_rules
from dashreply_training.models.refinement.sources import load_language

_MISSPELLING_RATE = 0.1
_SPACE_DELETION_RATE = 0.2


def format_phase_table(sections: Sections, test: Sequence[Pair], pairs: Sequence[Pair], text: Sequence[str]) -> str:
    """Return the accuracy table on `test`. The baseline trains on `pairs`, `text` and the built-in pairs."""
    refiner = Refiner(sections)
    language, rng = load_language(refiner.language, seed=0), random.Random(0)
    training_pairs = [*language.pairs, *pairs] or [_inject_errors(line, language, rng) for line in text]
    if not training_pairs:
        raise InputError(f"the baseline for {language.tag} has no training data; give --pairs or --text")
    methods: dict[str, Callable[[str], str]] = {
        "Input text": str,
        "Spacing only": refiner.correct_spacing,
        "Spelling only": refiner.correct_spelling,
        "Both phases": refiner.refine,
        "Translation baseline (Aw et al.)": Translator(training_pairs, text).translate,
    }
    rows, width = [pair._asdict() for pair in test], max(map(len, methods))
    lines = [f"{'%':{width}}  word accuracy  message accuracy"]
    for name, method in methods.items():
        scores = score_refine(rows, [method(pair.raw) for pair in tqdm(test, name, disable=None, leave=False)])
        lines.append(f"{name:{width}}  {scores['word_accuracy']:13.2f}  {scores['message_accuracy']:16.1f}")
    ablated = _remove_letter_rules(sections)
    accuracy = score_refine(rows, [ablated.refine(pair.raw) for pair in test])["word_accuracy"]
    return "\n".join(
        [*lines, "", f"Without the letter rules, which correct unseen words, word accuracy is {accuracy:.2f}."]
    )


def _remove_letter_rules(sections: Sections) -> Refiner:
    rules = pack_tables(sections.tables("refiner_rules") | pack_letter_rules([]))
    return Refiner(sections.with_sections({"refiner_rules.msgpack": rules}))


def _inject_errors(line: str, language: Language, rng: random.Random) -> Pair:
    """Return a noisy copy of `line` paired with `line`, to train the baseline when there are no pairs."""
    misspell = language.misspell_word
    words = [misspell(word, rng) if misspell and rng.random() < _MISSPELLING_RATE else word for word in line.split()]
    return Pair("".join(word + " " * (rng.random() >= _SPACE_DELETION_RATE) for word in words).strip(), line)
