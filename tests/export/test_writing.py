import errno
import os
import signal
import stat
import subprocess
import sys
from contextlib import contextmanager, suppress
from itertools import count

import pytest

from dashreply import InputError
from dashreply.cli import main as run_runtime
from dashreply_export.cli import main as run_export
from dashreply_export.formats.writing import read_models, write_atomically, write_models

OLD_CONTENT, NEW_CONTENT = b"the old bundle", b"the new bundle" * 10_000
REPLIES = "On my way.\nI'm on my way!\nI'll be there in <d> minutes.\nTell <name> I can't come.\n"

# The kernel stops a write at the size limit: with an error, as on a full disk, or by killing the process there.
LIMITED_EXPORT = """
import resource, signal, sys
from dashreply_export.cli import main
signal.signal(signal.SIGXFSZ, getattr(signal, sys.argv[1]))
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_000, 1_000_000))
sys.exit(main(sys.argv[2:]))
"""


@pytest.fixture
def target(tmp_path):
    path = tmp_path / "out" / "replies.bundle"
    write_atomically(path, OLD_CONTENT)
    return path


@pytest.fixture
def arguments(tmp_path, target):
    (tmp_path / "replies.txt").write_text(REPLIES)
    return ["--templates", str(tmp_path / "replies.txt"), "--out", str(target)]


@contextmanager
def call_after_each_c_function(action):
    """Call `action` after each C function returns, since only those can modify the disk."""
    sys.setprofile(lambda _frame, event, _function: action() if event == "c_return" else None)
    try:
        yield
    finally:
        sys.setprofile(None)


def read_files(directory):
    return {path.name: path.read_bytes() for path in directory.rglob("*") if path.is_file()}


def test_file_always_has_the_old_or_the_new_content(target):
    observed = set()
    with call_after_each_c_function(lambda: observed.add(target.read_bytes())):
        write_atomically(target, NEW_CONTENT)
    assert observed == {OLD_CONTENT, NEW_CONTENT}


def test_interrupt_at_any_call_leaves_no_partial_file(target):
    def write_with_interrupt(call_index):
        calls = count()

        def interrupt():
            if next(calls) == call_index:
                raise KeyboardInterrupt

        with suppress(KeyboardInterrupt), call_after_each_c_function(interrupt):
            write_atomically(target, NEW_CONTENT)
        return next(calls)

    outcomes = set()
    for call_index in range(write_with_interrupt(None)):
        target.write_bytes(OLD_CONTENT)
        write_with_interrupt(call_index)
        outcomes.add(tuple(read_files(target.parent).values()))
    assert outcomes == {(OLD_CONTENT,), (NEW_CONTENT,)}


def test_an_export_killed_while_it_writes_leaves_the_old_bundle(target, arguments):
    process = subprocess.run([sys.executable, "-B", "-c", LIMITED_EXPORT, "SIG_DFL", *arguments])
    assert process.returncode == -signal.SIGXFSZ
    assert target.read_bytes() == OLD_CONTENT


def test_full_disk_is_reported_and_leaves_only_the_old_bundle(target, arguments):
    command = [sys.executable, "-B", "-c", LIMITED_EXPORT, "SIG_IGN", *arguments]
    process = subprocess.run(command, capture_output=True, text=True)
    assert (process.returncode, process.stderr) == (
        2,
        f"dashreply-export: {target}: cannot be written: File too large\n",
    )
    assert [*target.parent.iterdir()] == [target]
    assert target.read_bytes() == OLD_CONTENT


def test_fsync_failure_leaves_the_old_file(target, monkeypatch):
    def raise_disk_full(_descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", raise_disk_full)
    with pytest.raises(InputError, match="No space left"):
        write_atomically(target, NEW_CONTENT)
    assert read_files(target.parent) == {target.name: OLD_CONTENT}


def test_model_sections_are_written_all_or_none(tmp_path):
    (tmp_path / "b.onnx").mkdir()
    with pytest.raises(InputError, match="not a regular file"):
        write_models(tmp_path, {"a.msgpack": NEW_CONTENT, "b.onnx": NEW_CONTENT})
    assert read_files(tmp_path) == {}


def test_leftover_temporary_file_is_not_read_as_a_section(tmp_path):
    write_models(tmp_path, {"a.onnx": NEW_CONTENT, ".draft-0.onnx": NEW_CONTENT[:9]})
    assert read_models(tmp_path).keys() - read_models().keys() == {"a.onnx"}


def test_symlink_and_permissions_are_preserved(target):
    link = target.with_name("current.bundle")
    link.symlink_to(target)
    target.chmod(0o640)
    write_atomically(link, NEW_CONTENT)
    assert (link.is_symlink(), stat.S_IMODE(target.stat().st_mode), target.read_bytes()) == (True, 0o640, NEW_CONTENT)


def test_export_is_reproducible_and_passes_verify(target, arguments):
    assert run_export(arguments) == 0
    first = target.read_bytes()
    other_environment = os.environ | {
        "PYTHONHASHSEED": "7",
        "OMP_NUM_THREADS": "3",
        "OPENBLAS_NUM_THREADS": "3",
        "TZ": "UTC-9",
    }
    script = "import sys; from dashreply_export.cli import main; sys.exit(main())"
    target.unlink()
    subprocess.run([sys.executable, "-c", script, *arguments], env=other_environment, cwd=target.parent, check=True)
    assert target.read_bytes() == first
    assert run_runtime(["verify", "--bundle", str(target)]) == 0
