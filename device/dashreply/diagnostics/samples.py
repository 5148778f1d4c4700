"""Generates sample calls from a bundle's catalogue: its templates, with filled slots and simulated ASR errors."""

import tomllib
from collections.abc import Callable, Iterator
from pathlib import Path
from random import Random
from typing import Any

from dashreply import limits
from dashreply.bundle.reader import Sections
from dashreply.dialogue.state import Offer, State, encode_state
from dashreply.model_loader import ModelLoader
from dashreply.text.tokeniser import SLOT

Params = dict[str, Any]  # a call's keyword arguments

_SAMPLE_DATA = tomllib.loads((Path(__file__).parents[1] / "data" / "samples.toml").read_text("utf-8"))
_HYPOTHESIS_COUNT, _TEXT_COUNT, _OFFER_COUNT, _NAME_COUNT = 5, 10, 3, 100
_VOWEL_SUBSTITUTIONS = str.maketrans("aeiou", "eiauo")

NAMES: Params = {"contacts": _SAMPLE_DATA["slots"]["<name>"], "places": _SAMPLE_DATA["slots"]["<place>"]}


class Sampler:
    """Deterministic: the same bundle gives the same calls."""

    def __init__(self, sections: Sections) -> None:
        self._catalogue, self._random = ModelLoader(sections).catalogue, Random(0)
        self._generators: dict[str, Callable[[], Params]] = {
            "suggest": lambda: {"hypotheses": self._simulate_nbest(self._sample_template())},
            "rerank": self._generate_rerank,
            "collapse": lambda: {"texts": [self._fill_slots(self._sample_template()) for _ in range(_TEXT_COUNT)]},
            "compare": self._generate_compare,
            "complete": self._generate_complete,
            "pick": self._generate_pick,
            "start_dialogue": lambda: {"incoming_message": self._generate_refine()["text"], "sender": "Sam"},
            "advance_dialogue": self._generate_turn,
            "refine": self._generate_refine,
            "with_names": self._generate_with_names,
        }

    def generate_calls(self, method: str, count: int) -> Iterator[Params]:
        return (self._generators[method]() for _ in range(count))

    def _generate_rerank(self) -> Params:
        templates = [self._sample_template() for _ in range(_TEXT_COUNT)]
        if self._random.random() < 0.5:  # candidates that are not in the bundle take a slower path
            templates = [self._fill_slots(template).lower()[: limits.TEXT_LENGTH] for template in templates]
        return {"hypotheses": self._simulate_nbest(self._random.choice(templates)), "candidates": templates}

    def _generate_compare(self) -> Params:
        texts = self._catalogue.texts
        index = self._random.randrange(len(texts))
        return {"a": texts[index], "b": texts[max(index - 1, 0)]}  # adjacent texts are often variants of one group

    def _generate_complete(self) -> Params:
        template = self._random.choice(_SAMPLE_DATA["templates"])
        return {
            "template": template,
            "slots": [None],
            "hypotheses": self._simulate_nbest(next(SLOT.finditer(template))[0]),
        }

    def _generate_pick(self) -> Params:
        offered = [self._fill_slots(self._sample_template()) for _ in range(_OFFER_COUNT)]
        return {
            "hypotheses": self._simulate_nbest(self._random.choice([*_SAMPLE_DATA["answers"], *offered])),
            "offered": offered,
        }

    def _generate_turn(self) -> Params:
        """Return a reply, or an answer to the question whether to send a draft."""
        state, speech = State(None, "", {}, {}), self._sample_template()
        if self._random.random() < 0.5:
            state.phase, state.offers = "confirming", [Offer(self._fill_slots(speech))]
            speech = self._random.choice(_SAMPLE_DATA["answers"] + _SAMPLE_DATA["edits"])
        return {"state": encode_state(state), "hypotheses": self._simulate_nbest(speech)}

    def _generate_refine(self) -> Params:
        suffix = self._corrupt_word(self._fill_slots(self._sample_template()))
        text = f"{self._random.choice(_SAMPLE_DATA['messages'])} {suffix}"
        return {"text": text, "spoken": self._random.random() < 0.5}

    def _generate_with_names(self) -> Params:
        return {
            kind: [f"{self._random.choice(names)} {self._random.choice(NAMES['contacts'])}" for _ in range(_NAME_COUNT)]
            for kind, names in NAMES.items()
        }

    def _sample_template(self) -> str:
        return self._catalogue.texts[self._random.randrange(len(self._catalogue.texts))]

    def _fill_slots(self, template: str) -> str:
        filled = SLOT.sub(lambda slot: self._sample_value(slot[0]), template)
        return filled.replace("<", "")[: limits.TEXT_LENGTH]  # "<<name>>" must not become an unknown slot

    def _sample_value(self, marker: str) -> str:
        if (value_lists := self._catalogue.value_lists) and marker in value_lists.markers:
            return value_lists.get_form(self._random.choice(value_lists.get_forms(marker)))
        value: str = self._random.choice(_SAMPLE_DATA["slots"][marker])
        return value

    def _simulate_nbest(self, template: str) -> list[str]:
        transcript = self._fill_slots(template)
        hypotheses = [transcript, *(self._corrupt_word(transcript) for _ in range(_HYPOTHESIS_COUNT - 1))]
        self._random.shuffle(hypotheses)
        return hypotheses

    def _corrupt_word(self, transcript: str) -> str:
        words = transcript.split() or [""]
        index = self._random.randrange(len(words))
        words[index] = self._random.choice(["", words[index][:-1], words[index].translate(_VOWEL_SUBSTITUTIONS)])
        return " ".join(filter(None, words))
