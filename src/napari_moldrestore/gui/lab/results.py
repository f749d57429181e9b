"""A comparison as a table, pictures, curves and pigment maps: over all spots, or in one."""

from __future__ import annotations

import html
from typing import TYPE_CHECKING

import numpy as np
from qtpy.QtCore import QSignalBlocker, Qt
from qtpy.QtWidgets import QLabel, QTabWidget, QVBoxLayout, QWidget

from ...evaluation.comparison import tables
from ...evaluation.trials import colour_of
from ..session import Session
from ..widgets.controls import Choice, Text, column, row
from ..widgets.item_views import PictureGrid, SortedTable
from ..widgets.plots import Plot

if TYPE_CHECKING:
    from ...evaluation.comparison.run import Comparison, Entry

SPECTRA = "Mean reflectance"
TABS = {
    "Table": "Each method's errors.",
    "Pictures": "Each method's result, in true colour.",
    "Curves": "Each method's error at each wavelength.",
    "Pigment maps": "What the classifier takes each pixel for. Paint some pigments to get this.",
    "Pigment table": "How well each pigment is recognised. Paint some pigments to get this.",
}


class Results(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.comparison: Comparison | None = None
        self.heading = Text()
        self.spots = Choice("Look at all the mold together, or closely at one spot. The largest come first.")
        self.table, self.pigment_table = SortedTable(), SortedTable()
        self.notes, self.failures, self.caveats = Text(), Text(tone="warning"), Text(tone="muted")
        self.pictures = PictureGrid(196, "The restored pictures are predictions. Choose a spot to look closely.")
        self.maps = PictureGrid(196, "Each pixel in the colour of the pigment that it was taken for.")
        self.key = QLabel(wordWrap=True, textFormat=Qt.TextFormat.RichText)
        self.measure = Choice("What is drawn for each wavelength.")
        self.plot = Plot(session.viewer, session.jobs, x_label="Wavelength (nm)", y_label=" ")
        self.tabs = QTabWidget()
        pages = (
            column(self.table, self.notes),
            self.pictures,
            column(row("Show", self.measure), self.plot),
            column(self.maps, self.key),
            self.pigment_table,
        )
        pages[2].layout().setStretch(1, 1)
        for page, (title, about) in zip(pages, TABS.items(), strict=True):
            self.tabs.setTabToolTip(self.tabs.addTab(page, title), about)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        for part in (self.heading, self.caveats, row("Look at", self.spots), self.tabs, self.failures):
            layout.addWidget(part)
        self.spots.currentIndexChanged.connect(self._draw)
        self.measure.currentIndexChanged.connect(self._draw_curves)
        self.picked = self.table.selectionModel().selectionChanged
        self.picked.connect(self._show_notes)

    @property
    def spot(self) -> int | None:
        return self.spots.currentData()

    @property
    def entry(self) -> Entry | None:
        """The one whose row is selected."""
        entries = self.comparison.entries if self.comparison else ()
        return next((entry for entry in entries if entry.label == self.table.selected), None)

    def show_comparison(self, comparison: Comparison | None) -> None:
        """A later stage of the same comparison keeps the user's choice of spot, measure and order."""
        same = comparison and self.comparison and comparison.spots is self.comparison.spots
        self.comparison = comparison
        if not same:
            self._offer_choices()
        self._draw()

    def show_preview(self, pictures: dict[str, np.ndarray]) -> None:
        """Until the next choice of spot. The comparison's other pages stay."""
        self.pictures.show_pictures(pictures)
        self.tabs.setTabEnabled(1, True)
        self.tabs.setCurrentWidget(self.pictures)

    def _offer_choices(self) -> None:
        comparison = self.comparison
        with QSignalBlocker(self.spots), QSignalBlocker(self.measure):
            self.spots.clear()
            self.measure.clear()
            self.spots.addItem("All spots", None)
            if comparison is not None:
                for spot in np.argsort(-comparison.spots[:, 2], kind="stable").tolist():
                    down, across, pixels = comparison.spots[spot]
                    self.spots.addItem(f"Spot {spot + 1}: {pixels:,} px at row {down}, column {across}", spot)
                self.measure.addItems([item.title for item in tables.measures_in(comparison) if item.by_band])
                self.measure.addItem(SPECTRA)
        self.spots.setEnabled(comparison is not None)
        pigments = comparison and comparison.entries[0].pigments
        for at in range(1, len(TABS)):
            self.tabs.setTabEnabled(at, bool(pigments if at > 2 else comparison))
        self.tabs.setCurrentIndex(0)
        swatch = '<b style="color: {}">■</b>&nbsp;{}'.format
        names = enumerate(pigments.names if pigments else (), 1)
        self.key.setText(" &nbsp; ".join(swatch(colour_of(number), html.escape(name)) for number, name in names))

    def _draw(self) -> None:
        comparison, spot = self.comparison, self.spot
        self.caveats.setText(" ".join(tables.caveats(comparison) if comparison else ()))
        self.caveats.set_tone("warning" if comparison and comparison.truth_picture is None else "muted")
        self.failures.setText("\n".join(comparison.failures if comparison else ()))
        if comparison is None:
            self.table.show_table(tables.Table([], []))
            self.pictures.clear()
        else:
            table = tables.summary(comparison) if spot is None else tables.by_spot(comparison, [spot])
            self.table.show_table(table.without("Notes", "Spot", "Row", "Column", "Pixels"))
            self.pigment_table.show_table(tables.by_pigment(comparison))
            for grid, found in ((self.pictures, tables.pictures), (self.maps, tables.class_maps)):
                grid.show_pictures(
                    {label: comparison.close_up(whole, spot) for label, whole in found(comparison).items()}
                )
            self._draw_curves()
        self._show_notes()

    def _draw_curves(self) -> None:
        if (comparison := self.comparison) is not None:
            measure = next((item for item in tables.MEASURES if item.title == self.measure.currentText()), None)
            self.plot.y_label.setText(measure.help if measure else "The mean spectrum under the mask")
            self.plot.show_curves(
                tables.error_curves(comparison, measure, self.spot)
                if measure
                else tables.spot_spectra(comparison, self.spot)
            )

    def _show_notes(self) -> None:
        self.notes.setText(" ".join(self.entry.notes if self.entry else ()))
