"""The early-exercise section of the benchmark: a Bermudan put with 50 dates, trained and priced."""

import json
import statistics
import subprocess
from collections.abc import Iterator
from pathlib import Path

JOB = Path(__file__).resolve().parent / "jobs/bermudan.toml"
HEADER = ["Back end", "Precision", "Training paths", "Training and pricing, ms", "Price"]


def rows(program: Path, has_gpu: bool, runs: int) -> Iterator[list[str | float]]:
    cases = [("cuda", "default"), ("cuda", "1048576")] if has_gpu else []
    for backend, training in [*cases, ("cpu", "default")]:
        for precision in "single", "double":
            command = [str(program), "run", str(JOB), "-o", "/dev/null", "--json", "--backend", backend]
            command += ["--threads", "1", "--set", f"simulation.precision={precision}"]
            if training != "default":
                command += ["--set", f"trade.bermudan.training_paths={training}"]
            results = [json.loads(subprocess.run(command, capture_output=True, check=True).stdout) for _ in range(runs)]
            seconds = statistics.median(result["run"]["simulate_seconds"] for result in results)
            yield [backend, precision, training, 1e3 * seconds, f"{results[0]['trades'][0]['price']:.4f}"]
