"""Saving work in the user's data folder after each edit.

Each stretch of work on a scan has a file of its own, so it never overwrites work that has not been recovered.
The result lies in a second file, because it is large and seldom changes.
"""

import os
import secrets
import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property, partial
from pathlib import Path

from platformdirs import user_data_path

from ...errors import MoldRestoreError
from ...progress import SILENT
from ..work import Work
from .checksums import Checksums, checksums_regardless, scan_key
from .link import link_to
from .result import write_result
from .saved import SUFFIX, new_archive, write_handwork

DELAY_S = 1.0
"""Edits that follow one another within this time are written together."""
RESULT_SUFFIX = ".result.zip"


@dataclass(frozen=True)
class Autosaved:
    path: Path
    saved: datetime
    summary: str
    """A few words by which its owner can tell it from other work on the scan."""

    @property
    def result_path(self) -> Path:
        return self.path.with_suffix(RESULT_SUFFIX)

    def discard(self) -> None:
        _delete(self.path)


@dataclass(frozen=True)
class Closed:
    """What is left of an `Autosave`. It holds on to no scan."""

    name: str
    threads: tuple[ThreadPoolExecutor, ...]

    def wait(self) -> None:
        """Until its last edits are on disk."""
        for thread in self.threads:
            thread.shutdown()


class Autosave:
    """Keeps a work on disk until `close`. All writing is on its own threads, which finish before Python exits.

    `recovered` is where this work came from; that file becomes this one's. `on_error` is called on those threads.
    The files of the `superseded`, whose handwork this work holds too, are deleted once its own is written.
    `home` is the file of an album's leaf: the work is kept there, and for good.
    """

    def __init__(
        self,
        work: Work,
        on_error: Callable[[Exception], object],
        recovered: Autosaved | None = None,
        superseded: Sequence[Closed] = (),
        home: Path | None = None,
    ) -> None:
        self._home = home
        self.name = f"{datetime.now():%Y%m%d-%H%M%S}-{secrets.token_hex(3)}{SUFFIX}"
        self.edits = 0
        self._safe_edits = 0
        """How many of the edits are on disk, here or in saved work."""
        self._work, self._scan, self._root = work, work.cube, autosave_folder()
        self._handwork, self._result = _Writer(on_error), _Writer(on_error)
        self._result_saved = False
        self._superseded = list(superseded)
        if recovered:
            with suppress(FileNotFoundError):  # Renamed, so that another window that still has it open cannot mix in.
                recovered.path.replace(self._path)
                recovered.result_path.replace(self._path.with_suffix(RESULT_SUFFIX))
                self._result_saved = True
        work.changed.anything.connect(self._changed)

    def forget(self) -> None:
        """The work has been saved elsewhere as it stands. The next edit starts autosaving again."""
        if self._home:
            return
        self._result_saved, self._safe_edits = False, self.edits
        self._handwork.put(lambda: self._path.unlink(missing_ok=True))
        self._result.put(self._delete_result)

    def secure(self) -> bool:
        """Write now any handwork that is not on disk yet, and tell whether all of it is."""
        if self._safe_edits < self.edits:
            self._handwork.now(partial(self._write_handwork, self._work.snapshot(), self.edits))
        return self._safe_edits == self.edits

    def flush(self) -> None:
        """Return once the edits so far have been written, or have failed. Safe from any thread."""
        self._handwork.flush()

    def close(self) -> Closed:
        """Start writing what is pending."""
        self._work.changed.anything.disconnect(self._changed)
        return Closed(self.name, (self._handwork.close(), self._result.close()))

    @cached_property
    def _path(self) -> Path:
        return self._home or self._root / scan_key(self._scan) / self.name

    def _changed(self, what: str) -> None:
        self.edits += 1
        work = self._work.snapshot()
        self._handwork.put(partial(self._write_handwork, work, self.edits))
        if work.restoration and work.restoration.draft:  # A new one follows every stroke: not worth the writing.
            return
        if what in ("restoration", "self_check", "cube") or not self._result_saved:
            self._result_saved = True
            self._result.put(partial(self._write_result, work) if work.restoration else self._delete_result)

    def _write_handwork(self, work: Work, edits: int) -> None:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with new_archive(self._path) as archive:  # With no checksum: a large scan's would hold up the first save.
            write_handwork(archive, work, link_to(work.cube, self._path.parent, Checksums(())))
        self._safe_edits = max(self._safe_edits, edits)
        while self._superseded:
            (earlier := self._superseded.pop()).wait()
            _delete(self._path.with_name(earlier.name))

    def _write_result(self, work: Work) -> None:
        found, vouched = checksums_regardless(work.cube)
        if not vouched:
            return self._delete_result()
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with new_archive(self._path.with_suffix(RESULT_SUFFIX)) as archive:
            write_result(archive, work, found, SILENT)

    def _delete_result(self) -> None:
        self._path.with_suffix(RESULT_SUFFIX).unlink(missing_ok=True)


def _delete(handwork: Path) -> None:
    for path in (handwork.with_suffix(RESULT_SUFFIX), handwork):
        path.unlink(missing_ok=True)


def autosave_folder() -> Path:
    return _data_folder() / "autosave"


def albums_folder() -> Path:
    return _data_folder() / "albums"


def _data_folder() -> Path:
    chosen = os.environ.get("MOLDRESTORE_DATA_HOME")
    return Path(chosen) if chosen else user_data_path("napari-moldrestore", appauthor=False)


class _Writer:
    """Runs the newest of the jobs put to it, shortly after, on its own thread."""

    def __init__(self, on_error: Callable[[Exception], object]) -> None:
        self._on_error = on_error
        self._newest: deque[Callable[[], object]] = deque(maxlen=1)
        self._hurried = threading.Event()
        self._thread = ThreadPoolExecutor(1, "autosave")

    def put(self, job: Callable[[], object]) -> None:
        self._newest.append(job)
        self._thread.submit(self._run)

    def now(self, job: Callable[[], object]) -> None:
        """Return once it has run."""
        self._newest.append(job)
        self.flush()

    def flush(self) -> None:
        self._hurried.set()
        self._thread.submit(self._run).result()
        self._hurried.clear()

    def close(self) -> ThreadPoolExecutor:
        self._hurried.set()
        self._thread.shutdown(wait=False)
        return self._thread

    def _run(self) -> None:
        if self._newest:
            self._hurried.wait(DELAY_S)
            try:
                self._newest.pop()()
            except Exception as error:
                self._on_error(MoldRestoreError(f"Autosave has failed, so use Save work in the Export step. {error}"))
