import csv
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

from napari_moldrestore.errors import MoldRestoreError
from napari_moldrestore.spectra.clearing import Clearing
from napari_moldrestore.spectra.curves import Curve
from napari_moldrestore.spectra.figure import draw_figure, save_figure, write_curves

NM = np.array([400.0, 500, 600, 700, 800])
NAME = r"=_$\oops$ <b>"
CURVES = [Curve(NAME, "#009e73", NM, np.array([0.1, 0.4, 0.2, 0.4, np.nan]), np.full(5, 0.01), 9)]
CLEARING = Clearing(Curve("Damage contrast", "#e8710a", NM[::4], np.array([40.0, 0])), 800, "")


def test_the_table_has_a_row_a_band(tmp_path):
    write_curves(tmp_path / "a.csv", CURVES, CLEARING, continuum_nm=(450, 900))
    with (tmp_path / "a.csv").open(encoding="utf-8-sig", newline="") as file:
        header, *rows = csv.reader(file, quoting=csv.QUOTE_NONNUMERIC)
    assert header[1] == f"'{NAME}: mean of 9 px"
    assert rows[0] == [400, 0.1, 0.01, "", 40]
    assert rows[2] == [600, 0.2, 0.01, 0.5, 20]
    assert rows[4][1] == rows[4][4] == ""


def test_the_figure_keeps_names_as_typed(tmp_path):
    figure = draw_figure(CURVES, CLEARING, 750)
    save_figure(tmp_path / "a.svg", figure)
    save_figure(tmp_path / "a.PNG", figure)
    texts = [text.strip() for text in ElementTree.parse(tmp_path / "a.svg").getroot().itertext()]
    assert {f"{NAME} (9 px)", "750 nm", "Damage contrast (%)"} <= set(texts)
    with Image.open(tmp_path / "a.PNG") as image:
        assert image.width == 2130
    with pytest.raises(MoldRestoreError, match="svg"):
        save_figure(tmp_path / "a.docx", figure)
