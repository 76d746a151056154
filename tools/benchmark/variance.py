"""What each way to less variance gains, and how often its 95% intervals cover the truth."""

import json
import math
import os
import subprocess
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import NormalDist
from typing import Any

HERE = Path(__file__).resolve().parent
CONFIGS = HERE.parent.parent / "configs"
Json = dict[str, Any]
Row = list[str | float]

METHODS = {
    "antithetic": ["antithetic=true"],
    "controls": ["control_variate=true"],
    "Sobol": ["sampler=sobol"],
    "Sobol and controls": ["sampler=sobol", "control_variate=true"],
}
# With each job's target error.
JOBS = {
    "Asian": (HERE / "jobs/asian.toml", 1e-5),
    "Heston Asian": (HERE / "jobs/heston.toml", 1e-4),
    "worst-of autocallable": (CONFIGS / "autocall.toml", 4e-4),
}
RATIO_HEADER = ["Job", *METHODS]
TIME_HEADER = ["Job", "Precision", "Target", "Paths", "Simulating, s", "In all, s", "Plain paths, s", "Ratio"]
LONG_HEADER = ["Job", "Antithetic", "Variance ratio", "Time ratio, single", "Time ratio, double"]
COVERAGE_HEADER = ["Method", "Exchange option", "Digital", "Heston call", "The same, 4 steps"]
HESTON_CALL = 10.154627  # by Fourier inversion


def run(program: Path, job: Path, keys: Sequence[str], options: Sequence[str] = ()) -> Json:
    settings = [word for key in keys for word in ("--set", key if "." in key.split("=")[0] else f"simulation.{key}")]
    command: list[str | Path] = [program, "run", job, "-o", os.devnull, "--json", "--quiet", *settings, *options]
    result: Json = json.loads(subprocess.run(command, capture_output=True, text=True, check=True).stdout)
    return result


def ratios(program: Path, seeds: int = 8) -> Iterator[Row]:
    """Plain variance over each method's at 2^20 paths. One run's Sobol variance is only within 25%, hence the seeds."""

    def variance(job: Path, keys: Sequence[str]) -> float:
        count = seeds if "sampler=sobol" in keys else 1
        runs = [
            run(program, job, [*keys, f"paths={2**20}", f"seed={seed}"], ["--backend", "cpu"]) for seed in range(count)
        ]
        return sum(float(one["trades"][0]["std_error"]) ** 2 for one in runs) / count

    for name, (job, _) in JOBS.items():
        plain = variance(job, [])
        yield [name, *(plain / variance(job, keys) for keys in METHODS.values())]


def times_to_target(program: Path) -> Iterator[Row]:
    """Sobol points and controls on the GPU, against the time that plain paths would need at their measured rate."""
    for name, (job, target) in JOBS.items():
        for precision in ("single", "double"):
            plain = run(program, job, [f"paths={2**26}", f"precision={precision}"])
            plain_seconds = plain["run"]["simulate_seconds"] * (plain["trades"][0]["std_error"] / target) ** 2
            keys = [*METHODS["Sobol and controls"], "paths=1e12", f"precision={precision}", f"target_error={target}"]
            run(program, job, [*keys, "paths=1"])  # fills the kernel cache
            best = run(program, job, keys)["run"]
            seconds = best["simulate_seconds"]
            yield [
                name,
                precision,
                target,
                best["paths"],
                seconds,
                best["total_seconds"],
                plain_seconds,
                plain_seconds / seconds,
            ]


def long_run_ratios(program: Path) -> Iterator[Row]:
    """How much sooner Sobol points and controls reach 1e-5 than plain paths, on the GPU.

    Those runs would take minutes. But past 2^31 paths both errors fall as the root of the paths, so runs of 2^30 give
    nearly the same ratio.
    """

    def measure(job: Path, keys: Sequence[str], paths: int) -> tuple[float, float]:
        done = run(program, job, [*keys, f"paths={paths}"])
        return done["trades"][0]["std_error"] ** 2 * paths, done["run"]["simulate_seconds"] / paths

    for name in "Heston Asian", "worst-of autocallable":
        job = JOBS[name][0]
        plain_variance, plain_single = measure(job, ["precision=single"], 2**28)
        plain_double = measure(job, [], 2**26)[1]
        for pairs in "false", "true":
            keys = [*METHODS["Sobol and controls"], f"antithetic={pairs}"]
            variance, single = measure(job, [*keys, "precision=single"], 2**30)
            gain = plain_variance / variance
            yield [name, pairs, gain, gain * plain_single / single, gain * plain_double / measure(job, keys, 2**26)[1]]


def coverage(program: Path, seeds: int = 400) -> Iterator[Row]:
    """The percentage of runs whose interval holds the price."""
    normal = NormalDist()
    vanilla = CONFIGS / "vanilla.toml"
    heston = 'asset.SPX={model="heston", spot=100, v0=0.04, kappa=2, theta=0.04, xi=0.5, rho=-0.7}'
    cases = [
        (HERE / "jobs/exchange.toml", [], 100 * (2 * normal.cdf(0.1) - 1)),
        (vanilla, ["trade.type=digital", "trade.cash=1"], math.exp(-0.05) * normal.cdf(0.15)),
        (vanilla, [heston], HESTON_CALL),
        (vanilla, [heston, "steps_per_year=4"], HESTON_CALL),
    ]
    methods = {"plain": [], **METHODS, "importance sampling": ["importance_sampling=true"]}
    methods["target_error"] = ["paths=1e9", "target_error={relative=0.005}"]

    def covered(job: Path, keys: Sequence[str], truth: float) -> float:
        def covers(seed: int) -> bool:
            trade = run(
                program, job, [f"paths={2**15}", *keys, f"seed={seed}"], ["--backend", "cpu", "--threads", "1"]
            )["trades"][0]
            return bool(trade["ci_low"] <= truth <= trade["ci_high"])

        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            return 100 * sum(pool.map(covers, range(seeds))) / seeds

    for name, method in methods.items():
        yield [name, *(covered(job, [*keys, *method], truth) for job, keys, truth in cases)]
