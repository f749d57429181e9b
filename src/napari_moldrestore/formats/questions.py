"""What only the user can settle about a scan."""

from collections.abc import Mapping
from typing import Any

from ..errors import MoldRestoreError


class Undecided(MoldRestoreError):
    """A scan opens in one of several ways. `answers` has `open_cube`'s options for each, under a few plain words.

    `how` tells the same to someone who types a command.
    """

    def __init__(self, fault: str, answers: Mapping[str, Mapping[str, Any]], how: str) -> None:
        super().__init__(fault, answers, how)
        self.fault, self.answers, self.how = fault, answers, how

    def __str__(self) -> str:
        return f"{self.fault} {self.how}"
