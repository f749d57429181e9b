import re
from typing import get_args, get_type_hints

import numpy as np
import pytest

from napari_moldrestore.commands.simulate import KINDS_HELP
from napari_moldrestore.cube import Cube
from napari_moldrestore.errors import Cancelled, MoldRestoreError
from napari_moldrestore.evaluation.damage import colonies
from napari_moldrestore.evaluation.damage.kinds import KINDS
from napari_moldrestore.evaluation.damage.substances import COLOURS, TYPICAL, kubelka_munk
from napari_moldrestore.evaluation.simulate import MoldSettings, grow_mold
from napari_moldrestore.progress import Progress
from napari_moldrestore.sample import clean_sample

NM = np.linspace(400, 1000, 13)
PAINT = np.where(np.arange(60) % 2, 0.8, 0.3)[:, None] * np.ones((50, 60, len(NM)), np.float32)
STRIPES = Cube.from_array(PAINT, NM)


def test_the_settings_offer_every_kind_and_colour():
    hints = get_type_hints(MoldSettings)
    assert (get_args(hints["kind"]), get_args(hints["colour"])) == (tuple(KINDS), (TYPICAL, *COLOURS))
    assert re.findall(r"\w+", KINDS_HELP.replace(" or ", " ")) == list(KINDS)


def test_a_seed_grows_the_film_that_it_always_has():
    clean = clean_sample(size=32, bands=9)
    means = {"stain": 3919.659, "layer": 3887.291, "crust": 3596.227, "opaque": 3366.952, "melanin": 3762.576}
    for kind, mean in means.items():
        grown = grow_mold(clean, kind, seed=4, coverage=0.3)
        assert grown.moldy.read_stored()[grown.mask].mean() == pytest.approx(mean, abs=0.01)


def test_the_layer_has_the_textbook_limits():
    paint, one = np.array([0.1, 0.9]), np.ones(2)
    assert kubelka_munk(paint, 0 * one, 0 * one)[0] == pytest.approx(paint)
    assert kubelka_munk(paint, 0.5 * one, 0 * one)[0] == pytest.approx(paint * np.exp(-1))
    assert kubelka_munk(0 * paint, 0 * one, 3 * one)[0] == pytest.approx(3 / 4)
    assert kubelka_munk(paint, 25 * one, 100 * one)[0] == pytest.approx(0.5)  # K/S = (1 - R)² / 2R


@pytest.mark.parametrize(
    ("kind", "least", "most"),
    [("stain", 0.25, 0.7), ("layer", 0.1, 0.5), ("crust", 0, 0.05), ("opaque", 0, 1e-4), ("melanin", 0.1, 0.6)],
)
def test_each_kind_hides_its_share_of_the_paint(kind, least, most):
    shapes = np.zeros(STRIPES.size, bool)
    shapes[5:45, 10:50] = True
    grown = grow_mold(STRIPES, kind, shapes=shapes)
    assert np.array_equal(grown.mask, shapes)
    moldy = grown.moldy.read()
    assert np.array_equal(moldy[~shapes], STRIPES.read()[~shapes])
    inverse = grow_mold(Cube.from_array(1.1 - PAINT, NM), kind, shapes=shapes).moldy.read()
    assert least <= np.abs(moldy - inverse)[20:30, 25:35, 3].mean() / 0.5 <= most
    assert (np.abs(moldy - PAINT)[..., NM >= 810].max() > 0.05) == (kind == "melanin")


@pytest.mark.parametrize("coverage", [0.01, 0.12, 0.4, 0.9])
def test_coverage_is_a_share_of_the_part_that_is_allowed(coverage):
    avoid = np.zeros(STRIPES.size, bool)
    avoid[:10] = True
    grown = grow_mold(STRIPES, coverage=coverage, avoid=avoid, seed=5)
    assert grown.mask[10:].mean() == pytest.approx(coverage, abs=0.005)
    assert not grown.mask[:10].any()
    assert np.array_equal(grown.density > 0, grown.mask) and grown.density.max() <= 1


def test_cancel_acts_before_the_colonies_are_placed(monkeypatch):
    monkeypatch.setattr(colonies, "_colony", lambda *_: pytest.fail("It went on growing."))
    progress = Progress(on_step=lambda *_: progress.cancel())
    with pytest.raises(Cancelled):
        grow_mold(STRIPES, progress=progress)


def test_colours_differ_and_a_seed_repeats():
    means = [grow_mold(STRIPES, colour=name).moldy.read().mean(axis=(0, 1)) for name in (*COLOURS, "brown")]
    assert len(np.unique(np.round(means, 3), axis=0)) == len(COLOURS)


def test_counts_in_descending_order_get_the_same_mold_and_no_data_stays():
    counts = np.rint(PAINT * 40000).astype(np.uint16)[..., ::-1]
    counts[:, 7] = 9
    grown = grow_mold(Cube.from_array(counts, NM[::-1], no_data=9), coverage=0.5)
    expected = grow_mold(STRIPES, coverage=0.5).moldy.read()
    expected[:, 7] = np.nan
    assert grown.moldy.read_stored().dtype == np.uint16
    assert grown.moldy.read() / 40000 == pytest.approx(expected, abs=1e-4, nan_ok=True)


def test_opaque_mold_is_as_noisy_as_the_scan():
    nm = np.linspace(400, 1000, 200)
    scan = Cube.from_array(np.random.default_rng(0).normal(0.6, 0.01, (30, 30, 200)), nm)
    grown = grow_mold(scan, "opaque", coverage=0.5)
    assert np.diff(grown.moldy.read()[grown.mask][:, :50]).std() / np.sqrt(2) == pytest.approx(0.01, rel=0.15)


@pytest.mark.parametrize(
    "options",
    [{"kind": "fuzz"}, {"coverage": 2}, {"shapes": np.ones((3, 3))}, {"shapes": np.zeros(STRIPES.size)}],
)
def test_refusals(options):
    with pytest.raises(MoldRestoreError):
        grow_mold(STRIPES, **options)
