"""Renders the result of an export as one self-contained HTML page."""

import base64
import hashlib
import re
from pathlib import Path
from xml.etree.ElementTree import Element, tostring

from dashreply.bundle.reader import Bundle
from dashreply.slots.value_lists import SlotLists
from dashreply_export.bundling.builder import CATALOGUE_SECTIONS
from dashreply_export.bundling.reachability import Outcome, Unreachable
from dashreply_export.catalogue.changes import Change
from dashreply_export.catalogue.entries import Entry, index_by_group
from dashreply_export.catalogue.slot_lists import LISTS_SECTION_NAME, iter_list_rows
from dashreply_export.formats.problems import format_problems
from dashreply_export.report.markup import Content, create_section
from dashreply_export.report.markup import create_element as tag
from dashreply_export.report.review import MAX_LISTED_PAIRS, Pair, build_review
from dashreply_export.report.summary import ExportResult

_DIRECTORY = Path(__file__).parent
_REPORT_START = re.compile(rb'<!DOCTYPE html>\n<html lang="en"><head>[^\n]*<title>Review of ')
_OUTCOME_DESCRIPTIONS = {
    Outcome.NOT_OFFERED: "Its meaning is not offered at all.",
    Outcome.NOT_FIRST: "Its meaning is offered, but not first.",
    Outcome.SAME_WORDS: "It is never sent: another row of its group has the same words.",
    Outcome.OTHER_VARIANT: "Harmless: the same meaning is offered in another wording.",
}


def is_report(path: Path) -> bool:
    """Return whether `path` is a page that `render_report` produced, in this release or an earlier one."""
    return path.is_file() and bool(_REPORT_START.match(path.read_bytes()))


def render_report(result: ExportResult) -> bytes:
    style, script = ((_DIRECTORY / name).read_text("utf-8") for name in ("page.css", "page.js"))
    policy = f"default-src 'none'; style-src {_hash_source(style)}; script-src {_hash_source(script)}"
    title = f"Review of {result.bundle.path.name}"
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=policy),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", title),
        tag("style", style),
    )
    sections = [
        *([_build_changes(result.baseline_path, result.changes)] if result.baseline_path else []),
        _build_unreachable(result.unreachable),
        *_build_pair_sections(result),
        _build_groups(result.entries),
        *([_build_slot_lists(result.source.slot_lists)] if result.source.slot_lists else []),
        _build_sizes(result.bundle),
    ]
    links = [tag("a", *section[0], href=f"#{section.get('id')}") for section in sections]
    search = tag("input", type="search", placeholder="Search replies, groups and ids", aria_label="Search")
    header = tag("header", tag("h1", title), *_build_summary(result))
    body = tag("body", header, tag("nav", search, *links), tag("main", *sections), tag("script", script))
    page = tostring(tag("html", head, body, lang="en"), encoding="unicode", method="html")
    return f"<!DOCTYPE html>\n{page}\n".encode(errors="replace")


def _hash_source(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


def _build_summary(result: ExportResult) -> list[Element]:
    figures = {
        "Templates": f"{len(result.entries):,}",
        "Groups": f"{result.group_count:,}",
        "Rows not approved": f"{len(result.source.unapproved_rows):,}",
        "Bundle": f"{result.bundle.size / 1e6:.1f} MB",
        "SHA-256": result.bundle.sha256[:12],
    }
    instructions = (
        "A group is one meaning, and the car reads out one wording of each. To change the groups, export with "
        "--grouped grouped.xlsx, correct that file's group column in a spreadsheet, and export it with --templates."
    )
    definitions = (tag("div", tag("dt", name), tag("dd", value)) for name, value in figures.items())
    elements = [tag("dl", *definitions), tag("p", instructions)]
    if result.warnings:
        warnings = tag("ul", *(tag("li", line) for line in format_problems(result.warnings)))
        elements.append(tag("details", tag("summary", f"Warnings ({len(result.warnings):,})"), warnings))
    return elements


def _build_changes(baseline_path: Path, changes: dict[str, list[Change]]) -> Element:
    totals = ", ".join(f"{len(items):,} {kind}" for kind, items in changes.items())
    rows: list[list[Content]] = [
        [
            tag("bdi", kind.capitalize(), class_=kind),
            tag("bdi", change.entry.id),
            tag("div", tag("bdi", change.old.text), " ", tag("small", change.old.group)) if change.old else "",
            _build_reply(change.new) if change.new else "",
        ]
        for kind, items in changes.items()
        for change in items
    ]
    description = (
        f"Since {baseline_path.name}: {totals}. "
        "A template with no id of its own is listed as removed and added when its text changes."
    )
    return create_section("changes", "Changes", description, ["Change", "Id", "Before", "Now"], rows)


def _build_unreachable(results: list[Unreachable]) -> Element:
    return create_section(
        "unreachable",
        "Cannot be reached",
        "Each template was said word for word, with sample values in its slots. These did not come back first. "
        "Reword one, remove it, or give it another way to be said in the heard_as column.",
        ["Template", "The driver says", "The car offers first", "What happens"],
        (
            [
                _build_reply(entry),
                tag("bdi", transcript),
                tag("bdi", first or "(nothing)"),
                _OUTCOME_DESCRIPTIONS[outcome],
            ]
            for outcome, entry, transcript, first in results
        ),
    )


def _build_pair_sections(result: ExportResult) -> list[Element]:
    review = build_review(result.entries, result.bundle.sections)
    explicitly_grouped = {entry.text for entry in result.source.entries if entry.group}
    limit = f"The {MAX_LISTED_PAIRS} closest at most."

    def build_row(pair: Pair) -> list[Content]:
        reason = _explain_pair(pair, explicitly_grouped)
        return [_build_reply(pair.left), _build_reply(pair.right), f"{pair.score:.0%}", reason]

    return [
        create_section(
            "merged",
            "Closest calls: merged",
            "The most doubtful pair found in each group. If they differ, the driver may be offered the wrong one: "
            f"give one a new group. {limit}",
            ["Reply", "In one group with", "Same meaning", "Reason"],
            map(build_row, review.merged),
        ),
        create_section(
            "apart",
            "Closest calls: not merged",
            f"If two of these mean the same, the driver may hear it twice: give them one group. {limit}",
            ["Reply", "Kept apart from", "Same meaning", "Reason"],
            map(build_row, review.separate),
        ),
        create_section(
            "sound-alike",
            "Sound alike",
            "Replies of different groups that road noise can turn into each other. Where the difference matters, "
            f"reword one. {limit}",
            ["Reply", "Sounds like", "Same sounds", "How they differ"],
            map(build_row, review.similar_sounding),
        ),
    ]


def _explain_pair(pair: Pair, explicitly_grouped: set[str]) -> str:
    """Return the detector's reason and, if the groups disagree with it, what overrode it."""
    reason, is_same_group = pair.comparison.reason.split(": ", 1)[-1], pair.left.group == pair.right.group
    if is_same_group == pair.comparison.paraphrase:
        return f"{reason[:1].upper()}{reason[1:]}."
    if {pair.left.text, pair.right.text} <= explicitly_grouped:
        return f"The catalogue {'groups them' if is_same_group else 'keeps them apart'}, though it seems that {reason}."
    if is_same_group:
        return f"They fit the group as a whole, though alone it seems that {reason}."
    return f"Their groups differ as a whole, though alone it seems that {reason}."


def _build_reply(entry: Entry) -> Element:
    return tag("div", tag("bdi", entry.text), " ", tag("button", entry.group, class_="group", title="Show this group"))


def _build_groups(entries: list[Entry]) -> Element:
    def build_item(entry: Entry) -> Element:
        details = [entry.id, *[f"count {entry.frequency:,.0f}"] * bool(entry.frequency)]
        details += [f"heard as “{alias}”" for alias in entry.heard_as]
        return tag("li", tag("bdi", entry.text), " ", tag("small", " · ".join(details)))

    groups = sorted(index_by_group(entries).items(), key=lambda item: -len(item[1]))
    rows = [[tag("bdi", group), tag("ul", *map(build_item, members))] for group, members in groups]
    return create_section("groups", "Groups", "The largest first.", ["Group", "Wordings, with their ids"], rows)


def _build_slot_lists(slot_lists: SlotLists) -> Element:
    description = "The values of the custom slots. A driver may say a value or an alias; the value is sent."
    rows = ([tag("bdi", cell) for cell in row] for row in iter_list_rows(slot_lists))
    return create_section("slots", "Slot lists", description, ["Slot", "Value", "Also heard as"], rows)


def _build_sizes(bundle: Bundle) -> Element:
    sizes = sorted(((len(data), name) for name, data in bundle.sections.items()), reverse=True)
    rows: list[list[Content]] = [
        [
            name,
            "Your catalogue" if name in (*CATALOGUE_SECTIONS, LISTS_SECTION_NAME) else "Models",
            f"{size:,}",
            tag("meter", value=str(size), max=str(bundle.size), title=f"{size / bundle.size:.0%}"),
        ]
        for size, name in sizes
    ]
    description = f"{bundle.size:,} bytes in all, with the manifest and the checksum."
    return create_section("size", "Size by section", description, ["Section", "Part of", "Bytes", "Share"], rows)
