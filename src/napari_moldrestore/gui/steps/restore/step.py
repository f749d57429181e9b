"""Step 4: choosing a method, restoring, and checking the result on this painting."""

import html
from functools import partial

from qtpy.QtCore import QSignalBlocker

from ....evaluation.self_check import SelfCheck, check_on_painting
from ....restoration.registry import DEFAULT_METHOD, METHODS
from ....restoration.result import Restoration
from ....restoration.run import why_unusable
from ...jobs.names import Job
from ...session import Session, StepName
from ...step import Step
from ...widgets.controls import Choice, Folded, Text, row
from ...widgets.plots import LossPlot
from .background import Attempt, Follower, Preview
from .components import choose_components
from .settings import MethodSettings

UNFINISHED = "The mask has not caught up with your last marks. Press Find the damage, in step 2."
DRAFT = (
    "This is a draft that has followed your corrections. Press Restore to learn the damage afresh from the final mask."
)


class RestoreStep(Step):
    title = StepName.RESTORE
    purpose = "Predict the paint under the marked damage. The scan itself is never changed."

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.method = Choice("How the hidden paint is predicted. The first suits most scans.")
        for method in METHODS.values():
            self.method.addItem(method.title, method.name)
        self.method.currentIndexChanged.connect(self._choose)
        self.about = Text(tone="muted")
        self.settings = MethodSettings(session)
        self.start = self.button("Restore", "Predict the paint under the mask.", self._restore, main=True)
        self.losses = LossPlot(session.viewer, session.jobs)
        self.notice = Text(tone="warning")
        self.notes = Text(tone="muted")
        self.findings = Folded("What the method found", "What it learned or chose for this scan.", self.notes)
        self.check = self.button(
            "Check on this painting",
            "Estimate how far the restored colours may be from the true ones.",
            self._check,
        )
        self.verdict, self.caveat = Text(), Text(tone="muted")
        self.components = self.button(
            "Choose components…",
            "See the scan's components, and say which of them show the damage.",
            lambda: choose_components(session, self),
        )
        self.next = self.onward(StepName.COMPARE, "compare before and after")
        self.add(row("Method", self.method), self.about, self.components, self.start, self.losses, self.notice)
        self.add(self.next, self.check, self.verdict, self.caveat, self.findings, self.settings)
        self._follower, self._preview = Follower(session), Preview(session)
        self._attempt: Attempt | None = None
        session.finding_changed.connect(self.refresh)

    def opened(self) -> None:
        self.losses.clear()

    def activated(self) -> None:
        self.session.jobs.gui_queue.later(self._learn_ahead)  # Once the last step's layers have gone.

    def deactivated(self) -> None:
        self._attempt = None
        self.session.jobs.cancel(Job.LEARNING_AHEAD)

    def refresh(self) -> None:
        work, jobs = self.work, self.session.jobs
        result, stale, obstacle = work.restoration, work.stale, self._obstacle()
        busy = "A restoration is under way." if jobs.running(Job.RESTORING) else None
        with QSignalBlocker(self.method):
            self.method.setCurrentIndex(self.method.findData(work.method))
        for index, method in enumerate(METHODS.values()):
            reason, item = why_unusable(method, work.cube, work.split_nm), self.method.model().item(index)
            item.setEnabled(not reason)
            item.setToolTip(f"<qt>{html.escape(reason or method.summary, quote=False)}</qt>")
        self.about.setText(METHODS[work.method].summary)
        self.settings.refresh()
        self.start.disable_because(busy or obstacle)
        done = result is not None and not (busy or stale or result.draft)
        self.start.set_main(not done)
        self.next.setVisible(done)
        self.components.setVisible(METHODS[work.method].decomposes)
        self.components.disable_because(busy or obstacle)
        about_result = "" if not result else f"Out of date. {stale}" if stale else DRAFT * result.draft
        unfinished = work.marking.outdated and work.marking.settings.use_prediction and not self.session.finding
        self.notice.setText("" if busy else UNFINISHED if unfinished else about_result)
        self.notes.setText("\n".join(result.notes) if result else "")
        self.findings.setVisible(bool(result and result.notes))
        checking = "The check is under way." if jobs.running(Job.CHECKING) else None
        self.check.disable_because(busy or checking or ("Restore first." if not result else stale))
        check = None if stale else work.self_check  # Or it would seem to speak of the method now chosen.
        self.verdict.setText(check.sentence if check else "")
        self.caveat.setText(check.caveat if check else "")
        if busy:
            self.hint.setText("Restoring. You can pan and zoom meanwhile.")
        elif done:
            self.hint.setText("Done. Check its accuracy here, or go on to Compare.")
        else:
            self.hint.setText(obstacle or "Press Restore to predict the paint under the mask.")
        state = result and ("out of date" if stale else "draft" if result.draft else METHODS[result.method].title)
        self.summarise("working…" if busy else state or "")

    def _obstacle(self) -> str | None:
        work = self.work
        if work.marking.outdated and self.session.finding:
            return "The damage is still being found. You can restore as soon as the mask is finished."
        if not work.marking.mask.any():
            return "Nothing is marked as damage yet. Mark some in step 2."
        if work.marking.mask.all():
            return "The mask covers the whole scan. Leave some clean paint to learn from, in step 2."
        return why_unusable(METHODS[work.method], work.cube, work.split_nm)

    def _choose(self) -> None:
        self.work.method = self.method.currentData()
        self.losses.clear()

    def _learn_ahead(self) -> None:
        """Only the default method learns quickly enough to start unasked."""
        work, result = self.work, self.work.restoration
        wanted = self.active and (result is None or result.draft or work.stale)
        if (
            wanted
            and work.method == DEFAULT_METHOD
            and not (self._obstacle() or self.session.jobs.running(Job.RESTORING))
        ):
            self._attempt = Attempt(work, self.session.surveying.result())
            self.session.jobs.run(Job.LEARNING_AHEAD, self._attempt.learn, on_error=lambda error: None, quiet=True)

    def _restore(self) -> None:
        attempt, self._attempt = self._attempt, None
        if attempt is None or not attempt.suits(self.work):
            self.session.jobs.cancel(Job.LEARNING_AHEAD)
            attempt = Attempt(self.work, self.session.surveying.result())
        self.losses.clear()
        self.session.jobs.cancel(Job.FOLLOWING_MASK, Job.CHECKING)
        restore = partial(attempt.restore, **self._preview.begin(self.work.cube.size))
        self.session.jobs.run(Job.RESTORING, restore, self._restored, on_loss=self.losses.add)

    def _restored(self, result: Restoration) -> None:
        self.work.restoration = result
        if not self.session.comparison.shown and self.session.step != StepName.COMPARE:
            self.session.comparison.show("restored")

    def _check(self) -> None:
        work, result = self.work, self.work.restoration
        assert result is not None

        def keep(found: SelfCheck) -> None:
            if work.restoration is result:
                work.self_check = found

        self.session.jobs.run(Job.CHECKING, lambda progress: check_on_painting(result, progress=progress), keep)
