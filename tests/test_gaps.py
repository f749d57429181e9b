"""No-data and bad bands through the whole API: they are never evidence, never changed, and never spread."""

import re

import numpy as np
import pytest
import spectral

import napari_moldrestore as mr
from napari_moldrestore.evaluation.detection import imitate_marks
from napari_moldrestore.sample import clean_sample

BAD = [3, 21]
"""One visible band and one infrared."""
METHODS = ["see-through", "telea", "criminisi", "inverse-pca", "inverse-mnf"]
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@pytest.fixture(scope="module")
def sample():
    return mr.grow_mold(clean_sample(size=64, bands=24), "layer", seed=17)


def scan(sample, header, dtype, rubbish):
    """Big-endian and descending. It lacks a margin, a band of a few lines, and one pixel under the mold."""
    values = (sample.moldy.read() * 10_000).round()
    values[..., BAD] = np.random.default_rng(rubbish).integers(0, 30_000, (64, 64, 2))
    row, column = np.argwhere(sample.mask)[-1]
    values[:, :5] = values[30:33, :, 7] = values[row, column] = np.nan if dtype == "f4" else -9999
    fields = {
        "wavelength": sample.moldy.wavelengths[::-1].tolist(),
        "bbl": [int(band not in BAD) for band in range(24)][::-1],
        "reflectance scale factor": 10_000,
        "data ignore value": -9999,
    }
    spectral.envi.save_image(str(header), values[..., ::-1], dtype=dtype, byteorder=1, metadata=fields)
    return mr.open_cube(header)


def answers(cube, sample):
    """What the analyses say about a scan, as arrays."""
    mask, good = mr.detect(cube, imitate_marks(sample)), cube.good
    assert mask.any() and not mask[:, :5].any()
    found = [mask, mr.detect(cube, imitate_marks(sample), "forest"), mr.render(cube), mr.render(cube, view="infrared")]
    found += [curve.values[good] for curve in mr.survey(cube, sample.mask).curves]
    found.append(np.nan_to_num(mr.grow_mold(cube, avoid=sample.mask).moldy.read()[..., good]))
    before, comparison = cube.read(), mr.compare(cube, sample.mask, METHODS, truth=sample.clean)
    assert not comparison.failures
    for entry in comparison.entries[1:]:
        after = entry.restoration.after.read()
        np.testing.assert_array_equal(np.isnan(after), np.isnan(before))
        np.testing.assert_array_equal(after[..., BAD], before[..., BAD])
        np.testing.assert_array_equal(after[~sample.mask], before[~sample.mask])
        found += [
            np.nan_to_num(after[..., good]),
            [*entry.truth.overall.values(), *entry.surroundings.overall.values()],
        ]
    untouched, restored = comparison.entries[:2]
    assert restored.truth.overall["RMSE"] < untouched.truth.overall["RMSE"] / 3
    return [*found, restored.restoration.uncertainty, mr.check_on_painting(restored.restoration).rmse]


@pytest.mark.parametrize("dtype", ["f4", "i2"])
def test_every_answer_is_finite_and_ignores_the_bad_bands(sample, tmp_path, dtype):
    first, second = (answers(scan(sample, tmp_path / f"{seed}.hdr", dtype, seed), sample) for seed in (1, 2))
    for one, other in zip(first, second, strict=True):
        assert np.isfinite(one).all()
        np.testing.assert_array_equal(one, other)


@pytest.mark.parametrize("dtype", ["f4", "i2"])
def test_the_gaps_come_through_saving_export_and_replay(sample, tmp_path, dtype):
    work = mr.Work(scan(sample, tmp_path / "scan.hdr", dtype, 1))
    work.marking.load_mask(sample.mask)
    work.regions = (mr.Region("In the margin", "#009e73", ((10, 1),)),)
    work.restoration = mr.restore(work.cube, sample.mask)
    mr.save_work(work, tmp_path / "work.moldwork")
    mr.export(mr.load_work(tmp_path / "work.moldwork"), tmp_path / "out")
    assert mr.replay(tmp_path / "out/restored.recipe.json", tmp_path / "again.hdr")
    filed = mr.open_cube(tmp_path / "again.hdr")
    np.testing.assert_array_equal(filed.read(), work.restoration.after.read())
    assert np.flatnonzero(~filed.good).tolist() == BAD
    for name in ("report.html", "spectra.csv"):
        text = re.sub(r'base64,[^"]*', "", (tmp_path / "out" / name).read_text("utf-8"))
        assert not re.search(r"\b(nan|inf)\b", text)
