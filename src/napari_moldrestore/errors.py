"""The one family of errors whose messages are meant for the user."""

from collections.abc import Mapping
from typing import Any


class MoldRestoreError(Exception):
    """Says what is wrong, with which file, and what to do about it.

    Not a RuntimeError, which napari's workers swallow.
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


class Cancelled(MoldRestoreError):
    """The user stopped the job."""
