"""What holds for each of the papers' methods, and what is particular to the baselines."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
import spectral
from scipy import ndimage

from napari_moldrestore import Cube, MoldRestoreError, Progress, restore
from napari_moldrestore.errors import Cancelled
from napari_moldrestore.restoration import autoencoder, criminisi, inverse_mnf, inverse_pca
from napari_moldrestore.restoration.components import bridged
from napari_moldrestore.restoration.method import Filler
from napari_moldrestore.restoration.neural import task

NETWORKS = {"autoencoder": {"steps": 150}, "cnn3d": {"steps": 150}, "unet": {"steps": 250}}
BASELINES = ["telea", "criminisi", "inverse-pca", "inverse-mnf"]


def stained(bands=31, size=(40, 270)):
    """Broad stripes of two paints, with stains. It is two tiles wide, and one stain lies across their border."""
    nm = np.linspace(400, 1000, bands)
    rows, columns = np.indices(size)
    red, blue = 0.1 + 0.7 / (1 + np.exp((600 - nm) / 20)), 0.15 + 0.35 * np.exp(-(((nm - 460) / 50) ** 2)) + nm / 5000
    clean = np.where((rows < 20)[..., None], red, blue) * (1 + 0.03 * np.sin(columns / 9))[..., None]
    clean += np.random.default_rng(0).normal(0, 0.002, clean.shape)
    mask = np.any([np.hypot(rows - r, columns - c) <= 6 for r, c in ((9, 20), (30, 135), (0, 0), (31, 269))], axis=0)
    moldy = np.where(mask[..., None], clean * np.interp(nm, [400, 800], [0.3, 1]), clean)
    return nm, clean.astype("f4"), moldy.astype("f4"), mask


def rmse(first, second):
    return np.sqrt(np.nanmean((first - second) ** 2))


@pytest.mark.parametrize("method", [*NETWORKS, *BASELINES])
def test_halves_a_stains_error_on_raw_counts_with_gaps_bad_bands_and_a_glint(method, monkeypatch):
    monkeypatch.setattr(autoencoder, "MOST_SERVED", 200)  # As on a large scan.
    nm, clean, moldy, mask = stained()
    counts = 4000 * moldy
    counts[..., [5, 24]] = np.random.default_rng(1).normal(0, 1e5, (*mask.shape, 2))
    counts[..., 23] = np.nan  # Not marked as bad.
    counts[..., 30] = 7
    counts[:, 27] = counts[9, 20] = counts[9, 17, nm >= 810] = counts[30, 134, 3] = np.nan
    counts[30, 145] = 1e6
    counts[30, 123, 8] = 1e6
    good = ~np.isin(np.arange(31), [5, 24])
    losses = []
    progress = Progress(on_loss=lambda *point: losses.append(point))
    result = restore(
        Cube.from_array(counts, nm, good=good), mask, method, progress=progress, **NETWORKS.get(method, {})
    )

    after, below = result.after.read(), good & (nm < 810)
    assert np.array_equal(after[~mask], counts[~mask], equal_nan=True)
    assert np.array_equal(after[..., ~below], counts[..., ~below], equal_nan=True)
    assert np.array_equal(np.isnan(after), np.isnan(counts))
    assert (
        rmse(after[mask][:, below] / 4000, clean[mask][:, below])
        < rmse(moldy[mask][:, below], clean[mask][:, below]) / 2
    )
    if method in NETWORKS:
        for curve in ("training", "validation"):
            steps, values = np.transpose([point[1:] for point in losses if point[0] == curve])
            assert steps[-1] == NETWORKS[method]["steps"] and values[-1] < values[0] / 2


@pytest.mark.parametrize("method", BASELINES)
def test_baselines_need_no_infrared_and_do_not_depend_on_tiles(method, monkeypatch):
    nm, clean, moldy, mask = stained(bands=7)
    cube = Cube.from_array(moldy[..., :5], nm[:5])
    whole = restore(cube, mask, method).after.read()
    assert rmse(whole, clean[..., :5]) < rmse(moldy, clean) * 0.7
    monkeypatch.setattr(Filler, "tile", 25)
    assert np.abs(restore(cube, mask, method).after.read() - whole).max() < 2e-3


@pytest.mark.parametrize("method", BASELINES)
@pytest.mark.parametrize("seed", range(8))
def test_baselines_give_numbers_or_a_message_on_tiny_odd_scans(method, seed):
    random = np.random.default_rng(seed)
    shape = (*random.integers(1 + seed % 2, 12, 2) + np.array([0, 1]), random.integers(1, 5))
    values = random.random(shape, "f4") * (seed != 3)
    values[random.random(shape) < 0.1 * (seed % 3)] = np.nan
    mask = random.random(shape[:2]) < random.random()
    mask.flat[:2] = True, False
    try:
        after = restore(
            Cube.from_array(values, 400 + 100 * np.arange(shape[2])), mask, method, trust_mask=True
        ).after.read()
    except MoldRestoreError as error:
        one_band = shape[2] == 1 and method.startswith("inverse")
        assert any(
            words in str(error) for words in (["several bands"] if one_band else ["no data", "varies too little"])
        )
    else:
        assert np.array_equal(np.isfinite(after), np.isfinite(values))


@pytest.mark.parametrize("method", [*NETWORKS, *BASELINES])
def test_cancel_stops_each(method):
    nm, _, moldy, mask = stained()
    progress = Progress()
    with pytest.raises(Cancelled):
        restore(
            Cube.from_array(moldy, nm), mask, method, progress=replace(progress, on_step=lambda *_: progress.cancel())
        )


def test_what_is_too_large_is_refused(monkeypatch):
    nm, _, moldy, mask = stained()
    monkeypatch.setattr(task, "MOST_MASKED", 10)
    monkeypatch.setattr(criminisi, "MOST_PIXELS", 10)
    for method in ("criminisi", "unet"):
        with pytest.raises(MoldRestoreError, match="detail"):
            restore(Cube.from_array(moldy, nm), mask, method)


def test_telea_equals_opencv_on_each_band():
    nm, _, moldy, mask = stained()
    mask[:8, :8] = mask[:, 260:] = False
    after = restore(Cube.from_array(moldy, nm), mask, "telea").after.read()
    for band in (0, 9, 18):
        expected = cv2.inpaint(moldy[..., band] * 1e4, mask.astype(np.uint8), 3, cv2.INPAINT_TELEA) / 1e4
        assert np.abs(after[..., band] - expected)[mask].max() < 2e-3


@pytest.mark.filterwarnings("error")
def test_telea_fills_a_tile_that_has_no_clean_pixel_near_it():
    paint = np.full((6, 3 * Filler.tile, 2), [0.3, 0.6], "f4")
    mask = np.ones(paint.shape[:2], bool)
    mask[:, :10] = mask[:, -10:] = False
    after = restore(Cube.from_array(paint * ~mask[..., None], [500, 600]), mask, "telea", trust_mask=True).after.read()
    assert after == pytest.approx(paint, abs=1e-3)


def test_criminisi_carries_stripes_through_a_hole_by_copying_clean_spectra():
    stripes = np.where((np.indices((40, 40)).sum(axis=0) // 4 % 2)[..., None], [0.2, 0.3], [0.7, 0.5]).astype("f4")
    mask = np.zeros((40, 40), bool)
    mask[13:27, 12:28] = True
    after = restore(Cube.from_array(stripes * ~mask[..., None], [500, 600]), mask, "criminisi").after.read()
    assert np.array_equal(after, stripes)


def test_inverse_transforms_find_an_added_stain_and_can_be_overruled():
    random = np.random.default_rng(0)
    nm = np.linspace(400, 800, 8)
    clean = 0.5 + 0.2 * random.uniform(-1, 1, (60, 60, 1)) + random.normal(0, 0.002, (60, 60, 8))
    mask = np.hypot(*(np.indices((60, 60)) - 30)) < 12
    cube = Cube.from_array((clean + 0.05 * mask[..., None] * np.linspace(-1, 1, 8)).astype("f4"), nm)
    assert inverse_pca.decompose(cube, mask).chosen() == [1]
    assert inverse_mnf.decompose(cube, mask).chosen() == [0]
    assert rmse(restore(cube, mask, "inverse-pca").after.read()[mask], clean[mask]) < 0.004
    assert rmse(restore(cube, mask, "inverse-pca", components="3, 4").after.read()[mask], clean[mask]) > 0.03
    with pytest.raises(MoldRestoreError, match="from 1 to 8"):
        restore(cube, mask, "inverse-mnf", components="0")


def test_the_whole_image_form_equals_spectrals_denoising():
    field = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(50, 50, 4)), (3, 3, 0)) * [8, 4, 2, 1]
    values = (0.5 + field @ np.linalg.qr(np.random.default_rng(1).normal(size=(4, 4)))[0] / 10).astype("f4")
    values += np.random.default_rng(2).normal(0, [0.002, 0.02, 0.005, 0.01], values.shape)
    pca = spectral.principal_components(values).denoise(values, num=2)
    mnf = spectral.mnf(spectral.calc_stats(values), spectral.noise_from_diffs(values, "right")).denoise(values, num=2)
    assert np.abs(pca - mnf).max() > 0.02
    for method, expected in ((inverse_pca, pca), (inverse_mnf, mnf)):
        found = method.decompose(Cube.from_array(values, [400, 500, 600, 700]), np.eye(50, dtype=bool))
        assert np.allclose(found.whole_image("3 4", Progress()).read(), expected, atol=1e-4)


def test_a_few_missing_bands_are_bridged_but_not_many():
    spectra = np.array([[np.nan, 1, 2, 3], [0, 1, np.nan, 3], [0, np.nan, np.nan, 3]])
    assert np.array_equal(bridged(spectra), [[1, 1, 2, 3], [0, 1, 1, 3], [0, np.nan, np.nan, 3]], equal_nan=True)
