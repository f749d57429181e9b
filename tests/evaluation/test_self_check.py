import numpy as np
import pytest

from napari_moldrestore import MoldRestoreError, grow_mold, restore
from napari_moldrestore.evaluation.self_check import check_on_painting
from napari_moldrestore.sample import clean_sample


@pytest.fixture(scope="module")
def sample():
    return grow_mold(clean_sample(size=120, bands=40), "layer", seed=17)


def test_the_check_foretells_the_real_error_and_tells_methods_apart(sample):
    checks = {}
    for method in ("see-through", "telea"):
        result = restore(sample.moldy, sample.mask, method)
        checks[method] = check = check_on_painting(result)
        misses = (result.after.read() - sample.clean.read())[sample.mask][:, sample.clean.wavelengths < 810]
        assert 1 / 3 < check.rmse / np.sqrt(np.mean(misses**2)) < 3
        assert f"{check.rmse:.3f}" in check.sentence
        assert f"{check.pixels:,} clean pixels" in check.sentence
    assert checks["see-through"].ciede2000 < checks["telea"].ciede2000 / 2
    assert checks["see-through"].rmse < checks["see-through"].untouched_rmse / 5


def test_a_speck_is_too_little_to_check(sample):
    speck = np.zeros_like(sample.mask)
    speck[tuple(np.argwhere(sample.density > 0.5)[0])] = True
    with pytest.raises(MoldRestoreError, match="too little mold"):
        check_on_painting(restore(sample.moldy, speck))
