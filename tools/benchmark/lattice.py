"""The lattice section of the benchmark: 1,024 options of 2,048 steps each."""

import json
import random
import shutil
import statistics
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from device_time import kernel_milliseconds

OPTIONS = 1024
ASSETS = 32
HEADER = ["Workload", "Precision", "GPU kernels, ms", "One CPU core, ms"]


def job_text(option: str, exercise: str) -> str:
    """Terms in the ranges of NVIDIA's binomialOptions sample."""
    draw = random.Random(1).uniform
    text = "[market]\nrate = 0.06\n"
    for i in range(ASSETS):
        text += f'[asset.A{i}]\nmodel = "black_scholes"\nspot = {draw(5, 30)}\nvol = 0.1\n'
    for i in range(OPTIONS):
        text += (
            f'[[trade]]\nid = "t{i}"\ntype = "vanilla"\nasset = "A{i % ASSETS}"\noption = "{option}"\n'
            f'strike = {draw(1, 100)}\nmaturity = {draw(0.25, 10)}\nexercise = "{exercise}"\n'
            'method = "binomial"\nsteps = 2048\n'
        )
    return text


def core_milliseconds(command: list[str]) -> float:
    done = subprocess.run([*command, "--backend", "cpu", "--threads", "1"], capture_output=True, check=True)
    return 1e3 * float(json.loads(done.stdout)["run"]["simulate_seconds"])


def rows(program: Path, has_gpu: bool, runs: int) -> Iterator[list[str | float]]:
    for option, exercise in ("call", "european"), ("put", "american"):
        for precision in "single", "double":
            with tempfile.TemporaryDirectory() as folder:
                job = Path(folder, "job.toml")
                job.write_text(f'[simulation]\nprecision = "{precision}"\n{job_text(option, exercise)}')
                command = [str(program), "run", str(job), "-o", f"{folder}/out.h5", "--json"]
                on_gpu: str | float = "needs a GPU and ncu"
                if has_gpu and shutil.which("ncu"):
                    on_gpu = statistics.median(kernel_milliseconds(command, "roll_back_trees") for _ in range(runs))
                on_core = statistics.median(core_milliseconds(command) for _ in range(runs))
                yield [f"{exercise.title()} {option}s", precision, on_gpu, on_core]
