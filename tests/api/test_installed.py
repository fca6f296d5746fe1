"""The example of docs/reference/cpp.md, built against an installation that has been moved."""

import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
EXAMPLE = ROOT / "examples/cpp"


class Installed(unittest.TestCase):
    def output(self, *words: str | Path) -> str:
        done = subprocess.run(words, capture_output=True, text=True)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        return done.stdout

    def test_the_example_reconstructs_its_cube(self) -> None:
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        build = os.environ["TOMODESK_BUILD_DIR"]
        self.output("cmake", "--install", build, "--component", "development", "--prefix", folder / "first")
        prefix = (folder / "first").rename(folder / "moved here")
        self.output("cmake", "-S", EXAMPLE, "-B", folder / "build", f"-DCMAKE_PREFIX_PATH={prefix}")
        self.output("cmake", "--build", folder / "build")
        middle = self.output(folder / "build/example", folder / "cube.mha").split()[0]
        self.assertAlmostEqual(float(middle), 0.02, delta=2e-4)
        self.assertIn(b"ElementSpacing = 0.5 0.5 0.5\n", (folder / "cube.mha").read_bytes())

    def test_the_manual_quotes_the_example(self) -> None:
        blocks = dict(re.findall(r"```(cpp|cmake)\n(.*?)```", (ROOT / "docs/reference/cpp.md").read_text(), re.DOTALL))
        for language, name in [("cpp", "main.cpp"), ("cmake", "CMakeLists.txt")]:
            self.assertIn(" ".join(blocks[language].split()), " ".join((EXAMPLE / name).read_text().split()))


if __name__ == "__main__":
    unittest.main()
