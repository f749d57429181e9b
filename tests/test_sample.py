import numpy as np
import pytest

from napari_moldrestore import colour
from napari_moldrestore.errors import MoldRestoreError
from napari_moldrestore.painting.pigments import PIGMENTS, reflectance
from napari_moldrestore.sample import make_sample


def test_the_default_is_the_papers_size_with_mold_on_every_paint():
    sample = make_sample()
    assert sample.moldy.shape == sample.clean.shape == (400, 400, 370)
    assert "synthetic" in sample.moldy.name
    assert sample.mask.mean() == pytest.approx(0.12, abs=0.005)
    # Saved work names the sample by its seed alone, so it must not change.
    assert np.argwhere(sample.mask).mean(axis=0) == pytest.approx([240.19, 196.38], abs=0.05)
    assert sample.moldy.stored[sample.mask].mean() == pytest.approx(3851.7, abs=1)
    assert np.array_equal((sample.moldy.stored != sample.clean.stored).any(axis=2), sample.mask)
    assert colour.difference(sample.clean, sample.moldy)[sample.mask].mean() > 5
    hidden = colour.lab(sample.clean.pixels(*np.nonzero(sample.mask)), sample.clean)
    for name in ("silk", "ink", "lead white", "cinnabar", "azurite", "malachite"):
        paint = colour.lab(reflectance(name, sample.clean.wavelengths), sample.clean)
        assert np.count_nonzero(colour.ciede2000(hidden, paint) < 12) >= 5, name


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


@pytest.mark.parametrize("options", [{"size": 0}, {"size": 10**6}, {"bands": 1}, {"bands": 10**9}, {"seed": -1}])
def test_absurd_samples_are_refused(options):
    with pytest.raises(MoldRestoreError):
        make_sample(**options)
