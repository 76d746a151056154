"""What surrounds the kernels: start-up, the gaps in a long run, and a large book's input and output."""

import json
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import books

HERE = Path(__file__).resolve().parent
HEADER = ["Case", "Seconds", ""]
BOOK_ROWS = 1_000_000
NO_CACHE = {"PATHFOLD_CACHE_DIR": "", "CUDA_CACHE_DISABLE": "1"}
Command = Sequence[str | Path]
Row = tuple[str, float, str]


def timed(command: Command, env: dict[str, str] | None = None, status: int = 0) -> tuple[float, str]:
    """Seconds from command to exit, and what it printed."""
    started = time.perf_counter()
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | (env or {}), check=False)
    if done.returncode != status:
        raise SystemExit(f"{command[0]} ended with status {done.returncode}:\n{done.stderr}")
    return time.perf_counter() - started, done.stdout


def small_job(program: Path, bare_start: Path | None, runs: int) -> Iterator[Row]:
    def seconds(backend: str, env: dict[str, str] | None = None) -> float:
        with tempfile.TemporaryDirectory() as folder:
            job: Command = [program, "run", HERE / "jobs/european.toml", "--set", "simulation.paths=1e6"]
            return timed([*job, "-o", f"{folder}/out.h5", "--backend", backend], env)[0]

    yield "A million European paths on the CPU", statistics.median(seconds("cpu") for _ in range(runs)), ""
    if bare_start is None:
        return
    seconds("cuda")  # fills the kernel cache
    turns = [(timed([bare_start])[0], seconds("cuda"), seconds("cuda", NO_CACHE)) for _ in range(runs)]
    bare, warm, cold = (statistics.median(times) for times in zip(*turns, strict=True))
    yield "Bare CUDA start-up", bare, ""
    yield "That job on the GPU, warm kernel cache", warm, f"{1e3 * (warm - bare):.0f} ms more"
    yield "That job on the GPU, no kernel cache", cold, f"{1e3 * (cold - bare):.0f} ms more"


def long_run(program: Path, backend: str) -> Row:
    def run(paths: float) -> tuple[float, float]:
        """Seconds in all, and from the first launch to the end of the last."""
        with tempfile.TemporaryDirectory() as folder:
            job: Command = [
                program,
                "run",
                HERE / "jobs/asian.toml",
                "--set",
                f"simulation.paths={int(paths)}",
                "--json",
            ]
            seconds, printed = timed([*job, "-o", f"{folder}/out.h5", "--backend", backend])
            return seconds, json.loads(printed)["run"]["simulate_seconds"]

    trial = 2.0**28 if backend == "cuda" else 2.0**20
    seconds, simulating = run(trial * 9.6 / run(trial)[1])
    return f"A long Asian run on {backend}", seconds, f"{simulating / seconds:.1%} simulating"


def large_book(program: Path) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        job = books.vanilla_book(folder, BOOK_ROWS)
        planned = timed([program, "check", job])[0]
        unsaved, saved = (timed([program, "run", job, "-o", to, "--quiet"])[0] for to in (os.devnull, folder / "o.h5"))
        # A bad last row ends the command once every row has been read and checked.
        with (folder / "book.csv").open("a") as book:
            book.write("bad,vanilla,call,-1,1,1,0.1,0.06\n")
        read = timed([program, "check", job], status=2)[0]
    for stage, seconds in (
        ("reading", read),
        ("planning", planned - read),
        ("starting, simulating and estimating", unsaved - planned),
        ("writing", saved - unsaved),
    ):
        yield f"{BOOK_ROWS:,} vanillas: {stage}", seconds, f"{BOOK_ROWS / seconds / 1e6:.2f} million rows a second"
    yield f"{BOOK_ROWS:,} vanillas: in all", saved, ""
