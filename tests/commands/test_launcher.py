import configparser
import shlex
import subprocess
import sys
from importlib.metadata import version

import pytest

from napari_moldrestore.commands.launcher import launcher

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Elsewhere it would write to the real desktop.")


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("SUDO_USER", raising=False)
    return tmp_path


def command_in(home):
    (file,) = home.glob(".local/share/applications/*.desktop")
    entry = configparser.ConfigParser(interpolation=None)
    entry.read(file)
    return shlex.split(entry["Desktop Entry"]["Exec"])


def test_the_menus_entry_starts_this_program(installed_moldrestore, home):
    assert "MoldRestore.desktop" in installed_moldrestore("launcher").stdout
    started = subprocess.run([*command_in(home), "--version"], cwd=home, capture_output=True, text=True, check=True)
    assert started.stdout.strip() == version("napari-moldrestore")


def test_a_space_in_the_programs_path_does_not_split_it(home, monkeypatch):
    monkeypatch.setattr(sys, "executable", "/opt/paper studio/bin/python")
    launcher()
    assert command_in(home)[0] == "/opt/paper studio/bin/python"
