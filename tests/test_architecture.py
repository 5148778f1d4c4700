"""Invariants of the four packages: the import graph, and the runtime's side effects."""

import ast
import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
RUNTIME_PACKAGES = {"dashreply", "msgpack", "numpy", "onnxruntime", "webencodings"}
# In addition to the public API, the simulator may use the socket client and the command framework.
FIRMWARE_ALLOWED_MODULES = (
    "dashreply.asr",
    "dashreply.serving.client",
    "dashreply.io",
)
# Lowest layer first. A module imports only from its own package and from earlier layers.
LAYERS = {
    "device/dashreply": "errors limits results io bundle text phonetics semantics asr nbest paraphrase refinement "
    "slots retrieval dictation ranking dialogue model_loader engine __init__ serving diagnostics cli __main__",
    "export/dashreply_export": "__init__ formats models catalogue bundling report job cli",
    "training/dashreply_training": "__init__ replies datasets evaluation models mining adaptation simulation "
    "benchmark commands cli",
}
SOAK_SCRIPT = ROOT / "device/dashreply/serving/soak.py"  # a public entry point, so above every layer
MINIMAL_ENVIRONMENT = {name: value for name, value in os.environ.items() if name in ("PATH", "PYTHONPATH")}

# It exits before onnxruntime is loaded, so even a failing test sends no telemetry.
TELEMETRY_PROBE_SCRIPT = """
import importlib, os, sys

class ImportProbe:
    def find_spec(self, name, *_):
        if name == "onnxruntime":
            print(os.environ.get("ORT_DISABLE_TELEMETRY"), flush=True)
            os._exit(0)

sys.meta_path.insert(0, ImportProbe())
importlib.import_module(sys.argv[1])
"""

ALL_CALLS_SCRIPT = """
import os
from dashreply import Engine

engine = Engine.load().with_names(["Anna"], ["Market Street"])
best = engine.suggest("be there in ten minutes", min_confidence=0).suggestions[0]
engine.rerank("on my way", ["On my way.", "Feed the heron."])
engine.collapse(["On my way.", "Coming now."])
engine.compare("On my way.", "Coming now.")
engine.complete("See you at <time>.", [None], "six")
engine.pick("yes", [best.prompt])
engine.refine("lemme c")
print(len(os.listdir("/proc/self/task")))
"""


def get_imports(path):
    names = set()
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            names.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            names.update(f"{node.module}.{alias.name}" for alias in node.names)
    return {name for name in names if name.partition(".")[0] not in sys.stdlib_module_names}


def collect_imports(directory):
    return set().union(*map(get_imports, (ROOT / directory).rglob("*.py")))


def collect_imported_packages(directory):
    return {name.partition(".")[0] for name in collect_imports(directory)}


def test_runtime_imports_only_declared_dependencies():
    assert collect_imported_packages("device") == RUNTIME_PACKAGES
    assert {re.split(r"\W", requirement)[0] for requirement in PROJECT["dependencies"]} == RUNTIME_PACKAGES - {
        "dashreply"
    }


@pytest.mark.parametrize(
    ("directory", "allowed"),
    [
        ("export", {"dashreply", "dashreply_export"}),
        ("training", {"dashreply", "dashreply_export", "dashreply_training"}),
        ("firmware_stub", {"dashreply", "dashreply_firmware"}),
    ],
)
def test_package_imports_are_acyclic(directory, allowed):
    assert {name for name in collect_imported_packages(directory) if name.startswith("dashreply")} == allowed


@pytest.mark.parametrize("directory", LAYERS)
def test_layers_import_only_from_lower_layers(directory):
    package, layers = ROOT / directory, LAYERS[directory].split()
    modules = {path.relative_to(package).parts[0].removesuffix(".py") for path in package.rglob("*.py")}
    assert modules == set(layers)
    for path in set(package.rglob("*.py")) - {SOAK_SCRIPT}:
        own_index = layers.index(path.relative_to(package).parts[0].removesuffix(".py"))
        imported = {name.split(".")[1] for name in get_imports(path) if name.startswith(f"{package.name}.")}
        assert imported.isdisjoint(layers[own_index + 1 :]), path


@pytest.mark.parametrize("directory", LAYERS)
def test_at_most_six_top_level_modules(directory):
    assert len([*(ROOT / directory).glob("[!_]*.py")]) <= 6


def test_firmware_stub_uses_only_public_api():
    import dashreply

    public = (*FIRMWARE_ALLOWED_MODULES, *(f"dashreply.{name}" for name in dashreply.__all__))
    used = {name for name in collect_imports("firmware_stub") if name.startswith("dashreply.")}
    assert {name for name in used if not name.startswith(public)} == set()


@pytest.mark.parametrize(
    "module",
    [
        *(entry.partition(":")[0] for entry in PROJECT["scripts"].values()),
        "dashreply.__main__",
        "dashreply_export.models.graphs",
        "dashreply_training.simulation.voices",
    ],
)
def test_telemetry_is_off_before_onnxruntime_is_imported(module):
    completed = subprocess.run(
        [sys.executable, "-c", TELEMETRY_PROBE_SCRIPT, module], env=MINIMAL_ENVIRONMENT, capture_output=True, text=True
    )
    assert completed.stdout == "1\n", completed.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="counts threads in /proc")
def test_runtime_uses_one_thread():
    assert (
        subprocess.check_output([sys.executable, "-c", ALL_CALLS_SCRIPT], env=MINIMAL_ENVIRONMENT, text=True) == "1\n"
    )


@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace (apt-get install strace)")
def test_runtime_opens_no_socket_and_writes_no_file(tmp_path):
    trace = ["strace", "--follow-forks", "--trace=%network,%file", f"--output={tmp_path / 'trace'}"]
    subprocess.run([*trace, sys.executable, "-B", "-c", ALL_CALLS_SCRIPT], env=MINIMAL_ENVIRONMENT, check=True)
    calls = (tmp_path / "trace").read_text().splitlines()
    forbidden = re.compile(r"AF_INET|O_WRONLY|O_RDWR|O_CREAT|^\d+ +(creat|mkdir|mknod|rename|(un|sym)?link|truncate)")
    assert any("english.bundle" in call for call in calls)
    assert [*filter(forbidden.search, calls)] == []
