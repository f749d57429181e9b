"""How a long job reports its progress and learns that it was cancelled."""

import threading
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field, replace
from typing import Self

from .errors import Cancelled


@dataclass(frozen=True)
class Progress:
    """Passed to every long job. The callbacks run on the job's thread.

    Parameters
    ----------
    on_step : callable
        Gets the fraction done, from 0 to 1, and what is being done.
    on_loss : callable
        Gets a training curve's name, step and value.
    cancelled : threading.Event
        Once it is set, as by `cancel`, the job raises `Cancelled`.
    start, stop : float
        The share of a larger job that this one fills. `part` sets them.

    Examples
    --------
    >>> import napari_moldrestore as mr
    >>> fractions = []
    >>> progress = mr.Progress(on_step=lambda fraction, doing: fractions.append(fraction))
    >>> sample = mr.make_sample(size=64, bands=25, progress=progress)
    >>> fractions[0], fractions[-1]
    (0.0, 1.0)
    """

    on_step: Callable[[float, str], object] = lambda fraction, doing: None
    on_loss: Callable[[str, int, float], object] = lambda curve, step, loss: None
    cancelled: threading.Event = field(default_factory=threading.Event)
    start: float = 0.0
    stop: float = 1.0

    def cancel(self) -> None:
        """Stop the job at its next update. Safe from any thread."""
        self.cancelled.set()

    def check(self) -> None:
        if self.cancelled.is_set():
            raise Cancelled("Cancelled.")

    def update(self, fraction: float, doing: str) -> None:
        self.check()
        self.on_step(self._overall(fraction), doing)

    def part(self, start: float, stop: float) -> Self:
        """The progress of a stage that fills this share of the job."""
        return replace(self, start=self._overall(start), stop=self._overall(stop))

    def over[T](self, items: Collection[T], doing: str) -> Iterator[T]:
        for done, item in enumerate(items):
            self.update(done / len(items), doing)
            yield item
        self.update(1, doing)

    def _overall(self, fraction: float) -> float:
        return self.start + fraction * (self.stop - self.start)


SILENT = Progress()
"""The default of every `progress` argument. Never cancel it."""
