"""Every model against every family of product, with and without Sobol points and Greeks, ranked against its floor."""

import itertools
import json
import os
import random
import resource
import statistics
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Any

from floor import Floor, Hardware, floor_of

HEADER = ["Model", "Product", "Method", "Precision", "ns a path", "Over the floor", "With regions", "Fixed, ms"]
SUMMARY_HEADER = ["Cases with", "Cases", "Median over the floor", "Worst", "Worst with regions", "Median fixed, ms"]
FEWEST_PATHS = 8192  # with fewer, Greeks are not taken by the method of a long run
LONGEST_RUN = 30  # seconds
COMPILING_SHARE = 0.25

HESTON = "v0 = 0.04\ntheta = 0.04\nkappa = 1.5\nxi = 0.6\nrho = -0.7\n"
JUMPS = "jump_intensity = 1\njump_mean = -0.1\njump_vol = 0.15\n"
MODELS = {
    "black_scholes": "vol = 0.2\n",
    "heston": HESTON,
    "merton": "vol = 0.2\n" + JUMPS,
    "bates": HESTON + JUMPS,
    "sabr": "alpha = 0.8\nbeta = 0.7\nrho = -0.4\nnu = 0.5\n",
    "local_vol": "surface = {times = [0.5, 1], strikes = [70, 85, 100, 115, 140], "
    "vols = [[0.3, 0.26, 0.22, 0.2, 0.19], [0.28, 0.25, 0.22, 0.2, 0.19]]}\n",
    "custom": 'parameters = {sigma = 2}\nstate.S = {drift = "rate * S", diffusion = "sigma * sqrt(S)", floor = 0}\n',
}
CALL = 'option = "call"\nstrike = 100\n'
SCRIPT = "inside = 0\\non days { if spot > 90 and spot < 110 { inside += 1 } }\\non maturity { pay inside }"
# Each with its number of assets. What a product observes, it observes on each of the 52 steps.
PRODUCTS = {
    "vanilla": (1, f'type = "vanilla"\n{CALL}'),
    "asian": (1, f'type = "asian"\n{CALL}fixings = 52\n'),
    "barrier": (1, f'type = "barrier"\n{CALL}knock = "down_out"\nbarrier = 85\nmonitoring = "continuous"\n'),
    "lookback": (1, 'type = "lookback"\noption = "call"\nmonitoring = "continuous"\n'),
    "cliquet": (1, 'type = "cliquet"\nnotional = 100\nresets = 52\nlocal_floor = -0.03\nlocal_cap = 0.05\n'),
    "variance_swap": (1, 'type = "variance_swap"\nfixings = 52\nannualization = 52\nstrike = 0.2\nvega_notional = 1\n'),
    "script": (1, f'type = "script"\nschedules = {{days = 52}}\nscript = "{SCRIPT}"\n'),
    "bermudan": (1, 'type = "vanilla"\noption = "put"\nstrike = 100\nexercise = 52\n'),
    "autocall": (
        3,
        'type = "autocall"\nnotional = 100\nobservations = 52\ncoupon = 0.002\ncall_level = 1.1\nknock_in = 0.6\n',
    ),
    "basket": (10, f'type = "basket"\n{CALL}weights = {[0.1] * 10}\n'),
}
SOBOL = 'sampler = "sobol"\n'
GREEKS = 'greeks = "first_order"\n'
METHODS = {"plain": "", "sobol": SOBOL, "greeks": GREEKS, "sobol and greeks": SOBOL + GREEKS}


@dataclass(frozen=True)
class Case:
    model: str
    product: str
    method: str
    precision: str

    def job(self) -> str:
        count, terms = PRODUCTS[self.product]
        names = [f"A{i}" for i in range(count)]
        return (
            f'[simulation]\npaths = {FEWEST_PATHS}\nsteps_per_year = 52\nprecision = "{self.precision}"\n'
            f"{METHODS[self.method]}[market]\nrate = 0.03\ncorrelation = 0.4\n"
            + "".join(f'[asset.{name}]\nmodel = "{self.model}"\nspot = 100\n{MODELS[self.model]}' for name in names)
            + f'[[trade]]\nid = "t"\nmaturity = 1\n{terms}'
            + (f"assets = {names}\n" if count > 1 else "")
        )


@dataclass(frozen=True)
class Timing:
    case: Case
    floor: Floor
    per_path: float  # seconds
    fixed: float  # what the command takes besides

    @property
    def ratio(self) -> float:
        return self.per_path / self.floor.least

    @property
    def ratio_with_regions(self) -> float:
        return self.per_path / self.floor.with_regions


class LeftOutError(Exception):
    """The program refused a case, or took too long."""


def cases(words: list[str]) -> list[Case]:
    """Those that have all the words. Each has the pairs of traits seen least, so a short sweep is still a wide one."""
    every = itertools.product(MODELS, PRODUCTS, METHODS, ("single", "double"))
    left = [traits for traits in every if set(words) <= set(traits)]
    random.Random(1).shuffle(left)
    seen: Counter[tuple[str, str]] = Counter()
    ordered = []
    while left:
        traits = min(left, key=lambda traits: sum(seen[pair] for pair in itertools.combinations(traits, 2)))
        left.remove(traits)
        seen.update(itertools.combinations(traits, 2))
        ordered.append(Case(*traits))
    return ordered


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


@dataclass
class Sweep:
    program: Path
    hardware: Hardware
    seconds: float  # of each timed run
    deadline: float  # by time.monotonic
    folder: Path

    def command(self, name: str, case: Case, *options: str) -> str:
        job = self.folder / f"{'-'.join(astuple(case))}.toml"
        job.write_text(case.job())
        limit = min(LONGEST_RUN if self.hardware.is_gpu else 10 * LONGEST_RUN, self.deadline - time.monotonic())
        try:
            done = subprocess.run(
                [self.program, name, job, *options], capture_output=True, text=True, timeout=limit, check=False
            )
        except subprocess.TimeoutExpired:
            raise LeftOutError(f"stopped after {max(limit, 0):.0f} s") from None
        if done.returncode != 0:
            raise LeftOutError(done.stderr.replace(str(job), "").strip()[:160])
        return done.stdout

    def run(self, case: Case, paths: int) -> tuple[dict[str, Any], float]:
        """The run's record, and the processor time of the command."""
        backend = ["--backend", "cuda"] if self.hardware.is_gpu else ["--backend", "cpu"]
        before = children_seconds()
        options = ["--set", f"simulation.paths={paths}", "-o", os.devnull, "--json", "--quiet", *backend]
        printed = self.command("run", case, *options, *([] if self.hardware.is_gpu else ["--threads", "1"]))
        return json.loads(printed)["run"], children_seconds() - before

    def paths_for(self, floor: Floor, seconds: float) -> int:
        """A power of two, which Sobol points prefer, for a kernel at half its best speed."""
        return max(1 << round(seconds / (floor.least + floor.with_regions)).bit_length(), 4 * FEWEST_PATHS)

    def prepare(self, case: Case) -> Floor | LeftOutError:
        try:
            floor = floor_of(self.command("explain", case), self.hardware, case.precision)
            if self.hardware.is_gpu:
                self.run(case, self.paths_for(floor, self.seconds))  # fills the kernel cache
        except LeftOutError as error:
            return error
        return floor

    def prepare_some(self, left: list[Case]) -> dict[Case, Floor | LeftOutError]:
        """A GPU's cases compile on all cores, for a share of the time that is left. Then they are timed in turn."""
        if not self.hardware.is_gpu:
            return {left[0]: self.prepare(left[0])}
        last_start = time.monotonic() + COMPILING_SHARE * (self.deadline - time.monotonic())
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            found = pool.map(lambda case: self.prepare(case) if time.monotonic() < last_start else None, left)
            return {case: floor for case, floor in zip(left, found, strict=True) if floor is not None}

    def time(self, case: Case, floor: Floor) -> Timing:
        if self.hardware.is_gpu:
            run = self.run(case, self.paths_for(floor, self.seconds))[0]
            simulating = run["simulate_seconds"]
            return Timing(case, floor, simulating / run["paths"], run["total_seconds"] - simulating)
        short, fixed = self.run(case, FEWEST_PATHS)
        long, whole = self.run(case, self.paths_for(floor, max(self.seconds, fixed)))
        # The checks grow with a run's precision up to a cap, and not with its paths.
        more_checks = long["check_seconds"] - short["check_seconds"]
        per_path = (whole - fixed - more_checks) / (long["paths"] - short["paths"])
        return Timing(case, floor, per_path, whole - per_path * long["paths"])


def measure(
    program: Path, hardware: Hardware, seconds: float, budget: float, words: list[str]
) -> Iterator[Timing | str]:
    """Timings, and a line for each case left out."""
    deadline = time.monotonic() + budget
    left = cases(words)
    with tempfile.TemporaryDirectory() as folder:
        sweep = Sweep(program, hardware, seconds, deadline, Path(folder))
        while left and time.monotonic() < deadline:
            prepared = sweep.prepare_some(left)
            left = [case for case in left if case not in prepared]
            for case, floor in prepared.items():
                try:
                    if isinstance(floor, LeftOutError):
                        raise floor
                    yield sweep.time(case, floor)
                except LeftOutError as error:
                    if time.monotonic() >= deadline:
                        return
                    yield f"Left out {', '.join(astuple(case))}: {error}"


def ranked(timings: list[Timing]) -> Iterator[list[str | float]]:
    for timing in sorted(timings, key=lambda timing: -timing.ratio):
        yield [
            *astuple(timing.case),
            1e9 * timing.per_path,
            timing.ratio,
            timing.ratio_with_regions,
            1e3 * timing.fixed,
        ]


def summary(timings: list[Timing]) -> Iterator[list[str | float]]:
    for trait in [*MODELS, *PRODUCTS, *METHODS, "single", "double"]:
        if some := [timing for timing in timings if trait in astuple(timing.case)]:
            ratios = [timing.ratio for timing in some]
            worst = max(timing.ratio_with_regions for timing in some)
            fixed = statistics.median(timing.fixed for timing in some)
            yield [trait, str(len(some)), statistics.median(ratios), max(ratios), worst, 1e3 * fixed]
