"""The benchmark's books with delta, gamma, vega and rho, against their prices alone."""

import os
import random
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from books import write_book

HEADER = ["Book", "Back end", "Simulating, s", "With Greeks", "Ratio", "Command, CPU s", "With Greeks", "Ratio"]
GREEKS = "simulation.greeks=['delta','gamma','vega','rho']"
HESTON = (
    'steps_per_year = 64\n[market]\nrate = 0.03\n[asset.H]\nmodel = "heston"\n'
    "spot = 100\nv0 = 0.04\ntheta = 0.04\nkappa = 1.5\nxi = 0.4\nrho = -0.6\n"
)
# Each with its rows, its type and its further cells. All but the last have their own markets.
BOOKS = {
    "vanillas": (10_000, "vanilla,,,,"),
    "digitals": (1000, "digital,,,,"),
    "Asians of 12 fixings": (1000, "asian,12,,,"),
    "continuous barriers": (1000, "barrier,,down_out,80,continuous"),
    "vanillas on one Heston asset": (1000, "vanilla,,,,"),
}
COLUMNS = "type,fixings,knock,barrier,monitoring,option,strike,maturity,spot,vol,rate"

Run = Callable[[Path, str, float, Sequence[str]], dict[str, Any]]


def seconds_of(run: Run, job: Path, paths: float, options: Sequence[str]) -> tuple[float, float]:
    """Those of the simulation, and the processor's for the whole command. The first run fills the kernel cache."""
    run(job, "double", paths, options)
    before = os.times()
    simulating = run(job, "double", paths, options)["run"]["simulate_seconds"]
    after = os.times()
    return simulating, after.children_user + after.children_system - before.children_user - before.children_system


def rows(run: Run, options: Sequence[str]) -> Iterator[list[str | float]]:
    paths = 2**18 if "cuda" in options else 2**16
    for name, (count, kind) in BOOKS.items():
        draw = random.Random(1).uniform
        is_shared = "Heston" in name
        cells = [
            f"{kind},call,{draw(80, 120):.2f},{round(draw(1, 24)) / 12},"
            + (",," if is_shared else f"{draw(90, 110):.2f},{draw(0.15, 0.4):.3f},0.03")
            for _ in range(count)
        ]
        with tempfile.TemporaryDirectory() as folder:
            job = write_book(Path(folder), HESTON if is_shared else "", COLUMNS, cells)
            plain, full = (seconds_of(run, job, paths, [*options, *more]) for more in ([], ["--set", GREEKS]))
        backend = "cuda" if "cuda" in options else "cpu"
        yield [f"{count:,} {name}", backend, *(x for a, b in zip(plain, full, strict=True) for x in (a, b, b / a))]
