"""The brushes of the Mark step."""

from dataclasses import dataclass

from qtpy.QtCore import Signal
from qtpy.QtWidgets import QCheckBox, QGridLayout, QWidget

from ....detection.labels import ADDED, CLEAN, MOLD
from ...session import Session
from ...widgets.controls import Segments, row, slider, swatch, tip
from .layers import CORRECTED, MARK_COLOURS, PROTECTED, MarkLayers


@dataclass(frozen=True)
class Tool:
    key: str
    tooltip: str
    mode: str = "pan_zoom"
    label: int | None = None


SEARCH = "Search area"
TOOLS = {
    "Damage": Tool("Shift-D", "Dab inside a few spots or stains, as examples of what to remove", "paint", MOLD),
    "Clean": Tool("Shift-C", "Stroke across paint, ink and seals that were taken for damage", "paint", CLEAN),
    "Protect": Tool("Shift-E", "Cover what must stay as measured, and must not be learned from", "paint", PROTECTED),
    "Unmark": Tool("Shift-U", "Take back your own marks, of any kind", "erase"),
    "Whole spot": Tool("Shift-S", "Click a spot of the mask to remove it, or a missed spot to add it"),
    SEARCH: Tool("Shift-F", "Go around the one area in which to look for damage"),
    "Move": Tool("Shift-H", "Drag the picture. Holding Space does the same with any brush"),
    "Paint the mask": Tool("Shift-M", "Put pixels in the mask, whatever is found later", "paint", CORRECTED + ADDED),
}
SELDOM = "Paint the mask"
ACROSS = 4


class Tools(QWidget):
    """Buttons and a size slider that stay in step with napari's own brush controls. `seldom` goes in a fold."""

    taken = Signal()

    def __init__(self, session: Session, layers: MarkLayers) -> None:
        super().__init__()
        self._session, self._layers = session, layers
        self.choices = Segments({name: f"{tool.tooltip} ({tool.key})" for name, tool in TOOLS.items()}, self.take)
        self.size_slider = slider(1, 100, "The width of the brush in pixels. The keys [ and ] change it too")
        self.size_slider.valueChanged.connect(self._resize)
        self.lasso = QCheckBox("Lasso")
        tip(self.lasso, "Go around an area to mark all of it, in place of brushing (Shift-Q)")
        self.lasso.clicked.connect(lambda: self.take(self.in_hand or "Move"))
        layers.brush_changed.connect(self._brush_changed)

        self.seldom = self.choices.buttons[SELDOM]
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setSpacing(4)
        for place, name in enumerate(name for name in TOOLS if name != SELDOM):
            grid.addWidget(button := self.choices.buttons[name], *divmod(place, ACROSS))
            if (label := TOOLS[name].label) is not None:
                button.setIcon(swatch(MARK_COLOURS[label][:7]))
        grid.addWidget(row("Brush size", self.size_slider, self.lasso), 2, 0, 1, ACROSS)

    @property
    def in_hand(self) -> str | None:
        return self.choices.chosen

    @property
    def encircles(self) -> bool:
        """Whether a drag goes around an area."""
        tool = TOOLS.get(self.in_hand or "")
        return self.in_hand == SEARCH or (tool is not None and tool.mode != "pan_zoom" and self.lasso.isChecked())

    def take(self, name: str) -> None:
        tool = TOOLS[name]
        self._session.say("")
        layer = self._layers.show_marks()
        layer.visible, layer.brush_size = True, self.size_slider.value()
        layer.selected_label = tool.label or layer.selected_label
        self.choices.choose(name)
        self._session.layers.select("marks", "pan_zoom" if self.encircles else tool.mode)
        if self.encircles:
            self._session.say("Hold the button down, and go around an area. Take Move to drag the picture.")
        self._layers.show_mask()
        self.taken.emit()

    def _resize(self, width: int) -> None:
        if (layer := self._session.layers.get("marks")) is not None:
            layer.brush_size = width

    def _brush_changed(self) -> None:
        self._session.jobs.gui_queue.later(self._read_brush)  # By when the layer of a tool just taken is selected.

    def _read_brush(self) -> None:
        if (layer := self._session.layers.get("marks")) is None:
            return
        self.size_slider.setValue(int(layer.brush_size))
        active = self._session.viewer.layers.selection.active
        if active is None or active.mode == "pan_zoom":
            self.choices.choose(self.in_hand if self.in_hand == "Whole spot" or self.encircles else "Move")
            return
        brush = (layer.mode, layer.selected_label if layer.mode == "paint" else None) if active is layer else None
        self.lasso.setChecked(False)  # One of napari's own keys has put a brush in hand.
        self.choices.choose(next((name for name, tool in TOOLS.items() if (tool.mode, tool.label) == brush), None))
        if self.in_hand is None:
            self._session.say(f"napari's own {active.mode} tool is in hand. Choose a brush to go back.")
