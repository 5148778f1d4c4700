"""The mining pipeline, from a log to the rows of a catalogue."""

from dataclasses import dataclass
from pathlib import Path

from tqdm import tqdm

from dashreply.bundle.reader import read_bundle
from dashreply.errors import InputError
from dashreply.io.files import describe_path
from dashreply.model_loader import ModelLoader
from dashreply_export.formats.table_file import read_table
from dashreply_training.mining.batches import LogStatistics, count_templates
from dashreply_training.mining.catalogue import CatalogueRow, build_catalogue_rows
from dashreply_training.mining.counter import TemplateCount, open_counter
from dashreply_training.mining.known import KnownCatalogue


@dataclass(frozen=True)
class MiningOptions:
    min_senders: int  # of a template; its minimum occurrence count if the log has no senders
    max_templates: int
    worker_count: int
    bundle_path: Path | None


@dataclass(frozen=True)
class MiningResult:
    rows: list[CatalogueRow]
    statistics: LogStatistics
    known_count: int  # sentences whose template passed the threshold, but is in the known catalogue
    overflow_count: int  # sentences whose template passed the threshold, but ranked below `max_templates`


def mine_log(log_path: Path, known: KnownCatalogue, options: MiningOptions) -> MiningResult:
    """Return the frequent templates of the log at `log_path` that are not in `known`."""
    detector = ModelLoader(read_bundle(options.bundle_path).sections).detector
    rows = read_table(log_path, ["text"], ["sender"], plain_column="text")
    messages = ((cells["text"], cells.get("sender", "")) for _, cells in rows if cells["text"].strip())
    templates: list[TemplateCount] = []
    known_count = overflow_count = 0
    with open_counter() as counter:
        statistics = count_templates(messages, counter, options.bundle_path, options.worker_count)
        if not statistics.message_count:
            raise InputError(f"{describe_path(log_path)}: the log has no messages")
        frequent_templates = counter.iter_frequent(options.min_senders, statistics.has_senders)
        for template in tqdm(frequent_templates, "counting", unit=" templates", disable=None, leave=False):
            if template.text in known:
                known_count += template.sentence_count
            elif len(templates) < options.max_templates:
                templates.append(template)
            else:
                overflow_count += template.sentence_count
    catalogue_rows = build_catalogue_rows(templates, known.group_by_template, detector)
    return MiningResult(catalogue_rows, statistics, known_count, overflow_count)
