"""The Open step's controls for turning counts into reflectance."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

from qtpy.QtWidgets import QCheckBox, QDoubleSpinBox, QLineEdit

from ....errors import MoldRestoreError
from ....formats.stacks.planes import CURVE
from ...jobs.names import Job
from ...step import Step
from ...widgets import dialogs
from ...widgets.controls import Folded, row, show_value, tip
from .opening import Opening

TILE = "White tile"
_OPTIONS = (
    "white_level",
    "white_tile",
    "white_reference",
    "dark_reference",
    "white_reflectance",
    "references",
    "unused",
)


class Calibration(Folded):
    def __init__(self, step: Step, opening: Opening, outline_tile: Callable[[], None]) -> None:
        super().__init__("Calibration", "Turn a camera's counts into reflectance. Your marks are kept.")
        self._step, self._opening = step, opening
        self.level = QLineEdit()
        tip(self.level, "The value that counts as white. Lower it to brighten the picture, then press Enter.")
        self.level.editingFinished.connect(self._set_level)
        self.reflectance = QDoubleSpinBox()
        self.reflectance.setRange(1, 100)
        self.reflectance.setDecimals(1)
        self.reflectance.setSuffix(" %")
        self.reflectance.setKeyboardTracking(False)
        tip(self.reflectance, "How much light your white tile or target reflects, from its certificate")
        self.reflectance.valueChanged.connect(lambda percent: opening.change(white_reflectance=percent / 100))
        self.automatic = QCheckBox("Use references found beside the scan")
        tip(self.automatic, "Specim's WHITEREF and DARKREF files, or Headwall's whiteReference and darkReference")
        self.automatic.clicked.connect(lambda on: opening.change(references=on, unused=None, white_level=None))
        self.curve = QCheckBox("Undo the pictures' tone curve")
        tip(self.curve, "Clear this if the pictures are linear, and only labelled as sRGB or with a gamma")
        self.curve.clicked.connect(lambda on: opening.change(linearise=on, white_level=None))
        self.tile = step.button("Outline a white tile", "Drag a rectangle inside a tile in the picture", outline_tile)
        self.tile.setCheckable(True)
        self.references = [
            step.button(f"{kind.title()} reference…", f"Choose the scan {what}", partial(self._choose, kind))
            for kind, what in (("white", "of the white target"), ("dark", "made with the shutter closed"))
        ]
        self.reset = step.button(
            "Reset", "Go back to how the scan was first opened", lambda: opening.change(**dict.fromkeys(_OPTIONS))
        )
        self.add(
            row("White level", self.level, self.reset),
            row(self.tile, "reflecting", self.reflectance),
            row(*self.references),
            self.automatic,
            self.curve,
        )

    def refresh(self) -> None:
        if self._step.session.jobs.running(
            Job.OPENING
        ):  # What the user has just entered stays until it has taken effect.
            return
        cube, origin = self._step.work.cube, self._opening.origin
        if not self.level.isModified():
            self.level.setText(f"{cube.white:g}")
        show_value(self.reflectance, 100 * origin.options.get("white_reflectance", 1))
        self.automatic.setChecked(origin.options.get("references", True) and "unused" not in origin.options)
        self.curve.setVisible(any(CURVE in note for note in cube.notes))
        self.curve.setChecked(origin.options.get("linearise", True))
        self.automatic.setVisible(bool(cube.source and cube.source.header))
        has_files = isinstance(origin.base, Path)
        for button in self.references:
            button.disable_because(None if has_files else "A layer takes no references. Outline a white tile instead.")
        self.reset.disable_because(
            None if origin.options.keys() & _OPTIONS else "The calibration has not been changed."
        )

    def _set_level(self) -> None:
        if not self.level.isModified():
            return
        self.level.setModified(False)
        text = self.level.text().strip()
        with self._step.session.reporting():
            self._step.session.say("")
            try:
                # A comma before three digits groups thousands, and any other is a decimal mark.
                level = float(re.sub(r"[, ](?=\d{3}\b)", "", text).replace(",", ".")) if text else None
            except ValueError:
                raise MoldRestoreError(f"The white level must be a number, such as 4095, not '{text}'.") from None
            self._opening.change(white_level=level)

    def _choose(self, kind: str) -> None:
        scan = self._opening.origin.base
        assert isinstance(scan, Path)
        title, kinds = f"The {kind} reference", "ENVI or TIFF (*.hdr *.tif *.tiff);;All files (*)"
        choose = dialogs.choose_folder if scan.is_dir() else partial(dialogs.choose_file, kinds=kinds)
        if path := choose(self, title, start=scan.parent):
            self._opening.change(**{f"{kind}_reference": str(path)}, white_level=None)
