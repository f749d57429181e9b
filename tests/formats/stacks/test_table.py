"""Which pictures of a folder are bands, and at what wavelengths."""

import numpy as np
import pytest
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from napari_moldrestore.errors import MoldRestoreError
from napari_moldrestore.formats.opening import MissingWavelengths, is_scan, open_cube
from napari_moldrestore.formats.wavelengths.numbering import wavelengths_in_names

NM = [450, 535, 700, 940]


@pytest.fixture
def folder(tmp_path):
    """Each picture is filled with its place in the list, counted from 1."""

    def save(*names):
        for place, name in enumerate(names, 1):
            Image.fromarray(np.full((4, 5), place, "u2")).save(tmp_path / name)
        return tmp_path

    return save


def used(cube):
    """Each band's wavelength and the place of its picture."""
    return list(zip(cube.wavelengths.tolist(), cube.read_stored()[0, 0, cube.order].tolist(), strict=True))


@pytest.mark.parametrize(
    ("bands", "others"),
    [
        (
            "MS408_116v+MB{nm}XY_00{shot}_F.tif",
            "MS408_116v+MB450XY_023_F.tif MS408_116v+MB535XY_026_F.tif MS408_116v+MB700XY_030_F.tif "
            "MS408_116v+MB450XY_001.tif MS408_116v+TX870IR_046_F.tif MS408_116v+RS450RB_013_F.tif "
            "MS408_116v+RE470LB_014_F.tif MS408_116v+WBUVB47_017_F.tif MS408_116v+W365G58_018_F.tif "
            "MS408_116v+MB365UV-B47_019_F.tif MS408_116v_KTK_pseudo_WBUVUVb-MB780IR.tif",
        ),
        (
            "214v-221r_A_{nm:04}_pack8.tif",
            "214v-221r_A_CFBB_pack8.tif 214v-221r_A_CFUR_pack8.tif 214v-221r_A_RAIL_pack8.tif",
        ),
        (
            "381r-388v_Sinar_LED{nm}_01_raw.tif",
            "381r-388v_Sinar_LED450_01_pack8.tif 399v_Sinar_RAKIRL_01.tif 399v_TNGSTN_01.tif",
        ),
        (
            "leaf_{nm}nm.tif",
            "leaf_365nm_fluorescence.tif leaf_raking_850nm.tif trans_1050nm.tif leaf_450nm.png white_450nm.tif",
        ),
        ("White_Lady_{nm}nm.tif", "preview.png White_Lady_450nm(1).tif White_Lady_GT.png"),
        ("leaf_W{nm}nm.tif", "overview.png"),
        ("Ch{shot}_NIR_{nm}nm_d048_n_8b.tif", "overview.png"),
        ("{shot}_{nm}_800ms_600dpi.tif", "notes_2019.png"),
    ],
)
def test_the_reflectance_captures_are_taken_and_the_rest_is_listed(folder, bands, others):
    path = folder(*(bands.format(nm=nm, shot=shot) for shot, nm in enumerate(NM, 1)), *others.split())
    cube = open_cube(path)
    assert used(cube) == list(zip(NM, range(1, 5), strict=True))
    assert {row.name for row in cube.source.pictures if row.left_out} == set(others.split())
    assert is_scan(path)
    assert used(open_cube(path, **cube.source.options)) == used(cube)


@pytest.mark.parametrize(
    ("name", "numbers"),
    [
        ("IMG_{:04}.png", (412, 413, 415, 416, 418)),
        ("IMG_{:04}.png", (450, 600, 755, 980)),
        ("DSC{:05}.tif", (312, 587, 903)),
        ("scan_{:04}.tif", (412, 437, 466, 481, 503)),
        ("slice_{:04}.tif", range(400, 700, 50)),
        ("{:04}.png", range(400, 520)),
        ("skull_{:04}.png", range(0, 500, 50)),
        ("holiday {}.png", (1950, 1975, 2000, 2025)),
        ("leaf_{:04}.tif", (412, 520, 633, 701, 950)),
        ("IMG_{}.tif", (412, 520, 633, 701, 950)),
        ("F{}s.png", range(1, 9)),
        ("scan_{:04}.tif", range(400, 900, 100)),
        ("leaf_{:04}.tif", (400, 410, 420, 430, 440, 460, 470)),
        ("take {}.tif", range(600, 1100, 100)),
        ("leaf_{}.tif", (250, 500, 1000, 2000)),
        ("leaf_{}.tif", range(100, 1100, 100)),
    ],
)
def test_serial_numbers_are_no_wavelengths_and_make_no_scan(folder, name, numbers):
    path = folder(*map(name.format, numbers))
    assert not is_scan(path)
    with pytest.raises(MissingWavelengths, match="no wavelengths") as missing:
        open_cube(path)
    assert [row.nm for row in missing.value.pictures] == [None] * len(numbers)


@pytest.mark.parametrize("name", ["leaf_{nm}.tif", "band_{nm:04}.tif", "leaf_{low}-{high}nm.tif", "MS 390-{nm}nm.tif"])
def test_a_tunable_filter_s_even_steps_and_the_centres_of_passbands_are_wavelengths(folder, name):
    path = folder(*(name.format(nm=nm, low=nm - 20, high=nm + 20) for nm in (400, 450, 500, 550)))
    assert used(open_cube(path)) == [(400, 1), (450, 2), (500, 3), (550, 4)]


def test_colour_snapshots_are_no_bands_however_their_numbers_fall(tmp_path):
    for number in (412, 587, 903):
        Image.new("RGB", (4, 3), (9, 99, 200)).save(tmp_path / f"Rome_{number}.png")
    assert not is_scan(tmp_path)


@settings(derandomize=True, deadline=None, database=None)
@given(
    st.integers(0, 2600),
    st.lists(st.integers(1, 3), min_size=2, max_size=40),
    st.sampled_from(["a_{:04}", "{}", "b{}c"]),
)
def test_a_counter_with_gaps_is_never_read_as_wavelengths(first, steps, name):
    assert wavelengths_in_names([name.format(number) for number in np.cumsum([first, *steps])]) == {}


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        ([f"{side}_{nm}nm.tif" for side in ("f17r", "f116v") for nm in NM], "several captures"),
        ([f"leaf_{nm}nm_{side}.tif" for side in ("recto", "verso") for nm in NM], "several captures"),
        ([f"leaf+TX{nm}IR_001.tif" for nm in NM], "transmitted light"),
        (["Ch13_VIS_13_n_8b.tif", *(f"Ch2{at}_NIR_{nm}nm.tif" for at, nm in enumerate(NM))], "Ch13_VIS"),
        ([f"leaf_{nm}_{time}.tif" for nm, time in zip(NM, (800, 400, 250, 500), strict=True)], "no wavelengths"),
    ],
)
def test_names_that_leave_a_doubt_are_asked_about(folder, names, cause):
    with pytest.raises(MissingWavelengths, match=cause):
        open_cube(folder(*names))
    assert used(open_cube(folder(), pictures=dict(zip(names[:3], NM, strict=False)))) == [(450, 1), (535, 2), (700, 3)]


@pytest.mark.parametrize("beside", [True, False])
def test_a_list_wins_and_follows_the_order_of_the_names(folder, beside):
    path = folder("1_938.tif", "2_448.tif", "10_698.tif", "3_TX870.tif", "preview.png")
    for listed in ("940\n450\n700", "940\n450\n870\n700\n555"):
        (path / ("wavelengths.txt" if beside else "other.txt")).write_text(listed)
        assert used(open_cube(path, wavelengths=None if beside else listed)) == [(450, 2), (700, 3), (940, 1)]


def test_a_list_that_does_not_fit_is_not_passed_over(folder):
    path = folder(*(f"{nm}nm.tif" for nm in NM))
    (path / "wavelengths.txt").write_text("400\n500\n600\n700\n800")
    with pytest.raises(MissingWavelengths, match=r"wavelengths\.txt.*5 wavelengths for 4"):
        open_cube(path)


def test_a_table_that_names_the_files_chooses_them(folder):
    path = folder("a_400nm.tif", "b.tif", "c.tif", "d.tif", "e.tif")
    table = "Wavelength;File;Use\n940;C:\\lab\\B.TIF;yes\n450,5;d;x\n500;c.tif;no\n700 nm;a_400nm;1\n;e.tif;1"
    (path / "wavelengths.csv").write_text(table)
    assert is_scan(path)
    assert used(open_cube(path)) == [(450.5, 4), (700, 1), (940, 2)]
    with pytest.raises(MoldRestoreError, match=r"no picture z\.tif"):
        open_cube(path, wavelengths=table.replace(";d;", ";z.tif;"))
    with pytest.raises(MissingWavelengths, match="'about 700 nm'"):
        open_cube(path, wavelengths=table.replace("700", "about 700"))
    with pytest.raises(MoldRestoreError, match="no picture"):
        open_cube(path, pictures={f"../{path.name}/{name}.tif": nm for name, nm in zip("bcd", NM, strict=False)})


def test_each_picture_s_own_metadata_gives_its_wavelength(tmp_path):
    for place, nm in enumerate(NM[::-1], 1):
        channel = {"EmissionWavelength": nm / 1000, "EmissionWavelengthUnit": "µm"}
        tifffile.imwrite(tmp_path / f"IMG_{place}.ome.tif", np.full((4, 5), place, "u2"), metadata={"Channel": channel})
    assert used(open_cube(tmp_path)) == list(zip(NM, (4, 3, 2, 1), strict=True))
