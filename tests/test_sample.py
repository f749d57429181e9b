import numpy as np
import pytest

from napari_moldrestore import colour, detect
from napari_moldrestore.detection.labels import MOLD
from napari_moldrestore.errors import MoldRestoreError
from napari_moldrestore.evaluation.detection import VISIBLE_DENSITY, imitate_marks, mask_overlap
from napari_moldrestore.sample import arguments_of, make_sample
from napari_moldrestore.sample.pigments import PIGMENTS, reflectance


def test_the_default_is_the_papers_size_with_mold_on_every_paint():
    sample = make_sample()
    assert sample.moldy.shape == sample.clean.shape == (400, 400, 370)
    assert "synthetic" in sample.moldy.name
    assert sample.mask.mean() == pytest.approx(0.12, abs=0.005)
    assert sample.kind_names == ("layer", "black", "bloom") and np.bincount(sample.kinds.ravel()).min() > 3000
    assert np.array_equal((sample.moldy.stored != sample.clean.stored).any(axis=2), sample.mask)
    assert colour.difference(sample.clean, sample.moldy)[sample.mask].mean() > 5
    hidden = colour.lab(sample.clean.pixels(*np.nonzero(sample.mask)), sample.clean)
    for name in ("silk", "ink", "lead white", "cinnabar", "azurite", "malachite"):
        paint = colour.lab(reflectance(name, sample.clean.wavelengths), sample.clean)
        assert np.count_nonzero(colour.ciede2000(hidden, paint) < 12) >= 5, name


@pytest.mark.parametrize(
    ("recorded", "centre", "mean"), [({}, [240.19, 196.38], 3819.09), ({"edition": 2}, [181.2, 203.87], 4108.73)]
)
def test_no_edition_ever_changes_since_saved_work_holds_only_its_options(recorded, centre, mean):
    options = {"seed": 0, "size": 400, "bands": 12, **recorded}
    sample = make_sample(**arguments_of(options))
    assert sample.moldy.source.options == options
    assert np.argwhere(sample.mask).mean(axis=0) == pytest.approx(centre, abs=0.01)
    assert sample.moldy.stored[sample.mask].mean() == pytest.approx(mean, abs=0.02)


def test_a_few_marks_find_each_of_its_kinds():
    sample = make_sample(bands=60)
    marks = imitate_marks(sample)
    assert set(sample.kinds[marks == MOLD]) == {1, 2, 3}
    mask = detect(sample.moldy, marks)
    assert mask_overlap(sample, mask) > 0.85
    assert all(mask[(sample.kinds == kind) & (sample.density > VISIBLE_DENSITY)].mean() > 0.7 for kind in (1, 2, 3))


def test_its_source_makes_it_again_and_another_seed_does_not():
    sample = make_sample(3, size=24, bands=7)
    assert np.array_equal(make_sample(**sample.moldy.source.options).moldy.stored, sample.moldy.stored)
    assert not np.array_equal(make_sample(4, size=24, bands=7).mask, sample.mask)


def test_pigments_have_their_known_features():
    nm = np.arange(400.0, 1001)
    curves = {name: reflectance(name, nm) for name in PIGMENTS}
    assert all(curve.min() > 0 and curve.max() < 1 for curve in curves.values())
    assert 590 < nm[np.diff(curves["cinnabar"]).argmax()] < 610
    assert 440 < nm[curves["azurite"][:300].argmax()] < 480
    assert 510 < nm[curves["malachite"].argmax()] < 550
    assert curves["indigo"][450] > 10 * curves["ink"][450]


@pytest.mark.parametrize(
    "options", [{"size": 0}, {"size": 10**6}, {"bands": 1}, {"bands": 10**9}, {"seed": -1}, {"edition": 3}]
)
def test_absurd_samples_are_refused(options):
    with pytest.raises(MoldRestoreError):
        make_sample(**options)
