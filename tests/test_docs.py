"""Runs every `python` and `sh` block of the manual, one page at a time, in an empty directory."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
RELEASED_EXAMPLES = sorted(ROOT.glob("tests/releases/*/docs/*.txt"))  # frozen copies, which must keep working
CODE_BLOCK = re.compile(r"^```(python|sh)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES + RELEASED_EXAMPLES if CODE_BLOCK.search(page.read_text("utf-8"))],
    ids=lambda p: p.name,
)
def test_examples_run(page, tmp_path, request):
    blocks = CODE_BLOCK.findall(page.read_text("utf-8"))
    if any("firmware_stub/c" in code for _, code in blocks):
        request.getfixturevalue("c_toolchain")
    environment = {
        **os.environ,
        "CHECKOUT": str(ROOT),
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
    }
    for language in dict.fromkeys(language for language, _ in blocks):
        script = "\n".join(code for block_language, code in blocks if block_language == language)
        command = [sys.executable, "-c", script] if language == "python" else ["bash", "-ec", script]
        completed = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=300)
        assert completed.returncode == 0, completed.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_relative_links_resolve(page):
    targets = re.findall(r"]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
