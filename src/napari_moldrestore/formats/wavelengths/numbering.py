"""Telling the wavelengths in names from shot numbers, slices, years and shelfmarks."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

FEWEST_BANDS = 3
LIGHT_NM = 200, 2600
_STATED = (
    re.compile(r"(?<!\d)(?<!\d\.)(\d{3,4}(?:[.,p]\d+)?)[ _-]?nm", re.IGNORECASE),
    re.compile(r"(?<![a-z])(?:MB|TX|R[ESNW]|LED|WL)(\d{3,4})(?!\d)", re.IGNORECASE),  # The code of a lamp.
)
_NUMBER = re.compile(r"\d+(?:\.\d+)?")
_COUNTER = re.compile(
    r"(?<![a-z])(?:dsc[a-z]?|mg|mvi|pxl|gopr|dji|cimg|pic|pict|picture|[pf]h?oto|shot|slice|section|frame|page|fol|folio"
    r"|proj|rec|ct|z|iso|no|nr|exp[a-z]*|time|gain|focus|depth)[ _.#=:-]*$|\dx$",
    re.IGNORECASE,
)
"""Before a serial number, or a setting of the camera."""
_CAMERA = re.compile(r"(?<![a-z])im[ga]?[ _-]?$", re.IGNORECASE)
_MAY_COUNT = re.compile(r"(?<![a-z])(?:scan|take|cap|capture|snap\w*|step|seq|run|tile|view|out|t)[ _.#-]*$")
_SPECTRAL = re.compile(r"(?<![a-z])(?:band|filter|bp|wave\w*|lambda|λ|nm)[ _.-]*$")
_PASSBAND = re.compile(r"(?<![\d.])(\d{3,4})-(\d{3,4})(?=[ _-]?nm)", re.IGNORECASE)
WIDEST_FILTER_NM = 200
_OTHER_UNIT = re.compile(r"[ _-]?(?:ms|us|dpi|ppi|px)(?![a-z])|[sk](?![a-z])|x\d", re.IGNORECASE)


def wavelengths_in_names(names: Sequence[str], *, only_round: bool = False) -> dict[int, float]:
    """The wavelength of each name that has one, by its place in the list. Empty where the names leave a doubt.

    A number counts before "nm" or after a lamp's code. A bare one counts if it stands in the same place from name to
    name, if the numbers in that place are spaced as bands are, and if that holds for no other place.
    """
    if len({match[1] for name in names if (match := _PASSBAND.search(name))}) > 1:  # Or it is a shelfmark.
        names = [_centred(name) for name in names]
    for pattern in _STATED:
        found = {at: light for at, name in enumerate(names) if (light := _stated(pattern, name))}
        shared = set.intersection(*found.values()) if found else set()  # The width of the filters, or a shelfmark.
        own = {at: light - shared or light for at, light in found.items()}
        named = {at: min(light) for at, light in own.items() if len(light) == 1}
        if len(named) >= FEWEST_BANDS and len(set(named.values())) > 1:
            return named
    places: dict[str | int, dict[int, str]] = defaultdict(dict)
    for at, name in enumerate(names):
        for rank, match in enumerate(_NUMBER.finditer(name)):
            before = name[: match.start()]
            if not (_COUNTER.search(before) or _OTHER_UNIT.match(name, match.end())):
                places[_NUMBER.sub("#", before.lower())][at] = match[0]
                if not _CAMERA.search(before):
                    places[rank][at] = match[0]
    fitting = [named for place, numbers in places.items() if (named := _in_place(place, numbers, only_round))]
    merged = {at: nm for named in fitting for at, nm in named.items()}
    return {} if any(merged[at] != nm for named in fitting for at, nm in named.items()) else merged


def _in_place(place: str | int, numbers: dict[int, str], only_round: bool) -> dict[int, float]:
    """`place` is the text before these numbers or, in names that begin differently, their rank among the numbers."""
    named = {at: float(text) for at, text in numbers.items() if _is_light(float(text))}
    by_camera = isinstance(place, str) and bool(_CAMERA.search(place))
    if len(named) < 0.8 * len(numbers) or (by_camera and min(map(len, numbers.values())) >= 4):
        return {}
    padded = any(text.startswith("0") and text.isdecimal() for text in numbers.values())  # As counters are.
    doubtful = only_round or by_camera or padded or isinstance(place, int)
    before = place if isinstance(place, str) else ""
    may_count = doubtful or _MAY_COUNT.search(before) or min(named.values()) < 350
    if may_count and not _SPECTRAL.search(before) and _counts_in_steps(named.values()):
        return {}
    return named if is_spectrum(named.values(), only_round=doubtful) else {}


def _counts_in_steps(values: Iterable[float]) -> bool:
    """Whether they go as every nth frame or a bracket of exposures does. A tunable filter's bands may do so too."""
    numbers = np.unique(list(values))
    if len(numbers) < FEWEST_BANDS:
        return False
    steps = np.diff(numbers)
    return bool(np.mean(steps == steps.min()) > 0.75 or (steps == numbers[:-1]).all() or not (numbers % 100).any())


def _centred(name: str) -> str:
    """With 450nm in place of a filter's 430-470nm."""

    def centre(match: re.Match[str]) -> str:
        low, high = map(int, match.groups())
        return f"{(low + high) / 2:g}" if low >= 300 and 0 < high - low <= WIDEST_FILTER_NM else match[0]

    return _PASSBAND.sub(centre, name)


def stated_wavelength(name: str) -> float | None:
    """The one wavelength that a single name states outright."""
    return next((min(light) for pattern in _STATED if len(light := _stated(pattern, name)) == 1), None)


def is_spectrum(values: Iterable[float], *, only_round: bool = False) -> bool:
    """Whether numbers without a unit are spaced as the bands of a camera are, and as no counter or calendar is."""
    nm = np.unique(list(values))
    if len(nm) < FEWEST_BANDS or np.ptp(nm) < 50 or 1800 <= nm[0] <= nm[-1] <= 2100:
        return False
    steps = np.diff(nm)
    if np.mean(nm % 5 == 0) >= 0.75:
        return True
    if only_round or not (np.median(steps) >= 4 or (nm % 1).any()):
        return False
    evenly = len(nm) >= 8 and np.ptp(steps) <= 1
    return bool(evenly or (nm % 1).any() or (300 <= nm[0] <= 700 and np.ptp(nm) >= 200 and steps.min() > 1))


def _stated(pattern: re.Pattern[str], name: str) -> set[float]:
    return {nm for text in pattern.findall(name) if _is_light(nm := float(re.sub("[,pP]", ".", text)))}


def _is_light(nm: float) -> bool:
    return LIGHT_NM[0] <= nm <= LIGHT_NM[1]
