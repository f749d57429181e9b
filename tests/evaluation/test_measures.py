"""Each measure against scikit-image, scikit-learn, spectral or a case worked by hand."""

import numpy as np
import pytest
import spectral
from skimage import color, metrics
from sklearn.metrics import accuracy_score, cohen_kappa_score, confusion_matrix, precision_score, recall_score

from napari_moldrestore import Cube, MoldRestoreError
from napari_moldrestore.colour import lab
from napari_moldrestore.evaluation.measures import against_truth, damage_left
from napari_moldrestore.evaluation.pigments import Classification, PigmentSplit
from napari_moldrestore.evaluation.surroundings import against_surroundings, surrounding_means
from napari_moldrestore.tiling import EVERYTHING

NM = np.array([450, 550, 650, 750, 900])


@pytest.fixture
def pair():
    """Wider than a tile, with a spot in a corner and one across the tiles' border."""
    random = np.random.default_rng(0)
    true = random.uniform(0.1, 0.9, (30, 140, 5)).astype("f4")
    spots = np.zeros((2, 30, 140), bool)
    spots[0, :6, :8] = spots[1, 10:20, 60:80] = True
    return (true + random.normal(0, [0.02, 0.05, 0.1, 0.2, 1], true.shape)).astype("f4"), true, spots


def test_measures_with_truth_equal_scikit_images(pair):
    ours, true, spots = pair
    found = against_truth(Cube.from_array(ours, NM), Cube.from_array(true, NM), spots.any(axis=0))
    per_spot = [{name: values[spot] for name, values in found.per_spot.items()} for spot in (0, 1)]
    ssim = metrics.structural_similarity(ours, true, data_range=1, channel_axis=2, full=True)[1][..., :4]
    for values, where in zip([*per_spot, found.overall], [*spots, spots.any(axis=0)], strict=True):
        a, b = ours[where][:, :4], true[where][:, :4]
        psnr = [metrics.peak_signal_noise_ratio(b[:, band], a[:, band], data_range=1) for band in range(4)]
        expected = {
            "RMSE": metrics.mean_squared_error(a, b) ** 0.5,
            "SAM": spectral.spectral_angles(a[None], b)[0].diagonal().mean(),
            "PSNR": np.mean(psnr),
            "SSIM": ssim[where].mean(),
            "CIEDE2000": color.deltaE_ciede2000(lab(ours[where], NM), lab(true[where], NM)).mean(),
        }
        assert values == pytest.approx(expected, rel=1e-3)
    assert found.per_band["PSNR"] == pytest.approx(psnr, rel=1e-4)
    assert found.per_spot_and_band["SSIM"][1] == pytest.approx(ssim[spots[1]].mean(axis=0), rel=1e-3)
    assert found.reference[0] == pytest.approx(true[spots[0]].mean(axis=0)[:4], rel=1e-4)


def test_no_data_and_bad_bands_do_not_count(pair):
    _, true, spots = pair
    true[:6, :8] = true[12, 65, 0] = np.nan
    ours = true + np.float32([0.1, 5, 0.1, 0.1, 0.1])
    found = against_truth(Cube.from_array(ours, NM, good=NM != 550), Cube.from_array(true, NM), spots.any(axis=0))
    assert found.nm.tolist() == [450, 650, 750] and np.isfinite(list(found.overall.values())).all()
    assert found.per_spot["RMSE"] == pytest.approx([np.nan, 0.1], nan_ok=True)
    assert found.overall["PSNR"] == pytest.approx(20)
    with pytest.raises(MoldRestoreError, match="wavelengths differ"):
        against_truth(Cube.from_array(ours, NM + 1), Cube.from_array(true, NM), spots[1])


def test_ssim_is_not_swayed_by_no_data_or_real_mold_beside_the_mask():
    ours, true = np.random.default_rng(0).normal(0.6, 0.05, (2, 200, 12, 1)).astype("f4")
    columns = np.indices((200, 12))[1]
    mask, beside = columns == 5, columns < 5

    def ssim(truth, **options):
        return against_truth(Cube.from_array(ours, [500]), Cube.from_array(truth, [500]), mask, **options).overall

    plain, gap = ssim(true), ssim(np.where(beside[..., None], np.nan, true))
    assert gap["SSIM"] == pytest.approx(plain["SSIM"], abs=0.05)
    assert ssim(np.where(beside[..., None], 0.1, true), avoid=beside) == gap


def test_measures_without_truth_on_a_case_worked_by_hand():
    values = np.full((30, 30, 2), 9.0, "f4")
    values[9:26, 9:26] = [0.5, 0.25]  # A ring of 60 pixels touches the sides of a 15 x 15 spot.
    values[[9, 9, 25, 25], [9, 25, 9, 25]] = 9
    mask = np.zeros((30, 30), bool)
    mask[10:25, 10:25] = True
    values[10:13, 10:25] += 0.1  # A fifth of the spot.
    cube = Cube.from_array(values, [500, 600])
    found = against_surroundings(cube, surrounding_means(cube, mask), mask)
    assert found.reference.tolist() == [[0.5, 0.25]]
    assert found.overall == pytest.approx({"RMSE": 0.002**0.5, "MAPE": 6, "MAE": 0.02}, rel=1e-4)
    assert found.per_spot_and_band["MAPE"][0] == pytest.approx([4, 8], rel=1e-4)
    assert surrounding_means(cube, mask, avoid=values[..., 0] < 1).tolist() == [[9, 9]]


def test_accuracies_equal_scikit_learns():
    painted, noise = np.random.default_rng(0).integers(3, size=(2, 200))
    predicted = np.where(np.arange(200) % 3, painted, noise)
    found = Classification(("a", "b", "c"), confusion_matrix(painted, predicted), np.zeros((1, 1)))
    assert found.overall == pytest.approx(100 * accuracy_score(painted, predicted))
    assert found.kappa == pytest.approx(cohen_kappa_score(painted, predicted))
    assert found.producers == pytest.approx(100 * recall_score(painted, predicted, average=None))
    assert found.users == pytest.approx(100 * precision_score(painted, predicted, average=None))


def test_pigments_are_split_60_to_40_and_mapped():
    labels = np.repeat(np.uint8([1, 3]), 50).reshape(10, 10)
    values = (labels[..., None] / 4 + np.random.default_rng(0).normal(0, 0.01, (10, 10, 5))).astype("f4")
    values[0] = np.nan
    cube = Cube.from_array(values, NM)
    found = PigmentSplit.of(cube, labels, ["ink", "unused"]).classify(cube, EVERYTHING)
    assert found.names == ("ink", "unused", "Class 3") and found.confusion.diagonal().tolist() == [16, 0, 20]
    assert np.array_equal(found.map[1:], labels[1:]) and not found.map[0].any() and found.kappa == 1
    labels[5, :2] = 2
    with pytest.raises(MoldRestoreError, match="'unused' needs 5"):
        PigmentSplit.of(cube, labels, ["ink", "unused"])


def test_damage_left_counts_what_can_be_seen_anywhere_in_the_picture():
    def greys(*levels):
        return Cube.from_array(np.array(levels, "f4")[None, :, None] * np.ones(len(NM), "f4"), NM)

    truth, before = greys(0.5, 0.5, 0.5, 0.5), greys(0.2, 0.2, 0.5, np.nan)
    assert damage_left(before, before, truth) == 1
    assert damage_left(before, greys(0.5, 0.505, 0.495, np.nan), truth) == 0
    assert damage_left(before, greys(0.2, 0.2, 0.2, np.nan), truth) == pytest.approx(1.5)
    deep, slight = (color.deltaE_ciede2000(*lab([[0.5] * 5, [level] * 5], NM)) for level in (0.2, 0.4))
    assert damage_left(before, greys(0.4, 0.4, 0.5, 0.5), truth) == pytest.approx((slight - 1) / (deep - 1), rel=1e-4)
    assert np.isnan(damage_left(truth, before, truth))
