"""Other programs' libraries find the values, the units and the job in what is written."""

import json
from pathlib import Path

import h5py
import numpy as np
import tifffile
from scans import CommandTest, difference, integrals, read_mha, write_mha

SAMPLES = Path(__file__).parent / "samples"
PROJECTION = "--detector 8x4 --views 3 --pixel-size 0.5 --precision exact --overwrite --output seen.mha"


def read_zarr(folder):
    array = json.loads((folder / ".zarray").read_text())
    counts = [-(-side // chunk) for side, chunk in zip(array["shape"], array["chunks"], strict=True)]
    blocks = np.empty(counts, object)
    for at in np.ndindex(*counts):
        blocks[at] = np.fromfile(folder.joinpath(*map(str, at)), array["dtype"]).reshape(array["chunks"])
    return np.block(blocks.tolist())[tuple(slice(side) for side in array["shape"])]


class Export(CommandTest):
    def setUp(self):
        super().setUp()
        write_mha("scan.mha", integrals(np.arange(90) * 2.0))
        self.job = "scan.mha --values attenuation --size 150x140x9 --voxel-size 0.4 --precision exact"
        self.right = self.volume(self.job)

    def write(self, name, options=""):
        return self.report(f"reconstruct {self.job} --output {name} --overwrite {options}")

    def test_hdf5_holds_the_job_that_repeats_it(self):
        self.write("a.h5")
        with h5py.File("a.h5") as file:
            (volume,) = file.values()
            np.testing.assert_array_equal(volume, self.right)
            np.testing.assert_allclose(volume.attrs["element_size_um"], 400)
            self.assertEqual(volume.attrs["units"], "1/mm")
            Path("job.json").write_text(json.dumps(json.loads(volume.attrs["tomodesk"])["job"]))
        np.testing.assert_array_equal(self.volume("job.json"), self.right)

    def test_tiff_has_imagej_calibration_and_the_window(self):
        for kind, most in (("uint16", 65535), ("uint8", 255)):
            low, high = self.write("a.tif", f"--output-type {kind}")["output_window"]
            with tifffile.TiffFile("a.tif") as file:
                values, imagej = file.asarray(), file.imagej_metadata
                self.assertAlmostEqual(file.pages[0].resolution[0], 2.5, 5)
            self.assertEqual((values.dtype, imagej["unit"]), (kind, "mm"))
            self.assertAlmostEqual(imagej["spacing"], 0.4)
            scaled = imagej["c0"] + imagej["c1"] * values
            np.testing.assert_allclose(scaled, self.right.clip(low, high), atol=0.51 * (high - low) / most)

    def test_the_default_window_clips_nothing(self):
        report = self.write("a.mha", "--output-type uint16")
        np.testing.assert_array_equal(report["output_window"], [self.right.min(), self.right.max()])
        self.assertEqual(report["clipped_share"], 0)

    def test_a_stated_window_clips(self):
        report = self.write("slices", "--output-type uint8 --output-window 0,0.051")
        self.assertAlmostEqual(report["clipped_share"], np.mean(abs(self.right * 5000 - 127.5) > 128), 4)
        values = np.array([tifffile.imread(path) for path in sorted(Path("slices").iterdir())]).reshape(9, 140, 150)
        np.testing.assert_allclose(values, (self.right * 5000).clip(0, 255), atol=0.501)

    def test_a_folder_that_holds_the_input_is_not_replaced(self):
        self.write("slices")
        self.assert_refused(
            f"reconstruct {self.job} --algorithm sirt --start slices --output slices --overwrite", "would replace"
        )
        self.assertEqual(len(list(Path("slices").iterdir())), 9)

    def test_zarr_has_a_pyramid(self):
        self.write("a.zarr")
        (image,) = json.loads(Path("a.zarr/.zattrs").read_text())["multiscales"]
        fine, coarse = (read_zarr(Path("a.zarr", level["path"])) for level in image["datasets"])
        np.testing.assert_array_equal(fine, self.right)
        np.testing.assert_allclose(coarse[:4], fine[:8].reshape(4, 2, 70, 2, 75, 2).mean((1, 3, 5)), atol=1e-7)
        self.assertEqual(image["datasets"][1]["coordinateTransformations"][0]["scale"], [0.8] * 3)

    def test_every_level_of_an_integer_zarr_holds_the_rounded_means(self):
        for size in ("300x270x8", "290x256x5", "6x262x1"):
            self.job = f"scan.mha --values attenuation --size {size} --voxel-size 0.2 --precision exact"
            right = self.volume(self.job).astype(float)
            low, high = self.write("a.zarr", "--output-type uint16")["output_window"]
            self.assertEqual([low, high], [right.min(), right.max()])
            for level in range(3):
                stored = low + read_zarr(Path("a.zarr", str(level))) * (high - low) / 65535
                # Each level after the second is made from rounded values.
                np.testing.assert_allclose(stored, right, rtol=0, atol=0.51 * max(level, 1) * (high - low) / 65535)
                right = np.pad(right, [(0, side % 2) for side in right.shape], "edge")
                right = right.reshape([part for side in right.shape for part in (side // 2, 2)]).mean((1, 3, 5))

    def projected(self, volume):
        self.report(f"project {volume} {PROJECTION}")
        return read_mha("seen.mha")

    def test_integers_open_as_attenuation_in_every_format(self):
        right = self.projected("result.mha")
        for name in ("a.mha", "a.nrrd", "a.nii", "a.tif", "a.h5", "a.zarr", "slices"):
            self.write(name, "--output-type uint16 --picture a.png")
            self.assertLess(difference(self.projected(name), right), 1e-3, name)

    def test_volumes_of_version_1_open(self):
        right = self.projected(write_mha("right.mha", np.load(SAMPLES / "volume-1.npy")))
        samples = sorted((SAMPLES / "volume-1").iterdir())
        self.assertEqual(len(samples), 11)
        for sample in samples:
            self.assertLess(difference(self.projected(sample), right), 1e-3, sample)
