"""Changes to the whole process that keep the window quick. Make them only in a process that `moldrestore` started.

In the user's own napari they would reach other plugins and the user's scripts.
"""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import pint

SWITCH_SECONDS = 0.001
"""A fifth of Python's usual interval between threads."""


def freeze() -> None:
    """napari collects garbage whenever a layer is removed, and walking all the loaded libraries stalls the window."""
    gc.freeze()


@contextmanager
def giving_way() -> Iterator[None]:
    """An import holds Python's lock, and the GUI thread waits for it anew after each of its calls into Qt or OpenGL."""
    usual = sys.getswitchinterval()
    sys.setswitchinterval(SWITCH_SECONDS)
    try:
        yield
    finally:
        sys.setswitchinterval(usual)


def load_units() -> pint.UnitRegistry | None:
    """napari's first layer loads pint's table of units. That one is not safe to load on another thread, but ours is."""
    return pint.UnitRegistry(on_redefinition="raise") if _lacks_units() else None


def install_units(units: pint.UnitRegistry | None) -> None:
    if units is not None and _lacks_units():  # Otherwise some layer has units from the other table by now.
        pint.set_application_registry(units)


def _lacks_units() -> bool:
    return type(pint.get_application_registry().get()) is pint.LazyRegistry
