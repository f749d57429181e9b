import numpy as np
import pytest

from napari_moldrestore.detection import frozen
from napari_moldrestore.detection.labels import ADDED, ERASED
from napari_moldrestore.detection.marking import Marking


def test_the_difference_is_the_smallest_window_across_strips(monkeypatch):
    monkeypatch.setattr(frozen, "STRIP_PIXELS", 60)
    one, other = np.zeros((2, 20, 30), np.uint8)
    other[3, 20] = other[11, 7] = 1
    assert frozen.difference(one, other) == np.s_[3:12, 7:21]
    assert frozen.difference(one, one.copy()) is None


def test_an_answer_goes_with_its_image():
    assert [frozen.marked(np.ones(count)) for count in range(20)] == list(range(20))


@pytest.mark.parametrize(("grow", "smallest"), [(0, 0), (2, 0), (-1, 0), (0, 6), (2, 5)])
def test_a_mask_that_is_renewed_in_parts_equals_one_that_is_made_whole(monkeypatch, grow, smallest):
    rng, marking = np.random.default_rng(0), Marking((90, 70))
    marking.adjust(grow=grow, smallest_spot=smallest)
    for turn in range(30):
        top, left = rng.integers(0, 66, 2)
        window = np.s_[top : top + rng.integers(1, 30), left : left + rng.integers(1, 30)]
        with monkeypatch.context() as patch:
            patch.setattr(frozen, "STRIP_PIXELS", 200)
            if turn % 3:
                prediction = marking.prediction.copy()
                prediction[window] = rng.integers(0, 220, prediction[window].shape)
                marking.set_prediction(prediction)
            else:
                marking.correct(window, rng.choice([ADDED, ERASED]))
        assert np.array_equal(marking.mask, Marking.from_state(*marking.state()).mask)
