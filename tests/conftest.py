import shutil
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """With `--dist loadgroup`, one worker has all the windows, so that none takes the keyboard from another."""
    for item in items:
        if item.path.is_relative_to(Path(__file__).with_name("gui")):
            item.add_marker(pytest.mark.xdist_group("screen"))


@pytest.fixture(autouse=True)
def user_data(monkeypatch, tmp_path):
    """Keeps every test, and any process that it starts, away from the developer's own autosaved work."""
    monkeypatch.setenv("MOLDRESTORE_DATA_HOME", str(tmp_path / "user data"))
    return tmp_path / "user data"


@pytest.fixture
def moldrestore():
    """Run the installed command, and by default require that it succeeds."""

    def run(*arguments, ok=True):
        program = shutil.which("moldrestore", path=Path(sys.executable).parent)
        done = subprocess.run([program, *map(str, arguments)], capture_output=True, text=True, check=False)
        assert (done.returncode == 0) == ok, done.stderr
        assert "Traceback" not in done.stderr
        return done

    return run
