"""The brushes of the Mark step."""

from dataclasses import dataclass

from qtpy.QtWidgets import QGridLayout, QWidget

from ....detection.labels import ADDED, CLEAN, ERASED, MOLD
from ...session import Session
from ...widgets.controls import Segments, row, slider, swatch
from .layers import CORRECTED, MARK_COLOURS, MarkLayers


@dataclass(frozen=True)
class Tool:
    key: str
    tooltip: str
    mode: str = "pan_zoom"
    label: int | None = None


TOOLS = {
    "Damage": Tool("Shift-D", "Dab inside a few spots or stains, as examples of what to remove", "paint", MOLD),
    "Clean": Tool("Shift-C", "Stroke across paint, ink and seals that were taken for damage", "paint", CLEAN),
    "Unmark": Tool("Shift-U", "Take back your own marks, of any kind", "erase"),
    "Whole spot": Tool("Shift-S", "Click a spot of the mask to remove it, or a missed spot to add it"),
    "Move": Tool("Shift-H", "Drag the picture. Holding Space does the same with any tool"),
    "Paint the mask": Tool("Shift-M", "Put pixels in the mask, whatever is found later", "paint", CORRECTED + ADDED),
    "Trim the mask": Tool("Shift-E", "Keep pixels out of it, whatever is found later", "paint", CORRECTED + ERASED),
}
SELDOM = ("Paint the mask", "Trim the mask")
ACROSS = 3


class Tools(QWidget):
    """Buttons and a size slider that stay in step with napari's own brush controls. `seldom` goes in a fold."""

    def __init__(self, session: Session, layers: MarkLayers) -> None:
        super().__init__()
        self._session, self._layers = session, layers
        self.choices = Segments({name: f"{tool.tooltip} ({tool.key})" for name, tool in TOOLS.items()}, self.take)
        self.size_slider = slider(1, 100, "The width of the brush in pixels. The keys [ and ] change it too")
        self.size_slider.valueChanged.connect(self._resize)
        layers.brush_changed.connect(self._brush_changed)

        self.seldom = row(*(self.choices.buttons[name] for name in SELDOM))
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setSpacing(4)
        for place, name in enumerate(name for name in TOOLS if name not in SELDOM):
            grid.addWidget(button := self.choices.buttons[name], *divmod(place, ACROSS))
            if (label := TOOLS[name].label) is not None:
                button.setIcon(swatch(MARK_COLOURS[label]))
        grid.addWidget(row("Brush size", self.size_slider), 2, 0, 1, ACROSS)

    @property
    def in_hand(self) -> str | None:
        return self.choices.chosen

    def take(self, name: str) -> None:
        tool = TOOLS[name]
        self._session.say("")
        layer = self._layers.show_marks()
        layer.visible, layer.brush_size = True, self.size_slider.value()
        layer.selected_label = tool.label or layer.selected_label
        self._session.layers.select("marks", tool.mode)
        self.choices.choose(name)
        self._layers.show_mask()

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
            self.choices.choose("Whole spot" if self.in_hand == "Whole spot" else "Move")
            return
        brush = (layer.mode, layer.selected_label if layer.mode == "paint" else None) if active is layer else None
        self.choices.choose(next((name for name, tool in TOOLS.items() if (tool.mode, tool.label) == brush), None))
        if self.in_hand is None:
            self._session.say(f"napari's own {active.mode} tool is in hand. Choose a brush to go back.")
