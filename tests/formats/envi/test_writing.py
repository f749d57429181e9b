import errno
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import dask.array
import numpy as np
import pytest
import rasterio
import spectral

from napari_moldrestore.cube import Cube
from napari_moldrestore.errors import Cancelled, MoldRestoreError
from napari_moldrestore.formats.envi import writing
from napari_moldrestore.formats.envi.writing import write_envi, write_reflectance
from napari_moldrestore.formats.opening import open_cube
from napari_moldrestore.formats.origin import adopt_array
from napari_moldrestore.progress import Progress

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


@pytest.mark.parametrize("interleave", ["bsq", "bil", "bip"])
@pytest.mark.parametrize("dtype", ["u2", ">f4"])
def test_spectral_and_gdal_read_what_is_written(envi, paint, nm, tmp_path, monkeypatch, interleave, dtype):
    monkeypatch.setattr(writing, "BLOCK_VALUES", 40)
    monkeypatch.setattr(writing, "BANDS_AT_ONCE", 3)
    values = (paint * 1e4).astype(dtype)
    source = envi(values, interleave=interleave, history="step {x} " * 3000, reflectance_scale_factor="10000,0", fps=30)
    source.write_bytes(source.read_bytes() + b";Lens = 23mm\ndescription = {\xbe\xee}\n")
    index = np.full((9, 4), -1, np.int32)
    index[5, 2] = 0
    cube = open_cube(source).changed(index, np.full((1, 7), 77, dtype))
    values[5, 2] = 77
    out = write_envi(tmp_path / "out.hdr", cube, fields={"operator": "王 }\nlines = 1"})
    image = spectral.envi.open(out)
    np.testing.assert_array_equal(image.open_memmap(interleave="bip"), values)
    assert (image.dtype, image.metadata["interleave"], image.scale_factor) == (values.dtype.str, interleave, 1e4)
    assert (image.bands.centers, image.metadata["fps"]) == (nm.tolist(), "30")
    assert ";Lens = 23mm" in out.read_text(encoding="utf-8")
    with rasterio.open(out.with_suffix(".img")) as raster:
        np.testing.assert_array_equal(raster.read().transpose(1, 2, 0), values)
        assert float(raster.tags(7)["wavelength"]) == nm[-1]
    np.testing.assert_array_equal(open_cube(out).read(), cube.read())


def test_reflectance_is_written_ascending_with_its_lists(envi, paint, nm, tmp_path):
    counts = (paint * 1e4).astype("i2")
    counts[0, 0] = -1
    source = envi(
        counts,
        wavelength_units="um",
        wavelength=nm[::-1] / 1000,
        fwhm=np.arange(1, 8) / 1000,
        band_names=list("abcdefg"),
        bbl=[0] + [1] * 6,
        data_ignore_value=-1,
        reflectance_scale_factor=1e4,
    )
    image = spectral.envi.open(write_reflectance(tmp_path / "out.hdr", open_cube(source)))
    np.testing.assert_array_equal(image.open_memmap(interleave="bip"), open_cube(source).read())
    assert (image.bands.centers, image.bands.bandwidths) == (nm.tolist(), [7, 6, 5, 4, 3, 2, 1])
    assert (image.metadata["band names"], image.metadata["bbl"]) == (list("gfedcba"), [1] * 6 + [0])
    assert not {"reflectance scale factor", "data ignore value"} & image.metadata.keys()
    kept = spectral.envi.open(write_envi(tmp_path / "kept.hdr", open_cube(source)))
    assert (kept.metadata["wavelength units"], kept.bands.centers[0]) == ("um", 1.0105)


def test_any_cube_reopens_as_the_same_reflectance(envi, paint, nm, tmp_path):
    counts = (paint * 3000).astype("u2")
    source = envi(counts, map_info="{UTM, 1, 1}")
    cubes = [
        open_cube(source),
        open_cube(source, white_level=1234, detail=(1, 1, 5, 4)),
        open_cube(source, white_tile=(0, 0, 3, 3), white_reflectance=0.5, wavelengths="1000-400"),
        open_cube(source, white_reference=str(envi(counts[:1] + 3000, "w.hdr", "w.raw"))),
        open_cube(source).crop((slice(2, 6), slice(0, 2))),
        Cube.from_array(counts, nm),
        Cube.from_array(paint.astype("f2"), nm, gain=0.5, offset=0.1, good=nm > 420),
        adopt_array(dask.array.from_array(counts.transpose(2, 0, 1), chunks=3), 0, nm, "lazy").open(),
    ]
    for number, cube in enumerate(cubes):
        again = open_cube(write_envi(tmp_path / f"out{number}.hdr", cube))
        np.testing.assert_allclose(again.read(), cube.read(), rtol=1e-6)
        np.testing.assert_array_equal([again.wavelengths, again.good], [cube.wavelengths, cube.good])
        assert ("map info" in again.source.header) == (number in (0, 2, 3))


@pytest.mark.parametrize(
    "out", ["scan.bil.hdr", "scan.hdr", "SCAN.BIL.HDR", "scan.bil", "here/scan.hdr", "soft.hdr", "hard.hdr"]
)
def test_the_source_is_never_written(envi, tmp_path, out):
    cube = open_cube(envi(header="scan.bil.hdr", data="scan.bil"))
    (tmp_path / "here").symlink_to(tmp_path)
    (tmp_path / "soft.img").symlink_to(tmp_path / "scan.bil")
    (tmp_path / "hard.img").hardlink_to(tmp_path / "scan.bil")
    before = contents(tmp_path)
    for written in (cube, cube.crop((slice(0, 2), slice(0, 2)))):
        with pytest.raises(MoldRestoreError, match="source scan"):
            write_envi(tmp_path / out, written)
    assert contents(tmp_path) == before


def test_an_earlier_pair_is_replaced_whole_and_a_stranger_s_data_is_kept(envi, paint, nm, tmp_path):
    cube = Cube.from_array(paint[:3], nm)
    write_envi(write_envi(tmp_path / "scan.raw", Cube.from_array(paint, nm)), cube)
    assert contents(tmp_path).keys() == {"scan.hdr", "scan.raw"}
    np.testing.assert_array_equal(open_cube(tmp_path / "scan.hdr").read(), paint[:3])
    envi(header="other.img.hdr", data="other.img")
    with pytest.raises(MoldRestoreError, match="another scan"):
        write_envi(tmp_path / "other.hdr", cube)


def test_cancel_or_a_full_disk_harms_no_earlier_output(paint, nm, tmp_path, monkeypatch):
    cube = Cube.from_array(paint, nm)
    out = write_envi(tmp_path / "out.hdr", cube.crop((slice(0, 2), slice(0, 2))))
    before = contents(tmp_path)
    monkeypatch.setattr(writing, "BLOCK_VALUES", 30)
    for error, expected in ((Cancelled(), Cancelled), (OSError(errno.ENOSPC, "No space left"), MoldRestoreError)):

        def fail_halfway(fraction, doing, error=error):
            if fraction > 0.5:
                raise error

        with pytest.raises(expected):
            write_envi(out, cube, progress=Progress(fail_halfway))
        assert contents(tmp_path) == before
    vast = replace(cube, stored=np.broadcast_to(paint[:1, :1], (10**7, 10**7, 7)))
    with pytest.raises(MoldRestoreError, match="MB free"):
        write_envi(out, vast)
    assert contents(tmp_path) == before


KILLED = """
import os, pathlib, sys
from napari_moldrestore.formats.writing.atomic import together
from napari_moldrestore.formats.writing.seal import sealed
left, rename = int(sys.argv[2]), pathlib.Path.replace
def replace(self, target):
    global left
    if left == 0:
        os._exit(9)
    left -= 1
    rename(self, target)
    if left == 0 and sys.argv[2] == "4":
        os._exit(9)
pathlib.Path.replace = replace
header = pathlib.Path(sys.argv[1])
with together(header, header.with_suffix(".raw")) as drafts:
    drafts[0].write_bytes(sealed(header.read_bytes().replace(b"lines = 9", b"lines = 1"), ".raw"))
    drafts[1].write_bytes(bytes(112))
"""


@pytest.mark.parametrize("renames", range(5))
def test_a_kill_at_any_step_leaves_the_earlier_pair_or_the_new_one(paint, nm, tmp_path, renames):
    header = write_envi(tmp_path / "scan.raw", Cube.from_array(paint, nm))
    assert subprocess.run([sys.executable, "-c", KILLED, header, str(renames)], check=False).returncode == 9
    np.testing.assert_array_equal(open_cube(header).read(), paint if renames < 4 else paint[:1] * 0)
    write_envi(header, Cube.from_array(paint, nm))
    assert contents(tmp_path).keys() == {"scan.hdr", "scan.raw"}


def test_a_failed_swap_is_undone(paint, nm, tmp_path, monkeypatch):
    header = write_envi(tmp_path / "scan.raw", Cube.from_array(paint, nm))
    before, rename = contents(tmp_path), Path.replace

    def locked(self, target):
        if ".partial.hdr" in self.name:
            raise PermissionError(errno.EACCES, "In use")
        return rename(self, target)

    monkeypatch.setattr(Path, "replace", locked)
    with pytest.raises(MoldRestoreError, match="In use"):
        write_envi(header, Cube.from_array(paint[:2], nm))
    assert contents(tmp_path) == before
