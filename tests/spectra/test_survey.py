import json
from dataclasses import asdict, replace

import numpy as np
import pytest

from napari_moldrestore.cube import Cube
from napari_moldrestore.errors import MoldRestoreError
from napari_moldrestore.evaluation.simulate import grow_mold
from napari_moldrestore.sample import clean_sample
from napari_moldrestore.spectra.pairs import match_pairs
from napari_moldrestore.spectra.regions import Region
from napari_moldrestore.spectra.survey import survey

GREEN = "#009e73"


@pytest.fixture(scope="module")
def painting():
    return clean_sample(size=96, bands=40)


@pytest.fixture(scope="module")
def grown(painting):
    return grow_mold(painting, seed=1)


def test_the_same_paint_nearby_is_right_where_pooled_means_mislead(painting):
    rows, columns = np.mgrid[:96, :96]
    on_the_bird = grow_mold(painting, shapes=np.hypot(rows - 48, columns - 51) < 5)
    truth = painting.read()[on_the_bird.mask].mean(axis=0)
    mold, matched = survey(on_the_bird.moldy, on_the_bird.mask).curves
    pooled = survey(on_the_bird.moldy, on_the_bird.mask, pooled=True).curves[1]
    assert mold.values == pytest.approx(on_the_bird.moldy.read()[on_the_bird.mask].mean(axis=0), abs=1e-6)
    assert np.abs(matched.values - truth).mean() < 0.03
    assert np.abs(pooled.values - truth).mean() > 0.2
    assert pooled.pixels == 300


@pytest.mark.parametrize("kind", ["stain", "layer", "crust", "opaque"])
def test_above_the_suggested_split_the_mold_is_really_clear(painting, kind):
    grown = grow_mold(painting, kind, seed=2)
    split_nm = survey(grown.moldy, grown.mask).clearing.split_nm
    effect = np.abs(grown.moldy.read() - painting.read())[grown.mask].mean(axis=0)
    assert effect[painting.wavelengths >= split_nm].max() < 0.02
    assert split_nm <= 820


def test_it_says_when_mold_does_not_clear(painting, grown):
    dark = grow_mold(painting, "melanin", seed=2)
    visible = painting.wavelengths < 660
    no_infrared = Cube.from_array(grown.moldy.read()[..., visible], painting.wavelengths[visible])
    for cube, mask, words in (
        (dark.moldy, dark.mask, "does not clear in the near infrared"),
        (no_infrared, grown.mask, "faintest at"),
        (painting, grown.mask, "hardly differ"),
    ):
        clearing = survey(cube, mask).clearing
        assert clearing.split_nm is None and words in clearing.sentence


@pytest.mark.parametrize(("last", "split_nm"), [(0.98, None), (1, 1100)])
def test_damage_that_is_still_fading_in_the_last_band_has_not_cleared(last, split_nm):
    mask = np.hypot(*(np.mgrid[:64, :64] - 32)) < 12
    paper = np.random.default_rng(0).normal(0.7, 0.002, (64, 64, 7))
    paper[mask] *= (0.79, 0.67, 0.76, 0.83, 0.89, 0.94, last)
    assert survey(Cube.from_array(paper, np.arange(500, 1101, 100)), mask).clearing.split_nm == split_nm


def test_scale_order_bad_bands_and_no_data_change_nothing(grown):
    expected = survey(grown.moldy, grown.mask)
    counts = grown.moldy.read_stored()[..., ::-1].copy()
    counts[::2, :, 5], counts[:, 0] = 60000, 65535
    nm = grown.moldy.wavelengths[::-1]
    found = survey(Cube.from_array(counts, nm, good=np.arange(40) != 5, no_data=65535), grown.mask)
    assert found.clearing.split_nm == pytest.approx(expected.clearing.split_nm, abs=16)
    for curve, plain in zip(found.curves, expected.curves, strict=True):
        wanted = np.where(np.arange(40) == 34, np.nan, plain.values)
        assert curve.values / 10000 == pytest.approx(wanted, abs=0.01, nan_ok=True)


def test_regions_show_measured_and_restored_together(grown):
    row, column = np.unravel_index(grown.density.argmax(), grown.mask.shape)
    clean = np.argwhere(~grown.mask)[0]
    regions = [
        Region("Spot", GREEN, ((row, column),), 0),
        Region("Clean", GREEN, (clean,), 0),
        Region("Box", GREEN, ((10, 10), (10, 59), (39, 59), (39, 10))),
        Region("Outside", GREEN, ((500, 500),)),
    ]
    curves = {curve.name: curve for curve in survey(grown.moldy, grown.mask, grown.clean, regions).curves}
    assert [name for name, curve in curves.items() if curve.dashed] == [
        f"{n}, restored" for n in ("Damage", "Spot", "Box")
    ]
    assert curves["Spot, restored"].values == pytest.approx(grown.clean.read()[row, column])
    assert curves["Box"].spread == pytest.approx(grown.moldy.read()[10:40, 10:60].std(axis=(0, 1)), abs=1e-5)
    assert [curves[name].pixels for name in ("Spot", "Box", "Outside")] == [1, 1500, 0]


@pytest.mark.parametrize("marked", [0, 1, 96 * 96 - 1, 96 * 96])
def test_extreme_masks(painting, marked):
    found = survey(painting, (np.arange(96 * 96) < marked).reshape(96, 96))
    assert (found.clearing is None) == (not found.curves) == (marked in (0, 96 * 96))


def test_refusals(grown):
    with pytest.raises(MoldRestoreError, match="shape"):
        survey(grown.moldy, grown.mask[1:])
    for lost in (grown.mask, np.ones_like(grown.mask)):
        values = np.where(lost[..., None], np.nan, grown.moldy.read())
        with pytest.raises(MoldRestoreError, match="no data"):
            survey(Cube.from_array(values, grown.moldy.wavelengths), grown.mask)


def test_a_tall_scan_is_read_in_a_few_strips():
    cube = Cube.from_array(np.ones((4096, 8, 3), np.float32), [500, 700, 900])
    mask = np.zeros(cube.size, bool)
    mask[:, :2] = True
    assert len(np.unique(match_pairs(cube, mask).places[0] // 64)) == 8


def test_a_region_survives_json_and_is_cut_to_the_picture():
    point = Region("角", GREEN, ((0, 0),), 2)
    assert Region(**json.loads(json.dumps(asdict(point)))) == point
    assert len(point.pixels((5, 5))[0]) == 9
    assert len(replace(point, outline=((-9, -9), (-9, 99), (99, 99), (99, -9))).pixels((5, 6))[0]) == 30
    for junk in ({"outline": ()}, {"outline": ((np.nan, 1),)}, {"colour": '"><b>'}, {"radius": -1}):
        with pytest.raises(MoldRestoreError):
            replace(point, **junk)
