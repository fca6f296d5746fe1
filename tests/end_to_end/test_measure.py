"""tomodesk measure against SciPy, and the same steps after a reconstruction."""

import csv
import json
from pathlib import Path

import numpy as np
from scans import CommandTest, integrals, read_mha, write_mha
from scipy import ndimage, spatial

# Center, radius and attenuation: a ball with two pores.
POROUS = [((1.0, -1.0, 0.0), 20.0, 0.03), ((8.0, 3.0, 2.0), 6.0, -0.03), ((-8.0, -6.0, -4.0), 4.0, -0.03)]
LAYOUT = "--values attenuation --angles 0:2 --pixel-size 1 --estimate off"


def table(path):
    with open(path, encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def write_scan(path, balls=POROUS, turns=1):
    return write_mha(path, np.tile(integrals(np.arange(90) * 2.0, 56, 48, balls=balls), (turns, 1, 1)))


def pieces_by_scipy(material):
    """Positive in particles, and negative in closed pores."""
    particles = ndimage.label(material, np.ones((3, 3, 3)))[0]
    return particles - ndimage.label(ndimage.binary_fill_holes(material) & ~material)[0]


class Measure(CommandTest):
    def blobs(self, shape, size):
        values = ndimage.gaussian_filter(self.random.normal(size=shape), size)
        return (values / values.std()).astype("f4")

    def test_pieces_are_those_of_scipy(self):
        for size, threshold in (0, -0.6), (0, 1.3), (1.2, -0.9), (1.2, 0.8):
            values = self.blobs((37, 26, 43), size)
            write_mha("volume.mha", values)
            found = self.report(f"measure volume.mha --threshold={threshold} --smallest 1 --labels map.mha --overwrite")
            ours, right = read_mha("map.mha"), pieces_by_scipy(values >= threshold)
            np.testing.assert_array_equal(np.sign(ours), np.sign(right))
            pairs = np.unique(np.stack([ours.ravel(), right.ravel()]), axis=1)
            self.assertEqual(pairs.shape[1], len(np.unique(right)))
            self.assertEqual((len(found["particles"]), len(found["pores"])), (right.max(), -right.min()))

    def test_volumes_and_centers_are_near_those_of_scipy(self):
        material = self.blobs((60, 64, 68), 3) > -1
        write_mha("volume.mha", material, 0.5, "Offset = 1 2 3\n")
        found = self.report("measure volume.mha --smallest 1 --labels map.mha --pores pores.csv")
        self.assertEqual(found["threshold"], 0.5)
        self.assertAlmostEqual(found["material_volume"] / (material.sum() / 4), 1, delta=0.002)
        labels = read_mha("map.mha")
        large = [pore for pore in found["pores"] if pore["volume"] > 25]
        self.assertGreater(len(large), 3)
        for number, pore in enumerate(large, 1):
            self.assertAlmostEqual(pore["volume"] / ((labels == -number).sum() / 4), 1, delta=0.04)
            center = np.array(ndimage.center_of_mass(labels == -number))[::-1] * [0.5, 0.5, 1] + [1, 2, 3]
            np.testing.assert_allclose(pore["center"], center, atol=0.1)
        self.assertEqual(len(table("pores.csv")), len(found["pores"]))

    def test_thickness_is_that_of_the_largest_ball_in_a_search_by_scipy(self):
        values = np.pad(self.blobs((36, 36, 36), 4), 2, constant_values=-1) + 0.2
        write_mha("volume.mha", values)
        self.report("measure volume.mha --threshold 0 --smallest 1 --thickness map.mha")
        wall = []
        for axis, step in enumerate(np.eye(3)):
            after = np.roll(values, -1, axis)
            crossed = (values >= 0) != (after >= 0)
            wall.append(np.argwhere(crossed) + np.outer(values[crossed] / (values - after)[crossed], step))
        # The centers lie half a voxel apart, so each ball is given a quarter of one more.
        centers = np.argwhere(ndimage.zoom(values, 79 / 40, order=1) >= 0) / 2
        radii = spatial.KDTree(np.concatenate(wall)).query(centers)[0]
        voxels = self.random.choice(np.argwhere(values >= 0), 200)
        right = [2 * radii[np.linalg.norm(centers - voxel, axis=1) <= radii + 0.25].max() for voxel in voxels]
        errors = read_mha("map.mha")[tuple(voxels.T)] - right
        self.assertLess(abs(errors.mean()), 0.4)
        self.assertLess(np.quantile(abs(errors), 0.9), 1)

    def test_a_memory_limit_changes_nothing(self):
        values = (self.blobs((200, 72, 80), 2.5) > -0.8) + self.random.normal(0, 0.1, (200, 72, 80))
        write_mha("volume.mha", values)
        results = []
        for name, limit in ("free", ""), ("bound", "--memory-limit 2M"):
            found = self.report(f"measure volume.mha --thickness {name}.mha --profile {name}.csv {limit}")
            self.assertGreater(found["smoothing"], 0)
            numbers = [found[key] for key in ("threshold", "surface_area", "pores", "particles", "thickness")]
            results.append([numbers, read_mha(f"{name}.mha").tobytes(), table(f"{name}.csv")])
        self.assertTrue(results[0] == results[1])
        self.assert_refused("measure volume.mha --memory-limit 16K", "--memory-limit", "16")

    def test_corners_above_the_threshold_are_no_material(self):
        z, y, x = np.ogrid[-15.5:16, -31.5:32, -31.5:32]
        values = 1000 * np.clip(12.5 - np.sqrt(x * x + y * y + z * z), 0, 1) - 1000
        write_mha("volume.mha", np.where(np.hypot(x, y) > 32, 0, values + self.random.normal(0, 20, values.shape)))
        for threshold in "", "--threshold=-500":
            found = self.report(f"measure volume.mha {threshold}")
            self.assertAlmostEqual(found["material_volume"] / (4 / 3 * np.pi * 12**3), 1, delta=0.01)

    def test_corners_far_below_the_air_do_not_blend_into_a_surface(self):
        z, y, x = np.ogrid[-19.5:20, -31.5:32, -31.5:32]
        values = 1000 * np.clip(12.5 - np.sqrt(x * x + y * y + z * z), 0, 1) - 1000
        noisy = values + self.random.normal(0, 20, values.shape)
        write_mha("volume.mha", np.where(np.hypot(x, y) > 32, -3024, noisy))
        self.report("convert volume.mha --turn 20,0,30 --output turned.mha")
        steps = "--turn 20,0,30", "--resample 1.3", "--denoise gaussian", "--crop 0,50,0,63,0,39"
        for line in "turned.mha", *(f"volume.mha {step}" for step in steps):
            with self.subTest(line):
                self.assertAlmostEqual(self.report(f"measure {line}")["threshold"], -500, delta=30)

    def test_noise_under_one_gray_level(self):
        z, y, x = np.ogrid[-31.5:32, -31.5:32, -31.5:32]
        inside = np.clip(14.5 - np.sqrt(x * x + y * y + z * z), 0, 1)
        for contrast in 20, 150:
            for noise in 0.2, 0.3, 0.5, 0.8:
                with self.subTest(contrast=contrast, noise=noise):
                    write_mha(
                        "volume.mha", np.round(30 + contrast * inside + self.random.normal(0, noise, inside.shape))
                    )
                    found = self.report("measure volume.mha")
                    self.assertAlmostEqual(found["threshold"], 30 + contrast / 2, delta=0.05 * contrast)

    def test_the_profile_follows_the_axes_of_the_world(self):
        values = np.pad(np.ones((20, 20, 20)), 4)
        values[12:16, 12:16, 6:10] = 0
        write_mha("volume.mha", values, extra="TransformMatrix = 0 0 -1 0 1 0 1 0 0\n")
        (pore,) = self.report("measure volume.mha --profile profile.csv")["pores"]
        place, pores = np.loadtxt("profile.csv", delimiter=",", skiprows=1, usecols=(0, 2), unpack=True)
        self.assertTrue((np.diff(place) > 0).all())
        self.assertAlmostEqual(np.average(place, weights=pores), pore["center"][2], delta=0.05)

    def test_options_of_a_step_that_is_not_taken_are_refused(self):
        write_mha("volume.mha", np.pad(np.ones((8, 8, 8)), 4))
        self.assert_refused("measure volume.mha --references 0,1", "--references", "--calibrate-to")
        self.assert_refused("convert volume.mha --denoise-size 2 --output b.mha", "--denoise-size", "gaussian")
        self.assert_refused("reconstruct volume.mha --denoise-size 2 --output b.mha", "--denoise-size", "gaussian")

    def test_a_nan_in_a_noisy_volume_is_no_pore(self):
        values = np.pad(np.ones((20, 20, 20)), 8) + self.random.normal(0, 0.1, (36, 36, 36))
        values[18, 18, 18] = np.nan
        write_mha("volume.mha", values)
        found = self.report("measure volume.mha")
        self.assertGreater(found["smoothing"], 0)
        self.assertEqual(found["pores"], [])

    def test_a_block_with_no_values_is_neither_pore_nor_surface(self):
        for noise in 0.01, 0.1:
            values = ndimage.gaussian_filter(np.pad(np.ones((28, 28, 28)), 6), 0.6)
            values[22:28, 22:28, 22:28] = 0
            values += self.random.normal(0, noise, values.shape)
            write_mha("whole.mha", values)
            values[11:18, 11:18, 11:18] = values[24, 24, 24] = np.nan
            write_mha("gap.mha", values)
            whole, found = self.report("measure whole.mha"), self.report("measure gap.mha")
            self.assertEqual(len(found["pores"]), 1)
            self.assertIn("don't count as pores: 1 of them", " ".join(found["warnings"]))
            self.assertAlmostEqual(found["pores"][0]["volume"] / whole["pores"][0]["volume"], 1, delta=0.03)
            self.assertAlmostEqual(found["surface_area"] / whole["surface_area"], 1, delta=0.015)
            self.assertAlmostEqual(whole["material_volume"] - found["material_volume"], 7**3, delta=40)

    def test_faces_that_the_edge_cuts_are_no_surface_after_a_turn(self):
        write_mha("foam.mha", np.clip(0.5 + 1.5 * (self.blobs((44, 48, 52), 4) + 0.5), 0, 1))
        plain = self.report("measure foam.mha")
        for turn in "0,0,30", "20,35,50":
            turned = self.report(f"measure foam.mha --turn {turn}")
            for key, share in ("surface_area", 0.04), ("material_volume", 0.02), ("selected_volume", 0.02):
                self.assertAlmostEqual(turned[key] / plain[key], 1, delta=share, msg=key)

    def test_labels_in_dicom_are_exact(self):
        write_mha("volume.mha", self.blobs((20, 30, 30), 1.2))
        for name in "map.mha", "map.dcm":
            self.report(f"measure volume.mha --threshold=-0.9 --smallest 1 --labels {name}")
        self.report("convert map.dcm --output back.mha")
        self.assertLess(read_mha("map.mha").min(), -10)
        np.testing.assert_array_equal(read_mha("back.mha"), read_mha("map.mha"))

    def test_what_cannot_be_measured_gets_a_message(self):
        write_mha("noise.mha", self.random.normal(1, 0.1, (30, 40, 40)))
        self.assert_refused("measure noise.mha --pores pores.csv", "no second material")
        self.assert_refused("measure noise.mha --threshold 9", "--threshold", "below 9")
        self.assert_refused("measure noise.mha --threshold=-9", "--threshold", "above -9")
        self.assert_refused("measure noise.mha --limit-box 90,99,0,9,0,9", "--limit-box", "empty")
        self.assert_refused("measure noise.mha --limit-cylinder 0,0,5,3,1", "--limit-cylinder", "Z0, 3")
        self.assert_refused("measure noise.mha --thickness noise.mha --overwrite", "--thickness", "noise.mha")
        self.assert_refused("measure noise.mha --surface part.obj", "--surface", ".stl")
        self.assertEqual([path.name for path in Path().iterdir()], ["noise.mha"])
        self.assertIn("in the noise", self.report("measure noise.mha --threshold 0.85")["warnings"][0])


class Steps(CommandTest):
    def assert_pores(self, pores):
        self.assertEqual(len(pores), 2)
        for pore, (center, radius, _) in zip(pores, POROUS[1:], strict=True):
            np.testing.assert_allclose(pore["center"], center, atol=0.1)
            self.assertAlmostEqual(pore["diameter"], 2 * radius, delta=0.25)

    def test_a_job_goes_from_the_scan_to_the_table_and_the_surface(self):
        write_scan("scan.mha")
        outputs = "--output {0}.mha --pores {0}.csv --surface {0}.stl --report {0}.pdf"
        first = self.report(f"reconstruct scan.mha {LAYOUT} --simplify 0.1 --save-job job.json {outputs.format('a')}")
        self.assert_pores(first["pores"])
        self.assertAlmostEqual(first["porosity"], (6**3 + 4**3) / 20**3, delta=0.001)
        self.report(f"reconstruct job.json {outputs.format('b')}")
        self.assertEqual(table("a.csv"), table("b.csv"))
        self.assertEqual(Path("a.stl").read_bytes(), Path("b.stl").read_bytes())
        self.assertEqual(self.report("measure a.mha")["pores"], first["pores"])
        self.assert_refused("reconstruct job.json --output c.mha --pores a.csv", "a.csv")
        self.assertFalse(Path("c.mha").exists())

    def test_the_output_is_the_shaped_volume(self):
        write_scan("scan.mha")
        plain = self.volume(f"scan.mha {LAYOUT}")
        turned = self.volume(f"scan.mha {LAYOUT} --turn 0,0,180 --calibrate-to density --references 0,0.03")
        np.testing.assert_allclose(turned, plain[:, ::-1, ::-1] / 0.03, atol=1e-5)
        self.assertEqual(self.last["unit"], "g/cm3")
        self.assertEqual(sorted(path.name for path in Path().iterdir()), ["result.mha", "scan.mha"])
        self.assert_refused(f"reconstruct scan.mha {LAYOUT} --crop 90,99,0,9,0,9 --output b.mha", "b.mha.unshaped.mha")
        self.assertEqual(read_mha("b.mha.unshaped.mha").shape, plain.shape)

    def test_a_batch_has_one_summary(self):
        write_scan("=porous.mha")
        write_scan("solid.mha", POROUS[:1])
        write_scan("empty.mha", [])
        options = {"values": "attenuation", "angles": "0:2", "pixel-size": 1, "estimate": "off"}
        Path("job.json").write_text(json.dumps({"tomodesk-job": 1, "options": options}))
        line = "batch job.json =porous.mha empty.mha solid.mha --output out/{name}.mha --summary"
        self.assert_refused(f"{line} out/solid.csv --pores out/{{name}}.csv", "solid.csv")
        self.assert_refused(f"{line} out/all.csv", "1 of 3")
        porous, empty, solid = table("out/all.csv")
        self.assertEqual([porous["name"], porous["pores"], solid["pores"]], ["'=porous.mha", "2", "0"])
        self.assertAlmostEqual(float(solid["material_volume_mm3"]) / (4 / 3 * np.pi * 20**3), 1, delta=0.005)
        self.assertEqual(empty["porosity"], "")
        self.assertIn("no second material", empty["error"])

    def test_each_time_of_a_series_is_measured(self):
        write_scan("scan.mha", turns=2)
        line = f"reconstruct scan.mha {LAYOUT} --views-per-volume 90"
        self.report(line + " --output {time}.mha --pores {time}.csv")
        self.assertEqual([len(table(f"000{time}.csv")) for time in (0, 1)], [2, 2])
        self.assert_refused(line + " --denoise median --output all.nrrd", "{time}")
