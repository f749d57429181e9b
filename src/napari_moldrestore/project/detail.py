"""Carrying handwork between a whole scan and a detail of it."""

from dataclasses import replace

import numpy as np

from ..cube import Cube
from ..detection.marking import Marking
from ..restoration.by_hand.retouch import Retouch
from ..spectra.regions import Region
from .parts import Pigments
from .work import Work


def to_detail(whole: Work, cube: Cube, corner: tuple[int, int]) -> Work:
    """Work on `cube`, the part of the whole scan whose top left pixel is `corner`, with the handwork in it."""
    window = _window(cube, corner)
    images, values = whole.marking.state()
    detail = _like(whole, cube, Marking.from_state({name: image[window] for name, image in images.items()}, values))
    detail.regions = tuple(_moved(region, corner, -1) for region in whole.regions if _within(region, window))
    parts = (retouch.cut(window)[0] for retouch in whole.retouches)
    detail.retouches = tuple(part.moved(-corner[0], -corner[1]) for part in parts if part)
    if whole.pigments:
        detail.pigments = Pigments(whole.pigments.labels[window].copy(), whole.pigments.names)
    if whole.shapes is not None:
        detail.shapes = whole.shapes[window].copy()
    return detail


def to_whole(detail: Work, whole: Work, corner: tuple[int, int]) -> Work:
    """The earlier work on the whole scan, with the detail's handwork and settings put into it."""
    window = _window(detail.cube, corner)

    def pasted(image: np.ndarray | None, part: np.ndarray) -> np.ndarray:
        image = np.zeros(whole.cube.size, np.uint8) if image is None else image.copy()
        image[window] = part
        return image

    (earlier, earlier_values), (parts, values) = whole.marking.state(), detail.marking.state()
    images = {name: pasted(earlier[name], part) for name, part in parts.items()}
    outdated = not all(np.array_equal(images[name], earlier[name]) for name in ("scribbles", "protected"))
    if not outdated and earlier["prediction"].any():  # The detail's may have been learned from its own few marks.
        images["prediction"] = earlier["prediction"]
    outdated |= earlier_values["outdated"] or detail.marking.settings.method != whole.marking.settings.method
    merged = _like(detail, whole.cube, Marking.from_state(images, {**values, "outdated": outdated}))
    outside = (region for region in whole.regions if not _within(region, window))
    merged.regions = (*outside, *(_moved(region, corner, 1) for region in detail.regions))
    merged.retouches = _merged(whole.retouches, [each.moved(*corner) for each in detail.retouches], window)
    merged.truth, merged.pigments = whole.truth, whole.pigments
    if detail.pigments:
        labels = whole.pigments.labels if whole.pigments else None
        merged.pigments = Pigments(pasted(labels, detail.pigments.labels), detail.pigments.names)
    merged.shapes = whole.shapes if detail.shapes is None else pasted(whole.shapes, detail.shapes)
    merged.restoration = whole.restoration
    merged.self_check = whole.self_check
    return merged


def _merged(earlier: tuple[Retouch, ...], later: list[Retouch], window: tuple[slice, slice]) -> tuple[Retouch, ...]:
    """One that the detail still has stays whole. Of one that was undone there, the part outside stays."""
    kept = []
    for retouch in earlier:
        inside, outside = retouch.cut(window)
        if later and inside == later[0]:
            kept.append(retouch)
            del later[0]
        elif outside:
            kept.append(outside)
    return (*kept, *later)


def _like(model: Work, cube: Cube, marking: Marking) -> Work:
    work = Work(cube, marking)
    work.later = model.later
    work.method, work.settings, work.split_nm, work.record = model.method, model.settings, model.split_nm, model.record
    work.provenance = model.provenance
    return work


def _window(cube: Cube, corner: tuple[int, int]) -> tuple[slice, slice]:
    return slice(corner[0], corner[0] + cube.size[0]), slice(corner[1], corner[1] + cube.size[1])


def _within(region: Region, window: tuple[slice, slice]) -> bool:
    return all(
        part.start - 0.5 <= at <= part.stop - 0.5
        for point in region.outline
        for at, part in zip(point, window, strict=True)
    )


def _moved(region: Region, corner: tuple[int, int], sign: int) -> Region:
    outline = tuple((row + sign * corner[0], column + sign * corner[1]) for row, column in region.outline)
    return replace(region, outline=outline)
