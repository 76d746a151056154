"""The early-exercise section of the benchmark: a Bermudan put with 50 dates, and a book of American puts."""

import json
import random
import statistics
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from books import write_book

JOB = Path(__file__).resolve().parent / "jobs/bermudan.toml"
HEADER = ["Job", "Back end", "Precision", "Training and pricing, ms", "First price"]


def american_book(folder: Path, count: int) -> Path:
    draw = random.Random(1).uniform
    puts = [f"{i},vanilla,put,american,100,{draw(90, 110):.2f},{draw(0.5, 1.5):.2f},0.2,0.05" for i in range(count)]
    return write_book(folder, "", "id,type,option,exercise,spot,strike,maturity,vol,rate", puts)


def rows(program: Path, has_gpu: bool, runs: int) -> Iterator[list[str | float]]:
    with tempfile.TemporaryDirectory() as folder:
        cases = [("Bermudan put", "cpu", [str(JOB), "--threads", "1"])]
        if has_gpu:
            cases += [
                ("Bermudan put", "cuda", [str(JOB)]),
                ("with 1,048,576 training paths", "cuda", [str(JOB), "--set", "trade.bermudan.training_paths=1048576"]),
                ("300 American puts", "cuda", [str(american_book(Path(folder), 300))]),
            ]
        for name, backend, words in cases:
            for precision in "single", "double":
                command = [str(program), "run", *words, "-o", "/dev/null", "--json", "--backend", backend]
                command += ["--set", f"simulation.precision={precision}"]
                outputs = [subprocess.run(command, capture_output=True, check=True).stdout for _ in range(runs)]
                results = [json.loads(output) for output in outputs]
                seconds = statistics.median(result["run"]["simulate_seconds"] for result in results)
                yield [name, backend, precision, 1e3 * seconds, f"{results[0]['trades'][0]['price']:.4f}"]
