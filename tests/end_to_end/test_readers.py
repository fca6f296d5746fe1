"""Scans that other programs' libraries wrote give the volume of the plain stack."""

import subprocess
from pathlib import Path

import h5py
import numpy as np
import tifffile
from PIL import Image
from scans import CommandTest, difference, integrals, write_mha

ANGLES = np.arange(120) * 3.0
CONE = "--source-axis 100 --source-detector 250 --pixel-size 2.5 --angles 0:3"
INTEGRALS = integrals(ANGLES, source=100)
COUNTS = np.round(5000 * np.exp(-INTEGRALS)).astype("<u2")


def write_txrm(frames, angles, **others):
    def floats(values):
        return np.array(values, "<f4")

    views, rows, columns = frames.shape
    sizes = {"ImageWidth": columns, "ImageHeight": rows, "NoOfImages": views, "DataType": 5}
    streams = {f"ImageInfo/{name}": np.array(value, "<u4") for name, value in sizes.items()}
    streams |= {
        "ImageInfo/Angles": floats(angles),
        "ImageInfo/PixelSize": floats(1000),
        "ImageInfo/StoRADistance": floats([-100] * views),
        "ImageInfo/DtoRADistance": floats([150] * views),
        "ReferenceData/Image": np.full((rows, columns), 5000, "<u2"),
    }
    streams |= {f"ImageData{k // 100 + 1}/Image{k + 1}": frame[::-1] for k, frame in enumerate(frames)} | others
    for name, values in streams.items():
        Path("streams", name).parent.mkdir(parents=True, exist_ok=True)
        Path("streams", name).write_bytes(values.tobytes())
    storages = sorted({name.partition("/")[0] for name in streams})
    subprocess.run(["gsf", "createole", "../scan.txrm", *storages], cwd="streams", check=True, capture_output=True)


class ReaderTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.right = self.volume(f"{write_mha('plain.mha', COUNTS)} --flat 5000 {CONE}")

    def check(self, line, most=1e-5, **settings):
        self.assertLess(difference(self.volume(line, **settings), self.right), most, line)


class Readers(ReaderTest):
    def test_zeiss_needs_no_options(self):
        shifts = self.random.integers(-3, 4, len(ANGLES))
        shaken = np.array([np.roll(frame, -shift, 1) for frame, shift in zip(COUNTS, shifts, strict=True)])
        alignment = {"Alignment/X-Shifts": shifts.astype("<f4"), "Alignment/Y-Shifts": np.zeros(len(ANGLES), "<f4")}
        write_txrm(shaken, -ANGLES, **alignment)
        self.check("scan.txrm")
        unshifted = difference(self.volume("scan.txrm --column-shifts off --motion off"), self.right)
        self.assertGreater(unshifted, 0.1)
        # Without the file's shifts, the search finds its own.
        self.assertLess(difference(self.volume("scan.txrm --column-shifts off"), self.right), unshifted / 2)
        self.assertEqual(self.last["found"]["motion"]["value"], "auto")

    def test_a_wrong_guess_of_the_direction_is_put_right(self):
        write_txrm(COUNTS, ANGLES)
        self.check("scan.txrm", 0.01)
        self.assertEqual((self.last["reverse-angles"], self.last["warnings"]), ("on", []))

    def test_faulty_zeiss_files_are_refused(self):
        write_txrm(COUNTS, -ANGLES, **{"ImageData2/Image101": COUNTS[0, 1:]})
        self.assert_refused("info scan.txrm", "ImageData2/Image101", "scan.txrm")
        write_txrm(COUNTS, -ANGLES, **{"ImageInfo/NoOfImages": np.array(2**31, "<u4")})
        self.assert_refused("info scan.txrm", "NoOfImages", "limit")
        Path("scan.txrm").write_bytes(Path("scan.txrm").read_bytes()[:100000])
        self.assert_refused("info scan.txrm", "scan.txrm")

    def test_rtk_needs_no_options(self):
        # At a gantry angle of 0, RTK's source is on +z and its rows rise along y, the axis of rotation.
        Path("rtk").mkdir()
        write_mha("rtk/projections.mha", -np.log(COUNTS[:, ::-1] / 5000), 2.5, "Offset = -78.75 -18.75 0\n")
        views = "".join(f"<Projection><GantryAngle>{angle}</GantryAngle></Projection>\n" for angle in ANGLES)
        text = f"""<?xml version="1.0"?><!DOCTYPE RTKGEOMETRY><RTKThreeDCircularGeometry version="3">
            <SourceToIsocenterDistance>100</SourceToIsocenterDistance>
            <SourceToDetectorDistance>250</SourceToDetectorDistance>{views}</RTKThreeDCircularGeometry>"""
        Path("rtk/geometry.xml").write_text(text)
        self.check("rtk", 1e-4)
        Path("rtk/geometry.xml").write_text(text.replace(">3.0<", ">3,0<"))
        self.assert_refused("info rtk", "geometry.xml", "projection 2", "decimal point")

    def test_raw(self):
        Path("scan.raw").write_bytes(b"header" + COUNTS.astype(">u2").tobytes())
        layout = f"--raw uint16-be --raw-size 64x16 --flat 5000 {CONE}"
        self.check(f"scan.raw {layout} --raw-header 6")
        self.assert_refused(f"info scan.raw {layout}", "scan.raw", "--raw-header")
        self.assert_refused("info scan.raw", "--raw")
        Path("frames").mkdir()
        for view, frame in enumerate(COUNTS):
            frame.astype(">u2").tofile(f"frames/p_{view}.raw")
        self.check(f"frames {layout}")
        Path("scan.raw").unlink()
        np.full_like(COUNTS[0], 5000, ">u2").tofile("flat.raw")
        for folder in (".", "frames"):
            self.check(f"{folder} {layout.replace('--flat 5000', '')}")
            self.assertFalse([warning for warning in self.last["warnings"] if "--flat" in warning])

    def test_nexus_with_image_keys_but_no_definition(self):
        with h5py.File("scan.nxs", "w") as file:
            file["entry/instrument/camera/data"] = np.concatenate([np.full((1, 16, 64), 5000), COUNTS])
            file["entry/instrument/camera/image_key"] = [1, *[0] * len(ANGLES)]
            for name, kind in (("", "entry"), ("/instrument", "instrument"), ("/instrument/camera", "detector")):
                file["entry" + name].attrs["NX_class"] = "NX" + kind
        self.check(f"scan.nxs {CONE}")
        self.assert_refused("info scan.nxs", "--angles", "rotation_angle")

    def test_damage_that_a_tiff_decoder_only_warns_of_is_refused(self):
        sinogram = (COUNTS[:, 8] // 20).astype("u1")
        for compression, filler in (("jpeg", b"\0"), ("packbits", b"\x81")):
            Image.fromarray(sinogram).save("scan.tif", compression=compression)
            self.volume("scan.tif --flat 250")
            with tifffile.TiffFile("scan.tif") as file:
                start, size = file.pages[0].dataoffsets[0], file.pages[0].databytecounts[0]
            with open("scan.tif", "r+b") as file:
                file.seek(start + size // 2)
                file.write(filler * (size - size // 2))
            self.assert_refused("reconstruct scan.tif --flat 250 --output bad.mha", "scan.tif")
