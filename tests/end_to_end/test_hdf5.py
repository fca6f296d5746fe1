"""HDF5's ways to store frames give the volume of the plain stack, and never zeros for what is missing."""

import os
import resource
import shutil
from pathlib import Path

import h5py
import hdf5plugin
from test_readers import CONE, COUNTS, ReaderTest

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
        self.check(f"scan.h5 {OPTIONS}", **open_files(50, 1000))
        self.assert_refused("info scan.h5", "121 files", "ulimit", **open_files(50, 100))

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
