"""The flat and dark frames that a frame camera leaves among the pictures of its bands, or in a folder there."""

import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from ...cube import Source
from ..stacks.names import DARK_WORDS, REFERENCE, WHITE_WORDS, by_names, pictures_in
from ..wavelengths.numbering import stated_wavelength

Frames = tuple[Path, ...]
"""A picture for each of the scan's bands, in their stored order."""

_FLATTENED = re.compile(r"_F$|(?i:flattened|corrected|calibrated)")


def frames_in(source: Source, unused: Collection[str]) -> tuple[dict[str, Frames], list[str]]:
    """The "white" and "dark" frames of a folder of bands, and notes on those that cannot serve."""
    bands: Mapping[str, float] = source.options["pictures"]
    found, notes = {}, []
    for kind, words in (("white", WHITE_WORDS), ("dark", DARK_WORDS)):
        pictures = [path for path in _named(source, words) if path.name not in unused]
        if not pictures:
            continue
        frames = {nm: _frame_for(Path(name).stem, nm, pictures) for name, nm in bands.items()}
        if kind == "dark" and len(pictures) == 1 and not any(frames.values()):  # Darkness has no wavelength.
            frames = dict.fromkeys(frames, pictures[0])
        if any(_FLATTENED.search(Path(name).stem) for name in bands):
            notes.append(f"The {kind} frames were not used, since the bands' names say that they are flattened.")
        elif lacking := [nm for nm, path in frames.items() if path is None]:
            notes.append(f"The {kind} frames were not used, since none was found for {lacking[0]:g} nm.")
        else:
            found[kind] = tuple(path for path in frames.values() if path)
    return found, notes


def _named(source: Source, words: str) -> list[Path]:
    """The pictures that have one of these words in their own name, or as that of their folder."""
    title = set.intersection(*map(_words, source.options["pictures"]))  # The object may be "The White Lady".
    beside = [
        source.path / row.name
        for row in source.pictures
        if row.left_out == REFERENCE and any(re.fullmatch(words, word) for word in _words(row.name) - title)
    ]
    folders = [
        path for path in sorted(source.path.iterdir()) if re.fullmatch(words, re.sub(r"[\W_]", "", path.name.lower()))
    ]
    within = [path for folder in folders if folder.is_dir() for path in pictures_in(folder)]
    return beside + [
        path
        for path, row in zip(within, by_names(within), strict=True)
        if row.left_out in ("", REFERENCE) or not row.nm
    ]


def _words(name: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", name.lower()))


def _frame_for(band: str, nm: float, pictures: Sequence[Path]) -> Path | None:
    """The first that states the band's wavelength or, stating none, holds it or ends in the band's own number."""
    bare = {path: _numbers(path.stem) for path in pictures if stated_wavelength(path.stem) is None}
    own = _numbers(band)
    ways = (
        [path for path in pictures if path.stem == band],
        [path for path in pictures if stated_wavelength(path.stem) in (nm, stated_wavelength(band) or nm)],
        [path for path, numbers in bare.items() if nm in numbers],
        [path for path, numbers in bare.items() if len(pictures) > 1 and numbers and numbers == own[-len(numbers) :]],
    )
    return next((paths[0] for paths in ways if paths), None)


def _numbers(stem: str) -> list[int]:
    return [int(digits) for digits in re.findall(r"\d+", stem)]
