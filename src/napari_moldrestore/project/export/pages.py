"""Filling in this folder's templates, with pictures that need no other file."""

import base64
import io
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure

from ...formats.writing.seal import BLANK, sealed
from ...survey.fit import PLAIN
from ...survey.measuring import area_text
from .dossier import fitted

REPORT = "report.html"
LONGEST_SIDE = 1600


def filled(template: str, **values: Any) -> bytes:
    """A sealed HTML or SVG file, in which users' text is escaped."""
    environment = Environment(
        loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    shared = {"seal": BLANK, "area_text": area_text, "percent": _percent, "plain": PLAIN}
    return sealed(environment.get_template(template).render(**shared, **values).encode(errors="replace"))


def _percent(share: float) -> str:
    return "under 0.1%" if 0 < share < 0.001 else f"{share:.1%}"


def embedded(picture: np.ndarray, longest: int = LONGEST_SIDE) -> str:
    file = io.BytesIO()
    fitted(picture, longest).save(file, "JPEG", quality=90, subsampling=0)
    return address("image/jpeg", file.getvalue())


def embedded_figure(figure: Figure) -> str:
    file = io.BytesIO()
    figure.savefig(file, format="svg")
    return address("image/svg+xml", file.getvalue())


def address(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"
