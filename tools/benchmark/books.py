"""The benchmark's books: vanillas with their own markets, and mixed exotics on 20 underlyings."""

import json
import os
import random
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

from device_time import kernel_milliseconds

PATHS = 262_144
Json = dict[str, Any]


def write_book(folder: Path, market: str, header: str, rows: list[str]) -> Path:
    (folder / "book.csv").write_text("\n".join([header, *rows, ""]))
    job = folder / "book.toml"
    job.write_text(f'[simulation]\npaths = {PATHS}\nseed = 42\n{market}[book]\nfile = "book.csv"\n')
    return job


def vanilla_book(folder: Path, count: int) -> Path:
    draw = random.Random(1).uniform
    rows = [f"{i},vanilla,call,{draw(5, 50):.2f},{draw(10, 25):.2f},{draw(1, 5):.4f},0.1,0.06" for i in range(count)]
    return write_book(folder, "", "id,type,option,spot,strike,maturity,vol,rate", rows)


def exotic_market() -> str:
    """Half of the underlyings follow Black-Scholes and half Heston's model."""
    text = "[market]\nrate = 0.03\ncorrelation = 0.4\n"
    for i in range(20):
        vol = 0.15 + 0.01 * i
        heston = f'"heston"\nv0 = {vol**2}\ntheta = 0.05\nkappa = 1.5\nxi = 0.5\nrho = -0.6'
        model = heston if i % 2 else f'"black_scholes"\nvol = {vol}'
        text += f"[asset.U{i}]\nspot = 100\nmodel = {model}\n"
    return text


EXOTIC_HEADER = "id,asset,option,strike,maturity,type,cash,fixings,knock,barrier,monitoring"


def exotic_rows(count: int) -> list[str]:
    """Quarterly maturities up to two years; monthly, weekly, daily or continuous observation."""
    pick = random.Random(2)
    rows = []
    for i in range(count):
        quarters = pick.randint(1, 8)
        dates = quarters * pick.choice([3, 13, 63])
        watch = pick.choice([dates, dates, dates, "continuous"])
        barrier = pick.choice([f"down_out,{pick.uniform(60, 90):.1f}", f"up_in,{pick.uniform(110, 150):.1f}"])
        kind = pick.choice(
            ["digital,1,,,,", f"asian,,{dates},,,", f"barrier,,,{barrier},{watch}", f"lookback,,,,,{watch}"]
        )
        option = pick.choice(["call", "put"])
        rows.append(f"{i},U{pick.randrange(20)},{option},{pick.uniform(80, 120):.1f},{quarters / 4},{kind}")
    return rows


def timed_run(program: Path, job: Path, precision: str) -> tuple[Json, float, float]:
    """The run's record, its seconds from command to closed file, and its peak memory in MB."""
    with tempfile.TemporaryDirectory() as folder:
        results = f"{folder}/out.h5"
        started = time.perf_counter()
        command = [
            str(program),
            "run",
            str(job),
            "-o",
            results,
            "--quiet",
            "--set",
            f"simulation.precision={precision}",
        ]
        child = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - started
        if status != 0:
            raise SystemExit(f"{' '.join(command)} failed")
        shown = subprocess.run([program, "show", results, "--json"], capture_output=True, text=True, check=True).stdout
        return json.loads("{" + shown[shown.rindex('"run":') :])["run"], seconds, usage.ru_maxrss / 1024


def book_rows(program: Path, runs: int, separate: int = 24) -> list[list[str | float]]:
    """Table rows: book, precision, simulating in ms, command to file in s, peak MB, and a remark."""
    table: list[list[str | float]] = []

    def measure(name: str, job: Path, precision: str, times: int) -> float:
        # The first run fills the kernel cache.
        found = [timed_run(program, job, precision) for _ in range(times + 1)][1:]
        simulating = statistics.median(float(run["simulate_seconds"]) for run, _, _ in found)
        table.append([name, precision, 1e3 * simulating, statistics.median(s for _, s, _ in found), found[0][2], ""])
        return simulating

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for precision in ("single", "double"):
            job = vanilla_book(folder, 8192)
            measure("8,192 vanillas", job, precision, runs)
            if shutil.which("ncu"):
                command = [
                    str(program),
                    "run",
                    str(job),
                    "-o",
                    os.devnull,
                    "--set",
                    f"simulation.precision={precision}",
                    # The peer, too, leaves the far rows at zero.
                    "--set",
                    "simulation.importance_sampling=false",
                ]
                table[-1][-1] = f"{kernel_milliseconds(command, 'run_paths'):.2f} ms in kernels, the pilot included"
        measure("100,000 vanillas", vanilla_book(folder, 100_000), "double", runs)
        measure("1,000,000 vanillas", vanilla_book(folder, 1_000_000), "double", 1)

        rows = exotic_rows(10_000)
        together = measure("10,000 exotics", write_book(folder, exotic_market(), EXOTIC_HEADER, rows), "double", runs)
        alone = [separate_seconds(program, folder, row) for row in rows[:separate]]
        ratio = statistics.mean(alone) * len(rows) / together
        table[-1][-1] = f"{ratio:.0f} times faster than separate runs, from a sample of {separate}"
    return table


def separate_seconds(program: Path, folder: Path, row: str) -> float:
    """The time that one row spends simulating as a job of its own."""
    cells = {key: cell for key, cell in zip(EXOTIC_HEADER.split(","), row.split(","), strict=True) if cell}
    keys = "".join(f"{k} = {c if c[0].isdigit() and k != 'id' else json.dumps(c)}\n" for k, c in cells.items())
    job = folder / "alone.toml"
    job.write_text(f"[simulation]\npaths = {PATHS}\n{exotic_market()}[[trade]]\n{keys}")
    return float(timed_run(program, job, "double")[0]["simulate_seconds"])
