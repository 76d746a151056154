"""The accuracy section of the benchmark: what the automatic checks cost, and what multilevel Monte Carlo gains."""

import json
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

CONFIGS = Path(__file__).resolve().parents[2] / "configs"
CHECK_HEADER = ["Job", "Precision", "Steps", "Simulating, s", "Checks, %"]
LEVEL_HEADER = ["Job", "Target error", "One grid, steps", "s", "Levels, finest steps", "s", "Gain"]


def run(program: Path, job: str, *settings: str) -> dict[str, Any]:
    """The second of two runs, whose kernels are in the cache."""
    with tempfile.TemporaryDirectory() as folder:
        command = [str(program), "run", str(CONFIGS / f"{job}.toml"), "-o", f"{folder}/out.h5", "--json"]
        command += [word for setting in settings for word in ("--set", f"simulation.{setting}")]
        for _ in range(2):
            done = subprocess.run(command, capture_output=True, check=True)
    return dict(json.loads(done.stdout)["run"])


def check_costs(program: Path, has_gpu: bool) -> Iterator[list[str | float]]:
    for job, paths in ("heston", 1e7), ("sabr", 2e7), ("custom_heston", 2e6), ("local_vol", 2e6):
        for precision in "double", "single":
            done = run(program, job, f"paths={paths * (50 if has_gpu else 1)}", f"precision={precision}")
            seconds = done["simulate_seconds"]
            yield [job, precision, str(done["steps"]), seconds, 100 * done["check_seconds"] / seconds]


def level_gains(program: Path, has_gpu: bool) -> Iterator[list[str | float]]:
    """Each run chooses its own steps, so both have the same standard error and the same bound on their bias."""
    for job in "custom_cev", "custom_heston", "local_vol":
        target = 1e-3 if has_gpu else 5e-3
        row: list[str | float] = [job, f"{target:g}"]
        seconds = []
        for choice in "false", "true":
            done = run(program, job, "paths=1e12", f"target_error={target}", f"multilevel={choice}")
            seconds.append(done["simulate_seconds"] + done["check_seconds"])
            row += [str(done["steps"]), seconds[-1]]
        yield [*row, seconds[0] / seconds[1]]
