"""What a run reads is never replaced, never mixed with newer data, and taken for what it says."""

import json
import os
import shutil
from datetime import datetime, timedelta
from pathlib import Path

import h5py
import numpy as np
import tifffile
from runs import running
from scans import CommandTest, difference, integrals, write_mha

ANGLES = np.arange(90) * 2.0
COUNTS = (1000 * np.exp(-integrals(ANGLES, rows=8))).astype("u2")
FLAT = np.full((8, 64), 1000, "u2")
LONG = "--flat 1000 --algorithm sirt --iterations 9000000 --output result.mha"


def write_frames(folder, frames=COUNTS, name="p_{}.tif", **settings):
    Path(folder).mkdir(parents=True, exist_ok=True)
    for view, frame in enumerate(frames):
        tifffile.imwrite(Path(folder, name.format(view)), frame, **settings)


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


class Spared(CommandTest):
    def assert_spared(self, *lines):
        before = contents()
        for line in lines:
            with self.subTest(line):
                self.assert_refused(f"{line} --overwrite", "input")
        self.assertEqual(contents(), before)

    def test_frames_and_flats_under_any_name(self):
        write_frames("frames"), write_frames("flats", [FLAT] * 2, "slice_000{}.tif")
        tifffile.imwrite("frames/flat.tif", FLAT)
        os.symlink("frames", "link"), os.symlink("frames/p_1.tif", "soft.png"), os.link("frames/p_2.tif", "hard.json")
        run = "reconstruct frames --output"
        self.assert_spared(
            f"{run} frames/p_5.tif",
            f"{run} link/../link/p_5.tif --dry-run",
            f"{run} frames/flat.tif",
            f"{run} a.mha --picture soft.png",
            f"{run} a.mha --save-job hard.json",
            f"{run} flats/slice_0001.tif --flat flats",
            f"{run} flats/ --flat flats/slice_0001.tif",
            "backproject frames --output link/p_7.tif",
        )
        self.report(f"{run} frames/volume.mha")

    def test_flats_that_others_outrank(self):
        write_frames("scan"), write_frames("scan", [FLAT], "flat_{}.tif"), write_frames("scan/flats", [FLAT])
        self.assert_spared("reconstruct scan --output scan/flats/p_0.tif")

    def test_the_sources_of_an_hdf5_file(self):
        with h5py.File("raw.h5", "w") as raw, h5py.File("scan.h5", "w") as scan:
            raw["frames"] = COUNTS
            scan["exchange/data"] = h5py.ExternalLink("raw.h5", "/frames")
        self.assert_spared("reconstruct scan.h5 --output raw.h5")

    def test_linked_files_that_are_never_read(self):
        Path("far").mkdir()
        for name in ("far/deep.h5", "spare.h5", "other.h5"):
            with h5py.File(name, "w") as file:
                file["frames"] = COUNTS
        Path("plain.nii").write_bytes(bytes(8))
        layout = h5py.VirtualLayout(COUNTS.shape, "u2")
        layout[:] = h5py.VirtualSource("spare.h5", "frames", COUNTS.shape)
        with h5py.File("scan.h5", "w") as scan, h5py.File("far/log.h5", "w") as log:
            scan["exchange/data"] = COUNTS
            scan["notes/log"], scan["notes/gone"] = (
                h5py.ExternalLink("far/log.h5", "/"),
                h5py.ExternalLink("no.h5", "/"),
            )
            scan["notes/loop"] = scan["notes"]
            scan.create_virtual_dataset("notes/second", layout)
            scan.create_dataset("notes/outside", (8,), "u1", external=[("plain.nii", 0, 8)])
            log["back"], log["on"] = h5py.ExternalLink("../scan.h5", "/"), h5py.ExternalLink("deep.h5", "/frames")
        outputs = ("far/log.h5", "far/deep.h5", "spare.h5", "plain.nii")
        self.assert_spared(*(f"reconstruct scan.h5 --output {name}" for name in outputs))
        self.report("reconstruct scan.h5 --output other.h5 --overwrite")

    def test_volumes_and_the_checkpoint_folder(self):
        write_mha("scan.mha", COUNTS)
        self.report("reconstruct scan.mha --flat 1000 --output slices --save-job job.json")
        Path("a.mha.checkpoint").mkdir()
        shutil.copy("scan.mha", "a.mha.checkpoint/draft-scan.mha")
        self.assert_spared(
            "project slices --detector 8x4 --views 3 --output slices/slice_0002.tif",
            "reconstruct job.json --algorithm sirt --start slices --output slices",
            "reconstruct job.json --algorithm sirt --volume-mask slices --output slices/slice_0002.tif",
            "reconstruct job.json --output b.mha --save-job job.json",
            "reconstruct a.mha.checkpoint/draft-scan.mha --output a.mha",
        )

    def test_all_scans_of_a_batch_and_the_jobs_own(self):
        write_mha("own.mha", COUNTS), write_mha("p_3.mha", COUNTS), write_frames("frames"), write_frames("broken")
        os.remove("broken/p_8.tif")
        Path("job.json").write_text(json.dumps({"tomodesk-job": 1, "scan": "own.mha", "options": {"flat": 1000}}))
        self.assert_spared(
            "batch job.json frames --output own.mha",
            "batch job.json p_3.mha frames --output frames/{name}.tif",
            "batch job.json p_3.mha broken --output broken/{name}.tif",
        )


class Changed(CommandTest):
    def test_any_replaced_frame_is_noticed_but_a_copy_goes_on(self):
        write_frames("frames", compression="zlib")
        with running(f"frames {LONG}"):
            pass
        shutil.copytree("frames", "moved", copy_function=shutil.copy)
        edited = COUNTS[41].copy()
        edited[0, 0] += 1
        tifffile.imwrite("frames/p_41.tif", edited, compression="zlib")
        self.assert_refused(f"reconstruct frames {LONG} --resume", "other inputs")
        done = len(json.loads(Path("result.mha.checkpoint/saved-0.json").read_text())["residuals"])
        self.assertEqual(self.report(f"reconstruct moved {LONG} --resume --iterations {done + 1}")["resumed"], done)

    def test_input_over_a_gibibyte_is_sampled_throughout(self):
        """The file is sparse, and the job reads only its first frames."""
        size = 5 << 28
        write_mha("scan.mha", COUNTS)
        os.truncate("scan.mha", size)
        with running(f"scan.mha {LONG}"):
            pass
        stretch = size // len(COUNTS)
        with Path("scan.mha").open("r+b") as file:
            os.pwrite(file.fileno(), b"\1" * stretch, size - 3 * stretch)
            self.assert_refused(f"reconstruct scan.mha {LONG} --resume", "other inputs")
            os.pwrite(file.fileno(), bytes(stretch), size - 3 * stretch)
        done = len(json.loads(Path("result.mha.checkpoint/saved-0.json").read_text())["residuals"])
        self.assertEqual(self.report(f"reconstruct scan.mha {LONG} --resume --iterations {done + 1}")["resumed"], done)

    def test_a_file_that_is_copied_over_ends_the_run(self):
        write_mha("scan.mha", COUNTS), write_mha("other.mha", COUNTS[::-1])
        shutil.copystat("scan.mha", "other.mha")
        with running(f"scan.mha {LONG}") as run:
            shutil.copy2("other.mha", "scan.mha")
            self.assertIn("scan.mha was changed", run.communicate(timeout=120)[1])
        self.assertEqual(run.returncode, 2)
        self.assertFalse(Path("result.mha").exists())
        self.assert_refused(f"reconstruct scan.mha {LONG} --resume", "other inputs")


class Found(CommandTest):
    """Each layout gives the volume of the plain stack with its levels typed."""

    JOB = "--center 31.5 --angles 0:2 --estimate off"
    FRAMES, FLATS, DARKS = COUNTS + 100, np.stack([FLAT + 100] * 2), np.stack([FLAT // 10] * 2)

    def check(self, scan, levels=""):
        right = self.volume(f"{write_mha('plain.mha', self.FRAMES)} --flat 1100 --dark 100 {self.JOB}")
        self.assertLess(difference(self.volume(f"{scan} {levels} {self.JOB}"), right), 1e-5, scan)

    def test_flats_and_darks_in_nested_folders_and_under_short_names(self):
        layouts = [
            ("calibration/flat", "s{}.tif", "calibration/dark", "s{}.tif"),
            ("flats/before", "s{}.tif", "darks/before", "s{}.tif"),
            ("corrections", "flood{}.tif", "corrections", "DK_{}.tif"),
        ]
        for scan, (flats, flat, darks, dark) in zip("abc", layouts, strict=True):
            write_frames(f"{scan}/proj", self.FRAMES)
            write_frames(f"{scan}/{flats}", self.FLATS, flat), write_frames(f"{scan}/{darks}", self.DARKS, dark)
            write_frames(f"{scan}/{flats}/old", self.FLATS * 2, flat)
            self.check(scan)

    def test_flats_and_darks_above_the_folder(self):
        write_frames("a/projections", self.FRAMES), write_frames("a/flats", self.FLATS)
        write_frames("a", self.DARKS, "rock_dark_{}.tif")
        self.check("a/projections/")
        self.assert_refused("reconstruct a/projections --output a/flats/p_0.tif --overwrite", "input")

    def test_stacks_in_folders_of_flats_and_darks(self):
        write_frames("scan/proj", self.FRAMES), Path("scan/flat").mkdir(), Path("scan/dark").mkdir()
        write_mha("scan/dark/a.mha", self.DARKS)
        with h5py.File("scan/flat/a.h5", "w") as file:
            file["images"] = self.FLATS
        self.check("scan")

    def test_angles_in_names(self):
        names = [
            lambda view: f"s_{'m' if view < 45 else 'p'}{abs(2 * view - 90):03}",
            lambda view: f"s_{'neg' if view < 45 else ''}{abs(2 * view - 90)}deg",
            lambda view: f"s_{0.25 * view:.2f}".replace(".", "p"),
            lambda view: f"s_{2.25 * view:06.2f}".replace(".", "_"),
            lambda view: f"s_{round(3.6 * view)}deg",
            lambda view: f"s_v2.{view}",
            lambda view: f"s_{2 * view - 90}".replace("-", "\N{MINUS SIGN}"),
        ]
        for scan, name in zip("abcdefg", names, strict=True):
            for view, frame in enumerate(self.FRAMES):
                write_frames(scan, [frame], name(view) + ".tif")
            self.check(scan, "--flat 1100 --dark 100")
            Path(scan, name(30) + ".tif").unlink()
            self.assert_refused(f"info {scan}")

    def test_times_on_a_clock_of_twelve_hours(self):
        for view, frame in enumerate(self.FRAMES):
            moment = datetime(2026, 3, 1, 11, 50) + timedelta(seconds=61 * view)
            half = "AM" if moment.hour < 12 else "PM"
            write_frames("scan", [frame], f"s {moment:%Y-%m-%d %I.%M.%S} {half}.tif")
        self.check("scan", "--flat 1100 --dark 100")

    def test_dates_with_the_day_or_the_name_of_the_month_first(self):
        stamps = ("%d%b%Y_%H%M%S", "%Y-%b-%d %H.%M.%S", "%a %B %-d %Y %H-%M-%S", "%d-%b-%y_%H%M%S", "%d.%m.%Y %H.%M.%S")
        for scan, stamp in zip("abcde", stamps, strict=True):
            for view, frame in enumerate(self.FRAMES):
                moment = datetime(2026, 2, 28, 9, 50) + timedelta(seconds=1201 * view)
                write_frames(scan, [frame], f"s_{moment:{stamp}}.tif")
            self.check(scan, "--flat 1100 --dark 100")

    def test_two_runs_are_no_decimals(self):
        write_frames("scan", COUNTS[:10], "s_1_{}.tif"), write_frames("scan", COUNTS[:10], "s_2_{}.tif")
        self.assert_refused("info scan", "more than one series")

    def test_data_exchange_as_sinograms_with_shorter_flats(self):
        with h5py.File("scan.h5", "w") as file:
            file.create_dataset("exchange/data", data=self.FRAMES.swapaxes(0, 1)).attrs["axes"] = "y:theta:x"
            file["exchange/data_white"], file["exchange/data_dark"] = (self.FLATS - 100) // 4 + 100, self.DARKS
            file["process/acquisition/flat_fields/different_flat_exposure"] = [b"Different"]
            file["process/acquisition/flat_fields/flat_exposure_time"] = [0.05]
            file["measurement/instrument/detector/exposure_time"] = [0.2]
        self.check("scan.h5")
        with h5py.File("scan.h5", "a") as file:
            del file["measurement"]
        self.volume(f"scan.h5 {self.JOB}")
        self.assertIn("not scaled", " ".join(self.last["warnings"]))


class Tables(CommandTest):
    def setUp(self):
        super().setUp()
        self.job = f"{write_mha('scan.mha', COUNTS, 0.5)} --flat 1000 --center 31.5"

    def test_one_table_gives_angles_and_shifts_in_its_units(self):
        shifts = self.random.integers(-2, 3, 90)
        np.savetxt("shifts.txt", shifts)
        rows = [f"p_{view}.tif;{np.radians(ANGLES[view])};{500 * shifts[view]}" for view in range(90)]
        Path("table.csv").write_text("\n".join(["file;angle [rad];dx [µm]", *rows]), "cp1252")
        right = self.volume(f"{self.job} --angles 0:2 --column-shifts shifts.txt")
        self.assertLess(
            difference(self.volume(f"{self.job} --angles table.csv --column-shifts table.csv"), right), 1e-5
        )
        cone = "--source-axis 100 --source-detector 200"
        self.assert_refused(f"reconstruct {self.job} {cone} --column-shifts table.csv --output a.mha", "µm", "pixels")
        self.assert_refused(f"reconstruct {self.job} --row-shifts table.csv --output a.mha", "row shifts")

    def test_titles_and_units_of_angles(self):
        right = self.volume(f"{self.job} --angles 0:2")
        tables = {
            "view,angle_urad": np.radians(ANGLES) * 1e6,
            "view,angle_rev": ANGLES / 360,
            "view,angle_arcmin": ANGLES * 60,
            "view,angle (arcsec)": ANGLES * 3600,
            ",0": ANGLES.astype(int),
            "tilt angle,rotation angle": ANGLES,
            "nominal angle,angle": ANGLES,
        }
        for title, values in tables.items():
            Path("a.csv").write_text("\n".join([title, *(f"{view},{value}" for view, value in enumerate(values))]))
            self.assertLess(difference(self.volume(f"{self.job} --angles a.csv"), right), 1e-5, title)
        Path("a.csv").write_text("tilt angle,rotation\n" + "".join(f"0.0,{angle}\n" for angle in ANGLES))
        self.assert_refused(f"reconstruct {self.job} --angles a.csv --output a.mha", "more than one")

    def test_a_range_of_lines(self):
        np.savetxt("angles.txt", [0] * 10 + [*ANGLES] + [180] * 5)
        right = self.volume(f"{self.job} --angles 0:2")
        np.testing.assert_array_equal(self.volume(f"{self.job} --angles angles.txt --angle-lines 11:100"), right)
        self.assert_refused(f"reconstruct {self.job} --angles angles.txt --output a.mha", "105", "--angle-lines")

    def test_start_and_end_are_no_start_and_step(self):
        for typed, meant in (("0:180", "0:2,"), ("-45:45", "-45:1,"), ("0:360", "0:4,")):
            self.assert_refused(f"reconstruct {self.job} --angles={typed} --output a.mha", "START:STEP", meant)
        self.assert_refused(f"reconstruct {self.job} --angles 0:3.14 --angle-unit rad --output a.mha", "START:STEP")
        self.report(f"reconstruct {self.job} --angles 0:111.246 --output a.mha")
