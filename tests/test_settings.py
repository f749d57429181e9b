from dataclasses import dataclass, fields
from typing import Literal

import pytest

from napari_moldrestore import MoldRestoreError
from napari_moldrestore.detection.marking import MaskSettings
from napari_moldrestore.evaluation.simulate import MoldSettings
from napari_moldrestore.restoration.registry import METHODS
from napari_moldrestore.settings import make_settings, setting


@dataclass(frozen=True)
class Settings:
    count: int = setting(3, "Count", "How many", low=1, high=9)
    width_nm: float = setting(2.5, "Width (nm)", "How wide", low=0, high=10)
    shape: Literal["round", "square"] = setting("round", "Shape", "Of what shape")
    soft: bool = setting(True, "Soft", "Whether it is soft")


def test_what_is_not_given_keeps_its_default():
    assert make_settings(Settings, {}) == Settings(3, 2.5, "round", True)
    assert make_settings(Settings, {"count": 9}) == Settings(9, 2.5, "round", True)


def test_the_command_lines_text_becomes_the_stated_types():
    made = make_settings(Settings, {"count": "1", "width_nm": "4", "shape": "square", "soft": "false"})
    assert repr(made) == repr(Settings(1, 4.0, "square", False))


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"size": 1}, "no setting 'size'. Choose from: count, width_nm, shape, soft"),
        ({"count": 0}, "'count' must lie between 1 and 9, not 0"),
        ({"count": 10}, "'count' must lie between 1 and 9, not 10"),
        ({"width_nm": -0.5}, "'width_nm' must lie between 0 and 10"),
        ({"width_nm": "nan"}, "'width_nm' must lie between 0 and 10"),
        ({"count": 2.5}, "'count' cannot be 2.5"),
        ({"count": None}, "'count' cannot be None"),
        ({"shape": "oval"}, "'shape' cannot be oval.*'round' or 'square'"),
    ],
)
def test_a_bad_setting_is_named_with_what_is_allowed(values, message):
    with pytest.raises(MoldRestoreError, match=message):
        make_settings(Settings, values)


@pytest.mark.parametrize("name", [*METHODS, "mask", "mold"])
def test_every_real_setting_has_its_words_and_a_default_that_passes_the_check(name):
    kind = {"mask": MaskSettings, "mold": MoldSettings}.get(name) or METHODS[name].module.Settings
    assert all(item.metadata["label"] and item.metadata["help"] for item in fields(kind))
    assert make_settings(kind, {item.name: item.default for item in fields(kind)}) == kind()
