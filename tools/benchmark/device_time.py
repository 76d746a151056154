"""The time that a command spends in GPU kernels."""

import csv
import subprocess
import tempfile


def kernel_milliseconds(command: list[str], kernel: str) -> float:
    """The sum over all launches of the named kernel, by Nsight Compute."""
    with tempfile.NamedTemporaryFile("r") as log:
        profiler = ["ncu", "--csv", "--log-file", log.name, "--clock-control", "none", "--print-units", "base"]
        profiler += ["--kernel-name", kernel, "--metrics", "gpu__time_duration.sum"]
        subprocess.run([*profiler, *command, "--backend", "cuda"], capture_output=True, check=True)
        launches = csv.DictReader(line for line in log if line.startswith('"'))
        return sum(float(launch["Metric Value"].replace(",", "")) for launch in launches) / 1e6
