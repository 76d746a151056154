"""The jobs and helpers that the tests share."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("PATHFOLD_BUILD", ROOT / "build"))
PROGRAM = BUILD / "bin" / "pathfold"
CONFIGS = ROOT / "configs"

MARKUP_IDS = [
    "<img src=x onerror=\"document.title='changed'\">",
    "</script><b>bold</b>",
    "<!--<script>",
    "$\\frac$ &amp; 日本語",
    "</svg><i>",
]


def job(trades=None, **simulation):
    call = {"id": "call", "type": "vanilla", "option": "call", "strike": 100, "maturity": 1.0}
    asian = call | {"id": "asian", "type": "asian", "option": "put", "fixings": 4, "quantity": -2}
    return {
        "simulation": {"paths": 20_000, "seed": 1} | simulation,
        "market": {"rate": 0.05},
        "asset": {"SPX": {"model": "black_scholes", "spot": 100, "vol": 0.2}},
        "trade": [call, asian] if trades is None else [call | trade for trade in trades],
    }


def risk_job():
    """Every kind of Greek: a surface, curves, and a basket."""
    times, strikes = [0.25, 0.5, 0.75, 1, 1.5], [70, 80, 90, 100, 110, 120, 130]
    vols = [[0.2 - 0.08 * (strike / 100 - 1) for strike in strikes] for _ in times]
    basket = {"id": "basket", "type": "basket", "assets": ["SPX", "NDX"], "weights": [0.5, 0.5], "quantity": 3}
    put = {"id": "put", "asset": "SPX", "option": "put", "strike": 90, "maturity": 0.5, "quantity": -2}
    tables = job([basket, put], paths=8192, steps_per_year=12, greeks="all")
    tables["market"] = {"rate": {"times": [0.5, 1], "values": [0.04, 0.05]}, "correlation": 0.5}
    surface = {"times": times, "strikes": strikes, "vols": vols}
    tables["asset"] = {"SPX": {"model": "local_vol", "spot": 100, "surface": surface}, "NDX": tables["asset"]["SPX"]}
    return tables


def vanilla_book(count):
    draw = np.random.default_rng(1).uniform
    columns = {"id": [f"T{i}" for i in range(count)], "type": "vanilla", "option": "call", "spot": 100.0}
    columns |= {"strike": draw(80, 120, count), "maturity": draw(0.5, 2, count), "vol": 0.25, "rate": 0.03}
    return pd.DataFrame(columns | {"quantity": draw(-900, 1000, count).round()})


def command(*words, status=0):
    finished = subprocess.run([str(word) for word in words], capture_output=True, text=True, timeout=300, check=False)
    assert finished.returncode == status, finished.stdout + finished.stderr
    return finished


def shown(path):
    """The program's own reading of a results file."""
    return json.loads(command(PROGRAM, "show", path, "--json").stdout)
