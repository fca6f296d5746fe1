"""`tomodesk convert`, against SciPy, analytic shapes and plain readers of the formats."""

import gzip
import json
import shutil
import struct
import subprocess
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from dicom_files import CT, read_dicom, write_dicom
from numpy.typing import NDArray
from scans import PROGRAM, CommandTest, integrals, read_mha, write_mha
from scipy import ndimage
from scipy.spatial.transform import Rotation

type Values = NDArray[Any]


def write_volume(name: str, values: Values, voxel: str = "0.5 0.5 0.5", extra: str = "") -> None:
    header = f"NDims = 3\n{extra}DimSize = {' '.join(map(str, values.shape[::-1]))}\nElementSpacing = {voxel}\n"
    header += "ElementType = MET_FLOAT\nElementDataFile = LOCAL\n"
    Path(name).write_bytes(header.encode() + values.astype("<f4").tobytes())


def field(name: str, key: str) -> Values:
    line = Path(name).read_bytes().partition(f"\n{key} = ".encode())[2].partition(b"\n")[0]
    return np.array(line.split(), float)


def places(shape: tuple[int, ...], voxel: Any, origin: Any = None) -> Values:
    """(z, y, x, 3), centered unless there is an origin."""
    indices = np.stack(np.indices(shape)[::-1], -1)
    return (indices - (np.array(shape[::-1]) - 1) / 2) * voxel if origin is None else indices * voxel + origin


def places_in(name: str) -> Values:
    return places(read_mha(name).shape, field(name, "ElementSpacing"), field(name, "Offset"))


def quadratic(at: Values) -> Values:
    """Cubic interpolation is exact for it."""
    x, y, z = np.moveaxis(at, -1, 0)
    return 40 + x - 2 * y + 0.5 * z + 0.1 * x * y - 0.05 * z * z


def ramp(at: Values) -> Values:
    return 40 + at @ [1, -2, 0.5]


def ellipsoid(at: Values, radii: Any) -> Values:
    return np.clip(0.5 + (1 - np.linalg.norm(at / radii, axis=-1)) * np.min(radii), 0, 1)


class ConvertTest(CommandTest):
    def converted(self, options: str = "", source: str = "in.mha") -> Values:
        self.last = self.report(f"convert {source} {options} --output out.mha --overwrite")
        return read_mha("out.mha")


class Shaping(ConvertTest):
    def test_random_turns_and_grids_keep_a_quadratic(self) -> None:
        shape, voxel = (38, 45, 70), np.array([0.4, 0.5, 0.6])
        write_volume("in.mha", quadratic(places(shape, voxel)), "0.4 0.5 0.6")
        half = voxel * shape[::-1] / 2
        for trial in range(6):
            angles, center = self.random.uniform(-180, 180, 3) * (trial > 0), self.random.uniform(-3, 3, 3)
            grid = "--size 75x41x35 --voxel-size 0.45x0.4x0.35 --volume-center={},{},{}".format(*center)
            values = self.converted("--turn={},{},{} ".format(*angles) + grid)
            np.testing.assert_allclose(places_in("out.mha").mean((0, 1, 2)), center, atol=1e-9)
            before = places_in("out.mha") @ Rotation.from_euler("xyz", angles, degrees=True).as_matrix()
            inside, outside = (abs(before) < half - 2 * voxel).all(-1), (abs(before) > half + 0.01).any(-1)
            np.testing.assert_allclose(values[inside], quadratic(before[inside]), atol=2e-4)
            self.assertLessEqual(len(np.unique(values[outside])), 1)

    def test_quarter_turns_and_crops_copy_voxels(self) -> None:
        values = self.random.random((35, 40, 67), "f4")
        values[3, 4, 5] = np.nan
        write_volume("in.mha", values, "0.1 0.2 0.3")
        np.testing.assert_array_equal(self.converted("--turn 0,0,90"), np.rot90(values, axes=(2, 1)))
        np.testing.assert_allclose(field("out.mha", "ElementSpacing"), [0.2, 0.1, 0.3])
        np.testing.assert_array_equal(self.converted("--turn 180,0,0"), values[::-1, ::-1])
        np.testing.assert_array_equal(self.converted("--crop=-9,0,-9,0,-4.5,0.95"), values[2:21, :20, :34])
        np.testing.assert_allclose(field("out.mha", "Offset"), [-3.3, -3.9, -4.5])
        np.testing.assert_array_equal(self.converted("--length-scale 2.5"), values)
        np.testing.assert_allclose(field("out.mha", "ElementSpacing"), [0.25, 0.5, 0.75])

    def test_coarser_voxels_are_means(self) -> None:
        values = self.random.random((24, 36, 48), "f4")
        write_volume("in.mha", values)
        means = values.reshape(8, 3, 12, 3, 16, 3).mean((1, 3, 5))
        np.testing.assert_allclose(self.converted("--resample 1.5"), means, atol=1e-6)
        np.testing.assert_allclose(self.converted("--voxel-size 1.5 --turn 0,0,180"), means[:, ::-1, ::-1], atol=1e-6)
        turned = self.converted("--turn 10,20,30 --size 4x4x4 --voxel-size 2")
        self.assertLess(turned.std(), 1.5 * values.std() / 8)
        write_volume("in.mha", ramp(places(values.shape, 0.5)))
        for side in (0.3, 0.7, 1.3):
            inner = np.s_[3:-3, 3:-3, 3:-3]
            np.testing.assert_allclose(
                self.converted(f"--resample {side}")[inner], ramp(places_in("out.mha"))[inner], 1e-5
            )

    def test_a_turn_keeps_the_whole_volume_and_adds_air(self) -> None:
        values = 9000 + 5000 * ellipsoid(places((40, 40, 40), 0.5), [9, 7, 6])
        write_volume("in.mha", values)
        turned = self.converted("--turn 20,30,45")
        self.assertAlmostEqual(turned[0, 0, 0], 9000, delta=20)
        self.assertAlmostEqual((turned[turned > 9100] - 9000).sum() / (values - 9000).sum(), 1, delta=0.005)

    def test_principal_axes(self) -> None:
        at = places((60, 60, 60), 0.5) @ Rotation.random(rng=self.random).as_matrix()
        write_volume("in.mha", ellipsoid(at, [13, 8, 4]))
        values = self.converted("--principal-axes on")
        np.testing.assert_allclose(values, ellipsoid(places_in("out.mha"), [8, 4, 13]), atol=0.15)

    def test_filters_match_scipy(self) -> None:
        for shape in ((45, 70, 37), (1, 3, 64)):
            values = self.random.normal(size=shape).astype("f4")
            write_volume("in.mha", values)
            for sigma in (0.3, 1.2, 8):
                right = ndimage.gaussian_filter(values.astype(float), sigma, mode="nearest")
                np.testing.assert_allclose(
                    self.converted(f"--denoise gaussian --denoise-size {sigma}"), right, atol=1e-6
                )
            for radius in (1, 2, 3):
                right = ndimage.median_filter(values, 2 * radius + 1, mode="nearest")
                np.testing.assert_array_equal(self.converted(f"--denoise median --denoise-size {radius}"), right)

    def test_the_bilateral_filter_smooths_each_side_of_an_edge(self) -> None:
        step = 1.0 * (np.indices((20, 30, 40))[2] > 17)
        values = (step + self.random.normal(0, 0.05, step.shape)).astype("f4")
        write_volume("in.mha", values)
        self.assertLess(abs(self.converted("--denoise bilateral") - step)[2:-2, 2:-2, 2:-2].max(), 0.06)
        squares = (places((5, 5, 5), 1) ** 2).sum(-1)
        cubes = np.lib.stride_tricks.sliding_window_view(np.pad(values, 2, "edge"), (5, 5, 5))
        weights = np.exp(-squares / 2) * (squares <= 6.25) * (abs(cubes - values[..., None, None, None]) <= 0.125)
        right = (weights * cubes).sum((3, 4, 5)) / weights.sum((3, 4, 5))
        np.testing.assert_allclose(self.converted("--denoise bilateral --denoise-range 0.125"), right, atol=1e-6)

    def test_voxels_with_no_value_do_not_spread(self) -> None:
        at = places((20, 40, 44), 0.5)
        values = self.random.uniform(4, 6, at.shape[:3]).astype("f4")
        values[np.hypot(at[..., 0], at[..., 1]) > 9] = np.nan
        values[10, 20, 20] = np.inf
        write_volume("in.mha", values)
        known = np.isfinite(values)
        sums, weights = (ndimage.gaussian_filter(np.where(known, each, 0), 1, mode="nearest") for each in (values, 1.0))
        made = {name: self.converted(f"--denoise {name}") for name in ("gaussian", "median", "bilateral")}
        for each in made.values():
            np.testing.assert_array_equal(np.isnan(each), ~known)
        np.testing.assert_allclose(made["gaussian"][known], sums[known] / weights[known], 1e-5)
        padded = np.pad(np.where(known, values, np.nan), 1, "edge")
        cubes = np.lib.stride_tricks.sliding_window_view(padded, (3, 3, 3))[known].reshape(-1, 27)
        np.testing.assert_array_equal(made["median"][known], np.nanquantile(cubes, 0.5, axis=1, method="lower"))

        write_volume("in.mha", np.where(known, 5, np.nan))
        for step in ("--turn 0,0,30 --size 30x30x20", "--resample 0.7 --memory-limit 1M"):
            turned, radii = self.converted(step), np.linalg.norm(places_in("out.mha")[..., :2], axis=-1)
            np.testing.assert_allclose(turned[(radii > 2) & (radii < 8.7)], 5, 1e-5)
            self.assertTrue(np.isnan(turned[radii > 9.3]).all())

    def test_the_help_gives_the_grid_of_the_volume_as_the_default(self) -> None:
        text = subprocess.run([PROGRAM, "convert", "--help"], check=True, capture_output=True, text=True).stdout
        self.assertEqual(" ".join(text.split()).count("Default: the volume's own"), 3)

    def test_calibration(self) -> None:
        at = places((20, 20, 40), 0.5)
        values = np.where(at[..., 0] < 0, 0.001, 0.02) + self.random.normal(0, 0.001, at.shape[:3])
        write_volume("in.mha", values)
        air, water = (values[np.linalg.norm(at - [x, 1, 0], axis=-1) <= 3].mean() for x in (-5, 5))
        made = self.converted("--calibrate-to hu --reference-regions=-5,1,0,5,1,0,3")
        np.testing.assert_allclose(made, 1000 * (values - water) / (water - air), atol=1e-3)
        self.assertEqual(self.last["unit"], "HU")
        shutil.copy("out.mha", "hu.mha")
        self.assertEqual(self.converted("--turn 0,0,45", "hu.mha")[0, 0, 0], -1000)
        made = self.converted("--calibrate-to density --references 0.01,0.03 --reference-values 1,2.7")
        np.testing.assert_allclose(made, 1 + 85 * (values - 0.01), atol=1e-6)
        self.assertEqual(self.last["unit"], "g/cm3")

    def test_a_memory_limit_changes_no_value(self) -> None:
        write_volume("in.mha", self.random.random((90, 100, 130), "f4"))
        for steps in ("--turn 25,-40,10 --denoise median", "--turn 0,0,30 --resample 0.8 --denoise gaussian"):
            steps += " --calibrate-to hu --references 0,0.5"
            np.testing.assert_array_equal(self.converted(steps + " --memory-limit 5M"), self.converted(steps))

    def test_bad_steps_are_refused(self) -> None:
        write_volume("in.mha", np.ones((8, 8, 8)))
        for options, *causes in (
            ("--crop 5,6,0,1,0,1", "--crop", "-2 to 2"),
            ("--crop 1,0,0,1,0,1", "--crop", "X0"),
            ("--volume-center 0,50,0", "--volume-center", "misses"),
            ("--resample 1e-8", "--resample"),
            ("--size 900000x900000x900000", "--size"),
            ("--denoise median --denoise-size 1.5", "--denoise-size", "1.5"),
            ("--calibrate-to hu", "--references"),
            ("--calibrate-to hu --references 1,0", "swap"),
            ("--calibrate-to hu --reference-regions 0,0,0,1,1,1,1", "--reference-regions", "no scale"),
            ("--calibrate-to hu --reference-regions 0,0,0,9,9,9,1", "--reference-regions", "no voxel"),
            ("--principal-axes on", "material"),
            ("--threshold 0.5", "--threshold", "surface"),
        ):
            self.assert_refused(f"convert in.mha {options} --output out.mha", *causes)
        self.assertEqual([path.name for path in Path().iterdir()], ["in.mha"])


class Formats(ConvertTest):
    def setUp(self) -> None:
        super().setUp()
        self.values = self.random.normal(0.02, 0.01, (40, 50, 61)).astype("f4")
        write_volume("in.mha", self.values, "0.1 0.2 0.3", "Offset = 1 -2 3\n")

    def test_each_format_keeps_the_grid_the_values_and_the_unit(self) -> None:
        right = self.converted("--calibrate-to density --references 0,0.02")
        shutil.copy("out.mha", "density.mha")
        for name in (
            "a.nii.gz",
            "a.vgi",
            "B.RAW",
            "a.dcm",
            "b.dcm/",
            "a.nii",
            "a.nrrd",
            "a.tif",
            "a.h5",
            "a.zarr",
            "a",
        ):
            for kind in ("float32", "uint16"):
                with self.subTest(name=name, kind=kind):
                    self.report(f"convert density.mha --output {name} --output-type {kind} --overwrite")
                    step = np.ptp(right) / 65535 if kind == "uint16" or "dcm" in name else 0
                    np.testing.assert_allclose(self.converted(source=name), right, rtol=0, atol=0.52 * step)
                    np.testing.assert_allclose(places_in("out.mha"), places_in("density.mha"), atol=1e-5)
                    self.assertEqual((self.last["unit"], self.last["warnings"]), ("g/cm3", []))
        self.assertFalse(list(Path().glob(".*")))

    def test_gzip_holds_the_plain_file(self) -> None:
        self.values[:25] = 0.02
        write_volume("in.mha", self.values)
        for name in ("a.nii", "a.nii.gz"):
            self.report(f"convert in.mha --output {name}")
        self.assertEqual(gzip.decompress(Path("a.nii.gz").read_bytes()), Path("a.nii").read_bytes())

    def test_vgi_describes_its_raw_file(self) -> None:
        self.report("convert in.mha --output part.vgi")
        np.testing.assert_array_equal(np.fromfile("part.raw", "<f4"), self.values.ravel())
        for key, right in (("Size", [61, 50, 40]), ("resolution", [0.1, 0.2, 0.3]), ("BitsPerElement", [32])):
            np.testing.assert_allclose(field("part.vgi", key), right)
        np.testing.assert_allclose(field("part.vgi", "datarange"), [self.values.min(), self.values.max()])
        self.assertIn("Name = part.raw\nDatatype = float\n", Path("part.vgi").read_text())

    def test_dicom_has_its_geometry_and_the_name_as_text(self) -> None:
        name = "Zahn ü=1^a\\b 歯" + "é" * 40
        subprocess.run([PROGRAM, "convert", "in.mha", "--output", name + ".dcm"], check=True, capture_output=True)
        slices = [read_dicom(path) for path in sorted(Path(name + ".dcm").iterdir())]
        self.assertEqual([len({each[tag] for each in slices}) for tag in ((8, 0x18), (0x20, 0xE))], [40, 1])
        self.assertEqual(slices[0][0x10, 0x10].decode().strip(), "Zahn ü_1_a_b 歯" + "é" * 23)
        for plane, each in enumerate(slices):
            place, spacing, intercept, slope = (
                np.array(each[tag].split(b"\\"), float)
                for tag in ((0x20, 0x32), (0x28, 0x30), (0x28, 0x1052), (0x28, 0x1053))
            )
            np.testing.assert_allclose([*place, *spacing], [1, -2, 3 + 0.3 * plane, 0.2, 0.1])
            values = intercept + slope * np.frombuffer(each[0x7FE0, 0x10], "<u2")
            np.testing.assert_allclose(values, self.values[plane].ravel(), atol=0.52 * slope[0])
        self.assert_refused("convert in.mha --output-type uint8 --output b.dcm", "b.dcm", "uint16")

    def test_other_programs_volumes(self) -> None:
        counts = self.random.integers(0, 4000, (6, 5, 7)).astype("u2")
        Path("x.vol").write_bytes(bytes(16) + counts.tobytes())
        header = (Path(__file__).parents[1] / "fuzz/seeds/vgi/other.vgi").read_text()
        Path("x.vgi").write_text(header.replace("4 3 2", "7 5 6").replace("voxels", "x"), newline="\r\n")
        for name in ("x.vgi", "x.vol"):
            np.testing.assert_array_equal(self.converted(source=name), counts)
            np.testing.assert_allclose(field("out.mha", "ElementSpacing"), [0.0125, 0.0125, 0.025])
        tifffile.imwrite("x.tif", counts, photometric="minisblack")
        self.converted(source="x.tif")
        self.assertIn("--length-scale", self.last["warnings"][0])
        Path("ct").mkdir()
        for plane, image in enumerate(counts):
            fields = [(8, 0x60, "CS", "CT"), (0x20, 0x32, "DS", f"0\\0\\{-2 * plane}"), (0x28, 0x30, "DS", "1\\1")]
            fields += [(0x20, 0x37, "DS", "1\\0\\0\\0\\1\\0"), (0x28, 0x1052, "DS", -1024), (0x28, 0x1053, "DS", 1)]
            write_dicom(f"ct/{plane}.dcm", image, fields, CT)
        np.testing.assert_array_equal(self.converted(source="ct"), counts[::-1] - 1024.0)
        self.assertEqual(self.last["unit"], "HU")

    def test_a_format_with_no_directions_gets_the_volume_upright(self) -> None:
        write_volume("in.mha", self.values, extra="TransformMatrix = -1 0 0 0 1 0 0 0 1\n")
        self.report("convert in.mha --output a.tif")
        np.testing.assert_array_equal(tifffile.imread("a.tif"), self.values[..., ::-1])
        np.testing.assert_array_equal(self.converted(), self.values)

    def test_no_output_replaces_an_input_or_a_stranger(self) -> None:
        self.values.tofile("a.raw")
        Path("a.mhd").write_text("NDims = 3\nDimSize = 61 50 40\nElementType = MET_FLOAT\nElementDataFile = a.raw\n")
        self.assert_refused("convert in.mha --output a.vgi --overwrite", "a.raw", "taken")
        Path("a.vgi").touch()
        for source, output in (("a.mhd", "a.vgi"), ("a.mhd", "a.raw"), ("in.mha", "./in.mha")):
            self.assert_refused(f"convert {source} --output {output} --overwrite", "would replace")
        np.testing.assert_array_equal(np.fromfile("a.raw", "f4"), self.values.ravel())
        self.assert_refused("measure in.mha --labels b.vgi --thickness b.raw --overwrite", "both name")
        self.report("convert in.mha --output a.dcm")
        self.assert_refused("convert in.mha --output a.dcm", "--overwrite")
        self.assert_refused("convert a.dcm --output a.dcm --overwrite", "would replace")
        Path("a.dcm/notes.txt").touch()
        self.assert_refused("convert in.mha --output a.dcm --overwrite", "notes.txt")

    def test_reconstruct_writes_them_and_knows_them_as_its_own(self) -> None:
        Path("in.mha").unlink()
        Path("scan").mkdir()
        write_mha("scan/scan.mha", integrals(np.arange(90) * 2.0))
        job = "scan --values attenuation --precision exact"
        right = self.volume(job)
        for name in ("scan/a.dcm", "scan/a.nii.gz", "scan/a.vgi", "scan/b.raw"):
            self.report(f"reconstruct {job} --output {name} --picture a.png --overwrite")
            np.testing.assert_allclose(self.converted(source=name), right, atol=np.ptp(right) / 65535)
            self.assertEqual(self.last["unit"], "1/mm")
            self.assert_refused(f"reconstruct {name} --output again.mha", "not a scan")
        record = json.loads(read_dicom(Path("scan/a.dcm/slice_0003.dcm"))[9, 0x1001])
        self.assertEqual(record["job"]["options"]["values"], "attenuation")


class Surfaces(ConvertTest):
    def test_stl_and_ply_hold_one_closed_surface_in_mm(self) -> None:
        write_volume("in.mha", ellipsoid(places((90, 40, 40), 0.5), [8, 8, 20]), extra="Offset = 0 10 20\n")
        for options in ("", "--simplify 0.05"):
            count = self.report(f"convert in.mha {options} --output a.stl --overwrite")["triangles"]
            self.report(f"convert in.mha {options} --output a.PLY --overwrite --memory-limit 8M")
            content = Path("a.stl").read_bytes()
            facets = np.frombuffer(content, "3f4,(3,3)f4,u2", offset=84)
            self.assertEqual([len(facets), *struct.unpack_from("<I", content, 80)], [count] * 2)
            header, _, body = Path("a.PLY").read_bytes().partition(b"end_header\n")
            points = np.frombuffer(body, "3f4", int(header.partition(b"element vertex")[2].split()[0]))
            faces = np.frombuffer(body, "u1,3i4", offset=points.nbytes)["f1"]
            self.assertIn(b"element face %d\n" % count, header)
            np.testing.assert_array_equal(points[faces], facets["f1"])
            edges = np.concatenate([faces[:, [k, k - 1]] for k in range(3)]).tolist()
            self.assertEqual(sorted(edges), sorted(edge[::-1] for edge in edges))
            corners = facets["f1"] - [9.75, 19.75, 42.25]
            self.assertAlmostEqual(np.linalg.det(corners).sum() / (8 * np.pi * 8 * 8 * 20), 1, delta=0.02)
            self.assertGreater((facets["f0"] * corners[:, 0]).sum(-1).min(), 0)
            np.testing.assert_allclose(np.linalg.norm(facets["f0"], axis=-1), 1, 1e-5)
        self.assertFalse(list(Path().glob(".*")))

    def test_one_material_has_no_surface(self) -> None:
        write_volume("in.mha", self.random.normal(1, 0.1, (30, 30, 30)))
        self.assert_refused("convert in.mha --output a.stl", "material")
        self.assert_refused("convert in.mha --output-type uint8 --output a.stl", "--output-type")
        self.assertFalse(Path("a.stl").exists())
