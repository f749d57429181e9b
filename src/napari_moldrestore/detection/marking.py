"""The state of marking one scan: handwork, the detector's prediction, and the mask that they add up to."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from psygnal import Signal

from ..cube import of_size
from ..errors import MoldRestoreError
from ..settings import make_settings, setting
from ..tiling import Window, grown
from . import spots
from .frozen import bounding, difference, frozen, joined, marked, renewed, strips, whole
from .kinds import Decision, Kinds
from .labels import ADDED, CLEAN, ERASED, MOLD
from .registry import DEFAULT_DETECTOR, SUMMARIES, TITLES, DetectorName

LIMITS = ("protected", "unsearched")
OPTIONAL = (*LIMITS, "found_kinds", "moved_kinds")
IMAGES = ("scribbles", "corrections", "loaded", "prediction", *OPTIONAL)
"""Those that are saved. Work of format 1 has no limits and no kinds."""
REMOVAL_MARGIN = 3
"""Pixels erased around a removed spot, so that its rim does not come back with a higher sensitivity."""


@dataclass(frozen=True)
class MaskSettings:
    sensitivity: int = setting(50, "Sensitivity", "Higher takes in fainter and less certain damage", low=1, high=99)
    grow: int = setting(
        0,
        "Widen spots (pixels)",
        "Widen every found or loaded spot, or narrow it with a negative number",
        low=-20,
        high=20,
    )
    smallest_spot: int = setting(
        0, "Smallest spot (pixels)", "Leave out found or loaded spots with a smaller area", low=0, high=100_000
    )
    method: DetectorName = setting(DEFAULT_DETECTOR, "Way of finding", SUMMARIES, titles=TITLES)
    use_prediction: bool = setting(
        True, "Include found damage", "Off leaves only a loaded mask and what was added by hand"
    )

    @property
    def threshold(self) -> float:
        """A prediction above this is mold."""
        return 255 * (1 - self.sensitivity / 100)


@dataclass(frozen=True)
class _Edit:
    """What to put back: a few pixels of each image, so that a long history of a large scan stays small."""

    pixels: dict[str, tuple[np.ndarray | slice, np.ndarray]]
    """Flat indices and their values, or a whole image where that is smaller."""
    settings: MaskSettings
    decisions: tuple[Decision, ...]


class Marking:
    """Every change by hand goes through one undo history. The prediction does not: it follows from the scribbles.

    All images are read-only and are replaced when they change. So another thread may hold one, and `is` tells
    whether it is still current.
    """

    changed = Signal()

    scribbles: np.ndarray
    """uint8: `MOLD` or `CLEAN`."""
    corrections: np.ndarray
    """uint8: `ADDED` or `ERASED`. These overrule the detector."""
    protected: np.ndarray
    """uint8: 1 on what must stay as measured, and must not be learned from. It bears no other mark."""
    unsearched: np.ndarray
    """uint8: 1 outside the area that the search is limited to. There, only what is added by hand is in the mask."""
    loaded: np.ndarray
    """uint8: 1 in a mask that came from a file."""
    prediction: np.ndarray
    """uint8: the detector's belief in mold, from 0 to 255."""
    mask: np.ndarray
    """bool: what is to be restored."""
    kinds: Kinds
    """Its `found` and `moved` are the images `found_kinds` and `moved_kinds`."""

    def __init__(self, size: tuple[int, int]) -> None:
        self.size = (int(size[0]), int(size[1]))
        self.scribbles = self.corrections = self.loaded = self.prediction = frozen(np.zeros(size, np.uint8))
        self.protected = self.unsearched = self.found_kinds = self.moved_kinds = self.scribbles
        self.kinds = Kinds(self.found_kinds, self.moved_kinds)
        self.mask = frozen(np.zeros(size, bool))
        self.settings = MaskSettings()
        self.outdated = False
        """True while the prediction has yet to catch up with the scribbles."""
        self.inherited = self.prediction
        """The prediction while the scribbles are too few to learn from. A detail has that of its whole scan."""
        self._undo: list[_Edit] = []
        self._redo: list[_Edit] = []
        self._made_from: tuple[MaskSettings, tuple[np.ndarray, ...]] | None = None
        """What the mask was last worked out from."""

    def scribble(self, where: Any, label: int) -> None:
        """Mark examples as `MOLD` or `CLEAN`, over any correction that says otherwise. `where` is any index."""
        window, where = self._cut(where)
        under = self.corrections[window]
        corrections = _painted(under, where & (under != (ADDED if label == MOLD else ERASED)), 0)
        scribbles = _painted(self.scribbles[window], where, label)
        self._edit(replace(self.settings, use_prediction=True), window, scribbles=scribbles, corrections=corrections)

    def correct(self, where: Any, label: int) -> None:
        """Set pixels to `ADDED` or `ERASED`."""
        self._paint(where, label, "corrections")

    def protect(self, where: Any) -> None:
        """Keep pixels as measured, and from being learned from. Only `rub_out` lifts that."""
        self._paint(where, 1, "protected")

    def search_within(self, where: Any) -> None:
        """Limit the mask to this area, in place of any earlier one. `...` is the whole scan."""
        self._edit(self.settings, unsearched=_painted(np.ones(self.size, np.uint8), where, 0))

    @property
    def is_blank(self) -> bool:
        """Whether nothing has been marked, loaded or limited."""
        return not any(map(marked, (self.scribbles, self.mask, self.protected, self.unsearched)))

    def rub_out(self, where: Any) -> None:
        """Take back scribbles, corrections and protection."""
        self._paint(where, 0, "protected", "scribbles", "corrections")

    def remove_spot(self, row: int, column: int) -> None:
        """Erase the whole spot of the mask that holds this pixel."""
        if self.mask[row, column]:
            spot = spots.spot_at(self.mask, row, column)
            near, _ = grown(self._cut(spot)[0], REMOVAL_MARGIN, self.size)
            spot[near] |= spots.grow(spot[near], REMOVAL_MARGIN) & ~self.mask[near]
            self.correct(spot, ERASED)

    def adjust(self, *, merge: bool = False, **values: Any) -> None:
        """Change settings. `merge` joins this to the adjustment before it, so that a slider's drag undoes at once."""
        settings = make_settings(MaskSettings, asdict(self.settings) | values)
        self._edit(settings, merge=merge and self.can_undo and not self._undo[-1].pixels)

    def load_scribbles(self, scribbles: ArrayLike) -> None:
        scribbles = of_size(scribbles, self.size, "picture of the scribbles")
        if not ((scribbles == 0) | (scribbles == MOLD) | (scribbles == CLEAN)).all():
            raise MoldRestoreError(f"Scribbles must be {MOLD} for damage, {CLEAN} for clean paint and 0 elsewhere.")
        self._edit(replace(self.settings, use_prediction=True), scribbles=scribbles.astype(np.uint8))

    def load_mask(self, mask: ArrayLike) -> None:
        """Make the mask exactly this, but for what is protected. The next scribble brings the detector back in."""
        mask = of_size(mask, self.size) != 0
        settings = replace(self.settings, grow=0, smallest_spot=0, use_prediction=False)
        images: dict[str, Any] = {"loaded": mask.view(np.uint8)}
        if marked(self.corrections):
            images["corrections"] = self.corrections * ((self.corrections == ADDED) == mask)
        if marked(self.unsearched):
            images["unsearched"] = np.zeros(self.size, np.uint8)
        self._edit(settings, **images)

    def set_prediction(self, prediction: ArrayLike, *, complete: bool = True) -> None:
        """Take the detector's answer to the present scribbles. One for a part of the scan is not `complete`."""
        prediction = of_size(prediction, self.size, "prediction")
        self.prediction = frozen(prediction.astype(np.uint8, copy=prediction.flags.writeable))
        self.outdated = not complete
        self._refresh()

    def set_kinds(self, kinds: Kinds) -> None:
        """Take the kinds as they were found again. Like the prediction, they are not in the history."""
        if kinds is not self.kinds:
            self.found_kinds = frozen(of_size(kinds.found, self.size, "map of kinds"))
            same = kinds.moved is self.moved_kinds and kinds.decisions == self.kinds.decisions
            self.kinds = kinds if same else replace(self.kinds, found=self.found_kinds, looks=kinds.looks)
            self.changed.emit()

    def decide(self, kinds: Kinds) -> None:
        """Take a decision about the kinds, such as `marking.kinds.renamed(1, "foxing")`."""
        self._edit(self.settings, decisions=kinds.decisions, moved_kinds=kinds.moved)

    @property
    def can_undo(self) -> bool:
        return bool(self._undo)

    @property
    def can_redo(self) -> bool:
        return bool(self._redo)

    def undo(self) -> None:
        self._step(self._undo, self._redo)

    def redo(self) -> None:
        self._step(self._redo, self._undo)

    def state(self) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
        """uint8 images and JSON values, from which `from_state` gives the same mask without retraining."""
        images = {name: getattr(self, name) for name in IMAGES}
        looks = {str(number): look for number, look in self.kinds.looks.items()}
        kinds = {"looks": looks, "decisions": [asdict(each) for each in self.kinds.decisions]}
        return images, {"settings": asdict(self.settings), "outdated": self.outdated, **kinds}

    @classmethod
    def from_state(cls, images: Mapping[str, np.ndarray], values: Mapping[str, Any]) -> Self:
        marking = cls(images["scribbles"].shape)
        for name in (name for name in IMAGES if name in images or name not in OPTIONAL):
            setattr(marking, name, frozen(of_size(images[name], marking.size, f"{name} image").astype(np.uint8)))
        if why_too_few(marking.scribbles):
            marking.inherited = marking.prediction
        marking.settings = make_settings(MaskSettings, values["settings"])
        marking.outdated = bool(values["outdated"])
        looks = {int(number): look for number, look in values.get("looks", {}).items()}
        decisions = tuple(Decision(**each) for each in values.get("decisions", ()))
        marking.kinds = Kinds(marking.found_kinds, marking.moved_kinds, looks, decisions)
        marking._refresh()
        return marking

    def _cut(self, where: Any) -> tuple[Window, np.ndarray]:
        """A window around the pixels of any index, and which of its pixels they are."""
        if not (isinstance(where, np.ndarray) and where.dtype == bool and where.shape == self.size):
            where = _painted(np.zeros(self.size, bool), where, True)
        window = bounding(where) or whole((1, 1))
        return window, where[window]

    def _paint(self, where: Any, label: int, *names: str) -> None:
        window, where = self._cut(where)
        images: dict[str, Any] = {name: _painted(getattr(self, name)[window], where, label) for name in names}
        self._edit(self.settings, window, **images)

    def _edit(
        self,
        settings: MaskSettings,
        window: Window | None = None,
        *,
        merge: bool = False,
        decisions: tuple[Decision, ...] | None = None,
        **images: np.ndarray,
    ) -> None:
        """The images are of the window, if there is one."""
        decisions = self.kinds.decisions if decisions is None else decisions
        window = window or whole(self.size)
        if "protected" in images or marked(self.protected):
            for name in ("scribbles", "corrections"):
                if name in images or "protected" in images:
                    free = images.get("protected", self.protected[window]) == 0
                    images[name] = images.get(name, getattr(self, name)[window]) * free
        pixels: dict[str, tuple[np.ndarray | slice, np.ndarray]] = {}
        for name, image in images.items():
            differs = image != getattr(self, name)[window]
            if image.shape == self.size and 5 * np.count_nonzero(differs) > image.size:
                pixels[name] = slice(None), image.ravel()
            elif len(at := np.flatnonzero(differs).astype(np.uint32)):
                skipped = self.size[1] - image.shape[1]
                at += at // image.shape[1] * skipped + window[0].start * self.size[1] + window[1].start
                pixels[name] = at, image[differs]
        if pixels or settings != self.settings or decisions != self.kinds.decisions:
            back = self._apply(_Edit(pixels, settings, decisions))
            if not merge:
                self._undo.append(back)
            self._redo.clear()
            self._refresh()

    def _step(self, source: list[_Edit], target: list[_Edit]) -> None:
        if source:
            target.append(self._apply(source.pop()))
            self._refresh()

    def _apply(self, edit: _Edit) -> _Edit:
        """Make an edit, and return the one that takes it back."""
        back = _Edit({}, self.settings, self.kinds.decisions)
        for name, (at, values) in edit.pixels.items():
            image = getattr(self, name).copy()
            back.pixels[name] = at, getattr(self, name).ravel()[at]
            image.ravel()[at] = values
            setattr(self, name, frozen(image))
        self.outdated |= "scribbles" in edit.pixels or edit.settings.method != self.settings.method
        self.outdated |= "protected" in edit.pixels and bool(marked(self.scribbles))
        self.settings = edit.settings
        if "moved_kinds" in edit.pixels or edit.decisions != self.kinds.decisions:
            self.kinds = replace(self.kinds, moved=self.moved_kinds, decisions=edit.decisions)
        return back

    def _refresh(self) -> None:
        settings, sources = (
            self.settings,
            (self.corrections, self.protected, self.unsearched, self.loaded, self.prediction),
        )
        earlier, self._made_from = self._made_from, (settings, sources)
        changed = (
            joined(map(difference, earlier[1], sources, strict=True))
            if earlier and earlier[0] == settings
            else whole(self.size)
        )
        # A spot that reaches further than the smallest area cannot be too small.
        reach, mask = abs(settings.grow) + settings.smallest_spot, self.mask
        for strip, part in renewed(self._mask_in, changed, reach, self.size) if changed else ():
            if not np.array_equal(part, mask[strip]):
                mask = mask.copy() if mask is self.mask else mask
                mask[strip] = part
        self.mask = frozen(mask)
        self.changed.emit()

    def _mask_in(self, window: Window) -> np.ndarray:
        settings, corrections = self.settings, self.corrections[window]
        kept = (corrections != ERASED) & ((self.protected[window] | self.unsearched[window]) == 0)
        found = self.loaded[window] != 0
        if settings.use_prediction:
            found |= self.prediction[window] > int(settings.threshold)
        found = spots.without_small_spots(found, settings.smallest_spot)
        # An erased spot must not leave a grown ring behind, and an erased hole must not be widened by shrinking.
        found = spots.grow(found & kept if settings.grow > 0 else found, settings.grow)
        return (found & kept) | (corrections == ADDED)


def why_too_few(scribbles: np.ndarray) -> str | None:
    """What is missing, if these scribbles cannot be learned from."""
    if not any((scribbles[strip] == MOLD).any() for strip in strips(whole(scribbles.shape))):
        return "No damage is marked. Dab a few spots as examples."
    return None


def _painted(image: np.ndarray, where: Any, label: ArrayLike) -> np.ndarray:
    image = image.copy()
    image[where] = label
    return image
