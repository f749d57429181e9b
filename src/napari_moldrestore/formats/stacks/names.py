"""Which pictures of a folder are reflectance bands, as far as their names tell."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from ...cube import Picture
from ..envi.pairs import is_header, scan_name, visible_files
from ..images import IMAGE_SUFFIXES, is_tiff
from ..wavelengths.numbering import FEWEST_BANDS, stated_wavelength, wavelengths_in_names

MASK_ENDINGS = (".mask", "_mask", "-mask", " mask")
NO_WAVELENGTH, NO_BAND, REPEAT, REFERENCE = "no wavelength", "no single band", "a repeat", "a reference"
WHITE_WORDS, DARK_WORDS = r"whites?|whiteref\w*|flats?|flatfields?", r"darks?|darkref\w*|darkframes?"
_KINDS = {
    "transmitted light": r"tx(?:\d{3}\w*|ratio)?|trans|transmi[st]\w*|backlit|backlight|durchlicht",
    "raking light": r"r[esnw]\d{3}(?:[a-z]{2})?|rak(?:e|[a-z]{3})?|ra[bi][lr]|streiflicht",
    "fluorescence": r"wb(?:[a-z]{2}|\d{3})\w*|w\d{3}(?!nm)[a-z]\w*|cf[bu][bgr]|fl|fluo|fluor(?:esc\w*)?"
    r"|luminesc\w*|vi+v?l|uv[flb]|uvivf|(?:\w+\d{3}[a-z]{2})?(?:b47|g58|g61|o22|r25|r28)",
    REFERENCE: rf"{WHITE_WORDS}|{DARK_WORDS}|bias",
    NO_BAND: r"tngstn|rgb|colou?r|pseudo|sharpie|pca|preview|thumb\w*|gt|scribbles|marks",
}
"""Words in names: MegaVision's and the palimpsest projects' codes for their lamps and filters, and plain ones."""
_NEVER_AN_OBJECT = re.compile(r"transmi[st]\w*|raking|fluoresc\w*|luminesc\w*")
_VERSION = re.compile(r"\d+|(?<![a-z])(?:[fr]|raw|pack|stretch|copy|repeat|redo|retake|[a-z]{2})(?![a-z])|[\W_]")
_CHANNEL = re.compile(r"(?<![a-z])(?:ch|channel|band)[ _-]?\d", re.IGNORECASE)


def pictures_in(folder: Path) -> list[Path]:
    """Those that may be bands, with band 2 before band 10. Masks, and the pictures of whole scans, are not."""
    files = {path: path.stem.lower() for path in visible_files(folder)}
    scans = {scan_name(path).lower() for path in files if is_header(path)}
    masked = {stem.removesuffix(end) for stem in files.values() for end in MASK_ENDINGS if stem.endswith(end)}
    if len(masked) >= FEWEST_BANDS:  # A collection of stacks, where a single mask may just be named after a band.
        scans |= masked
    pictures = [
        path
        for path, stem in files.items()
        if path.suffix.lower() in IMAGE_SUFFIXES
        and stem not in scans
        and not f".{stem}".endswith((*MASK_ENDINGS, ".uncertainty"))
    ]
    return sorted(pictures, key=lambda path: naturally(path.name))


def by_names(paths: Sequence[Path], *, only_round: bool = False) -> list[Picture]:
    """A row for each picture, with repeats still in. Where the names hold no wavelengths, no row has one."""
    words = [set(re.findall(r"[^\W_]+", path.stem.lower())) for path in paths]
    counts = Counter(word for own in words for word in own)
    # A word that most names share is the object's, which may be "The White Lady".
    title = {word for word, count in counts.items() if 2 * count > len(paths) and not _NEVER_AN_OBJECT.fullmatch(word)}
    kinds = [_kind(own - title, path.stem) for own, path in zip(words, paths, strict=True)]
    plain = [at for at, kind in enumerate(kinds) if not kind]
    found = wavelengths_in_names([paths[at].stem for at in plain], only_round=only_round)
    nm = {plain[at]: value for at, value in found.items()}
    return [
        Picture(path.name, stated_wavelength(path.stem), kind)
        if kind
        else Picture(path.name, nm.get(at), NO_WAVELENGTH if nm and at not in nm else "")
        for at, (path, kind) in enumerate(zip(paths, kinds, strict=True))
    ]


def without_repeats(table: Sequence[Picture]) -> list[Picture]:
    """Of the shots at one wavelength, keep the first of the main series: flattened before not, and TIFF before PNG."""
    series = Counter(_series(row) for row in table if not row.left_out)

    def rank(row: Picture) -> tuple[object, ...]:
        path = Path(row.name)
        processed = bool(re.search("(?i)pack8|stretch", path.stem))
        return -series[_series(row)], processed, not path.stem.endswith("_F"), not is_tiff(path), naturally(path.stem)

    best = {row.nm: row for row in sorted((row for row in table if not row.left_out), key=rank, reverse=True)}
    return [row if row.left_out or best[row.nm] == row else row._replace(left_out=REPEAT) for row in table]


def doubt_about(table: Sequence[Picture]) -> str | None:
    """Why the names do not settle the bands, if they do not. The table still has its repeats."""
    series: dict[object, dict[float | None, str]] = defaultdict(dict)
    for row in table:
        if not row.left_out:
            series[_series(row)].setdefault(row.nm, row.name)
    whole = [shots for shots in series.values() if len(shots) >= FEWEST_BANDS]
    for at, shots in enumerate(whole):
        for other in whole[:at]:
            if len(shared := [nm for nm in shots if nm in other]) > 1:
                return f"The folder seems to hold several captures, such as {other[shared[0]]} and {shots[shared[0]]}."
    unknown = [row.name for row in table if row.left_out == NO_WAVELENGTH and _CHANNEL.search(row.name)]
    if unknown and any(_CHANNEL.search(row.name) for row in table if not row.left_out):
        return f"Some channels, such as {unknown[0]}, have no wavelength in their names."
    return None


def _kind(words: set[str], stem: str) -> str:
    kind = next((kind for kind, code in _KINDS.items() if any(re.fullmatch(code, word) for word in words)), "")
    return "" if kind == NO_BAND and words & {"rgb", "color", "colour"} and stated_wavelength(stem) else kind


def _series(row: Picture) -> tuple[str, str]:
    """What a name says of its object: all before the wavelength, and what follows but for lamp and version."""
    stem = Path(row.name).stem.lower()
    before, after, *_ = (
        *re.split(rf"(?<!\d)(?:0*{int(row.nm or 0)}(?!\d)|\d{{3,4}}-\d{{3,4}}(?= ?nm))", stem, maxsplit=1),
        "",
    )
    return before, _VERSION.sub("", after)


def naturally(name: str) -> str:
    """A key by which 2 comes before 10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name.lower())
