import numpy as np
import pytest

from napari_moldrestore import MoldRestoreError, Trial, compare, grow_mold
from napari_moldrestore.evaluation.comparison import run as comparisons
from napari_moldrestore.evaluation.trials import trials_named
from napari_moldrestore.restoration import autoencoder, criminisi
from napari_moldrestore.sample import make_sample
from napari_moldrestore.settings import make_settings


@pytest.fixture(scope="module")
def sample():
    return make_sample(size=48, bands=20)


def test_a_failure_of_any_kind_loses_no_other_row(sample, monkeypatch):
    monkeypatch.setattr(criminisi, "fit", lambda *arguments: 1 / 0)
    methods = ["criminisi", Trial("Wide", "telea", {"radius": 99}), "inverse-pca", "inverse-pca-whole"]
    found = compare(sample.moldy, sample.mask, methods, truth=sample.clean)
    untouched, crashed, refused, masked, whole = found.entries
    assert "ZeroDivisionError" in crashed.error and "radius" in refused.error and len(found.failures) == 2
    assert masked.truth.overall["RMSE"] < untouched.truth.overall["RMSE"]
    assert whole.restoration is None and whole.notes[0] == masked.notes[0] and "the clean paint" in whole.notes[1]
    assert found.spots[:, 2].sum() == sample.mask.sum() and len(found.spots) == len(masked.truth.per_spot["SAM"])


def test_real_mold_is_hidden_from_the_methods_but_not_measured(sample):
    grown = grow_mold(sample.moldy, avoid=sample.mask, seed=5)
    found = compare(grown.moldy, grown.mask, ["telea"], truth=sample.moldy, avoid=255 * sample.mask)
    assert np.array_equal(found.entries[1].restoration.mask, grown.mask | sample.mask)
    assert found.spots[:, 2].sum() == grown.mask.sum()


def test_each_ablation_is_a_different_valid_setting():
    trials = trials_named(["autoencoder", "ablations"], {"autoencoder": {"steps": 5, "sam": True}})
    assert len({make_settings(autoencoder.Settings, trial.settings) for trial in trials}) == len(trials) == 16
    assert all(trial.settings["steps"] == 5 for trial in trials)


def test_bad_requests_are_refused_before_any_method_runs(sample, monkeypatch):
    with pytest.raises(MoldRestoreError, match="no method 'magic'"):
        compare(sample.moldy, sample.mask, ["telea", "magic"])
    monkeypatch.setattr(comparisons, "MOST_SPOTS", 1)
    with pytest.raises(MoldRestoreError, match="detail"):
        compare(sample.moldy, sample.mask)
