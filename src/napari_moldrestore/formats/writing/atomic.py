"""Writing files and folders so that a failure never leaves half of one, or half of a set, under the final names."""

import glob
import os
import platform
import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from ...errors import MoldRestoreError
from ..paths import resolved

CLAIM = ".moldrestore-writing"
"""A file in an unfinished folder: its process, then what `_whereabouts` gives."""


@contextmanager
def atomic(path: Path | str) -> Iterator[Path]:
    """Yield a hidden neighbour of `path` with the same suffix, which takes its place if the block succeeds."""
    with together(Path(path)) as (draft,):
        yield draft


@contextmanager
def together(*paths: Path) -> Iterator[list[Path]]:
    """Yield a hidden draft for each path. If the block succeeds, all take their places; if not, nothing changes.

    No system swaps two files at once. So the first path, without which the others are not read, leaves first and
    arrives last. If the process is killed in that instant, `recover` puts the earlier files back.
    """
    tag = _new_tag()
    refuse_unwritable(*paths)
    drafts = [_hidden(path, tag, "partial") for path in paths]
    try:
        recover(*paths)
        yield drafts
        for path in filter(os.path.lexists, paths if len(paths) > 1 else ()):
            path.replace(_hidden(path, tag, "earlier"))
        for draft, path in zip(drafts[::-1], paths[::-1], strict=True):
            draft.replace(path)
    except OSError as error:
        raise MoldRestoreError(f"{paths[0]} could not be written: {error.strerror or error}.") from error
    finally:
        _settle(paths, tag)


@contextmanager
def early_draft(path: Path) -> Iterator[Path]:
    """A hidden neighbour that never takes the path's name. `recover` removes it if the process is killed."""
    draft = _hidden(path, _new_tag(), "partial")
    try:
        yield draft
    finally:
        draft.unlink(missing_ok=True)


def unused_name(parent: Path, name: str) -> Path:
    """This name in `parent`, numbered if it is taken."""
    folders = (parent / (name if number == 1 else f"{name} {number}") for number in count(1))
    return next(folder for folder in folders if not folder.exists())


def refuse_occupied(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise MoldRestoreError(f"{folder} exists already, and an export never overwrites. Name a new folder.")


@contextmanager
def new_folder(folder: Path) -> Iterator[Path]:
    """A neighbour that takes the folder's name once it is complete."""
    folder = resolved(folder)
    draft = folder.with_name(f"{folder.name} (unfinished {secrets.token_hex(3)})")
    try:
        refuse_occupied(folder)
        _clear_abandoned(folder)
        draft.mkdir(parents=True)
        (draft / CLAIM).write_bytes(b"%d\n%s" % (os.getpid(), _whereabouts(draft)))
        yield draft
        (draft / CLAIM).unlink(missing_ok=True)
        if folder.exists():
            folder.rmdir()
        draft.rename(folder)
    except OSError as error:
        fault = error.strerror or error
        raise MoldRestoreError(f"{folder} could not be written: {fault}. Choose another place.") from error
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _clear_abandoned(folder: Path) -> None:
    """Remove the drafts of this folder whose process was killed. Only the machine that ran it can tell that it was."""
    for draft in folder.parent.glob(f"{glob.escape(folder.name)} (unfinished *)"):
        with suppress(OSError, ValueError):
            process, whereabouts = (draft / CLAIM).read_bytes().split(b"\n", 1)
            if whereabouts == _whereabouts(draft) and _has_ended(int(process)):
                shutil.rmtree(draft)


def _whereabouts(draft: Path) -> bytes:
    """The name is part of it, so that a draft which someone has copied or renamed is theirs."""
    return os.fsencode(f"{platform.node()}\n{draft.name}")


def _has_ended(process: int) -> bool:
    from psutil import pid_exists

    return not pid_exists(process)


def refuse_unwritable(*paths: Path) -> None:
    for path in paths:
        if path.is_dir():
            raise MoldRestoreError(f"{path} is a folder. Give the name of a file.")
        if not path.parent.is_dir():
            raise MoldRestoreError(f"{path} could not be written: there is no folder {path.parent}. Make it first.")


def recover(*paths: Path) -> None:
    """Clear up after processes that were killed while they wrote these files."""
    tags = {
        match[1]
        for path in paths
        for leftover in path.parent.glob(f".{glob.escape(path.stem)}.*")
        if (match := re.fullmatch(r"(\d{1,9}[0-9a-f]{4})\.(partial|earlier).*", leftover.name[len(path.stem) + 2 :]))
    }
    for tag in tags:
        if _has_ended(int(tag[:-4])):
            _settle(paths, tag)


def _settle(paths: tuple[Path, ...], tag: str) -> None:
    """Undo an unfinished swap, and remove what is left over. The first draft exists until the swap is complete."""
    unfinished = _hidden(paths[0], tag, "partial").exists()
    for path in paths[::-1]:
        draft, earlier = (_hidden(path, tag, state) for state in ("partial", "earlier"))
        if os.path.lexists(earlier):
            if unfinished and not paths[0].exists():
                earlier.replace(path)
            else:
                earlier.unlink()
        if os.path.lexists(draft):
            draft.unlink()


def _new_tag() -> str:
    return f"{os.getpid()}{secrets.token_hex(2)}"


def _hidden(path: Path, tag: str, state: str) -> Path:
    return path.with_name(f".{path.stem}.{tag}.{state}{path.suffix}")
