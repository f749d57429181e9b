import numpy as np
import pytest

from napari_moldrestore.detection.labels import ADDED, CLEAN, ERASED, MOLD
from napari_moldrestore.formats.envi.writing import write_envi
from napari_moldrestore.formats.masks.files import write_mask
from napari_moldrestore.formats.opening import open_cube
from napari_moldrestore.project.parts import Pigments
from napari_moldrestore.project.record import Record
from napari_moldrestore.project.work import Work
from napari_moldrestore.restoration.run import restore
from napari_moldrestore.sample import make_sample
from napari_moldrestore.spectra.regions import Region


@pytest.fixture(scope="session")
def sample():
    return make_sample(size=64, bands=25)


@pytest.fixture
def scan(sample, tmp_path):
    """The header of a moldy scan of 64 x 48 pixels, with mask.png beside it."""
    folder = tmp_path / "lab"
    folder.mkdir()
    write_mask(folder / "mask.png", sample.mask[:, :48])
    return write_envi(folder / "scan.hdr", sample.moldy.crop(np.s_[:, :48]), fields={"sensor type": "Test"})


@pytest.fixture
def work(scan, sample):
    """Work on `scan` with something of everything, and a current result."""
    work = Work(open_cube(scan))
    work.marking.scribble(np.s_[2:4, 5:9], MOLD)
    work.marking.scribble(np.s_[30, 5:40], CLEAN)
    work.marking.set_prediction(sample.mask[:, :48] * 200)
    work.marking.correct(np.s_[10:14, 10:15], ADDED)
    work.marking.correct(np.s_[40:43, :20], ERASED)
    work.marking.adjust(sensitivity=60)
    work.method, work.split_nm, work.settings = "telea", 790.0, {"telea": {"seed": 3}}
    work.regions = (Region("朱砂 <b>", "#009e73", ((5, 5), (5, 20), (20, 20))), Region("=pin", "#cc79a7", ((11, 12),)))
    work.pigments = Pigments(np.eye(64, 48, dtype=np.uint8), ("Azurite",))
    work.record = Record("梅花 $x_$ <script>", "O'Neil & Co", "2 May", "First line\n</p>第二行", 0.25, "D50")
    work.restoration = restore(work.cube, work.marking.mask, work.method, **work.chosen_settings)
    return work
