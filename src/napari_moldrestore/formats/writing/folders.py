"""Writing a folder of results that is either complete or absent."""

import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from ...errors import MoldRestoreError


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
    folder = folder.resolve()
    draft = folder.with_name(f"{folder.name} (unfinished {secrets.token_hex(3)})")
    try:
        refuse_occupied(folder)
        draft.mkdir(parents=True)
        yield draft
        if folder.exists():
            folder.rmdir()
        draft.rename(folder)
    except OSError as error:
        fault = error.strerror or error
        raise MoldRestoreError(f"{folder} could not be written: {fault}. Choose another place.") from error
    finally:
        shutil.rmtree(draft, ignore_errors=True)
