import json

import h5py
import numpy as np
import pytest
from scipy.io import savemat

from napari_moldrestore.errors import MoldRestoreError, Undecided
from napari_moldrestore.formats.opening import MissingWavelengths, open_cube


def matlab_5(path, paint, nm):
    savemat(
        path, {"DataCube": paint, "wl": nm, "fwhm": nm / 50, "rgb": paint[..., :3], "gt": paint[..., 0], "note": "a"}
    )


def matlab_struct(path, paint, nm):
    savemat(path, {"scan": {"data": paint, "wavelengths": nm / 1000}}, do_compression=True)


def matlab_7_3(path, paint, nm):
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, values in (("cube", paint.T), ("lambda", nm[:, None]), ("title", np.ones((7, 1), "u2"))):
            file.create_dataset(name, data=values).attrs["MATLAB_class"] = np.bytes_("single")
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file")


def hyperdoc(path, paint, nm):
    with h5py.File(path, "w") as file:
        file["DataCube"], file.attrs["wl"] = paint.T, nm


def chunked_and_scaled(path, paint, nm):
    with h5py.File(path, "w") as file:
        cube = file.create_dataset(
            "vnir/cube", data=np.round(paint * 1e4).astype(">u2"), chunks=(2, 2, 7), compression=1
        )
        cube.attrs["scale_factor"] = 1e-4
        file["vnir/wavelength"], file["swir/wavelength"] = nm, nm + 1000


def labelled(path, paint, nm):
    with h5py.File(path, "w") as file:
        file["cube"] = paint.transpose(2, 0, 1)
        file["cube"].attrs["wavelengths"] = ", ".join(map(str, nm))
        for axis, label in zip(file["cube"].dims, ("wavelength", "y", "x"), strict=True):
            axis.label = label


def numpy_file(path, paint, nm):
    np.save(path, paint.transpose(2, 0, 1))
    np.savetxt(path.with_suffix(".txt"), nm)


@pytest.mark.parametrize(
    ("save", "name", "mapped"),
    [
        (matlab_5, "a.mat", False),
        (matlab_struct, "a.MAT", False),
        (matlab_7_3, "a.mat", True),
        (hyperdoc, "a.h5", True),
        (chunked_and_scaled, "a.hdf5", False),
        (labelled, "a.h5", True),
        (numpy_file, "a.npy", True),
    ],
)
def test_containers_open_upright_with_their_wavelengths(tmp_path, paint, nm, save, name, mapped):
    save(path := tmp_path / name, paint, nm)
    cube = open_cube(path)
    np.testing.assert_allclose(cube.read(), paint, atol=1e-4)
    np.testing.assert_allclose(cube.wavelengths, nm)
    assert isinstance(cube.stored, np.memmap) == mapped
    np.testing.assert_array_equal(open_cube(path, **json.loads(json.dumps(cube.source.options))).read(), cube.read())
    del cube
    path.write_bytes(path.read_bytes()[:150])
    with pytest.raises(MoldRestoreError, match="could not be read"):
        open_cube(path)


def test_several_arrays_and_orders_are_asked_about_in_turn(tmp_path, paint, nm):
    with h5py.File(path := tmp_path / "a.h5", "w") as file:
        file["after"], file["before"], file["wl"] = paint.T / 2, paint.T, nm
    with pytest.raises(Undecided, match="--array: after: 7 x 4 x 9; before") as first:
        open_cube(path)
    array = first.value.answers["before: 7 x 4 x 9"]
    with pytest.raises(Undecided, match="--axes") as second:
        open_cube(path, **array)
    assert len(second.value.answers) == 2
    axes = second.value.answers["7 bands, 4 wide x 9 high (bands, columns, rows)"]
    np.testing.assert_array_equal(open_cube(path, **array, **axes).read(), paint)


def test_the_command_asks_where_a_range_fits_every_axis(moldrestore, tmp_path, paint):
    np.save(path := tmp_path / "a.npy", paint)
    assert "--axes" in moldrestore("info", path, "--wavelengths", "400-1000", ok=False).stderr
    moldrestore(
        "convert", path, "--wavelengths", "400-1000", "--axes", "rows,columns,bands", "-o", tmp_path / "out.hdr"
    )
    np.testing.assert_array_equal(open_cube(tmp_path / "out.hdr").read(), paint)


def test_numbered_bands_are_no_wavelengths(tmp_path, paint, nm):
    savemat(path := tmp_path / "a.mat", {"cube": paint, "bands": np.arange(401, 408)})
    with pytest.raises(MissingWavelengths, match="no wavelengths"):
        open_cube(path)
    np.testing.assert_array_equal(open_cube(path, wavelengths=nm).read(), paint)


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        (np.full((2, 4, 3), None), "Python objects"),
        (np.ones((4, 3)), "three axes"),
        (np.ones((2, 4, 3), complex), "real"),
    ],
)
def test_what_is_no_cube_is_refused_and_never_unpickled(tmp_path, values, cause):
    np.save(tmp_path / "a.npy", values)
    with pytest.raises(MoldRestoreError, match=cause):
        open_cube(tmp_path / "a.npy", wavelengths=[450, 550, 650])


def test_a_huge_array_and_one_that_lies_in_another_file_are_refused_unread(tmp_path, paint, nm):
    paint.tofile(tmp_path / "private.bin")
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_dataset("huge", (10**5, 10**5, 7), "u2", chunks=(64, 64, 7))
        file.create_dataset("other", paint.shape, "f4", external=[(tmp_path / "private.bin", 0, paint.nbytes)])
    with pytest.raises(MoldRestoreError, match="too large"):
        open_cube(tmp_path / "a.h5", wavelengths=nm)
    with pytest.raises(MoldRestoreError, match="no array 'other'"):
        open_cube(tmp_path / "a.h5", wavelengths=nm, array="other")
