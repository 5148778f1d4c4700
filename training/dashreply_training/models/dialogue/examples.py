"""Composes labelled second turns from the corpus's phrases, and passes them through the error simulator."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate
from random import Random

from dashreply.dialogue.act_classifier import Words, split_hypotheses
from dashreply.semantics.analysis import FUNCTION_WORDS
from dashreply.semantics.dialogue_acts import parse_dialogue_acts
from dashreply.text.numerals import spell_number
from dashreply_export.models.asr_errors import AsrErrorSimulator
from dashreply_training import replies

# (act, the kinds of phrase that are joined to express it, relative frequency)
_COMPOSITIONS = (
    ("yes", "yes", 22),
    ("yes", "yes yes", 10),
    ("yes", "yes closer", 3),
    ("yes", "yes yes closer", 1),
    ("no", "no", 9),
    ("no", "no no", 3),
    ("no", "no closer", 1),
    ("cancel", "cancel", 5),
    ("cancel", "no cancel", 1),
    ("cancel", "correction cancel", 0.7),
    ("cancel", "cancel closer", 0.5),
    ("cancel", "cancel decline", 0.3),
    ("decline", "decline", 1.5),
    ("decline", "correction decline", 0.4),
    ("repeat", "repeat", 5),
    ("repeat", "repeat repeat", 1),
    ("repeat", "repeat closer", 0.5),
    ("repeat", "wait repeat", 0.4),
    ("repeat", "pardon repeat", 0.4),
    ("pardon", "pardon", 1),
    ("wait", "wait", 2.5),
    ("wait", "wait wait", 0.5),
    ("wait", "wait closer", 0.2),
    ("delay", "delay", 1.2),
    ("doubt", "doubt", 9),
    ("doubt", "yes objection", 4),
    ("doubt", "yes doubt", 0.7),
    ("doubt", "yes no", 1),
    ("doubt", "yes cancel", 0.7),
    ("doubt", "yes wait", 0.5),
    ("doubt", "yes repeat", 0.4),
    ("doubt", "yes edit", 0.5),
    ("doubt", "edit", 1.5),
    ("doubt", "altered_yes", 4),
    ("doubt", "yes fragment", 5),
    ("doubt", "fragment yes", 1),
    ("reply", "fragment", 2),
    ("reply", "reply", 10),
    ("reply", "yes reply", 2),
    ("reply", "no reply", 1),
    ("reply", "delay reply", 0.3),
    ("position", "position", 8),
    ("position", "position closer", 1),
    ("position", "yes position", 1),
    ("position", "correction position", 0.7),
)
# The words for each position: ordinals, then cardinals.
_POSITION_WORDS = {
    "first": ("first first first first 1st top", "one one one 1"),
    "second": ("second second second second 2nd", "two two two 2"),
    "third": ("third third third third 3rd", "three three three 3"),
    "middle": ("middle", ""),
    "last": ("last last last last final bottom", ""),
    "doubt": ("fourth fifth sixth other next wrong", "four five six ten"),
}
_POSITION_FREQUENCIES = (6, 6, 6, 1, 3, 1)
_ERROR_RATES = (0.05, 0.15, 0.25, 0.3, 0.35, 0.4, 0.5)
_OPENER_PROBABILITY = 0.08
_CONFLICT_PROBABILITY = 0.015  # that the second hypothesis is an unrelated phrase of the opposite polarity


class TurnSampler:
    """Samples utterances from `rows` of corpus/dialogue_acts.tsv, each in proportion to its `weight`."""

    def __init__(self, rows: Sequence[dict[str, str]], rng: Random) -> None:
        self._rng = rng
        self._phrases: defaultdict[str, list[str]] = defaultdict(list)
        for row in rows:
            self._phrases[row["act"]] += [row["text"]] * int(row["weight"])
        self._listed_phrases = {row["text"] for row in rows}
        self._phrases["reply"] = _load_other_speech(self._listed_phrases)
        yes_words = {word for phrase in self._phrases["yes"] + self._phrases["closer"] for word in phrase.split()}
        self._phrases["word"] = [
            word
            for text in self._phrases["reply"]
            for word in text.split()
            if word not in yes_words and word not in FUNCTION_WORDS and "'" not in word
        ]
        self._cumulative_frequencies = [*accumulate(frequency for _, _, frequency in _COMPOSITIONS)]

    def sample_turn(self) -> tuple[str, str]:
        """Return an act, and an utterance that expresses it."""
        rng = self._rng
        act, kinds, _ = rng.choices(_COMPOSITIONS, cum_weights=self._cumulative_frequencies)[0]
        pieces = [self.sample_phrase("opener")] if rng.random() < _OPENER_PROBABILITY else []
        for index, kind in enumerate(kinds.split()):
            if kind == "position":
                act, phrase = self._sample_position()
            elif kind == "fragment":
                phrase = self._sample_fragment()
            elif kind == "altered_yes":
                phrase = self._sample_altered_yes()
            elif index == 0 and " " in kinds:  # the first of two phrases is usually short: "yeah, send it over"
                phrase = min((self.sample_phrase(kind) for _ in range(3)), key=len)
            else:
                phrase = self.sample_phrase(kind)
            pieces.append(phrase)
        return act, " ".join(pieces)

    def sample_phrase(self, kind: str) -> str:
        phrase = self._rng.choice(self._phrases[kind])
        while "<d>" in phrase:
            number = self._rng.choice((2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 15, 20, 25, 30, 45, 50))
            phrase = phrase.replace("<d>", self._rng.choice((str(number), " ".join(spell_number(number)))), 1)
        return phrase

    def _sample_fragment(self) -> str:
        """Return a few consecutive words of other speech, so that common words in an unknown order are no yes."""
        while True:
            words = self.sample_phrase("reply").split()
            start = self._rng.randrange(len(words))
            fragment = words[start : start + self._rng.randint(2, 4)]
            if len(fragment) > 1 and " ".join(fragment) not in self._listed_phrases:
                return " ".join(fragment)

    def _sample_altered_yes(self) -> str:
        """Return a yes with an unrelated word in it, so that only a similar-sounding word passes as an error."""
        words, word = self.sample_phrase("yes").split(), self.sample_phrase("word")
        if self._rng.random() < 0.5:
            return " ".join([*words, self._rng.choice(("", "", "", "to", "the", "at", "on", "with", "my")), word])
        words[self._rng.randrange(len(words))] = word
        return " ".join(words)

    def _sample_position(self) -> tuple[str, str]:
        act = self._rng.choices([*_POSITION_WORDS], _POSITION_FREQUENCIES)[0]
        ordinals, cardinals = _POSITION_WORDS[act]
        kind, words = ("cardinal", cardinals) if cardinals and self._rng.random() < 0.4 else ("ordinal", ordinals)
        word = self._rng.choice(words.split())
        return act, self.sample_phrase(kind).replace("<position>", word)


def _load_other_speech(phrases: set[str]) -> list[str]:
    """Return replies and cabin talk, except the ones that are dialogue acts themselves, such as "Sounds good."."""
    variants = [text for group in replies.meanings("train") for text in group.variants if "<" not in text]
    texts = (" ".join(split_hypotheses([text])[0]) for text in variants + 4 * replies.load_unmatched("train"))
    return [text for text in texts if text not in phrases and parse_dialogue_acts(text).unmatched_words]


def generate_examples(
    sampler: TurnSampler, simulator: AsrErrorSimulator, example_count: int, rng: Random
) -> Iterator[tuple[str, list[Words]]]:
    """Yield `example_count` acts, each with a simulated N-best list."""
    for _ in range(example_count):
        act, text = sampler.sample_turn()
        texts = simulator.simulate_nbest(text, rng.choice(_ERROR_RATES), rng, rng.choice((1, 1, 2, 5, 5)))
        if act in ("yes", "no", "cancel") and rng.random() < _CONFLICT_PROBABILITY:
            opposite = sampler.sample_phrase(rng.choice(("no", "cancel", "wait")) if act == "yes" else "yes")
            act, texts = "doubt", [texts[0], opposite, *texts[1:]]
        yield act, split_hypotheses(texts)
