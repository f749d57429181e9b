import json

import numpy as np
import pytest

from napari_moldrestore.detection import spots
from napari_moldrestore.detection.guidance import describe_mask, next_place, unsure_areas
from napari_moldrestore.detection.labels import ADDED, CLEAN, ERASED, MOLD
from napari_moldrestore.detection.marking import Marking
from napari_moldrestore.errors import MoldRestoreError

SIZE = (30, 40)


@pytest.fixture
def marking():
    """A sure spot of 36 pixels, and a doubtful one of 4."""
    prediction = np.zeros(SIZE, np.uint8)
    prediction[5:11, 5:11], prediction[20:22, 30:32] = 255, 100
    marking = Marking(SIZE)
    marking.set_prediction(prediction)
    return marking


def handwork(marking):
    return marking.scribbles.tobytes(), marking.corrections.tobytes(), marking.loaded.tobytes(), marking.settings


@pytest.mark.parametrize("seed", range(10))
def test_random_edits_undo_and_retraining_lose_nothing(seed):
    rng, marking = np.random.default_rng(seed), Marking(SIZE)
    history, at = [handwork(marking)], 0

    def somewhere():
        return spots.grow(rng.random(SIZE) < 0.004, 3)

    edits = [
        lambda: marking.scribble(somewhere(), rng.choice([MOLD, CLEAN])),
        lambda: marking.correct(somewhere(), rng.choice([ADDED, ERASED])),
        lambda: marking.rub_out(somewhere()),
        lambda: marking.remove_spot(*rng.integers(SIZE)),
        lambda: marking.adjust(sensitivity=int(rng.integers(1, 100))),
        lambda: marking.adjust(grow=int(rng.integers(-2, 3)), smallest_spot=int(rng.integers(30))),
        lambda: marking.load_mask(somewhere()),
    ]
    for action in rng.choice(["edit", "undo", "redo", "retrain"], 100, p=[0.5, 0.2, 0.1, 0.2]):
        if action == "edit":
            rng.choice(edits)()
            if handwork(marking) != history[at]:
                history, at = [*history[: at + 1], handwork(marking)], at + 1
        elif action == "retrain":
            marking.set_prediction(somewhere() * rng.integers(256))
        else:
            getattr(marking, action)()
            at = np.clip(at + (1 if action == "redo" else -1), 0, len(history) - 1)
        assert handwork(marking) == history[at]
        assert (marking.can_undo, marking.can_redo) == (at > 0, at < len(history) - 1)
        assert marking.mask[marking.corrections == ADDED].all()
        assert not marking.mask[marking.corrections == ERASED].any()
    images, values = marking.state()
    assert np.array_equal(Marking.from_state(images, json.loads(json.dumps(values))).mask, marking.mask)


@pytest.mark.parametrize(
    ("settings", "area"),
    [
        ({}, 36),
        ({"sensitivity": 70}, 40),
        ({"sensitivity": 70, "smallest_spot": 5}, 36),
        ({"grow": 1}, 64),
        ({"grow": -1}, 16),
        ({"use_prediction": False}, 0),
    ],
)
def test_settings_shape_the_mask(marking, settings, area):
    marking.adjust(**settings)
    assert marking.mask.sum() == area and not marking.outdated


def test_a_removed_spot_leaves_no_ring_when_the_mask_grows(marking):
    marking.remove_spot(7, 7)
    marking.adjust(sensitivity=99, grow=6)
    assert not marking.mask[:, :20].any() and marking.mask[20, 30]


def test_a_loaded_mask_is_exact_and_outlives_retraining(marking):
    marking.correct(np.s_[:3, :3], ERASED)
    marking.adjust(grow=2)
    before, loaded = marking.mask, np.eye(*SIZE, dtype=bool)
    marking.load_mask(loaded)
    marking.set_prediction(marking.prediction)
    assert np.array_equal(marking.mask, loaded)
    marking.scribble((6, 8), MOLD)
    assert np.array_equal(marking.mask, loaded | (marking.prediction > 127))
    marking.undo()
    marking.undo()
    assert np.array_equal(marking.mask, before)


def test_a_mark_overrules_only_a_correction_that_contradicts_it(marking):
    marking.correct((6, 6), ERASED)
    marking.correct((6, 7), ADDED)
    marking.scribble(np.s_[6, 6:8], MOLD)
    assert marking.corrections[6, 6:8].tolist() == [0, ADDED] and marking.outdated


@pytest.mark.parametrize(
    "fault",
    [
        lambda marking: marking.load_mask(np.ones((4, 4))),
        lambda marking: marking.load_scribbles(np.full(SIZE, 3)),
        lambda marking: marking.adjust(sensitivity=500),
    ],
)
def test_bad_input_changes_nothing(marking, fault):
    with pytest.raises(MoldRestoreError):
        fault(marking)
    assert marking.mask.sum() == 36 and not marking.can_undo


def test_guidance_counts_spots_and_points_at_doubt_that_no_hand_has_settled(marking):
    assert describe_mask(marking.mask) == "1 spot, 3.0% of the scan (36 pixels)"
    prediction = marking.prediction.copy()
    prediction[18:25, 4:11] = 100
    marking.set_prediction(prediction)
    assert next_place(unsure_areas(marking), []) == (21, 7)
    assert next_place(unsure_areas(marking), [(21, 7)]) is None
    marking.scribble(np.s_[21, 4:11], CLEAN)
    assert not unsure_areas(marking).any()


def test_protection_overrules_every_other_mark_until_it_is_rubbed_out():
    marking = Marking((10, 10))
    marking.scribble(np.s_[2, :], MOLD)
    marking.set_prediction(np.full((10, 10), 255))
    marking.protect(np.s_[:, :4])
    assert marking.outdated
    marking.correct(..., ADDED)
    marking.scribble(np.s_[5, :], MOLD)
    marking.load_mask(np.ones((10, 10)))
    assert not (marking.mask | marking.scribbles | marking.corrections)[:, :4].any() and marking.mask[:, 4:].all()
    marking.rub_out(np.s_[0, :])
    assert marking.mask[0].all()
    for _ in range(5):
        marking.undo()
    assert marking.scribbles[2].all() and marking.mask.all() and not marking.protected.any()


def test_the_search_area_limits_all_but_what_is_added_by_hand():
    marking = Marking((10, 10))
    marking.set_prediction(np.full((10, 10), 255))
    marking.correct((9, 9), ADDED)
    marking.adjust(grow=2)
    marking.search_within(np.s_[:5])
    marking.search_within(np.s_[:3])
    assert marking.mask.sum() == 31 and not marking.outdated
    marking.search_within(...)
    assert marking.mask.all()
