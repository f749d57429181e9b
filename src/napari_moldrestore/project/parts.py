"""What each part of a `Work` may hold: nothing that could not be saved, and opened again."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from ..cube import Cube, of_size
from ..detection.marking import Marking
from ..errors import MoldRestoreError
from ..restoration.by_hand.applying import checked_retouches
from ..restoration.method import CommonSettings
from ..restoration.registry import method_named
from ..restoration.result import Restoration
from ..settings import make_settings
from ..spectra.regions import Region
from .later import Later
from .provenance import Provenance
from .record import Record
from .storage.documents import validated

Size = tuple[int, int]


@dataclass(frozen=True, eq=False)
class Pigments:
    """The pigment classes that the user painted."""

    labels: np.ndarray
    """(rows, columns) uint8: 0 for none, 1 for the first name, and so on."""
    names: tuple[str, ...] = ()


class NoSuchPart(MoldRestoreError, AttributeError):
    """A misspelt name would otherwise be accepted, have no effect, and not be saved."""


def checked(name: str, value: Any, size: Size | None) -> Any:
    """The value as work on a scan of this size keeps it. The size is None until the work has a scan."""
    if name not in _CHECKS:
        raise NoSuchPart(f"Work has no '{name}' to set. Choose from: {', '.join(_CHECKS)}.")
    if value is None and name in _OPTIONAL:
        return None
    try:
        return _CHECKS[name](value, size)
    except (TypeError, ValueError) as error:
        raise MoldRestoreError(f"The work's '{name}' cannot be that: {error}.") from None


def _a[T](kind: type[T], value: object) -> T:
    if not isinstance(value, kind):
        raise TypeError(f"{kind.__name__} is needed, and not {type(value).__name__}")
    return value


def _of_this_scan[T](value: T, found: tuple[int, ...], size: Size | None) -> T:
    if size not in (None, found):
        raise MoldRestoreError("The marks were made for a scan of another size. Open this one as a new scan.")
    return value


def _plain[T](kind: type[T], value: Any) -> T:
    """A dataclass whose fields are of their stated types, and so no longer numpy's."""
    return validated(kind, asdict(_a(kind, value)))  # type: ignore[call-overload]


def _settings(values: Any, size: Size) -> dict[str, dict[str, Any]]:
    found = {}
    for method, chosen in _a(Mapping, values).items():  # type: ignore[type-abstract]
        settings = make_settings(method_named(method).module.Settings, dict(chosen))
        found[method] = {name: getattr(settings, name) for name in chosen}
    return found


def _regions(values: Iterable[Any], size: Size) -> tuple[Region, ...]:
    """Regions that need no change stay the same objects, by which the chart knows them."""
    pairs = [(region, _plain(Region, region)) for region in values]
    return tuple(region if repr(region) == repr(plain) else plain for region, plain in pairs)


def _labels(values: Any, size: Size, what: str) -> np.ndarray:
    labels = of_size(values, size, what)
    if labels.dtype != np.uint8 and not (labels.dtype.kind in "biuf" and np.isin(labels, np.arange(256)).all()):
        raise ValueError("whole numbers from 0 to 255 are needed")
    return labels.astype(np.uint8, copy=False)


def _pigments(value: Any, size: Size) -> Pigments:
    labels = _labels(_a(Pigments, value).labels, size, "map of pigments")
    names = validated(tuple[str, ...], value.names)
    return value if labels is value.labels and names == value.names else replace(value, labels=labels, names=names)


def _later(value: Any, size: Size) -> Later:
    _a(Cube, _a(Later, value).cube)
    _a(bool, value.cleaned)
    return value


def _truth(value: Any, size: Size) -> Any:
    from ..evaluation.simulate import Simulation  # Slow to import, unless the value is one.

    return _a(Simulation, value)


def _self_check(value: Any, size: Size) -> Any:
    from ..evaluation.self_check import SelfCheck

    return _a(SelfCheck, value)


_OPTIONAL = ("truth", "pigments", "shapes", "later", "provenance", "restoration", "self_check")
_CHECKS: dict[str, Callable[[Any, Any], Any]] = {
    "cube": lambda value, size: _of_this_scan(value, _a(Cube, value).size, size),
    "later": _later,
    "marking": lambda value, size: _of_this_scan(value, _a(Marking, value).size, size),
    "method": lambda value, size: method_named(_a(str, value)).name,
    "settings": _settings,
    "split_nm": lambda value, size: make_settings(CommonSettings, {"split_nm": value}).split_nm,
    "regions": _regions,
    "pigments": _pigments,
    "shapes": lambda value, size: _labels(value, size, "map of shapes"),
    "record": lambda value, size: _plain(Record, value),
    "provenance": lambda value, size: _plain(Provenance, value),
    "retouches": checked_retouches,
    "restoration": lambda value, size: _of_this_scan(value, _a(Restoration, value).mask.shape, size),
    "self_check": _self_check,
    "truth": _truth,
}
