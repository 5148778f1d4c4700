"""Runs export's checks on a catalogue, before and after its bundle is built."""

from collections.abc import Iterable
from pathlib import Path

from dashreply.bundle.reader import Sections
from dashreply.model_loader import ModelLoader
from dashreply_export.bundling.reachability import Outcome, Unreachable
from dashreply_export.catalogue.contradictions import NEGATION_REASON, Contradiction, find_contradictions
from dashreply_export.catalogue.entries import CatalogueFile
from dashreply_export.catalogue.lint import lint_catalogue
from dashreply_export.catalogue.outliers import find_outliers
from dashreply_export.catalogue.polarity import EmbeddedTemplates
from dashreply_export.formats.problems import Problem, Problems


def check_catalogue(path: Path, catalogue: CatalogueFile, models: Sections) -> list[Problem]:
    """Return the warnings for `catalogue`, and raise InputError if a group of a table contradicts itself.

    In a bundle that is only a warning, since a bundle cannot be edited until it has been migrated.
    """
    errors, warnings = Problems(path), Problems(path)
    grouped_entries = [entry for entry in catalogue.entries if entry.group]
    if len(grouped_entries) > len({entry.group for entry in grouped_entries}):
        templates = EmbeddedTemplates(grouped_entries, ModelLoader(models).encoder)
        _check_groups(catalogue, templates, errors if catalogue.row_numbers else warnings, warnings)
    errors.raise_if_any()
    lint_catalogue(catalogue, warnings)
    return [*catalogue.warnings, *warnings]


def _check_groups(catalogue: CatalogueFile, templates: EmbeddedTemplates, errors: Problems, warnings: Problems) -> None:
    contradictions = {one.entry: one for one in find_contradictions(templates)}
    for entry, member, non_member, is_opposite in find_outliers(templates):
        if is_opposite and not {entry, member} & contradictions.keys():
            contradictions[entry] = Contradiction(entry, member, NEGATION_REASON)
        elif not is_opposite and entry not in contradictions:
            message = (
                f"{entry.text!r} may be in the wrong group: it is much closer to"
                f" {_describe_template(catalogue, non_member.text)}, in the group {non_member.group!r}"
            )
            warnings.add(catalogue.get_rows(entry.text, non_member.text), message, "misplaced_row")
    for entry, other, reason in contradictions.values():
        message = (
            f"{entry.text!r} contradicts {_describe_template(catalogue, other.text)}, which is also in the group"
            f" {entry.group!r} ({reason}); move one of them to another group"
        )
        errors.add(catalogue.get_rows(entry.text, other.text), message, "contradiction")


def _describe_template(catalogue: CatalogueFile, text: str) -> str:
    return f"{text!r} in row {catalogue.row_numbers[text]}" if text in catalogue.row_numbers else repr(text)


def describe_unreachable(path: Path, catalogue: CatalogueFile, results: Iterable[Unreachable]) -> list[Problem]:
    """Return a warning for each of `results`, except those that only select another variant of their group."""
    warnings = Problems(path)
    for outcome, entry, _, first_template in results:
        if outcome is not Outcome.OTHER_VARIANT:
            rows = catalogue.get_rows(entry.text, first_template)
            selected = _describe_template(catalogue, first_template) if first_template else "nothing"
            advice = 'reword it, remove it, or add "heard_as"'
            warnings.add(
                rows, f"{entry.text!r} cannot be reached: saying it selects {selected}; {advice}", "unreachable"
            )
    return warnings
