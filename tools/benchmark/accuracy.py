"""The accuracy section of the benchmark: what the automatic checks cost, and what multilevel Monte Carlo gains."""

import json
import os
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

CONFIGS = Path(__file__).resolve().parents[2] / "configs"
CHECK_HEADER = ["Job", "Precision", "Steps", "Simulating, s", "Checks, %", "With an empty kernel cache, %"]
# Each with its paths on a CPU, its precision, and any steps_per_year.
CHECKED_JOBS = [
    ("heston", 5e6, "double", None),
    ("heston", 1e7, "double", 100),
    ("local_vol", 3e6, "double", None),
    ("sabr", 4e7, "single", None),
]
LEVEL_HEADER = ["Job", "Target error", "One grid, steps", "s", "Levels, finest steps", "s", "Gain"]


def cold_and_warm(program: Path, job: str, *settings: str) -> list[dict[str, Any]]:
    """The records of a run with an empty kernel cache, and of the same run after it."""
    command = [str(program), "run", str(CONFIGS / f"{job}.toml"), "-o", os.devnull, "--json"]
    command += [word for setting in settings for word in ("--set", f"simulation.{setting}")]
    with tempfile.TemporaryDirectory() as cache:
        environment = {**os.environ, "PATHFOLD_CACHE_DIR": cache}
        runs = [subprocess.run(command, capture_output=True, check=True, env=environment) for _ in range(2)]
    return [json.loads(done.stdout)["run"] for done in runs]


def check_costs(program: Path, has_gpu: bool) -> Iterator[list[str | float]]:
    for job, paths, precision, grid in CHECKED_JOBS:
        settings = [f"paths={paths * (100 if has_gpu else 1)}", f"precision={precision}"]
        cold, warm = cold_and_warm(program, job, *settings, *([f"steps_per_year={grid}"] if grid else []))
        seconds = warm["simulate_seconds"]
        steps = f"{warm['steps']}{', given' if grid else ''}"
        yield [job, precision, steps, seconds, *(100 * done["check_seconds"] / seconds for done in (warm, cold))]


def level_gains(program: Path, has_gpu: bool) -> Iterator[list[str | float]]:
    """Each run chooses its own steps, so both have the same standard error and the same bound on their bias."""
    for job in "custom_cev", "custom_heston", "local_vol":
        target = 1e-3 if has_gpu else 5e-3
        row: list[str | float] = [job, f"{target:g}"]
        seconds = []
        for choice in "false", "true":
            done = cold_and_warm(program, job, "paths=1e12", f"target_error={target}", f"multilevel={choice}")[1]
            seconds.append(done["simulate_seconds"] + done["check_seconds"])
            row += [str(done["steps"]), seconds[-1]]
        yield [*row, seconds[0] / seconds[1]]
