"""The completions in real shells, and the man page."""

import os
import pty
import re
import select
import shutil
import subprocess
import unittest
from pathlib import Path

from scans import PROGRAM, CommandTest

SHARE = Path(PROGRAM).parent.parent / "share"
# What is typed, and the arguments that it becomes.
CASES = {
    "recon\t": ["reconstruct"],
    "batch --algor\tcg\t": ["batch", "--algorithm", "cgls"],
    "reconstruct my\t--beam=par\t": ["reconstruct", "my scan.h5", "--beam=parallel"],
    "reconstruct --flat my\t--cent=1 --overw\t": ["reconstruct", "--flat", "my scan.h5", "--cent=1", "--overwrite"],
    "info --center au\t--device cp\t": ["info", "--center", "auto", "--device", "cpu"],
    "reconstruct --bin my\t": ["reconstruct", "--bin", "my"],
    "simulate --phantom sh\t--algor\t": ["simulate", "--phantom", "shepp-logan", "--algor"],
}


class Shells(CommandTest):
    def setUp(self):
        super().setUp()
        Path("my scan.h5").touch()

    def type_into(self, shell, setup):
        """The arguments that each case gives a function in the command's place."""
        master, slave = pty.openpty()
        self.addCleanup(os.close, master)
        environment = {"PATH": os.environ["PATH"], "HOME": os.getcwd(), "TERM": "xterm", "INPUTRC": "/dev/null"}
        process = subprocess.Popen(
            ["setsid", "--ctty", *shell], stdin=slave, stdout=slave, stderr=slave, env=environment
        )
        os.close(slave)
        self.addCleanup(process.wait), self.addCleanup(process.kill)

        def enter(line):
            os.write(master, f"{line}\n".encode())
            shown = ""
            while not (answer := re.search(r"GOT(.*)\|END.*READY", shown, re.DOTALL)):
                self.assertTrue(select.select([master], [], [], 60)[0], shown)
                shown += os.read(master, 4096).decode(errors="replace")
            return answer[1].split("|")[1:]

        enter(setup + """; PS1=REA''DY; tomodesk() { printf 'G\\117T'; printf '|%s' "$@" END; echo; }; tomodesk""")
        return {typed: enter("tomodesk " + typed) for typed in CASES}

    def test_bash(self):
        setup = f"source '{SHARE}/bash-completion/completions/tomodesk'"
        self.assertEqual(self.type_into(["bash", "--norc", "-i"], setup), CASES)

    @unittest.skipUnless(shutil.which("zsh"), "there is no zsh")
    def test_zsh(self):
        setup = f"fpath+=('{SHARE}/zsh/site-functions'); autoload compinit; compinit -u"
        found = self.type_into(["zsh", "-f", "-i"], setup)
        # It completes an option with its equals sign.
        self.assertEqual(found, CASES | {"batch --algor\tcg\t": ["batch", "--algorithm=cgls"]})

    @unittest.skipUnless(shutil.which("fish"), "there is no fish")
    def test_fish(self):
        for typed, offered in {
            "recon": ["reconstruct"],
            "batch --algorithm cg": ["cgls"],
            "reconstruct --flat my": ["my scan.h5"],
            "reconstruct --bin my": [],
            "simulate --algor": [],
            "info --no-h": ["--no-health"],
        }.items():
            script = f"source '{SHARE}/fish/vendor_completions.d/tomodesk.fish'; complete -C 'tomodesk {typed}'"
            lines = subprocess.check_output(["fish", "--no-config", "-c", script], text=True).splitlines()
            self.assertEqual([line.split("\t")[0] for line in lines], offered, typed)

    def test_the_man_page_has_every_command_and_option_of_the_help(self):
        page = (SHARE / "man/man1/tomodesk.1").read_text().replace("\\-", "-").replace("\\&", "")
        commands = re.findall(r"^  (\w+)  ", self.call("--help").stdout, re.MULTILINE)
        self.assertIn("doctor", commands)
        for command in commands:
            self.assertIn(f"\n.SS {command}\n", page)
            options = set(re.findall(r"^ {12}(--[\w-]+)", self.call(f"{command} --help").stdout, re.MULTILINE))
            self.assertIn("--json", options)
            for option in options - {"--version"}:
                self.assertIn(f"\\fB{option}\\fR", page)
