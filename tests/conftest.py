import os
import shutil
import subprocess
from pathlib import Path

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import pytest
from hypothesis import settings

from dashreply import Engine
from dashreply_export.bundling.builder import Builder
from dashreply_export.catalogue.entries import Entry
from dashreply_export.formats.writing import pack_bundle, read_models

settings.register_profile("quick", max_examples=60, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def built_in_engine():
    return Engine.load()


@pytest.fixture(scope="session")
def make_bundle(tmp_path_factory):
    """Return a function that exports a real bundle from entries, or from texts that each form a group."""
    builder = Builder(read_models())

    def export_rows(rows):
        entries = [Entry(row, f"g{index}") if isinstance(row, str) else row for index, row in enumerate(rows)]
        path = tmp_path_factory.mktemp("bundle") / "replies.bundle"
        path.write_bytes(pack_bundle(builder.build(entries)))
        return path

    return export_rows


@pytest.fixture(scope="session")
def make_engine(make_bundle):
    return lambda rows: Engine.load(make_bundle(rows))


@pytest.fixture(scope="session")
def c_toolchain():
    if not (shutil.which("cc") and shutil.which("make")):
        pytest.skip("needs a C compiler and make (apt-get install gcc libc6-dev make)")
    command = ["make", "--silent", "-C", Path(__file__).parents[1] / "firmware_stub/c", "check-msgpack"]
    if subprocess.run(command, capture_output=True).returncode:
        pytest.skip("needs the msgpack C library (apt-get install libmsgpack-dev)")
