"""Every public name says what it takes, and has an example that runs."""

import doctest
import inspect
import re

import pytest

import napari_moldrestore as mr

PUBLIC = {name: getattr(mr, name) for name in mr.__all__} | {"Cube.from_array": mr.Cube.from_array}
NOT_MADE_BY_HAND = ("Cube", "Restoration", "PigmentSplit", "MoldRestoreError", "Cancelled")


@pytest.mark.parametrize("name", PUBLIC)
def test_its_example_runs_on_its_own(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    example = doctest.DocTestParser().get_doctest(inspect.getdoc(PUBLIC[name]), {}, name, None, None)
    assert any(line.want for line in example.examples)
    assert not doctest.DocTestRunner(verbose=False).run(example).failed


@pytest.mark.parametrize("name", [name for name in PUBLIC if name not in NOT_MADE_BY_HAND])
def test_its_parameters_are_described_in_their_order(name):
    section = inspect.getdoc(PUBLIC[name]).partition("Parameters\n----------\n")[2].partition("\n\n")[0]
    headings = re.findall(r"^\**(\w[\w, ]*?)(?: : .*)?$", section, re.MULTILINE)
    assert ", ".join(headings) == ", ".join(inspect.signature(PUBLIC[name]).parameters)
