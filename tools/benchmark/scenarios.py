"""The benchmark's scenarios and distributions, each beside the time of the prices alone."""

import json
import random
import statistics
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import books

JOBS = Path(__file__).resolve().parent / "jobs"
HEADER = ["Job", "Study", "Paths", "Precision", "Prices, ms", "Study, ms"]


def single_trade(name: str) -> Callable[[Path], str]:
    return lambda _: (JOBS / f"{name}.toml").read_text()


def exotics(folder: Path) -> str:
    return books.write_book(folder, books.exotic_market(), books.EXOTIC_HEADER, books.exotic_rows(1000)).read_text()


# Each has its paths on a GPU, and its count of historical scenarios, or 0 for a distribution.
CASES = [
    ("European", single_trade("european"), 2**20, 1000),
    ("Asian, 252 fixings", single_trade("asian"), 2**18, 1000),
    ("1,000 exotics", exotics, 2**14, 250),
    ("European", single_trade("european"), 2**32, 0),
    ("Asian, 252 fixings", single_trade("asian"), 2**27, 0),
    ("1,000 exotics", exotics, 2**20, 0),
]


def study_table(folder: Path, days: int) -> str:
    if days == 0:
        return "\n[distribution]\ntrades = false\n"
    draw = random.Random(1).gauss
    lines = [f"{draw(0, 0.012):.5f},{draw(0, 0.006):.5f},{draw(0, 0.0005):.6f}" for _ in range(days)]
    (folder / "days.csv").write_text("\n".join(["spot,vol,rate", *lines]))
    return '\n[scenarios]\nhistory = "days.csv"\n'


def rows(program: Path, has_gpu: bool, runs: int) -> Iterator[list[str | float]]:
    for title, job_text, gpu_paths, days in CASES:
        paths = gpu_paths if has_gpu else max(gpu_paths // 256, 512)
        for precision in "single", "double":
            with tempfile.TemporaryDirectory() as name:
                job = Path(name, "job.toml")
                job.write_text(job_text(job.parent) + study_table(job.parent, days))
                command = [str(program), "run", str(job), "-o", "/dev/null", "--json"]
                for setting in f"paths={paths}", f"precision={precision}", "steps_per_year=252":
                    command += ["--set", f"simulation.{setting}"]
                # The first run fills the kernel cache.
                outputs = [subprocess.run(command, capture_output=True, check=True).stdout for _ in range(runs + 1)]
            results = [json.loads(output) for output in outputs[1:]]
            prices = statistics.median(result["run"]["simulate_seconds"] for result in results)
            study = statistics.median(result["scenarios" if days else "distribution"]["seconds"] for result in results)
            kind = f"{days:,} scenarios" if days else "distribution"
            yield [title, kind, f"{paths:,}", precision, 1e3 * prices, 1e3 * study]
