"""The steps of `dashreply-export`: validate, build and check in memory, and only then write."""

import json
import sys
from argparse import Namespace
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from dashreply.bundle.reader import parse_bundle, read_bundle
from dashreply.engine import Engine
from dashreply.errors import BundleError, InputError
from dashreply.io.formatting import sanitise_line
from dashreply_export.bundling.checks import check_catalogue, describe_unreachable
from dashreply_export.bundling.exporting import (
    fit_catalogue,
    needs_refitting,
    open_catalogue,
    override_slot_lists,
    read_custom_models,
)
from dashreply_export.bundling.reachability import find_unreachable
from dashreply_export.bundling.recording import add_recorded_calls
from dashreply_export.catalogue.catalogue_file import encode_catalogue
from dashreply_export.catalogue.changes import compare_entries
from dashreply_export.catalogue.migration import extract_catalogue, is_bundle, read_entries
from dashreply_export.catalogue.slot_lists import replace_slot_lists
from dashreply_export.formats.outputs import check_outputs, check_replaceable
from dashreply_export.formats.problems import format_problems
from dashreply_export.formats.table_file import check_table_name
from dashreply_export.formats.writing import pack_bundle, read_model_directory, read_models, write_files
from dashreply_export.report.page import is_report, render_report
from dashreply_export.report.summary import ExportResult, build_json_summary, format_count, iter_summary_lines

_REPORT_SUFFIXES = (".html", ".htm")
_NON_BUNDLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".msgpack", ".onnx", *_REPORT_SUFFIXES)


def run_export(options: Namespace) -> None:
    _check_paths(options)
    content, result = _build_bundle(options)
    for line in format_problems(result.warnings):
        print(f"dashreply-export: warning: {sanitise_line(line)}", file=sys.stderr)
    if options.strict and result.warnings:
        if options.json:
            print(json.dumps(build_json_summary(result, is_written=False)))
        raise InputError(f"{format_count(len(result.warnings), 'warning')} with --strict, so nothing was written")

    contents, lines = {options.out: content}, [*iter_summary_lines(result)]
    if options.grouped:
        contents |= (grouped_files := _encode_grouped(options, result))
        lines.append(f'{options.grouped}: correct the "group" column, then export it with --templates')
        lines += [f"{path}: the slot lists; keep it beside {options.grouped.name}" for path in [*grouped_files][1:]]
    if options.report:
        contents[options.report] = render_report(result)
        lines.append(f"{options.report}: open it in a browser")
    write_files(contents)
    print(
        json.dumps(build_json_summary(result, is_written=True))
        if options.json
        else "\n".join(map(sanitise_line, lines))
    )


def _check_paths(options: Namespace) -> None:
    outputs = {"--out": options.out, "--report": options.report, "--grouped": options.grouped}
    check_outputs(outputs, {"--templates": options.templates, "--slots": options.slots, "--baseline": options.baseline})
    if options.out.suffix.lower() in _NON_BUNDLE_SUFFIXES:
        raise InputError(f"{options.out}: --out names the bundle to write, such as {options.out.stem}.bundle")
    if not is_bundle(options.out):
        check_replaceable(options.out, overwrite=options.overwrite)
    if options.report and options.report.suffix.lower() not in _REPORT_SUFFIXES:
        raise InputError(f"{options.report}: the name of the report must end in .html")
    if options.report and not is_report(options.report):
        check_replaceable(options.report, overwrite=options.overwrite)
    if options.grouped:
        check_table_name(options.grouped)


def _build_bundle(options: Namespace) -> tuple[bytes, ExportResult]:
    source_path: Path | None = options.templates
    baseline = read_entries(read_bundle(options.baseline, allow_older=True).sections) if options.baseline else None
    built_in = read_models()
    migrated = read_custom_models(source_path) if source_path and is_bundle(source_path) else {}
    overrides = read_model_directory(options.models) if options.models else {}
    sections = built_in.with_sections(migrated).with_sections(overrides)
    if source_path:
        source = open_catalogue(source_path, options.slots)
    else:
        source = override_slot_lists(extract_catalogue(sections), options.slots)
    warnings = check_catalogue(source_path, source, sections) if source_path else []
    if source_path or needs_refitting(sections):
        sections = fit_catalogue(source, sections)
    else:
        sections = replace_slot_lists(sections, source.slot_lists)

    content = pack_bundle(add_recorded_calls(sections))
    bundle, entries = parse_bundle(memoryview(content), options.out), read_entries(sections)
    unreachable = find_unreachable(entries, Engine(bundle), source.slot_lists) if source_path or options.report else []
    return content, ExportResult(
        bundle,
        source,
        entries,
        warnings + (describe_unreachable(source_path, source, unreachable) if source_path else []),
        unreachable,
        kept_sections=[name for name in migrated if name not in overrides and migrated[name] != built_in.get(name)],
        baseline_path=options.baseline,
        changes={} if baseline is None else compare_entries(baseline, entries),
    )


def _encode_grouped(options: Namespace, result: ExportResult) -> dict[Path, bytes]:
    """Return the --grouped files. An existing one must be the same, or that of the bundle that --out replaces."""
    versions = [result.bundle.sections]
    if options.templates and options.grouped.exists():
        with suppress(BundleError):
            versions.append(read_bundle(options.out, allow_older=True).sections)
    contents = [
        encode_catalogue(options.grouped, replace(catalogue, unapproved_rows=result.source.unapproved_rows))
        for catalogue in map(extract_catalogue, versions)
    ]
    for path in contents[0]:
        check_replaceable(path, *(files[path] for files in contents if path in files), overwrite=options.overwrite)
    return contents[0]
