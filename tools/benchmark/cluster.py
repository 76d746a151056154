"""The cluster sections of the benchmark: kills, scaling over ranks, and the cost of checkpoints and reductions."""

import contextlib
import json
import math
import os
import random
import signal
import statistics
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

JOB = Path(__file__).resolve().parent / "jobs/asian.toml"
KILL_HEADER = [
    "Back end",
    "Kills",
    "While simulating",
    "Unreadable files",
    "Interval, s",
    "Most work lost, s",
    "Files left over",
    "Final bits",
]
SCALE_HEADER = ["Run", "Million paths/s", "Efficiency against one rank", "Against separate processes"]
COST_HEADER = ["Cost", "Figure"]
MPIRUN = ["mpirun", "--oversubscribe", "--bind-to", "none"]
BATCH_SECONDS = 0.25
Json = dict[str, Any]
Row = list[str | float]


@dataclass
class Runner:
    program: Path
    backend: str
    folder: str

    def words(self, paths: float, output: str = os.devnull, threads: int = 1) -> list[str]:
        options = ["--json", "--backend", self.backend, "--threads", str(threads), "-o", output]
        return [str(self.program.resolve()), "run", str(JOB), *options, "--set", f"simulation.paths={int(paths)}"]

    def result(self, command: Sequence[str]) -> Json:
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=True)
        result: Json = json.loads(done.stdout)
        return result

    def rate(self, command: Sequence[str]) -> float:
        run = self.result(command)["run"]
        return float(run["paths"] / run["simulate_seconds"])

    def idle_seconds(self, output: str) -> list[float]:
        """For each rank, the part of the simulation that it spent on anything but its own paths."""
        import h5py  # only these figures need it

        with h5py.File(Path(self.folder, output)) as file:
            return [float(file["run"].attrs["simulate_seconds"] - busy) for busy in file["ranks/simulate_seconds"]]


def on_ranks(ranks: int, command: Sequence[str]) -> list[str]:
    return [*MPIRUN, "-n", str(ranks), *command] if ranks > 1 else list(command)


def kill_session(leader: int) -> None:
    """mpirun gives each rank a process group of its own."""
    os.kill(leader, signal.SIGKILL)
    for entry in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(ProcessLookupError):
            if os.getsid(int(entry.name)) == leader:
                os.kill(int(entry.name), signal.SIGKILL)


def run_until_killed(command: Sequence[str], folder: str, seconds: float) -> float:
    """Returns how long it had been simulating."""
    with tempfile.TemporaryDirectory() as scratch:
        environment = os.environ | {"TMPDIR": scratch, "OMPI_MCA_btl_vader_backing_directory": scratch}
        killed_at = time.monotonic() + seconds
        began_at = killed_at
        with subprocess.Popen(
            command, cwd=folder, env=environment, stderr=subprocess.PIPE, text=True, start_new_session=True
        ) as run:
            killer = threading.Timer(seconds, kill_session, [run.pid])
            killer.start()
            for line in run.stderr or []:
                if line.startswith("Continuing from"):
                    began_at = time.monotonic()
                if line.startswith(("Starting from the first path", "error")):
                    print(line, end="")
            killer.join()
    return max(killed_at - began_at, 0)


def kills(program: Path, backend: str, count: int) -> Row:
    interval, longest = (0.5, 3.0) if backend == "cuda" else (0.25, 0.8)
    draw = random.Random(1)
    with tempfile.TemporaryDirectory() as folder:
        runner = Runner(program, backend, folder)
        saved = runner.result(runner.words(1, "job.h5"))["run"]["paths"]
        endless = [*runner.words(1e15, "job.h5"), "--set", f"simulation.checkpoint_seconds={interval}"]
        ranks, simulating, unreadable, most_lost = 1, 0, 0, 0.0
        for _ in range(count):
            ranks = draw.choice([other for other in (1, 2, 3) if other != ranks])
            worked = run_until_killed(on_ranks(ranks, endless), folder, draw.uniform(0, longest))
            simulating += worked > 0
            try:
                run = runner.result([endless[0], "show", "job.h5", "--json"])["run"]
            except subprocess.CalledProcessError:
                unreadable += 1
                continue
            most_lost = max(most_lost, worked - (run["simulate_seconds"] if run["paths"] > saved else 0))
            saved = run["paths"]
        continued = runner.result(on_ranks(2, runner.words(saved + 12345, "job.h5")))
        unbroken = runner.result(runner.words(saved + 12345, threads=len(os.sched_getaffinity(0))))
        is_same = continued["run"]["resumed_paths"] == saved and continued["trades"] == unbroken["trades"]
        verdict = f"{'equal' if is_same else 'DIFFERENT'} after {saved:,} paths"
        left_over = len(os.listdir(folder)) - 1
        return [backend, count, simulating, unreadable, interval, most_lost, left_over, verdict]


def scaling(program: Path, seconds: float = 3) -> Iterator[Row]:
    """Separate processes share nothing but the hardware, so they show how far its cores are real."""
    cores = len(os.sched_getaffinity(0))
    with tempfile.TemporaryDirectory() as folder:
        runner = Runner(program, "cpu", folder)
        paths = seconds * runner.rate(runner.words(2**18))
        alone = runner.rate(runner.words(paths))
        yield ["1 rank", alone / 1e6, "", ""]

        def compared(name: str, threads: int, command: Sequence[str]) -> Iterator[Row]:
            with ThreadPoolExecutor(threads) as pool:
                separate = sum(pool.map(runner.rate, [runner.words(paths)] * threads))
            yield [f"{threads} separate processes", separate / 1e6, f"{separate / (threads * alone):.1%}", ""]
            rate = runner.rate(command)
            yield [name, rate / 1e6, f"{rate / (threads * alone):.1%}", f"{rate / separate:.1%}"]

        for ranks in sorted({max(cores // 2, 2), cores}):
            yield from compared(f"{ranks} ranks", ranks, on_ranks(ranks, runner.words(ranks * paths, f"{ranks}.h5")))

        fast = max(cores // 2 - 1, 1)
        threads = 2 * fast + 1
        quick, slow = (runner.words(threads * paths, "unequal.h5", each) for each in (2, 1))
        command = [*MPIRUN, "-n", str(fast), *quick, ":", "-n", "1", *slow]
        yield from compared(f"{fast} ranks of 2 threads and one of 1", threads, command)

        one, many = (runner.result(on_ranks(ranks, runner.words(2_000_003)))["trades"] for ranks in (1, 64))
        yield [f"64 ranks: {'the same bits as one' if one == many else 'DIFFERENT bits'}", "", "", ""]


def gpu_costs(program: Path, seconds: float = 62) -> Iterator[Row]:
    """Two ranks share the GPU, so that there is something to reduce. The run outlasts the default interval."""
    with tempfile.TemporaryDirectory() as folder:
        gpu, cpu = (Runner(program, backend, folder) for backend in ("cuda", "cpu"))
        batch = min(gpu.result(gpu.words(512))["run"]["simulate_seconds"] for _ in range(2))
        yield ["A batch of one chunk: launch, kernel, wait and download", f"{1e3 * batch:.2f} ms"]
        exchanges = []
        for i in range(3):
            cpu.result(on_ranks(16, cpu.words(16 * 512, f"{i}.h5")))
            exchanges.append(min(cpu.idle_seconds(f"{i}.h5")))
        exchange = statistics.median(exchanges)
        yield ["Ordering and reducing one batch on 16 ranks of a node", f"{1e3 * exchange:.2f} ms"]

        paths = seconds * gpu.rate(on_ranks(2, gpu.words(1e9)))
        run = gpu.result(on_ranks(2, gpu.words(paths, "minute.h5")))["run"]
        length = run["simulate_seconds"]
        idle = max(gpu.idle_seconds("minute.h5"))
        yield [f"The idler rank's time away from its paths, in {length:.1f} s", f"{idle:.3f} s ({idle / length:.2%})"]
        outside = run["total_seconds"] - length
        yield ["Starting MPI and CUDA, loading the kernel, and the last write", f"{outside:.2f} s"]

    # A stage of a collective waits for a poll at worst. Only the first and the last exchange have no batch beside them.
    stages = math.log2(1024)
    wide_exchange = stages * (exchange / math.log2(16) + 3 * 0.002)
    yield ["PREDICTED exchange on 1,024 ranks, which must fit beside a batch", f"{1e3 * wide_exchange:.0f} ms"]
    in_loop = 60 / BATCH_SECONDS * batch + 60 * idle / length + 2 * wide_exchange + BATCH_SECONDS
    for name, lost in ("simulation alone", in_loop), ("with that start", in_loop + outside):
        yield [f"PREDICTED efficiency of one minute on 1,024 GPUs, {name}", f"{60 / (60 + lost):.1%}"]
