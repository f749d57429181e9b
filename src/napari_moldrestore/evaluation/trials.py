"""The runs that a comparison of methods can be made of."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from ..errors import MoldRestoreError
from ..restoration.registry import METHODS

PALETTE = (
    *("#999999", "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9"),
    *("#d55e00", "#b8a000", "#8c6bd6", "#a6761d", "#44aa99", "#aa4499"),
)
"""For methods and pigment classes. It builds on Okabe and Ito's, and shows on white and on dark grey."""


@dataclass(frozen=True)
class Trial:
    """One method with its settings, as a row of a comparison.

    Parameters
    ----------
    label : str
        The row's name.
    method : str
        As for `restore`.
    settings : mapping
        The method's settings, as `restore` takes them.
    whole_image : bool
        For the inverse transforms, their published form.

    Examples
    --------
    >>> import napari_moldrestore as mr
    >>> sample = mr.make_sample(size=64, bands=25)
    >>> trials = [mr.Trial(f"Reach {radius}", "telea", {"radius": radius}) for radius in (2, 6)]
    >>> [entry.label for entry in mr.compare(sample.moldy, sample.mask, trials).finished]
    ['Not restored', 'Reach 2', 'Reach 6']
    """

    label: str
    method: str
    settings: Mapping[str, Any] = field(default_factory=dict)
    whole_image: bool = False
    """The published form of an inverse transform. It changes clean paint too, so it is only ever compared."""


TRIALS = {name: Trial(method.title, name) for name, method in METHODS.items()} | {
    f"{name}-whole": Trial(f"{method.title}, whole image", name, whole_image=True)
    for name, method in METHODS.items()
    if method.decomposes
}
ABLATED = "ablations"
"""The name that stands for a trial of each of these."""
_TERMS = {"sam": "SAM", "sid": "SID", "sid_sam": "SID-SAM", "variance": "variance", "best_band": "the best band"}
ABLATIONS: dict[str, dict[str, Any]] = {
    **{f"Without {title}": {name: False} for name, title in _TERMS.items()},
    "Without any of the five": dict.fromkeys(_TERMS, False),
    "Without spatial selection": {"spatial": False},
    "Without adapting to each pixel": {"local": False},
    "MAE loss": {"loss": "mae"},
    "Huber loss": {"loss": "huber"},
    **{
        layers.capitalize(): {"layers": layers}
        for layers in ("short encoder", "short decoder", "both short", "symmetric", "deep symmetric")
    },
}


def trials_named(names: Iterable[str | Trial], settings: Mapping[str, Mapping[str, Any]] = {}) -> list[Trial]:
    """`settings` holds those of each method, by its name. A trial's own come first."""
    trials = []
    for name in names:
        if isinstance(name, Trial):
            trials.append(name)
        elif name == ABLATED:
            trials += [Trial(label, "autoencoder", changed) for label, changed in ABLATIONS.items()]
        elif name in TRIALS:
            trials.append(TRIALS[name])
        else:
            raise MoldRestoreError(f"There is no method '{name}'. Choose from: {', '.join([*TRIALS, ABLATED])}.")
    return [replace(trial, settings={**settings.get(trial.method, {}), **trial.settings}) for trial in trials]


def colour_of(number: int) -> str:
    return PALETTE[number % len(PALETTE)]
