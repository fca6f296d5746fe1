"""Limits, ranks, checkpoints and failing disks."""

import json
import os
import resource
import shutil
import signal
import subprocess
import time
import unittest
from pathlib import Path

import numpy as np
from runs import running
from scans import PROGRAM, CommandTest, difference, integrals, read_mha, write_mha

SAMPLES = Path(__file__).parent / "samples"
COUNTS = 1000 * np.exp(-integrals(np.arange(48) * 7.5, rows=40, source=100, center=33))
JOB = "scan.mha --flat 1000 --source-axis 100 --source-detector 100 --center 33 --tilt 1 --device cpu"
ALGORITHMS = ("sirt", "sart", "cgls --damping 1", "mlem", "osem", "tv", "mbir", "chebyshev")
needs_mpi = unittest.skipUnless(os.environ["TOMODESK_MPI"] == "ON", "tomodesk was built without MPI")


def small_files(most):
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (most, most))}


class LargeTest(CommandTest):
    def setUp(self):
        super().setUp()
        write_mha("scan.mha", COUNTS)

    def assert_same(self, line, more="", launcher=""):
        right = self.volume(line)
        self.assertLess(difference(self.volume(f"{line} {more}", launcher), right), 1e-4, line)

    def kill_after_a_checkpoint(self, line):
        with running(f"{line} --precision exact --output result.mha --overwrite") as process:
            pass
        self.assertEqual(process.returncode, -9)


class Limits(LargeTest):
    def test_every_correction_and_mask_goes_through_scratch_files(self):
        corrections = "--rings auto --zingers auto --phase paganin --energy 20 --propagation 1e5 --cupping 0.1"
        self.assert_same(f"{JOB} {corrections}", "--memory-limit 1M")
        write_mha("free.mha", self.random.uniform(size=(40, 64, 64)) < 0.9)
        write_mha("seen.mha", self.random.uniform(size=(1, 40, 64)) < 0.9)
        masks = "--start fbp --volume-mask free.mha --projection-mask seen.mha"
        self.assert_same(f"{JOB} {corrections} {masks} --algorithm sart --iterations 1", "--memory-limit 1M")
        self.assertEqual(sorted(os.listdir()), ["free.mha", "result.mha", "scan.mha", "seen.mha"])

    def test_a_dry_run_gives_the_plan_and_writes_nothing(self):
        plan = self.report(f"reconstruct {JOB} --algorithm sirt --memory-limit 1M --output a.mha --dry-run")
        self.assertLessEqual(plan["memory_bytes"], 2**20)
        self.assertGreater(plan["scratch_bytes"], 2 * 4 * 64 * 64 * 40)
        self.assertIn("scratch files", plan["plan"][0])
        self.assertEqual(os.listdir(), ["scan.mha"])

    def test_planned_slabs_fit_the_limit(self):
        plan = self.report(f"reconstruct {JOB} --size 256x256x128 --memory-limit 8M --output a.mha --dry-run")
        planes = int(plan["plan"][0].split(" of up to ")[1].split()[0])
        self.assertLess(2 * 4 * 256 * 256 * planes, 8 * 2**20)

    def test_too_little_is_refused_with_the_amount(self):
        line = f"reconstruct {JOB} --output a.mha"
        self.assert_refused(f"{line} --size 1024x1024x4 --memory-limit 4M", "--memory-limit", "needs 24M")
        self.report(f"{line} --size 1024x1024x4 --memory-limit 24M --dry-run")
        planes = shutil.disk_usage(".").free // (2 * 4 * 4096**2) + 1
        large = f"--size 4096x4096x{planes} --voxel-size 0.01 --algorithm tv --memory-limit 2G"
        self.assert_refused(f"{line} {large}", "--scratch", "of scratch files", "free")
        self.assertEqual(os.listdir(), ["scan.mha"])

    def test_the_default_limit_keeps_within_ulimit(self):
        line = f"reconstruct {JOB} --size 1024x1024x256 --voxel-size 0.05 --algorithm sirt --output a.mha --dry-run"
        for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA):
            plan = self.report(line, preexec_fn=lambda kind=kind: resource.setrlimit(kind, (2**31, 2**31)))
            self.assertLess(plan["memory_bytes"], 0.8 * 2**31)
            self.assertGreater(plan["scratch_bytes"], 0)

    def test_a_write_that_fails_loses_nothing(self):
        Path("a.mha").write_text("yesterday")
        line = f"reconstruct {JOB} --output a.mha --overwrite"
        self.assert_refused(line, "a.mha", **small_files(100_000))
        thin = f"{line} --size 64x64x4 --algorithm cgls --iterations 3"
        self.assert_refused(f"{thin} --memory-limit 1M", "scratch file", **small_files(100_000))
        self.assertEqual((sorted(os.listdir()), Path("a.mha").read_text()), (["a.mha", "scan.mha"], "yesterday"))
        done = self.call(f"{thin} --checkpoint-interval 0", **small_files(100_000))
        self.assertEqual(done.returncode, 0)
        self.assertIn("checkpoint could not be written", done.stderr)
        self.assertEqual((sorted(os.listdir()), read_mha("a.mha").shape), (["a.mha", "scan.mha"], (4, 64, 64)))


class Checkpoints(LargeTest):
    def test_every_solver_goes_on_to_the_same_result(self):
        for algorithm in ALGORITHMS:
            line = f"{JOB} --bin 2 --algorithm {algorithm}"
            self.kill_after_a_checkpoint(f"{line} --iterations 100000")
            done = max(int(path.name.split("-")[1]) for path in Path("result.mha.checkpoint").glob("iteration-*"))
            resumed, report = self.volume(f"{line} --iterations {done + 3} --resume"), self.last
            self.assertGreater(report["resumed"], 0)
            self.assertLess(difference(resumed, self.volume(f"{line} --iterations {done + 3}")), 1e-5, algorithm)
            np.testing.assert_allclose(report["residuals"], self.last["residuals"], 1e-5)
            self.assertEqual(sorted(os.listdir()), ["result.mha", "scan.mha"])

    def test_fbp_goes_on_from_its_last_slab(self):
        line = f"{JOB} --size 128x128x1500 --voxel-size 0.02"
        self.kill_after_a_checkpoint(f"{line} --memory-limit 1M")
        resumed = self.volume(f"{line} --resume")
        self.assertTrue(0 < self.last["resumed"] < 1500)
        self.assertLess(difference(resumed, self.volume(line)), 1e-5)

    def test_integers_go_on_with_their_window_and_what_it_clipped(self):
        for window in ("", "--output-window 0.01,0.04"):
            line = f"{JOB} --size 128x128x1500 --voxel-size 0.02 --output-type uint8 {window}"
            self.kill_after_a_checkpoint(f"{line} --memory-limit 1M")
            again = f"reconstruct {line} --precision exact --output result.mha --overwrite"
            resumed, whole = self.report(f"{again} --resume"), self.report(again)
            self.assertGreater(resumed["resumed"], 0)
            np.testing.assert_allclose(resumed["output_window"], whole["output_window"], 1e-4)
            self.assertAlmostEqual(resumed["clipped_share"], whole["clipped_share"], 5)

    def test_other_inputs_are_refused_and_the_checkpoint_stays(self):
        line = f"{JOB} --algorithm sirt --iterations 100000"
        self.kill_after_a_checkpoint(line)
        again = f"reconstruct {line} --precision exact --output result.mha"
        self.assert_refused(again, "--resume", "--overwrite")
        self.assert_refused(f"{again} --overwrite --memory-limit 10K", "--memory-limit")
        self.assert_refused(f"{again} --resume --min 0", "other inputs", "--min")
        self.assert_refused(f"{again} --resume --center 34", "other inputs", "--center 33")
        write_mha("scan.mha", np.concatenate([COUNTS[:20], COUNTS[20:21] * 0.9, COUNTS[21:]]))
        self.assert_refused(f"{again} --resume", "other inputs", "frames")
        Path("result.mha.checkpoint/saved-0.json").write_text("{")
        self.assert_refused(f"{again} --resume", "saved-0.json", "damaged")
        self.volume(JOB)
        self.assertEqual(sorted(os.listdir()), ["result.mha", "scan.mha"])

    def test_a_changed_folder_is_another_input(self):
        self.report(f"reconstruct {JOB} --output start")
        line = f"{JOB} --algorithm sirt --iterations 100000 --start start"
        self.kill_after_a_checkpoint(line)
        self.report(f"reconstruct {JOB} --filter hann --output start --overwrite")
        self.assert_refused(f"reconstruct {line} --precision exact --output result.mha --resume", "--start")

    def test_checkpoints_of_each_version_go_on(self):
        cgls = "--algorithm cgls --iterations 6"
        for name, options in (("1/cgls", cgls), ("1/fbp", ""), ("2/cgls", f"{cgls} --estimate off")):
            shutil.copytree(SAMPLES / f"checkpoint-{name}", "result.mha.checkpoint")
            line = f"{SAMPLES / 'scan.mha'} --values attenuation {options}"
            resumed = self.volume(f"{line} --resume")
            self.assertGreater(self.last["resumed"], 0)
            self.assertLess(difference(resumed, self.volume(f"{line} --estimate off")), 1e-4)

    def test_integers_of_version_2_go_on_in_another_release(self):
        shutil.copytree(SAMPLES / "checkpoint-2/fbp", "a.mha.checkpoint")
        index = Path("a.mha.checkpoint/draft-index")
        index.write_text(index.read_text().replace("0.1.0", "0.0.10"))
        line = f"{SAMPLES / 'scan.mha'} --values attenuation --estimate off --size 8x8x32 --voxel-size 1x1x0.125"
        integers = "--precision exact --output-type uint8 --output-window 0,0.02"
        report = self.report(f"reconstruct {line} {integers} --output a.mha --resume")
        levels = self.volume(line).ravel() * 255 / 0.02
        self.assertGreater(report["resumed"], 0)
        self.assertAlmostEqual(report["clipped_share"], np.mean(abs(levels - 127.5) > 128), 3)
        stored = np.frombuffer(Path("a.mha").read_bytes()[-levels.size :], "u1")
        np.testing.assert_allclose(stored, levels.clip(0, 255), atol=0.51)

    def test_a_run_that_went_on_from_version_1_goes_on_again(self):
        shutil.copytree(SAMPLES / "checkpoint-1/cgls", "result.mha.checkpoint")
        line = f"{SAMPLES / 'scan.mha'} --values attenuation --algorithm cgls --resume"
        self.assert_refused(f"reconstruct {line} --precision exact --estimate on --output result.mha", "--estimate")
        with running(f"{line} --iterations 9000000 --precision exact --output result.mha") as run:
            while run.poll() is None and '"version": 1' in Path("result.mha.checkpoint/saved-0.json").read_text():
                time.sleep(0.001)
        done = len(json.loads(Path("result.mha.checkpoint/saved-0.json").read_text())["residuals"])
        self.volume(f"{line} --iterations {done + 1}")
        self.assertEqual(self.last["resumed"], done)


@needs_mpi
class Ranks(LargeTest):
    def test_two_and_three_ranks_give_the_result_of_one(self):
        for ranks in (2, 3):
            for algorithm in (
                "fbp",
                *(f"{each} --iterations 2 --bin 2" for each in ("sirt --start fbp", "cgls", "tv", "mbir")),
            ):
                self.assert_same(f"{JOB} --algorithm {algorithm}", launcher=f"mpirun -n {ranks}")
                self.assertEqual(self.last["ranks"], ranks)

    def test_ranks_share_a_region_and_its_margin(self):
        region = "--size 12x10x2 --volume-center 5,2,3"
        self.assert_same(f"{JOB} {region} --algorithm tv --iterations 3", launcher="mpirun -n 3")

    def test_ranks_find_one_window_and_count_what_one_clips(self):
        for window in ("", "--output-window 0.01,0.04"):
            line = f"reconstruct {JOB} --precision exact --output-type uint16 {window} --output a.mha --overwrite"
            alone, shared = self.report(line), self.report(line, "mpirun -n 3")
            np.testing.assert_allclose(shared["output_window"], alone["output_window"], 1e-4)
            self.assertAlmostEqual(shared["clipped_share"], alone["clipped_share"], 4)

    def test_other_launchers_are_joined_or_refused_by_name(self):
        line = f"reconstruct {JOB} --output a.mha --overwrite"
        self.assertEqual(self.report(line, "mpiexec -pmi-port -n 2")["ranks"], 2)
        self.assertNotIn("ranks", self.report(line, "mpiexec -pmi-port -n 1"))
        pmix = os.environ | {"PMIX_RANK": "0"}
        self.assert_refused(line, "PMIx", env=pmix)
        self.assert_refused(line, "PMIx launcher started 2 ranks", env=pmix | {"SLURM_STEP_NUM_TASKS": "2"})
        self.assertNotIn("ranks", self.report(line, env=pmix | {"SLURM_STEP_NUM_TASKS": "1"}))

    def test_any_number_of_ranks_goes_on_from_a_checkpoint(self):
        shutil.copytree(SAMPLES / "checkpoint-1/cgls", "result.mha.checkpoint")
        line = f"{SAMPLES / 'scan.mha'} --values attenuation --algorithm cgls --iterations 6"
        resumed = self.volume(f"{line} --resume --checkpoint-interval 0", "mpirun -n 3")
        self.assertLess(difference(resumed, self.volume(f"{line} --estimate off")), 1e-4)

    def test_a_hang_up_ends_them_all(self):
        line = f"reconstruct {JOB} --algorithm sirt --iterations 100000 --checkpoint-interval 0 --output a.mha"
        rank = ["sh", "-c", 'echo $$ >rank-$PMI_RANK; exec "$@"', "sh", PROGRAM, *line.split()]
        with subprocess.Popen(["mpirun", "-n", "2", *rank], stderr=subprocess.PIPE, text=True) as run:
            try:
                while run.poll() is None and not list(Path().glob("a.mha.checkpoint/saved-*.json")):
                    time.sleep(0.02)
                os.kill(int(Path("rank-0").read_text()), signal.SIGHUP)
                run.communicate(timeout=120)
            finally:
                run.terminate()
        self.assertEqual(run.returncode, 128 + signal.SIGHUP)

    def test_one_rank_that_fails_ends_them_all(self):
        line = f"reconstruct {JOB} --algorithm sirt --output a.mha"
        pair = f"{line} : -n 1 {PROGRAM} {line}"
        for fault, cause in (("--memory-limit 100K", "rank 1: --memory-limit"), ("--bin 0", "rank 1: --bin")):
            self.assert_refused(f"{pair} {fault}", cause, launcher="mpirun -n 1")
        self.assert_refused(f"{pair} --min 0", "different", launcher="mpirun -n 1")
        self.assert_refused(f"{line} --size 8x8x2 --estimate off", "at most 2", launcher="mpirun -n 3")
        self.assertEqual(os.listdir(), ["scan.mha"])
