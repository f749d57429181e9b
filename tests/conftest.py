import gc
import os
import shutil
import subprocess
import sys
from pathlib import Path
from types import MappingProxyType

import numpy as np
import pytest


def pytest_configure():
    """On busy cores, the threads of BLAS and of Mesa only wait for each other. Commands inherit their limits."""
    os.environ.setdefault("LP_NUM_THREADS", "0")
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(100_000)  # With so many libraries loaded, each collection is slow.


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


class Leaves:
    """A folder of 48 x 64 scans in two paints. "leaf 1", "leaf 2" and "leaf 10" each have two round stains, at
    `CENTRES`; "leaf 3" is clean; and "leaf 4" is cut short. `marks` lie on leaf 1."""

    CENTRES = MappingProxyType(
        {"leaf 1": ((14, 16), (32, 48)), "leaf 2": ((34, 14), (13, 46)), "leaf 10": ((20, 20), (26, 50))}
    )

    def __init__(self, folder):
        self.folder = folder
        folder.mkdir(parents=True)
        for seed, name in enumerate((*self.CENTRES, "leaf 3", "leaf 4")):
            self.write(name, seed)
        (folder / "leaf 4.img").write_bytes(b"short")
        self.marks = (self.apart("leaf 1") < 3).astype(np.uint8)
        self.marks[[2, 44], 4:60] = 2

    def apart(self, name):
        """How far each pixel is from the middle of a stain."""
        rows, columns = np.mgrid[:48, :64]
        return np.min([np.hypot(rows - row, columns - at) for row, at in self.CENTRES.get(name, [(-99, -99)])], axis=0)

    def is_found(self, name, mask):
        return mask[self.apart(name) < 4].all() and not mask[self.apart(name) > 13].any()

    def write(self, name, seed, last_nm=1000):
        import napari_moldrestore as mr

        nm = np.linspace(400, last_nm, 16)
        red, blue = 0.1 + 0.7 / (1 + np.exp((600 - nm) / 20)), 0.25 + 0.35 * np.exp(-(((nm - 460) / 50) ** 2))
        paint = np.where(np.arange(64)[:, None] < 32, red, blue) * np.ones((48, 1, 1))
        stained = paint * np.interp(nm, [400, 780], [0.35, 1]) ** np.clip(1.3 - self.apart(name) / 6, 0, 1)[..., None]
        noise = np.random.default_rng(seed).normal(0, 0.003, paint.shape)
        mr.write_envi(self.folder / f"{name}.hdr", mr.Cube.from_array((stained + noise).astype(np.float32), nm))


@pytest.fixture
def leaves(tmp_path):
    return Leaves(tmp_path / "Client Smith" / "book")


@pytest.fixture
def moldrestore(monkeypatch, capsys):
    """Run the command in this process, and by default require that it succeeds."""
    from napari_moldrestore.cli import run as run_command

    def run(*arguments, ok=True):
        monkeypatch.setattr(sys, "argv", ["moldrestore", *map(str, arguments)])
        capsys.readouterr()
        with pytest.raises(SystemExit) as ended:
            run_command()
        code, (printed, complaint) = ended.value.code, capsys.readouterr()
        if isinstance(code, str):
            code, complaint = 1, f"{complaint}{code}\n"
        assert (not code) == ok, complaint
        return subprocess.CompletedProcess(arguments, code or 0, printed, complaint)

    return run


@pytest.fixture
def installed_moldrestore():
    """The same with the installed program, in a process of its own."""

    def run(*arguments, ok=True):
        program = shutil.which("moldrestore", path=Path(sys.executable).parent)
        done = subprocess.run([program, *map(str, arguments)], capture_output=True, text=True, check=False)
        assert (done.returncode == 0) == ok, done.stderr
        assert "Traceback" not in done.stderr
        return done

    return run
