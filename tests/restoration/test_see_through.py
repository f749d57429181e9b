import re
from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage
from scipy.stats import spearmanr

from napari_moldrestore import Cube, MoldRestoreError, grow_mold, restore
from napari_moldrestore.errors import NoDamage
from napari_moldrestore.evaluation.measures import damage_left
from napari_moldrestore.restoration import run
from napari_moldrestore.restoration.method import Filler
from napari_moldrestore.sample import clean_sample

SIZE = 120
ROWS, COLUMNS = np.mgrid[:SIZE, :SIZE]


@pytest.fixture(scope="module")
def clean():
    return clean_sample(3, size=SIZE, bands=48)


@pytest.fixture(scope="module")
def grown(clean):
    return grow_mold(clean, "layer", seed=1, spot_px=12)


@pytest.fixture(scope="module")
def result(grown):
    return restore(grown.moldy, grown.mask)


def errors(cube, truth, where, infrared=False):
    bands = (truth.wavelengths >= 810) == infrared
    return np.sqrt(np.mean((cube.read()[where] - truth.read()[where])[:, bands] ** 2, axis=1))


def rmse(*arguments, **options):
    return np.sqrt(np.mean(errors(*arguments, **options) ** 2))


@pytest.mark.parametrize(
    ("kind", "colour", "share_left"),
    [
        ("stain", "rust", 0.1),
        ("layer", "purple", 0.1),
        ("crust", "olive", 0.15),
        ("opaque", "brown", 0.2),
        ("melanin", "black", 0.15),
        ("black", "typical", 0.2),
        ("bloom", "typical", 0.2),
        ("halo", "typical", 0.25),
        ("specks", "typical", 0.3),
        ("foxing", "typical", 0.2),
        ("tide", "typical", 0.15),
    ],
)
def test_every_kind_of_mold_goes_and_the_predicted_error_is_honest(clean, kind, colour, share_left):
    grown = grow_mold(clean, kind, colour=colour, seed=2, spot_px=12)
    result = restore(grown.moldy, grown.mask)
    real, claimed = errors(result.after, clean, grown.mask), result.uncertainty[grown.mask]
    assert rmse(result.after, clean, grown.mask) < share_left * rmse(grown.moldy, clean, grown.mask)
    assert 0.5 < np.linalg.norm(claimed) / np.linalg.norm(real) < 2
    assert spearmanr(claimed, real).statistic > 0.3
    assert not result.uncertainty[~grown.mask].any()
    assert np.array_equal(result.after.read_stored()[~grown.mask], grown.moldy.read_stored()[~grown.mask])
    assert not result.kinds[~grown.mask].any()
    assert spearmanr(result.amounts[grown.mask], grown.density[grown.mask]).statistic > 0.5 or kind == "opaque"
    if kind == "melanin":
        left, before = (rmse(cube, clean, grown.mask, infrared=True) for cube in (result.after, grown.moldy))
        assert left < before / 2


@pytest.mark.parametrize("seed", [1, 4, 7])
def test_specks_in_a_halo_go_though_the_mask_is_small(clean, seed):
    grown = grow_mold(clean, "halo", seed=seed, spot_px=12)
    result = restore(grown.moldy, grown.mask)
    assert rmse(result.after, clean, grown.mask) < 0.35 * rmse(grown.moldy, clean, grown.mask)


def test_black_mold_and_white_bloom_on_one_scan_are_told_apart_and_both_go(clean):
    spots = np.hypot(ROWS % 30 - 15, COLUMNS % 30 - 15) < 7
    black = grow_mold(clean, "black", shapes=spots & (ROWS % 60 < 30))
    both = grow_mold(black.moldy, "bloom", shapes=spots & (ROWS % 60 >= 30))
    result = restore(both.moldy, spots)
    assert damage_left(both.moldy, result.after, clean) < 0.15
    kinds = [np.bincount(result.kinds[part.density > 0.3]) for part in (black, both)]
    assert kinds[0].argmax() != kinds[1].argmax()
    assert min(counts.max() / counts.sum() for counts in kinds) > 0.85
    assert "of the paint show" in " ".join(result.notes)
    assert "kind" not in " ".join(result.notes).lower()  # Only the survey counts them.


def test_a_scan_with_no_infrared_is_restored(clean):
    visible = Cube.from_array(clean.read()[..., :24], clean.wavelengths[:24])
    grown = grow_mold(visible, "stain", seed=1, spot_px=12)
    assert damage_left(grown.moldy, restore(grown.moldy, grown.mask).after, visible) < 0.15


def test_bands_out_of_register_are_allowed_for(grown):
    shifts = np.repeat(np.random.default_rng(0).uniform(-0.6, 0.6, (12, 2)), 4, axis=0)

    def captured(cube):
        planes = zip(np.moveaxis(cube.read(), 2, 0)[::4], shifts[::4], strict=True)
        shifted = [ndimage.shift(plane, shift, order=1, mode="nearest") for plane, shift in planes]
        return Cube.from_array(np.dstack(shifted), cube.wavelengths[::4])

    moldy = captured(grown.moldy)
    result = restore(moldy, ndimage.binary_dilation(grown.mask))
    assert damage_left(moldy, result.after, captured(grown.clean)) < 0.1
    assert "out of register" in " ".join(result.notes)


def test_a_large_soft_stain_is_solved_on_a_coarser_copy_and_keeps_the_paints_detail():
    nm, (rows, columns) = np.linspace(450, 900, 6), np.indices((480, 480))
    paint = np.random.default_rng(0).normal(1, 0.03, (480, 480, 1)) * np.linspace(0.5, 0.7, 6)
    amount = np.clip(1.5 - np.hypot(rows - 240, columns - 240) / 110, 0, 1)[..., None]
    stained = Cube.from_array(paint * np.exp(-amount * np.exp((450 - nm) / 150)), nm)
    result, truth = restore(stained, amount[..., 0] > 0), Cube.from_array(paint, nm)
    assert result.filler.damage.palette.scan.step > 1
    assert rmse(result.after, truth, result.mask) < 0.012  # The paint's own texture is 0.017.


def test_a_mask_on_clean_paint_is_refused(clean):
    with pytest.raises(NoDamage, match="no damage"):
        restore(clean, (ROWS % 60 < 25) & (COLUMNS % 60 < 25))


def test_damage_that_was_erased_from_the_mask_is_no_donor(clean):
    distance = np.hypot(ROWS % 40 - 20, COLUMNS % 40 - 20)
    grown, holed = grow_mold(clean, "stain", shapes=distance < 11), (distance < 11) & (distance > 4)
    result = restore(grown.moldy, holed)
    assert rmse(result.after, clean, holed) < 0.1 * rmse(grown.moldy, clean, holed)
    rows, columns, weights = result.filler.evidence(20, 26, holed)
    assert weights[distance[rows, columns] <= 4].sum() < 0.02


def test_saturated_pixels_and_a_black_backdrop_are_no_evidence(grown, result):
    hot = np.random.default_rng(0).random((SIZE, SIZE)) < 0.01
    framed = np.pad(np.where(hot[..., None], 6.5, grown.moldy.read()), ((0, 0), (0, SIZE), (0, 0)))
    after = restore(Cube.from_array(framed, grown.moldy.wavelengths), np.pad(grown.mask, ((0, 0), (0, SIZE)))).after
    judged = grown.mask & ~hot
    assert rmse(after.crop(np.s_[:, :SIZE]), grown.clean, judged) < 1.5 * rmse(result.after, grown.clean, judged)


def test_an_ink_line_that_fades_in_the_infrared_runs_on_under_a_stain():
    nm = np.linspace(400, 1000, 30)
    paper, ink = 0.55 + nm / 4000, np.interp(nm, [400, 680, 800, 1000], [0.1, 0.2, 0.75, 0.8])
    inked = np.abs(ROWS - 0.4 * COLUMNS - 35) < 1.5
    paint = np.where(inked[..., None], ink, paper) + np.random.default_rng(0).normal(0, 0.003, (SIZE, SIZE, 30))
    grown = grow_mold(Cube.from_array(paint, nm), "stain", shapes=np.hypot(ROWS - 59, COLUMNS - 60) < 20)
    green = restore(grown.moldy, grown.mask).after.read()[..., 7]
    assert np.array_equal(green < 0.4, inked)


def test_the_weave_continues_under_opaque_mold(clean):
    grown = grow_mold(clean, "opaque", shapes=np.hypot(ROWS - 100, COLUMNS - 70) < 14)
    restored, truth = (cube.read()[..., 15] for cube in (restore(grown.moldy, grown.mask).after, clean))
    weaves = [(image - ndimage.uniform_filter(image, 3))[grown.mask] for image in (restored, truth)]
    assert np.corrcoef(*weaves)[0, 1] > 0.9


def test_clean_paint_in_a_generous_mask_stays(clean, grown):
    generous = ndimage.binary_dilation(grown.mask, iterations=4)
    after, spare = restore(grown.moldy, generous).after, generous & ~grown.mask
    assert rmse(after, clean, spare) < 0.005
    assert np.mean(errors(after, clean, spare) == 0) > 0.4


def test_a_missed_rim_is_reported_and_not_learned_from(clean, result):
    grown = grow_mold(clean, "stain", shapes=np.hypot(ROWS % 40 - 20, COLUMNS % 40 - 20) < 9)
    tight = ndimage.binary_erosion(grown.mask, iterations=2)
    missed = restore(grown.moldy, tight)
    assert "beyond the mask" in " ".join(missed.notes)
    assert rmse(missed.after, clean, tight) < 0.1 * rmse(grown.moldy, clean, tight)
    assert "beyond the mask" not in " ".join(result.notes)


@pytest.mark.parametrize("radius", [0.5, 3, 45])
def test_a_single_spot_of_any_size(clean, radius):
    grown = grow_mold(clean, "stain", shapes=np.hypot(ROWS - 70, COLUMNS - 50) < radius, strength=1.5)
    after = restore(grown.moldy, grown.mask).after
    assert rmse(after, clean, grown.mask) < 0.4 * rmse(grown.moldy, clean, grown.mask)


def test_a_paint_found_only_under_the_mold_is_marked_unmatched(clean, grown):
    paint, strange = clean.read(), np.hypot(ROWS - 100, COLUMNS - 70) < 4
    paint[strange] = 0.45 + 0.35 * np.cos(clean.wavelengths / 35)
    shapes = grown.mask | ndimage.binary_dilation(strange, iterations=3)
    hidden = grow_mold(Cube.from_array(paint, clean.wavelengths), "stain", shapes=shapes)
    result = restore(hidden.moldy, hidden.mask)
    assert result.unmatched[strange].mean() > 0.9
    assert result.unmatched[~strange].mean() < 0.01
    assert rmse(result.after, hidden.clean, strange) < rmse(hidden.moldy, hidden.clean, strange)
    assert np.corrcoef(result.after.read()[strange].mean(axis=0), paint[strange][0])[0, 1] > 0.65
    assert "guessed" in result.notes[-1]
    assert 1 / 3 < result.uncertainty[strange].mean() / rmse(result.after, hidden.clean, strange) < 3


def test_the_same_input_gives_the_same_output(grown, result):
    again = restore(grown.moldy, grown.mask)
    assert np.array_equal(again.after.read_stored(), result.after.read_stored())
    assert np.array_equal(again.uncertainty, result.uncertainty)


def test_tiles_meet_without_seams(grown, result, monkeypatch):
    monkeypatch.setattr(Filler, "tile", 25)
    tiled = restore(grown.moldy, grown.mask)
    assert rmse(tiled.after, result.after, grown.mask) < 0.1 * rmse(result.after, grown.clean, grown.mask)


def test_the_scale_of_the_data_hardly_matters(grown, result):
    counts = Cube.from_array(grown.moldy.read() * 4095, grown.moldy.wavelengths)
    scaled = replace(restore(counts, grown.mask).after, white=4095)
    assert rmse(scaled, grown.clean, grown.mask) < 1.3 * rmse(result.after, grown.clean, grown.mask)


@pytest.mark.parametrize("bands", [7, 18])
def test_multispectral_scans(bands):
    clean = clean_sample(3, size=SIZE, bands=bands)
    grown = grow_mold(clean, "layer", seed=1, spot_px=12)
    assert rmse(restore(grown.moldy, grown.mask).after, clean, grown.mask) < 0.2 * rmse(grown.moldy, clean, grown.mask)


def test_bad_bands_and_no_data_are_never_evidence(grown):
    rng, nm = np.random.default_rng(0), grown.moldy.wavelengths
    good, holes = ~np.isin(np.arange(48), [0, 20, 40]), rng.random((SIZE, SIZE)) < 0.03
    outputs = []
    for junk, no_data in ((0, -1), (50, 77)):
        stored = grown.moldy.read()
        stored[..., ~good] = junk * rng.random((SIZE, SIZE, 3))
        stored[holes] = stored[..., 10] = stored[:, 30, 25:28] = no_data
        after = restore(Cube.from_array(stored, nm, good=good, no_data=no_data), grown.mask).after
        assert np.array_equal(after.read_stored()[..., ~good], stored[..., ~good])
        assert np.array_equal(np.isnan(after.read()), stored == no_data)
        outputs.append(after.read()[..., good])
    assert np.array_equal(*outputs, equal_nan=True)
    assert np.nanmean((outputs[0] - grown.clean.read()[..., good])[grown.mask] ** 2) < 0.012**2


def test_a_correction_renews_only_what_it_touches(grown):
    spots, _ = ndimage.label(grown.mask)
    forgotten = spots == np.argsort(np.bincount(spots.ravel()))[-3]
    first = restore(grown.moldy, grown.mask & ~forgotten)
    followed = run.follow_mask(first, grown.mask)
    assert followed.draft
    assert rmse(followed.after, grown.clean, forgotten) < 0.2 * rmse(grown.moldy, grown.clean, forgotten)
    far = ndimage.distance_transform_cdt(~forgotten) > 25
    assert (far & grown.mask).any()
    assert np.array_equal(followed.after.read_stored()[far], first.after.read_stored()[far])

    undone = run.follow_mask(followed, first.mask)
    assert np.array_equal(undone.after.read_stored()[forgotten], grown.moldy.read_stored()[forgotten])
    assert not undone.uncertainty[forgotten].any()


def test_the_evidence_is_clean_paint_like_the_truth(grown, result):
    misses = []
    for row, column in np.argwhere(grown.mask)[::200]:
        rows, columns, weights = result.filler.evidence(row, column, grown.mask)
        assert not grown.mask[rows, columns].any()
        assert weights.sum() == pytest.approx(1, abs=1e-4)
        misses.append(np.abs(weights @ grown.clean.pixels(rows, columns) - grown.clean.pixels([row], [column])).mean())
    assert np.mean(misses) < grown.clean.read()[grown.mask].std(axis=0).mean() / 4


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda stored, mask: stored.fill(0), "is black"),
        (lambda stored, mask: np.copyto(stored, np.nan, where=mask[..., None]), "no data under the mask"),
        (lambda stored, mask: np.copyto(stored, np.nan, where=~mask[..., None]), "Too little"),
    ],
)
def test_what_cannot_be_restored_is_explained(grown, spoil, words):
    stored = grown.moldy.read()
    spoil(stored, grown.mask)
    with pytest.raises(MoldRestoreError, match=words):
        restore(Cube.from_array(stored, grown.moldy.wavelengths), grown.mask)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(24))
def test_odd_scans_give_finite_results_of_a_sane_size(seed):
    rng = np.random.default_rng(seed)
    shape = [(40, 50), (1, 300), (200, 2), (12, 12)][seed % 4]
    nm = np.sort(np.r_[500, 900, rng.uniform(380, 2500, rng.choice([0, 1, 5, 60]))])
    paints = rng.random((3, len(nm))) * [[1], [0.5], [seed % 2]]
    stored = paints[rng.integers(1 + seed % 3, size=shape)] + rng.choice([0, 0.001, 0.2]) * rng.normal(
        size=(*shape, len(nm))
    )
    mask = rng.random(shape) < rng.choice([0.05, 0.3])
    stored[mask] = stored[mask] * rng.choice([0, 0.5, 1]) + rng.choice([0, 0.1, 2])
    try:
        result = restore(Cube.from_array(stored, nm), mask)
    except MoldRestoreError as error:
        assert re.search("no damage|is black|no data under", str(error))
        return
    assert np.abs(result.after.read()).max() < 2 * np.abs(stored).max()
    assert np.isfinite(result.uncertainty).all()


@pytest.mark.parametrize("seed", [0, 4])
def test_soft_bloom_among_black_mold_goes(seed):
    clean, (rows, columns) = clean_sample(3, size=160, bands=12), np.mgrid[:160, :160]
    grain = np.exp(0.45 * ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=rows.shape), 1.3))
    cones = np.clip(1 - np.hypot(rows % 40 - 20, columns % 40 - 20) / 13, 0, 1) * grain
    white = (cones > 0) & ((rows // 40 + columns // 40) % 3 == 0)
    veil, black = 0.6 * (cones * white)[..., None], 2 * (cones * ~white)[..., None]
    seen = (clean.read() * (1 - veil) + 0.9 * veil) * np.exp(-black * np.exp((400 - clean.wavelengths) / 300))
    moldy = Cube.from_array(seen, clean.wavelengths)
    assert rmse(restore(moldy, cones > 0).after, clean, white) < 0.3 * rmse(moldy, clean, white)
