import numpy as np
import pytest
from PIL import Image
from scipy import ndimage, stats
from sklearn.ensemble import RandomForestClassifier

from napari_moldrestore import Cube, MoldRestoreError, Progress, detect, grow_mold, read_mask, write_envi
from napari_moldrestore.detection import run
from napari_moldrestore.detection.lattice import SIDE, Lattice
from napari_moldrestore.detection.registry import DETECTORS
from napari_moldrestore.errors import Cancelled
from napari_moldrestore.evaluation.detection import imitate_marks, mask_overlap
from napari_moldrestore.model import mixture
from napari_moldrestore.sample import clean_sample

METHODS = tuple(DETECTORS)


@pytest.fixture(scope="module")
def painting():
    return clean_sample(3, size=160, bands=30)


@pytest.fixture(scope="module")
def grown(painting):
    return grow_mold(painting, "layer", seed=3, spot_px=16)


@pytest.fixture(scope="module")
def marks(grown):
    return imitate_marks(grown)


@pytest.mark.parametrize(("kind", "colour"), [("stain", "olive"), ("crust", "white"), ("opaque", "black")])
def test_mold_is_found_on_paints_that_nobody_marked(painting, kind, colour):
    grown = grow_mold(painting, kind, colour=colour, seed=1, spot_px=16)
    mask = detect(grown.moldy, imitate_marks(grown))
    assert mask_overlap(grown, mask) > 0.9
    dark = painting.read(bands=slice(0, 12)).mean(2) < 0.12
    unharmed = dark & ~ndimage.binary_dilation(grown.mask, iterations=3)
    assert unharmed.sum() > 200 and mask[unharmed].mean() < 0.03


def test_the_forest_is_the_published_one(grown, marks):
    spectra, square = grown.moldy.read(), np.ones((3, 3))
    trees = RandomForestClassifier(random_state=0).fit(spectra[marks > 0], marks[marks > 0])
    plain = trees.predict(spectra.reshape(-1, 30)).reshape(marks.shape) == 1
    plain = ndimage.binary_dilation(ndimage.binary_opening(plain, square), square)
    assert np.array_equal(detect(grown.moldy, marks, "forest")[3:-3, 3:-3], plain[3:-3, 3:-3])


@pytest.mark.parametrize("method", METHODS)
def test_tiles_leave_no_seams_and_the_visible_area_comes_first(grown, marks, method, monkeypatch):
    detector = run.Detector(grown.moldy)
    whole = detector.predict(marks, method)
    monkeypatch.setattr(run, "TILE", (54, 80))
    earlier, visible = np.full_like(whole, 7), np.s_[120:150, 100:140]
    (first, done), *_, (last, finally_done) = detector.predict_live(marks, method, earlier, visible)
    assert np.array_equal(first[visible], last[visible]) and (first[:100] == 7).all() and not done
    assert np.mean(last != whole) < 1e-3 and finally_done  # Matrix products round by their size.


@pytest.mark.parametrize("method", METHODS)
def test_bad_bands_and_no_data_are_never_evidence(grown, marks, method):
    spectra, good, masks = grown.moldy.read(), np.arange(30) != 4, []
    spectra[:, :, 9], spectra[40:50, :] = np.nan, np.nan
    spectra[np.random.default_rng(0).random(spectra.shape) < 0.001] = np.nan
    for junk in (0.0, 50.0 * marks):
        spectra[:, :, 4] = junk
        masks.append(detect(Cube.from_array(spectra, grown.moldy.wavelengths, good=good), marks, method))
    assert np.array_equal(*masks) and not masks[0][40:50].any()
    assert masks[0][50:][grown.density[50:] > 0.6].mean() > 0.7


def test_seven_bands_of_raw_counts_will_do(grown, marks):
    counts = (grown.moldy.read(bands=slice(2, 30, 4)) * np.linspace(9000, 30000, 7)).clip(0).astype(np.uint16)
    assert mask_overlap(grown, detect(Cube.from_array(counts, grown.moldy.wavelengths[2::4]), marks)) > 0.85


@pytest.mark.parametrize("shape", [(1, 90, 5), (12, 12, 2), (40, 30, 25)])
def test_odd_scans_without_noise_get_a_mask_that_heeds_the_marks(shape):
    spectra, marks = np.full(shape, 0.5, np.float32), np.zeros(shape[:2], np.uint8)
    spectra[:5, :5, :2], marks[0, 2], marks[-1, -1] = 0.1, 1, 2
    mask = detect(Cube.from_array(spectra, np.linspace(400, 700, shape[2])), marks)
    assert mask[:4, :4].all() and not mask[:, 9:].any()


def test_faults_are_named(grown, marks):
    holed = np.where(marks[..., None] == 1, np.nan, grown.moldy.read())
    holed = Cube.from_array(holed, grown.moldy.wavelengths)
    for cube, scribbles, method, fault in [
        (grown.moldy, marks == 1, "forest", "needs clean paint"),
        (grown.moldy, marks & 2, "forest", "No damage"),
        (grown.moldy, marks[1:], "adaptive", "159 x 160"),
        (grown.moldy, marks, "magic", "'adaptive' or 'forest'"),
        *((holed, marks, method, "no data under") for method in METHODS),
    ]:
        with pytest.raises(MoldRestoreError, match=fault):
            detect(cube, scribbles, method)


def test_cancel_stops_it(grown, marks):
    progress = Progress(lambda fraction, doing: doing == "Learning the damage" and progress.cancel())
    with pytest.raises(Cancelled):
        detect(grown.moldy, marks, progress=progress)


def test_a_mixture_gives_the_gaussian_density():
    points = np.random.default_rng(0).normal(size=(500, 3)) @ [[1, 0.5, 0], [0, 1, 0.3], [0, 0, 2]] + 1
    terms = mixture.quadratic_terms(points)
    fitted = mixture.fit_mixture(terms, np.ones((1, 500), np.float32), np.zeros((3, 3)))
    expected = stats.multivariate_normal(points.mean(0), np.cov(points.T, bias=True)).logpdf(points)
    assert mixture.log_density(fitted, terms) - 1.5 * np.log(2 * np.pi) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("size", [(400, 400), (2000, 2000), (900, 9000)])
def test_the_lattice_stays_small_and_its_distances_true(size):
    lattice = Lattice(size)
    assert 0.5 < len(lattice.rows) / SIDE**2 < 1.5 and lattice.rows.max() > 0.98 * size[0]
    near = lattice.grow(np.arange(len(lattice.rows)) == 5, 4)
    assert np.array_equal(near, (lattice.rows <= 4) & (abs(lattice.columns - lattice.columns[5]) <= 4))


def test_the_command(moldrestore, grown, marks, tmp_path):
    scan, scribbles, found = write_envi(tmp_path / "scan.hdr", grown.moldy), tmp_path / "m.png", tmp_path / "found.png"
    Image.fromarray(marks).save(scribbles)
    done = moldrestore("detect", scan, "--scribbles", scribbles, "-o", found, "--set", "grow=1")
    assert np.array_equal(read_mask(found, marks.shape), detect(grown.moldy, marks, grow=1))
    assert "spots" in done.stdout
    assert "would be lost" in moldrestore("detect", scan, "--scribbles", scribbles, "-o", scribbles, ok=False).stderr


@pytest.mark.parametrize("seed", [2, 4])
def test_dabs_on_a_busy_drawing_do_not_bring_its_lines_into_the_mask(seed):
    rng, (rows, columns) = np.random.default_rng(seed), np.mgrid[:200, :200]
    paint, lines = rng.uniform(0.2, 0.7, (10, 10, 3))[rows // 20, columns // 20], (rows % 20 < 2) | (columns % 20 < 2)
    paint[lines] = 0.12
    drawing = Cube.from_array(paint * rng.normal(1, 0.01, paint.shape), (465, 550, 610))
    grown = grow_mold(drawing, "stain", colour="black", seed=seed, coverage=0.06, spot_px=12)
    mask = detect(grown.moldy, imitate_marks(grown))
    assert mask[grown.density > 0.3].mean() > 0.95
    assert mask[lines & ~ndimage.binary_dilation(grown.mask, iterations=5)].mean() < 0.004
