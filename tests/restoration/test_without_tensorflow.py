import sys
from dataclasses import replace

import pytest

import napari_moldrestore as mr
from napari_moldrestore.commands.restore import methods
from napari_moldrestore.project.export import recipe
from napari_moldrestore.restoration.registry import METHODS

WHY = "are off, because TensorFlow is not installed"


@pytest.fixture
def sample(monkeypatch):
    monkeypatch.setitem(sys.modules, "tensorflow", None)
    return mr.make_sample(size=48, bands=25)


@pytest.mark.parametrize("name", [name for name, method in METHODS.items() if method.is_network])
def test_a_network_says_why_it_is_off(sample, name):
    with pytest.raises(mr.MoldRestoreError, match=WHY):
        mr.restore(sample.moldy, sample.mask, name)


def test_the_list_of_methods_says_so_too(sample, capsys):
    methods()
    assert WHY in capsys.readouterr().out


def test_a_networks_result_from_another_computer_can_be_filed(sample, monkeypatch, tmp_path):
    monkeypatch.setattr(recipe, "NETWORK_LIBRARIES", ("a-library-that-is-not-installed",))
    result = mr.restore(sample.moldy, sample.mask, "telea")
    result = replace(result, method="unet", settings=METHODS["unet"].module.Settings())
    assert mr.save_restoration(result, tmp_path / "out.hdr").method == "unet"
