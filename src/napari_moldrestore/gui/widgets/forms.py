"""Forms made from settings dataclasses, so that each label, default and range is written once."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import fields
from typing import Any, get_type_hints

from magicgui.widgets import create_widget
from qtpy.QtCore import QEvent
from qtpy.QtWidgets import QFormLayout, QLabel, QWidget

from .controls import tip


class Form(QWidget):
    """One control for each `setting` of a dataclass. `on_edit` gets the name and value of one that the user changed."""

    def __init__(self, kind: type, on_edit: Callable[[str, Any], object], *, skip: Collection[str] = ()) -> None:
        super().__init__()
        self.controls: dict[str, Any] = {}
        self._defaults = {item.name: item.default for item in fields(kind) if item.name not in skip}
        layout = QFormLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        layout.setRowWrapPolicy(QFormLayout.RowWrapPolicy.WrapLongRows)
        types = get_type_hints(kind)
        for item in fields(kind):
            if item.name not in skip:
                control = self.controls[item.name] = _control(types[item.name], item.default, item.metadata)
                control.changed.connect(lambda value, name=item.name: on_edit(name, value))
                label = QLabel(item.metadata["label"])
                for widget in (label, control.native):
                    tip(widget, item.metadata["help"])
                control.native.installEventFilter(self)
                layout.addRow(label, control.native)

    @property
    def values(self) -> dict[str, Any]:
        return {name: control.value for name, control in self.controls.items()}

    def set_values(self, values: Mapping[str, Any]) -> None:
        """Show these values, and the defaults of the others, without calling `on_edit`."""
        for name, control in self.controls.items():
            if (value := values.get(name, self._defaults[name])) != control.value:
                with control.changed.blocked():
                    control.value = value

    def eventFilter(self, watched: QWidget, event: QEvent) -> bool:
        """The wheel scrolls the dock, and never changes a setting in passing."""
        if event.type() != QEvent.Type.Wheel:
            return False
        event.ignore()
        return True


def _control(annotation: Any, default: Any, metadata: Mapping[str, Any]) -> Any:
    options: dict[str, Any] = {"text": ""} if annotation is bool else {}
    if annotation in (int, float) and metadata["low"] is not None:
        options = {"min": metadata["low"], "max": metadata["high"]}
    if annotation is float and metadata["low"] is not None and 0 < default < 0.1:
        options["step"] = 0.0001  # magicgui shows as many decimals as the step has.
    if titles := metadata["titles"]:
        options["choices"] = [(title, name) for name, title in titles.items()]
        annotation = str
    control = create_widget(default, annotation, options=options)
    if annotation is float and (metadata["high"] or 0) >= 1000:
        control.native.setDecimals(0)
    if annotation in (int, float):
        control.native.setKeyboardTracking(False)
    return control
