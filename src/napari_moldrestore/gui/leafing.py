"""Going through an album: which leaf is open, and keeping the others up to date in the background."""

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from psygnal import Signal
from qtpy.QtCore import QLockFile

from ..cube import Cube
from ..detection.frozen import marked
from ..errors import Cancelled, MoldRestoreError, Undecided
from ..formats.wavelengths.lists import MissingWavelengths
from ..progress import Progress
from ..project.album.album import Album
from ..project.album.leaf import Leaf, State, small_picture, tinted
from ..project.album.standing import Standing
from ..project.work import Work, WorkSignals
from .jobs.names import Job
from .jobs.runner import Runner, explain
from .saving import Saving
from .surveying import Surveying

BACKGROUND = (Job.APPLYING, Job.MEASURING_LEAVES)
URGENT = (Job.APPLYING, Job.RESTORING, Job.CHECKING, Job.EXPORTING)
"""Measuring the leaves gives way to these, for which the user waits."""


class Place(NamedTuple):
    album: Album
    name: str


class Leafing:
    """The open leaf is autosaved into the album. Its marks reach the others when it is left, or on `share`."""

    changed = Signal()
    """The album, the open leaf or the state of any leaf has changed."""
    taught = Signal()
    """The other leaves have more to teach than the open one has learned."""
    asked = Signal(object, object)
    """As `Opening.asked`, about a leaf."""

    def __init__(
        self,
        jobs: Runner,
        saving: Saving,
        surveying: Surveying,
        changed: WorkSignals,
        adopt: Callable[..., object],
        say: Callable[..., object],
    ) -> None:
        self._jobs, self._saving, self._surveying, self._adopt, self._say = jobs, saving, surveying, adopt, say
        self.place: Place | None = None
        self.leaf: Leaf | None = None
        """The open leaf as it stands, which may be ahead of what the album knows of it."""
        self._work: Work | None = None
        self._lock: QLockFile | None = None
        self._picture: tuple[Cube, np.ndarray] | None = None
        self._lessons_key, self._applying = "", False
        changed.anything.connect(self._sum_up)
        surveying.changed.connect(self._sum_up)
        jobs.switched.connect(self._job_switched)

    @property
    def leaves(self) -> list[Leaf]:
        own = self.leaf
        leaves = self.place.album.leaves if self.place else ()
        return [own if own and leaf.name == own.name else leaf for leaf in leaves]

    @property
    def has_news(self) -> bool:
        """Whether `share` would do anything."""
        if self.place is None or self.leaf is None:
            return False
        album, name = self.place
        known, own = album.leaf(name).standing, self.leaf.standing
        others = [leaf for leaf in album.leaves if leaf.name != name]
        unshared = known.marks_key != own.marks_key or (album.leads(name) and known.settings != own.settings)
        stopped = bool(album.due()) and not self._jobs.running(Job.APPLYING)
        return stopped or (unshared and any(leaf.state != State.APPROVED for leaf in others))

    @property
    def why_not_approvable(self) -> str | None:
        if self._jobs.running(Job.OPENING) or self._work is None:
            return "A leaf is being opened."
        unsettled = self._work.marking.outdated or any(map(self._jobs.running, (Job.FINDING, Job.ADDING_SPOT)))
        return "The mask has not caught up with the marks yet." if unsettled else None

    @property
    def advice(self) -> str:
        """For the Mark step, where its usual advice would be wrong. Two lines."""
        provenance = self._work.provenance if self._work else None
        if self.leaf is None or self._work is None or provenance is None:
            return ""
        if self.leaf.standing.approved:
            return "This leaf is approved. A mark that changes its mask takes the approval back."
        if provenance.learned_from and not marked(self._work.marking.mask):
            return (
                "No damage was found on this leaf. Dab any that you see, or press Approve as clean, below the picture."
            )
        if provenance.learned_from:
            return "Other leaves have taught this mask. Dab what was missed, stroke Clean where it errs, and approve."
        if provenance.lessons_key and not marked(self._work.marking.scribbles):
            return (
                "The marks on other leaves are of no use with these bands or this way of finding. Dab its own damage."
            )
        if self.leaf.standing.dabbed:
            return "Dab what was missed, and stroke Clean where it errs. Then press Approve, below the picture."
        return ""

    def album_at(self, folder: Path) -> Album | None:
        return self.place.album if self.place and self.place.album.folder.resolve() == folder.resolve() else None

    def open(self, album: Album) -> None:
        """At the first leaf that is not approved, and that opens."""
        leaves = sorted(album.leaves, key=lambda leaf: leaf.state == State.APPROVED)
        self._open(album, [leaf.name for leaf in leaves])

    def go_to(self, name: str) -> None:
        if self.place and name != self.place.name:
            self._open(self.place.album, [name])

    def approve(self) -> None:
        """Approve the open leaf, and go on to the next that is not."""
        assert self.place is not None and self._work is not None
        self._work.approve()
        leaves = self.place.album.in_turn(self.place.name)
        if names := [leaf.name for leaf in leaves if leaf.state != State.APPROVED]:
            return self._open(self.place.album, names)
        self.share()
        failed = any(leaf.fault for leaf in self.leaves)
        self._say(f"Every leaf{' that opens' * failed} is approved. Export the album in step 6.")

    def withdraw(self) -> None:
        assert self._work is not None
        self._work.approve(False)
        self._lessons_key = self._work.provenance.lessons_key if self._work.provenance else ""
        self._album_changed()

    def share(self) -> None:
        """Let the other leaves learn from the open one as it stands."""
        assert self.place is not None
        (album, name), flush = self.place, self._saving.flusher()

        def work(progress: Progress) -> None:
            flush()
            album.reread(name)
            album.retry()

        self._jobs.run(Job.SHARING_LEAF, work, lambda _: self._apply(), quiet=True)

    def place_for(self, recovered: Work) -> Place | None:
        """Autosaved work on the open leaf becomes that leaf's, unless it would replace handwork."""
        work, place = self._work, self.place
        if work is None or place is None or not place.album.is_on(place.name, recovered.cube):
            return None
        by_hand = (work.marking.scribbles, work.marking.corrections, work.marking.protected, work.marking.unsearched)
        untouched = not (work.is_approved or work.retouches or work.regions or any(image.any() for image in by_hand))
        return place if untouched and work.record == type(work.record)() else None

    def arrive(self, work: Work, place: Place | None) -> None:
        """The session has put the last work away, and adopted this one."""
        if self.place and self.leaf:
            self.place.album.reread(self.place.name)
            self.place.album.show(self.leaf)
        if self.place and not (place and place.album is self.place.album):
            self.close()
        self.place, self._picture, self._work = place, None, work if place else None
        self.leaf = place and place.album.leaf(place.name)
        if place:
            place.album.held = (place.name,)
            self._lessons_key = place.album.lessons_key(place.name)
            if work.provenance is None:  # It was recovered, and is from before the album.
                work.learned("", ())
            if work.provenance and work.provenance.lessons_key != self._lessons_key and not work.is_approved:
                work.marking.outdated = True
            self._sum_up()
            self._apply()
        self.changed.emit()

    def close(self) -> None:
        if self._lock:
            self._lock.unlock()
        self.place = self.leaf = self._work = self._lock = None
        self._jobs.cancel(*BACKGROUND)

    def _open(self, album: Album, names: list[str]) -> None:
        """The first of these that opens."""
        name, flush, warnings = names[0], self._saving.flusher(), list[str]()
        left = self.place.name if self.place and self.place.album is album else None
        if name == left:
            return self.share()
        album.held = (left, name) if left else (name,)

        def work(progress: Progress) -> Work:
            if left:  # So that the next leaf has the benefit of its marks.
                flush()
                album.reread(left)
            return album.open(name, warn=warnings.append, progress=progress)

        def done(opened: Work) -> None:
            lock = self._lock if left else _locked(album)
            try:
                self._adopt(opened, leaf=Place(album, name))
            except Cancelled:
                if lock and not left:
                    lock.unlock()
                self._release()
                raise
            self._lock = lock
            if warnings:
                self._say(" ".join(warnings), problem=True)

        def answered(options: Mapping[str, Any]) -> None:
            album.answer(name, options)
            self._open(album, names)

        def failed(error: Exception) -> None:
            if isinstance(error, MissingWavelengths | Undecided) and (len(names) == 1 or not left):
                self.asked.emit(error, answered)
            elif names[1:]:
                self._open(album, names[1:])
            else:
                self._say(explain(error), problem=True)
            self._apply()

        self._jobs.run(Job.OPENING, work, done, on_error=failed)

    def _job_switched(self, job: Job) -> None:
        if job is Job.OPENING and self.place and len(self.place.album.held) > 1:
            self._jobs.gui_queue.later(self._release)  # After the job's answer, if it has one.
        elif job in URGENT:
            self._measure()

    def _release(self) -> None:
        """Let go of a leaf that did not open after all."""
        if self.place and not self._jobs.running(Job.OPENING):
            self.place.album.held = (self.place.name,)
            self.changed.emit()

    def _apply(self) -> None:
        if self.place is None:
            return
        album = self.place.album

        def work(progress: Progress) -> Iterator[str | None]:
            yield from album.applying(progress)
            yield None

        def done(name: str | None) -> None:
            self._applying = name is not None
            self._album_changed() if self._applying else self._apply()  # More may have become due in its last moment.

        if not album.due():
            self._measure()
        elif not (self._applying and self._jobs.running(Job.APPLYING)):  # One that runs takes in what is new.
            self._applying = True
            self._jobs.run(Job.APPLYING, work, done, interrupt=False, lasting=True)
        self._album_changed()

    def _measure(self) -> None:
        if self.place is None or self.place.album.due() or any(map(self._jobs.running, URGENT)):
            return self._jobs.cancel(Job.MEASURING_LEAVES)
        self._jobs.run(
            Job.MEASURING_LEAVES,
            self.place.album.measuring,
            lambda name: self.changed.emit(),
            quiet=True,
            interrupt=False,
            lasting=True,
        )

    def _album_changed(self) -> None:
        work, place = self._work, self.place
        if work and place and (key := place.album.lessons_key(place.name)) != self._lessons_key:
            self._lessons_key = key
            if not work.is_approved:
                work.marking.set_prediction(work.marking.prediction, complete=False)
                self.taught.emit()
        self.changed.emit()

    def _sum_up(self) -> None:
        if self._work is None or self.leaf is None:
            return
        subject, still, leaf, known = self._work, self._work.snapshot(), self.leaf, self._picture
        survey = self._surveying.latest if self._surveying.current else None

        def work(progress: Progress) -> tuple[Leaf, tuple[Cube, np.ndarray]]:
            picture = known if known and known[0] is still.cube else (still.cube, small_picture(still.cube))
            standing, mask = Standing.of(still), still.marking.mask
            damaged = leaf.damaged if standing.mask_key == leaf.standing.mask_key else None
            if survey and np.array_equal(survey.fit.mask, mask):
                damaged = survey.pixels / mask.size
            return Leaf(leaf.item, standing, standing.outdated, "", damaged, tinted(picture[1], mask)), picture

        def done(answer: tuple[Leaf, tuple[Cube, np.ndarray]]) -> None:
            if self._work is not subject or self.leaf is None:
                return
            lifted = self.leaf.standing.approved and not answer[0].standing.approved
            self.leaf, self._picture = answer
            if lifted and still.provenance and still.provenance.approved:
                self._say("This leaf has changed since you approved it. Approve it again when its mask is right.")
            self.changed.emit()

        self._jobs.run(Job.SUMMING_UP_LEAF, work, done, quiet=True, interrupt=False)


def _locked(album: Album) -> QLockFile:
    """Two windows would write over one another's marks. A lock lapses with the process that holds it."""
    lock = QLockFile(str(album.kept_in / "window.lock"))
    lock.setStaleLockTime(0)
    if not lock.tryLock(0) and lock.error() == QLockFile.LockError.LockFailedError:
        raise MoldRestoreError(f"The album “{album.folder.name}” is open in another window. Close it there first.")
    return lock
