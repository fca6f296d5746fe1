"""Runs that a test meets half way."""

import contextlib
import subprocess
import time
from pathlib import Path

from scans import PROGRAM


@contextlib.contextmanager
def running(line, output="result.mha"):
    """A reconstruction into `output` that has saved a checkpoint. It is killed when the block ends."""
    words = [PROGRAM, "reconstruct", *line.split(), "--checkpoint-interval", "0"]
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as process:
        try:
            while process.poll() is None and not Path(f"{output}.checkpoint/saved-0.json").exists():
                time.sleep(0.001)
            yield process
        finally:
            process.kill()
