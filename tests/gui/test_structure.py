"""Who may import what within gui/, read from the source."""

import ast
from importlib.util import resolve_name
from pathlib import Path

import pytest

from napari_moldrestore import gui

FOLDER = Path(gui.__file__).parent
LEVELS = [
    *("jobs", "widgets", "canvas", "recognising", "saving", "surveying", "leafing", "session", "reopening", "step"),
    *("panel", "lab", "steps", "dock", "app", "reader", "writer"),
]
"""A part may import only itself and the parts before it."""


def imports(file):
    """The full name of each thing that a file imports, anywhere in it."""
    package = ".".join([gui.__name__, *file.relative_to(FOLDER).parts[:-1]])
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


@pytest.fixture(scope="module")
def everything():
    """(the importing module as its parts below gui/, the name that it imports)."""
    files = FOLDER.rglob("*.py")
    return [(file.relative_to(FOLDER).with_suffix("").parts, name) for file in files for name in imports(file)]


@pytest.fixture(scope="module")
def edges(everything):
    """The imports that stay within gui/, with both ends as their parts below it."""
    prefix = f"{gui.__name__}."
    found = [(by, tuple(name.removeprefix(prefix).split("."))) for by, name in everything if name.startswith(prefix)]
    assert (("dock",), ("steps", "mark", "step", "MarkStep")) in found
    return found


def test_imports_point_only_up_the_list(edges):
    assert not [(by, name) for by, name in edges if LEVELS.index(name[0]) > LEVELS.index(by[0])]


def test_only_the_dock_imports_a_step_so_neither_another_step_nor_saving_does(edges):
    assert {by for by, name in edges if name[0] == "steps" and name[:2] != by[:2]} == {("dock",)}


def test_the_process_is_tuned_in_one_place(everything):
    assert {by for by, name in everything if name.split(".")[0] in ("gc", "pint")} == {("jobs", "tuning")}
