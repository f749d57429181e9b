import runpy

import numba
import pytest

LOOP = """
from napari_moldrestore.compiled import kernel

@kernel(error_model="numpy")
def ratio(a, b):
    return a / b
"""


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Imports a kernel afresh, as a new process would."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    (tmp_path / "loop.py").write_text(LOOP)
    return lambda: runpy.run_path(str(tmp_path / "loop.py"), run_name=__name__)["ratio"]


def test_a_kernel_takes_options_and_is_cached(load):
    assert load()(1.0, 0.0) == float("inf")
    again = load()
    assert again(1.0, 4.0) == 0.25
    assert again.stats.cache_hits


def test_it_runs_where_no_cache_folder_can_be_made(load, tmp_path, monkeypatch):
    (tmp_path / "__pycache__").touch()
    for variable in ("HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(variable, str(tmp_path / "__pycache__"))
    assert load()(1.0, 4.0) == 0.25


def test_it_runs_where_the_cache_can_be_neither_read_nor_replaced(load, tmp_path):
    load()(1.0, 2.0)
    (index,) = tmp_path.glob("__pycache__/*.nbi")
    index.unlink()
    index.mkdir()
    assert load()(1.0, 4.0) == 0.25
