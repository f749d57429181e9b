"""Reference spectra: loading a library, and its ranking at one pinned point."""

from collections.abc import Callable
from functools import partial

from qtpy.QtCore import QSignalBlocker
from qtpy.QtWidgets import QListWidget

from ....cube import Cube
from ....formats.libraries.reading import read_library
from ....formats.libraries.reference import Reference
from ....spectra.curves import Curve
from ....spectra.matching import Ranking, rank_references
from ....spectra.regions import Region
from ...jobs.names import Job
from ...jobs.runner import explain
from ...step import Step
from ...widgets import dialogs
from ...widgets.controls import Choice, Folded, Text, row, tip

KINDS = "Reference spectra (*.csv *.tsv *.txt *.sli *.hdr);;All files (*)"
LISTED, HEIGHT = 100, 66


class References(Folded):
    """While it is unfolded and has a ranking, its `curves` take the plot. It calls `redraw` when they change."""

    def __init__(self, step: Step, redraw: Callable[[], object]) -> None:
        super().__init__("Reference spectra", "Set a point's spectrum beside those of known pigments")
        self._step, self._session, self._redraw = step, step.session, redraw
        self.ranking: Ranking | None = None
        self._regions: tuple[Region, ...] = ()
        self.load = step.button("Load…", "A CSV table of spectra, or an ENVI spectral library", self._load)
        self.remove = step.button("Remove", "Put these references away", partial(self._take, ()))
        self.place = Choice("The point or region whose spectrum is compared")
        self.list = QListWidget()
        self.list.setFixedHeight(HEIGHT)
        self.list.setStyleSheet("QListWidget::item { padding: 0; margin: 0; }")
        self.sentence = Text(tone="muted")
        self.body.layout().setContentsMargins(0, 0, 0, 0)
        self.add(row(self.load, self.remove, self.place), self.sentence, self.list)
        self.list.currentRowChanged.connect(lambda line: redraw())
        self.place.currentIndexChanged.connect(lambda index: self.rank())
        self.toggle.toggled.connect(lambda unfolded: self.rank() if unfolded else self._put_away())
        changed = self._session.changed
        for signal in (changed.cube, changed.regions, changed.restoration, self._session.surveying.changed):
            signal.connect(self.rank)

    @property
    def unfolded(self) -> bool:
        return self.toggle.isChecked()

    @property
    def curves(self) -> tuple[Curve, ...]:
        line = self.list.currentRow() if self.list.selectedItems() else -1
        return self.ranking.drawn(self.ranking.matches[line : line + 1] if line >= 0 else ()) if self.ranking else ()

    def opened(self) -> None:
        """The library stays for the next scan."""
        photograph = self._step.work.cube.photograph is not None
        self.setVisible(not photograph)
        self.toggle.setChecked(self.unfolded and not photograph)
        self.rank()

    def rank(self) -> None:
        work, library = self._session.work, self._session.library
        self._session.jobs.cancel(Job.RANKING)
        if work is None or not self.unfolded:
            self.ranking = None
            return
        if work.regions is not self._regions:
            self._list_places(work.regions)
        self.remove.setVisible(bool(library))
        self.place.setVisible(bool(library and work.regions))
        if not library:
            self._show(None, "Load a table with wavelengths down its first column, and a column for each reference.")
        elif not work.regions:
            self._show(None, f"{len(library):,} loaded. Click the painting to pin a point.")
        else:
            rank = partial(
                rank_references, work.cube, work.regions[self.place.currentIndex()], library, self._restored()
            )
            self._session.jobs.run(
                Job.RANKING,
                lambda progress: rank(),
                self._show,
                on_error=lambda error: self._show(None, explain(error)),
                quiet=True,
            )

    def _put_away(self) -> None:
        self._session.jobs.cancel(Job.RANKING)
        self._show(None)

    def _restored(self) -> Cube | None:
        """Before there is a current restoration, the survey's prediction serves."""
        work, surveying = self._step.work, self._session.surveying
        if work.restoration and not work.stale:
            return work.restoration.after
        return surveying.fit.after if surveying.fit and surveying.current else None

    def _list_places(self, regions: tuple[Region, ...]) -> None:
        """A new pin becomes the one that is compared."""
        chosen = self.place.currentIndex() if len(regions) == len(self._regions) else len(regions) - 1
        self._regions = regions
        with QSignalBlocker(self.place):
            self.place.clear()
            self.place.addItems([region.name for region in regions])
            self.place.setCurrentIndex(chosen)

    def _show(self, ranking: Ranking | None, otherwise: str = "") -> None:
        self.ranking = ranking
        with QSignalBlocker(self.list):
            self.list.clear()
            if ranking:
                self.list.addItems([f"{match.degrees:.1f}°   {match.name}" for match in ranking.matches[:LISTED]])
                tip(self.list, "By spectral angle: 0° is the same shape. Click a line to draw that reference.")
        self.list.setVisible(ranking is not None)
        self.sentence.setText(f"{ranking.caveat} {ranking.basis}" if ranking else otherwise)
        self._redraw()

    def _load(self) -> None:
        if path := dialogs.choose_file(self, "Load reference spectra", KINDS):
            self._session.jobs.run(Job.LOADING_FILE, lambda progress: read_library(path), self._take, about=path.name)

    def _take(self, library: tuple[Reference, ...]) -> None:
        self._session.library = library
        self.rank()
