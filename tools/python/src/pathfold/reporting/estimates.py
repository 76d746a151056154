"""Estimates as table columns and as bars."""

import numpy as np
import pandas as pd

from pathfold.reporting import charts
from pathfold.reporting.tables import Column, rounded, texts

MOST_BARS = 12


def largest(rows: pd.DataFrame, sizes: "pd.Series[float]") -> pd.DataFrame:
    """All rows in their own order if they are few, or else those of the largest sizes."""
    if len(rows) <= MOST_BARS:
        return rows
    return rows.iloc[np.argsort(-sizes.abs().fillna(0).to_numpy(), kind="stable")[:MOST_BARS]]


def share(shown: pd.DataFrame, rows: pd.DataFrame) -> str:
    return f": the {len(shown)} largest of {len(rows):,}" if len(shown) < len(rows) else ""


def uncertainty(rows: pd.DataFrame) -> "pd.Series[float]":
    """What to round by. A binomial price has a bias and no standard error."""
    error = rows["std_error"]
    return error.mask(error == 0, rows["bias"].abs()) if "bias" in rows else error


def estimate_columns(rows: pd.DataFrame, name: str) -> list[Column]:
    error = rows["std_error"].tolist()
    columns = [rounded(name.capitalize(), rows[name].tolist(), uncertainty(rows).tolist())]
    if (rows["std_error"] != 0).any():
        columns.append(rounded("Std error", error, error))
        is_trusted = np.broadcast_to(rows.get("doubtful", 0) == 0, len(rows))
        for end in ("low", "high"):
            bound = rounded(f"95% {end}", rows[f"ci_{end}"].tolist(), error)
            columns.append(Column(bound.title, np.where(is_trusted, np.array(bound.cells, object), "").tolist()))
    return columns


def doubts(rows: pd.DataFrame) -> Column:
    return texts("Note", np.where(rows["doubtful"], "doubtful", ""))


def _half_widths(rows: pd.DataFrame) -> "pd.Series[float]":
    return (rows["ci_high"] - rows["ci_low"]) / 2


def weighted_bars(caption: str, labels: list[str], rows: pd.DataFrame, name: str, unit: str) -> str:
    weights = rows["quantity"].to_numpy()
    return charts.bars(
        caption, labels, rows[name].to_numpy() * weights, _half_widths(rows).to_numpy() * abs(weights), unit
    )
