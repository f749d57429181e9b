"""Everything that belongs to one scan."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from copy import copy
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from psygnal import Signal

from ..cube import Cube
from ..detection.frozen import difference, marked, remembered
from ..detection.marking import Marking
from ..errors import MoldRestoreError
from ..progress import SILENT, Progress
from ..restoration.by_hand.retouch import Retouch
from ..restoration.method import CommonSettings
from ..restoration.registry import DEFAULT_METHOD
from ..restoration.result import Restoration
from ..restoration.run import restore
from .kinds import surveyed, unticked
from .later import Later
from .parts import Pigments, checked
from .passes import starting_record
from .provenance import MaskHistory, Provenance, mask_key
from .record import Record
from .storage.documents import now

if TYPE_CHECKING:
    from ..evaluation.self_check import SelfCheck
    from ..evaluation.simulate import Simulation
    from ..spectra.regions import Region
    from ..survey.fit import Fit
    from ..survey.measuring import DamageSurvey

RETOUCHES_CHANGED = "The retouches have changed since this result was made."
KINDS_PENDING = "A kind is unticked, and the newest part of the mask has not been sorted into kinds yet."


class WorkSignals:
    """A signal for each part of a `Work`, which it emits when that part has changed."""

    cube = Signal()
    truth = Signal()
    marking = Signal()
    """Every edit of the marking too."""
    method = Signal()
    settings = Signal()
    split_nm = Signal()
    regions = Signal()
    pigments = Signal()
    shapes = Signal()
    record = Signal()
    provenance = Signal()
    later = Signal()
    retouches = Signal()
    restoration = Signal()
    self_check = Signal()
    anything = Signal(str)
    """Follows each of the others, with its name."""

    def announce(self, part: str) -> None:
        """Emit the signal of this name, and then `anything`."""
        getattr(self, part).emit()
        self.anything.emit(part)


class Work:
    """A scan with its marks, settings, regions, notes and result.

    Assigning to an attribute checks the value, so that whatever is saved can be opened again. It then emits the
    signal of that name in `changed`, such as `work.changed.split_nm`.
    So replace a value, and never change it in place: a `snapshot` relies on that too.

    Parameters
    ----------
    cube : Cube
        The scan.
    marking : Marking, optional
        The handwork, of the scan's size. Its `mask` is (rows, columns) bool. By default it is empty.
    truth : Simulation, optional
        The simulation behind a synthetic scan.

    Examples
    --------
    >>> import napari_moldrestore as mr
    >>> sample = mr.make_sample(size=64, bands=25)
    >>> work = mr.Work(sample.moldy)
    >>> work.marking.load_mask(sample.mask)
    >>> work.method, work.split_nm = "telea", 780
    >>> result = work.restore()
    >>> work.change_settings("telea", radius=5)
    >>> work.stale
    'The settings have changed since this result was made.'
    """

    changed: WorkSignals

    method: str = DEFAULT_METHOD
    settings: Mapping[str, Mapping[str, Any]]
    """Each method's settings that the user chose. The split wavelength is shared, and not here."""
    split_nm: float = CommonSettings.split_nm
    regions: tuple[Region, ...] = ()
    pigments: Pigments | None = None
    shapes: np.ndarray | None = None
    """(rows, columns) uint8: 1 where the user drew shapes for simulated mold."""
    record: Record = Record()
    provenance: Provenance | None = None
    """Only a leaf of an album has one."""
    later: Later | None = None
    """A later capture of the object."""
    retouches: tuple[Retouch, ...] = ()
    """The spots on which the method is overruled by hand. They outlast any restoration."""
    restoration: Restoration | None = None
    self_check: SelfCheck | None = None
    """The check of the present restoration. A new restoration clears it."""

    def __init__(self, cube: Cube, marking: Marking | None = None, truth: Simulation | None = None) -> None:
        vars(self)["changed"] = WorkSignals()
        self.cube = cube
        self.truth = truth
        self.marking = marking or Marking(cube.size)
        self.settings = {}
        self.record = starting_record(cube)

    def __setattr__(self, name: str, value: Any) -> None:
        value = checked(name, value, self.cube.size if "cube" in vars(self) else None)
        if name == "restoration":
            super().__setattr__("self_check", None)
        if name == "marking":
            if "marking" in vars(self):
                self.marking.changed.disconnect(self._marking_changed)
            value.changed.connect(self._marking_changed)
        super().__setattr__(name, value)
        self.changed.announce(name)

    def snapshot(self) -> Self:
        """The work as it stands now, for another thread to read while the user goes on. It copies no image."""
        twin = copy(self)
        vars(twin)["marking"] = copy(self.marking)
        return twin

    @property
    def chosen_settings(self) -> dict[str, Any]:
        """The chosen method's settings, as keywords for `restore`."""
        return {**self.settings.get(self.method, {}), "split_nm": self.split_nm}

    @property
    def all_retouches(self) -> tuple[Retouch, ...]:
        """The retouches, and last the one that leaves the unticked kinds as measured."""
        return self.retouches + unticked(self.marking.kinds)

    @property
    def kinds_pending(self) -> bool:
        """Whether pixels that have no kind yet may turn out to be of an unticked one."""
        kinds = self.marking.kinds
        return bool(kinds.unticked and not _covers(kinds.labels, self.marking.mask))

    def survey(self, fit: Fit | None = None, *, progress: Progress = SILENT) -> DamageSurvey:
        """Sort the mask into `marking.kinds`, with every decision carried over, and measure its spots.

        The `fit` of an earlier survey of this very mask spares most of the time.
        """
        found = surveyed(self, fit, progress)
        self.marking.set_kinds(found.sorting)
        return found

    def restore(self, *, progress: Progress = SILENT) -> Restoration:
        """Restore with the mask, the protection, the retouches and the settings as they stand, and keep the result."""
        marking = self.marking
        if self.kinds_pending:
            self.survey(progress=progress.part(0, 0))
        self.restoration = result = restore(
            self.cube,
            marking.mask,
            self.method,
            protected=marking.protected,
            retouches=self.all_retouches,
            trust_mask=True,
            progress=progress,
            **self.chosen_settings,
        )
        return result

    def learned(self, lessons_key: str, leaves: Iterable[str]) -> None:
        """Note which other leaves of its album the prediction was learned from."""
        later = replace(self.provenance or Provenance(), lessons_key=lessons_key, learned_from=tuple(leaves))
        if later != self.provenance:
            self.provenance = later

    def approve(self, approved: bool = True) -> None:
        """Approve the mask as it stands, or take that back. Any change to the mask takes it back too."""
        if approved and self.marking.outdated:
            raise MoldRestoreError("The mask has not caught up with the marks, so it cannot be approved yet.")
        when, key = (now(), mask_key(self.cube, self.marking.mask)) if approved else ("", "")
        self.provenance = replace(self.provenance or Provenance(), approved=when, approved_key=key)

    @property
    def is_approved(self) -> bool:
        """Whether this very mask was approved, and no mark has been made since that it has yet to catch up with."""
        key = self.provenance and self.provenance.approved_key
        return bool(key) and not self.marking.outdated and key == mask_key(self.cube, self.marking.mask)

    @property
    def mask_history(self) -> MaskHistory | None:
        """For the record of an album's leaf."""
        if self.provenance is None:
            return None
        learned_from = self.provenance.learned_from if self.marking.settings.use_prediction else ()
        return MaskHistory(learned_from, self.provenance.approved * self.is_approved)

    def change_settings(self, method: str, **values: Any) -> None:
        """Set some of a method's own settings, and keep its others."""
        self.settings = {**self.settings, method: {**self.settings.get(method, {}), **values}}

    @property
    def stale(self) -> str | None:
        """Why the restoration is out of date, if there is one and it is."""
        result = self.restoration
        if result is None:
            return None
        if result.before is not self.cube:
            return "The scan's calibration has changed since this result was made."
        if difference(result.mask, self.marking.mask):
            return "The mask has changed since this result was made."
        protected = self.marking.protected
        if marked(protected) if result.protected is None else difference(result.protected, protected):
            return "What is protected has changed since this result was made."
        if result.method != self.method:
            return "Another method has been chosen since this result was made."
        wanted = asdict(type(result.settings)()) | self.chosen_settings
        # JSON turns tuples into lists, which is no change.
        if not all(np.array_equal(value, wanted[name]) for name, value in asdict(result.settings).items()):
            return "The settings have changed since this result was made."
        if self.kinds_pending:
            return KINDS_PENDING
        return RETOUCHES_CHANGED if result.retouches != self.all_retouches else None

    @property
    def why_not_current(self) -> str | None:
        """Why there is no restoration that may be exported."""
        if self.restoration is None:
            return "There is no result to export yet. Restore first."
        return self.stale and f"{self.stale} Restore again before you export."

    @property
    def title(self) -> str:
        return self.record.object or self.cube.name

    @property
    def file_name(self) -> str:
        """The object's or the scan's name, as any system allows it in a file's name."""
        return re.sub(r"[^\w()-]+", " ", self.title)[:60].strip() or "Scan"

    def _marking_changed(self) -> None:
        self.changed.announce("marking")


@remembered
def _covers(labels: np.ndarray, mask: np.ndarray) -> bool:
    return bool(labels[mask].all())
