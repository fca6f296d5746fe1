"""Runs the manual's commands as they are printed, and follows its links."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import h5py
import numpy as np
import tifffile
from scans import PROGRAM, CommandTest, integrals

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^```\w*\n(.*?)^```|\n\n((?:    [^\n]*\n)+)", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"(mpirun -n \d+ |(\./run exec )?build/bin/)?tomodesk |mkdir \w+$")
# The doctor's verdict depends on the machine, and it has tests of its own.
NOT_RUN = re.compile(r" (SCAN|VOLUME|STACK)\b|\[|--device cuda|tomodesk doctor")


def examples(page):
    """The commands of each block that has some. Synopses, and commands that need a GPU, are left out."""
    for fenced, indented in BLOCK.findall(page.read_text()):
        lines = [line.strip() for line in (fenced or indented).replace("\\\n", "").splitlines()]
        commands = [line for line in lines if COMMAND.match(line) and not NOT_RUN.search(line)]
        if os.environ["TOMODESK_MPI"] != "ON":
            commands = [line for line in commands if not line.startswith("mpirun")]
        if any("tomodesk" in line for line in commands):
            yield [re.sub(r"^(\./run exec )?build/bin/", "", line) for line in commands]


def write_scans():
    """What the examples name. `frames` is the cone-beam scan of the job in docs/reference/jobs.md."""
    angles, magnified = np.arange(180) * 2.0, 0.2 * 80 / 600
    Path("frames").mkdir()
    for view, lines in enumerate(integrals(angles, columns=128, rows=8, source=80 / magnified, center=65.5)):
        tifffile.imwrite(f"frames/{view}.tif", (100 + 5000 * np.exp(-lines)).astype("u2"))
    tifffile.imwrite("flat.tif", np.full((8, 128), 5100, "u2"))
    tifffile.imwrite("dark.tif", np.full((8, 128), 100, "u2"))
    Path("job.json").write_text(BLOCK.search((ROOT / "docs/reference/jobs.md").read_text())[1])
    for sample in "samples/bone", "samples/tooth":
        shutil.copytree("frames", f"{sample}/frames", copy_function=os.link)
        shutil.copy("flat.tif", sample)
    with h5py.File("scan.h5", "w") as file:
        file["exchange/data"] = 5000 * np.exp(-integrals(angles[:90], center=33))
        file["exchange/data_white"] = np.full((1, 16, 64), 5000.0)
        file["exchange/theta"] = angles[:90]
    tifffile.imwrite("sinogram.tif", integrals(angles[:90], rows=1)[:, 0].astype("f4"))


def anchors(page):
    titles = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]


class Manual(CommandTest):
    def test_the_examples_run(self):
        write_scans()
        scans = set(Path().iterdir())
        environment = os.environ | {"PATH": f"{Path(PROGRAM).parent}:{os.environ['PATH']}"}
        blocks = [(page.name, commands) for page in PAGES for commands in examples(page)]
        self.assertLessEqual({"README.md", "command-line.md", "batches.md"}, {name for name, _ in blocks})
        for name, commands in blocks:
            with self.subTest(name):
                for command in commands:
                    output = re.search(r"--output ([\w.]+)", command)
                    # Lines of one block may be alternatives.
                    if output:
                        Path(output[1]).unlink(missing_ok=True)
                    done = subprocess.run(["bash", "-c", command], capture_output=True, text=True, env=environment)
                    self.assertEqual(done.returncode, 0, f"{command}\n{done.stderr}")
                    if output and "--dry-run" not in command:
                        self.assertTrue(Path(output[1]).exists(), command)
            for made in set(Path().iterdir()) - scans:
                shutil.rmtree(made) if made.is_dir() else made.unlink()

    def test_links_lead_somewhere_and_the_readme_lists_every_page(self):
        for page in PAGES:
            for file, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
                with self.subTest(page=page.name, file=file, anchor=anchor):
                    target = page.parent / file if file else page
                    self.assertTrue(target.exists())
                    if anchor:
                        self.assertIn(anchor, anchors(target))
        for page in PAGES[1:]:
            self.assertIn(f"({page.relative_to(ROOT)})", PAGES[0].read_text())
