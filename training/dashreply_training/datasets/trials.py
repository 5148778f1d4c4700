"""Samples catalogues of varied sizes from the corpus, each with labelled queries held out from the encoder."""

import re
from collections.abc import Iterator, Sequence
from random import Random
from typing import NamedTuple

from dashreply_export.catalogue.entries import Entry
from dashreply_export.models.asr_errors import AsrErrorSimulator
from dashreply_training import replies
from dashreply_training.datasets.queries import NONE, Query, generate_queries
from dashreply_training.datasets.slot_values import LEAD_INS, SUFFIXES, fill_template
from dashreply_training.replies import ReplyGroup


class TrialConfig(NamedTuple):
    part: replies.Part
    family_count: int
    min_templates: int  # per group
    max_templates: int
    grouped: bool = True
    fill_slots: bool = False  # each slot value becomes a separate group, distinguishable only lexically


class Trial(NamedTuple):
    entries: list[Entry]
    group_by_template: dict[str, str]
    queries: list[Query]  # each with its `group`


TRIAL_CONFIGS = (
    *[TrialConfig("development", 45, 3, 5), TrialConfig("development", 45, 2, 5), TrialConfig("train", 80, 4, 6)] * 2,
    TrialConfig("development", 80, 1, 3),
    TrialConfig("development", 45, 3, 5, grouped=False),
    TrialConfig("train", 80, 1, 5, grouped=False),
    TrialConfig("train", 430, 2, 4),
    TrialConfig("development", 2, 2, 4, fill_slots=True),
    TrialConfig("development", 8, 1, 4, fill_slots=True),
    *[TrialConfig("development", 8, 1, 2), TrialConfig("train", 15, 1, 1), TrialConfig("development", 3, 1, 5)] * 2,
)
_TAGGED_SLOT = re.compile("<name>|<place>")
_SLOT_VALUE_COUNT = 12
_MAX_QUERY_TEXTS = 600  # per catalogue
_HELD_OUT_FRACTION = 0.06  # of the groups, omitted from the catalogue while the rest of their family stays
_CLOSE_RATIO = 0.7  # near-verbatim queries per paraphrased query
_UNMATCHED_RATIO = 0.15  # unmatched utterances per other query


def generate_trials(
    simulator: AsrErrorSimulator, rng: Random, configs: Sequence[TrialConfig] = TRIAL_CONFIGS
) -> Iterator[Trial]:
    """Yield a trial for each of `configs`."""
    for config in configs:
        pool = replies.meanings(config.part)
        families = replies.group_by_family(
            [reply for reply in pool if _TAGGED_SLOT.search(reply.written[0])] if config.fill_slots else pool
        )
        sampled = [
            reply for family in rng.sample(families, min(config.family_count, len(families))) for reply in family
        ]
        sampled = [
            expanded
            for reply in sampled
            for expanded in (_expand_slot_values(reply, rng) if config.fill_slots else [reply])
        ]
        kept = [reply for reply in sampled if rng.random() > _HELD_OUT_FRACTION]
        group_by_template = {
            text: reply.group
            for reply in kept
            for text in _sample_templates(reply, rng.randint(config.min_templates, config.max_templates), rng)
        }
        groups = set(group_by_template.values())
        unseen = [
            (text, reply.group)
            for reply in sampled
            for text in (reply.held_out_variants if config.part == "train" else reply.variants)
        ]
        texts = [(text, group if group in groups else NONE) for text, group in unseen if text not in group_by_template]
        texts = rng.sample(texts, min(len(texts), _MAX_QUERY_TEXTS))
        # The corpus's variants are deliberately diverse, whereas drivers often stay close to a template.
        close = rng.choices(sorted(group_by_template.items()), k=int(_CLOSE_RATIO * len(texts)))
        texts += [(perturb_template(text, rng) if rng.random() < 0.7 else text, group) for text, group in close]
        unmatched = (
            replies.load_unmatched("test") if config.part == "test" else replies.load_unmatched("train", "development")
        )
        texts += [
            (text, NONE) for text in rng.sample(unmatched, min(len(unmatched), int(_UNMATCHED_RATIO * len(texts))))
        ]
        queries = [
            {**query, "group": group} for text, group in texts for query in generate_queries(text, simulator, rng)
        ]
        entries = [Entry(text, group if config.grouped else "") for text, group in group_by_template.items()]
        yield Trial(entries, group_by_template, queries)


def perturb_template(template: str, rng: Random) -> str:
    """Return `template` with random lead-ins and a suffix added, and possibly its first word removed."""
    words = template.rstrip(".!?").split()
    if len(words) > 3 and words[0] in ("I'm", "I'll", "I", "Please", "It's") and rng.random() < 0.4:
        del words[0]
    words = [*rng.choices(LEAD_INS, k=rng.choice((0, 1, 1, 2))), *words, *rng.sample(SUFFIXES, rng.random() < 0.4)]
    return " ".join(words) + ("?" if template.endswith("?") else ".")


def _expand_slot_values(reply: ReplyGroup, rng: Random) -> Iterator[ReplyGroup]:
    """Yield a copy of `reply` for each of several sampled slot values."""
    for value in dict.fromkeys(
        fill_template(rng.choice(_TAGGED_SLOT.findall(reply.written[0])), rng)[0] for _ in range(_SLOT_VALUE_COUNT)
    ):
        written, spoken = (
            tuple(_TAGGED_SLOT.sub(value, text) for text in texts) for texts in (reply.written, reply.spoken)
        )
        yield ReplyGroup(reply.family, f"{reply.group} {value}", written, spoken)


def _sample_templates(reply: ReplyGroup, count: int, rng: Random) -> list[str]:
    return rng.sample(reply.written, min(count, len(reply.written)))
