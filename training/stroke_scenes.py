"""Made-up maps of damage with writing in it, as `model/strokes.py` is given them.

Each is drawn from wide ranges, and none is fitted to a real object: the perceptron must go by shape alone.
"""

from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np

SIDE = 128
PLACES = np.arange(SIDE, dtype=np.float32) + 1j * np.arange(SIDE, dtype=np.float32)[:, None]
PLAIN, LEAST = 0.2, 0.05
"""A stroke is to be found where it adds this share of the damage there, plus this amount."""
SHORTEST = 6
"""A stroke of fewer widths than this could be any spot."""


class Scene(NamedTuple):
    amounts: np.ndarray
    level: np.ndarray
    mask: np.ndarray
    strokes: np.ndarray
    """1 on a stroke that passes for damage, 0 elsewhere, and -1 where either answer will do."""


class Draughtsman:
    def __init__(self, seed: int) -> None:
        self.rng = np.random.default_rng(seed)

    def scene(self) -> Scene:
        rng = self.rng
        kinds = (self.colonies, self.specks, self.stain, self.blotches)
        parts = [kinds[kind]() for kind in rng.choice(4, 1 + self.chance(0.3), p=(0.36, 0.22, 0.32, 0.1))]
        if self.chance(0.2):  # A mount or a fold kept it to a strip, and it may be thickest along one side.
            across = ((PLACES - SIDE * (0.5 + 0.5j)) * self.turn() ** self.chance(0.5)).real + rng.uniform(0, 50)
            strip = (np.minimum(across, rng.uniform(30, 120) - across) / self.between(1, 6)).clip(0, 1)
            heap = self.chance(0.6) * np.exp(-across.clip(0) / self.between(3, 12)) * (self.noise(3) + 1).clip(0) / 2
            parts = [strip * (parts[0] * (1 + heap) + heap * self.between(0.1, 1))]
        damage = sum(parts)
        mask = self.mask_of(damage)
        level = sum(part * self.between(0.2, 1.2) * (-1 if self.chance(0.88) else 0.7) for part in parts)
        amounts, added, unsure = damage.copy(), np.zeros_like(damage), np.zeros_like(mask)
        for _ in range(rng.integers(4)):  # Paints, on which the damage seems thicker, thinner or noisier.
            shape = (self.noise(self.between(8, 40)) > rng.uniform(0, 1.5)).astype(np.float32)
            paint = blurred(shape, self.between(0.5, 2.5))
            level += paint * (rng.normal(0, 0.5) + self.between(0.005, 0.2) * self.texture())
            if self.chance(0.5):
                amounts *= np.exp(paint * (rng.normal(0, 0.4) + self.between(0.05, 1) * self.noise(0.5)))
            if self.chance(0.15):
                amounts += paint * self.between(0.1, 2)
                unsure |= paint > 0.1
            if self.chance(0.5):
                outline = blurred(cv2.morphologyEx(shape, cv2.MORPH_GRADIENT, np.ones((2, 2))), self.between(0.5, 1.2))
                level -= outline * self.between(0.2, 2)
                added += outline * self.chance(0.15) * self.between(0.1, 1) * (self.noise(8) + 0.5).clip(0, 1)
        for _ in range(rng.integers(3)):  # Writing in an ink that is known. It often takes no stain.
            ink, _ = self.writing(np.ones_like(mask))
            level -= ink * self.between(0.1, 1.5)
            amounts *= np.exp(ink.clip(0, 1) * (self.between(0.02, 0.5) * self.noise(0.6) - 3 * rng.random() ** 3))
        for _ in range(rng.choice(3, p=(0.25, 0.5, 0.25))):
            ink, width = self.writing(mask)
            if ink[mask].sum() < SHORTEST * (width + 1) ** 2:
                continue
            ink *= blurred(mask.astype(np.float32), 1) if self.chance(0.5) else 1
            height = self.between(0.12, 6)
            level -= ink * min(height, 2) * self.between(0.15, 1.2) * (1 if self.chance(0.9) else -0.6)
            if self.chance(0.35):  # Here and there it is seen for the ink that it is.
                ink = ink * (self.noise(self.between(1, 10)) + rng.uniform(0.5, 2)).clip(0, 1)
            added += ink * height
            unsure |= (ink > 0.1) & (ink < 0.35)
        strokes = np.where(added > PLAIN * blurred(damage, 2) + LEAST, 1, np.where(added > LEAST / 2, -1, 0))
        strokes[unsure | ~mask] = -1
        level += self.between(0.003, 0.1) * self.texture() + self.between(0.003, 0.06) * self.noise(0.4)
        level = np.log(np.exp(level) + self.between(0.005, 0.2))
        return Scene(self.estimated(amounts + added) * mask, level.astype(np.float32), mask, strokes.astype(np.int8))

    def estimated(self, amounts: np.ndarray) -> np.ndarray:
        """As one pixel's own spectrum gives them: noisy, drawn towards a few levels, and sometimes lost."""
        amounts = amounts * self.between(0.4, 2.5) * np.exp(self.between(0.01, 0.25) * self.noise(0.4))
        amounts += self.between(0.003, 0.08) * self.texture() * self.chance(0.6)
        steps = np.log1p(amounts.clip(0) / 0.3) * self.between(9, 14)
        amounts = 0.3 * np.expm1(np.log1p(amounts.clip(0) / 0.3) * (1 - self.rng.random() * np.sinc(steps / np.pi)))
        if self.chance(0.25):
            amounts *= self.noise(self.between(0.4, 3)) + self.noise(15) < self.rng.uniform(1.5, 4)
        return amounts.clip(0, 10).astype(np.float32)

    def mask_of(self, damage: np.ndarray) -> np.ndarray:
        side = 1 + 2 * int(self.between(1, 16) if self.chance(0.4) else self.rng.integers(2))
        disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (side, side))
        return cv2.dilate((damage > self.between(0.01, 0.1)).view(np.uint8), disc).view(bool)

    def colonies(self) -> np.ndarray:
        rng, total, largest = self.rng, np.zeros((SIDE, SIDE), np.float32), self.between(3, 60)
        warped = PLACES + largest * self.between(0.02, 0.16) * self.wobble(largest / self.between(2, 10))
        flat, soft, ring = self.between(0.08, 2), self.chance(0.35), self.chance(0.15) * rng.uniform(0.3, 1.5)
        combine, centre = np.maximum if self.chance(0.6) else np.add, 0j
        for number in range(int(np.clip(self.between(20, 250) / largest, 1, 40))):
            radius = largest * self.between(0.2, 1)
            crowded = number and self.chance(0.4)
            centre = centre + 1.3 * radius * self.turn() if crowded else SIDE * complex(*rng.random(2))
            offsets, stretch = (warped - centre) * self.turn() / radius, self.between(0.65, 1.5)
            reach = np.hypot(offsets.real * stretch, offsets.imag / stretch)
            profile = 1 / (1 + (1.6 * reach) ** 2) ** 2.5 if soft else (1 - reach).clip(0) ** flat
            total = combine(total, self.between(0.4, 2) * profile * (1 + ring * 2 * reach**2 * (not soft)))
        if self.chance(0.25):  # Spores in their middles.
            spores = self.noise(self.between(0.6, 2)) + self.between(1.5, 4) * total - rng.uniform(1.5, 3)
            total = total + spores.clip(0, 1) * total.clip(0, 0.3) * self.between(2, 20)
        return total * self.grain() * self.between(0.4, 2.5)

    def specks(self) -> np.ndarray:
        drift = (self.noise(self.between(10, 40)) + self.rng.uniform(-0.3, 1.2)).clip(0, 1)
        total = drift * self.between(0.02, 0.6)
        for _ in range(self.rng.integers(1, 3)):
            peaks = self.noise(self.between(0.6, 3.5)) - 2.5 + self.rng.uniform(0.8, 2.3) * drift
            total += (peaks * self.between(0.5, 4)).clip(0, 1) * (drift > 0) * self.between(0.5, 4)
        return total

    def blotches(self) -> np.ndarray:
        size = self.between(1.5, 8)
        field = sum(self.noise(size / 2**octave) * 0.6**octave for octave in range(3)) + self.noise(20)
        return (field - self.rng.uniform(-0.5, 1.5)).clip(0) ** self.between(0.5, 1.5) * self.between(0.15, 1.2)

    def stain(self) -> np.ndarray:
        """With a tide line at its front, and sometimes a second stain inside the first."""
        total, radius = np.zeros((SIDE, SIDE), np.float32), self.between(20, 400)
        centre = SIDE * (0.5 + 0.5j) + self.turn() * max(radius + self.rng.uniform(-90, 30), 0)
        for _ in range(1 + self.chance(0.2)):
            warped = PLACES + self.between(1, 9) * self.wobble(20) + self.between(0.1, 1.6) * self.wobble(3)
            inside = radius - np.abs(warped - centre)
            line = np.exp(-((inside.clip(0) / self.between(1, 7)) ** self.between(1, 2))) * self.between(0.2, 6)
            body = 1 + self.between(0.03, 0.3) * self.noise(self.between(4, 25))
            body += line * np.exp(self.between(0.05, 0.6) * self.noise(12))
            total += (inside / self.between(0.7, 4)).clip(0, 1) * body.clip(0) * self.between(0.1, 1)
            radius -= self.rng.uniform(8, 40)
        return total * self.grain() ** self.between(0.05, 0.6)

    def writing(self, where: np.ndarray) -> tuple[np.ndarray, float]:
        """About 1 on the strokes of a word or a drawing that begins there, and their width."""
        rng, canvas = self.rng, np.zeros((2 * SIDE, 2 * SIDE), np.uint8)
        width, swell = self.between(1.2, 15 if self.chance(0.6) else 5), rng.uniform(0, 0.6)
        size = max(width * self.between(3, 10), 9)
        start, along, nib = rng.choice(PLACES[where] if where.any() else PLACES[0]), self.turn(), self.turn()
        curly, count = rng.random(), rng.integers(1, 9)
        for letter in range(count):
            corners = size * (rng.normal(0, 0.3, (rng.integers(2, 7), 2)) @ (0.8, 1.2j))
            corners[-1] = corners[0] + size * rng.uniform(0.9, 1.6 if count > 2 else 6) * self.turn()
            path = start + along * (corners - corners.mean() + size * rng.uniform(0.6, 1) * (letter - count // 2))
            for _ in range(3 * self.chance(curly)):  # Chaikin's rounding of corners.
                cuts = np.column_stack([3 * path[:-1] + path[1:], path[:-1] + 3 * path[1:]]).ravel() / 4
                path = np.concatenate([path[:1], cuts, path[-1:]])
            for first, last in pairwise(path):
                thickness = width * (1 - swell * abs(np.sin(np.angle((last - first) * nib))))
                ends = ((round(2 * end.real), round(2 * end.imag)) for end in (first, last))
                cv2.line(canvas, *ends, 255, max(round(2 * thickness), 2))
        ink = cv2.resize(canvas, (SIDE, SIDE), interpolation=cv2.INTER_AREA) / np.float32(255)
        warped = PLACES + width * self.between(0.01, 0.14) * self.wobble(self.between(0.8, 3))
        ink = cv2.remap(ink, *(np.float32(part) for part in (warped.real, warped.imag)), cv2.INTER_LINEAR)
        ink = blurred(ink, self.between(0.4, 0.7 + width / 5))
        return ink * np.exp(self.between(0.03, 0.3) * self.noise(self.between(0.7, 8))), width

    def texture(self) -> np.ndarray:
        """Brush marks or fibres, which may run one way."""
        size, streak = self.between(0.5, 4), np.zeros((15, 15), np.uint8)
        reach = self.turn() * self.between(0.5, 7)
        cv2.line(streak, *((round(7 + end.real), round(7 + end.imag)) for end in (reach, -reach)), 1)
        field = cv2.filter2D(self.noise(size), -1, streak.astype(np.float32))
        return field / field.std()

    def grain(self) -> np.ndarray:
        return np.exp(sum(self.between(0.03, 0.35) * self.noise(self.between(0.5, 5)) for _ in range(2)))

    def noise(self, size: float) -> np.ndarray:
        """Of unit variance, and smooth over this many pixels."""
        step = max(size / 1.5, 1)
        field = blurred(self.rng.standard_normal((int(SIDE / step) + 8,) * 2, np.float32), size / step)
        field = cv2.resize(field / field.std(), None, fx=step, fy=step, interpolation=cv2.INTER_CUBIC)
        edge = (len(field) - SIDE) // 2
        return field[edge : edge + SIDE, edge : edge + SIDE]

    def wobble(self, size: float) -> np.ndarray:
        return self.noise(size) + 1j * self.noise(size)

    def between(self, least: float, most: float) -> float:
        """Evenly in the logarithm."""
        return float(least * (most / least) ** self.rng.random())

    def chance(self, share: float) -> bool:
        return bool(self.rng.random() < share)

    def turn(self) -> complex:
        return complex(np.exp(2j * np.pi * self.rng.random()))


def blurred(image: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(image, (0, 0), sigma)
