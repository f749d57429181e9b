"""Which methods are compared."""

from qtpy.QtCore import Signal
from qtpy.QtWidgets import QCheckBox

from ...evaluation.trials import ABLATED, TRIALS, Trial, trials_named
from ...restoration.registry import METHODS
from ...restoration.run import why_unusable
from ..session import Session
from ..step import Page
from ..widgets.controls import row, tip

WHOLE = "As published: the mold's components are flattened everywhere, which changes clean paint too."
ABLATIONS = "Fifteen more runs of the autoencoder, each with one part left out or changed. This takes minutes."


class MethodsPage(Page):
    title = "Methods"
    purpose = "Choose the methods to compare."
    edited = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.boxes = {name: QCheckBox(trial.label) for name, trial in TRIALS.items()}
        self.boxes[ABLATED] = QCheckBox("The autoencoder's ablations")
        for box in self.boxes.values():
            box.toggled.connect(self.edited)
        every = self.button("All", "Tick every method.", lambda: self._tick(True))
        none = self.button("None", "Tick no method.", lambda: self._tick(False))
        self.add(*self.boxes.values(), row(every, none))
        self._tick(True)

    def refresh(self) -> None:
        self.hint.setText("Each runs with its settings from step 4. The three networks take the longest.")
        for name, box in self.boxes.items():
            trial = trials_named([name])[0]
            method = METHODS[trial.method]
            reason = why_unusable(method, self.work.cube, self.work.split_nm)
            box.setEnabled(not reason)
            tip(box, reason or (ABLATIONS if name == ABLATED else WHOLE if trial.whole_image else method.summary))

    @property
    def trials(self) -> list[Trial]:
        names = [name for name, box in self.boxes.items() if box.isChecked() and box.isEnabled()]
        return trials_named(names, self.work.settings)

    @property
    def plan(self) -> str:
        trials = self.trials
        slow = " Allow some minutes for the networks." * any(METHODS[trial.method].is_network for trial in trials)
        return f"It runs what is ticked under Methods ({len(trials)}).{slow}"

    def _tick(self, on: bool) -> None:
        for name, box in self.boxes.items():
            box.setChecked(on and name != ABLATED)
