"""Makes the pictures in docs/images from the sample, in the real window.

xvfb-run -a -s "-screen 0 1366x768x24" python docs/make_screenshots.py
"""

import os
import tempfile
from pathlib import Path

import numpy as np
from napari.settings import get_settings
from PIL import Image, ImageDraw, ImageFont, ImageQt
from qtpy.QtCore import QRect
from qtpy.QtTest import QTest
from skimage import draw, morphology

from napari_moldrestore import colour
from napari_moldrestore.detection.labels import CLEAN, MOLD
from napari_moldrestore.gui.app import LAYER_LIST_WIDTH, open_window
from napari_moldrestore.gui.session import StepName
from napari_moldrestore.project.record import Record

IMAGES = Path(__file__).with_name("images")
DABS = [(345, 295), (137, 110), (161, 158), (19, 237), (168, 184)]  # Brown colonies,
DABS += [(223, 176), (174, 347), (274, 73), (131, 307), (382, 93), (72, 191)]  # then black spots and bloom,
DABS += [(352, 237), (222, 331), (237, 173)]  # then what was missed.
STROKES = [
    (20, 130, 30, 200),
    (70, 225, 105, 250),
    (330, 35, 306, 68),
    (350, 362, 350, 377),
    (196, 202, 220, 240),
    (37, 55, 61, 82),
    (22, 362, 38, 362),
    (85, 362, 108, 362),
    (300, 157, 327, 178),
    (256, 280, 274, 298),
]
"""Rows and columns on the sample, as a user would place them."""


def settle():
    QTest.qWait(200)
    while not session.jobs.idle:
        QTest.qWait(50)
    QTest.qWait(200)


def go_to(title):
    session.go_to(title)
    settle()
    return panel.steps[title]


def shoot(name, left=LAYER_LIST_WIDTH + 14):
    """The canvas and the dock, or from further left."""
    settle()
    grabbed = session.window.grab(QRect(left, 0, -1, -1))
    ImageQt.fromqpixmap(grabbed).convert("RGB").save(IMAGES / name, quality=85, subsampling=0, optimize=True)


def mark(marking):
    for label, places in ((MOLD, [dab * 2 for dab in DABS]), (CLEAN, STROKES)):
        where = np.zeros(marking.size, bool)
        for place in places:
            where[draw.line(*place)] = True
        marking.scribble(morphology.dilation(where, morphology.disk(3)), label)
    marking.adjust(grow=2)  # Two presses of G, for the rims of the black spots.


def before_and_after(result):
    size, gap, foot = result.before.size[1], 8, 48
    sheet = Image.new("RGB", (2 * size + gap, size + foot), "white")
    pen, font = ImageDraw.Draw(sheet), ImageFont.load_default(15)
    for left, cube, title in ((0, result.before, "Before"), (size + gap, result.after, "After (a prediction)")):
        sheet.paste(Image.fromarray(colour.render(cube)), (left, 0))
        pen.text((left + size / 2, size + 14), title, "black", font, "mm")
    pen.text((sheet.width / 2, size + 35), "A synthetic painting with simulated mold", "#555555", font, "mm")
    sheet.save(IMAGES / "before-after.png", optimize=True)


with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
    os.environ["MOLDRESTORE_DATA_HOME"] = scratch  # So that no autosave is offered or left behind.
    get_settings(None)  # Nor are the user's napari settings read or written.
    IMAGES.mkdir(exist_ok=True)
    panel = open_window()
    session = panel.session
    panel.open_sample()
    shoot("open.jpg")

    go_to(StepName.MARK)
    mark(session.work.marking)
    settle()
    session.surveying.hurry()
    shoot("mark.jpg")

    go_to(StepName.SPECTRA).clicked(*DABS[0])
    shoot("spectra.jpg")

    restore = go_to(StepName.RESTORE)
    restore.start.click()
    settle()
    restore.check.click()
    shoot("restore.jpg")
    before_and_after(session.work.restoration)

    compare = go_to(StepName.COMPARE)
    shoot("window.png", left=0)
    while "Check them" not in compare.tour.sentence.text() and not compare.tour.finished:
        compare.tour.button.click()
        settle()
    shoot("review.jpg")
    while not compare.tour.finished:
        compare.tour.button.click()
        settle()
    compare.rows[1].buttons["Uncertainty"].click()
    settle()
    compare.clicked(*DABS[4])
    shoot("uncertainty.jpg")

    session.work.record = Record(object="Bird on a blossoming branch (synthetic)", pixel_mm=0.5)
    go_to(StepName.EXPORT)
    shoot("export.jpg")
    session.viewer.close()
