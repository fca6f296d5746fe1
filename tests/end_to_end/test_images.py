"""Images, folders and stores as other programs save them give the volume of the plain stack."""

import gzip
import io
import itertools
import json
import struct
import zlib
from pathlib import Path

import h5py
import hdf5plugin
import numpy as np
import tifffile
from dicom_files import CAPTURES, CT, IMPLICIT, JPEG, write_dicom
from PIL import Image
from scans import CommandTest, integrals, read_mha, write_mha

COUNTS = np.round(250 * np.exp(-integrals(np.arange(12) * 15.0, columns=50, rows=6))).astype("u1")
WIDE = COUNTS.astype("<u2") * 16
LITERALLY = "--values attenuation --estimate off --pixel-size 1 --device cpu"


def write_folder(folder, frames, name, save):
    Path(folder).mkdir()
    for view, frame in enumerate(frames):
        save(f"{folder}/{name.format(view)}", frame)
    return folder


def as_jpeg(frame):
    Image.fromarray(frame).save(content := io.BytesIO(), "jpeg")
    return content.getvalue()


def packed_by_hdf5(chunk, compression):
    """HDF5's filters for Blosc and Zstandard store the libraries' own streams, as Zarr does."""
    with h5py.File(io.BytesIO(), "w") as file:
        dataset = file.create_dataset("chunk", data=chunk, chunks=chunk.shape, **compression)
        skipped, content = dataset.id.read_direct_chunk((0,) * chunk.ndim)
    assert not skipped
    return content


def write_chunks(folder, values, sides, name, pack):
    """Leaves out the chunks that hold only sevens."""
    for place in itertools.product(*(range(-(-size // side)) for size, side in zip(values.shape, sides, strict=True))):
        part = values[tuple(slice(at * side, (at + 1) * side) for at, side in zip(place, sides, strict=True))]
        if (part != 7).any():
            file = Path(folder, name.format(*place))
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(pack(np.pad(part, [(0, a - b) for a, b in zip(sides, part.shape, strict=True)])))


class Images(CommandTest):
    def check(self, scan, frames=COUNTS, warned=None):
        right = self.volume(f"{write_mha('plain.mha', frames)} {LITERALLY}")
        usual = self.last["warnings"]
        np.testing.assert_allclose(self.volume(f"{scan} {LITERALLY}"), right, atol=1e-5 * right.max(), err_msg=scan)
        others = [warning for warning in self.last["warnings"] if warning not in usual]
        self.assertEqual([warned in warning for warning in others if warned] or others, [True] * bool(warned))

    def pixel_size(self, scan):
        return self.report(f"info {scan} --values attenuation")["pixel_size"]

    def assert_refused_when_cut(self, name):
        Path(name).write_bytes(Path(name).read_bytes()[:-20])
        self.assert_refused(f"info {name}", name)

    def test_grey_saved_as_colours(self):
        kinds = [
            *itertools.product(("png", "tif"), ("RGB", "RGBA", "LA", "P")),
            *(("bmp", m) for m in ("L", "RGB", "P")),
        ]
        for ending, mode in kinds:

            def save(name, frame, mode=mode):
                image = Image.fromarray(frame)
                (image.convert("RGB").quantize(256) if mode == "P" else image.convert(mode)).save(name)

            self.check(write_folder(ending + mode, COUNTS, "p{}." + ending, save))
        planes = np.stack([WIDE] * 3, 1)
        tifffile.imwrite("apart.tif", planes, photometric="rgb", planarconfig="separate", compression="zlib")
        self.check("apart.tif", WIDE)

    def test_bmp_of_every_version_and_row_order(self):
        for header, mode, top_first in itertools.product((40, 108, 124), ("L", "RGB", "RGBA"), (False, True)):

            def save(name, frame, header=header, mode=mode, top_first=top_first):
                Image.fromarray(frame[::-1] if top_first else frame).convert(mode).save(content := io.BytesIO(), "bmp")
                old = content.getvalue()
                new = bytearray(old[:54] + bytes(header - 40) + old[54:])
                struct.pack_into("<II", new, 10, struct.unpack_from("<I", old, 10)[0] + header - 40, header)
                struct.pack_into("<i", new, 22, -len(frame) if top_first else len(frame))
                if mode == "RGBA" and header > 40:
                    struct.pack_into("<I", new, 30, 3)
                    struct.pack_into("<4I", new, 54, 0xFF0000, 0xFF00, 0xFF, 0xFF000000)
                Path(name).write_bytes(new)
                np.testing.assert_array_equal(Image.open(io.BytesIO(new)).convert("L"), frame)

            self.check(write_folder(f"v{header}{mode}{top_first}", COUNTS, "p{}.bmp", save))

    def test_colour_is_refused_by_name(self):
        colour = Image.fromarray(np.stack([COUNTS[0], COUNTS[0], 255 - COUNTS[0]], -1))
        for ending in ("png", "tif", "bmp", "jpg"):
            for image in [colour] + [colour.quantize()] * (ending != "jpg"):
                image.save(f"a.{ending}")
                self.assert_refused(f"info a.{ending}", f"a.{ending}", "color")

    def test_false_colours_of_imagej_are_only_for_display(self):
        tifffile.imwrite("a.tif", COUNTS, imagej=True, colormap=self.random.integers(0, 65536, (3, 256), "u2"))
        self.check("a.tif")

    def test_orientation_is_as_pillow_shows_it(self):
        for orientation in range(2, 9):
            tifffile.imwrite("a.tif", COUNTS, extratags=[(274, "H", 1, orientation, False)])
            shown = []
            for frame in COUNTS:
                tifffile.imwrite("one.tif", frame, compression="zlib", extratags=[(274, "H", 1, orientation)])
                with Image.open("one.tif") as one:
                    shown.append(np.array(one))
            self.assertEqual(shown[0].shape, COUNTS[0].shape[:: -1 if orientation > 4 else 1])
            self.check("a.tif", np.array(shown))

    def test_stated_units(self):
        for unit, size in (("µm", 6.5), ("nm", 6500)):
            sizes = {f"PhysicalSize{axis}": size for axis in "XY"} | {f"PhysicalSize{axis}Unit": unit for axis in "XY"}
            tifffile.imwrite("a.ome.tif", WIDE, metadata={"axes": "TYX"} | sizes)
            self.assertAlmostEqual(self.pixel_size("a.ome.tif"), 0.0065)
        for dots, size in ((127, 0.2), (72, 1)):
            tifffile.imwrite("a.tif", WIDE, imagej=True, resolution=(dots, dots), metadata={"unit": "inch"})
            self.assertAlmostEqual(self.pixel_size("a.tif"), size)
        write_mha("a.mha", WIDE, 5, "DistanceUnits = furlong\n")
        report = self.report("info a.mha --values attenuation")
        self.assertEqual(report["pixel_size"], 1)
        self.assertIn("furlong", " ".join(report["warnings"]))

    def test_jpeg(self):
        decoded = np.array([Image.open(io.BytesIO(as_jpeg(frame))) for frame in COUNTS])
        self.check(
            write_folder("a", COUNTS, "p{}.JPG", lambda name, frame: Path(name).write_bytes(as_jpeg(frame))), decoded
        )
        self.assert_refused_when_cut("a/p3.JPG")
        Image.fromarray(COUNTS[0]).save("a.bmp")
        self.assert_refused_when_cut("a.bmp")

    def test_mrc(self):
        for order, mode, kind in (("<", 6, "u2"), (">", 2, "f4"), ("<", 12, "f2")):
            sizes = WIDE.shape[::-1]
            fields = (
                *sizes,
                mode,
                0,
                0,
                0,
                *sizes,
                *(65e3 * side for side in sizes),
                90,
                90,
                90,
                1,
                2,
                3,
                0,
                1,
                0,
                0,
                64,
            )
            header = struct.pack(order + "10i6f3i3f2i", *fields).ljust(208, b"\0")
            header += b"MAP " + (b"DD" if order == "<" else b"\x11\x11")
            Path("a.mrc").write_bytes(header.ljust(1024 + 64, b"\0") + WIDE.astype(order + kind).tobytes())
            self.check("a.mrc", WIDE)
            self.assertAlmostEqual(self.pixel_size("a.mrc"), 0.0065)
        self.assert_refused_when_cut("a.mrc")

    def test_formats_that_itk_reads(self):
        self.check(write_folder("a", WIDE, "p{}.jp2", lambda name, frame: Image.fromarray(frame).save(name)), WIDE)
        sizes, samples = WIDE.shape[::-1], WIDE.astype(">u2").tobytes()
        vtk = "# vtk DataFile Version 3.0\nscan\nBINARY\nDATASET STRUCTURED_POINTS\n"
        vtk += "DIMENSIONS {} {} {}\nSPACING 0.5 0.5 1\nORIGIN 0 0 0\n".format(*sizes)
        vtk += f"POINT_DATA {WIDE.size}\nSCALARS a unsigned_short 1\nLOOKUP_TABLE default\n"
        gipl = struct.pack(">5H4f", *sizes, 1, 16, 0.5, 0.5, 1, 1).ljust(252, b"\0") + struct.pack(">I", 0xEFFFE9B0)
        mgh = struct.pack(">7ih15f", 1, *sizes, 1, 4, 0, 1, 0.5, 0.5, 1, *np.eye(3).flat, 0, 0, 0).ljust(284, b"\0")
        for name, header in (("a.vtk", vtk.encode()), ("a.gipl", gipl), ("a.mgh", mgh)):
            Path(name).write_bytes(header + samples)
            self.check(name, WIDE)
            self.assertAlmostEqual(self.pixel_size(name), 0.5)
        Path("a.mgz").write_bytes(gzip.compress(mgh + samples))
        self.check("a.mgz", WIDE)
        for name in ("a.vtk", "a.gipl", "a.mgh", "a.mgz"):
            with self.subTest(name):
                self.assert_refused_when_cut(name)
        Path("a/p3.jp2").write_bytes(Path("a/p3.jp2").read_bytes()[:-20])
        self.assert_refused(f"reconstruct a {LITERALLY} --output bad.mha", "p3.jp2")

    def test_analyze(self):
        for order in "<>":
            header = struct.pack(
                order + "i36x8h14x3h4f", 348, 3, *WIDE.shape[::-1], 1, 1, 1, 1, 4, 16, 0, 0, 0.5, 0.5, 1
            )
            Path("a.hdr").write_bytes((header.ljust(252, b"\0") + b"\3origin").ljust(348, b"\0"))
            WIDE.astype(order + "i2").tofile("a.img")
            self.check("a.hdr", WIDE)
            self.assertAlmostEqual(self.pixel_size("a.hdr"), 0.5)

    def test_dicom_projections(self):
        spacing = [(0x18, 0x1164, "DS", "0.2\\0.2"), (0x28, 0x30, "DS", "0.1\\0.1")]
        Path("a").mkdir()
        names = [f"a/{name:08X}" for name in self.random.integers(0, 2**32, len(WIDE))]
        for view, name in enumerate(names):
            write_dicom(name, WIDE[view], [*spacing, (0x20, 0x13, "IS", view + 1)], syntax=IMPLICIT, bits=12)
        self.check("a", WIDE)
        self.assertAlmostEqual(self.pixel_size("a"), 0.2)
        Path(names[5]).unlink()
        self.assert_refused("info a", "missing", Path(names[6]).name)
        self.check(write_folder("b", WIDE, "p{}.dcm", write_dicom), WIDE)
        for bits in (12, 16):
            write_dicom("a.dcm", WIDE, kind=CAPTURES, bits=bits)
            self.check("a.dcm", WIDE)
        self.assert_refused_when_cut("a.dcm")
        even = np.broadcast_to(10 * np.arange(1, 13, dtype="u1")[:, None, None], COUNTS.shape)
        write_dicom("a.dcm", even, kind=CAPTURES, syntax=JPEG, fragments=[as_jpeg(frame) for frame in even])
        self.check("a.dcm", even)
        self.assert_refused_when_cut("a.dcm")

    def test_dicom_slices_are_placed_and_scaled(self):
        Path("a").mkdir()
        stored = WIDE.astype("<i2") - 2000
        for z, image in enumerate(stored):
            fields = [(0x20, 0x32, "DS", f"-12.25\\-1.25\\{1.5 * z - 8.25}"), (0x20, 0x37, "DS", "1\\0\\0\\0\\1\\0")]
            fields += [(0x28, 0x30, "DS", "0.5\\0.5"), (0x28, 0x1052, "DS", 1000), (0x28, 0x1053, "DS", 0.5)]
            write_dicom(f"a/{len(stored) - z}.dcm", image, fields, CT)
        write_mha("a.mha", WIDE / 2)
        Path("a.mha").write_bytes(Path("a.mha").read_bytes().replace(b"= 1.0 1.0 1\n", b"= 0.5 0.5 1.5\n", 1))
        for name, output in (("a", "ours.mha"), ("a.mha", "right.mha")):
            self.report(f"project {name} --output {output} --detector 32x20 --views 3 --pixel-size 1 --device cpu")
        np.testing.assert_allclose(read_mha("ours.mha"), read_mha("right.mha"), rtol=1e-5)
        Path("a/copy.dcm").write_bytes(Path("a/3.dcm").read_bytes())
        self.assert_refused("convert a --output b.mha", "3.dcm", "copy.dcm", "several series")

    def test_sinograms(self):
        sinograms = COUNTS.transpose(1, 0, 2)
        tifffile.imwrite("a.tif", sinograms)
        self.check("a.tif --stack-order sinograms")
        self.check(write_folder("Sinograms", sinograms, "{}.tif", tifffile.imwrite))
        self.check(write_folder("b", sinograms, "sino_{}.png", lambda name, image: Image.fromarray(image).save(name)))
        self.check("b --stack-order projections", sinograms)
        self.check("b --memory-limit 20M")
        self.check(write_folder("sinonasal", COUNTS, "{}.tif", tifffile.imwrite))

    def test_zarr(self):
        values = WIDE.copy()
        values[5:10, :4] = 7
        codecs = {
            None: lambda chunk: chunk.tobytes(),
            "zlib": lambda chunk: zlib.compress(chunk.tobytes()),
            "gzip": lambda chunk: gzip.compress(chunk.tobytes()),
            "blosc": lambda chunk: packed_by_hdf5(chunk, hdf5plugin.Blosc()),
            "zstd": lambda chunk: packed_by_hdf5(chunk, hdf5plugin.Zstd()),
            "lz4": lambda chunk: struct.pack("<I", chunk.nbytes) + packed_by_hdf5(chunk, hdf5plugin.LZ4())[16:],
        }
        array = {"shape": values.shape, "chunks": (5, 4, 32), "dtype": "<u2", "order": "C", "fill_value": 7}
        for codec, pack in codecs.items():
            write_chunks(f"{codec}.zarr", values, array["chunks"], "{}.{}.{}", pack)
            Path(f"{codec}.zarr/.zarray").write_text(json.dumps(array | {"compressor": codec and {"id": codec}}))
            self.check(f"{codec}.zarr", values)
        Path("zstd.zarr/0.0.0").write_bytes(Path("zstd.zarr/0.0.0").read_bytes()[:-5])
        self.assert_refused(f"reconstruct zstd.zarr {LITERALLY} --output bad.mha", "0.0.0")
        write_chunks("f.zarr", values, array["chunks"], "{}.{}.{}", lambda chunk: chunk.tobytes("F"))
        Path("f.zarr/.zarray").write_text(json.dumps(array | {"compressor": None, "order": "F"}))
        self.check("f.zarr", values)

        write_chunks("3.zarr/0", values[None], (1, 5, 4, 32), "c/{}/{}/{}/{}", codecs["zstd"])
        array = {"node_type": "array", "shape": (1, *values.shape), "data_type": "uint16", "fill_value": 7}
        array |= {"chunk_grid": {"configuration": {"chunk_shape": (1, 5, 4, 32)}}}
        array |= {"chunk_key_encoding": {"name": "default"}, "codecs": [{"name": "bytes"}, {"name": "zstd"}]}
        Path("3.zarr/0/zarr.json").write_text(json.dumps(array))
        level = {"path": "0", "coordinateTransformations": [{"type": "scale", "scale": [1, 1, 6.5, 6.5]}]}
        image = {"axes": [{"name": name, "unit": "micrometer"} for name in "tzyx"], "datasets": [level]}
        group = {"node_type": "group", "attributes": {"ome": {"multiscales": [image]}}}
        Path("3.zarr/zarr.json").write_text(json.dumps(group))
        self.check("3.zarr", values)
        self.assertAlmostEqual(self.pixel_size("3.zarr"), 0.0065)

    def test_lzf_and_an_unmarked_picture_beside_it(self):
        Path("a").mkdir()
        with h5py.File("a/scan.h5", "w") as file:
            file.create_dataset("exchange/data", data=WIDE, compression="lzf", shuffle=True)
            file["exchange/theta"] = np.arange(12) * 15.0
        Image.fromarray(COUNTS[0]).save("a/slices.png")
        self.check("a", WIDE)

    def test_a_stack_takes_the_flats_beside_it(self):
        Path("a").mkdir()
        tifffile.imwrite("a/rock.tif", WIDE)
        tifffile.imwrite("a/rock_dark.tif", np.full_like(WIDE[0], 10))
        with h5py.File("a/flats.h5", "w") as file:
            file["images"] = np.full_like(WIDE[:2], 4000)
        np.testing.assert_allclose(self.volume("a"), self.volume("a/rock.tif --flat 4000 --dark 10"), atol=1e-6)
