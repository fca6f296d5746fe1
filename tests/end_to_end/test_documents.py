"""The PDF report and the CSV tables hold the results, and names as text."""

import csv
import json
import os
import re
import subprocess
import zlib
from pathlib import Path

import numpy as np
from scans import PROGRAM, CommandTest, integrals, write_mha

BALLS = [((0.0, 0.0, 0.0), 14.0, 0.03), ((4.0, 2.0, 0.0), 4.0, -0.03)]


def streams(name: str) -> list[tuple[bytes, bytes]]:
    """Each one's dictionary and content."""
    found = re.findall(rb" obj\n(<<(?:(?!endobj).)*?)stream\n(.*?)\nendstream", Path(name).read_bytes(), re.DOTALL)
    return [(head, zlib.decompress(body) if b"FlateDecode" in head else body) for head, body in found]


def text_of(name: str) -> str:
    """Latin letters alone, without spaces, since lines may break anywhere."""
    pages = b"".join(body for _, body in streams(name) if b"\nBT\n" in body).replace(b"\\\n", b"")
    pieces = re.findall(rb"\(((?:\\.|[^\\)])*)\)", pages)
    return re.sub(rb"\\(?=[()])", b"", b"".join(pieces)).decode("unicode_escape").replace(" ", "")


class Documents(CommandTest):
    def run_words(self, *words: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run([PROGRAM, *words, "--json"], capture_output=True, text=True, errors="replace")

    def test_the_report_shows_the_results_the_job_and_the_pore(self) -> None:
        name = "<b>Zähne & (co).mha"
        write_mha(name, integrals(np.arange(90) * 2.0, 40, 40, balls=BALLS))
        options = "--values attenuation --denoise median --output a.mha --report a.pdf"
        found = json.loads(self.run_words("reconstruct", name, *options.split()).stdout)
        text = text_of("a.pdf")
        volume, porosity = f"Materialvolume{found['material_volume']:.5g}mm³", f"{100 * found['porosity']:.4g}%"
        for words in (name, volume, porosity, "Denoise median", "Porosity by slice", "Sphericity"):
            self.assertIn(words.replace(" ", ""), text)
        images = [(head, body) for head, body in streams("a.pdf") if b"/Subtype /Image" in head]
        self.assertEqual(len(images), 3)
        red, _, blue = np.frombuffer(images[0][1], "u1").reshape(400, 400, 3).astype(int).transpose(2, 0, 1)
        rows, columns = np.nonzero(red - blue > 100)
        np.testing.assert_allclose([rows.mean(), columns.mean(), np.sqrt(len(rows) / np.pi)], [180, 240, 40], atol=3)

    def test_a_report_without_fonts_is_refused(self) -> None:
        write_mha("a.mha", np.pad(np.ones((9, 9, 9)), 4))
        Path("none.conf").write_text("<fontconfig/>")
        bare = os.environ | {"FONTCONFIG_FILE": str(Path("none.conf").absolute())}
        self.assert_refused("measure a.mha --threshold 0.5 --report a.pdf", "a.pdf", "font", env=bare)
        self.assertFalse(Path("a.pdf").exists())

    def test_names_stay_text_in_the_summary(self) -> None:
        names = {"=1+2": "'=1+2", "007": "007", 'a,"b"\nc': 'a,"b"\nc', "歯": "歯", "\udcffx": "\ufffdx"}
        for name in names:
            write_mha(name + ".mha", integrals(np.arange(90) * 2.0, 40, 40, balls=BALLS))
        self.report("reconstruct 007.mha --values attenuation --output a.mha --save-job job.json")
        scans = [name + ".mha" for name in names]
        done = self.run_words("batch", "job.json", *scans, "--output", "out/{name}.mha", "--summary", "all.csv")
        self.assertEqual(done.returncode, 0, done.stderr)
        with open("all.csv", encoding="utf-8", newline="") as file:
            titles = file.readline().strip().split(",")
            rows = [dict(zip(titles, row, strict=True)) for row in csv.reader(file, quoting=csv.QUOTE_NONNUMERIC)]
        self.assertEqual([row["name"] for row in rows], [name + ".mha" for name in names.values()])
        self.assertEqual({(row["pores"], row["median_thickness_mm"], row["error"]) for row in rows}, {(1, "", "")})
        np.testing.assert_allclose([row["porosity"] for row in rows], (4 / 14) ** 3, 0.05)
