"""Step 1: open a scan, see what was assumed about it, calibrate it, or pick a detail."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from qtpy.QtWidgets import QCheckBox

from ....cube import describe
from ....errors import Undecided
from ....formats.arrays.containers import ARRAY_SUFFIXES
from ....formats.calibration import calibration_doubt
from ....formats.envi.pairs import DATA_SUFFIXES
from ....formats.photographs.tags import SUFFIXES
from ....formats.references.finding import camera_reflectance
from ....formats.wavelengths.lists import MissingWavelengths
from ....project.storage.link import is_sample
from ....project.storage.saved import SUFFIX, is_saved_work
from ....restoration.registry import METHODS
from ....restoration.run import why_unusable
from ...reopening import open_work
from ...session import Session, StepName
from ...step import Step
from ...widgets import dialogs
from ...widgets.controls import Folded, Text, column, reveal, row, tip
from .album import AlbumOffers
from .bands import BandTable
from .calibration import TILE, Calibration
from .infrared import Infrared
from .layer import LayerOffer
from .opening import Opening, Options
from .prompt import Prompt
from .rectangle import Rectangle

DETAIL = "Detail"
_PATTERNS = " ".join(f"*{suffix}" for suffix in (".hdr", SUFFIX, *SUFFIXES, *ARRAY_SUFFIXES, *DATA_SUFFIXES[1:]))
_HINTS = {
    DETAIL: "Drag a rectangle around the part that you want to work on.",
    TILE: "Drag a rectangle inside the white tile.",
}
_ALBUM = "This is an album. Choose a leaf below that shows the damage well, and mark it. The others learn from it."


class OpenStep(Step):
    title = StepName.OPEN
    purpose = "Open a scan, a photograph, a folder of bands, saved work or the sample"
    needs_scan = False

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.opening, self._rectangle = Opening(session), Rectangle(session)
        self.opening.asked.connect(self._ask)
        session.leafing.asked.connect(self._ask)
        self.keys = {"Escape": self._escape}
        self.infrared = Infrared(self, self.opening)
        self.prompt = Prompt(self)
        self.facts, self.notes, self.warning = Text(), Text(tone="muted"), Text(tone="warning")
        self.detail = self.button(
            "Work on a detail",
            "Drag a rectangle to work on that part alone, which is quicker. Your marks come along.",
            lambda: self._draw(DETAIL),
        )
        self.detail.setCheckable(True)
        self.whole = self.button(
            "Whole scan", "Go back to the whole scan, with the marks made here", lambda: self.opening.show_part(None)
        )
        self.calibration = Calibration(self, self.opening, lambda: self._draw(TILE))
        self.calibration.add(
            self.button("Correct the wavelengths…", "Replace the wavelengths that the file gives", self._correct)
        )
        self.assumed = Folded("What was assumed", "How this file was read. It also goes into the report.", self.notes)
        self.assumed.toggle.setChecked(True)
        self.table = BandTable(self, self._use_pictures)
        self.register = QCheckBox("Bring the bands into register")
        tip(self.register, "Move the bands that lie whole pixels from the others. Your marks are kept.")
        self.register.clicked.connect(lambda on: self.opening.change(register=on))
        self.bands = Folded("Bands", "Which pictures of the folder are used, and at what wavelengths", self.table)
        self.bands.add(self.register)
        self._camera_s_own: Path | None = None
        self.camera = self.button(
            "Use the camera's own reflectance",
            "Open the reflectance that the camera has worked out, in its folder 'results'. Your marks come along.",
            self._use_camera_s_own,
        )
        self._parts = row(self.detail, self.whole)
        self.about = column(
            self.facts,
            self.warning,
            self.infrared,
            self.onward(StepName.MARK, "mark the damage"),
            self._parts,
            self.camera,
            self.bands,
            self.assumed,
            self.calibration,
        )
        self.choose = self.button(
            "Open a scan…",
            "A photograph, an ENVI scan, a multi-page TIFF, a MATLAB, HDF5 or NumPy file, or saved work",
            self._choose_file,
        )
        self.layer_offer = LayerOffer(self, self.opening)
        self.album_offers = AlbumOffers(self, self.opening)
        self.openers = column(
            self.choose,
            row(
                self.button(
                    "Open a folder…",
                    "An album of scans or photographs, one TIFF or PNG a band, or a camera's folder",
                    self._choose_folder,
                ),
                self.button("Try the sample", "A synthetic painting with simulated mold", self.opening.open_sample),
            ),
            self.layer_offer,
            self.album_offers,
        )
        self.add(self.prompt, self.infrared.matching, self.openers, self.about)
        self.prompt.asking.connect(lambda _: self.refresh())

    def open_path(self, path: Path) -> None:
        """A scan of any kind, or saved work."""
        self.session.say("")
        self.prompt.dismiss()
        path = path.absolute()  # Dialogs join a relative one to the last folder.
        dialogs.remember(path.parent)
        if is_saved_work(path):
            open_work(self.session, path)
        else:
            self.session.go_to(self.title)
            self.opening.open_path(path)

    def opened(self) -> None:
        self.infrared.stop()
        self.prompt.dismiss()
        source = self.work.cube.source
        self._camera_s_own = camera_reflectance(source.path) if source and source.header else None

    def deactivated(self) -> None:
        self._rectangle.stop()
        self.infrared.stop()

    def dragged(self, event: Any) -> Iterator[None] | None:
        if self.infrared.points.path:
            return self.infrared.points.dragged(event)
        return self._rectangle.dragged(event) if self._rectangle.purpose else None

    def refresh(self) -> None:
        work, purpose = self.session.work, self._rectangle.purpose
        matching = self.infrared.points.path is not None and self.prompt.isHidden()
        self.infrared.matching.setVisible(matching)
        self.openers.setVisible(self.prompt.isHidden() and not matching)
        self.about.setVisible(work is not None and self.prompt.isHidden() and not matching)
        self.choose.set_main(work is None)
        self.album_offers.refresh()
        if not self.prompt.isHidden():
            self.hint.setText("")
            return
        if work is None:
            self.hint.setText("Open a scan or a photograph, drop a scan or saved work here, or try the sample.")
            return
        cube, in_detail = work.cube, "detail" in self.opening.origin.options
        in_album = self.session.leafing.place is not None
        usual = self.infrared.hint or (
            _ALBUM if in_album else "Check that the picture looks right, then go on to Mark."
        )
        self.hint.setText(_HINTS.get(purpose or "", usual))
        self.infrared.refresh()
        self.summarise(f"{cube.name} (detail)" if in_detail else cube.name)
        self.facts.setText(describe(cube))
        self.notes.setText("\n".join(f"• {note}" for note in cube.notes) or "Nothing: the file says it all.")
        self.warning.setText(f"{self._about_methods()} {calibration_doubt(cube)}".strip())
        self.detail.setChecked(purpose == DETAIL)
        self.whole.disable_because(None if in_detail else "The whole scan is open.")
        self._parts.setVisible(not in_album)  # A leaf is worked on whole.
        self.camera.setVisible(self._camera_s_own is not None and not in_album)
        pictures = cube.source.pictures if cube.source else ()
        self.bands.setVisible(bool(pictures))
        self.table.show_rows(pictures)
        self.register.setChecked(self.opening.origin.options.get("register", True) is not False)
        self.calibration.setVisible(not (is_sample(cube) or cube.photograph))
        self.calibration.tile.setChecked(purpose == TILE)
        self.calibration.refresh()

    def _about_methods(self) -> str:
        work = self.work
        reasons = {method.title: why_unusable(method, work.cube, work.split_nm) for method in METHODS.values()}
        reason = reasons[METHODS[work.method].title]
        usable = ", ".join(title for title, why in reasons.items() if not why)
        return f"{reason} Methods that can work now: {usable or 'none'}." if reason else ""

    def _choose_file(self) -> None:
        kinds = f"Scans, photographs and saved work ({_PATTERNS});;All files (*)"
        if path := dialogs.choose_file(self, "Open a scan", kinds):
            self.open_path(path)

    def _choose_folder(self) -> None:
        if path := dialogs.choose_folder(self, "Open an album, or a folder of bands"):
            self.open_path(path)

    def _ask(self, error: MissingWavelengths | Undecided, on_answer: Callable[[Options], object]) -> None:
        self.session.go_to(self.title)
        self.prompt.ask(error, on_answer)
        reveal(self.prompt)

    def _escape(self) -> None:
        self.infrared.stop()
        self._draw(None)

    def _use_pictures(self, pictures: dict[str, float]) -> None:
        self.opening.change(pictures=pictures, register=self.register.isChecked())

    def _use_camera_s_own(self) -> None:
        assert self._camera_s_own is not None
        self.opening.move_to(self._camera_s_own)

    def _correct(self) -> None:
        self._ask(MissingWavelengths("", self.work.cube.shape[2]), lambda answer: self.opening.change(**answer))

    def _draw(self, purpose: str | None) -> None:
        """Wait for a rectangle. Pressing the same button again gives up."""
        again = purpose == self._rectangle.purpose
        self._rectangle.stop()
        if purpose and not again:
            self._rectangle.ask(purpose, lambda corners: self._drawn(purpose, corners))
        self.refresh()

    def _drawn(self, purpose: str, corners: list[int]) -> None:
        corners = [at + shift for at, shift in zip(corners, self.opening.corner * 2, strict=True)]
        if purpose == DETAIL:
            self.opening.show_part(corners)
        else:
            self.opening.change(white_tile=corners, white_level=None)
