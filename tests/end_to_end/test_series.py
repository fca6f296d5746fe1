"""Helical scans, scans at several heights and time series, from the command."""

import json
import os
import re
import shutil
import unittest
from pathlib import Path

import h5py
import numpy as np
import tifffile
from ellipsoids import Scanner, grains, rock
from runs import running
from scans import CommandTest, difference, integrals, read_mha, write_mha

SAMPLES = Path(__file__).parent / "samples"
SOURCE = 150.0
CONE = f"--pixel-size 2 --source-axis {SOURCE} --source-detector {2 * SOURCE}"
FULL_TURN = np.arange(72) * 5.0


def string_of_beads(random, count=16, reach=26.0):
    """Balls of several sizes and densities, up the axis and around it. They may overlap."""
    places = np.c_[random.uniform(-11, 11, (count, 2)), np.linspace(-reach, reach, count)]
    return [(place, random.uniform(3, 7), random.uniform(0.02, 0.06)) for place in places]


def moved(balls, shift, turn=0.0):
    """As a scan sees them whose origin is at `shift`, and whose axes are turned by `turn` degrees."""
    cos, sin = np.cos(np.radians(turn)), np.sin(np.radians(turn))
    back = np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])
    return [(back @ np.subtract(place, shift), *rest) for place, *rest in balls]


def grid_of(path):
    """The z, y and x of the voxels' centers, which broadcast."""
    header = dict(
        line.split(" = ", 1) for line in Path(path).read_bytes().partition(b"ElementDataFile")[0].decode().splitlines()
    )
    origin, spacing, size = (np.array(header[key].split(), float) for key in ("Offset", "ElementSpacing", "DimSize"))
    return np.ix_(*[origin[axis] + spacing[axis] * np.arange(size[axis]) for axis in (2, 1, 0)])


def error_of(path, balls, reach):
    z, y, x = grid_of(path)
    truth = sum(
        value * np.clip(radius + 0.5 - np.sqrt((x - at[0]) ** 2 + (y - at[1]) ** 2 + (z - at[2]) ** 2), 0, 1)
        for at, radius, value in balls
    )
    judged = (abs(z) < reach) & (np.hypot(x, y) < 20)
    return difference(read_mha(path)[judged], truth[judged])


class SeriesTest(CommandTest):
    def noisy(self, stack):
        return stack + self.random.normal(0, 0.003, stack.shape)

    def write_frames(self, folder, pattern, stack, first=0):
        Path(folder).mkdir(exist_ok=True)
        for number, frame in enumerate(stack, first):
            tifffile.imwrite(Path(folder, pattern.format(number)), (50000 * np.exp(-frame)).astype("u2"))


class Helix(SeriesTest):
    def scan(self, pitch, source=SOURCE, step=5.0, center=25.2):
        self.balls = string_of_beads(self.random)
        angles = np.arange(int(64 / abs(pitch) * 360 / abs(step))) * step
        heights = pitch * (angles - angles.mean()) / 360
        views = [
            integrals([angle], 48, 24, source, center, moved(self.balls, (0, 0, height)))
            for angle, height in zip(angles, heights, strict=True)
        ]
        return self.noisy(np.concatenate(views))

    def test_the_center_is_found_and_the_grid_is_as_long_as_the_scan(self):
        for pitch, source, step in ((20, SOURCE, 5.0), (-30, SOURCE, -5.0), (26, 0, 5.0)):
            with self.subTest(pitch=pitch):
                write_mha("scan.mha", self.scan(pitch, source, step))
                line = f"scan.mha --values attenuation --angles 0:{step} {CONE if source else '--pixel-size 1'}"
                volume = self.volume(f"{line} --helical-pitch={pitch}")
                self.assertEqual(self.last["warnings"], [])
                self.assertAlmostEqual(self.last["center"], 25.2, delta=0.1)
                self.assertAlmostEqual(len(volume), 64 + 24, delta=1)
                self.assertLess(error_of("result.mha", self.balls, 26), 0.15)
                self.assertLess(
                    difference(self.volume(f"{line} --helical-pitch={pitch} --memory-limit 200K"), volume), 1e-4
                )
                self.volume(f"{line} --helical-pitch={-pitch}")
                self.assertIn(f"Give --helical-pitch {pitch}.", " ".join(self.last["warnings"]))

    def test_angles_may_start_again_at_each_turn(self):
        for step in 5.0, -5.0:
            stack = self.scan(20, step=step)
            np.savetxt("angles.txt", np.arange(len(stack)) * step % 360)
            self.volume(
                f"{write_mha('scan.mha', stack)} --values attenuation --angles angles.txt {CONE} --helical-pitch 20"
            )
            self.assertLess(error_of("result.mha", self.balls, 26), 0.15)

    def test_the_pitch_of_a_scanner_gets_its_sign_from_the_data(self):
        stack = self.scan(-20)
        self.write_frames(".", "part_{:04}.tif", stack[:, :, ::-1], 1)
        Path("part.xtekhelixct").write_text(
            f"[XTekHelixCT]\nName=part\nSrcToObject={SOURCE}\nSrcToDetector={2 * SOURCE}\nDetectorPixelsX=48\n"
            f"DetectorPixelsY=24\nDetectorPixelSizeX=2\nDetectorPixelSizeY=2\nProjections={len(stack)}\nAngularStep=5\n"
            "WhiteLevel=50000\nPitch=20\n"
        )
        self.volume("part.xtekhelixct")
        self.assertEqual(self.last["helical-pitch"], -20)
        self.assertLess(error_of("result.mha", self.balls, 26), 0.15)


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


class Times(SeriesTest):
    LINE = "scan.mha --values attenuation --pixel-size 1 --angles 0:3"
    SERIES = f"{LINE} --views-per-volume 60"

    def setUp(self):
        """A bubble grows in a ball, and a bead gets denser, over four half turns."""
        super().setUp()
        self.times = [
            [((2, -1, 0), 17, 0.03), ((-5, 4, 1), 2 + time, -0.03), ((9, -4, -2), 3, 0.02 * (1 + time))]
            for time in range(4)
        ]
        halves = [
            integrals(np.arange(60) * 3.0 + 180 * time, 48, 12, center=25.3, balls=balls)
            for time, balls in enumerate(self.times)
        ]
        self.stack = self.noisy(np.concatenate(halves))
        write_mha("scan.mha", self.stack)

    def each(self, options="", name="at_{time}.mha"):
        self.last = self.report(f"reconstruct {self.SERIES} {options} --output {name}")
        return np.array([read_mha(file) for file in self.last["series"]])

    def test_each_time_has_its_volume_on_one_geometry(self):
        self.stack[200] = 0
        write_mha("scan.mha", self.stack)
        volumes = self.each("--save-job job.json --picture at_{time}.png")
        self.assertAlmostEqual(self.last["center"], 25.3, delta=0.15)
        self.assertEqual(self.last["skip-views"], "200")
        self.assertEqual(
            sorted(file.name for file in Path().glob("at_*.png")), [f"at_000{time}.png" for time in range(4)]
        )
        for time, balls in enumerate(self.times):
            self.assertLess(error_of(f"at_000{time}.mha", balls, 5), 0.1)
        self.report("reconstruct job.json --time 2 --output one.mha")
        np.testing.assert_array_equal(read_mha("one.mha"), volumes[2])
        sliding = self.each("--views-between-volumes 30", "sliding_{time}.mha")
        self.assertEqual(len(sliding), 7)
        np.testing.assert_array_equal(sliding[::2], volumes)

    def test_without_angles_each_volume_is_half_a_turn(self):
        self.report(
            "reconstruct scan.mha --values attenuation --pixel-size 1 --views-per-volume 60 --output a{time}.mha"
        )
        self.assertLess(error_of("a0003.mha", self.times[3], 5), 0.1)

    def test_a_batch_names_scans_and_times(self):
        volumes = self.each("--save-job job.json")
        shutil.copy("scan.mha", "other.mha")
        self.report("batch job.json other.mha --output out/{name}-{time}.mha")
        np.testing.assert_array_equal([read_mha(f"out/other-000{time}.mha") for time in range(4)], volumes)

    def test_one_file_has_a_time_axis(self):
        volumes = self.each()
        for name in ("all.h5", "all.tif", "all.nii", "all.nrrd", "all.zarr"):
            self.report(f"reconstruct {self.SERIES} --output {name}")
        with h5py.File("all.h5") as file:
            np.testing.assert_array_equal(next(iter(file.values())), volumes)
        with tifffile.TiffFile("all.tif") as file:
            self.assertEqual(file.series[0].axes, "TZYX")
            np.testing.assert_array_equal(file.asarray(), volumes)
        nifti, nrrd = Path("all.nii").read_bytes(), Path("all.nrrd").read_bytes()
        self.assertEqual(list(np.frombuffer(nifti, "<i2", 5, 40)), [4, 48, 48, 12, 4])
        self.assertIn(b"dimension: 4\nspace: left-posterior-superior\nsizes: 48 48 12 4\n", nrrd)
        self.assertTrue(nifti.endswith(volumes.tobytes()) and nrrd.endswith(volumes.tobytes()))
        array = json.loads(Path("all.zarr/0/.zarray").read_text())
        self.assertEqual((array["shape"], array["chunks"]), ([4, 12, 48, 48], [1, 12, 48, 48]))
        self.assertEqual(Path("all.zarr/0/3/0/0/0").read_bytes(), volumes[3].tobytes())
        axes = json.loads(Path("all.zarr/.zattrs").read_text())["multiscales"][0]["axes"]
        self.assertEqual([axis["name"] for axis in axes], list("tzyx"))
        # None may pass for one tall volume.
        for name in ("all.h5", "all.tif", "all.nii", "all.nrrd", "all.zarr"):
            self.assert_refused(f"project {name} --detector 8x8 --views 2 --output stack.mha", name)

    def test_integers_share_one_gray_scale(self):
        volumes = self.each()
        report = self.report(f"reconstruct {self.SERIES} --output-type uint16 --output at_{{time}}.tif")
        low, high = report["output_window"]
        np.testing.assert_allclose([low, high], [volumes.min(), volumes.max()], atol=1e-5)
        stored = np.array([tifffile.imread(file) for file in report["series"]])
        np.testing.assert_allclose(low + stored * (high - low) / 65535, volumes, atol=1e-5)
        self.report(f"reconstruct {self.SERIES} --output-type uint16 --output all.tif")
        np.testing.assert_allclose(tifffile.imread("all.tif"), stored, atol=1)

    def test_times_without_a_beam_cost_no_others(self):
        volumes = self.each()
        counts = 1000 * np.exp(-self.stack)
        counts[:60] = counts[120:180] = 0
        write_mha("scan.mha", counts)
        lit = self.each("--values intensity --flat 1000", "lit_{time}.mha")
        self.assertIn("get no volume: 0,2.", " ".join(self.last["warnings"]))
        self.assertEqual(sorted(file.name for file in Path().glob("lit_*")), ["lit_0001.mha", "lit_0003.mha"])
        self.assertLess(difference(lit, volumes[1::2]), 0.02)
        self.report(f"reconstruct {self.SERIES} --values intensity --flat 1000 --output all.tif")
        np.testing.assert_array_equal(tifffile.imread("all.tif"), [0 * lit[0], lit[0], 0 * lit[0], lit[1]])

    def test_a_stopped_series_goes_on_with_the_same_options_only(self):
        # Volumes of an earlier run must not pass for finished ones.
        self.each("--filter hann")
        options = "--algorithm sirt --iterations 50 --overwrite"
        line = f"reconstruct {self.SERIES} {options} --output at_{{time}}.mha"
        with running(line.removeprefix("reconstruct"), "at_0000.mha.series"):
            pass
        self.assert_refused(f"{line} --resume --min 0", "other inputs", "--min")
        resumed = self.each(f"{options} --resume")
        self.assertGreaterEqual(self.last["resumed"], 50)
        self.assertLess(difference(resumed, self.each(options)), 1e-4)
        self.assertEqual(list(Path().glob("*checkpoint")), [])

    def test_a_series_replaces_nothing_unasked(self):
        self.each()
        Path("at_0000.mha").unlink()
        self.assert_refused(f"reconstruct {self.SERIES} --output at_{{time}}.mha", "at_0001.mha")
        self.assertFalse(Path("at_0000.mha").exists())
        shutil.copy("scan.mha", "in_0002.mha")
        for line, cause in [
            (f"{self.SERIES} --output all.mha", "{time}"),
            (f"{self.LINE} --output one_{{time}}.mha", "--views-per-volume"),
            (f"{self.SERIES} --output all.h5 --picture all.png", "{time}"),
            (f"{self.SERIES} --time 4 --output one.mha", "0 to 3"),
            (f"{self.LINE} --time 1 --output one.mha", "--views-per-volume"),
            (f"{self.LINE} --views-per-volume 241 --output all.h5", "240 views"),
            (f"{self.SERIES.replace('scan.mha', 'in_0002.mha')} --overwrite --output in_{{time}}.mha", "in_0002.mha"),
        ]:
            self.assert_refused(f"reconstruct {line}", cause)

    def test_turns_that_differ_are_not_averaged_silently(self):
        self.volume(f"{self.LINE} --center 25.3")
        self.assertIn("--views-per-volume 60", " ".join(self.last["warnings"]))
        for step in (3.0, 3.07):
            write_mha("scan.mha", self.noisy(integrals(np.arange(240) * step, 48, 12, balls=self.times[1])))
            self.volume(f"scan.mha --values attenuation --pixel-size 1 --angles 0:{step}")
            self.assertEqual(self.last["warnings"], [])
