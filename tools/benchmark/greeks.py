"""The Greeks section of the benchmark: the cost of all first-order Greeks over that of the price."""

import math
import statistics
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
HEADER = ["Job", "Back end", "Precision", "Greeks", "Method", "Price, ms", "With Greeks, ms", "Ratio", "Planning, s"]
RISK_HEADER = ["Precision", "Greeks", "Training, pricing and Greeks, ms", "Command to file, s"]
RISK_JOB = HERE.parent.parent / "configs/risk_benchmark.toml"

Run = Callable[[Path, str, float, Sequence[str]], dict[str, Any]]
GRID = "[simulation]\nsteps_per_year = 252\n"


def heston_basket(assets: int) -> str:
    model = 'model = "heston"\nspot = 100\nv0 = 0.04\ntheta = 0.04\nkappa = 1.5\nxi = 0.6\nrho = -0.7\n'
    names = [f"A{i}" for i in range(assets)]
    return (
        f"{GRID}[market]\nrate = 0.05\ncorrelation = 0.3\n"
        + "".join(f"[asset.{name}]\n{model}" for name in names)
        + '[[trade]]\nid = "basket"\ntype = "basket"\noption = "call"\nstrike = 100\nmaturity = 1\n'
        + f"assets = {names}\nweights = {[1 / assets] * assets}\n"
    )


def local_vol_barrier(lines: int) -> str:
    """Its surface has `lines` times and as many strikes, from an SSVI smile."""
    times = [(i + 1) / lines for i in range(lines)]
    strikes = [60 + 80 * i / (lines - 1) for i in range(lines)]

    def vol(time: float, strike: float) -> float:
        tilt = (math.log(strike / 100) - 0.05 * time) * 0.6 / (0.04 * time) ** 0.4
        return round(0.2 * math.sqrt((1 - 0.5 * tilt + math.hypot(tilt - 0.5, math.sqrt(0.75))) / 2), 6)

    vols = [[vol(time, strike) for strike in strikes] for time in times]
    return (
        f'{GRID}[market]\nrate = 0.05\n[asset.A]\nmodel = "local_vol"\nspot = 100\n'
        f"surface = {{times = {times}, strikes = {strikes}, vols = {vols}}}\n"
        '[[trade]]\nid = "barrier"\ntype = "barrier"\noption = "call"\nstrike = 100\nmaturity = 1\n'
        'knock = "down_out"\nbarrier = 85\nmonitoring = "continuous"\n'
    )


def asians(trades: int, pillars: int) -> str:
    def curve(level: float) -> str:
        times = [(i + 1) / pillars for i in range(pillars)]
        return f"{{times = {times}, values = {[level + 0.01 * time for time in times]}}}" if pillars > 1 else f"{level}"

    terms = 'type = "asian"\noption = "call"\nmaturity = 1\nfixings = 252\n'
    return f'{GRID}[market]\nrate = {curve(0.05)}\n[asset.A]\nmodel = "black_scholes"\nspot = 100\n' + (
        f"vol = {curve(0.2)}\n" + "".join(f'[[trade]]\nid = "t{i}"\nstrike = {100 + i}\n{terms}' for i in range(trades))
    )


# Each with its paths on a GPU, and its method.
JOBS = {
    "asian": (asians(1, 1), 2**25, "auto"),
    "asian, by adjoint": (asians(1, 1), 2**25, "adjoint"),
    "asian, 2 x 10 pillars": (asians(1, 10), 2**25, "auto"),
    "asian, 2 x 100 pillars": (asians(1, 100), 2**25, "auto"),
    "4 asians": (asians(4, 1), 2**24, "auto"),
    "16 asians": (asians(16, 1), 2**23, "auto"),
    "Heston basket of 3": (heston_basket(3), 2**22, "auto"),
    "Heston basket of 10": (heston_basket(10), 2**21, "auto"),
    "local-vol barrier, 25 nodes": (local_vol_barrier(5), 2**23, "auto"),
    "local-vol barrier, 400 nodes": (local_vol_barrier(20), 2**23, "auto"),
}


def rows(run: Run, backends: Sequence[Sequence[str]], runs: int) -> Iterator[list[str | float]]:
    for options in backends:
        for name, (text, paths, method) in JOBS.items():
            for precision in ("single", "double"):
                with tempfile.TemporaryDirectory() as folder:
                    job = Path(folder, "job.toml")
                    job.write_text(text)
                    count = paths if "cuda" in options else paths / 128
                    asked = ["--set", "simulation.greeks=first_order", "--set", f"simulation.greek_method={method}"]
                    plain = [run(job, precision, count, options) for _ in range(runs)]
                    risky = [run(job, precision, count, [*options, *asked]) for _ in range(runs)]
                price, both = (statistics.median(r["run"]["simulate_seconds"] for r in rs) for rs in (plain, risky))
                rest = [rs[-1]["run"]["total_seconds"] - rs[-1]["run"]["simulate_seconds"] for rs in (plain, risky)]
                greeks = [greek for trade in risky[0]["trades"] for greek in trade["greeks"].values()]
                labels = [name, options[1], precision, str(len(greeks)), greeks[0]["method"]]
                yield [*labels, 1e3 * price, 1e3 * both, f"{both / price:.2f}", f"{max(rest[1] - rest[0], 0):.2f}"]


def risk_rows(run: Run, options: Sequence[str], runs: int) -> Iterator[list[str | float]]:
    for precision in ("single", "double"):
        results = [run(RISK_JOB, precision, 25_000, options) for _ in range(runs + 1)][1:]
        simulating, whole = (
            statistics.median(r["run"][key] for r in results) for key in ("simulate_seconds", "total_seconds")
        )
        yield [precision, str(len(results[0]["trades"][0]["greeks"])), 1e3 * simulating, whole]
