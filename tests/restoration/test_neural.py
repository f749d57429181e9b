"""The training process, and the autoencoder's choice of samples."""

import os
import re
import subprocess
import sys
import time

import numpy as np
import psutil
import pytest

from napari_moldrestore import Cube, MoldRestoreError, Progress, restore
from napari_moldrestore.errors import Cancelled
from napari_moldrestore.progress import SILENT
from napari_moldrestore.restoration import similar_samples
from napari_moldrestore.restoration.autoencoder import Settings, sampler_for
from napari_moldrestore.restoration.neural.task import Task
from napari_moldrestore.restoration.similar_samples import growing_window, separating_band
from napari_moldrestore.sample import make_sample

SCRIPT = """
import sys
import numpy as np
import napari_moldrestore as mr
from napari_moldrestore.sample import make_sample
sample = make_sample(size=32, bands=7)
result = mr.restore(sample.moldy, sample.mask, "autoencoder", steps=20, seed=3, loss="huber", layers="symmetric")
assert "tensorflow" not in sys.modules
np.save("after.npy", result.after.read())
"""


@pytest.fixture(scope="module")
def sample():
    return make_sample(size=32, bands=7)


def workers(parent=None):
    return [child for child in psutil.Process(parent).children() if "neural.worker" in " ".join(child.cmdline())]


def test_a_plain_script_gets_the_same_result_from_the_same_seed_whatever_the_users_keras_settings(sample, tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    (tmp_path / "keras.py").write_text("raise SystemExit('A file in the working folder was imported.')")
    (tmp_path / "keras.json").write_text('{"floatx": "float16", "image_data_format": "channels_first"}')
    users = os.environ | {"KERAS_HOME": str(tmp_path), "KERAS_BACKEND": "jax"}
    subprocess.run([sys.executable, "script.py"], cwd=tmp_path, env=users, check=True)
    again = restore(sample.moldy, sample.mask, "autoencoder", steps=20, seed=3, loss="huber", layers="symmetric")
    assert np.array_equal(np.load(tmp_path / "after.npy"), again.after.read())
    assert not np.array_equal(again.after.read(), sample.moldy.read()) and not workers()


def test_the_3d_cnn_can_restore_just_the_papers_three_bands_from_one_infrared_band(sample):
    result = restore(sample.moldy, sample.mask, "cnn3d", steps=5, bands="three")
    changed = (result.after.read() != sample.moldy.read()).any(axis=(0, 1))
    assert set(np.flatnonzero(changed)) == {sample.moldy.band_at(nm) for nm in (650.02, 539.59, 477.88)}
    clean = np.count_nonzero(~sample.mask)
    assert f"{clean // 2} clean pixels" in result.notes[0] and f"On {clean - clean // 2} other" in result.notes[1]
    # After so few steps it predicts little more than the mean, and errs by the paint's own spread.
    spread = np.sqrt(sample.moldy.read()[~sample.mask][:, changed].var(axis=0).mean())
    assert float(re.search(r"RMSE was (0\.\d+)", result.notes[1])[1]) == pytest.approx(spread, rel=0.2)


@pytest.mark.parametrize(("fault", "words"), [("cancel", "Cancelled"), ("kill", "stopped .perhaps for lack of memory")])
def test_cancel_ends_the_process_and_its_death_is_a_message(sample, fault, words, monkeypatch):
    def interfere(fraction, doing):
        if doing == "Starting TensorFlow":
            (worker,) = workers()
            progress.cancel() if fault == "cancel" else worker.kill()

    monkeypatch.setenv("PYTHONVERBOSE", "1")  # Fills the log at once, as TensorFlow does once it has loaded.
    progress = Progress(on_step=interfere)
    with pytest.raises(MoldRestoreError, match=words) as raised:
        restore(sample.moldy, sample.mask, "unet", progress=progress)
    assert isinstance(raised.value, Cancelled) == (fault == "cancel") and not workers()


def test_the_process_dies_with_its_parent():
    with subprocess.Popen([sys.executable, "-c", SCRIPT.replace("steps=20", "steps=200000")]) as parent:
        while not (found := workers(parent.pid)):
            assert parent.poll() is None
            time.sleep(0.05)
        parent.kill()
    with pytest.raises(psutil.NoSuchProcess):  # Or a zombie, where nothing adopts orphans.
        for _ in range(1200):
            if found[0].status() == psutil.STATUS_ZOMBIE:
                raise psutil.NoSuchProcess(found[0].pid)
            time.sleep(0.05)


def samples_for(values, mask, progress=SILENT, **settings):
    chosen = Settings(**settings)
    task = Task.of(Cube.from_array(values.astype("f4"), [500, 820, 860, 900, 940]), mask, chosen, 16)
    return sampler_for(task, chosen).around(np.s_[0:41, 0:41], mask, progress)


@pytest.fixture
def one_pixel():
    mask = np.zeros((41, 41), bool)
    mask[20, 20] = True
    return mask


def test_the_window_grows_from_five_until_it_holds_thirty_similar_pixels(one_pixel):
    assert np.bincount(growing_window(9)[:, 2]).tolist() == [0, 0, 25, 24, 32]
    values = 0.5 + np.random.default_rng(0).normal(0, 0.002, (41, 41, 5))
    values[20, 20] = 0.5
    assert samples_for(values, one_pixel).distances.max() <= np.hypot(3, 3)  # 5 x 5 has only 24 other pixels.

    values[:, :20] = values[:, 21:] = 0.2  # Only a thin line has the pixel's paint.
    values[:, 20] = 0.5
    found = samples_for(values + np.random.default_rng(1).normal(0, 0.002, values.shape) * (values < 0.3), one_pixel)
    assert sorted(found.distances[0]) == sorted([*range(1, 16)] * 2) and found.unlike.max() <= 1
    short = samples_for(values + np.random.default_rng(1).normal(0, 0.002, values.shape), one_pixel, largest_window=5)
    assert np.isinf(short.unlike).sum() == 6 and (short.unlike > 20).sum() == 26


@pytest.mark.parametrize("term", ["sam", "sid", "sid_sam", "variance", "best_band"])
def test_each_term_alone_keeps_out_a_nearer_paint(one_pixel, term):
    values = 0.5 + np.random.default_rng(0).normal(0, 0.002, (41, 41, 5))
    values[17:24, 17:24] += [0, 0.05, 0.1, 0.2, 0.3]
    values[20, 20] = 0.5
    none = dict.fromkeys(["sam", "sid", "sid_sam", "variance", "best_band"], False)
    assert samples_for(values, one_pixel, **none).distances.max() <= np.hypot(3, 3)
    assert samples_for(values, one_pixel, **none | {term: True}).distances.min() >= 4
    assert samples_for(values, one_pixel, **none, spatial=False).distances.mean() > 10


def test_the_search_goes_in_parts_that_change_nothing_but_let_cancel_act(monkeypatch):
    values, mask = np.random.default_rng(0).uniform(0.4, 0.6, (41, 41, 5)), np.eye(41, dtype=bool)
    whole, progress = samples_for(values, mask), Progress()
    monkeypatch.setattr(similar_samples, "MOST_COMPARISONS", 20_000)
    assert np.array_equal(samples_for(values, mask).distances, whole.distances)
    search = similar_samples._search
    monkeypatch.setattr(similar_samples, "_search", lambda *given: progress.cancel() or search(*given))
    with pytest.raises(Cancelled):
        samples_for(values, mask, progress)


def test_the_reference_band_is_the_one_that_separates_the_paints():
    random = np.random.default_rng(0)
    paint = random.integers(4, size=(400, 1)).astype("f4")
    infrared = random.normal(0, [5, 1, 0.1, 1], (400, 4)) + paint * [2, 0, 1, 1]
    assert separating_band(infrared, paint + random.normal(0, 0.01, (400, 2)).astype("f4")) == 2
