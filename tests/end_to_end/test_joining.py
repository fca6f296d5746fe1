"""Scans at several heights, from the command."""

import json
import os
import re
import shutil
import unittest
from pathlib import Path

import numpy as np
from ellipsoids import Scanner, grains, rock
from runs import running
from scans import difference, integrals, read_mha, write_mha
from series import CONE, FULL_TURN, SAMPLES, SOURCE, SeriesTest, error_of, grid_of, moved, string_of_beads


class Joined(SeriesTest):
    LINE = f"--values attenuation --angles 0:5 {CONE}"

    def setUp(self):
        super().setUp()
        self.balls = string_of_beads(self.random)

    def stack(self, shift, turn=0.0, center=None, balls=None, source=SOURCE):
        return self.noisy(integrals(FULL_TURN, 48, 28, source, center, moved(balls or self.balls, shift, turn)))

    def write(self, heights, folder="."):
        Path(folder).mkdir(exist_ok=True)
        return " ".join(write_mha(f"{folder}/part{k}.mha", self.stack((0, 0, z))) for k, z in enumerate(heights))

    def places(self, key):
        return np.array([scan[key] for scan in self.last["joined"]])

    def test_heights_are_found_in_any_order(self):
        for seed in range(3):
            with self.subTest(seed=seed):
                self.random = np.random.default_rng(seed)
                self.balls = string_of_beads(self.random)
                heights = self.random.permutation(np.array([-17, 0, 17]) + self.random.uniform(-1, 1, 3))
                self.volume(f"{self.write(heights)} {self.LINE}")
                self.assertEqual(self.last["warnings"], [])
                np.testing.assert_allclose(self.last["heights"], heights - heights[0], atol=0.1)
                # Sound scans are only moved along the axis.
                np.testing.assert_array_equal(self.places("shift")[:, :2], 0)
                np.testing.assert_array_equal([self.places(key) for key in ("turn", "offset")], 0)
                np.testing.assert_array_equal(self.places("gain"), 1)
                z = grid_of("result.mha")[0] + heights[0]
                np.testing.assert_allclose([z.min(), z.max()], [heights.min() - 13.5, heights.max() + 13.5], atol=0.6)
                self.assertLess(error_of("result.mha", moved(self.balls, (0, 0, heights[0])), 99), 0.2)

    def test_the_shading_of_a_wide_cone_does_not_pass_for_a_shift(self):
        size, height, angles = 200, 150.06, np.arange(120) * 3.0
        beads = [((20 * np.cos(2.4 * k), 20 * np.sin(2.4 * k), 63 + 6 * k), 8, 0.01) for k in range(5)]
        balls = [((4, 0, 0), 60, 0.01), ((4, 22, height), 60, 0.01), *beads]
        for k, z in enumerate((0, height)):
            write_mha(f"part{k}.mha", integrals(angles, size, size, 2 * size, balls=moved(balls, (0, 0, z))))
        cone = f"--pixel-size 2 --source-axis {2 * size} --source-detector {4 * size}"
        self.volume(f"part0.mha part1.mha --values attenuation --angles 0:3 {cone} --size 8x8x8")
        self.assertAlmostEqual(self.last["heights"][1], height, delta=0.1)

    def test_flat_layers_are_joined_rightly_or_not_at_all(self):
        edges, steps = np.cumsum(self.random.uniform(3, 9, 60)) - 150, np.diff(self.random.uniform(0.01, 0.03, 61))
        chords = 2 * np.sqrt(np.maximum(26**2 - (np.arange(64) - 31.5) ** 2, 0))
        for noise in 0.002, 0.1, 0.3:
            for k, height in enumerate((0, 45.3)):
                z = 47.5 - np.arange(96)[:, None] + height
                frame = (0.03 + np.clip((z - edges) / 2 + 0.5, 0, 1) @ steps)[:, None] * chords
                write_mha(f"part{k}.mha", frame + self.random.normal(0, noise, (90, 96, 64)))
            line = "part0.mha part1.mha --values attenuation --angles 0:2 --size 8x8x8 --output v.mha --overwrite"
            report = json.loads(self.call(f"reconstruct {line} --json").stdout)
            if "error" in report and noise > 0.01:
                self.assertIn("--heights", report["error"])
            else:
                self.assertAlmostEqual(report["heights"][1], 45.3, delta=0.3)

    def test_each_scan_has_its_own_center_position_and_gray_level(self):
        write_mha("a.mha", self.stack((0, 0, 0), center=24.6))
        write_mha("b.mha", 0.9 * self.stack((0.8, -0.6, 16.4), turn=2, center=22.1))
        write_mha("c.mha", self.stack((0, 0, -15.7)) + 0.2)
        self.volume(f"a.mha b.mha c.mha {self.LINE}")
        np.testing.assert_allclose(
            [found["center"]["value"] for found in self.places("found")], [24.6, 22.1, 23.5], atol=0.1
        )
        np.testing.assert_allclose(self.places("shift"), [(0, 0, 0), (0.8, -0.6, 16.4), (0, 0, -15.7)], atol=0.1)
        np.testing.assert_allclose(self.places("turn"), [0, 2, 0], atol=0.3)
        np.testing.assert_allclose(self.places("gain"), [1, 1 / 0.9, 1], atol=0.015)
        np.testing.assert_allclose(self.places("offset"), [0, 0, -0.2], atol=0.02)
        self.assertLess(error_of("result.mha", self.balls, 26), 0.15)

    def test_a_rock_in_counts_is_joined_without_a_seam(self):
        """Its heights differ by no whole number of slices, in which blur could pass for another gray level."""
        parts = [*rock(self.random, (13, 10, 40), 0), *grains(self.random, (13, 10, 22), 40, -0.02, 0.2)]
        for angles, source, center in ((np.arange(60) * 3.0, 0, 22.7), (np.arange(50) * 4.4, 60, 24.1)):
            with self.subTest(source=source):
                # A cone is magnified twice.
                scale = 0.5 if source else 1
                scanner = Scanner(angles, 48, 30, source, center)
                for name, z in (("a", 0), ("b", 18.4)):
                    own = [
                        (scale * np.subtract(at, (0, 0, z - 9)), scale * np.array(half), w / scale)
                        for at, half, w in parts
                    ]
                    write_mha(f"{name}.mha", self.random.poisson(30000 * np.exp(-scanner.lengths(own))))
                lower, upper = (self.volume(f"{name}.mha {scanner.options()}") for name in "ab")
                whole = self.volume(f"a.mha b.mha {scanner.options()}")
                np.testing.assert_allclose(self.places("shift")[1] / scale, (0, 0, 18.4), atol=0.1)
                self.assertEqual(list(self.places("gain")), [1, 1])
                self.assertLess(difference(whole[:18], lower[:18]), 1e-4)
                # The mass of a slice does not depend on its blur.
                masses = np.interp(np.arange(23, 44) - 18.4, np.arange(30), upper.sum((1, 2)))
                np.testing.assert_allclose(whole[23:44].sum((1, 2)), masses, rtol=0.02)

    def test_a_stopped_run_goes_on_unless_a_scan_has_changed(self):
        line = f"{self.write([0, 17.3])} {self.LINE} --size 96x96x1500 --voxel-size 0.03 --precision exact"
        with running(f"{line} --memory-limit 1M --output result.mha"):
            pass
        shutil.copy("part1.mha", "kept.mha")
        write_mha("part1.mha", self.stack((0, 0, 17.3)))
        self.assert_refused(f"reconstruct {line} --output result.mha --resume", "other inputs")
        shutil.copy("kept.mha", "part1.mha")
        resumed = self.volume(f"{line} --resume")
        self.assertTrue(0 < self.last["resumed"] < 1500)
        self.assertLess(difference(resumed, self.volume(line)), 1e-5)

    @unittest.skipUnless(os.environ["TOMODESK_MPI"] == "ON", "tomodesk was built without MPI")
    def test_ranks_give_the_result_of_one(self):
        line = f"{self.write([0, 17.3])} {self.LINE}"
        self.assertLess(difference(self.volume(line, "mpirun -n 2"), self.volume(line)), 1e-4)

    def test_a_batch_takes_folders_of_segments(self):
        whole = self.volume(f"{self.write([0, 17.3], 'first')} {self.LINE} --save-job job.json")
        self.write([0, -16], "second")
        self.report("batch job.json first second --precision exact --output {name}.mha")
        np.testing.assert_array_equal(read_mha("first.mha"), whole)
        self.assertEqual(len(read_mha("second.mha")), 28 + 16)

    def test_a_folder_a_job_a_limit_and_a_solver_give_the_same(self):
        scans = self.write([0, 17.3], "segments")
        whole = self.volume(f"{scans} {self.LINE} --save-job job.json")
        heights = ",".join(str(height + 5) for height in self.last["heights"])
        record = b"".join(re.findall(rb"^tomodesk_\d+ = '(.*)'$", Path("result.mha").read_bytes(), re.MULTILINE))
        Path("recorded.json").write_text(json.dumps(json.loads(record)["job"]))
        for line in (
            f"segments {self.LINE}",
            "job.json",
            "recorded.json",
            "job.json --memory-limit 200K",
            f"job.json --heights {heights}",
        ):
            self.assertLess(difference(self.volume(line), whole), 1e-4, line)
        self.assertLess(difference(self.volume("job.json --algorithm cgls --iterations 12")[4:-4], whole[4:-4]), 0.2)
        self.assertEqual(self.report("info job.json")["options"]["size"]["value"], list(whole.shape[::-1]))
        self.assert_refused("reconstruct job.json --output segments/part1.mha --overwrite", "part1.mha")

    def test_a_stored_job_of_version_2_opens(self):
        shutil.copy(SAMPLES / "joined-2.json", ".")
        write_mha("lower.mha", self.stack((0, 0, 0), center=24.5))
        write_mha("upper.mha", 0.5 * self.stack((0, 0, 17.25), center=23))
        self.volume("joined-2.json")
        self.assertEqual(list(self.places("gain")), [1, 2])
        self.assertLess(error_of("result.mha", self.balls, 10), 0.15)
        self.assertLess(error_of("result.mha", self.balls, 99), 0.2)

    def test_what_does_not_belong_together_is_refused_by_name(self):
        self.write([0, 17, 0.1, -32])
        write_mha("other.mha", self.stack((0, 0, 17), balls=string_of_beads(self.random)))
        write_mha("small.mha", self.stack((0, 0, 17))[:, :20])
        for scans, *causes in [
            ("part0.mha part1.mha part3.mha", "part3.mha can't be joined", "don't overlap"),
            ("part0.mha other.mha", "other.mha can't be joined", "different samples"),
            ("part0.mha part2.mha", "part0.mha", "part2.mha", "same height"),
            ("part0.mha small.mha", "small.mha", "48x28 and 48x20"),
            ("part0.mha part1.mha part0.mha", "part0.mha is given twice"),
            ("part0.mha part3.mha --heights 0,-32", "part3.mha", "don't overlap: 4 mm"),
            ("part0.mha part1.mha --heights 0,17,3", "--heights", "2 scans"),
            ("part0.mha --heights 0,17", "--heights", "one scan"),
            ("part0.mha part1.mha --estimate off", "--heights"),
            ("part0.mha part1.mha --views-per-volume 36", "--views-per-volume"),
            ("part0.mha part1.mha --helical-pitch 9", "helical"),
            ("part0.mha part1.mha --save-motion refused.csv", "--save-motion"),
            ("part0.mha absent.mha", "absent.mha"),
        ]:
            self.assert_refused(f"reconstruct {scans} {self.LINE} --output refused.mha", *causes)
        self.assertEqual(list(Path().glob("*refused*")), [])
        self.volume(f"part0.mha part1.mha {self.LINE} --heights 0,-17")
        self.assertIn("differ where they overlap", " ".join(self.last["warnings"]))

    def test_connected_scans_open_as_one(self):
        even_rod = np.repeat(integrals(FULL_TURN, 48, 1, SOURCE, balls=[((2, 1, 0), 15, 0.03)]), 28, axis=1)
        for folder, stated in (("beads", 17.0), ("rod", 17.6)):
            for part, height in enumerate((0, 17.6)):
                stack = self.stack((0, 0, height)) if folder == "beads" else self.noisy(even_rod)
                self.write_frames(folder, f"fish~0{part}{{:08}}.tif", stack)
                Path(folder, f"fish~0{part}.log").write_text(
                    f"[System]\nScanner=SkyScan1272\n[Acquisition]\nFilename Prefix=fish~0{part}\nNumber Of Files=72\n"
                    f"Number Of Rows=28\nNumber Of Columns=48\nObject to Source (mm)={SOURCE}\n"
                    "Camera to Source (mm)=300\nImage Pixel Size (um)=1000\nRotation Step (deg)=5\n"
                    f"Reference Intensity=50000\nScanning position={20 + part * stated} mm\n"
                    f"Number of connected scans=2\nCurrent scan number={part + 1}\n"
                )
            shutil.copy(f"{folder}/fish~00.log", f"{folder}/fish.log")
            for scan in (folder, f"{folder}/fish.log"):
                self.assertEqual(len(self.volume(scan)), 28 + 18)
                # The overlap corrects the stage where it can.
                self.assertAlmostEqual(self.places("shift")[1, 2], 17.6, delta=0.1)
                self.assertNotIn("connected", " ".join(self.last["warnings"]))
        self.assertEqual(len(self.volume("rod/fish~01.log")), 28)
        self.assertIn("one of 2 connected scans", " ".join(self.last["warnings"]))
