"""Reading a library of reference spectra, from a table or from ENVI's own format."""

from pathlib import Path

import numpy as np

from ...errors import MoldRestoreError
from ..envi.header import items, parse_header, plain, read_text
from ..envi.layout import Layout
from ..envi.pairs import data_files_of, header_of, is_header
from ..envi.scale import no_data_value, per_band
from ..wavelengths.lists import MissingWavelengths, header_wavelengths
from .reference import Reference
from .tables import references_in

MOST_TABLE_BYTES = 30_000_000
WORKBOOKS = (".xlsx", ".xls", ".ods", ".numbers")


def read_library(path: Path | str) -> tuple[Reference, ...]:
    """Read reference spectra, for `rank_references`.

    Parameters
    ----------
    path : path
        A CSV table with the wavelengths down its first column or along its first row, or an ENVI spectral library.

    Returns
    -------
    tuple of Reference
        Each has a `name`, ascending `nm`, and `values` on the file's own scale.

    Examples
    --------
    >>> from pathlib import Path
    >>> import napari_moldrestore as mr
    >>> _ = Path("lead.csv").write_text("nm,red lead\\n400,5\\n500,6\\n600,60\\n700,85\\n800,88")
    >>> [(each.name, len(each.nm)) for each in mr.read_library("lead.csv")]
    [('red lead', 5)]
    """
    path = Path(path)
    try:
        if path.suffix.lower() in WORKBOOKS:
            raise MoldRestoreError("A workbook is not read. Save its sheet as CSV.")
        if header := path if is_header(path) else header_of(path):
            found = _from_envi(header)
        elif path.suffix.lower() == ".sli" and path.exists():
            raise MoldRestoreError(f"Its header is missing. Put {path.stem}.hdr beside it.")
        else:
            found = references_in(read_text(path, MOST_TABLE_BYTES), path.stem)
        if not (found := [each for each in found if (each.values > 0).any()]):
            raise MoldRestoreError("It holds wavelengths, but no reflectance beside them.")
    except MissingWavelengths as error:
        raise MoldRestoreError(f"{path}: {error.fault}") from None
    except MoldRestoreError as error:
        raise MoldRestoreError(str(error) if str(path) in str(error) else f"{path}: {error}") from None
    except OSError as error:
        raise MoldRestoreError(f"{path} could not be read: {error.strerror or error}.") from error
    return tuple(found)


def _from_envi(path: Path) -> list[Reference]:
    """A library is stored as a picture of one band, with a spectrum in each line."""
    header = parse_header(read_text(path))
    layout = Layout.of({**header, "file type": ""})
    count, bands, planes = layout.shape
    if planes != 1 or "spectral library" not in plain(header.get("file type", "")):
        raise MoldRestoreError("This is no spectral library. Choose a CSV table, or a library's .sli or .hdr file.")
    data = sorted(data_files_of(path), key=lambda data: data.stat().st_size != layout.file_bytes)
    if not data:
        raise MoldRestoreError(f"Its data file is missing. Put {path.stem.removesuffix('.sli')}.sli beside it.")
    stored = layout.map(data[0])[0][..., 0]
    usable = (stored != no_data_value(header, stored.dtype)) & (per_band(header, "bbl", bands, 1) != 0)
    nm, names = header_wavelengths(header, bands)[0], items(header.get("spectra names", ""))
    if names == [""]:
        names = [f"Spectrum {number}" for number in range(1, count + 1)]
    if len(names) != count:
        raise MoldRestoreError(f"The header has {len(names)} names for {count} spectra. A name may hold no comma.")
    return [
        Reference.of(name, nm, values) for name, values in zip(names, np.where(usable, stored, np.nan), strict=True)
    ]
