import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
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
def photographs(tmp_path):
    """A folder with leaf.png (8-bit, 120 x 160) and its leaf.mask.png, and two infrared photographs.

    ir.tif is of the same leaf: its pixel (1.25 row + 3, 1.25 column - 4) shows the photograph's (row, column).
    other.tif is of another.
    """
    from PIL import Image
    from scipy import ndimage

    def leaf(seed):
        noise = np.random.default_rng(seed).normal(size=(3, 120, 160))
        paints = np.dstack([ndimage.gaussian_filter(noise[at], blur) > 0 for at, blur in enumerate((3, 5, 7))])
        mixed = 0.15 + paints @ np.array([[0.3, 0.25, 0.1], [0.2, 0.1, 0.25], [0.1, 0.25, 0.2]])
        return ndimage.gaussian_filter(mixed, (0.6, 0.6, 0)) + 0.004 * noise[0, ..., None]

    rows, columns = np.mgrid[:120, :160]
    apart = np.min([np.hypot(rows - row, columns - column) for row, column in ((30, 40), (85, 110), (60, 75))], axis=0)
    stained = leaf(0) * np.exp(-np.clip(1.5 - apart / 6, 0, 1)[..., None] * [0.2, 0.4, 0.8])
    (folder := tmp_path / "leaves").mkdir()
    Image.fromarray(np.rint(255 * stained).astype("u1")).save(folder / "leaf.png")
    Image.fromarray(apart < 9).save(folder / "leaf.mask.png")
    for name, seed in (("ir", 0), ("other", 1)):
        grey = ndimage.affine_transform(leaf(seed)[..., 0], [0.8, 0.8], (-2.4, 3.2), (156, 190), mode="nearest")
        Image.fromarray(np.rint(255 * grey).astype("u1")).save(folder / f"{name}.tif")
    return folder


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
