"""Scans of ellipsoids in any geometry, written from the manual's conventions alone."""

import dataclasses

import numpy as np

UP = np.array([0.0, 0.0, 1.0])


@dataclasses.dataclass(frozen=True)
class Scanner:
    """Pixels of 1 mm on the detector, which lies twice as far from the source as the axis. No source means parallel."""

    angles: np.ndarray
    columns: int = 64
    rows: int = 48
    source: float = 0.0
    center: float | None = None
    center_row: float | None = None
    tilt: float = 0.0
    slant: float = 0.0

    def options(self):
        cone = f"--source-axis {self.source} --source-detector {2 * self.source}" if self.source else ""
        return f"--angles={self.angles[0]}:{self.angles[1] - self.angles[0]} --pixel-size 1 {cone}"

    def views(self, motion):
        """The source, the detector's middle and its two steps. `motion` has each view's right, down and turn."""
        column = 0.0 if self.center is None else (self.columns - 1) / 2 - self.center
        row = 0.0 if self.center_row is None else (self.rows - 1) / 2 - self.center_row
        for angle, (right, down, turn) in zip(np.radians(self.angles), motion, strict=True):
            source = np.array([np.sin(angle), -np.cos(angle), 0])
            level = np.array([np.cos(angle + np.radians(self.slant)), np.sin(angle + np.radians(self.slant)), 0])
            (u, v), (turned_u, turned_v) = (
                (np.cos(roll) * level + np.sin(roll) * UP, np.sin(roll) * level - np.cos(roll) * UP)
                for roll in np.radians([self.tilt, self.tilt + turn])
            )
            middle = -self.source * source + (column + right) * u + (row + down) * v
            yield source * (self.source or 1), middle, turned_u, turned_v

    def lengths(self, parts, motion=None):
        """(view, row, column) sums over the parts (center, half axes, weight) of each chord times its weight."""
        across = (np.arange(2 * self.columns) + 0.5) / 2 - self.columns / 2
        down = (np.arange(2 * self.rows) + 0.5) / 2 - self.rows / 2 if self.rows > 1 else np.zeros(2)
        stack = np.zeros((len(self.angles), 2 * self.rows, 2 * self.columns), "f4")
        motion = np.zeros((len(self.angles), 3)) if motion is None else motion
        for frame, (source, middle, u, v) in zip(stack, self.views(motion), strict=True):
            point = middle + across[None, :, None] * u + down[:, None, None] * v
            ray = point - source if self.source else np.broadcast_to(source, point.shape)
            ray = (ray / np.linalg.norm(ray, axis=-1, keepdims=True)).astype("f4")
            point = (point - np.einsum("...k,...k", point, ray)[..., None] * ray).astype("f4")
            squares, mixed, offsets = ray * ray, ray * point, point * point
            for center, half_axes, weight in parts:
                scale = np.asarray(half_axes, "f4") ** -2
                pull = np.asarray(center, "f4") * scale
                a, b = squares @ scale, mixed @ scale - ray @ pull
                c = offsets @ scale - 2 * (point @ pull) + np.dot(center, pull) - 1
                frame += 2 * weight * np.sqrt(np.maximum(b * b - a * c, 0)) / a
        return stack.reshape(len(self.angles), self.rows, 2, self.columns, 2).mean((2, 4))


def grains(random, half_axes, count, weight=0.04, size=0.12):
    """Elongated grains that are scattered through an ellipsoid about the origin."""
    places = random.normal(size=(count, 3))
    places *= random.uniform(0.3, 0.75, (count, 1)) / np.linalg.norm(places, axis=1, keepdims=True)
    reach = size * max(half_axes[:2])
    return [(place * half_axes, random.uniform(0.5, 1.2, 3) * reach, weight) for place in places]


def rock(random, half_axes, count=10):
    return [((0, 0, 0), half_axes, 0.03), *grains(random, half_axes, count)]
