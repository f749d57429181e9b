"""The part of the scan that is in view: its pixels on the screen, however swapped or mirrored, and drags across it."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from napari import Viewer
from numpy.typing import ArrayLike

from ...tiling import Window

CLICK_SLACK = 4
"""Screen pixels that a hand may slip during a click."""
LARGE = 1_500_000


def to_screen(viewer: Viewer, pixels: ArrayLike) -> np.ndarray:
    """From the scan's (row, column) to the screen's (down, across)."""
    camera = viewer.scene.camera
    steps = np.asarray(pixels)[..., _axes(viewer)] - camera.center[-2:]
    return steps * _signs(viewer) * camera.zoom + np.divide(viewer.canvas.size, 2)


def to_scan(viewer: Viewer, points: ArrayLike) -> np.ndarray:
    camera = viewer.scene.camera
    steps = (np.asarray(points) - np.divide(viewer.canvas.size, 2)) * _signs(viewer) / camera.zoom
    return (steps + camera.center[-2:])[..., _axes(viewer)]


def corners(viewer: Viewer) -> np.ndarray:
    """The lowest and the highest (row, column) on the canvas. They may lie outside the scan."""
    return np.sort(to_scan(viewer, [(0, 0), viewer.canvas.size]), axis=0)


def visible_part(viewer: Viewer, size: tuple[int, int]) -> Window:
    """The pixels of a scan that are on the canvas, or else the nearest one."""
    low, high = np.rint(corners(viewer)).clip(0, np.subtract(size, 1)).astype(int).tolist()
    return slice(low[0], high[0] + 1), slice(low[1], high[1] + 1)


def middle_of_view(viewer: Viewer) -> tuple[int, int]:
    row, column = corners(viewer).mean(axis=0)
    return round(row), round(column)


def around_mouse(viewer: Viewer, size: tuple[int, int], reach: int) -> Window:
    """A window with the mouse in its middle, that takes in the visible part as far as this many pixels away."""
    seen = visible_part(viewer, size)
    mouse = [
        round(np.clip(at, part.start, part.stop)) for at, part in zip(viewer.cursor.position[-2:], seen, strict=True)
    ]
    reaches = (min(reach, max(at - part.start, part.stop - at)) for at, part in zip(mouse, seen, strict=True))
    down, across = (slice(at - far, at + far) for at, far in zip(mouse, reaches, strict=True))
    return down, across


def is_large(size: tuple[int, ...]) -> bool:
    """Whether work on the whole of a scan is slow enough for the part in view to go first."""
    return size[0] * size[1] > LARGE


def look_at(viewer: Viewer, pixel: ArrayLike, span: ArrayLike, panes: int = 1) -> None:
    """Put a (row, column) in the middle of each view, with at least this many rows and columns around it in sight."""
    camera, axes = viewer.scene.camera, _axes(viewer)
    camera.center = tuple(np.asarray(pixel, float)[axes])
    camera.zoom = float(np.min(np.divide(viewer.canvas.size, (1, panes)) / np.broadcast_to(span, 2)[axes]))


def view_events(viewer: Viewer) -> tuple[Any, ...]:
    return viewer.scene.camera.events, viewer.canvas.events.size, viewer.dims.events.order


def _axes(viewer: Viewer) -> slice:
    displayed = viewer.dims.displayed
    return slice(None, None, 1 if displayed[-2] < displayed[-1] else -1)


def _signs(viewer: Viewer) -> list[int]:
    return [1 if way in ("down", "right") else -1 for way in viewer.scene.camera.orientation2d]


def follow_drag(viewer: Viewer, event: Any, on_move: Callable[[], object]) -> Iterator[None]:
    """A napari mouse generator for a drag that does not pan. napari updates `event` in place before each move."""
    camera = viewer.scene.camera
    panning, camera.mouse_pan = camera.mouse_pan, False
    try:
        yield
        while event.type == "mouse_move":
            on_move()
            yield
    finally:
        camera.mouse_pan = panning
