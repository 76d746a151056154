"""Every figure of a run in one table, with all that is known of its error."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from pathfold.results import Results

# A tree's bias has no error of its own, and is an estimate and no bound.
TREE_BIAS_MARGIN = 3
# With fewer paths than this for each unit of kurtosis, a handful of paths carry the mean and its error.
ENOUGH_PATHS_PER_KURTOSIS = 100
SAMPLING = ["doubtful", "importance_sampled"]
# `gross` is the size of a total's positions before they offset each other.
COLUMNS = ["value", "std_error", "bias", "bias_error", "excess_kurtosis", "gross", "paths", *SAMPLING]

# A kind of figure, its rows by the name of what they belong to, and the name of each figure.
Part = tuple[str, pd.DataFrame, Any]


def rests_on_few(rows: pd.DataFrame, paths: "int | pd.Series[int]") -> "pd.Series[bool]":
    return (rows["excess_kurtosis"] * ENOUGH_PATHS_PER_KURTOSIS > paths) | (rows["doubtful"] > 0)


def _labels(start: str, table: pd.DataFrame, level: str) -> list[str]:
    return [f"{start}{label}" for label in table.index.get_level_values(level)]


def _total_parts(run: Results, trades: pd.DataFrame, with_portfolio_greeks: bool) -> Iterator[Part]:
    # A total may be off by the biases of all its trades.
    shares = trades[["bias", "bias_error"]].assign(gross=trades["price"].abs()).mul(trades["quantity"].abs(), axis=0)
    shares["importance_sampled"] = trades["importance_sampled"]
    portfolio = run.portfolio.to_frame("").T.assign(**shares.sum())
    sets = run.netting_sets.join(shares.groupby(trades["netting_set"]).sum())
    yield "portfolio", portfolio.rename(columns={"price": "value"}), "price"
    yield "netting set", sets.rename(columns={"price": "value"}), "price"
    if with_portfolio_greeks:
        greeks = run.portfolio_greeks.assign(**portfolio[SAMPLING].iloc[0])
        yield "portfolio greek", pd.concat({"": greeks}), greeks.index


def _trade_parts(run: Results, trades: pd.DataFrame) -> Iterator[Part]:
    yield "trade", trades.rename(columns={"price": "value"}), "price"
    yield "trade", pd.DataFrame({"value": trades["quantity"], "std_error": 0.0}), "quantity"
    flows = run.cash_flows.rename(columns={"amount": "value"})
    times = zip(flows["fixing_time"], flows["payment_time"], strict=True)
    parts: list[Part] = [
        ("greek", run.greeks, run.greeks.index.get_level_values("name")),
        ("output", run.outputs, run.outputs.index.get_level_values("name")),
        ("cash flow", flows, [f"flow fixed {fixing:.12g} paid {payment:.12g}" for fixing, payment in times]),
    ]
    # These have no mark of their own, and may rest on a small share of the paths that carry their trade's price.
    sampling = trades[SAMPLING].assign(doubtful=rests_on_few(trades, run.info["paths"]))
    for kind, table, names in parts:
        owners = sampling.reindex(table.index.get_level_values("trade"))
        yield kind, table.assign(**{name: owners[name].to_numpy() for name in SAMPLING}), names


def _scenario_parts(run: Results) -> Iterator[Part]:
    profit = {"pnl": "value"}
    yield "scenario", run.scenarios.rename(columns=profit), "pnl"
    yield "scenario", run.trade_scenarios.rename(columns=profit), _labels("pnl of ", run.trade_scenarios, "trade")
    portfolio = pd.concat({"": run.value_at_risk})
    for figure in ("value_at_risk", "expected_shortfall"):
        for kind, risk in (("portfolio", portfolio), ("trade", run.trade_value_at_risk)):
            renamed = risk.rename(columns={figure: "value", f"{figure}_error": "std_error"})
            yield kind, renamed, _labels(f"{figure} at ", risk, "confidence")


def _distribution_parts(run: Results) -> Iterator[Part]:
    yield "distribution", run.quantiles, _labels("quantile at ", run.quantiles, "level")
    tails = run.quantiles[["expected_shortfall", "expected_shortfall_error"]].set_axis(["value", "std_error"], axis=1)
    yield "distribution", tails, _labels("expected_shortfall at ", tails, "level")


def figures_of(run: Results, with_portfolio_greeks: bool) -> pd.DataFrame:
    """By kind, name and figure."""
    margin = np.where(run.trades["bias_error"].isna(), TREE_BIAS_MARGIN, 1)
    trades = run.trades.assign(bias=margin * run.trades["bias"])
    groups = [
        ("paths", _total_parts(run, trades, with_portfolio_greeks)),
        ("paths", _trade_parts(run, trades)),
        ("scenarios_paths", _scenario_parts(run)),
        ("distribution_paths", _distribution_parts(run)),
    ]
    tables = [
        table.reindex(columns=COLUMNS)
        .astype(float)
        .assign(kind=kind, name=table.index.get_level_values(0), figure=figure, paths=run.info[paths])
        .reset_index(drop=True)
        for paths, parts in groups
        for kind, table, figure in parts
        if len(table)
    ]
    return pd.concat(tables).set_index(["kind", "name", "figure"])
