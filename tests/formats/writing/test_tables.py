import csv

import numpy as np
import pytest

from napari_moldrestore.errors import MoldRestoreError
from napari_moldrestore.formats.writing.tables import write_csv


def test_text_stays_text_and_numbers_stay_numbers(tmp_path):
    path = tmp_path / "table.csv"
    names = ["=1+1", " @SUM(A1)", "-red", "+", "\tx", '朱砂, "seal"\n;=2']
    write_csv(path, names, [[-1.5, np.float32(0.1), np.nan, None, np.int64(3), 1e-9]])
    assert path.read_bytes().startswith(b"\xef\xbb\xbf")
    with path.open(encoding="utf-8-sig", newline="") as file:
        header, row = csv.reader(file, quoting=csv.QUOTE_NONNUMERIC)
    assert header == [f"'{name}" for name in names[:-1]] + names[-1:]
    assert row == [-1.5, 0.1, "", "", 3, 1e-9]


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(MoldRestoreError, match="nowhere"):
        write_csv(tmp_path / "nowhere" / "table.csv", ["a"], [])
