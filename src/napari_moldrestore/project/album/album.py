"""An album: its leaves, the work on each, and passing what was learned from some to the rest."""

import threading
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...cube import Cube
from ...errors import Cancelled, MoldRestoreError, fault_of
from ...progress import SILENT, Progress
from ...stamps import state_of
from ..batch.collection import Item, leaves_in
from ..provenance import Provenance, key_of
from ..storage.autosave import RESULT_SUFFIX
from ..storage.checksums import Checksums, scan_key
from ..storage.documents import reading, validated
from ..storage.link import link_to
from ..storage.saved import WHAT, add_result, load_handwork, new_archive, read_manifest, write_handwork
from ..work import Work
from .beginning import first_work
from .leaf import Leaf, small_picture, tinted
from .shelf import Shelf
from .standing import Standing, inherit
from .teaching import Teacher, find_damage, teacher_of

Warn = Callable[[str], object]


class Album:
    """A folder of scans or photographs, whose leaves learn from one another's marks.

    The work on each leaf is kept in the user's data folder, where the dock finds it too. Nothing is written into the
    album's own folder.

    Parameters
    ----------
    folder : path
        It holds the leaves, each as a file or as a folder of its own.
    **opening
        Options of `open_cube` for the leaves that have not been worked on yet.

    Examples
    --------
    >>> from pathlib import Path
    >>> import numpy as np
    >>> import napari_moldrestore as mr
    >>> sample = mr.make_sample(size=64, bands=25)
    >>> Path("leaves").mkdir()
    >>> one = mr.write_envi("leaves/one.hdr", sample.moldy)
    >>> two = mr.write_envi("leaves/two.hdr", sample.moldy.crop(np.s_[8:, :]))
    >>> album = mr.Album("leaves")
    >>> work = album.open("one")
    >>> work.marking.scribble(sample.density > 0.6, 1)
    >>> album.keep("one", work)
    >>> album.apply()
    >>> album.approve("one")
    >>> [f"{leaf.name}: {leaf.state}" for leaf in album.leaves]
    ['one: Approved', 'two: To review']
    """

    def __init__(self, folder: Path | str, **opening: Any) -> None:
        self.folder, self._opening = Path(folder).absolute(), opening
        self._items = leaves_in(self.folder)
        if not self._items:
            raise MoldRestoreError(f"{self.folder} holds no scans or photographs.")
        self._shelf = Shelf(self.folder, self._items)
        self.kept_in = self._shelf.place
        self._leaves = {item.name: Leaf(item) for item in self._items}
        self._teachers: dict[str, tuple[str, Teacher | None]] = {}
        """Each with a key of the marks that it was made from."""
        self._scan_keys: dict[Item, str] = {}
        """Read only once some work is found not to belong to its leaf, since that opens every scan."""
        self._listing: tuple[object, object, dict[str, Leaf]] | None = None
        self._changing, self._writing, self._learning = threading.Lock(), threading.Lock(), threading.Lock()
        self.held: tuple[str, ...] = ()
        """The leaves that are open for editing, which `apply` leaves alone. It begins after the last of them."""
        for name in self._leaves:
            self.reread(name)

    @property
    def leaves(self) -> tuple[Leaf, ...]:
        """In the order of their names, each with its `name`, `state`, `area` and any `fault`."""
        return tuple(self._listed().values())

    def leaf(self, name: str) -> Leaf:
        return self._listed()[self._item(name).name]

    def open(self, name: str, *, warn: Warn = warnings.warn, progress: Progress = SILENT) -> Work:
        """The work on a leaf, with any result. To keep changes to it, hand it to `keep`."""
        with self._blaming(name):
            work = self._load(name, warn, progress.part(0, 0.7))
            if (result := self.file_of(name).with_suffix(RESULT_SUFFIX)).exists():
                add_result(work, result, warn, progress.part(0.7, 1))
            self._look_at(name, work)
        return work

    def keep(self, name: str, work: Work) -> None:
        """Save the work on a leaf. Its marks teach the leaves that are not approved, at the next `apply`."""
        if not self.is_on(name, work.cube):
            raise MoldRestoreError(f"This work is not on the whole of the leaf {name}. Use the work that `open` gave.")
        with self._writing:
            self._write(name, work)
        self._look_at(name, work)

    def approve(self, name: str) -> None:
        """Approve a leaf's mask as it is kept. Nothing that is learned later changes it."""
        work = self._load(name, warnings.warn, SILENT)
        work.approve()
        self.keep(name, work)

    def apply(self, *, progress: Progress = SILENT) -> None:
        """Find the damage on each leaf that is not approved, from the marks on all. One that fails stops no other."""
        for _ in self.applying(progress):
            pass

    def applying(self, progress: Progress = SILENT) -> Iterator[str]:
        """`apply`, which names each leaf as it is done. Marks that are kept meanwhile are taken in."""
        done = 0
        while due := self.due():
            name, total = due[0], done + len(due)
            with suppress(_Failed), self._blaming(name, quietly=True):
                self._tend(name, about(name, progress.part(done / total, (done + 1) / total)))
            done += 1
            yield name

    def measuring(self, progress: Progress = SILENT) -> Iterator[str]:
        """Measure the damaged area of each settled leaf, which takes about as long as restoring it."""
        for leaf in self.in_turn(*self.held):
            if leaf.area and leaf.standing.marked and leaf.damaged is None:
                self._measure(leaf.name, progress)
                yield leaf.name

    def due(self) -> list[str]:
        """The leaves that `apply` has yet to read, or to bring up to date."""
        return [leaf.name for leaf in self.in_turn(*self.held) if leaf.behind or leaf.thumbnail is None]

    def in_turn(self, *without: str) -> list[Leaf]:
        """The leaves that have not failed but for these, beginning after the last of these."""
        leaves, start = self.leaves, list(self._leaves).index(without[-1]) if without else 0
        return [leaf for leaf in leaves[start:] + leaves[:start] if not (leaf.fault or leaf.name in without)]

    def leads(self, name: str) -> bool:
        """Whether the other leaves take their settings from this one: the first on which damage was marked."""
        return name in [leaf.name for leaf in self._marked()[:1]]

    def lessons_key(self, name: str) -> str:
        """Stands for all that the other leaves have to teach this one. Empty if that is nothing."""
        marks = [(leaf.name, leaf.standing.marks_key) for leaf in self._marked() if leaf.name != name]
        return key_of(marks, self._settings_for(name)) if marks else ""

    def teachers_for(self, name: str, progress: Progress) -> tuple[str, list[Teacher]]:
        """The `lessons_key`, and what it stands for."""
        with self._learning:
            while key := self.lessons_key(name):
                with suppress(_Failed):  # That leaf then teaches no more, which changes the key.
                    return key, self._teachers_but(name, progress)
        return "", []

    def catch_up(self, name: str, work: Work, progress: Progress) -> None:
        """Renew the prediction of this work on a leaf, if it is behind."""
        if work.marking.outdated:
            find_damage(work, *self.teachers_for(name, progress.part(0, 0.3)), progress.part(0.3, 1))

    def file_of(self, name: str) -> Path:
        return self._shelf.file_of(self._item(name))

    def is_on(self, name: str, cube: Cube) -> bool:
        """Whether this is the whole scan of that leaf."""
        source, path = cube.source, self._item(name).path
        if source is None or "detail" in source.options:
            return False
        return source.path.resolve().is_relative_to(path.resolve())

    def reread(self, name: str) -> None:
        """Take note of what another writer, such as autosave, has put into a leaf's file."""
        with suppress(_Failed), self._blaming(name, quietly=True):
            if (file := self.file_of(name)).exists():
                standing = read_manifest(file).standing
                with reading(file, WHAT):
                    self._change(name, standing=validated(Standing, standing or {}))

    def show(self, leaf: Leaf) -> None:
        """Take the thumbnail and the area that were made while a leaf was open."""
        self._change(leaf.name, thumbnail=leaf.thumbnail, fault="")
        if leaf.damaged is not None:
            self._note_damage(leaf.standing.mask_key, leaf.damaged)

    def answer(self, name: str, options: Mapping[str, Any]) -> None:
        """Settle a question that opening a leaf raised. The answer is tried on the other leaves that raise one."""
        with self._changing:
            answers = dict(self._shelf.notes.answers)
            answers[name] = {**answers.pop(name, {}), **options}
            self._shelf.note(answers=answers)
        self.retry()

    def retry(self) -> None:
        """Give the leaves that have failed another turn."""
        for leaf in self._leaves.values():
            if leaf.fault:
                self._change(leaf.name, fault="", thumbnail=None)

    def _item(self, name: str) -> Item:
        if name not in self._leaves:
            raise MoldRestoreError(f"The album has no leaf '{name}'. Its leaves are: {', '.join(self._leaves)}.")
        return self._leaves[name].item

    def _listed(self) -> dict[str, Leaf]:
        """The leaves with what follows from the others. The strip asks often, so it is worked out once."""
        leaves, notes = self._leaves, self._shelf.notes
        if (known := self._listing) and known[0] is leaves and known[1] is notes:
            return known[2]
        keys = {leaf.name: self.lessons_key(leaf.name) for leaf in self._marked()}
        usual, listed = self.lessons_key(""), {}
        for name, leaf in leaves.items():
            own = leaf.standing
            behind = not own.approved and (own.outdated or own.lessons_key != keys.get(name, usual))
            listed[name] = replace(leaf, behind=behind, damaged=notes.damaged.get(own.mask_key))
        self._listing = leaves, notes, listed
        return listed

    def _change(self, name: str, **changes: Any) -> None:
        """The table is replaced, so that other threads may read it."""
        with self._changing:
            self._leaves = {**self._leaves, name: replace(self._leaves[name], **changes)}
            if self._leaves[name].standing.dabbed and name not in self._shelf.notes.dabbed:
                self._shelf.note(dabbed=(*self._shelf.notes.dabbed, name))

    @contextmanager
    def _blaming(self, name: str, *, quietly: bool = False) -> Iterator[None]:
        """Whatever goes wrong in the block is this leaf's fault. `quietly`, it then comes out as `_Failed`."""
        self._item(name)
        try:
            yield
        except Cancelled:
            raise
        except Exception as error:
            self._change(name, fault=fault_of(error))
            if quietly:
                raise _Failed from error
            raise

    def _marked(self) -> list[Leaf]:
        """Those with marks of damage in the order in which they got them, and then those with only clean paint."""
        leaves = {name: leaf for name, leaf in self._leaves.items() if leaf.standing.marks_key and not leaf.fault}
        dabbed = [leaves[name] for name in self._shelf.notes.dabbed if name in leaves and leaves[name].standing.dabbed]
        return dabbed and [*dabbed, *(leaf for leaf in leaves.values() if not leaf.standing.dabbed)]

    def _settings_for(self, name: str) -> dict[str, Any]:
        return next((leaf.standing.settings for leaf in self._marked()[:1] if leaf.name != name), {})

    def _teachers_but(self, name: str, progress: Progress) -> list[Teacher]:
        """Each is made once for its own marks and the damage marked before them, on which it builds."""
        marked, teachers, earlier, keys = self._marked(), list[Teacher](), list[Teacher](), list[str]()
        marked = marked[:-1] if marked and marked[-1].name == name else marked  # No other builds on the last.
        for at, leaf in enumerate(marked):
            if self._teachers.get(leaf.name, ("", None))[0] != (key := key_of(keys, leaf.standing.marks_key)):
                part = progress.part(at / len(marked), (at + 1) / len(marked))
                with self._blaming(leaf.name, quietly=True):
                    work = self._load(leaf.name, lambda warning: None, part.part(0, 0.2))
                    self._teachers[leaf.name] = key, teacher_of(leaf.name, work, earlier, part.part(0.2, 1))
            if teacher := self._teachers[leaf.name][1]:
                teachers += [teacher] * (leaf.name != name)
                if leaf.standing.dabbed:
                    earlier, keys = [*earlier, teacher], [*keys, leaf.standing.marks_key]
        return teachers

    def _load(self, name: str, warn: Warn, progress: Progress) -> Work:
        """Its prediction is `outdated` if it is behind."""
        item, file, said = self._item(name), self.file_of(name), list[str]()
        with self._writing:  # Any write that began before the leaf was held has now ended.
            kept, before = file.exists(), state_of(file)

        def was_misplaced() -> bool:
            self._reshelve(progress)
            return state_of(file) != before

        try:
            if kept:
                work = load_handwork(file, item.path, accept_changed=True, warn=said.append, progress=progress)
            else:
                work = self._first_work(item, said.append, progress)
        except MoldRestoreError:
            progress.check()
            if kept and was_misplaced():
                return self._load(name, warn, progress)
            raise
        changed = kept and read_manifest(file).scan.key != scan_key(work.cube)
        if (changed or (not kept and scan_key(work.cube) in self._shelf.keys().values())) and was_misplaced():
            return self._load(name, warn, progress)
        if changed:
            said.append(f"The scan of {name} has changed. Your marks are kept, but its mask must be reviewed again.")
            work.marking.outdated = True
        for warning in said:
            warn(warning)
        work.provenance = work.provenance or Provenance()
        if not work.is_approved:
            inherit(work, self._settings_for(name))
            work.marking.outdated |= work.provenance.lessons_key != self.lessons_key(name)
        return work

    def _first_work(self, item: Item, warn: Warn, progress: Progress) -> Work:
        return first_work(item, self._opening, self._shelf.notes.answers, warn, progress)

    def _reshelve(self, progress: Progress) -> None:
        """Hand each leaf the work on its own scan, in case the leaves were renamed or renumbered."""
        for item in [item for item in self._items if item not in self._scan_keys]:
            with suppress(MoldRestoreError):
                self._scan_keys[item] = scan_key(self._first_work(item, lambda warning: None, progress.part(1, 1)).cube)
            progress.check()
        with self._writing:
            moved = self._shelf.rearrange(dict(self._scan_keys))
        for item in moved:
            self._change(item.name, standing=Standing(), thumbnail=None, fault="")
            self.reread(item.name)

    def _write(self, name: str, work: Work) -> None:
        file = self.file_of(name)
        work.provenance = work.provenance or Provenance()
        with new_archive(file) as archive:
            write_handwork(archive, work, link_to(work.cube, file.parent, Checksums(())))

    def _look_at(self, name: str, work: Work) -> None:
        thumbnail = tinted(small_picture(work.cube), work.marking.mask)
        self._change(name, standing=Standing.of(work), thumbnail=thumbnail, fault="")

    def _tend(self, name: str, progress: Progress) -> None:
        before = state_of(self.file_of(name))
        work = self._load(name, lambda warning: None, progress.part(0, 0.2))
        behind = work.marking.outdated
        self.catch_up(name, work, progress.part(0.2, 1))
        with self._writing:
            if name in self.held or state_of(self.file_of(name)) != before:  # A hand has come between.
                return
            if behind:
                self._write(name, work)
            self._look_at(name, work)

    def _measure(self, name: str, progress: Progress) -> None:
        try:
            work = self._load(name, lambda warning: None, progress)
            damaged = work.survey(progress=progress).pixels / work.marking.mask.size
        except Cancelled:
            raise
        except Exception:  # The share of its mask then stands, under that name.
            return
        self._note_damage(Standing.of(work).mask_key, damaged)

    def _note_damage(self, key: str, share: float) -> None:
        with self._changing:
            wanted = {leaf.standing.mask_key for leaf in self._leaves.values()}
            known = {other: value for other, value in self._shelf.notes.damaged.items() if other in wanted}
            self._shelf.note(damaged=known | {key: share})


class _Failed(Exception):
    """A leaf has failed, and bears its `fault`."""


def about(name: str, progress: Progress, doing: str = "Going through") -> Progress:
    """Progress that names the leaf, in place of each stage of the work on it."""
    return replace(progress, on_step=lambda fraction, _: progress.on_step(fraction, f"{doing} {name}"))
