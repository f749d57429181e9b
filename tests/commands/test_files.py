import json
import subprocess
import sys

import numpy as np
import pytest
import spectral

COUNTS = np.random.default_rng(0).integers(400, 3900, (6, 5, 4)).astype("u2")


@pytest.fixture
def scan(tmp_path):
    spectral.envi.save_image(str(tmp_path / "scan.hdr"), COUNTS, metadata={"wavelength": [700, 600, 500, 400]})
    return tmp_path / "scan.hdr"


def stored(header):
    return spectral.envi.open(header).open_memmap()


def test_info_shows_every_assumption_and_what_can_work(moldrestore, scan):
    facts = json.loads(moldrestore("info", scan, "--json").stdout)
    assert [facts[key] for key in ("rows", "columns", "bands", "white_level")] == [6, 5, 4, 4095]
    assert facts["wavelengths_nm"] == [400, 500, 600, 700]
    assert "telea" in facts["methods"]
    assert "near-infrared" in facts["unusable_methods"]["autoencoder"]
    text = moldrestore("info", scan).stdout
    assert len(facts["notes"]) == 3
    assert all(note in text for note in facts["notes"])


def test_convert_bakes_in_no_guess(moldrestore, scan, tmp_path):
    assert "taken as white" not in moldrestore("convert", scan, "-o", tmp_path / "a.hdr").stdout
    np.testing.assert_array_equal(stored(tmp_path / "a.hdr"), COUNTS[..., ::-1].astype("f4"), strict=True)
    moldrestore("convert", scan, "-o", tmp_path / "b.hdr", "--white-level", 4000, "--detail", "1,2,4,5")
    np.testing.assert_allclose(stored(tmp_path / "b.hdr"), COUNTS[1:4, 2:5, ::-1] / 4000, rtol=1e-6)


def test_a_failure_is_one_line_and_leaves_nothing(installed_moldrestore, scan, tmp_path):
    before = set(tmp_path.iterdir())
    for arguments, cause in (
        (("convert", scan, "-o", scan), "source scan"),
        (("convert", scan, "-o", tmp_path / "no folder" / "a.hdr"), "could not be written"),
        (("convert", scan, "-o", tmp_path / "a.hdr", "--wavelengths", "400 500"), "2 wavelengths for 4 bands"),
        (("convert", scan, "-o", tmp_path), "is a folder"),
        (("detect", scan, "--scribbles", "a.png", "-o", "b.png", "--set", "progress=1"), "no setting 'progress'"),
        (("restroe",), "neither a file nor a command"),
    ):
        (message,) = installed_moldrestore(*arguments, ok=False).stderr.splitlines()
        assert cause in message
    assert set(tmp_path.iterdir()) == before


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems always have a screen.")
def test_the_window_without_a_screen_is_a_message(installed_moldrestore, monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)
    assert "no screen" in installed_moldrestore(ok=False).stderr


def test_a_real_limit_on_file_size_harms_no_earlier_output(moldrestore, scan, tmp_path):
    resource = pytest.importorskip("resource")
    moldrestore("convert", scan, "-o", tmp_path / "a.hdr", "--detail", "0,0,2,2")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    done = subprocess.run(
        [sys.executable, "-Bc", "from napari_moldrestore.cli import main; main()", "convert", scan, "-o", "a.hdr"],
        cwd=tmp_path,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (400, 400)),  # The header fits, and not the data.
        capture_output=True,
        text=True,
        check=False,
    )
    assert "a.hdr could not be written" in done.stderr
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
