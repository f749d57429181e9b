import threading

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from threadpoolctl import threadpool_info, threadpool_limits

from napari_moldrestore.tiling import grown, in_parallel, scattered, serial_blas, thinned, tiles, touched

SIDES = st.integers(1, 40)


@settings(deadline=None, database=None)
@given(st.tuples(SIDES, SIDES), SIDES, st.none() | SIDES)
def test_tiles_cover_each_pixel_once_and_are_nearly_equal(shape, rows, columns):
    windows, counts = tiles(shape, rows, columns), np.zeros(shape, int)
    for window in windows:
        counts[window] += 1
    sizes = np.array([counts[window].shape for window in windows])
    assert (counts == 1).all()
    assert (sizes <= (rows, columns or shape[1])).all()
    assert (np.ptp(sizes, axis=0) <= 1).all()


@pytest.mark.parametrize(
    ("window", "expected"), [(np.s_[4:6, 5:8], np.s_[1:9, 2:11]), (np.s_[0:2, 10:12], np.s_[0:5, 7:12])]
)
def test_a_grown_window_stays_in_the_picture_and_knows_its_core(window, expected):
    picture = np.arange(120).reshape(10, 12)
    around, inner = grown(window, 3, picture.shape)
    assert around == expected
    np.testing.assert_array_equal(picture[around][inner], picture[window])


def test_only_tiles_within_reach_of_the_mask_are_touched():
    mask = np.zeros((20, 20), bool)
    mask[2, 8] = True
    assert touched(mask, 1, 10) == [np.s_[0:10, 0:10]]
    assert touched(mask, 2, 10) == [np.s_[0:10, 0:10], np.s_[0:10, 10:20]]


@pytest.mark.parametrize(("shape", "expected"), [((10, 4), (10, 4)), ((11, 4), (6, 2)), ((4, 30, 99), (2, 10, 99))])
def test_thinning_keeps_as_much_as_fits(shape, expected):
    assert np.empty(shape)[thinned(shape, 10)].shape == expected


def test_a_scattered_sample_is_seeded_ordered_and_never_repeats_a_pixel():
    where = np.tri(20, 30, dtype=bool)
    rows, columns = scattered(where, 50, seed=1)
    assert len(rows) == 50
    assert where[rows, columns].all()
    assert (np.diff(rows * 30 + columns) > 0).all()
    np.testing.assert_array_equal(scattered(where, 50, seed=1), (rows, columns))
    assert not np.array_equal(scattered(where, 50, seed=2), (rows, columns))
    np.testing.assert_array_equal(scattered(where, 10_000), np.nonzero(where))


def test_parallel_results_keep_their_order_when_a_later_one_finishes_first():
    second_done = threading.Event()

    def work(number):
        if number == 0:
            assert second_done.wait(60)
        second_done.set()
        return number

    assert list(in_parallel(work, range(6), threads=2)) == list(range(6))


def test_parallel_work_runs_only_just_ahead_of_its_reader():
    started = []
    results = in_parallel(started.append, range(100), threads=2)
    next(results)
    results.close()
    assert sorted(started) == [0, 1, 2]


def test_an_error_on_a_thread_reaches_the_reader():
    with pytest.raises(ZeroDivisionError):
        list(in_parallel(lambda number: 1 / number, [2, 1, 0]))


def test_the_last_job_out_gives_numpy_its_threads_back():
    def threads():
        return [pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"]

    with threadpool_limits(2, "blas"):
        before = threads()
        if 2 not in before:
            pytest.skip("This numpy has no threads that can be limited.")
        first = serial_blas()
        first.__enter__()
        with serial_blas():
            first.__exit__(None, None, None)
            assert threads().count(1) > before.count(1)
        assert threads() == before
