"""One job applied to many scans."""

import json
import os
import shutil
import signal
import subprocess
from pathlib import Path

import h5py
import numpy as np
import tifffile
from scans import PROGRAM, CommandTest, difference, integrals, read_mha

ANGLES = np.arange(90) * 2.0
LAYOUT = {"angles": "0:2", "pixel-size": 1}


def write_stack(path, flat=1000.0, angles=ANGLES, pixel=None, **scanner):
    """With a `pixel`, the file states that size."""
    Path(path).parent.mkdir(exist_ok=True, parents=True)
    frames = (flat * np.exp(-integrals(angles, **scanner))).astype("f4")
    stated = {"imagej": True, "resolution": (1 / pixel, 1 / pixel), "metadata": {"unit": "mm"}} if pixel else {}
    tifffile.imwrite(path, frames, **stated)
    return frames


def write_sample(folder, flat):
    write_stack(f"{folder}/frames.tif", flat)
    tifffile.imwrite(f"{folder}/flat.tif", np.full((16, 64), flat, "f4"))


def write_exchange(path, angles):
    with h5py.File(path, "w") as file:
        file["exchange/data"] = 1000 * np.exp(-integrals(angles))
        file["exchange/data_white"] = np.full((1, 16, 64), 1000.0)
        file["exchange/theta"] = angles


def write_job(scan, options):
    Path("job.json").write_text(json.dumps({"tomodesk-job": 1, "options": options} | ({"scan": scan} if scan else {})))


class Batch(CommandTest):
    def batch(self, line, status=0):
        done = self.call(f"batch job.json {line} --json")
        self.assertEqual(done.returncode, status, done.stderr)
        return json.loads(done.stdout)["scans"]

    def assert_contradicted(self, scan, *causes):
        (entry,) = self.batch(f"{scan} --output refused.mha", 2)
        for cause in causes:
            self.assertIn(cause, entry["error"])
        self.assertFalse(Path("refused.mha").exists())

    def test_it_goes_on_past_bad_scans_and_sums_up(self):
        write_stack("a.tif"), write_stack("c {folder}'s.tif", balls=[((0, 5, 0), 9, 0.04)])
        Path("b.tif").write_text("no image")
        os.symlink("loop.tif", "loop.tif")
        write_job("a.tif", LAYOUT | {"flat": 1000, "filter": "hann"})
        words = [PROGRAM, "batch", "job.json", "a.tif", "b.tif", "--output", "{name}.mha", "loop.tif"]
        words += ["c {folder}'s.tif", "--picture={name}.png", "--precision=exact"]
        done = subprocess.run(words, capture_output=True, text=True)
        self.assertEqual(done.returncode, 2)
        lines = done.stdout.splitlines()
        self.assertEqual([line.split()[0] for line in lines[:4]], ["done", "failed", "failed", "done"])
        self.assertEqual(lines[4:], ["2 of 4 scans are done."])
        self.assertTrue(Path("c {folder}'s.png").exists())
        os.rename("c {folder}'s.tif", "c.tif")
        np.testing.assert_array_equal(read_mha("a.mha"), self.volume("job.json"))
        alone = self.volume("c.tif --angles 0:2 --pixel-size 1 --flat 1000 --filter hann")
        np.testing.assert_array_equal(read_mha("c {folder}'s.mha"), alone)

        old, new = self.batch("a.tif c.tif --output {name}.mha", 2)
        self.assertIn("--overwrite", old["error"])
        self.assertEqual((new["scan"], new["output"]), (os.path.abspath("c.tif"), os.path.abspath("c.mha")))
        self.assertIn("--flat 1000", new["warnings"][0])
        report = self.report("batch job.json a.tif c.tif --output {name}.nrrd --dry-run")
        self.assertGreater(report["scans"][1]["disk_bytes"], 0)
        self.assertRegex(report["device"], "^(cpu|cuda)")
        self.assertEqual(list(Path().glob("*.nrrd")), [])

    def test_outputs_never_meet_each_other_or_an_input(self):
        for name in "one/a.tif", "two/a.tif", "two/A.tif", "two/two.tif":
            write_stack(name)
        os.symlink("one", "link")
        write_job(None, LAYOUT | {"flat": 1000})
        before = sorted(Path().rglob("*"))
        for line, *causes in [
            ("one/a.tif two/a.tif --output {name}.mha", "one/a.tif", "two/a.tif", "a.mha"),
            ("one/a.tif two/a.tif --output {folder}.mha --picture p.png", "--picture", "p.png"),
            ("one/a.tif one/a.tif --output {folder}.mha", "both"),
            ("two/a.tif two/A.tif --output {name}.mha", "both"),
            ("one/a.tif link/a.tif --output {folder}/v.mha", "both"),
            ("one/a.tif two/two.tif --output two/{name}.tif", "would replace"),
            ("one/a.tif two/a.tif --output {folder}", "would replace"),
            ("one/a.tif --output {stem}.mha", "{stem}", "{name}"),
            ("one/a.tif --output {name.mha", "braces"),
            ("job.json --output {name}.mha", "no scan"),
            ("--output {name}.mha", "SCAN is missing"),
        ]:
            self.assert_refused(f"batch job.json {line} --overwrite", *causes)
        self.assert_refused("batch one/a.tif two/a.tif --output {folder}.mha", "saved job", "one/a.tif")
        self.assert_refused("batch job.json one/a.tif --output a.mha", "2 ranks", env=os.environ | {"PMI_SIZE": "2"})
        self.assertEqual(sorted(Path().rglob("*")), before)
        self.batch("one/a.tif two/a.tif --output {folder}-{name}.mha")
        self.assertEqual(sorted(map(str, Path().glob("*.mha"))), ["one-a.mha", "two-a.mha"])

    def test_mistakes_are_named(self):
        write_stack("a.tif")
        write_job(None, LAYOUT | {"flat": 1000})
        self.assert_refused("batch job.json a.tif --output a.mha --summary {folder}.csv", "--summary", "{folder}")
        self.assert_refused("batch job.json a.tif --output a.tif/{name}.mha", "a.tif is a file")
        self.assert_refused("batch job.json *.tif --output a.mha", "*.tif", "quotes")
        self.assert_refused("batch job.json a.tif --output a.mha --threshold 500 --summary all.csv", "is kept in a.mha")
        self.assertTrue(Path("a.mha").exists())

    def test_folders_are_made_for_what_is_written(self):
        write_stack("a.tif")
        Path("b.tif").write_text("no image")
        write_job(None, LAYOUT | {"flat": 1000})
        line = "a.tif b.tif --output out/{name}/volume.zarr --picture pictures/{name}.png"
        self.assertNotIn("error", self.batch(f"{line} --dry-run", 2)[0])
        self.assertEqual(sorted(os.listdir()), ["a.tif", "b.tif", "job.json"])
        self.batch(line, 2)
        self.assertEqual((os.listdir("out"), os.listdir("pictures")), (["a"], ["a.png"]))

    def test_scans_share_a_window_that_clips_none(self):
        write_stack("a.tif"), write_stack("b.tif", balls=[((0, 5, 0), 3, 0.4)])
        Path("bad.tif").write_text("no image")
        write_job(None, LAYOUT | {"flat": 1000, "precision": "exact"})
        self.batch("a.tif b.tif --output floats/{name}.mha")
        right = [read_mha(f"floats/{name}.mha") for name in "ab"]
        line = "a.tif bad.tif b.tif --output out/{name}.tif --share-window"
        self.assert_refused(f"batch job.json {line}", "--output-type")
        first, _, last = self.batch(f"{line} --output-type uint16 --picture out/{{name}}.png", 2)
        low, high = float(np.min(right)), float(np.max(right))
        for entry, values in zip((first, last), right, strict=True):
            self.assertEqual((entry["output_window"], entry["clipped_share"]), ([low, high], 0))
            stored = tifffile.imread(entry["output"])
            np.testing.assert_allclose(stored, (values - low) / (high - low) * 65535, atol=0.52)
        self.assertEqual(sorted(os.listdir("out")), ["a.png", "a.tif", "b.png", "b.tif"])
        self.assertEqual(sorted(os.listdir()), ["a.tif", "b.tif", "bad.tif", "floats", "job.json", "out"])

    def test_each_scan_takes_its_own_flat(self):
        write_sample("a", 1000), write_sample("b", 3000), write_stack("c/frames.tif"), write_stack("a/more.tif")
        write_job("a/frames.tif", LAYOUT | {"flat": "a/flat.tif"})
        self.batch("a/frames.tif b/frames.tif --output {folder}.mha")
        self.assertLess(difference(read_mha("b.mha"), read_mha("a.mha")), 1e-3)
        self.assert_contradicted("c/frames.tif", "--flat", "c/flat.tif")
        self.assertNotIn("--flat", str(self.batch("c/frames.tif --flat a/flat.tif --output c.mha")))
        self.assertIn("a/flat.tif", self.batch("a/more.tif --output more.mha")[0]["warnings"][0])
        write_exchange("a/own.h5", ANGLES)
        self.assert_contradicted("a/own.h5", "--flat", "its own")

    def test_a_centre_is_checked_against_each_scan(self):
        write_stack("a.tif", center=33), write_stack("same.tif", center=33), write_stack("moved.tif", center=29)
        write_stack("empty.tif", balls=[])
        write_job("a.tif", LAYOUT | {"flat": 1000, "center": 33})
        same, empty = self.batch("same.tif empty.tif --output {name}.mha")
        self.assertNotIn("--center", str(same["warnings"]))
        self.assertIn("--center 33", str(empty["warnings"]))
        self.assert_contradicted("moved.tif", "--center", "33", "data give 2", "--center auto")
        self.assertAlmostEqual(self.batch("moved.tif --center auto --output auto.mha")[0]["center"], 29, delta=0.3)
        self.batch("moved.tif --center 33 --output forced.mha")
        write_job("a.tif", LAYOUT | {"flat": 1000, "center": "auto"})
        self.assertAlmostEqual(self.batch("moved.tif --output own.mha")[0]["center"], 29, delta=0.3)

    def test_a_scan_that_was_taken_otherwise_is_refused(self):
        write_stack("a.tif", pixel=2), write_stack("alike.tif", pixel=2), write_stack("right.tif", pixel=1)
        (
            write_stack("other.tif", pixel=4),
            write_stack("wide.tif", columns=80),
            write_stack("few.tif", angles=ANGLES[::2]),
        )
        write_job("a.tif", LAYOUT | {"flat": 1000})
        self.batch("alike.tif right.tif --output {name}.mha")
        self.assert_contradicted("other.tif", "--pixel-size", "states 4")
        self.assert_contradicted("wide.tif", "--pixel-size", "80x16, not 64x16")
        self.assert_contradicted("few.tif", "--angles", "45 views, not 90")
        self.batch("other.tif --pixel-size default --output other.mha")

        np.savetxt("shifts.txt", np.ones(90))
        write_job("a.tif", LAYOUT | {"flat": 1000, "column-shifts": "shifts.txt"})
        self.assert_contradicted("alike.tif", "--column-shifts")
        write_exchange("turn.h5", 2 * ANGLES)
        write_job("a.tif", {"beam": "parallel"})
        shutil.copy(Path(__file__).parent.parent / "fuzz/seeds/settings/nikon", "cone.xtekct")
        self.assert_contradicted("cone.xtekct", "--beam", "states cone")
        write_job("archived.h5", LAYOUT)
        self.assert_contradicted("turn.h5", "--angles", "0 to 356")
        self.assertIn("archived.h5", self.call("batch job.json turn.h5 --output t.mha").stderr)

    def test_an_interrupt_ends_it_with_what_was_done(self):
        Path("bad.tif").write_text("no image")
        write_stack("a.tif"), shutil.copy("a.tif", "b.tif")
        write_job(None, LAYOUT | {"flat": 1000, "algorithm": "sirt", "iterations": 100000})
        words = [PROGRAM, "batch", "job.json", "bad.tif", "a.tif", "b.tif", "--output={name}.mha"]
        with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
            next(line for line in process.stderr if line.startswith("Scan 2 of 3"))
            process.send_signal(signal.SIGTERM)
            summary, rest = process.communicate()
        self.assertEqual(process.returncode, 143)
        self.assertIn("bad.tif", summary)
        self.assertNotIn("Scan 3", rest)
        self.assertEqual(list(Path().glob("*.mha")), [])
