"""tomodesk doctor on the real machine, whatever it has."""

import json
import os
import shlex
from pathlib import Path

from scans import PROGRAM, CommandTest

HEADLESS = {name: value for name, value in os.environ.items() if "DISPLAY" not in name}
ON_DISPLAY = shlex.quote(str(Path(__file__).resolve().parents[2] / "packaging" / "on_virtual_display.sh"))


class Doctor(CommandTest):
    def checks(self, launcher=""):
        done = self.call("doctor --json", launcher, env=HEADLESS)
        self.last = json.loads(done.stdout)
        checks = {check["name"]: check for check in self.last["checks"]}
        failed = any(check["status"] == "failed" for check in checks.values())
        self.assertEqual(done.returncode, int(failed), done.stderr)
        return checks

    def test_it_reconstructs_on_the_cpu_and_needs_no_display(self):
        checks = self.checks()
        self.assertEqual(checks["cpu"]["status"], "ok")
        self.assertRegex(checks["cpu"]["found"], r"^\d+ threads, \S+\. ")
        self.assertEqual(checks["opengl"]["status"], "absent")
        self.assertIn("driver", checks)
        self.assertEqual(os.listdir(), [])
        self.assertRegex(self.call("doctor", env=HEADLESS).stdout, r"\ncpu +ok +\d+ threads")
        self.assert_refused("doctor --center 3", "--center", "doesn't take")

    def test_it_asks_the_window_for_opengl(self):
        if not Path(PROGRAM).with_name("tomodesk-gui").exists():
            self.skipTest("the window is not built")
        found = self.checks(ON_DISPLAY)["opengl"]
        self.assertEqual(found["status"], "ok", found)
        self.assertRegex(found["found"], r"^OpenGL \d\.\d.* on \w")
        found = self.checks(f"{ON_DISPLAY} env QT_XCB_GL_INTEGRATION=none")["opengl"]
        self.assertEqual(found["status"], "failed", found)
        self.assertIn("Mesa", found["advice"])
        self.assertIn("opengl", self.last["error"])
