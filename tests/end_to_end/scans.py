"""Analytic scans, and the real command, for the tests that check it against other programs' readers and writers."""

import json
import os
import shlex
import subprocess
import tempfile
import unittest
from pathlib import Path

import numpy as np

PROGRAM = os.environ["TOMODESK_PROGRAM"]
# Centre, radius and attenuation. The bead shows any mirroring.
BALLS = [((3.0, -2.0, 0.0), 17.0, 0.03), ((9.0, 4.0, 2.0), 3.0, 0.05)]


def integrals(angles, columns=64, rows=16, source=0.0, center=None, balls=BALLS, tilt=0.0):
    """(view, row, column) line integrals, with pixels of 1 mm at the axis. A source of 0 means parallel beam."""
    across = (np.arange(2 * columns) - 0.5) / 2 - ((columns - 1) / 2 if center is None else center)
    up = (rows - 1) / 2 - np.arange(rows)
    stack = np.zeros((len(angles), rows, 2 * columns))
    for view, angle in enumerate(np.radians(angles)):
        s, a = np.array([np.sin(angle), -np.cos(angle), 0]), np.array([np.cos(angle), np.sin(angle), 0])
        z, cos, sin = np.array([0, 0, 1]), np.cos(np.radians(tilt)), np.sin(np.radians(tilt))
        point = across[None, :, None] * (cos * a + sin * z) + up[:, None, None] * (cos * z - sin * a)
        ray = point - source * s if source else s
        ray = ray / np.linalg.norm(ray, axis=-1, keepdims=True)
        for middle, radius, value in balls:
            miss = np.cross(point - middle, ray)
            stack[view] += 2 * value * np.sqrt(np.maximum(radius**2 - (miss**2).sum(-1), 0))
    return stack.reshape(len(angles), rows, columns, 2).mean(-1)


def write_mha(path, values, spacing=1.0, extra=""):
    size = " ".join(str(side) for side in values.shape[::-1])
    header = f"ObjectType = Image\nNDims = 3\nBinaryData = True\n{extra}DimSize = {size}\n"
    header += f"ElementSpacing = {spacing} {spacing} 1\nElementType = MET_FLOAT\nElementDataFile = LOCAL\n"
    Path(path).write_bytes(header.encode() + values.astype("<f4").tobytes())
    return path


def read_mha(path):
    header, _, data = Path(path).read_bytes().partition(b"ElementDataFile = LOCAL\n")
    size = header.partition(b"DimSize = ")[2].split()[:3]
    return np.frombuffer(data, "<f4").reshape([int(side) for side in size[::-1]])


def difference(values, right):
    return np.linalg.norm(values - right) / np.linalg.norm(right)


class CommandTest(unittest.TestCase):
    """Each test runs in a new, empty folder."""

    def setUp(self):
        folder = self.enterContext(tempfile.TemporaryDirectory())
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(folder)
        self.random = np.random.default_rng(1)

    def call(self, line, launcher="", **settings):
        words = [*shlex.split(launcher), PROGRAM, *line.split()]
        return subprocess.run(words, capture_output=True, text=True, timeout=300, **settings)

    def report(self, line, launcher="", **settings):
        done = self.call(line + " --json", launcher, **settings)
        self.assertEqual(done.returncode, 0, f"{line}\n{done.stderr}")
        return json.loads(done.stdout)

    def volume(self, line, launcher="", **settings):
        self.last = self.report(
            f"reconstruct {line} --precision exact --output result.mha --overwrite", launcher, **settings
        )
        return read_mha("result.mha")

    def assert_refused(self, line, *causes, launcher="", **settings):
        done = self.call(line, launcher, **settings)
        self.assertEqual(done.returncode, 2, f"{line}\n{done.stderr}")
        for cause in causes:
            self.assertIn(cause, done.stderr)
