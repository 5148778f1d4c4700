import os
import shutil

import pytest

from dashreply.bundle.reader import read_bundle
from dashreply_export.catalogue.entries import Entry
from dashreply_export.cli import main
from dashreply_export.formats.table_file import write_table

MARKUP = 'Look </script><img src=x onerror=alert(1)> & "see"'
ROWS = [
    ("I can make it.", "can"),
    ("I can't make it.", "cannot"),
    ("I'm on my way.", "mixed"),
    ("I'm on my way home.", "mixed"),
    ("See you soon.", "soon"),
    ("See you soon!", "soon too"),
    ("Meet me at the café at <time>.", "meet"),
    (MARKUP, "<b>bold</b>"),
    *((f"Take exit {number}.", f"exit {number}") for number in range(20, 30)),
]


@pytest.fixture(scope="module")
def report_directory(tmp_path_factory, make_bundle):
    directory = tmp_path_factory.mktemp("report")
    entries = [Entry(text, group, f"T{index}") for index, (text, group) in enumerate(ROWS)]
    changed = [entries[1]._replace(text="I cannot come."), entries[2]._replace(group="<i>old</i>")]
    baseline = make_bundle([*changed, *entries[3:], Entry(f"Removed {MARKUP}", "gone", "OLD")])
    write_table(directory / "r.csv", ["text", "group", "id"], [entry[:3] for entry in entries])
    outputs = [f"--out={directory}/r.bundle", f"--report={directory}/r.html"]
    assert main([f"--templates={directory}/r.csv", f"--baseline={baseline}", *outputs]) == 0
    return directory


@pytest.fixture(scope="module")
def browser_page():
    chromium = shutil.which("chromium")
    if not chromium:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("the browser tests need Debian's chromium package")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium).new_page()


@pytest.fixture
def page(browser_page, report_directory):
    browser_page.goto((report_directory / "r.html").as_uri())
    return browser_page


def get_visible_texts(page, section, selector=""):
    return page.locator(f"#{section} tbody tr:visible {selector}").all_inner_texts()


def has_row(page, section, *texts):
    return any(all(text in row for text in texts) for row in get_visible_texts(page, section))


def test_page_is_self_contained_and_escapes_user_text(page):
    events = []
    for event in ("request", "dialog", "pageerror", "console"):
        page.on(event, lambda payload: events.append(getattr(payload, "url", payload)))
    page.reload()
    assert events == [page.url]
    assert page.locator("img, b, i").count() == 0
    assert sorted(get_visible_texts(page, "groups", "li bdi")) == sorted(text for text, _ in ROWS)


@pytest.mark.parametrize(
    ("query", "groups"),
    [
        ("CANT make", ["cannot"]),
        ("cafe <time>", ["meet"]),
        ("home way", ["mixed"]),
        ("(1)", ["<b>bold</b>"]),
        ("zzz", []),
    ],
)
def test_search_filters_the_groups(page, query, groups):
    page.fill("input", query)
    assert get_visible_texts(page, "groups", "td:first-child") == groups
    assert page.inner_text("#groups .count") == f"{len(groups)} of 17"


@pytest.mark.parametrize(
    ("section", "query", "texts"),
    [
        ("merged", "", ["I'm on my way.", "I'm on my way home.", "The catalogue groups them"]),
        ("apart", "soon", ["See you soon.", "See you soon!", "the same words"]),
        ("sound-alike", "make", ["I can make it.", "I can't make it."]),
        ("unreachable", "", ["See you soon!", "See you soon."]),
    ],
)
def test_findings(page, section, query, texts):
    page.fill("input", query)
    assert has_row(page, section, *texts)


def test_template_without_findings_is_not_listed(page):
    page.fill("input", "café")
    assert get_visible_texts(page, "unreachable") == get_visible_texts(page, "sound-alike") == []


def test_long_list_is_paginated_and_a_finding_links_to_its_group(page):
    assert len(get_visible_texts(page, "sound-alike")) == 10
    page.click("#sound-alike .show-more")
    assert len(get_visible_texts(page, "sound-alike")) == int(page.inner_text("#sound-alike .count")) > 10
    page.locator("#apart").get_by_role("button", name="soon", exact=True).first.click()
    assert get_visible_texts(page, "groups", "td:first-child") == ["soon"]


def test_every_section_has_its_size(page, report_directory):
    sections = read_bundle(report_directory / "r.bundle").sections
    assert len(get_visible_texts(page, "size")) == len(sections)
    assert has_row(page, "size", "index.msgpack", f"{len(sections['index.msgpack']):,}")


@pytest.mark.parametrize("template", ["Yes", "<d>"])
def test_a_catalogue_of_one_reply_has_a_report(tmp_path, template):
    (tmp_path / "r.txt").write_text(template)
    for _ in range(2):  # an earlier report is replaced
        assert main([f"--templates={tmp_path}/r.txt", f"--out={tmp_path}/r.bundle", f"--report={tmp_path}/r.html"]) == 0
    assert (tmp_path / "r.html").read_text("utf-8").count("None.") >= 3
    assert 'id="changes"' not in (tmp_path / "r.html").read_text("utf-8")


def test_changes_against_the_baseline_are_listed_and_searchable(page):
    assert [" ".join(row.split()) for row in get_visible_texts(page, "changes")] == [
        "Added T0 I can make it. can",
        f"Removed OLD Removed {MARKUP} gone",
        "Reworded T1 I cannot come. cannot I can't make it. cannot",
        "Regrouped T2 I'm on my way. <i>old</i> I'm on my way. mixed",
    ]
    page.fill("input", "reworded")
    assert get_visible_texts(page, "changes", "td:nth-child(2)") == ["T1"]
    assert page.inner_text('nav [href="#changes"] .count') == "1 of 4"
