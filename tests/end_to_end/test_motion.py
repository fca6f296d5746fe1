"""Known movements are found and undone, and a scan that stood still is left as it is."""

import struct
from pathlib import Path

import numpy as np
from ellipsoids import Scanner, grains, rock
from scans import CommandTest, difference, write_mha

FULL_TURN = np.arange(90) * 4.0


def less_rigid(shifts, angles):
    """Without the part that only moves the whole sample."""
    rigid = np.c_[np.cos(np.radians(angles)), np.sin(np.radians(angles))]
    right = shifts[:, 0] - rigid @ np.linalg.lstsq(rigid, shifts[:, 0])[0]
    return np.c_[right, shifts[:, 1] - shifts[:, 1].mean(), shifts[:, 2]]


def write_mrc(path, values):
    header = bytearray(1024)
    struct.pack_into("<10i6f3i", header, 0, *values.shape[::-1], 1, 0, 0, 0, *[1] * 3, *[1.0] * 3, *[90.0] * 3, 1, 2, 3)
    header[208:216] = b"MAP DD\0\0"
    Path(path).write_bytes(bytes(header) + values.round().astype("<i2").tobytes())


class Motion(CommandTest):
    def shaking(self, scanner, jitter=0.6, drift=3.0, turn=0.0):
        time = np.linspace(0, 1, len(scanner.angles))[:, None]
        motion = self.random.normal(size=(len(time), 3)) * [jitter, jitter, turn] + drift * time**2 * [1, -0.7, 0]
        return less_rigid(motion * [1, scanner.rows > 1, 1], scanner.angles)

    def write(self, scanner, parts, motion=None, name="scan.mha"):
        stack = scanner.lengths(parts, motion)
        write_mha(name, stack + self.random.normal(0, 0.004, stack.shape))
        return f"{name} --values attenuation {scanner.options()}"

    def found(self, line):
        volume = self.volume(f"{line} --save-motion motion.csv")
        return volume, np.loadtxt("motion.csv", delimiter=",", skiprows=1)[:, 1:]

    def assert_near(self, found, right, pixels):
        self.assertLess(np.sqrt(((found - right)[:, :2] ** 2).sum(1).mean()), pixels)

    def test_drift_and_jitter(self):
        cases = {
            "half a turn": (Scanner(np.arange(90) * 2.0), (24, 17, 16)),
            "a short scan of a tall sample": (Scanner(np.arange(90) * 2.4, source=60), (12, 9, 20)),
            "wider than the detector": (Scanner(FULL_TURN, rows=32), (44, 38, 14)),
            "an offset detector": (Scanner(np.arange(120) * 3.0, rows=32, source=150, center=14), (21, 17, 7)),
            "one sinogram": (Scanner(np.arange(150) * 1.2, columns=128, rows=1), (50, 35, 3)),
        }
        for name, (scanner, half_axes) in cases.items():
            with self.subTest(name):
                motion = self.shaking(scanner)
                line = self.write(scanner, rock(self.random, half_axes, 14), motion)
                center = scanner.center or (scanner.columns - 1) / 2
                self.assert_near(
                    self.found(f"{line} --center {center} --tilt 0 --motion auto")[1],
                    motion,
                    0.6 if "wider" in name else 0.2,
                )
                self.assertNotIn("rotate-images", " ".join(self.last["warnings"]))

    def test_it_is_undone_unasked_unless_it_is_off(self):
        scanner = Scanner(FULL_TURN, source=100)
        parts, grid = rock(self.random, (12, 9, 8)), "--size 56x56x36"
        still = self.volume(f"{self.write(scanner, parts)} {grid}")
        for name, motion in ("jitter", self.shaking(scanner, 1, 0)), ("drift", self.shaking(scanner, 0, 4)):
            with self.subTest(name):
                line = f"{self.write(scanner, parts, motion)} {grid}"
                mended = difference(self.volume(line), still)
                self.assertEqual(self.last["found"]["motion"]["value"], "auto")
                self.assertIn("--motion off", " ".join(self.last["warnings"]))
                self.assertLess(mended, 0.5 * difference(self.volume(f"{line} --motion off"), still))
                self.assertIn("--motion auto", " ".join(self.last["warnings"]))

    def test_a_still_scan_is_unchanged(self):
        for scanner in Scanner(FULL_TURN, source=40), Scanner(np.arange(90) * 2.0):
            line = self.write(scanner, rock(self.random, (12, 8, 9)))
            plain = self.volume(line)
            self.assertEqual(self.last["warnings"], [])
            volume, motion = self.found(f"{line} --motion auto")
            self.assertTrue((volume == plain).all() and not motion.any())

    def test_the_table_serves_as_shifts_and_limits_change_nothing(self):
        scanner = Scanner(FULL_TURN)
        motion = self.shaking(scanner)
        line = f"{self.write(scanner, rock(self.random, (20, 15, 14)), motion)} --center 31.5 --tilt 0"
        volume, found = self.found(f"{line} --motion auto")
        self.assertLess(
            difference(self.volume(f"{line} --column-shifts motion.csv --row-shifts motion.csv"), volume), 0.06
        )
        self.assert_near(self.found(f"{line} --motion auto --memory-limit 2M")[1], found, 0.01)
        part = self.found(f"{line} --motion auto --crop-columns 3:62 --bin 2 --skip-views 7")[1]
        self.assert_near(np.delete(part, 7, 0), np.delete(motion, 7, 0), 0.15)

    def test_tilt_series(self):
        scanner = Scanner(np.arange(-60, 61, 3.0), columns=96, rows=96)
        needle = [((0, 0, 0), (20, 16, 40), 0.02), *grains(self.random, (20, 16, 40), 16)]
        film = [((0, 0, 0), (900, 9, 900), 0.02), *grains(self.random, (70, 8, 60), 45, size=0.04)]
        order = np.argsort(abs(scanner.angles), kind="stable")
        np.savetxt("series.rawtlt", scanner.angles[order], "%7.2f")
        # Both are counted from the least 16-bit number: a dark-field image, and a bright-field one.
        cases = {
            "needle": (needle, 3, lambda lengths: 9000 * lengths - 32000, 0.25),
            "film": (film, -7, lambda lengths: 9000 * np.exp(-lengths) - 32768, 1.2),
        }
        for name, (parts, axis, counts, pixels) in cases.items():
            with self.subTest(name):
                motion = self.shaking(scanner, 2.5, 4, 0.4) + [0, 0, axis]
                write_mrc("series.mrc", counts(scanner.lengths(parts, motion))[order])
                volume, found = self.found("series.mrc")
                error = found[np.argsort(order)] - motion
                self.assert_near(error, 0, pixels)
                self.assert_near(np.diff(error, axis=0), 0, 0.25)
                self.assertLess(abs(error[:, 2].mean()), 0.8)
                self.assertLess(error[:, 2].std(), 0.25)
                if name == "needle":
                    self.assertAlmostEqual(volume[:3].mean(), 0, delta=5)
        for name in "series.mrc.Tlt", "series.tlt":
            np.savetxt(name, scanner.angles[1:])
            self.assert_refused("info series.mrc", name, "40 angles")

    def test_the_axis_of_a_steady_tilt_series_is_found_unasked(self):
        scanner = Scanner(np.arange(-60, 61, 3.0), columns=96, rows=96)
        needle = [((0, 0, 0), (20, 16, 40), 0.02), *grains(self.random, (20, 16, 40), 16)]
        film = [((0, 0, 0), (900, 9, 900), 0.02), *grains(self.random, (70, 8, 60), 25, size=0.04)]
        for name, parts, axis in ("needle", needle, 5), ("needle", needle, 0), ("film", film, 0):
            stack = scanner.lengths(parts, np.zeros((len(scanner.angles), 3)) + [0, 0, axis])
            # More noise hides a tilt, but must not invent one.
            for noise in (0.004,) if axis else (0.004, 0.02, 0.05):
                with self.subTest(name, axis=axis, noise=noise):
                    write_mha("scan.mha", stack + self.random.normal(0, noise, stack.shape))
                    turns = self.found(f"scan.mha --values attenuation {scanner.options()}")[1][:, 2]
                    tilt = self.last["found"].get("tilt", {"value": 0})["value"]
                    self.assertAlmostEqual(tilt + turns.mean(), axis, delta=0.8 if axis else 0)

    def test_volumes_of_offset_and_wide_scans(self):
        cases = {
            "offset": (Scanner(np.arange(120) * 3.0, rows=32, source=150, center=14), (21, 17, 7)),
            "wide": (Scanner(FULL_TURN, rows=32, center=31.5), (44, 38, 14)),
        }
        for name, (scanner, half_axes) in cases.items():
            with self.subTest(name):
                parts, axis = rock(self.random, half_axes, 14), f"--center {scanner.center} --tilt 0 --outside skip"
                still = self.volume(f"{self.write(scanner, parts)} {axis}")
                mended = self.volume(f"{self.write(scanner, parts, self.shaking(scanner))} {axis} --motion auto")
                self.assertEqual(mended.shape, still.shape)
                middle = np.s_[6:-6, 13:-13, 13:-13] if name == "wide" else np.s_[6:-6, 20:-20, 20:-20]
                self.assertLess(difference(mended[middle], still[middle]), 0.12)

    def test_strong_jitter_of_an_offset_detector_is_undone_unasked(self):
        scanner = Scanner(np.arange(120) * 3.0, columns=96, source=240, center=20)
        for _ in range(3):
            motion = self.shaking(scanner, 2, 0)
            found = self.found(self.write(scanner, rock(self.random, (34, 28, 10), 14), motion))[1]
            self.assert_near(np.diff(found, axis=0), np.diff(motion, axis=0), 0.3)

    def test_shaking_does_not_hide_which_way_the_axis_lies(self):
        tilts = Scanner(np.arange(-60, 61, 3.0), columns=64, rows=64)
        cases = {
            "offset": (
                Scanner(np.arange(120) * 3.0, rows=32, source=150, center=14),
                rock(self.random, (21, 17, 7), 14),
            ),
            "half a turn": (Scanner(np.arange(90) * 2.0, rows=64), rock(self.random, (24, 18, 20), 20)),
            "needle": (tilts, [((0, 0, 0), (14, 11, 28), 0.02), *grains(self.random, (14, 11, 28), 16)]),
            "film": (tilts, [((0, 0, 0), (900, 9, 900), 0.02), *grains(self.random, (50, 8, 40), 45, size=0.04)]),
        }
        for name, (scanner, parts) in cases.items():
            stack = scanner.lengths(parts, self.shaking(scanner, 1.5, 0))
            for quarters in range(1 if name == "offset" else 2):
                with self.subTest(name, quarters=quarters):
                    write_mha("scan.mha", np.rot90(stack, quarters, (1, 2)))
                    self.volume(f"scan.mha --values attenuation {scanner.options()} --motion off")
                    self.assertEqual("rotate-images" in self.last["found"], quarters == 1)

    def test_a_drift_that_is_too_far_gets_a_warning(self):
        scanner = Scanner(FULL_TURN, rows=20)
        motion = np.linspace(-4, 4, 90)[:, None] * [0, 1, 0]
        self.volume(f"{self.write(scanner, rock(self.random, (20, 15, 14)), motion)} --motion auto")
        self.assertIn("only partly corrected", " ".join(self.last["warnings"]))

    def test_refusals(self):
        helix = f"{self.write(Scanner(FULL_TURN * 3), [])} --helical-pitch 20"
        self.assert_refused(f"reconstruct {helix} --motion auto --output v.mha", "--motion", "helix")
        line = self.write(Scanner(np.arange(8) * 22.5), rock(self.random, (20, 15, 14)))
        self.assert_refused(f"reconstruct {line} --motion auto --output v.mha", "--motion", "12 views")
        self.assert_refused(f"reconstruct {line} --save-motion m.txt --output v.mha", "--save-motion", ".csv")
        Path("m.csv").write_text("0\n" * 8)
        self.assert_refused(
            f"reconstruct {line} --row-shifts m.csv --save-motion m.csv --output v.mha --overwrite", "m.csv"
        )
        self.assertFalse(Path("v.mha").exists())
