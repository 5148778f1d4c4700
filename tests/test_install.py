"""The install without extras, as on a head unit. pip fetches the dependencies, so these tests need its index."""

import json
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PIP = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree as one commit, so that uncommitted changes are tested too."""
    if not shutil.which("git"):
        pytest.skip("needs git (apt-get install git)")
    directory = tmp_path_factory.mktemp("repository")
    git = ["git", f"--git-dir={directory / '.git'}", f"--work-tree={ROOT}", "-c", "user.name=test", "-c", "user.email="]
    subprocess.run(["git", "init", "--quiet", directory], check=True)
    subprocess.run([*git, "-c", "core.compression=0", "add", "--all"], cwd=ROOT, check=True)
    subprocess.run([*git, "commit", "--quiet", "--no-gpg-sign", "--message=Test"], check=True)
    subprocess.run(["git", "reset", "--quiet", "--hard"], cwd=directory, check=True)
    return directory


@pytest.fixture(scope="module")
def venv_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("venv")
    venv.create(directory, symlinks=True)
    return directory


@pytest.fixture(scope="module", params=["wheel", "git URL"])
def run_installed(request, repository, venv_directory, tmp_path_factory):
    """Return a function that runs an installed command outside the checkout, with an empty environment."""
    working_directory, source = tmp_path_factory.mktemp("working_directory"), f"git+{repository.as_uri()}"
    if request.param == "wheel":
        subprocess.run([*PIP, "wheel", "--no-deps", "--wheel-dir", working_directory, repository], check=True)
        (source,) = working_directory.glob("dashreply-*-py3-none-any.whl")
    pip = [*PIP, "--python", venv_directory / "bin" / "python"]
    subprocess.run([*pip, "install", "--no-compile", source], check=True)

    def run_program(name, *arguments):
        program = venv_directory / "bin" / name
        return subprocess.run(
            [program, *arguments], cwd=working_directory, env={}, capture_output=True, encoding="utf-8"
        )

    yield run_program
    subprocess.run([*pip, "uninstall", "--yes", "dashreply"], check=True)


def test_suggest_runs_without_scikit_learn(run_installed):
    assert "No module named 'sklearn'" in run_installed("python", "-c", "import sklearn").stderr
    completed = run_installed("dashreply", "suggest", "--json", "be there in ten minutes")
    assert (completed.returncode, completed.stderr) == (0, "")
    assert json.loads(completed.stdout)["suggestions"][0]["slots"] == ["10"]


@pytest.mark.parametrize("command_line", ["dashreply verify", "dashreply bench --calls 1", "dashreply-drive --demo"])
def test_target_commands_need_no_extra(run_installed, command_line):
    completed = run_installed(*command_line.split())
    assert (completed.returncode, completed.stderr) == (0, "")


@pytest.mark.parametrize(
    ("command_line", "extra"),
    [
        ("dashreply-export --out replies.bundle", "workstation"),
        ("dashreply-train paraphrase --out models", "workstation"),
        ("dashreply-train mine log.txt --out replies.tsv", "workstation"),
        ("dashreply-drive --wav yes.wav", "recogniser"),
    ],
)
def test_other_commands_name_required_extra(run_installed, command_line, extra):
    completed = run_installed(*command_line.split())
    assert (completed.returncode, completed.stderr.count("\n")) == (2, 1)
    assert f"pip install '.[{extra}]'" in completed.stderr
