"""Saving and loading marks and masks as pictures."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from ....detection.frozen import marked
from ....formats.masks import files as masks
from ....formats.writing.guard import refuse_source
from ...jobs.names import Job
from ...step import Step
from ...widgets import dialogs
from ...widgets.controls import column, row

SUFFIXES = (".png", ".tif", ".tiff")
KINDS = "Pictures (*.png *.tif *.tiff *.jpg *.jpeg);;All files (*)"


class MarkFiles:
    def __init__(self, step: Step) -> None:
        self._step = step
        self._save_marks = step.button(
            "Save marks…",
            "Write the Damage and Clean marks as a PNG or TIFF",
            lambda: self._save("marks", masks.write_scribbles, step.work.marking.scribbles),
        )
        self._save_mask = step.button(
            "Save mask…",
            "Write the mask as a PNG or TIFF, white where there is damage",
            lambda: self._save("mask", masks.write_mask, step.work.marking.mask),
        )
        load_marks = step.button(
            "Load marks…",
            "Replace the Damage and Clean marks by those in a picture. Undo brings yours back",
            lambda: self._load("marks", masks.read_scribbles, step.work.marking.load_scribbles),
        )
        load_mask = step.button(
            "Load mask…",
            "Use a mask from a picture, in which the damage is painted in. Undo brings yours back",
            lambda: self._load("mask", masks.read_mask, step.work.marking.load_mask),
        )
        self.widget = column(row(load_marks, self._save_marks), row(load_mask, self._save_mask))

    def refresh(self) -> None:
        marking = self._step.work.marking
        self._save_marks.disable_because(
            None if marked(marking.scribbles) else "There are no Damage or Clean marks yet."
        )
        self._save_mask.disable_because(None if marked(marking.mask) else "The mask is empty.")

    def _save(self, what: str, write: Callable[[Path, np.ndarray], None], image: np.ndarray) -> None:
        session, work = self._step.session, self._step.work
        name = f"{work.file_name} {what}.png"
        if path := dialogs.choose_named(self._step, f"Save the {what}", "Pictures", SUFFIXES, name):
            refuse_source(work.cube, path)
            session.jobs.run(
                Job.SAVING_FILE,
                lambda progress: write(path, image),
                lambda nothing: session.say(f"Saved {path}."),
                about=path.name,
                lasting=True,
            )

    def _load(self, what: str, read: Callable[..., np.ndarray], take: Callable[[Any], None]) -> None:
        session, cube = self._step.session, self._step.work.cube
        if (path := dialogs.choose_file(self._step, f"Load the {what}", KINDS)) is None:
            return

        def load(**answer: str) -> None:
            session.jobs.run(
                Job.LOADING_FILE,
                lambda progress: read(path, cube, **answer),
                take,
                about=f"the {what}",
                on_error=failed,
            )

        def failed(error: Exception) -> None:
            if not isinstance(error, masks.UnclearMask):
                session.report(error)
            elif chosen := dialogs.ask(self._step, error.doubt, *error.answers):
                load(mold_is=error.answers[chosen])

        load()
