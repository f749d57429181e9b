"""The work on a leaf that has no file in its album yet."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from ...cube import Cube
from ...errors import MoldRestoreError, Undecided
from ...formats.masks.files import read_mask
from ...formats.opening import MissingWavelengths, open_cube
from ...progress import Progress
from ..batch.collection import Item
from ..storage.saved import load_handwork
from ..work import Work

Options = Mapping[str, Any]
"""Keywords of `open_cube`."""


def first_work(
    item: Item, opening: Options, answers: Mapping[str, Options], warn: Callable[[str], object], progress: Progress
) -> Work:
    """From the saved work or the mask that lies beside the scan, if there is any."""
    if item.work:
        try:
            return load_handwork(item.work, item.path, warn=warn, progress=progress)
        except MoldRestoreError as error:
            progress.check()
            warn(f"The saved work beside {item.name} was left out. {error}")
    work = Work(_scan(item, {"infrared": item.infrared, **opening}, answers, progress))
    if item.mask:
        try:
            work.marking.load_mask(read_mask(item.mask, work.cube))
        except MoldRestoreError as error:
            warn(f"The mask beside {item.name} was left out. {error}")
    return work


def _scan(item: Item, options: dict[str, Any], answers: Mapping[str, Options], progress: Progress) -> Cube:
    """If it raises a question, it gets its own answer, or else the latest that fits of those given for other leaves."""
    try:
        return open_cube(item.path, progress=progress, **options)
    except MissingWavelengths, Undecided:
        if item.name in answers:
            return open_cube(item.path, progress=progress, **{**options, **answers[item.name]})
        for answer in reversed(list(answers.values())):
            with suppress(MoldRestoreError):
                return open_cube(item.path, progress=progress, **{**options, **answer})
            progress.check()
        raise
