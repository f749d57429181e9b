"""What the kinds of damage mean for a work: which pixels stay, and which fit serves its mask."""

from __future__ import annotations

from dataclasses import asdict
from typing import TYPE_CHECKING, Any, Protocol
from weakref import WeakKeyDictionary

import cv2
import numpy as np

from ..errors import MoldRestoreError
from ..restoration.by_hand.retouch import Retouch, runs_of
from ..restoration.registry import DEFAULT_METHOD
from ..restoration.run import checked_mask

if TYPE_CHECKING:
    from collections.abc import Mapping

    from ..cube import Cube
    from ..detection.kinds import Kinds
    from ..detection.marking import Marking
    from ..progress import Progress
    from ..restoration.result import Restoration
    from ..survey.fit import Fit
    from ..survey.measuring import DamageSurvey

_left: WeakKeyDictionary[Kinds, tuple[Retouch, ...]] = WeakKeyDictionary()


class Surveyed(Protocol):
    """As much of a `Work` as a survey depends on."""

    cube: Cube
    marking: Marking
    settings: Mapping[str, Mapping[str, Any]]
    split_nm: float
    restoration: Restoration | None


def unticked(kinds: Kinds) -> tuple[Retouch, ...]:
    """The retouch that leaves the unticked kinds as measured, if there are any. The method still learns from them."""
    if not kinds.unticked:
        return ()
    if kinds not in _left:
        runs = runs_of(cv2.LUT(kinds.labels, np.isin(np.arange(256), kinds.unticked).view(np.uint8)).view(bool))
        _left[kinds] = (Retouch("leave", runs),) if runs else ()
    return _left[kinds]


def suits(result: Restoration, work: Surveyed) -> bool:
    """Whether the default method would give this result for the work as it stands, retouches apart."""
    protected = work.marking.protected
    return (
        result.before is work.cube
        and result.method == DEFAULT_METHOD
        and result.kinds is not None
        and not result.draft
        and asdict(result.settings) == asdict(type(result.settings)()) | _settings(work)
        and np.array_equal(result.mask, work.marking.mask)
        and (not protected.any() if result.protected is None else np.array_equal(result.protected, protected))
    )


def is_current(fit: Fit, work: Surveyed) -> bool:
    if fit.result is None:
        return fit.before is work.cube and np.array_equal(fit.mask, work.marking.mask)
    return suits(fit.result, work)


def surveyed(work: Surveyed, earlier: Fit | None, progress: Progress) -> DamageSurvey:
    """The survey of the work as it stands, which is not changed."""
    from ..survey.carrying import carried_over
    from ..survey.measuring import measure

    fit = _current_fit(work, earlier, progress.part(0, 0.9))
    return measure(fit, carried_over(work.marking.kinds, fit.groups, fit.looks), progress.part(0.9, 1))


def _current_fit(work: Surveyed, earlier: Fit | None, progress: Progress) -> Fit:
    """An earlier fit or the work's own result if either suits, and only otherwise a new one."""
    from ..survey.fit import fit_damage, fit_of

    if earlier and is_current(earlier, work):
        return earlier
    if work.restoration and suits(work.restoration, work):
        return fit_of(work.restoration, progress)
    if not work.marking.mask.any():
        raise MoldRestoreError("The mask is empty, so there is nothing to survey. Mark some damage first.")
    mask = checked_mask(work.cube, work.marking.mask)
    return fit_damage(work.cube, mask, work.marking.protected, progress=progress, **_settings(work))


def _settings(work: Surveyed) -> dict[str, Any]:
    return {**work.settings.get(DEFAULT_METHOD, {}), "split_nm": work.split_nm}
