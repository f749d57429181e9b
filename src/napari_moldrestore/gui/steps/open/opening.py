"""The jobs behind the Open step: opening, recalibrating, and moving between a scan and a detail of it."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from psygnal import Signal

from ....cube import Cube, of_size
from ....errors import Undecided
from ....formats.origin import Origin
from ....formats.wavelengths.lists import MissingWavelengths
from ....progress import Progress
from ....project.album.album import Album
from ....project.batch.collection import is_album
from ....project.detail import to_detail, to_whole
from ....project.storage.checksums import is_sample
from ....project.work import Work
from ....sample import arguments_of, make_sample
from ...jobs.names import Job
from ...saving import Move
from ...session import Session

Options = Mapping[str, Any]
"""Keywords of `open_cube`."""


class Opening:
    asked = Signal(object, object)
    """The user must settle something: a MissingWavelengths or an Undecided, and what takes the answer as `Options`."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._origin: tuple[Cube, Origin] | None = None
        self._whole: tuple[Work, Work, Origin] | None = None
        """A detail's work, with the work on the whole scan that it came from and that scan's origin."""
        session.opened.connect(self._forget_others)

    @property
    def origin(self) -> Origin:
        """How the present scan was opened."""
        assert self._session.work is not None
        cube = self._session.work.cube
        if self._origin and self._origin[0] is cube:
            return self._origin[1]
        if cube.source and is_sample(cube) and "detail" in cube.source.options:  # From saved work.
            made: dict[str, Any] = arguments_of(cube.source.options)
            return Origin(lambda: make_sample(**made).moldy, {"detail": cube.source.options["detail"]})
        return Origin.of(cube)

    @property
    def corner(self) -> tuple[int, int]:
        """Where the picture's top left pixel lies in the whole scan."""
        top, left, *_ = self.origin.options.get("detail", (0, 0))
        return top, left

    def open_path(self, path: Path) -> None:
        """A scan or, if it is a folder of several, an album."""

        def done(album: Album | None) -> None:
            self._session.leafing.open(album) if album else self.open_scan(path)

        if not path.is_dir():
            return self.open_scan(path)
        known = self._session.leafing.album_at(path)
        self._session.jobs.run(Job.OPENING, lambda progress: known or (Album(path) if is_album(path) else None), done)

    def open_scan(self, path: Path) -> None:
        self.open_new(lambda answers: Origin(path).changed(**answers))

    def open_new(
        self, find: Callable[[Options], Origin], answers: Options | None = None, then: Callable[[], object] = tuple
    ) -> None:
        """Start new work on the scan that `find(answers)` gives, asking for what it lacks."""

        def work(progress: Progress) -> tuple[Origin, Work]:
            origin = find(answers or {})
            return origin, Work(origin.open(progress))

        def done(opened: tuple[Origin, Work]) -> None:
            then()
            self._adopt(*opened)

        self._run(work, done, lambda answer: self.open_new(find, {**(answers or {}), **answer}, then))

    def open_sample(self) -> None:
        def work(progress: Progress) -> Work:
            sample = make_sample(progress=progress)
            return Work(sample.moldy, truth=sample)

        self._session.jobs.run(Job.OPENING, work, self._session.adopt)

    def change(
        self,
        then: Callable[[], object] = tuple,
        failed: Callable[[Exception], object] | None = None,
        /,
        **options: Any,
    ) -> None:
        """Open the same pixels with other calibration, wavelengths, bands or infrared. The handwork stays."""
        origin, work = self.origin.changed(**options), self._session.work
        assert work is not None

        def done(cube: Cube) -> None:
            self._remember(cube, origin)
            if options.keys() & {"pictures", "linearise", "register", "infrared"} or cube.shape != work.cube.shape:
                work.restoration = None  # Its pixels are the stored numbers of other bands.
            work.cube = cube
            then()

        self._run(origin.open, done, lambda answer: self.change(then, failed, **{**options, **answer}), failed)

    def move_to(self, path: Path) -> None:
        """Take the handwork to another file that shows the same pixels."""
        origin, work = Origin(path).changed(detail=self.origin.options.get("detail")), self._session.work
        assert work is not None

        def done(cube: Cube) -> None:
            of_size(work.marking.mask, cube.size)
            moved = to_detail(work, cube, (0, 0))
            self._adopt(origin, moved)
            self._save(moved)

        self._session.jobs.run(Job.OPENING, origin.open, done)

    def show_part(self, detail: list[int] | None) -> None:
        """Move to a rectangle of the whole scan, or back to all of it, taking the handwork along."""
        work, origin, corner = self._session.work, self.origin, self.corner
        assert work is not None
        whole_origin, wanted = origin.changed(detail=None), origin.changed(detail=detail)
        earlier, earlier_origin = (self._whole[1:]) if self._whole else (work, origin)
        reusable = earlier_origin.options == whole_origin.options

        def cubes(progress: Progress) -> tuple[Cube, Cube | None]:
            whole = earlier.cube if reusable else whole_origin.open(progress)
            return whole, wanted.open(progress) if detail else None

        def done(opened: tuple[Cube, Cube | None]) -> None:
            # The handwork is read only now, so that strokes made while the job ran come along.
            (cube, part), whole = opened, work
            if "detail" in origin.options:
                whole = to_whole(work, Work(cube) if earlier is work else earlier, corner)
                whole.cube = cube
            if part is None or detail is None:
                self._adopt(whole_origin, whole, Move.TO_WHOLE)
            else:
                narrowed = to_detail(whole, part, (detail[0], detail[1]))
                self._whole = narrowed, whole, whole_origin
                self._adopt(wanted, narrowed, Move.TO_DETAIL)
            self._save(self._session.work)

        self._session.jobs.run(Job.OPENING, cubes, done)

    @staticmethod
    def _save(moved: Work | None) -> None:
        if moved is not None and not moved.marking.is_blank:
            moved.changed.announce("marking")  # Handwork in its new place is saved like any edit.

    def _run(
        self,
        work: Callable[[Progress], Any],
        done: Callable[[Any], None],
        retry: Callable[[Options], None],
        report: Callable[[Exception], object] | None = None,
    ) -> None:
        def failed(error: Exception) -> None:
            if isinstance(error, MissingWavelengths | Undecided):
                self.asked.emit(error, retry)
            else:
                (report or self._session.report)(error)

        self._session.jobs.run(Job.OPENING, work, done, on_error=failed)

    def _adopt(self, origin: Origin, work: Work, move: Move | None = None) -> None:
        self._remember(work.cube, origin)
        self._session.adopt(work, move=move)

    def _remember(self, cube: Cube, origin: Origin) -> None:
        """A scan with files knows its own origin."""
        self._origin = None if isinstance(origin.base, Path) else (cube, origin)

    def _forget_others(self, work: Work) -> None:
        if self._whole and self._whole[0] is not work:
            self._whole = None
        if self._origin and self._origin[0] is not work.cube:
            self._origin = None
