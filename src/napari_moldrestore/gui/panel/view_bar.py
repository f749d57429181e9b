"""The head of the dock: how the painting is shown, in whichever step."""

from qtpy.QtCore import QSignalBlocker, Qt
from qtpy.QtWidgets import QCheckBox, QLabel, QSlider, QVBoxLayout, QWidget

from ... import colour
from ..session import Session
from ..widgets.controls import Choice, Text, row, tip
from .zoom import Zoom

RESTORED = "Show the predicted paint in place of the damage. While this is on, it follows your corrections to the mask."


class ViewBar(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._pictures = session, session.pictures
        self.restored = QCheckBox("Restored")
        self.view = Choice("How the scan is turned into a picture. Before and after are always shown alike.")
        for view, title in (*colour.VIEWS.items(), (None, "One band")):
            self.view.addItem(title, view)
        self.zoom = Zoom(session)
        self.caveat = Text(tone="muted")
        self.band = QSlider(Qt.Orientation.Horizontal)
        self.wavelength = QLabel()
        self._bands = row(self.band, self.wavelength)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(4, 0, 4, 0)
        layout.addWidget(row("View", self.view, self.zoom, self.restored))
        layout.addWidget(self._bands)
        layout.addWidget(self.caveat)
        self.view.currentIndexChanged.connect(self._choose)
        self.band.valueChanged.connect(self._pictures.show_band)
        self.restored.clicked.connect(lambda on: session.comparison.show("restored" if on else "measured"))
        for signal in (
            self._pictures.changed,
            self._pictures.drawn,
            session.comparison.changed,
            session.changed.anything,
        ):
            signal.connect(self._refresh)
        self._refresh()

    def _choose(self) -> None:
        if view := self.view.currentData():
            self._pictures.show_view(view)
        else:
            self._pictures.show_band(self._pictures.band)

    def _refresh(self) -> None:
        pictures, cube = self._pictures, self._pictures.cube
        self.setEnabled(cube is not None)
        self._bands.setVisible(pictures.one_band)
        work = self._session.work
        self.restored.setChecked(self._session.comparison.shown)
        self.restored.setEnabled(work is not None and work.restoration is not None)
        tip(self.restored, RESTORED if self.restored.isEnabled() else "There is no restoration to show yet.")
        if cube is None:
            return
        with QSignalBlocker(self.view), QSignalBlocker(self.band):
            self.view.setCurrentIndex(len(colour.VIEWS) if pictures.one_band else self.view.findData(pictures.view))
            self.band.setMaximum(cube.shape[2] - 1)
            self.band.setValue(pictures.band)
        for index, view in enumerate(colour.VIEWS):
            lacking = view not in colour.views_of(cube)
            self.view.view().setRowHidden(index, lacking)
            self.view.model().item(index).setEnabled(not lacking)
        tip(self.band, "Go through the wavelengths. Most damage fades towards the longer ones, at the right.")
        self.wavelength.setText(cube.band_name(pictures.band))
        if pictures.painter.picture and pictures.painter.picture.unfinished:
            self.caveat.setText("The picture is still being sharpened. You need not wait for it.")
        elif pictures.one_band:
            self.caveat.setText("" if cube.good[pictures.band] else "The file marks this band as bad.")
        else:
            self.caveat.setText(colour.caveat(cube, pictures.view))
