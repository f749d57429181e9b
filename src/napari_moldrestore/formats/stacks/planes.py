"""Stacking pictures as bands: upright, proportional to the light, and on one scale."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ...cube import Cube, Source
from ...errors import MoldRestoreError, Undecided
from ...progress import Progress
from ...tiling import in_parallel, thinned
from ..images import upright
from ..scratch import scratch_array
from .curves import STEPS, Curve, light_of

CURVE = "tone curve"
CLEARLY_BETTER = 0.3
"""The rise in correlation with another band that proves a band's own orientation tag wrong."""


class Treatment(NamedTuple):
    """Whether orientation tags are honoured, and whether the numbers are made proportional to the light."""

    upright: bool = True
    linearise: bool = True


@dataclass(frozen=True)
class Plane:
    """A picture or a page, as its tags describe it."""

    name: str
    read: Callable[[], np.ndarray]
    """Its (rows, columns, channels) as they are stored. With two or four channels, the last is alpha."""
    size: tuple[int, int]
    dtype: np.dtype
    bits: int
    curve: Curve | None = None
    orientation: int = 0
    gain: float = 1.0
    offset: float = 0.0
    no_data: float | None = None
    nm: float | None = None
    in_colour: bool = False

    @property
    def top(self) -> float:
        """The value of white."""
        return 1.0 if self.dtype.kind == "f" else 2.0**self.bits - 1

    @property
    def turn(self) -> int:
        return self.orientation if 1 <= self.orientation <= 8 else 1


@dataclass
class Stack:
    gain: np.ndarray
    offset: np.ndarray
    stored: Any = None
    no_data: float | None = None
    notes: list[str] = field(default_factory=list)
    options: dict[str, bool] = field(default_factory=dict)
    """The parts of the `Treatment` that made a difference."""

    def cube(self, nm: ArrayLike, name: str, notes: Sequence[str], source: Source) -> Cube:
        meaning: dict[str, Any] = {"gain": self.gain, "offset": self.offset, "no_data": self.no_data}
        return Cube.from_array(self.stored, nm, name=name, notes=(*notes, *self.notes), source=source, **meaning)


def stacked(
    planes: Sequence[Plane], treatment: Treatment, progress: Progress, whole: np.ndarray | None = None
) -> Stack:
    """`whole` is all the planes in one (rows, columns, bands) array, which is not copied if it can serve as it is."""
    stack = Stack(*np.array([(plane.gain, plane.offset) for plane in planes]).T)
    declares_scale = bool((stack.gain != 1).any() or stack.offset.any())
    if declares_scale:
        stack.notes.append("The TIFF's scales and offsets were applied.")
    planes = _with_turns(planes, treatment, stack)
    lights = _lights(planes, treatment, stack)
    top, dtype = None, np.result_type(*(plane.dtype for plane in planes), np.uint8)
    mixed = len({plane.top for plane in planes}) > 1 and not declares_scale
    if mixed or any(light is not None for light in lights):
        top = _common_top(planes, mixed, treatment, stack)
    if top and treatment.linearise:
        dtype = np.dtype("u2" if dtype.kind == "u" else "f4")
    elif top:
        stack.gain, top = np.array([top / plane.top for plane in planes]), None
    no_data = {plane.no_data for plane in planes}
    if top is None and len(no_data) == 1:
        stack.no_data = no_data.pop()
    if no_data := {plane.no_data for plane in planes if plane.no_data is not None}:
        stack.notes.append(
            f"The value {' or '.join(f'{value:g}' for value in no_data)} means no data, as the TIFF states."
        )
    if whole is not None and top is None and len({plane.turn for plane in planes}) == 1:
        stack.stored = upright(whole, planes[0].turn)
    else:
        _fill(stack, planes, lights, top, dtype, progress)
    return stack


def _with_turns(planes: Sequence[Plane], treatment: Treatment, stack: Stack) -> Sequence[Plane]:
    """The planes with the orientations that are to be applied, which give them all one size."""
    if any(plane.turn != 1 for plane in planes):
        stack.options["upright"] = treatment.upright
        if treatment.upright:
            stack.notes.append("The pictures were turned upright, as their orientation tags say.")
        else:
            stack.notes.append("The orientation tags were passed over, as they were when this work was begun.")
            planes = [replace(plane, orientation=1) for plane in planes]
    usual = Counter(plane.turn for plane in planes).most_common(1)[0][0]
    model = next(plane for plane in planes if plane.turn == usual)
    planes = [
        plane if plane.turn == usual or _is_turned(plane, model) else replace(plane, orientation=usual)
        for plane in planes
    ]
    for plane in planes:
        if _shown_size(plane) != _shown_size(model):
            found, wanted = (" x ".join(map(str, _shown_size(one)[::-1])) for one in (plane, model))
            raise MoldRestoreError(
                f"{plane.name} is {found}, but {model.name} is {wanted}. All bands must have one size."
            )
    return planes


def _is_turned(plane: Plane, model: Plane) -> bool:
    """Whether to believe a tag that differs from the other bands'. A camera that points down sets tags by chance."""
    if plane.size != model.size or _shown_size(plane) != _shown_size(model):
        return _shown_size(plane) == _shown_size(model) or plane.size != model.size
    values, sample = plane.read()[..., 0], thinned(_shown_size(model), 256)
    wanted = upright(model.read()[..., 0], model.turn)[sample].ravel()
    with np.errstate(all="ignore"):
        own, usual = (
            np.corrcoef(upright(values, turn)[sample].ravel(), wanted)[0, 1] for turn in (plane.turn, model.turn)
        )
    return not usual > max(own, CLEARLY_BETTER) + CLEARLY_BETTER * (1 - max(own, 0))


def _shown_size(plane: Plane) -> tuple[int, ...]:
    return upright(np.broadcast_to(0, plane.size), plane.turn).shape


def _lights(planes: Sequence[Plane], treatment: Treatment, stack: Stack) -> list[np.ndarray | None]:
    """Each plane's table from its values to light, if it needs one."""
    lights: list[np.ndarray | None] = []
    for plane in planes:
        try:
            lights.append(light_of(plane.curve) if plane.curve and (plane.gain, plane.offset) == (1, 0) else None)
        except ValueError:
            if treatment.linearise:
                answers = {"Take the values as they are": {"linearise": False}}
                fault = f"The colour profile of {plane.name} is damaged, so its {CURVE} cannot be undone."
                raise Undecided(fault, answers, "Save it again, or do without (--no-linearise).") from None
            lights.append(np.empty(0))
    if all(light is None for light in lights):
        stack.notes.append("The pictures declare no gamma, so their values were taken as proportional to the light.")
        return lights
    stack.options["linearise"] = treatment.linearise
    done = "was undone" if treatment.linearise else "was not undone"
    stack.notes.append(f"The {CURVE} that the pictures declare (sRGB, a gamma or an ICC profile) {done}.")
    return lights if treatment.linearise else [None] * len(planes)


def _common_top(planes: Sequence[Plane], mixed: bool, treatment: Treatment, stack: Stack) -> float:
    """The value of white once the planes are converted."""
    if deep := next((plane for plane in planes if plane.dtype.kind != "f" and plane.bits > 16), None):
        raise MoldRestoreError(
            f"{deep.name} has a depth of {deep.bits} bits, with no known white. Save all bands with 16."
        )
    if mixed:
        stack.options["linearise"] = treatment.linearise
        stack.notes.append("The bands differ in bit depth, and were brought to one scale.")
    return 1.0 if any(plane.dtype.kind == "f" for plane in planes) else STEPS - 1


def _fill(
    stack: Stack,
    planes: Sequence[Plane],
    lights: Sequence[np.ndarray | None],
    top: float | None,
    dtype: np.dtype,
    progress: Progress,
) -> None:
    def decode(band: int) -> tuple[np.ndarray, bool]:
        return _band(planes[band], lights[band], top, dtype, stack.no_data is None)

    bands, coloured = range(len(planes)), False
    values = scratch_array((len(planes), *_shown_size(planes[0])), dtype)
    for band, (plane, in_colour) in zip(
        progress.over(bands, "Reading the bands"), in_parallel(decode, bands), strict=True
    ):
        if plane.dtype.kind == "f" and values.dtype.kind != "f":  # Only NaN can mark no-data that is one band's own.
            values, earlier = scratch_array(values.shape, np.dtype("f4")), values
            values[:band] = earlier[:band]
        values[band], coloured = plane, coloured or in_colour
    if coloured:
        stack.notes.append("Some bands are colour pictures. The mean of their red, green and blue was taken.")
    stack.stored = values.transpose(1, 2, 0)


def _band(
    plane: Plane, light: np.ndarray | None, top: float | None, dtype: np.dtype, own_no_data: bool
) -> tuple[np.ndarray, bool]:
    """One upright band of this type, or of float32 if it has gaps, and whether its picture is in colour."""
    values = upright(plane.read(), plane.turn)
    gaps = values[..., -1] == 0 if values.shape[2] in (2, 4) and values[..., -1].any() else np.zeros((1, 1), bool)
    if own_no_data and plane.no_data is not None:
        gaps = gaps | (values[..., 0] == plane.no_data)
    coloured = values.shape[2] >= 3 and bool((values[..., :3] != values[..., :1]).any())
    values = values[..., : 3 if coloured else 1]
    if top is not None:
        if (
            plane.dtype.kind == "f"
            and np.nanmedian(np.where(gaps[..., None], 0, values)[thinned(values.shape, 64)]) > 2
        ):
            raise MoldRestoreError(f"{plane.name} holds floats with no known white. Save all bands with one bit depth.")
        if light is None:
            values = values * np.float32(top / plane.top)
        elif values.dtype.kind == "u":
            values = (light[np.linspace(0, STEPS - 1, 2**plane.bits).round().astype(int)] * np.float32(top))[values]
        else:
            values = np.interp(values / plane.top, np.linspace(0, 1, STEPS), light * top)
    band = values.mean(axis=2, dtype=np.float32) if coloured else values[..., 0]
    if gaps.any():
        return np.where(gaps, np.float32(np.nan), band), coloured
    return (np.rint(band) if top and dtype.kind != "f" else band).astype(dtype, copy=False), coloured
