"""How the first version read the names of a folder's pictures, on which its saved and autosaved work rests."""

import re
from collections.abc import Sequence
from pathlib import Path

from ..wavelengths.numbering import FEWEST_BANDS

_WITH_UNIT = re.compile(r"(?<![\d.])(\d{3,4}(?:[.,p]\d+)?)[ _-]?nm", re.IGNORECASE)
_BARE = re.compile(r"(?<!\d)(0?\d{3,4}(?:\.\d+)?)(?!\d)")


def in_first_order(paths: list[Path]) -> list[Path]:
    named = first_names(paths)
    return sorted(named, key=named.__getitem__) or paths


def first_names(paths: Sequence[Path]) -> dict[Path, float]:
    for pattern in (_WITH_UNIT, _BARE):
        found = {path: {float(re.sub("[,pP]", ".", text)) for text in pattern.findall(path.stem)} for path in paths}
        found = {path: light for path, values in found.items() if (light := {nm for nm in values if 200 <= nm <= 2600})}
        if len(found) < FEWEST_BANDS:
            continue
        shared = set.intersection(*found.values())
        own = [sorted(values - shared) or sorted(values) for values in found.values()]
        everything = {value for values in own for value in values}
        runs = ({first + step for step in range(len(own))} for first in own[0] if pattern is _BARE and len(own) < 100)
        serial = next((run for run in runs if run <= everything), set())
        own = [[value for value in values if value not in serial] for values in own]
        if all(len(values) == 1 for values in own) and len({values[0] for values in own}) > 1:
            return {path: values[0] for path, values in zip(found, own, strict=True)}
    return {}
