"""The report's sections on scenarios and distributions."""

import numpy as np
import pandas as pd

from pathfold.formatting import counted, number
from pathfold.reporting import charts, study_charts
from pathfold.reporting.estimates import doubts
from pathfold.reporting.tables import Column, note, rounded, table, texts
from pathfold.results import Results

MOST_LADDERS = 12
MOST_CURVES = 9
MOST_STRESS_BARS = 24
MOST_TRADE_COLUMNS = 4
MOST_PAYOFF_CHARTS = 6
MOST_WORST_TRADES = 12


def _with_error(title: str, values: "pd.Series[float]", errors: "pd.Series[float]") -> list[Column]:
    return [rounded(title, values, errors), rounded("Std error", errors, errors)]


def _percent(share: float) -> str:
    return number(100 * share, 10) + "%"


def _is_relative(factor: str) -> bool:
    return factor.partition(":")[0] in ("spot", "vol_relative")


def _ladder_chart(name: str, rows: pd.DataFrame, shifts: pd.DataFrame) -> str:
    shifts = shifts.dropna(axis=1)
    if shifts.empty:  # ladders of different factors share this name
        return ""
    factor = str(shifts.nunique().idxmax())
    other = next((str(column) for column in shifts if column != factor), "")
    rows = rows.set_index(shifts[factor]).assign(other=shifts[other].to_numpy() if other else 0.0)
    if not other and 0 not in rows.index:
        rows = pd.concat([rows, pd.DataFrame({"pnl": [0.0], "std_error": [0.0], "other": [0.0]}, index=[0.0])])
    values = np.unique(rows["other"])
    shown = values[np.unique(np.linspace(0, len(values) - 1, MOST_CURVES).round().astype(int))]
    label = "{:+.4g}%" if _is_relative(other) else "{:+.4g}"
    scale = 100 if _is_relative(other) else 1
    curves = {label.format(scale * value): rows[rows["other"] == value].sort_index() for value in shown}
    return study_charts.ladder(f"Ladder: {name}", factor, _is_relative(factor), curves, other)


def _profit_bars(caption: str, rows: pd.DataFrame, most: int) -> str:
    if len(rows) > most:
        caption += f": the {most} worst of {len(rows):,}"
        rows = rows.nsmallest(most, "pnl")
    reach = charts.HALF_WIDTH * rows["std_error"].to_numpy()
    return charts.bars(caption, list(rows.index), rows["pnl"].to_numpy(), reach, "Profit and loss")


def _scenario_table(run: Results, rows: pd.DataFrame) -> str:
    columns = [texts("Scenario", rows.index), *_with_error("Portfolio", rows["pnl"], rows["std_error"])]
    if 1 < len(run.trades) <= MOST_TRADE_COLUMNS:
        for trade in run.trades.index:
            own = run.trade_scenarios[run.trade_scenarios.index.get_level_values("trade") == trade]
            own = own.droplevel("trade").loc[rows.index]
            columns += _with_error(trade, own["pnl"], own["std_error"])
    return table([*columns, doubts(rows)])


def _worst_trades(run: Results, rows: pd.DataFrame) -> list[str]:
    if len(run.trades) < 2:
        return []
    worst = str(rows["pnl"].idxmin())
    trades = pd.DataFrame(run.trade_scenarios.xs(worst, level="scenario"))
    return [_profit_bars(f"Trades in the worst scenario ({worst})", trades, MOST_WORST_TRADES)]


def scenarios(run: Results) -> str:
    rows = run.scenarios[run.scenarios["kind"] != "historical"]
    if rows.empty:
        return ""
    ladders = list(rows[rows["kind"] == "ladder"].groupby("ladder", sort=False))[:MOST_LADDERS]
    figures = [_ladder_chart(str(name), rungs, run.scenario_shifts.loc[rungs.index]) for name, rungs in ladders]
    stresses = rows[rows["kind"] == "stress"]
    if len(stresses):
        figures.append(_profit_bars("Stresses", stresses, MOST_STRESS_BARS))
    text = (
        "What each shock adds to the positions' value, at once and on the same random numbers. Bands are 95% intervals."
    )
    return note(text) + charts.grid(figures + _worst_trades(run, rows)) + _scenario_table(run, rows)


def value_at_risk(run: Results) -> str:
    risk = run.value_at_risk
    if risk.empty:
        return ""
    rows = run.scenarios[run.scenarios["kind"] == "historical"].sort_values("pnl", kind="stable")
    level, highest = _percent(risk.index[-1]), risk.iloc[-1]
    lines = {f"Value at risk, {level}": -highest["value_at_risk"], "Expected shortfall": -highest["expected_shortfall"]}
    figure = study_charts.history(counted(len(rows), "historical scenario"), rows["pnl"].to_numpy(), lines)
    columns = [texts("Confidence", map(_percent, risk.index))]
    for title, name in (("Value at risk", "value_at_risk"), ("Expected shortfall", "expected_shortfall")):
        columns += _with_error(title, risk[name], risk[f"{name}_error"])
    text = "Both are losses. Their errors are those of the simulation, not of the choice of history."
    summary = table([*columns, texts("At scenario", risk["at_scenario"])])
    return note(text) + charts.grid([figure, *_worst_trades(run, rows)]) + summary + "<br>" + _scenario_table(run, rows)


def _payoff_chart(run: Results, subject: str) -> str:
    quantiles = pd.DataFrame(run.quantiles.xs(subject, level="subject"))
    level = min(quantiles.index, key=lambda level: abs(level - 0.01))
    lines = {"Mean": run.distribution["mean"][subject], f"{_percent(level)} quantile": quantiles["value"][level]}
    bins = pd.DataFrame(run.histogram.xs(subject, level="subject"))
    return study_charts.payoff(subject, bins, run.point_masses[run.point_masses.index == subject], lines)


def distribution(run: Results) -> str:
    if run.distribution.empty:
        return ""
    # The totals of one trade are that trade.
    subjects = run.distribution.index[: 1 if len(run.trades) == 1 else None]
    rows = run.quantiles.reset_index()
    rows = rows[rows["subject"].isin(subjects)]
    columns = [texts("Of", rows["subject"]), texts("Level", map(_percent, rows["level"]))]
    columns += _with_error("Quantile", rows["value"], rows["std_error"])
    columns += _with_error("Expected shortfall", rows["expected_shortfall"], rows["expected_shortfall_error"])
    columns += [texts("Tail", np.where(rows["level"] > 0.5, "upper", "lower")), doubts(rows)]
    text = (
        f"What the positions pay, discounted to today, on {counted(run.info['distribution_paths'], 'path')} under the "
        "pricing measure. A shortfall is the mean of the tail that its level cuts off. "
        "The bars leave out up to about 0.1% of the paths on each side."
    )
    figures = [_payoff_chart(run, subject) for subject in subjects[:MOST_PAYOFF_CHARTS]]
    return note(text) + charts.grid(figures) + table(columns)
