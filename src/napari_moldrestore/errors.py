"""The one family of errors whose messages are meant for the user."""

from collections.abc import Mapping
from typing import Any


class MoldRestoreError(Exception):
    """Says what is wrong, with which file, and what to do about it.

    Not a RuntimeError: napari's workers swallow those.

    Examples
    --------
    >>> import napari_moldrestore as mr
    >>> try:
    ...     mr.open_cube("lost.hdr")
    ... except mr.MoldRestoreError as error:
    ...     print(str(error).endswith("lost.hdr does not exist."))
    True
    """


class Undecided(MoldRestoreError):
    """A scan opens in one of several ways. `answers` has `open_cube`'s options for each, under a few plain words.

    `how` tells the same to someone who types a command.
    """

    def __init__(self, fault: str, answers: Mapping[str, Mapping[str, Any]], how: str) -> None:
        super().__init__(fault, answers, how)
        self.fault, self.answers, self.how = fault, answers, how

    def __str__(self) -> str:
        return f"{self.fault} {self.how}"


class NoMatch(MoldRestoreError):
    """Two pictures do not show the same thing, as far as can be told."""


class Cancelled(MoldRestoreError):
    """The user stopped the job.

    Examples
    --------
    >>> import napari_moldrestore as mr
    >>> progress = mr.Progress()
    >>> progress.cancel()
    >>> try:
    ...     mr.make_sample(progress=progress)
    ... except mr.Cancelled as error:
    ...     print(error)
    Cancelled.
    """


class NoDamage(MoldRestoreError):
    """The mask holds nothing that could be removed."""


def fault_of(error: Exception) -> str:
    """Any failure, as a line for a table of outcomes."""
    return str(error) if isinstance(error, MoldRestoreError) else f"{type(error).__name__}: {error}"
