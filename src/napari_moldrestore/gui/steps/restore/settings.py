"""The chosen method's expert settings."""

from typing import Any

from ....restoration.registry import METHODS
from ...jobs.names import Job
from ...session import Session
from ...widgets.controls import Button, Folded, column
from ...widgets.forms import Form


class MethodSettings(Folded):
    def __init__(self, session: Session) -> None:
        self._session = session
        self._forms: dict[str, Form] = {}
        self._holder = column()
        self.reset = Button("Back to the defaults", "Undo your changes to this method's own settings.", self._reset)
        super().__init__("Settings", "For experts. The defaults suit most scans.", self._holder, self.reset)
        self.toggle.toggled.connect(self.refresh)

    @property
    def form(self) -> Form | None:
        return self._forms.get(self._session.work.method) if self._session.work else None

    def refresh(self) -> None:
        work = self._session.work
        if work is None or not self.toggle.isChecked():
            return
        for name, form in self._forms.items():
            form.setVisible(name == work.method)
        self.reset.disable_because(None if work.settings.get(work.method) else "These are the defaults.")
        if self.form is not None:
            self.form.set_values(work.chosen_settings)
        else:
            method = METHODS[work.method]  # Its module may be slow to import.
            self._session.jobs.run(
                Job.LOADING_SETTINGS, lambda progress: (method.name, method.module.Settings), self._add_form, quiet=True
            )

    def _add_form(self, found: tuple[str, type]) -> None:
        name, kind = found
        self._forms[name] = Form(kind, self._edit)
        self._holder.layout().addWidget(self._forms[name])
        self.refresh()

    def _edit(self, name: str, value: Any) -> None:
        if (work := self._session.work) is None:
            return
        if name == "split_nm":
            work.split_nm = value
        else:
            work.change_settings(work.method, **{name: value})

    def _reset(self) -> None:
        if (work := self._session.work) is not None:
            work.settings = {name: values for name, values in work.settings.items() if name != work.method}
