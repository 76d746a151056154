"""Finds the differences between two runs that their errors do not explain."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd

from pathfold import results
from pathfold.errors import InputError
from pathfold.formatting import counted, number, printable, rounded_for
from pathfold.results import Results, StrPath

# A tree's bias has no error of its own, and is an estimate and no bound.
TREE_BIAS_MARGIN = 3
ROUNDING = {"double": 1e-12, "single": 1e-5}
# The slopes of curves and surfaces come from differences.
GREEK_ROUNDING = 1e-5
# Their rounding also spills this share of a trade's largest Greek into those that should be zero.
GREEK_SPILL = 1e-9
# With fewer paths than this for each unit of kurtosis, a handful of paths carry the mean and its error.
ENOUGH_PATHS_PER_KURTOSIS = 100
MOST_ROWS_SHOWN = 20
FIGURE_COLUMNS = ["value", "std_error", "bias", "bias_error", "excess_kurtosis"]


@dataclass(frozen=True, repr=False, eq=False)
class Comparison:
    """`table` has a row for each figure of either run. `threshold` is the standard errors that chance may explain."""

    table: pd.DataFrame
    threshold: float
    notes: list[str]

    @property
    def flagged(self) -> pd.DataFrame:
        """The rows that the errors do not explain, with the worst first and the unmatched last."""
        rows = self.table[self.table["flag"] != ""]
        excess = (rows["difference"].abs() / rows["allowed"]).fillna(0)
        return rows.iloc[np.argsort(-excess.to_numpy(), kind="stable")]

    @property
    def agrees(self) -> bool:
        return bool((self.table["flag"] == "").all())

    def __bool__(self) -> bool:
        return self.agrees

    def __repr__(self) -> str:
        flagged = self.flagged
        figures = counted(len(self.table), "figure")
        verdict = f"The runs differ in {len(flagged):,} of {figures}." if len(flagged) else f"All {figures} agree."
        lines = [f"{verdict} Chance may explain {self.threshold:.1f} standard errors."]
        if len(flagged):
            lines += ["", _rows_text(flagged.head(MOST_ROWS_SHOWN))]
        if len(flagged) > MOST_ROWS_SHOWN:
            lines.append(f"and {len(flagged) - MOST_ROWS_SHOWN:,} more")
        return "\n".join(lines + self.notes)


def _rows_text(rows: pd.DataFrame) -> str:
    shown = rows.reset_index()
    for column in ("first", "second", "difference"):
        shown[column] = list(map(rounded_for, rows[column], rows["std_error"]))
    for column in ("name", "figure"):
        shown[column] = shown[column].map(printable)
    shown["allowed"] = [number(value, 2) for value in rows["allowed"]]
    columns = ["kind", "name", "figure", "first", "second", "difference", "allowed", "flag"]
    return shown[columns].to_string(index=False)


def _flow_names(flows: pd.DataFrame) -> list[str]:
    times = zip(flows["fixing_time"], flows["payment_time"], strict=True)
    return [f"flow fixed {fixing:.12g} paid {payment:.12g}" for fixing, payment in times]


def _study_parts(run: Results) -> Iterator[tuple[str, pd.DataFrame, Any]]:
    profit = {"pnl": "value"}
    yield "scenario", run.scenarios.rename(columns=profit), "pnl"
    yield "scenario", run.trade_scenarios.rename(columns=profit), _labels("pnl of ", run.trade_scenarios, "trade")
    portfolio = pd.concat({"": run.value_at_risk})
    for figure in ("value_at_risk", "expected_shortfall"):
        for kind, risk in (("portfolio", portfolio), ("trade", run.trade_value_at_risk)):
            renamed = risk.rename(columns={figure: "value", f"{figure}_error": "std_error"})
            yield kind, renamed, _labels(f"{figure} at ", risk, "confidence")
    yield "distribution", run.quantiles, _labels("quantile at ", run.quantiles, "level")
    tails = run.quantiles[["expected_shortfall", "expected_shortfall_error"]].set_axis(["value", "std_error"], axis=1)
    yield "distribution", tails, _labels("expected_shortfall at ", tails, "level")


def _labels(start: str, table: pd.DataFrame, level: str) -> list[str]:
    return [f"{start}{label}" for label in table.index.get_level_values(level)]


def _figures(run: Results, with_portfolio_greeks: bool) -> pd.DataFrame:
    trades = run.trades.rename(columns={"price": "value"})
    margin = np.where(trades["bias_error"].isna(), TREE_BIAS_MARGIN, 1)
    trades["bias"] = margin * trades["bias"]
    # A total may be off by the biases of all its trades.
    biases = trades[["bias", "bias_error"]].mul(trades["quantity"].abs(), axis=0)
    portfolio = run.portfolio.to_frame("").T.rename(columns={"price": "value"}).assign(**biases.sum())
    sets = run.netting_sets.rename(columns={"price": "value"}).join(biases.groupby(trades["netting_set"]).sum())
    flows = run.cash_flows.rename(columns={"amount": "value"})
    total_greeks = run.portfolio_greeks if with_portfolio_greeks else run.portfolio_greeks.iloc[:0]
    parts: list[tuple[str, pd.DataFrame, Any]] = [
        ("portfolio", portfolio, "price"),
        ("netting set", sets, "price"),
        ("trade", trades, "price"),
        ("trade", pd.DataFrame({"value": trades["quantity"], "std_error": 0.0}), "quantity"),
        ("greek", run.greeks, run.greeks.index.get_level_values("name")),
        ("portfolio greek", pd.concat({"": total_greeks}), total_greeks.index),
        ("output", run.outputs, run.outputs.index.get_level_values("name")),
        ("cash flow", flows, _flow_names(flows)),
        *_study_parts(run),
    ]
    tables = [
        table.reindex(columns=FIGURE_COLUMNS)
        .assign(kind=kind, name=table.index.get_level_values(0), figure=figure)
        .reset_index(drop=True)
        for kind, table, figure in parts
        if len(table)
    ]
    return pd.concat(tables).set_index(["kind", "name", "figure"])


def _trusted_error(own: pd.DataFrame, own_paths: int, other: pd.DataFrame, other_paths: int) -> "pd.Series[float]":
    """A run that has hardly seen a rare payment understates its error, so the other's variance stands in."""
    if own_paths == 0:
        return own["std_error"]
    saw_one_value = (own["std_error"] == 0) & ~(own["bias"] > 0)
    saw_few = own["excess_kurtosis"] * ENOUGH_PATHS_PER_KURTOSIS > own_paths
    borrowed = other["std_error"] * math.sqrt(other_paths / own_paths)
    return own["std_error"].mask((saw_one_value | saw_few) & (borrowed > own["std_error"]), borrowed)


def _threshold(figures: int, false_alarm: float, runs: list[Results]) -> float:
    """Bonferroni's bound, so that a larger book raises no more false alarms."""
    normal = -NormalDist().inv_cdf(false_alarm / (2 * max(figures, 1)))
    scrambles = [run.info["scrambles"] for run in runs if run.info["scrambles"] > 2]
    if not scrambles:
        return normal
    # An error from a few scrambles is itself uncertain: a close approximation of Student's quantile.
    freedom = min(scrambles) - 1
    return math.sqrt(freedom * math.expm1(normal**2 * (freedom - 1.5) / (freedom - 1) ** 2))


def _notes(first: Results, second: Results) -> list[str]:
    notes = []
    if first.info["seed"] == second.info["seed"] and first.info["paths"] and second.info["paths"]:
        notes.append("The runs share a seed, so a difference within their errors may still be real.")
    for name, run in (("first", first), ("second", second)):
        if not run.info["exact"] and run.levels.empty:
            notes.append(f"The {name} run has a step bias that it did not estimate, and none is allowed for.")
    return notes


def compare(first: Results | StrPath, second: Results | StrPath, *, false_alarm: float = 0.001) -> Comparison:
    """Matches the figures of two runs by name.

    `false_alarm` is the most that the chance may be of any flag between two correct, independent runs of one job.
    """
    if not 1e-12 <= false_alarm < 1:
        raise InputError(f"the chance of a false alarm: expected a number from 1e-12 to below 1, found {false_alarm}")
    runs = [run if isinstance(run, Results) else results.open(run) for run in (first, second)]
    # A file of format version 1 has only the trades' Greeks.
    with_portfolio_greeks = all(run.info["format_version"] > 1 for run in runs)
    a, b = (_figures(run, with_portfolio_greeks) for run in runs)
    index = a.index.append(b.index[~b.index.isin(a.index)])
    in_first, in_second = index.isin(a.index), index.isin(b.index)
    a, b = a.reindex(index), b.reindex(index)

    paths = [run.info["paths"] for run in runs]
    error = np.hypot(_trusted_error(a, paths[0], b, paths[1]), _trusted_error(b, paths[1], a, paths[0]))
    error = np.hypot(error, np.hypot(a["bias_error"].fillna(0), b["bias_error"].fillna(0)))
    threshold = _threshold(int((error > 0).sum()), false_alarm, runs)
    sizes = np.maximum(a["value"].abs(), b["value"].abs())
    rounding = max(ROUNDING[run.info["precision"]] for run in runs) * sizes
    greeks = sizes[index.get_level_values("kind").isin(["greek", "portfolio greek"])]
    largest = greeks.groupby(level=["kind", "name"]).transform("max")
    rounding[index.isin(greeks.index)] = (GREEK_ROUNDING * greeks + GREEK_SPILL * largest).to_numpy()
    rounding[index.get_level_values("figure") == "quantity"] = 0
    allowed = threshold * error + a["bias"].fillna(0) + b["bias"].fillna(0) + rounding
    difference = b["value"] - a["value"]
    is_same = (difference == 0) | (a["value"].isna() & b["value"].isna())
    flag = np.select(
        [~in_second, ~in_first, is_same, allowed.isna(), difference.abs() > allowed],
        ["only in the first", "only in the second", "", "has no error to judge by", "differs"],
        "",
    )
    columns = {"first": a["value"], "second": b["value"], "difference": difference, "std_error": error}
    table = pd.DataFrame(columns | {"allowed": allowed, "flag": flag})
    # The price's row already says that a trade is missing.
    is_repeat = (index.get_level_values("figure") == "quantity") & (~(in_first & in_second) | is_same)
    return Comparison(table[~is_repeat], threshold, _notes(*runs))
