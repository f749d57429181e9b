"""The marked scan of `--like`, from which the masks of others are found."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from ...cube import Cube
from ...detection.marking import MaskSettings, why_too_few
from ...detection.registry import DEFAULT_DETECTOR
from ...errors import MoldRestoreError
from ...formats.masks.files import read_scribbles
from ...formats.opening import open_cube
from ...progress import Progress
from ..album.teaching import Teacher, examples_in, find_damage, teacher_of
from ..storage.saved import is_saved_work, load_handwork
from ..work import Work

OWN_OPTIONS = ("detail", "infrared", "matching_points")
"""Options for opening that can be true of only one scan."""


def open_example(
    like: Path,
    scribbles: Path | None,
    opening: Mapping[str, Any],
    warn: Callable[[str], object],
    progress: Progress,
    *,
    infrared: Path | None = None,
) -> Work:
    """Saved work, or a scan with these scribbles. It is opened as the others are, but for `OWN_OPTIONS`."""
    if is_saved_work(like):
        if scribbles or infrared:
            raise MoldRestoreError(
                f"{like.name} brings its own marks and scan, so give it no --scribbles or --like-infrared."
            )
        work = load_handwork(like, warn=warn, progress=progress)
        if reason := why_too_few(examples_in(work.marking)):
            raise MoldRestoreError(f"Nothing can be learned from {like.name}. {reason}")
        return work
    if scribbles is None:
        raise MoldRestoreError(f"Give the marks that lie on {like.name} as --scribbles, or give --like saved work.")
    options = {name: value for name, value in opening.items() if name not in OWN_OPTIONS}
    work = Work(open_cube(like, infrared=infrared, progress=progress, **options))
    work.marking.load_scribbles(read_examples(scribbles, work.cube))
    return work


def read_examples(scribbles: Path, cube: Cube) -> np.ndarray:
    """Scribbles that are enough to learn from."""
    marks = read_scribbles(scribbles, cube.size)
    if reason := why_too_few(marks):
        raise MoldRestoreError(f"{scribbles}: {reason} Damage is 1, and clean paint is 2.")
    return marks


def mask_settings(example: Work) -> MaskSettings:
    """Those of the example that pass to other scans."""
    return replace(example.marking.settings, method=DEFAULT_DETECTOR, use_prediction=True)


@dataclass(frozen=True, eq=False)
class Example:
    """It holds no scan, so it can go to dask's workers."""

    teacher: Teacher
    settings: MaskSettings
    scan: Path | None
    """Where it lies, if its marks are on the whole of it."""
    scribbles: np.ndarray
    saved: Path | None
    """The saved work that it came from, which takes the place of its scan."""

    @classmethod
    def of(cls, work: Work, like: Path, progress: Progress) -> Self:
        source = work.cube.source
        scan = source.path.resolve() if source and "detail" not in source.options else None
        teacher = teacher_of(work.cube.name, work, (), progress)
        assert teacher is not None  # `open_example` has seen to that.
        saved = like.absolute() if is_saved_work(like) else None
        return cls(teacher, mask_settings(work), scan, work.marking.scribbles, saved)

    def saved_for(self, path: Path) -> Path | None:
        return self.saved if path.resolve() == self.scan else None

    def work_on(self, cube: Cube, progress: Progress) -> Work:
        """With the mask found. The marked scan itself gets its own marks."""
        work = Work(cube)
        own = cube.source is not None and cube.source.path.resolve() == self.scan and cube.size == self.scribbles.shape
        if own:
            work.marking.load_scribbles(self.scribbles)
        work.marking.settings = self.settings
        find_damage(work, "", [] if own else [self.teacher], progress)
        if not (own or (work.provenance and work.provenance.learned_from)):
            raise MoldRestoreError(f"It has other bands than {self.teacher.name}, so those marks do not apply to it.")
        return work
