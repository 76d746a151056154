"""Finds the differences between two runs that their errors do not explain."""

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
import pandas as pd

from pathfold import results
from pathfold.errors import InputError
from pathfold.figures import figures_of, rests_on_few
from pathfold.formatting import counted, number, printable, rounded_for
from pathfold.results import Results, StrPath

# A control that matches its payoff leaves no sampling error, but up to about 1e-11 from the rounding of its weight.
ROUNDING = {"double": 1e-9, "single": 1e-5}
# The slopes of curves and surfaces come from differences.
GREEK_ROUNDING = 1e-5
# Their rounding also spills this share of a trade's largest Greek into those that should be zero.
GREEK_SPILL = 1e-9
MOST_ROWS_SHOWN = 20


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


def _trusted_error(own: pd.DataFrame, other: pd.DataFrame) -> "pd.Series[float]":
    """A run that has hardly seen a rare payment understates its error, so the other's variance stands in."""
    saw_one_value = (own["std_error"] == 0) & ~(own["bias"] > 0)
    saw_few = rests_on_few(own, own["paths"])
    borrowed = other["std_error"] * (other["paths"] / own["paths"].where(own["paths"] > 0)) ** 0.5
    return own["std_error"].mask((saw_one_value | saw_few) & (borrowed > own["std_error"]), borrowed)


def _has_no_stand_in(own: pd.DataFrame, other: pd.DataFrame) -> "pd.Series[bool]":
    """The variance of weighted paths says nothing of how far plain ones may miss."""
    return (own["doubtful"] > 0) & (other["importance_sampled"] > 0)


def _rounding(a: pd.DataFrame, b: pd.DataFrame, share: float) -> "pd.Series[float]":
    sizes = pd.concat([a["value"].abs(), b["value"].abs(), a["gross"], b["gross"]], axis=1).max(axis=1)
    rounding = share * sizes
    is_greek = a.index.get_level_values("kind").isin(["greek", "portfolio greek"])
    largest = sizes[is_greek].groupby(level=["kind", "name"]).transform("max")
    rounding[is_greek] = (GREEK_ROUNDING * sizes[is_greek] + GREEK_SPILL * largest).to_numpy()
    return rounding.mask(a.index.get_level_values("figure") == "quantity", 0)


def _threshold(figures: int, false_alarm: float, runs: list[Results]) -> float:
    """Bonferroni's bound, so that a larger book raises no more false alarms."""
    normal = -NormalDist().inv_cdf(false_alarm / (2 * max(figures, 1)))
    scrambles = [run.info["scrambles"] for run in runs if run.info["scrambles"] > 2]
    if not scrambles:
        return normal
    # An error from a few scrambles is itself uncertain: a close approximation of Student's quantile.
    freedom = min(scrambles) - 1
    return math.sqrt(freedom * math.expm1(normal**2 * (freedom - 1.5) / (freedom - 1) ** 2))


def _notes(first: Results, second: Results, table: pd.DataFrame) -> list[str]:
    notes = []
    if unjudged := int(((table["allowed"] == math.inf) & (table["difference"] != 0)).sum()):
        notes.append(f"Not judged: {counted(unjudged, 'rare figure')} that only one run has sampled well.")
    if first.info["seed"] == second.info["seed"] and first.info["paths"] and second.info["paths"]:
        notes.append("The runs share a seed, so a difference within their errors may still be real.")
    for name, run in (("first", first), ("second", second)):
        if run.info["partial"]:
            notes.append(f"The {name} run is not complete.")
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
    a, b = (figures_of(run, with_portfolio_greeks) for run in runs)
    index = a.index.append(b.index[~b.index.isin(a.index)])
    in_first, in_second = index.isin(a.index), index.isin(b.index)
    a, b = a.reindex(index), b.reindex(index)

    error = np.hypot(_trusted_error(a, b), _trusted_error(b, a))
    error = np.hypot(error, np.hypot(a["bias_error"].fillna(0), b["bias_error"].fillna(0)))
    threshold = _threshold(int((error > 0).sum()), false_alarm, runs)
    rounding = _rounding(a, b, max(ROUNDING[run.info["precision"]] for run in runs))
    allowed = threshold * error + a["bias"].fillna(0) + b["bias"].fillna(0) + rounding
    allowed = allowed.mask(_has_no_stand_in(a, b) | _has_no_stand_in(b, a), math.inf)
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
    return Comparison(table[~is_repeat], threshold, _notes(runs[0], runs[1], table))
