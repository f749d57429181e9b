"""The composition: a flycatcher on a flowering crab-apple under the moon, as on an album leaf."""

import numpy as np

from . import motifs
from .canvas import Canvas, curve, disc, glow, heading

BOUGHS = (
    ([24 + 76j, 23 + 64j, 17 + 53j, 19 + 40j, 15 + 28j, 19 + 15j], 2.3, 0.6),
    ([18.5 + 42j, 25 + 35j, 29 + 25j], 1.0, 0.5),
    ([36 + 68j, 42 + 76j, 52 + 80j, 60 + 87j], 1.5, 0.5),
    ([-3 + 92j, 8 + 86j, 15 + 78j, 26 + 75j, 37 + 66j, 53 + 61j, 66 + 53j, 78 + 53j, 88 + 47j], 5.2, 0.7),
)
"""Knots, and the widths at the foot and the tip."""

SPRAYS = (
    (19 + 16j, 75, 3, 1),
    (16 + 30j, 170, 3, 2),
    (29 + 26j, 50, 3, 2),
    (18 + 54j, 175, 4, 3),
    (23 + 63j, 55, 2, 1),
    (43 + 77j, 235, 3, 2),
    (59 + 86j, -5, 4, 3),
    (73 + 53j, 80, 3, 2),
    (86 + 48j, -25, 3, 1),
)
"""Where it springs from, its heading, and its leaves and blossoms."""

# fmt: off
INSCRIPTION = (  # 春日山花, "hill flowers on a spring day": each character's strokes, on a square of side 10
    ((2.8+1.8j, 7.2+1.5j), (3+3.2j, 6.9+2.9j), (1+4.7j, 9+4.3j), (5.1, 4.4+3.8j, 2.9+6j, 0.4+7.8j),
     (5.6+4.6j, 7.4+6.5j, 9.9+7.5j), (3.6+6.5j, 3.6+10j), (3.6+6.6j, 6.5+6.4j), (6.4+6.4j, 6.4+10.2j),
     (3.7+8.1j, 6+8j), (3.7+9.7j, 6.4+9.6j)),
    ((2.9+1.6j, 2.9+9j), (2.9+1.9j, 7.3+1.5j), (7.1+1.5j, 7.1+9.4j), (3+5.2j, 6.4+5j), (3+8.5j, 7.1+8.3j)),
    ((5+0.6j, 5+7.9j), (1.8+4j, 1.7+8.5j), (1.6+8.3j, 8.4+7.7j), (8.4+3.6j, 8.2+9j)),
    ((1.3+2.3j, 8.7+2j), (3.3+0.6j, 3.7+3.4j), (6.6+0.3j, 6.1+3.3j), (3.6+4j, 2.5+5.9j, 0.8+7.4j),
     (2.7+5.8j, 2.7+9.9j), (8.1+4.8j, 6.5+6.4j, 4.3+7.6j), (5.6+4j, 5.6+8j, 6.2+9.4j, 8.8+9.3j, 9.2+7.8j)),
)
# fmt: on


def paint_picture(size: int, rng: np.random.Generator) -> np.ndarray:
    """(pigments, size, size) shares. The generator varies the leaves, the blossoms and the bark."""
    canvas = Canvas(size, rng)
    moon = 60 + 25j
    canvas.wash(
        np.array([0, 100, 100 + 100j, 100j]),
        indigo=glow(moon, 27, 0.2),
        ochre=lambda places: 0.12 * (np.abs(places - (50 + 48j)) / 70) ** 3,
    )
    canvas.wash(disc(moon, 13), silk=1, lead_white=0.22)
    for knots, thick, thin in BOUGHS:
        motifs.bough(canvas, knots, thick, thin)
    for foot, degrees, leaves, _ in SPRAYS:
        for turn in np.linspace(-80, 80, leaves).tolist():
            young = rng.random() < 0.3
            motifs.leaf(canvas, foot, degrees + turn + rng.normal(0, 10), rng.uniform(11, 15) - 2.5 * young, young)
    for foot, degrees, _, blossoms in SPRAYS:
        for turn in (-38, 30):
            motifs.bud(canvas, foot, degrees + turn + rng.normal(0, 8), rng.uniform(7.5, 10.5))
        for place in range(blossoms):
            offset = 1.5 * heading(degrees) + 3.6 * (blossoms > 1) * heading(degrees + 70 + 360 * place / blossoms)
            motifs.blossom(canvas, foot + offset, rng.uniform(3.6, 4.4))
    motifs.bird(canvas, 51 + 60.5j)
    for line, character in enumerate(INSCRIPTION):
        for stroke in character:
            canvas.stroke(88 + 5j + 6j * line + 0.5 * curve(*stroke), 0.4, ink=0.92)
    motifs.seal(canvas, 87 + 87j, 8)
    return canvas.shares
