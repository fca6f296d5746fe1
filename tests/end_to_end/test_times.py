"""Time series, from the command."""

import json
import shutil
from pathlib import Path

import h5py
import numpy as np
import tifffile
from runs import running
from scans import difference, integrals, read_mha, write_mha
from series import SeriesTest, error_of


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

    def test_a_series_goes_on_if_it_was_killed_between_a_volume_and_its_record(self):
        line = f"{self.SERIES} --algorithm sirt --iterations 300 --output at_{{time}}.mha"
        with running(line, "at_0000.mha.series"):
            pass
        done = json.loads(Path("at_0000.mha.series.checkpoint/saved-0.json").read_text())["planes"][1]
        for time in done, 3:
            shutil.copy("at_0000.mha", f"at_000{time}.mha")
        self.assert_refused(f"reconstruct {line} --resume", "at_0003.mha")
        Path("at_0003.mha").unlink()
        self.report(f"reconstruct {line} --resume")
        self.report(f"reconstruct {line.replace('at_', 'alone_')} --time {done}")
        np.testing.assert_array_equal(read_mha(f"at_000{done}.mha"), read_mha(f"alone_000{done}.mha"))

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
