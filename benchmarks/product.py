"""Run the `upswell` command as a user would, and measure the process."""

import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

UPSWELL = (sys.executable, "-m", "upswell")


@dataclass(frozen=True)
class Run:
    wall_s: float
    cpu_s: float
    peak_mb: float
    output: str


def timed(*command: object, env: dict[str, str] | None = None, keep_output: bool = True) -> Run:
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        began = time.perf_counter()
        words = [str(word) for word in command]
        process = subprocess.Popen(
            words, stdout=output, stderr=errors, env=os.environ | (env or {})
        )
        _, status, usage = os.wait4(process.pid, 0)
        wall_s, process.returncode = time.perf_counter() - began, os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if process.returncode:
            raise SystemExit(f"{' '.join(words)} failed:\n{errors.read()}")
        peak_mb = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
        return Run(
            wall_s, usage.ru_utime + usage.ru_stime, peak_mb, output.read() if keep_output else ""
        )


def replay(stream: Path, env: dict[str, str] | None = None) -> Run:
    """Replay a stream's folder into a state inside it."""
    orders = ("--orders", stream / "orders.csv") if (stream / "orders.csv").exists() else ()
    posts = stream / "posts.jsonl"
    return timed(*UPSWELL, "replay", posts, *orders, "--state", stream / "state", env=env)


def records(stream: Path, *command: str) -> list[dict[str, Any]]:
    output = timed(*UPSWELL, *command, "--format", "jsonl", "--state", stream / "state").output
    return [json.loads(line) for line in output.split("\n") if line]


def show(what: str, figures: object) -> None:
    print(f"{what}: {json.dumps(figures)}", flush=True)
