"""Streams a log in batches through worker processes, and counts the templates that they extract."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import batched, chain
from pathlib import Path

from joblib import delayed
from tqdm import tqdm

from dashreply_training.mining.counter import Occurrence, TemplateCounter
from dashreply_training.mining.senders import hash_sender
from dashreply_training.mining.templates import ExclusionReason, get_count_key, load_extractor
from dashreply_training.mining.workers import start_workers

type Message = tuple[str, str]  # text and sender

_BATCH_CHARACTERS = 30_000
_MAX_SERIAL_BATCHES = 2  # a log this small is not worth starting worker processes
_QUEUED_BATCHES_PER_WORKER = 16


@dataclass
class LogStatistics:
    message_count: int = 0
    anonymous_count: int = 0  # messages with no sender
    sentence_count: int = 0
    exclusion_counts: Counter[ExclusionReason] = field(default_factory=Counter)

    @property
    def has_senders(self) -> bool:
        return self.anonymous_count < self.message_count

    def add_statistics(self, other: LogStatistics) -> None:
        self.message_count += other.message_count
        self.anonymous_count += other.anonymous_count
        self.sentence_count += other.sentence_count
        self.exclusion_counts += other.exclusion_counts


def count_templates(
    messages: Iterator[Message], counter: TemplateCounter, bundle_path: Path | None, worker_count: int
) -> LogStatistics:
    """Add the templates of `messages` to `counter`, using the models of the bundle at `bundle_path`."""
    rounds = batched(_iter_batches(messages), worker_count * _QUEUED_BATCHES_PER_WORKER, strict=False)
    first_round = next(rounds, ())
    statistics = LogStatistics()
    with (
        start_workers(worker_count if len(first_round) > _MAX_SERIAL_BATCHES else 1) as parallel,
        tqdm(desc="mining", unit=" messages", unit_scale=True, disable=None, leave=False) as progress,
    ):
        for batches in chain([first_round], rounds):
            for occurrences, batch_statistics in parallel(
                delayed(_mine_batch)(batch, bundle_path) for batch in batches
            ):
                counter.add_occurrences(occurrences)
                statistics.add_statistics(batch_statistics)
                progress.update(batch_statistics.message_count)
    return statistics


def _iter_batches(messages: Iterator[Message]) -> Iterator[list[Message]]:
    batch, character_count = [], 0
    for text, sender in messages:
        batch.append((text, sender))
        character_count += len(text) + len(sender)
        if character_count >= _BATCH_CHARACTERS:
            yield batch
            batch, character_count = [], 0
    if batch:
        yield batch


def _mine_batch(batch: list[Message], bundle_path: Path | None) -> tuple[list[Occurrence], LogStatistics]:
    occurrences, statistics = [], LogStatistics(len(batch))
    for message, sender in batch:
        sender_hash = hash_sender(sender)
        statistics.anonymous_count += sender_hash is None
        for template in load_extractor(bundle_path).extract_templates(message):
            statistics.sentence_count += 1
            if isinstance(template, ExclusionReason):
                statistics.exclusion_counts[template] += 1
                continue
            key = get_count_key(template.text)
            occurrences.append(Occurrence(key, template.text, sender_hash))
            if generalised := template.generalised_text:
                occurrences.append(Occurrence(get_count_key(generalised), generalised, sender_hash, key))
    return occurrences, statistics
