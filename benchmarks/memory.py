"""The dock's memory over 40 scans, each opened, marked, restored and compared. It needs a screen, or xvfb-run.

With --collect (Linux only), freed memory is returned to the system before each reading, so that only a leak would show.
"""

import ctypes
import gc
import os
import sys
import tempfile
from pathlib import Path

import numpy as np
import psutil
from napari.settings import get_settings
from qtpy.QtTest import QTest
from speed import lay_out, private_memory

from napari_moldrestore import read_scribbles
from napari_moldrestore.gui.app import open_window
from napari_moldrestore.gui.session import StepName

SCANS = 40


def settle():
    QTest.qWait(50)
    while not session.jobs.idle:
        QTest.qWait(50)


with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
    os.environ["MOLDRESTORE_DATA_HOME"], folder = scratch, Path(scratch)
    get_settings(None)
    lay_out(folder, 400, 370, "bil")
    panel, sizes = open_window(), []
    session = panel.session
    for _ in range(SCANS):
        panel.open_path(folder / "scan.hdr")
        settle()
        for title in (StepName.MARK, StepName.SPECTRA, StepName.RESTORE, StepName.COMPARE):
            session.go_to(title)
            if title == StepName.MARK:
                session.work.marking.load_scribbles(read_scribbles(folder / "marks.png", session.work.cube.size))
            elif title == StepName.RESTORE:
                panel.steps[title].start.click()
            settle()
        assert session.work.restoration is not None, session.message
        if "--collect" in sys.argv:
            gc.collect()
            ctypes.CDLL(None).malloc_trim(0)
        sizes.append(private_memory(psutil.Process()) / 1e6)
    print("MB after each scan:", *(f"{size:.0f}" for size in sizes))
    print(
        f"Growth over the last {SCANS // 2}: {np.polyfit(range(SCANS // 2), sizes[SCANS // 2 :], 1)[0]:.1f} MB a scan"
    )
    session.viewer.close()
