"""The direction of imports, read from the source."""

import ast
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

import napari_moldrestore

PACKAGE = Path(napari_moldrestore.__file__).parent
LEVELS = [
    *("errors", "progress", "settings", "tiling", "compiled", "stamps", "alignment", "photograph", "cube"),
    *("formats", "colour", "spectra", "model", "detection", "restoration", "evaluation", "survey", "sample"),
    *("project", "commands", "cli", "__main__", "gui"),
]
"""A part may import only itself and the parts before it."""
TOOLKITS = {"napari", "qtpy", "superqt", "magicgui", "pyqtgraph", "vispy"}


def imports(file):
    """Each name that a file imports, anywhere in it, as a list of its parts."""
    package = ".".join(file.relative_to(PACKAGE.parent).parts[:-1])
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from ([*module.split("."), alias.name] for alias in node.names)


@pytest.fixture(scope="module")
def edges():
    """(the importing file, its part of the package, what it imports)."""
    files = [file for file in PACKAGE.rglob("*.py") if file != PACKAGE / "__init__.py"]
    found = [
        (file.relative_to(PACKAGE).as_posix(), file.relative_to(PACKAGE).with_suffix("").parts[0], name)
        for file in files
        for name in imports(file)
    ]
    assert ("gui/session.py", "gui", [PACKAGE.name, "project", "work", "Work"]) in found
    return found


def test_imports_point_only_up_the_list_but_for_the_command_that_starts_the_window(edges):
    downward = {
        (file, name[1])
        for file, part, name in edges
        if name[0] == PACKAGE.name and LEVELS.index(name[1]) > LEVELS.index(part)
    }
    assert downward == {("commands/files.py", "gui")}


def test_no_modules_outside_the_gui_import_each_other_in_a_circle(edges):
    graph = {file: set() for file, part, _ in edges if part != "gui"}
    for file, _, name in edges:
        if file in graph and name[0] == PACKAGE.name:
            graph[file] |= graph.keys() & {"/".join(name[1:end]) + ".py" for end in (-1, None)}
    assert "restoration/similar_samples.py" in graph["restoration/autoencoder.py"]
    TopologicalSorter(graph).prepare()  # Its error names the circle.


def test_only_the_gui_imports_napari_or_qt(edges):
    assert {part for _, part, name in edges if name[0] in TOOLKITS} == {"gui"}


def test_no_qt_binding_and_nothing_private_to_napari_is_imported(edges):
    assert not [file for file, _, name in edges if name[0].startswith(("PyQt", "PySide"))]
    assert not [file for file, _, name in edges if name[0] == "napari" and any(part[0] == "_" for part in name)]


def test_every_compiled_loop_is_a_kernel(edges):
    assert {file for file, _, name in edges if name[0] == "numba" and name[-1].endswith("jit")} == {"compiled.py"}


def test_only_restoration_methods_import_keras(edges):
    assert {part for _, part, name in edges if name[0] in ("keras", "tensorflow")} == {"restoration"}
