import json
from dataclasses import replace

import numpy as np
import pytest

from napari_moldrestore import grow_mold, restore, save_restoration
from napari_moldrestore.colour import difference
from napari_moldrestore.evaluation.self_check import COMPARED, OWN, SelfCheck, check_on_painting
from napari_moldrestore.progress import SILENT
from napari_moldrestore.project.export.report import checked
from napari_moldrestore.sample import clean_sample


@pytest.fixture(scope="module")
def clean():
    return clean_sample(size=120, bands=40)


@pytest.mark.parametrize(
    ("kind", "method", "named"),
    [("layer", "see-through", OWN), ("mixed", "see-through", OWN), ("layer", "telea", COMPARED)],
)
def test_the_check_foretells_the_real_error(clean, kind, method, named):
    grown = grow_mold(clean, kind, seed=17)
    result = restore(grown.moldy, grown.mask, method)
    check = check_on_painting(result)
    for claimed, cube in ((check.ciede2000, result.after), (check.untouched_ciede2000, grown.moldy)):
        assert 1 / 1.5 < (claimed + 0.5) / (difference(clean, cube)[grown.mask].mean() + 0.5) < 1.5
    assert check.method == named
    assert f"{check.ciede2000:.1f} ΔE" in check.sentence


def test_one_large_spot_is_checked_by_the_command(clean, moldrestore, tmp_path):
    grown = grow_mold(clean, "stain", shapes=np.hypot(*np.indices(clean.size) - 60) < 40)
    result = restore(grown.moldy, grown.mask)
    save_restoration(result, tmp_path / "out.hdr")
    said = json.loads(moldrestore("check", tmp_path / "out.recipe.json", "--json").stdout)
    assert said["ciede2000"] == pytest.approx(check_on_painting(result).ciede2000)
    assert said["method"] == OWN


def test_an_earlier_versions_check_and_map_are_not_trusted(clean):
    grown = grow_mold(clean, "layer", seed=17)
    earlier = replace(restore(grown.moldy, grown.mask), after=grown.moldy, kinds=None)
    stored = SelfCheck(0.001, 0.1, 0.1, 10, 400)
    assert "earlier version" in stored.caveat
    assert checked(earlier, stored, SILENT).ciede2000 > 5
