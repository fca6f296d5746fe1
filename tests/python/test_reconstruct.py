import os
import pickle
import signal
import subprocess
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

import numpy as np
import tomodesk
from scans import integrals, read_mha, write_mha
from support import ANGLES, CONE, STACK, ModuleTest, cone, needed

COUNTS = 100 + 5000 * np.exp(-STACK)
ENDLESS = {"values": "attenuation", "algorithm": "sirt", "iterations": 10**7}


def write_exchange(counts=COUNTS, **compression):
    with needed("h5py").File("scan.h5", "w") as file:
        file.create_dataset("exchange/data", data=counts.astype(np.float32), **compression)
        file["exchange/data_white"] = np.full((2, *counts.shape[1:]), 5100, np.float32)
        file["exchange/data_dark"] = np.full((2, *counts.shape[1:]), 100, np.float32)
        file["exchange/theta"] = ANGLES
    return "scan.h5"


class Files(ModuleTest):
    def test_a_scan_gives_the_phantom(self):
        volume = tomodesk.reconstruct(tomodesk.load(write_exchange()), **CONE)
        self.assertEqual(volume.grid, tomodesk.Grid((64, 64, 16)))
        self.assertIs(np.asarray(volume), volume.values)
        self.assertTrue(np.shares_memory(np.from_dlpack(volume), volume.values))
        self.assert_shows_balls(volume)

    def test_a_scan_that_h5py_has_open(self):
        with needed("h5py").File(write_exchange(chunks=(1, 16, 64))):
            self.assert_shows_balls(tomodesk.reconstruct(tomodesk.load("scan.h5"), **CONE))

    def test_compressed_scans(self):
        plugins = needed("hdf5plugin")
        plugins.register(force=True)
        for name in ["Bitshuffle", "Blosc", "Blosc2", "BZip2", "LZ4", "Zstd"]:
            with self.subTest(name):
                scan = tomodesk.load(write_exchange(**getattr(plugins, name)()), **CONE)
                self.assert_close(scan.line_integrals(), STACK, 1e-6)

    def test_chunks_across_the_frames_are_read_unpacked(self):
        name = write_exchange(chunks=(90, 1, 64), compression="gzip")
        scan, stages = tomodesk.load(name, **CONE, memory_limit="1M"), {}
        self.assert_close(scan.line_integrals(progress=stages.__setitem__), STACK, 1e-6)
        self.assertEqual([stage for stage in stages if stage in ("unpack", "read")], ["unpack", "read"])

    def test_options_mean_what_the_commands_do(self):
        line = f"{write_exchange()} --pixel-size 2 --source-axis 200 --source-detector 400 --filter hann --bin 2"
        right = self.volume(line + " --size 20x24x4 --volume-center 1,2,0 --zingers auto --skip-views 3,7")
        options = {"filter": "hann", "bin": 2, "size": (20, 24, 4), "volume_center": np.array([1, 2, 0])}
        options |= {"zingers": True, "skip_views": [3, 7], "precision": "exact"}
        self.assert_close(tomodesk.reconstruct(Path("scan.h5"), **CONE, **options), right, 1e-6)

    def test_a_saved_job_can_be_changed(self):
        line = f"{write_exchange()} --pixel-size 2 --source-axis 200 --source-detector 400 --filter hann --bin 2"
        right = self.volume(line + " --save-job job.json")
        scan = tomodesk.load("job.json")
        os.chdir("/")
        self.assert_close(tomodesk.reconstruct(scan), right, 1e-6)
        self.assertEqual(tomodesk.load(scan, bin=None).grid.size, (64, 64, 16))
        with self.assertWarnsRegex(tomodesk.TomodeskWarning, "`filter` hann is left out"):
            self.assertEqual(len(tomodesk.reconstruct(scan, algorithm="cgls", iterations=2).residuals), 2)

    def test_a_file_that_changes_after_the_search_is_noticed(self):
        stages = []

        def rewrite(stage, fraction):
            if stage == "check" and stage not in stages:
                os.utime("scan.h5", (0, 0))
            stages.append(stage)

        with self.assertRaisesRegex(ValueError, "scan.h5 was changed"):
            tomodesk.reconstruct(write_exchange(compression="gzip"), progress=rewrite, **CONE)

    def test_later_options_rule_out_a_scans(self):
        scan = tomodesk.load(write_exchange(), **CONE, filter="hann")
        sirt = {"algorithm": "sirt", "iterations": 2}
        with self.assertWarnsRegex(tomodesk.TomodeskWarning, "`filter` hann is left out"):
            volume = tomodesk.reconstruct(scan, **sirt)
        self.assert_close(volume, tomodesk.reconstruct("scan.h5", **CONE, **sirt), 1e-6)
        with self.assertRaisesRegex(ValueError, "`filter`: it applies to"):
            tomodesk.reconstruct(scan, **sirt, filter="hann")
        scan = tomodesk.load("scan.h5", **CONE, algorithm="sirt", start=np.ones((16, 64, 64)))
        with self.assertWarnsRegex(tomodesk.TomodeskWarning, "`start` is left out"):
            self.assert_shows_balls(tomodesk.reconstruct(scan, algorithm="fbp"))

    def test_a_geometry_replaces_the_files(self):
        write_mha("scan.mha", STACK, spacing=7.0)
        geometry = tomodesk.Geometry(detector=(64, 16), angles=ANGLES, **CONE)
        self.assert_shows_balls(tomodesk.reconstruct("scan.mha", geometry, values="attenuation"))

    def test_a_scan_gives_the_parts_of_its_problem(self):
        scan = tomodesk.load(write_exchange(), **CONE, crop_rows=(2, 13), view_step=2)
        scan = pickle.loads(pickle.dumps(scan))
        self.assertEqual((scan.shape, scan.geometry.shape), ((90, 16, 64), (45, 12, 64)))
        self.assert_close(scan.line_integrals(), STACK[::2, 2:14], 1e-6)
        again = tomodesk.reconstruct(scan.line_integrals(), scan.geometry, scan.grid, values="attenuation")
        self.assert_close(again, tomodesk.reconstruct(scan), 1e-3)

    def test_a_scan_that_fbp_refuses_has_a_geometry(self):
        with warnings.catch_warnings(action="ignore"):
            geometry = tomodesk.load(write_exchange(), **CONE, helical_pitch=9, axis_tilt=88).geometry
        self.assert_close(np.diff(geometry.vectors[:, 2]), np.full(89, 0.1), 1e-9)

    def test_a_volume_is_saved_with_its_grid(self):
        grid = tomodesk.Grid((4, 3, 2), voxel_size=(0.5, 0.25, 2), volume_center=(1, 0, 0))
        volume = tomodesk.Volume(self.random.random(grid.shape), grid)
        volume.save("volume.mha")
        self.assert_close(read_mha("volume.mha"), volume.values, 1e-7)
        self.assertRegex(Path("volume.mha").read_bytes(), rb"Offset = 0.25 -0.25 -1\n")
        with self.assertRaisesRegex(ValueError, "volume.mha.*overwrite=True"):
            volume.save("volume.mha")
        tomodesk.Volume(2 * volume.values, grid).save("volume.mha", overwrite=True)
        self.assert_close(read_mha("volume.mha"), 2 * volume.values, 1e-7)


class Arrays(ModuleTest):
    def test_counts_with_flats_and_darks(self):
        gain = self.random.uniform(0.5, 1.5, (16, 64))
        frames = (100 + 30000 * gain * np.exp(-STACK)).round().astype(">u2")
        flats = np.stack([100 + 29000 * gain, 100 + 31000 * gain])
        with mock.patch.dict(os.environ, TMPDIR="absent"):
            volume = tomodesk.reconstruct(frames, angles=ANGLES, flat=flats, dark=np.full((16, 64), 100), **CONE)
        self.assert_shows_balls(volume)

    def test_angles_in_any_order_and_vectors(self):
        order = self.random.permutation(90)
        geometry = tomodesk.Geometry(detector="64x16", angles=np.radians(ANGLES[order]), angle_unit="rad", **CONE)
        self.assert_shows_balls(tomodesk.reconstruct(STACK[order], geometry, values="attenuation"))
        volume = tomodesk.reconstruct(STACK[order], vectors=geometry.vectors, values="attenuation")
        self.assert_shows_balls(volume)

    def test_an_option_beside_a_geometry_applies_once(self):
        turned = {"angles": -np.radians(ANGLES), "angle_unit": "rad", "reverse_angles": True}
        geometry = tomodesk.Geometry(detector="64x16", **turned, **CONE)
        for name, value in turned.items():
            with self.subTest(name):
                self.assert_shows_balls(tomodesk.reconstruct(STACK, geometry, values="attenuation", **{name: value}))
        back = tomodesk.load(STACK, geometry, reverse_angles=False).geometry
        self.assert_close(back.vectors, cone(reverse_angles=True).vectors, 1e-12)
        of_scan = tomodesk.load(STACK, **turned, **CONE).geometry
        self.assert_close(tomodesk.load(STACK, of_scan, **turned).geometry.vectors, cone().vectors, 1e-12)
        with self.assertRaisesRegex(ValueError, "`reverse_angles`: it can't be used with `vectors`"):
            tomodesk.reconstruct(STACK[::2], tomodesk.load(STACK, geometry, view_step=2).geometry, reverse_angles=True)

    def test_a_sinogram(self):
        sinogram = integrals(ANGLES / 2, rows=1)[:, 0]
        volume = tomodesk.reconstruct(
            np.exp(-sinogram), angles="0:2", pixel_size=1, flat=np.ones((3, 64)), dark=[0] * 64
        )
        self.assertEqual(volume.shape, (1, 64, 64))
        self.assertAlmostEqual(volume.values[0, 25:30, 30:35].mean(), 0.03, delta=3e-4)

    def test_a_start_and_a_mask(self):
        frames = STACK.astype(np.float32)
        start, mask = np.full((16, 64, 64), 0.5), np.ones((16, 64, 64), bool)
        mask[:, :3] = False
        options = {"values": "attenuation", "algorithm": "sirt", "iterations": 3, "estimate": False}
        volume = tomodesk.reconstruct(frames, cone(), start=start, volume_mask=mask, **options)
        np.testing.assert_array_equal(volume.values == 0.5, ~mask)
        np.testing.assert_array_equal(frames, STACK.astype(np.float32))
        misfit = tomodesk.Operator(cone())(volume) - frames
        self.assertAlmostEqual(volume.residuals[-1] / np.linalg.norm(misfit), 1, delta=1e-3)

    def test_the_centre_is_found(self):
        scan = tomodesk.load(integrals(ANGLES, source=200.0, center=34.25), cone(), values="attenuation")
        with warnings.catch_warnings(action="ignore"):
            self.assertAlmostEqual(tomodesk.calibrate(scan).center, 34.25, delta=0.1)
        self.assert_shows_balls(tomodesk.reconstruct(scan, center="auto"))
        self.assert_close(tomodesk.load(scan, center="auto").geometry.vectors, cone(center=34.25).vectors, 1e-3)


class Mistakes(ModuleTest):
    def refused(self, kind, message, frames=COUNTS, **options):
        with self.subTest(message), self.assertRaisesRegex(kind, message):
            tomodesk.reconstruct(frames, **{"angles": ANGLES, "flat": 5100} | CONE | options)

    def test_options(self):
        self.refused(TypeError, "no option 'centre'. Did you mean 'center'", centre=30)
        self.refused(TypeError, "`center` is no switch", center=True)
        self.refused(TypeError, "`center`: expected text", center={})
        self.refused(TypeError, "not a mask", skip_views=ANGLES > 9)
        self.refused(ValueError, "`center`: expected a number in pixels or auto, not .1,2", center=[1, 2])
        self.refused(ValueError, "`filter`: .* Did you mean 'hann'", filter="han")
        self.refused(ValueError, "`iterations`: it applies to `algorithm`", iterations=5)
        self.refused(ValueError, "`output_type`: a scan doesn't take", output_type="uint8")
        self.refused(ValueError, "`device`: .*no usable GPU", device="cuda:99")

    def test_arrays(self):
        self.refused(ValueError, "`angles`: the array holds 2 angles, but there are 90 views", angles=(0, 4))
        self.refused(ValueError, "`angles`: the array holds nan at index 0", angles=ANGLES * np.nan)
        self.refused(ValueError, "`flat`: .*the array.* 9", flat=np.ones((16, 9)))
        self.refused(ValueError, r"\(views, 12\), not \(90, 6\)", vectors=np.ones((90, 6)))
        self.refused(ValueError, r"not the shape \(5,\)", np.ones(5))
        self.refused(ValueError, r"\(0, 4, 4\) is empty", np.ones((0, 4, 4)))
        self.refused(TypeError, "complex", COUNTS * 1j)
        self.refused(ValueError, "NaN", np.where(STACK > 1, np.nan, STACK), values="attenuation", flat=None)
        self.refused(ValueError, "the geometry has 90, but the scan has 16", COUNTS.swapaxes(0, 1), geometry=cone())
        self.refused(MemoryError, "GiB", size=(10**5, 10**5, 10**4))

    def test_only_load_makes_a_scan(self):
        with self.assertRaisesRegex(TypeError, "tomodesk.load"):
            tomodesk.Scan("scan.h5")

    def test_files(self):
        self.refused(FileNotFoundError, "absent.h5", "absent.h5")
        name = os.fsdecode(b"caf\xe9.tif")
        Path(name).write_text("no image")
        with self.assertRaisesRegex(ValueError, "caf.*tif"):
            tomodesk.load(name)

    def test_a_guess_is_a_warning_at_the_callers_line(self):
        with self.assertWarnsRegex(tomodesk.TomodeskWarning, "`pixel_size` sets it") as caught:
            tomodesk.reconstruct(integrals(ANGLES), angles=ANGLES, values="attenuation")
        self.assertEqual(caught.filename, __file__)

    def test_a_volume_is_no_scan_but_may_be_a_mask(self):
        tomodesk.Volume(np.ones(STACK.shape), tomodesk.Grid(STACK.shape[::-1])).save("ones.mha")
        with self.assertRaisesRegex(ValueError, "not a scan"):
            tomodesk.load("ones.mha")
        options = dict(values="attenuation", algorithm="sirt", iterations=2)
        masked = tomodesk.reconstruct(STACK, cone(), projection_mask="ones.mha", **options)
        self.assert_close(masked.values, tomodesk.reconstruct(STACK, cone(), **options).values, 1e-3)

    def test_line_integrals_are_not_taken_for_counts(self):
        volume = tomodesk.reconstruct(STACK, cone())
        self.assert_shows_balls(volume)
        self.assertEqual(volume.found["values"], "attenuation")
        with self.assertWarnsRegex(tomodesk.TomodeskWarning, "`values` attenuation"):
            warnings.simplefilter("always")
            tomodesk.reconstruct(STACK, cone(), estimate=False)

    def test_the_facts_alone_give_the_volume_and_its_grid(self):
        offset = np.rot90(integrals(ANGLES, rows=48, source=100, center=14.2), 1, (1, 2))
        with self.assertWarnsRegex(tomodesk.TomodeskWarning, "`rotate_images`"):
            scan = tomodesk.load(offset, **CONE)
            volume = tomodesk.reconstruct(scan)
        self.assertAlmostEqual(float(volume.found["center"]), 14.2, delta=0.2)
        self.assertEqual(volume.shape, scan.grid.shape)
        self.assertGreater(volume.shape[2], 90)
        np.testing.assert_array_equal(tomodesk.reconstruct(scan, **volume.found).values, volume.values)

    def test_help_lists_the_table(self):
        self.assertRegex(tomodesk.reconstruct.__doc__, r"source_axis \(mm\)\n")
        self.assertIn("Default: ram-lak", " ".join(tomodesk.reconstruct.__doc__.split()))
        self.assertNotIn("iterations", tomodesk.Operator.__doc__)


class Control(ModuleTest):
    def test_progress_is_heard_on_the_callers_thread(self):
        heard = []
        options = ENDLESS | {"iterations": 2}
        tomodesk.reconstruct(STACK, cone(), progress=lambda *at: heard.append((threading.get_ident(), *at)), **options)
        self.assertEqual({thread for thread, _, _ in heard}, {threading.get_ident()})
        self.assertEqual((heard[0][1], *heard[-1][1:]), ("open", "iterate", 1))

    def test_an_exception_in_progress_stops_the_run(self):
        def give_up(stage, fraction):
            if stage == "iterate":
                raise LookupError("enough")

        with self.assertRaisesRegex(LookupError, "enough"):
            tomodesk.reconstruct(STACK, cone(), progress=give_up, **ENDLESS)

    def test_ctrl_c_stops_the_run(self):
        self.addCleanup(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.default_int_handler))
        stages = {}

        def interrupt():
            while "iterate" not in stages:
                threading.Event().wait(0.01)
            os.kill(os.getpid(), signal.SIGINT)

        threading.Thread(target=interrupt, daemon=True).start()
        with self.assertRaises(KeyboardInterrupt):
            tomodesk.reconstruct(STACK, cone(), progress=stages.__setitem__, **ENDLESS)

    def test_python_exits_cleanly_while_a_daemon_thread_works(self):
        program = f"""if True:
            import threading, time, numpy, tomodesk
            class SlowToExit:
                def __del__(self, sleep=time.sleep): sleep(0.3)
            slow, began = SlowToExit(), threading.Event()
            options = {ENDLESS} | {{"pixel_size": 1, "angles": "0:20", "progress": lambda *_: began.set()}}
            threading.Thread(target=tomodesk.reconstruct, args=[numpy.eye(9)], kwargs=options, daemon=True).start()
            began.wait()"""
        done = subprocess.run([sys.executable, "-Wignore", "-c", program], capture_output=True, timeout=300)
        self.assertEqual((done.returncode, done.stderr), (0, b""))

    def test_threads_share_a_scan(self):
        scan = tomodesk.load(write_exchange(), **CONE)
        with ThreadPoolExecutor(3) as pool:
            for volume in pool.map(tomodesk.reconstruct, [scan] * 3):
                self.assert_shows_balls(volume)
