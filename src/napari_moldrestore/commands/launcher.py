"""The command that lets the application be started without a terminal."""

import sys
from pathlib import Path

NAME = "MoldRestore"


def launcher() -> None:
    """Put a launcher in the desktop's menu. On a Mac it goes on the desktop."""
    from pyshortcuts import make_shortcut

    on_mac = sys.platform == "darwin"
    # pyshortcuts quotes the program only on Windows.
    python = f'"{sys.executable}"' if " " in sys.executable and sys.platform != "win32" else sys.executable
    made = make_shortcut(
        "-P -m napari_moldrestore",  # -P: never import from the folder that it starts in.
        executable=python,
        name=NAME,
        description="Remove mold virtually from scans of paintings",
        terminal=False,
        desktop=on_mac,
        startmenu=not on_mac,
    )
    print(f"The launcher is {Path(made.desktop_dir if on_mac else made.startmenu_dir, made.target)}")
