#!/usr/bin/env python3
"""Times Pathfold beside its peers in one go, and prints Markdown tables. docs/performance.md gives the method."""

import argparse
import importlib.util
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import book_greeks
import books
import cluster
import exercise
import floor
import greeks
import overheads
import sizes
import sweep

import accuracy
import lattice
import scenarios
import variance

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
BITS = {"single": 32, "double": 64}
Json = dict[str, Any]


def output_of(command: Sequence[str | Path], env: dict[str, str] | None = None) -> str:
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | (env or {}), check=False)
    if done.returncode != 0:
        sys.exit(f"{command[0]} failed:\n{done.stderr}")
    return done.stdout


def print_table(title: str, header: Sequence[str]) -> None:
    print(f"\n## {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)


def print_row(*cells: str | float) -> None:
    texts = [cell if isinstance(cell, str) else f"{cell:,.0f}" if cell >= 100 else f"{cell:.3g}" for cell in cells]
    print(f"| {' | '.join(texts)} |", flush=True)


@dataclass
class Bench:
    program: Path
    peers: Path
    mkl: Path | None
    runs: int
    seconds: float
    budget: float
    words: list[str]

    def run(self, job: Path, precision: str, paths: float, options: Sequence[str], cache: bool = True) -> Json:
        with tempfile.TemporaryDirectory() as folder:
            settings = ["--set", f"simulation.paths={int(paths)}", "--set", f"simulation.precision={precision}"]
            command: list[str | Path] = [self.program, "run", job, "-o", f"{folder}/out.h5", "--json"]
            env = {} if cache else overheads.NO_CACHE
            result: Json = json.loads(output_of([*command, *settings, *options], env))
            return result

    def rate(self, job: Path, precision: str, options: Sequence[str]) -> tuple[float, Json]:
        """The median of 10^9 path-steps a second, over runs that each last about `seconds`."""
        paths = 2.0**25 if "cuda" in options else 2.0**14
        rates: list[float] = []
        while len(rates) < self.runs:
            result = self.run(job, precision, paths, options)
            seconds = result["run"]["simulate_seconds"]
            if seconds > self.seconds / 2:
                rates.append(result["run"]["paths"] * result["run"]["steps"] / seconds / 1e9)
            paths *= self.seconds / seconds
        return statistics.median(rates), result

    def peer(self, name: str, build: Sequence[str | Path]) -> Path:
        program = self.peers / name
        if not program.exists():
            self.peers.mkdir(parents=True, exist_ok=True)
            output_of([*build, "-o", program])
        return program

    def peer_rows(self, name: str, build: Sequence[str | Path]) -> list[Json]:
        return [json.loads(line) for line in output_of([self.peer(name, build)]).splitlines()]

    def has_gpu(self) -> bool:
        return bool(self.run(HERE / "jobs/european.toml", "double", 1, [])["run"]["backend"] == "cuda")


GPU = ["--backend", "cuda"]
ONE_CORE = ["--backend", "cpu", "--threads", "1"]


def compare(bench: Bench, title: str, rows: list[Json], options: Sequence[str]) -> None:
    print_table(title, ["Workload", "Precision", "Pathfold, G/s", "Best peer, G/s", "Ratio", "Price", "Peer's price"])
    for workload, bits in dict.fromkeys((row["workload"], row["bits"]) for row in rows):
        precision = next(name for name in BITS if BITS[name] == bits)
        rivals = [row for row in rows if (row["workload"], row["bits"]) == (workload, bits)]
        best = max(rivals, key=lambda row: float(row["gsteps_per_s"]))
        rate, result = bench.rate(HERE / f"jobs/{workload}.toml", precision, options)
        peer = best["gsteps_per_s"]
        prices = f"{result['trades'][0]['price']:.4f}", f"{best['price']:.4f}"
        print_row(workload, precision, rate, f"{peer} ({best['peer']})", f"{rate / peer:.2f}", *prices)


def against_curand(bench: Bench) -> None:
    if not bench.has_gpu() or not (shutil.which("nvcc") or (bench.peers / "curand_peer").exists()):
        print("\nSkipped the cuRAND peer: it needs a GPU and nvcc.")
        return
    build: list[str | Path] = ["nvcc", "-O3", "-arch=native", "--use_fast_math", HERE / "peers/curand_peer.cu"]
    compare(bench, "One GPU, against hand-written cuRAND kernels", bench.peer_rows("curand_peer", build), GPU)


def against_frameworks(bench: Bench) -> None:
    if not bench.has_gpu() or not all(importlib.util.find_spec(name) for name in ("jax", "torch", "triton")):
        print("\nSkipped the Python peers: they need a GPU, JAX, PyTorch and Triton.")
        return
    rows = [json.loads(line) for line in output_of([sys.executable, HERE / "peers/python_peers.py"]).splitlines()]
    gradient = rows.pop()
    compare(bench, "One GPU, against Triton, JAX and PyTorch", rows, GPU)
    print_table("The Asian with its first-order Greeks", ["Method", "Pathfold, G/s", "jax.grad, G/s", "Ratio"])
    for method in ("tangent", "adjoint"):
        asked = ["--set", "simulation.greeks=first_order", "--set", f"simulation.greek_method={method}"]
        rate = bench.rate(HERE / "jobs/asian.toml", "single", [*GPU, *asked])[0]
        print_row(method, rate, gradient["gsteps_per_s"], f"{rate / gradient['gsteps_per_s']:.1f}")


def against_mkl(bench: Bench) -> None:
    if not bench.mkl and not (bench.peers / "mkl_peer").exists():
        print("\nSkipped the MKL peer: set MKLROOT, or pass --mkl.")
        return
    library = min(Path(bench.mkl or "").glob("lib/libmkl_rt.so*"), default=Path("libmkl_rt.so"))
    source = HERE / "peers/mkl_peer.cpp"
    build: list[str | Path] = ["c++", "-O3", "-march=native", f"-I{bench.mkl}/include", source, library]
    rows = bench.peer_rows("mkl_peer", [*build, f"-Wl,-rpath,{library.parent}"])
    header = ["Precision", "Statistic", "Pathfold, G/s", "Best MKL method, G/s", "Ratio"]
    print_table("The Asian on one CPU core, against MKL", header)
    for precision, bits in BITS.items():
        # A core that shares its units with another changes pace many times a second. The peer times each of its tiles.
        runs = [bench.run(HERE / "jobs/asian.toml", precision, 2**17, ONE_CORE)["run"] for _ in range(16)]
        rates = [run["paths"] * run["steps"] / run["simulate_seconds"] / 1e9 for run in runs]
        for name, rate in ("quickest", max(rates)), ("mean", statistics.harmonic_mean(rates)):
            peer = max(row["gsteps_per_s" if name == "quickest" else "mean"] for row in rows if row["bits"] == bits)
            print_row(precision, name, rate, peer, f"{rate / peer:.2f}")


def each_model(bench: Bench) -> None:
    columns = [
        (options, precision) for options in ([GPU] if bench.has_gpu() else []) + [ONE_CORE] for precision in BITS
    ]
    names = [f"{'GPU' if options == GPU else 'One core'}, {precision}" for options, precision in columns]
    print_table("The Asian under each model, G/s", ["Model", *names])
    for job in [HERE / "jobs/asian.toml", HERE / "jobs/heston.toml", *sorted(HERE.glob("jobs/model_*.toml"))]:
        name = job.stem.removeprefix("model_").replace("asian", "black_scholes")
        print_row(name, *(bench.rate(job, precision, options)[0] for options, precision in columns))


def scripts_against_twins(bench: Bench) -> None:
    options = GPU if bench.has_gpu() else ONE_CORE
    print_table(
        "Scripts against their built-in twins", ["Product", "Precision", "Built in, G/s", "Script, G/s", "Ratio"]
    )
    for script in sorted(ROOT.glob("configs/script_*.toml")):
        name = script.stem.removeprefix("script_")
        for precision in BITS:
            built_in, scripted = (
                bench.rate(job, precision, options)[0] for job in (ROOT / f"configs/{name}.toml", script)
            )
            print_row(name, precision, built_in, scripted, f"{scripted / built_in:.2f}")


def wide_baskets(bench: Bench) -> None:
    if not bench.has_gpu():
        print("\nSkipped the wide baskets: they need a GPU.")
        return
    print_table("Baskets on one GPU, double precision", ["Assets", "Compiling, s", "G asset-steps/s"])
    for count in (4, 10, 50, 100):
        assets = "".join(f'[asset.A{i}]\nmodel = "black_scholes"\nspot = 100\nvol = 0.2\n' for i in range(count))
        trade = f"assets = {[f'A{i}' for i in range(count)]}\nweights = {[1 / count] * count}\nstrike = 100\n"
        with tempfile.TemporaryDirectory() as folder:
            job = Path(folder, "basket.toml")
            job.write_text(
                f"[market]\nrate = 0.05\ncorrelation = 0.3\n{assets}"
                f'[[trade]]\nid = "b"\ntype = "basket"\noption = "call"\nmaturity = 1\n{trade}'
            )
            cold = bench.run(job, "double", 1, GPU, cache=False)["run"]["compile_seconds"]
            print_row(str(count), cold, count * bench.rate(job, "double", GPU)[0])


def around_kernels(bench: Bench) -> None:
    print_table("From command to closed file", overheads.HEADER)
    has_gpu = bench.has_gpu()
    can_start = has_gpu and (shutil.which("nvcc") or (bench.peers / "cuda_start").exists())
    bare_start = bench.peer("cuda_start", ["nvcc", HERE / "peers/cuda_start.cu"]) if can_start else None
    for row in overheads.small_job(bench.program, bare_start, bench.runs):
        print_row(*row)
    print_row(*overheads.long_run(bench.program, "cuda" if has_gpu else "cpu"))
    for row in overheads.large_book(bench.program) if has_gpu else []:
        print_row(*row)


def lattices(bench: Bench) -> None:
    print_table("1,024 options on binomial trees of 2,048 steps", lattice.HEADER)
    for row in lattice.rows(bench.program, bench.has_gpu(), bench.runs):
        print_row(*row)


def early_exercise(bench: Bench) -> None:
    print_table("Early exercise", exercise.HEADER)
    for row in exercise.rows(bench.program, bench.has_gpu(), bench.runs):
        print_row(*row)


def greek_costs(bench: Bench) -> None:
    backends = [GPU] if bench.has_gpu() else []
    print_table("The price with all first-order Greeks, over the price alone", greeks.HEADER)
    for row in greeks.rows(bench.run, [*backends, ONE_CORE], bench.runs):
        print_row(*row)
    print_table("Best of five Heston assets with early exercise, all Greeks", greeks.RISK_HEADER)
    for row in greeks.risk_rows(bench.run, [*backends, ONE_CORE][0], bench.runs):
        print_row(*row)


def greeks_of_books(bench: Bench) -> None:
    print_table("Books with delta, gamma, vega and rho", book_greeks.HEADER)
    for options in [GPU, ONE_CORE] if bench.has_gpu() else [ONE_CORE]:
        for row in book_greeks.rows(bench.run, options):
            print_row(*row)


def studies(bench: Bench) -> None:
    print_table("Scenarios and distributions, with their planning and loading", scenarios.HEADER)
    for row in scenarios.rows(bench.program, bench.has_gpu(), bench.runs):
        print_row(*row)


def whole_books(bench: Bench) -> None:
    if not bench.has_gpu():
        print("\nSkipped the books: they need a GPU.")
        return
    header = ["Book", "Precision", "Simulating, ms", "Command to file, s", "Peak memory, MB", ""]
    print_table(f"Books on one GPU, {books.PATHS:,} paths a trade", header)
    for row in books.book_rows(bench.program, bench.runs):
        print_row(*row)


def less_variance(bench: Bench) -> None:
    print_table("Plain variance over each method's, at 2^20 paths", variance.RATIO_HEADER)
    for row in variance.ratios(bench.program):
        print_row(*row)
    if bench.has_gpu():
        print_table("Time to a target error with Sobol points and controls, on one GPU", variance.TIME_HEADER)
        for row in variance.times_to_target(bench.program):
            print_row(*row)
        print_table("Plain paths over Sobol points and controls, in a long run", variance.LONG_HEADER)
        for row in variance.long_run_ratios(bench.program):
            print_row(*row)


def interval_coverage(bench: Bench) -> None:
    print_table("Of 400 intervals, the percentage that covers the price", variance.COVERAGE_HEADER)
    for row in variance.coverage(bench.program):
        print_row(*row)


def measured_errors(bench: Bench) -> None:
    print_table("The checks of step bias and rounding, beside the simulation", accuracy.CHECK_HEADER)
    for row in accuracy.check_costs(bench.program, bench.has_gpu()):
        print_row(*row)
    print_table("Multilevel Monte Carlo against one grid", accuracy.LEVEL_HEADER)
    for row in accuracy.level_gains(bench.program, bench.has_gpu()):
        print_row(*row)


def random_kills(bench: Bench) -> None:
    print_table("kill -9 at random moments, with another count of ranks each time", cluster.KILL_HEADER)
    print_row(*cluster.kills(bench.program, "cpu", 200))
    if bench.has_gpu():
        print_row(*cluster.kills(bench.program, "cuda", 12))


def many_ranks(bench: Bench) -> None:
    print_table("The Asian on CPU ranks", cluster.SCALE_HEADER)
    for row in cluster.scaling(bench.program):
        print_row(*row)


def loop_costs(bench: Bench) -> None:
    if not bench.has_gpu() or not importlib.util.find_spec("h5py"):
        print("\nSkipped the cost of checkpoints and reductions: it needs a GPU and h5py.")
        return
    print_table("Checkpoints and reductions in a one-minute run on a GPU", cluster.COST_HEADER)
    for row in cluster.gpu_costs(bench.program):
        print_row(*row)


def wide_sweep(bench: Bench) -> None:
    hardware = floor.first_gpu() if bench.has_gpu() else floor.one_core(output_of([bench.program, "devices"]))
    found = list(sweep.measure(bench.program, hardware, bench.seconds / 8, bench.budget, bench.words))
    timings = [timing for timing in found if isinstance(timing, sweep.Timing)]
    print_table(f"{len(timings)} cases on one {'GPU' if hardware.is_gpu else 'core'}, worst first", sweep.HEADER)
    for row in sweep.ranked(timings):
        print_row(*row)
    print_table("The same cases, by trait", sweep.SUMMARY_HEADER)
    for row in sweep.summary(timings):
        print_row(*row)
    print("", *(line for line in found if isinstance(line, str)), sep="\n")


def sizes_and_interfaces(bench: Bench) -> None:
    has_gpu = bench.has_gpu()
    print_table(f"Whole commands, in {'seconds on the GPU' if has_gpu else 'processor seconds'}", sizes.HEADER)
    for row in sizes.rows(bench.program, has_gpu, bench.budget):
        print_row(*row)


SECTIONS: dict[str, Callable[[Bench], None]] = {
    "curand": against_curand,
    "frameworks": against_frameworks,
    "mkl": against_mkl,
    "models": each_model,
    "scripts": scripts_against_twins,
    "baskets": wide_baskets,
    "books": whole_books,
    "overheads": around_kernels,
    "sweep": wide_sweep,
    "sizes": sizes_and_interfaces,
    "lattice": lattices,
    "exercise": early_exercise,
    "greeks": greek_costs,
    "book_greeks": greeks_of_books,
    "scenarios": studies,
    "variance": less_variance,
    "coverage": interval_coverage,
    "accuracy": measured_errors,
    "kills": random_kills,
    "ranks": many_ranks,
    "checkpoints": loop_costs,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", action="append", choices=SECTIONS, help="a section; all by default")
    parser.add_argument("--program", type=Path, default=ROOT / "build/bin/pathfold")
    parser.add_argument("--peers", type=Path, default=ROOT / "build/peers", help="where the peers are built")
    parser.add_argument("--mkl", type=Path, default=os.environ.get("MKLROOT"), help="MKL's folder; $MKLROOT by default")
    parser.add_argument("--runs", type=int, default=3, help="runs of Pathfold for each figure")
    parser.add_argument("--seconds", type=float, default=0.4, help="the length of each")
    parser.add_argument("--budget", type=float, default=600, help="the seconds that `sweep` and `sizes` may each take")
    parser.add_argument("--case", action="append", default=[], help="a model, product, method or precision for `sweep`")
    arguments = parser.parse_args()
    bench = Bench(
        arguments.program,
        arguments.peers,
        arguments.mkl,
        arguments.runs,
        arguments.seconds,
        arguments.budget,
        arguments.case,
    )
    print(output_of([bench.program, "devices"]), end="")
    for name in arguments.only or SECTIONS:
        SECTIONS[name](bench)


if __name__ == "__main__":
    main()
