import os
import shutil
import subprocess
import sys
import warnings
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("DINEKF_BUILD", ROOT / "build")).resolve()

# The build holds the package's native parts, and links to its sources.
sys.path.insert(0, str(BUILD / "python"))


def output_of(*command, **options):
    done = subprocess.run(
        list(map(str, command)), capture_output=True, text=True, timeout=120, **options
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="session")
def build():
    assert (BUILD / "dinekf").exists(), "build first, or set DINEKF_BUILD"
    return BUILD


@pytest.fixture(scope="session")
def dinekf(build):
    """Runs the command, and requires that it succeeds or, with fails=True, fails cleanly."""

    def run(*arguments, fails=False):
        done = subprocess.run(
            [build / "dinekf", *map(str, arguments)], capture_output=True, text=True, timeout=300
        )
        assert done.returncode == int(fails), done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def small_recording(dinekf, tmp_path_factory):
    folder = tmp_path_factory.mktemp("small")
    dinekf("simulate", "paper", "--robots", 2, "--duration", 6, "-o", folder)
    return folder


@pytest.fixture
def recording(small_recording, tmp_path):
    """A copy that the test may change."""
    return Path(shutil.copytree(small_recording, tmp_path / "recording"))


@pytest.fixture
def results_of(dinekf, tmp_path_factory):
    def run(folder, *options):
        output = tmp_path_factory.mktemp("results")
        dinekf("run", folder, "-o", output, *options)
        return {file.name: file.read_text() for file in output.iterdir()}

    return run


@pytest.fixture(scope="session")
def command(dinekf):
    """The same, for tests in which `dinekf` is the package."""
    return dinekf


@pytest.fixture
def python_command(capsys, monkeypatch):
    """As `command`, for the subcommands that Python runs. Gives standard output and error."""
    from dinekf.command import main

    def run(*arguments, fails=False):
        monkeypatch.setattr(sys, "argv", ["dinekf", *map(str, arguments)])
        with warnings.catch_warnings(), pytest.raises(SystemExit) as stop:
            warnings.simplefilter("default")
            main()
        printed = capsys.readouterr()
        assert stop.value.code == int(fails), printed.err
        return printed.out + printed.err

    return run
