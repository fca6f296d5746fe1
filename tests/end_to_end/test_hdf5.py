"""HDF5's ways to store and describe frames give the volume of the plain stack, and never zeros for what is missing."""

import os
import resource
import shutil
from pathlib import Path

import h5py
import hdf5plugin
import numpy as np
from test_readers import ANGLES, CONE, COUNTS, INTEGRALS, ReaderTest

OPTIONS = f"--flat 5000 {CONE}"
ENDLESS = h5py.h5s.UNLIMITED


def write_source(name, frames, **storage):
    with h5py.File(name, "w") as file:
        file.create_dataset("d", data=frames, **storage)


def endless(start, stride, block, rows=range(16)):
    space = h5py.h5s.create_simple((1, 16, 64), (ENDLESS, 16, 64))
    space.select_hyperslab((start, rows.start, 0), (ENDLESS, 1, 1), (stride, 1, 1), (block, len(rows), 64))
    return space


def write_unlimited(*mappings):
    creation = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    for target, name, part in mappings:
        creation.set_virtual(target, name.encode(), b"d", part)
    with h5py.File("scan.h5", "w") as file:
        h5py.h5d.create(file.create_group("exchange").id, b"data", h5py.h5t.STD_U16LE, endless(0, 1, 1), dcpl=creation)


def write_virtual(names, source="d"):
    each = len(COUNTS) // len(names)
    layout = h5py.VirtualLayout(COUNTS.shape, "u2")
    for k, name in enumerate(names):
        layout[k * each : (k + 1) * each] = h5py.VirtualSource(name, source, (each, 16, 64))
    with h5py.File("scan.h5", "w") as file:
        file.create_virtual_dataset("exchange/data", layout)


def write_fields(name, fields):
    """A field may be a pair of its value and its attributes, and a group is a dictionary of attributes."""
    with h5py.File(name, "w") as file:
        for path, field in fields.items():
            value, attributes = field if isinstance(field, tuple) else (field, {})
            if isinstance(value, dict):
                file.require_group(path).attrs.update(value)
            else:
                file.create_dataset(path, data=value).attrs.update(attributes)


def level(value, count=1):
    return np.full((count, 16, 64), value, "u2")


def write_nxtomo(frames=COUNTS, flats=(5000, 5000), dark=0, entry=None, name="scan.nx", **fields):
    """A dark, a flat, the frames and a flat. Keywords are fields, with __ for /."""
    fields = {
        "definition": "NXtomo",
        "instrument": {"NX_class": "NXinstrument"},
        "source": {"NX_class": "NXsource"},
        "source__distance": (-0.1, {"units": "m"}),
        "detector": {"NX_class": "NXdetector"},
        "detector__distance": (15, {"units": "cm"}),
        "detector__x_pixel_size": (2500, {"units": "um"}),
        "detector__data": np.concatenate([level(dark), level(flats[0]), frames, level(flats[1])]),
        "detector__image_key": [2, 1, *[0] * len(frames), 1],
        "sample": {"NX_class": "NXsample"},
        "sample__rotation_angle": np.r_[0, 0, -ANGLES[: len(frames)], 0],
    } | fields
    places = {key: "instrument/" * key.startswith(("source", "detector")) + key.replace("__", "/") for key in fields}
    attributes = {"NX_class": "NXentry"} | (entry or {})
    write_fields(name, {"entry": attributes} | {f"entry/{places[key]}": field for key, field in fields.items()})


def turn(degrees, *vector):
    return degrees, {"transformation_type": "rotation", "vector": vector, "units": "deg"}


def open_files(soft, hard):
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))}


class Hdf5(ReaderTest):
    def test_chunks_across_the_frames_are_unpacked_once(self):
        for chunks in ((120, 1, 64), (50, 16, 40)):
            with h5py.File("scan.h5", "w") as file:
                file.create_dataset("exchange/data", data=COUNTS, chunks=chunks, compression="gzip")
            self.check(f"scan.h5 --flat 5000 {CONE} --memory-limit 1M", 1e-4)
            self.assertIn("unpack", self.last["seconds"])

    def test_hdf5_compressions(self):
        plugins = [hdf5plugin.Bitshuffle(), hdf5plugin.Blosc(), hdf5plugin.Blosc2(), hdf5plugin.LZ4()]
        own = [{"compression": "gzip"}, {"compression": "gzip", "shuffle": True, "fletcher32": True}]
        for k, compression in enumerate([*own, *plugins, hdf5plugin.Zstd(), hdf5plugin.BZip2()]):
            with h5py.File("scan.h5", "w") as file:
                file.create_dataset("exchange/data", data=COUNTS, chunks=(1 + 6 * (k % 2), 5, 64), **compression)
            self.check(f"scan.h5 --flat 5000 {CONE} --memory-limit 1M", 1e-4)

    def test_more_sources_than_may_be_open(self):
        names = [f"{view}.h5" for view in range(len(COUNTS))]
        for view, name in enumerate(names):
            write_source(name, COUNTS[view : view + 1])
        write_virtual(names)
        self.check(f"scan.h5 {OPTIONS}", **open_files(60, 60))

    def test_sources_past_the_memory_limit_are_refused_before_they_are_opened(self):
        write_source("one.h5", COUNTS[:1])
        layout = h5py.VirtualLayout((9000, 16, 64), "u2")
        source = h5py.VirtualSource("one.h5", "d", (1, 16, 64))
        for view in range(9000):
            layout[view : view + 1] = source
        with h5py.File("many.h5", "w") as many, h5py.File("scan.h5", "w") as scan:
            many.create_virtual_dataset("d", layout)
            scan["exchange/data"] = h5py.ExternalLink("many.h5", "d")
        self.assert_refused("info scan.h5 --memory-limit 100M", "9000 sources", "--memory-limit")
        self.assertEqual(self.report("info scan.h5 --memory-limit 200M --estimate off")["views"], 9000)

    def test_a_file_of_no_known_layout(self):
        Path("a").mkdir()
        write_fields("a/one.h5", {"run/images": COUNTS, "run/motors": np.ones((len(COUNTS), 3))})
        write_fields("all.h5", {"images": COUNTS + 9, "flats": level(5009, 2), "dark": level(9)[0]})
        write_fields("rows.h5", {"images": COUNTS.transpose(1, 0, 2)})
        write_fields("scan.h5", {"exchange/data": COUNTS})
        right = self.volume(f"scan.h5 {OPTIONS}")
        for scan in (f"a {OPTIONS}", f"all.h5 {CONE}", f"rows.h5 --stack-order sinograms {OPTIONS}"):
            np.testing.assert_allclose(self.volume(scan), right, atol=1e-5 * right.max(), err_msg=scan)
        write_fields("two.h5", {"first": COUNTS, "second": COUNTS})
        self.assert_refused("info two.h5", "first", "second")

    def test_virtual_datasets_read_as_the_library_reads_them(self):
        """Random boxes, from random places of sources of other types, in any order, and through another level."""
        for depth in (1, 2, 2):
            cuts = [np.unique([0, *self.random.integers(1, size, 3), size]) for size in COUNTS.shape]
            layout = h5py.VirtualLayout(COUNTS.shape, "f4")
            corners = list(np.ndindex(*(len(each) - 1 for each in cuts)))
            for k, corner in enumerate(self.random.permutation(corners)):
                box = tuple(slice(each[at], each[at + 1]) for each, at in zip(cuts, corner, strict=True))
                steps, starts = self.random.integers(1, 3, 3), self.random.integers(0, 3, 3)
                source = np.zeros(starts + steps * COUNTS[box].shape, self.random.choice(["<u2", ">i4", "f8"]))
                part = tuple(slice(start, None, step) for start, step in zip(starts, steps, strict=True))
                source[part] = COUNTS[box]
                write_source(f"{k}.h5", source, compression="gzip" if k % 2 else None)
                layout[box] = h5py.VirtualSource(f"{k}.h5", "d", source.shape)[part]
            with h5py.File("inner.h5" if depth == 2 else "scan.h5", "w") as file:
                np.testing.assert_array_equal(file.create_virtual_dataset("exchange/data", layout), COUNTS)
            if depth == 2:
                write_virtual(["inner.h5"], "exchange/data")
            self.check(f"scan.h5 {OPTIONS}")

    def test_frames_and_angles_from_a_file_each(self):
        frames, angles = h5py.VirtualLayout(COUNTS.shape, "u2"), h5py.VirtualLayout(ANGLES.shape, "f8")
        for view, angle in enumerate(ANGLES):
            write_fields(f"{view}.h5", {"frame": COUNTS[view], "angle": [angle]})
            frames[view] = h5py.VirtualSource(f"{view}.h5", "frame", (16, 64))
            angles[view : view + 1] = h5py.VirtualSource(f"{view}.h5", "angle", (1,))
        with h5py.File("scan.h5", "w") as file:
            file.create_virtual_dataset("exchange/data", frames)
            file.create_virtual_dataset("exchange/theta", angles)
        self.check(f"scan.h5 {OPTIONS.removesuffix('--angles 0:3')} --memory-limit 2M", 1e-4)

    def test_sources_with_deep_chunks_behind_a_symbolic_link(self):
        for k in range(2):
            write_source(f"{k}.h5", COUNTS[60 * k :][:60], chunks=(25, 8, 64), compression="gzip")
        write_virtual(["0.h5", "1.h5"])
        Path("elsewhere").mkdir()
        Path("elsewhere/link.h5").symlink_to("../scan.h5")
        os.chdir("elsewhere")
        self.check(f"link.h5 {OPTIONS}")

    def test_interleaved_writers(self):
        for block in (1, 4):
            blocks = COUNTS.reshape(-1, block, 16, 64)
            halves = [blocks[k::2].reshape(-1, 16, 64) for k in range(2)]
            for k in range(2):
                write_source(f"{k}.h5", halves[k], maxshape=(None, 16, 64))
            write_unlimited(*((endless(k * block, 2 * block, block), f"{k}.h5", endless(0, 1, 1)) for k in range(2)))
            self.check(f"scan.h5 {OPTIONS}")
            write_source("0.h5", halves[0][:-1], maxshape=(None, 16, 64))
            self.assert_refused("info scan.h5", "0.h5", "cut short")

    def test_numbered_sources(self):
        for k in range(12):
            write_source(f"100%_{k}.h5", COUNTS[10 * k :][:10])
        write_unlimited((endless(0, 10, 10), "100%%_%b.h5", h5py.h5s.create_simple((10, 16, 64))))
        self.check(f"scan.h5 {OPTIONS}")
        with h5py.File("100%_11.h5", "w") as file:
            file.create_dataset("d", (10, 16, 64), "u2", chunks=(1, 16, 64))[:9] = COUNTS[110:119]
        self.assert_refused("info scan.h5", "100%_11.h5", "cut short")
        os.remove("100%_5.h5")
        self.assert_refused("info scan.h5", "100%_5.h5", "missing")

    def test_external_files_are_those_beside_the_scan(self):
        data, cut = COUNTS.tobytes(), 50001
        Path("run").mkdir()
        Path("run/a.raw").write_bytes(b"header" + data[:cut])
        Path("run/b.raw").write_bytes(data[cut:])
        Path("b.raw").write_bytes(bytes(len(data)))
        with h5py.File("run/scan.h5", "w") as file:
            members = [("a.raw", 6, cut), ("b.raw", 0, h5py.h5f.UNLIMITED)]
            file.create_dataset("exchange/data", COUNTS.shape, "<u2", external=members)
        self.check(f"run/scan.h5 {OPTIONS}")

        write_virtual(["run/scan.h5"], "exchange/data")
        self.assert_refused("info scan.h5", "a.raw", "HDF5_EXTFILE_PREFIX")
        self.check(f"scan.h5 {OPTIONS}", launcher="env HDF5_EXTFILE_PREFIX=${ORIGIN}")

        shutil.copy("run/a.raw", "run/b.raw")
        self.assert_refused("info run/scan.h5", "b.raw", "cut off")

    def test_a_virtual_dataset_over_one_that_has_grown(self):
        write_source("0.h5", COUNTS, maxshape=(None, 16, 64))
        write_unlimited((endless(0, 1, 1), "0.h5", endless(0, 1, 1)))
        os.rename("scan.h5", "inner.h5")
        write_virtual(["inner.h5"], "exchange/data")
        self.check(f"scan.h5 {OPTIONS}")

    def test_a_missing_source_at_the_end_is_refused(self):
        write_source("0.h5", COUNTS, maxshape=(None, 16, 64))
        write_unlimited((endless(0, 1, 1), "0.h5", endless(0, 1, 1)), (endless(500, 1, 1), "1.h5", endless(0, 1, 1)))
        self.assert_refused("info scan.h5", "1.h5", "missing")

    def test_gaps_between_modules_are_dead_pixels(self):
        write_source("0.h5", COUNTS, maxshape=(None, 16, 64))
        write_unlimited(
            *((endless(0, 1, 1, rows), "0.h5", endless(0, 1, 1, rows)) for rows in (range(1), range(2, 16)))
        )
        self.check(f"scan.h5 {OPTIONS}", 0.02)
        self.assertIn("dead", " ".join(self.last["warnings"]))

    def test_an_overlap_does_not_make_up_for_a_gap(self):
        write_source("0.h5", COUNTS[:60])
        layout = h5py.VirtualLayout(COUNTS.shape, "u2")
        layout[:60] = layout[59:119] = h5py.VirtualSource("0.h5", "d", (60, 16, 64))
        with h5py.File("scan.h5", "w") as file:
            file.create_virtual_dataset("exchange/data", layout)
        self.assert_refused("info scan.h5", f"only {119 * 16 * 64} of")

    def test_a_volume_beside_the_scan_is_not_taken_for_it(self):
        os.mkdir("run")
        write_fields("run/scan.h5", {"exchange/data": COUNTS})
        self.report(f"reconstruct run {OPTIONS} --output run/a.h5")
        self.check(f"run {OPTIONS}")

    def test_nxtomo_states_a_cone_beam(self):
        for at_sample in (None, 1, 2.5):
            write_nxtomo(**{"sample__x_pixel_size": (at_sample, {"units": "mm"})} if at_sample else {})
            self.check("scan.nx")
        write_nxtomo(sample__rotation_angle=turn(ANGLES, 0, -1, 0))
        self.check("scan.nx")

    def test_a_far_source_is_a_parallel_beam(self):
        for source, pixel in ((145, 2.5), (7.5, 2.5 / 1.02)):
            write_nxtomo(source__distance=(source, {"units": "m"}), detector__x_pixel_size=(2.5, {"units": "um"}))
            found = self.report("info scan.nx")
            self.assertEqual(found["beam"], "parallel")
            self.assertAlmostEqual(found["voxel_size"] * 1000, pixel)
        write_nxtomo(source__distance=(-100, {"units": "furlong"}))
        found = self.report("info scan.nx")
        self.assertEqual(found["beam"], "parallel")
        self.assertIn("furlong", " ".join(found["warnings"]))

    def test_nxtomo_flips_in_each_layout(self):
        across, down, both = COUNTS[:, :, ::-1], COUNTS[:, ::-1], COUNTS[:, ::-1, ::-1]
        x, y, z = turn(180, 1, 0, 0), turn(-180, 0, 1, 0), turn(180, 0, 0, 1)
        new = {"version": 2.1, "NeXus_Coordinate_System": "McStas"}
        for frames, entry, flags, turns in (
            (across, {"version": 1.2}, {"x": True, "y": False}, []),
            (both, {}, {"x": 1, "y": "True"}, []),
            (across, {"version": 1.3}, {}, [z, turn(0, 0, 1, 0)]),
            (down, {"version": "1.5"}, {}, [y]),
            (across, new, {"x": True}, [y]),
            (down, new, {}, [x]),
            (both, {}, {}, [x, y]),
            (down, new, {}, [z, y]),
        ):
            fields = {f"detector__{axis}_flipped": value for axis, value in flags.items()}
            fields |= {f"detector__transformations__r{k}": each for k, each in enumerate(turns)}
            write_nxtomo(frames, entry=entry, **fields)
            self.check("scan.nx")

    def test_monitor_and_exposures_are_allowed_for(self):
        current, exposure = np.linspace(1.3, 0.7, 122), np.r_[2, np.full(60, 4), np.full(60, 5), 3]
        lit = np.round(100 + 2000 * (current * exposure)[1:-1, None, None] * np.exp(-INTEGRALS)).astype("u2")
        faulty = np.where(np.arange(122) % 40 == 9, 0, current)
        for monitor in (200 * current, 1e6 * current * exposure, faulty):
            fields = {"control__data": np.r_[np.nan, monitor], "detector__count_time": np.r_[0, exposure]}
            write_nxtomo(lit, (100 + 5200, 100 + 4200), 100, **fields)
            self.check("scan.nx", 2e-3)
        for nonsense in (np.zeros(123), self.random.normal(size=123), [1, 2, 3]):
            write_nxtomo(control__data=nonsense, oven={"NX_class": "NXmonitor"}, oven__data=np.arange(20, 143))
            self.check("scan.nx")

    def test_masked_pixels_are_filled_in(self):
        self.right = self.volume(f"plain.mha {OPTIONS} --estimate off")
        frames, mask = COUNTS.copy(), np.zeros((16, 64), "u4")
        frames[:, 5, 20] //= 2
        mask[5, 20], mask[9, :] = 16, 2**31
        for stored in (mask, mask == 16, np.tile(mask, (123, 1, 1))):
            write_nxtomo(frames, detector__pixel_mask=stored)
            self.check("scan.nx --estimate off", 0.01)
            self.assertIn("pixel", " ".join(self.last["warnings"]))

    def test_data_exchange_states_what_it_lacks(self):
        cone = "--source-axis 100 --source-detector 250"
        for dark, flat, turning in (("dark_field_", "flat_field_", "rotation_"), ("", "", "")):
            fields = {
                "exchange/data": np.roll(COUNTS, -10, 0) + 200,
                "exchange/data_dark": level(0),
                f"process/acquisition/dark_fields/{dark}value": [200.0],
                f"process/acquisition/flat_fields/{flat}value": [5200.0],
                f"process/acquisition/rotation/{turning}start": [30.0],
                f"process/acquisition/rotation/{turning}step": ([np.radians(3)], {"units": "rad"}),
                "measurement/instrument/detection_system/objective/resolution": ([2500.0], {"units": "μm"}),
            }
            write_fields("scan.h5", fields)
            self.check(f"scan.h5 {cone}")
        taken = {"data": COUNTS + 70, "data_dark": level(70), "data_white": level(5070), "theta": ANGLES}
        write_fields("scan.h5", fields | {f"exchange/{name}": value for name, value in taken.items()})
        self.check(f"scan.h5 {cone}")

    def test_flats_and_darks_in_a_file_of_their_own(self):
        write_fields("scan.h5", {"exchange/data": COUNTS + 70})
        flats, darks = np.concatenate([level(5000), level(5140)]), level(70)
        write_nxtomo(COUNTS[:0], (5000, 5140), 70, name="a.nxs")
        write_fields("b.h5", {"exchange/data_white": flats, "exchange/data_dark": darks})
        write_fields("c.hdf5", {"run/flat": flats, "run/dark": darks, "run/times": np.ones((2, 3))})
        for name in ("a.nxs", "b.h5", "c.hdf5"):
            self.check(f"scan.h5 --flat {name} --dark {name} {CONE}")

        write_fields("d.h5", {"camera/data": flats, "camera/pixel_mask": darks[0]})
        with h5py.File("d.h5", "a") as file:
            file["plot/data"], file["plot/loop"] = h5py.SoftLink("/camera/data"), h5py.SoftLink("/plot")
        write_fields("e.h5", {"exchange/data": flats, "exchange/data_white": level(0)})
        for name in ("d.h5", "e.h5"):
            self.check(f"scan.h5 --flat {name} --dark 70 {CONE}")

        write_fields("f.h5", {"first": flats, "second": flats})
        self.assert_refused(f"info scan.h5 --flat f.h5 {CONE}", "--flat", "/first", "/second")
        write_fields("g.h5", {"exchange/data": COUNTS, "exchange/data_dark": darks})
        self.assert_refused(f"info scan.h5 --flat g.h5 {CONE}", "data_white")
