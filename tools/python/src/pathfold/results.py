"""The results of one run, as labelled tables."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pathfold.formatting import counted, with_error
from pathfold.greeks import by_pairs, surface, with_labels
from pathfold.storage import PILOT_GROUP, SHIFTED_TRADES, Group, damage, read_groups
from pathfold.studies import distribution_tables, scenario_tables, study_info

StrPath = str | os.PathLike[str]

# HDF5 lists arrays by name. Columns that are not here follow these.
COLUMN_ORDER = [
    *("type", "quantity", "netting_set", "id", "reason", "host", "backend", "device", "architecture"),
    *("fixing_time", "payment_time", "fixing_date", "payment_date", "discount_factor"),
    *("price", "value", "amount", "mean", "std_error", "ci_low", "ci_high"),
    *("bias", "bias_error", "rounding", "relative_rounding"),
    *("std_dev", "skewness", "excess_kurtosis"),
]
ESTIMATE = ["std_error", "ci_low", "ci_high", "std_dev", "skewness", "excess_kurtosis"]


@dataclass(frozen=True)
class JobInput:
    """All that the run was made from."""

    name: str
    text: str
    settings: list[str]
    files: dict[str, bytes]


@dataclass(frozen=True, repr=False, eq=False)
class Results:
    """One results file, read whole. A table of something that the run lacks has no rows."""

    path: Path
    trades: pd.DataFrame  # by id
    portfolio: "pd.Series[float]"
    netting_sets: pd.DataFrame  # by name
    greeks: pd.DataFrame  # by trade and name
    portfolio_greeks: pd.DataFrame  # by name
    outputs: pd.DataFrame  # by trade and name
    cash_flows: pd.DataFrame  # by trade
    exercise: pd.DataFrame  # by trade, right, time and name
    levels: pd.DataFrame  # the pairs of grids that measure the step bias, by trade and steps
    convergence: pd.DataFrame  # of the portfolio, by paths
    trade_convergence: pd.DataFrame  # by trade and paths
    paths: pd.DataFrame  # by path and time, with a column for each asset
    left_out: pd.DataFrame  # by line of the book
    ranks: pd.DataFrame  # by rank
    scenarios: pd.DataFrame  # the portfolio's profit and loss, by scenario
    scenario_shifts: pd.DataFrame  # by scenario, with a column for each factor
    trade_scenarios: pd.DataFrame  # by scenario and trade
    value_at_risk: pd.DataFrame  # of the portfolio, by confidence
    trade_value_at_risk: pd.DataFrame  # by trade and confidence
    distribution: pd.DataFrame  # by subject: the portfolio, a netting set or a trade
    quantiles: pd.DataFrame  # by subject and level
    histogram: pd.DataFrame  # by subject and bin
    point_masses: pd.DataFrame  # by subject
    info: dict[str, Any]
    warnings: list[str]
    input: JobInput

    def vega_surface(self, asset: str | None = None, trade: str | None = None, figure: str = "value") -> pd.DataFrame:
        """The vega of each node, by time and strike: the portfolio's, or that of one unit of `trade`."""
        return surface(self._greeks_of(trade), asset, figure)

    def gamma_matrix(self, trade: str | None = None, figure: str = "value") -> pd.DataFrame:
        """Gammas on the diagonal and cross-gammas beside it. A pair that no trade has is NaN."""
        return by_pairs(self._greeks_of(trade), "cross_gamma", "gamma", figure)

    def correlation_matrix(self, trade: str | None = None, figure: str = "value") -> pd.DataFrame:
        """The derivative by each pair's correlation, in both of its cells."""
        return by_pairs(self._greeks_of(trade), "correlation", None, figure)

    def _greeks_of(self, trade: str | None) -> pd.DataFrame:
        return self.portfolio_greeks if trade is None else self.greeks.loc[[trade]]

    def report(self, path: StrPath) -> Path:
        """Writes the self-contained HTML report. It replaces an earlier report, and no other file."""
        from pathfold.reporting import write_report  # matplotlib is slow to import

        return write_report(self, Path(path))

    def __repr__(self) -> str:
        value, error = with_error(self.portfolio["price"], self.portfolio["std_error"])
        sizes = f"{counted(len(self.trades), 'trade')}, {counted(self.info['paths'], 'path')}"
        caveats = {"doubtful": self.portfolio["doubtful"], "partial": self.info["partial"]}
        said = "".join(f", {name}" for name, applies in caveats.items() if applies)
        return f"<pathfold.Results: {sizes}, portfolio {value} +- {error}{said}>"


def _table(group: Group) -> pd.DataFrame:
    columns = {name: array for name, array in group.arrays.items() if array.ndim == 1 and name not in group.scales}
    order = [name for name in COLUMN_ORDER if name in columns]
    return pd.DataFrame(columns, columns=order + [name for name in columns if name not in order])


def _optional_table(groups: dict[str, Group], name: str, columns: list[str]) -> pd.DataFrame:
    return _table(groups[name]) if name in groups else pd.DataFrame(columns=columns, dtype=float)


def _trades(groups: dict[str, Group]) -> pd.DataFrame:
    trades = _table(groups["trades"])
    shifted = groups.get(PILOT_GROUP, Group()).arrays.get(SHIFTED_TRADES, np.empty(0))
    return trades.assign(importance_sampled=trades.index.isin(shifted)).set_index("id")


def _by_trade(table: pd.DataFrame, ids: "pd.Index[str]", *levels: str) -> pd.DataFrame:
    return table.assign(trade=ids[table["trade"].to_numpy(dtype=np.int64)]).set_index(["trade", *levels])


def _trade_convergence(group: Group, ids: "pd.Index[str]") -> pd.DataFrame:
    arrays = group.arrays
    index = pd.MultiIndex.from_product([ids[arrays.get("trade", [])], arrays["paths"]], names=["trade", "paths"])
    return pd.DataFrame({name: arrays.get(name, np.empty(0)).T.ravel() for name in ("price", "std_error")}, index=index)


def _sampled_paths(group: Group | None) -> pd.DataFrame:
    if group is None:
        return pd.DataFrame(index=pd.MultiIndex.from_product([[], []], names=["path", "time"]))
    arrays = group.arrays
    index = pd.MultiIndex.from_product([arrays["path"], arrays["time"]], names=["path", "time"])
    assets = pd.Index(arrays["asset"], name="asset")
    return pd.DataFrame(arrays["spot"].reshape(len(index), len(assets)), index=index, columns=assets, copy=False)


def _job_input(groups: dict[str, Group]) -> JobInput:
    files = {}
    if "input/files" in groups:
        arrays = groups["input/files"].arrays
        contents = np.split(arrays["bytes"], np.cumsum(arrays["size"])[:-1].astype(np.int64))
        files = {name: content.tobytes() for name, content in zip(arrays["name"], contents, strict=True)}
    job = groups["input"]
    return JobInput(job.attributes["name"], job.arrays["job"][0], job.arrays["settings"].tolist(), files)


def _results(path: Path, groups: dict[str, Group]) -> Results:
    trades = _trades(groups)
    ids = trades.index
    named = ["trade", "name", "value", *ESTIMATE]
    flows = ["trade", "fixing_time", "payment_time", "fixing_date", "payment_date", "discount_factor", "amount"]
    rule = ["right", "time", "name"]
    levels = ["trade", "steps", "coarse_steps", "paths", "mean", "std_error", "cost_per_path"]
    convergence = _table(groups["convergence"]).set_index("paths")
    portfolio = groups["portfolio"].attributes
    info = groups[""].attributes | groups["run"].attributes | study_info(groups)
    return Results(
        path=path,
        trades=trades,
        portfolio=pd.Series({name: portfolio[name] for name in ["price", *ESTIMATE]} | portfolio, name="portfolio"),
        netting_sets=_optional_table(groups, "netting_sets", ["name", "price", *ESTIMATE]).set_index("name"),
        greeks=_by_trade(with_labels(_optional_table(groups, "greeks", named)), ids, "name"),
        portfolio_greeks=with_labels(_optional_table(groups, "portfolio_greeks", named[1:])).set_index("name"),
        outputs=_by_trade(_optional_table(groups, "outputs", named), ids, "name"),
        cash_flows=_by_trade(_optional_table(groups, "cash_flows", [*flows, "std_error"]), ids),
        exercise=_by_trade(_optional_table(groups, "exercise", ["trade", *rule, "value"]), ids, *rule),
        levels=_by_trade(_optional_table(groups, "levels", levels), ids, "steps", "coarse_steps"),
        convergence=convergence.rename(columns=lambda name: name.removeprefix("portfolio_")),
        trade_convergence=_trade_convergence(groups["convergence"], ids),
        paths=_sampled_paths(groups.get("sample")),
        left_out=_optional_table(groups, "left_out", ["line", "id", "reason", "trades_before"]).set_index("line"),
        ranks=_table(groups["ranks"]).rename_axis("rank"),
        info=info | {"times": groups["run"].arrays["time"]},
        warnings=list(groups["run"].arrays.get("warnings", [])),
        input=_job_input(groups),
        **scenario_tables(groups.get("scenarios")),
        **distribution_tables(groups.get("distribution")),
    )


def open(path: StrPath) -> Results:
    """Reads a results file. Raises InputError for one that is foreign, damaged or of a newer format."""
    file = Path(path).expanduser()
    groups = read_groups(file)
    try:
        return _results(file, groups)
    except (KeyError, IndexError, ValueError) as error:
        raise damage(file, error) from error
