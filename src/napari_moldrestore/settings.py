"""Settings dataclasses, from which the dock's forms, the command's options and the recipe are all made."""

from collections.abc import Mapping
from dataclasses import field, fields
from typing import Any

from .errors import MoldRestoreError


def setting[T](
    default: T,
    label: str,
    help: str,
    *,
    low: float | None = None,
    high: float | None = None,
    titles: Mapping[str, str] | None = None,
) -> T:
    """A dataclass field with a label and a help text in a conservator's words.

    A number has a range. A choice may have `titles`, which the dock shows in place of the names.
    """
    return field(default=default, metadata={"label": label, "help": help, "low": low, "high": high, "titles": titles})


def make_settings[T](kind: type[T], values: Mapping[str, Any]) -> T:
    """Checked settings from Python values, JSON values or the command line's text."""
    known = {item.name: item for item in fields(kind)}  # type: ignore[arg-type]
    for name in values.keys() - known.keys():
        raise MoldRestoreError(f"There is no setting '{name}'. Choose from: {', '.join(known)}.")
    if not values:
        return kind()

    from pydantic import TypeAdapter, ValidationError  # Slow to import, and the defaults need no check.

    try:
        settings = TypeAdapter(kind).validate_python(values)
    except ValidationError as error:
        first = error.errors()[0]
        raise MoldRestoreError(f"The setting '{first['loc'][0]}' cannot be {first['input']}: {first['msg']}.") from None
    for name in values:
        value, low, high = getattr(settings, name), known[name].metadata["low"], known[name].metadata["high"]
        if low is not None and value is not None and not low <= value <= high:
            raise MoldRestoreError(f"The setting '{name}' must lie between {low:g} and {high:g}, not {value:g}.")
    return settings
