"""The things in the picture, in the fine-line manner: ink outlines filled with graded washes."""

import numpy as np

from .canvas import Canvas, curve, disc, glow, heading, ribbon


def bough(canvas: Canvas, knots: list[complex], thick: float, thin: float) -> None:
    rng = canvas.rng
    path = curve(*knots)
    widths = np.linspace(thick, thin, len(path) // 3) * rng.uniform(0.86, 1.14, len(path) // 3)
    outline = ribbon(path, widths)
    canvas.outlined(outline, 0.9, ochre=0.6, ink=0.17)
    lower, upper = outline[: len(path)], outline[len(path) :][::-1]
    for share in (0.1, 0.2):
        canvas.wash(ribbon(lower + share * (upper - lower), widths * 2 * share), ink=0.13)
    for start in rng.integers(0, len(path) - 5, int(thick * len(knots) * 1.5)):
        across = rng.uniform(0.15, 0.85) + rng.normal(0, 0.04, 5)
        canvas.stroke((lower + (upper - lower) * np.resize(across, len(path)))[start : start + 5], 0.09, ink=0.45)
    for at in rng.choice(outline, int(thick * 3)):  # Moss dots: malachite on ink.
        canvas.wash(disc(at, 0.42), ink=0.85)
        canvas.wash(disc(at, 0.22), malachite=1)


def leaf(canvas: Canvas, foot: complex, degrees: float, length: float, young: bool) -> None:
    along, bend = length * heading(degrees), canvas.rng.normal(0, 0.11)
    spine = foot + along * curve(0.14, 0.42 + 0.6j * bend, 0.72 + 0.6j * bend, 1 - 0.5j * bend, steps=7)
    t = np.linspace(0, 1, len(spine))
    outline = ribbon(spine, length * canvas.rng.uniform(0.36, 0.46) * np.sin(np.pi * t**0.85) * (1.1 - 0.3 * t))
    canvas.stroke(curve(foot, spine[0], spine[2]), 0.3, ochre=0.8, ink=0.35)
    if young:
        canvas.outlined(outline, 0.65, malachite=0.6, orpiment=0.25, madder=glow(spine[-1], length / 2.6, 0.5))
    else:
        canvas.outlined(outline, 0.75, malachite=0.85, orpiment=0.1, indigo=glow(spine[2], length / 2.1, 0.6))
    edges = outline[: len(spine)], outline[len(spine) :][::-1]
    canvas.wash(np.concatenate([spine, edges[0][::-1]]), indigo=0.16)
    canvas.stroke(spine, 0.13, ink=0.65)
    for at in range(2, len(spine) - 6, 4):
        for edge in edges:
            vein = curve(spine[at], (spine[at + 2] + edge[at + 2]) / 2, 0.15 * spine[at + 5] + 0.85 * edge[at + 5])
            canvas.stroke(vein, 0.06, ink=0.42)


def blossom(canvas: Canvas, centre: complex, radius: float) -> None:
    rng = canvas.rng
    tilt, squash, blush = heading(rng.uniform(0, 360)), rng.uniform(0.72, 1), rng.uniform(0.2, 0.55)

    def placed(points: np.ndarray) -> np.ndarray:
        return centre + radius * tilt * (points.real + 1j * squash * points.imag)

    petal = curve(0.04, 0.36 + 0.25j, 0.7 + 0.39j, 0.96 + 0.21j, 1, 0.95 - 0.22j, 0.68 - 0.39j, 0.36 - 0.25j, 0.04)
    for turn in (0, 144, 288, 72, 216):
        outward = heading(turn + rng.normal(0, 5)) * rng.uniform(0.92, 1.06)
        tip = placed(np.array(outward * (1.05 + 0.15j)))
        canvas.outlined(placed(petal * outward), 0.42, lead_white=0.97, madder=glow(complex(tip), radius / 2, blush))
    canvas.wash(disc(centre, radius / 2), orpiment=glow(centre, radius / 4, 0.8), malachite=glow(centre, 0.5, 0.8))
    for turn in range(0, 360, 40):
        end = complex(placed(np.array(heading(turn + rng.normal(0, 8)) * rng.uniform(0.28, 0.46))))
        canvas.stroke(curve(centre, end, steps=3), 0.05, ochre=0.6)
        canvas.wash(disc(end, 0.2), orpiment=1, ochre=0.45)


def bud(canvas: Canvas, foot: complex, degrees: float, length: float) -> None:
    along = heading(degrees)
    stalk = foot + length * along * curve(0, 0.5 + 0.08j, 1)
    canvas.stroke(stalk, 0.22, madder=0.6, ochre=0.5, ink=0.25)
    size = canvas.rng.uniform(0.85, 1.25)
    centre = stalk[-1] + 0.7 * size * along
    egg = centre + size * along * curve(-0.9, -0.4 + 0.8j, 0.5 + 0.75j, 1.15, 0.5 - 0.75j, -0.4 - 0.8j, -0.9)
    canvas.outlined(egg, 0.5, lead_white=1, madder=0.3, cinnabar=glow(centre + size * along, 1.6 * size, 0.95))
    canvas.stroke(centre + size * along * curve(-0.8, 0.1 + 0.3j, 1.05), 0.06, ink=0.4)
    canvas.wash(disc(stalk[-1], 0.36), malachite=0.8, ink=0.3)


def bird(canvas: Canvas, feet: complex) -> None:
    """A blue flycatcher, looking left."""

    def feather(root: complex, tip: complex, width: float, dark: float) -> None:
        shaft = feet + curve(root, (root + tip) / 2 + 0.04j * (tip - root), tip)
        vane = ribbon(shaft, width * np.array([0.35, 0.7, 0.9, 1, 1, 1, 0.95, 0.75, 0.05]))
        canvas.outlined(vane, 0.75, azurite=1, ink=glow(shaft[-1], abs(tip - root) / 2, dark))
        canvas.stroke(shaft[5:-1], 0.07, lead_white=0.6)

    for hip, foot in ((-0.5 - 4j, -2.2 + 0.2j), (2.5 - 4j, 1.4 - 0.6j)):
        canvas.stroke(feet + curve(hip, foot), 0.42, ink=0.85)
        for toe in (-1.2 + 1j, -0.2 + 1.3j, 1.1 + 0.6j):
            canvas.stroke(feet + foot + curve(0, 0.6 * toe - 0.25j, toe), 0.26, ink=0.85)
    for tip in (21 + 8.5j, 25.5 + 6j, 25 + 9.5j):
        feather(8 - 5.5j, tip, 1.9, 0.6)
    crown = (-9.3 - 17.4j, -7.8 - 19.7j, -5 - 20.6j, -2 - 19.3j, 0.2 - 16.4j, 4 - 13.2j, 8 - 8.8j, 11.5 - 4j)
    belly = (10.5 - 2.6j, 6 - 2.9j, 0 - 3j, -5 - 5.6j, -8 - 10j, -8.7 - 14j, crown[0])
    canvas.outlined(
        feet + curve(*crown, *belly),
        0.6,
        lead_white=0.95,
        orpiment=glow(feet - 6 - 11j, 6.5, 0.75),
        cinnabar=glow(feet - 8 - 13j, 5, 0.85),
        ink=glow(feet + 6 - 3j, 4, 0.16),
    )
    for _ in range(46):
        root = feet - 7.2 - 13j + canvas.rng.uniform(0, 1) * (7 + 8.3j) + canvas.rng.normal(0, 0.7)
        canvas.stroke(root + curve(0, 0.4 + 0.7j, 1 + 1.2j, steps=3), 0.05, ochre=0.45)
    cape = curve(*crown, 5 - 6.5j, -1.5 - 10.5j, -3.6 - 14j, -6.3 - 15.7j, crown[0])
    canvas.wash(feet + cape, azurite=1, lead_white=glow(feet - 6 - 20j, 2.6, 0.4), ink=glow(feet - 8.3 - 16.7j, 3, 0.8))
    canvas.stroke(feet + curve(*crown), 0.14, ink=0.8)
    for step in range(6):
        feather(-1 - 9.3j + step * (0.45 - 0.6j), 14 - 2j - step * (0.95 + 0.95j), 1.7, 0.7)
    for rank, length in ((0, 4.6), (-1.7 - 1.5j, 3.4)):
        for step in range(5):
            root = -1.6 - 10.2j + rank + step * (0.75 - 0.75j)
            feather(root, root + length * heading(-38), 1.35, 0.25)
    canvas.wash(feet + np.array([-8.7 - 18.1j, -12.4 - 17.3j, -8.8 - 16.5j]), ink=0.9)
    canvas.wash(disc(feet - 6.3 - 17.7j, 0.8), lead_white=0.85)
    canvas.wash(disc(feet - 6.3 - 17.7j, 0.6), ink=1)
    canvas.wash(disc(feet - 6.5 - 17.9j, 0.14), lead_white=1)


def seal(canvas: Canvas, corner: complex, side: float) -> None:
    """A cinnabar seal with 山人, "one who lives in the hills", cut into it."""
    rim = np.concatenate([np.linspace(a, b, 8) for a, b in ((0, 10), (10, 10 + 10j), (10 + 10j, 10j), (10j, 0))])
    worn = rim + canvas.rng.normal(0, 0.07, (len(rim), 2)) @ [1, 1j]
    canvas.wash(corner + side / 10 * worn, cinnabar=lambda places: canvas.rng.uniform(0.72, 1, places.shape))
    for cut in (
        (5.4 + 3j, 5.4 + 7.5j, 5.9 + 8.6j, 8.2 + 8.6j, 8.7 + 7.5j, 8.7 + 3j),
        (7.05 + 1.2j, 7.05 + 8.6j),
        (3.4 + 1.2j, 3.1 + 2.8j, 1.6 + 3.8j, 1.4 + 8.8j),
        (3.1 + 2.8j, 3.8 + 4.2j, 3.2 + 6.5j, 3.9 + 8.8j),
    ):
        canvas.wash(ribbon(corner + side / 10 * curve(*cut), [side / 14] * 2), silk=0.95)
