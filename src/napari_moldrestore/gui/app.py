"""Starting napari with the dock open."""

from pathlib import Path

import napari
from qtpy.QtCore import Qt
from qtpy.QtWidgets import QDockWidget

from .dock import Panel
from .session import session_for

PLUGIN, DOCK = "napari-moldrestore", "Mold restoration"
LAYER_LIST_WIDTH = 300
"""Enough for our layers' whole names."""
NARROWEST = 1200
"""A narrower window, such as napari's first, would leave the painting less room than the panels."""


def open_dock(viewer: napari.Viewer) -> Panel:
    """Show the dock if it is closed or hidden, and return its contents."""
    frame, dock = viewer.window.add_plugin_dock_widget(PLUGIN, DOCK)
    frame.show()
    return dock.panel


def open_window() -> Panel:
    """A window of our own, for people who have never used napari. It takes the whole process for its own too."""
    viewer = napari.Viewer(title=DOCK)
    window = session_for(viewer, own_process=True).window
    panel = open_dock(viewer)
    # The dock has every control that the work needs. The Window menu brings these back.
    window.findChild(QDockWidget, "layer controls").hide()
    layer_list = window.findChild(QDockWidget, "layer list")
    window.resizeDocks([layer_list], [LAYER_LIST_WIDTH], Qt.Orientation.Horizontal)
    if window.width() < NARROWEST:
        window.setGeometry(window.screen().availableGeometry())
        window.showMaximized()
    return panel


def launch(path: Path | None = None, *, sample: bool = False) -> None:
    """Run napari until its window is closed, on a scan, saved work or the sample if one is asked for."""
    panel = open_window()
    if path is not None:
        with panel.session.reporting():  # Not through napari, which would refuse a TIFF or a file with no suffix.
            panel.open_path(path)
    elif sample:
        panel.open_sample()
    napari.run()
