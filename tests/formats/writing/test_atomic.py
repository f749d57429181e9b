import platform
import shutil
import subprocess
import sys

import pytest

from napari_moldrestore.formats.writing.atomic import new_folder

WRITER = """
import sys, pathlib
from napari_moldrestore.formats.writing.atomic import new_folder
with new_folder(pathlib.Path(sys.argv[1])) as draft:
    (draft / "half").touch()
    print(flush=True)
    input()
"""


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "plum [2]"


@pytest.fixture
def writer(folder):
    """Another process, which is half-way through writing the folder."""
    with subprocess.Popen([sys.executable, "-c", WRITER, folder], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as run:
        assert run.stdout.readline()
        yield run
        run.kill()


def write(folder):
    """Write the folder, take it away again, and return what else is in that place."""
    with new_folder(folder) as draft:
        (draft / "whole").touch()
    assert [path.name for path in folder.iterdir()] == ["whole"]
    shutil.rmtree(folder)
    return set(folder.parent.iterdir())


def test_an_unfinished_folder_is_cleared_once_its_writer_is_dead(folder, writer):
    (draft,) = write(folder)
    assert (draft / "half").exists()
    writer.kill()
    writer.wait()
    assert not write(folder)


def test_an_unfinished_folder_that_may_be_anothers_is_left(folder, writer, monkeypatch):
    writer.kill()
    writer.wait()
    (draft,) = folder.parent.iterdir()
    copy = shutil.copytree(draft, folder.with_name("plum [2] (unfinished but kept)"))
    (lookalike := folder.with_name("plum [2] (unfinished 0a1b2c)")).mkdir()
    with monkeypatch.context() as elsewhere:
        elsewhere.setattr(platform, "node", lambda: "another machine with the same share")
        assert write(folder) == {draft, copy, lookalike}
    assert write(folder) == {copy, lookalike}
