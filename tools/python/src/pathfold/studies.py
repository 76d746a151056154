"""The tables of a run's scenarios and distributions."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pathfold.storage import Array, Group

PROFIT = ["pnl", "std_error", "doubtful"]
SHORTFALL = ["expected_shortfall", "expected_shortfall_error"]
RISK = ["value_at_risk", "value_at_risk_error", *SHORTFALL, "at_scenario"]
QUANTILE = ["value", "std_error", "ci_low", "ci_high", *SHORTFALL, "doubtful"]
NOTHING: Array = np.empty(0)


def _index(arrays: Mapping[str, Array], axes: list[str]) -> "pd.Index[Any]":
    labels: list[Any] = [arrays.get(axis, NOTHING) for axis in axes]
    if len(axes) == 1:
        return pd.Index(labels[0], name=axes[0])
    # Unlike from_product, this keeps the file's order as the sorted one, so that slices need no sorting.
    codes = np.indices([len(level) for level in labels], dtype=np.int32).reshape(len(axes), -1)
    return pd.MultiIndex(labels, list(codes), names=axes)


def _frame(arrays: Mapping[str, Array], axes: list[str], prefix: str, columns: Sequence[str]) -> pd.DataFrame:
    return pd.DataFrame({name: arrays.get(prefix + name, NOTHING).ravel() for name in columns}, _index(arrays, axes))


def _named(table: pd.DataFrame, column: str, names: Array) -> pd.DataFrame:
    return table.assign(**{column: names[table[column].to_numpy(dtype=np.int64)]})


def scenario_tables(group: Group | None) -> dict[str, pd.DataFrame]:
    arrays = group.arrays if group else {}
    names = arrays.get("scenario", NOTHING)
    shifts = pd.DataFrame(arrays.get("shift"), _index(arrays, ["scenario"]), _index(arrays, ["factor"]))
    return {
        "scenarios": _frame(arrays, ["scenario"], "", ["kind", "ladder", *PROFIT]),
        "scenario_shifts": shifts,
        "trade_scenarios": _frame(arrays, ["scenario", "trade"], "trade_", PROFIT),
        "value_at_risk": _named(_frame(arrays, ["confidence"], "", RISK), "at_scenario", names),
        "trade_value_at_risk": _named(_frame(arrays, ["trade", "confidence"], "trade_", RISK), "at_scenario", names),
    }


def distribution_tables(group: Group | None) -> dict[str, pd.DataFrame]:
    arrays = group.arrays if group else {}
    masses = _frame(arrays, ["mass"], "mass_", ["subject", "value", "probability", "std_error"])
    return {
        "distribution": _frame(arrays, ["subject"], "", ["kind", "mean", "std_error", "std_dev"]),
        "quantiles": _frame(arrays, ["subject", "level"], "quantile_", QUANTILE),
        "histogram": _frame(arrays, ["subject", "bin"], "bin_", ["low", "high", "count", "probability", "std_error"]),
        "point_masses": _named(masses, "subject", arrays.get("subject", NOTHING)).set_index("subject"),
    }


def study_info(groups: Mapping[str, Group]) -> dict[str, object]:
    """Such as scenarios_paths and distribution_seconds."""
    studies = [name for name in ("scenarios", "distribution") if name in groups]
    return {f"{name}_{key}": value for name in studies for key, value in groups[name].attributes.items()}
