"""The report's section on Greeks."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
import pandas as pd
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.ticker import FuncFormatter, MaxNLocator

from pathfold.formatting import number
from pathfold.greeks import surface, surface_nodes
from pathfold.reporting import charts
from pathfold.reporting.estimates import estimate_columns, largest, share, weighted_bars
from pathfold.reporting.tables import note, table, texts
from pathfold.results import Results

MOST_SURFACES = 4
MOST_BAR_CHARTS = 12
MOST_TICKS = 8
# Odd, so that the middle one is white and holds zero.
SHADES = 21


def _heat_map(caption: str, cells: pd.DataFrame, errors: pd.DataFrame) -> str:
    axes = charts.new_axes()
    values = cells.to_numpy(float)
    most = float(np.abs(np.nan_to_num(values)).max()) or 1.0
    shades = LinearSegmentedColormap.from_list("", [charts.ORANGE, "white", charts.BLUE], SHADES)
    mesh = axes.pcolormesh(values, cmap=shades, vmin=-most, vmax=most, edgecolors="face", lw=0.3)
    rows, columns = np.nonzero(
        (abs(values) > most / SHADES) & (abs(values) < charts.HALF_WIDTH * errors.to_numpy(float))
    )
    if len(rows):
        axes.plot(columns + 0.5, rows + 0.5, "x", color=charts.GREY, markersize=3, label="Within its error of zero")
        charts.legend_above(axes)
    for axis, labels in ((axes.xaxis, cells.columns), (axes.yaxis, cells.index)):
        ticks = np.arange(0, len(labels), -(-len(labels) // MOST_TICKS))
        axis.set_ticks(ticks + 0.5, [number(float(label), 4) for label in labels[ticks]])
    axes.set(xlabel="Strike", ylabel="Years")
    scale = axes.figure.colorbar(mesh, ticks=MaxNLocator(5, symmetric=True), label="Per unit of implied volatility")
    scale.ax.yaxis.set_major_formatter(FuncFormatter(lambda value, _: number(value, 9)))
    scale.ax.spines[:].set_visible(False)
    return charts.finish(axes, caption)


def _surfaces(totals: pd.DataFrame) -> list[str]:
    sizes = surface_nodes(totals).set_index("asset")["value"].abs().groupby(level=0).sum()
    assets = sizes.nlargest(MOST_SURFACES).index
    return [
        _heat_map(
            f"The portfolio's vega by node: {asset}",
            *(surface(totals, asset, figure) for figure in ("value", "std_error")),
        )
        for asset in assets
    ]


def _title(kind: object) -> str:
    return "sensitivity by parameter" if kind == "parameter" else str(kind).replace("_", " ")


def _bars(caption: str, rows: pd.DataFrame, kind: object) -> str:
    shown = largest(rows, rows["value"] * rows["quantity"])
    unit = f"{_title(kind).capitalize()} × quantity"
    return weighted_bars(caption + share(shown, rows), list(shown["label"]), shown, "value", unit)


def _bar_charts(run: Results) -> Iterator[str]:
    """Where the portfolio has one Greek of a kind, the trades that make it up stand beside it."""
    totals = run.portfolio_greeks.assign(quantity=1.0)
    totals["label"] = (totals["asset"].astype(str) + " · " + totals["other"].astype(str)).str.strip(" ·")
    for kind, rows in run.greeks[run.greeks["time"].isna()].groupby("kind", sort=False):
        total = totals[(totals["kind"] == kind) & totals["time"].isna()]
        if len(total) > 1:
            yield _bars(f"The portfolio's {_title(kind)}", total, kind)
            continue
        trades = rows.reset_index().join(run.trades["quantity"], on="trade")
        trades["label"] = trades["trade"] if trades["name"].nunique() == 1 else trades["trade"] + " · " + trades["name"]
        shown = largest(trades, trades["value"] * trades["quantity"])
        caption = _title(kind).capitalize() + share(shown, trades)
        if len(total) and len(trades) > 1:
            shown = pd.concat([total.assign(label="Portfolio"), shown])
        yield weighted_bars(caption, list(shown["label"]), shown, "value", f"{_title(kind).capitalize()} × quantity")
    pillars = totals[totals["time"].notna() & totals["strike"].isna()]
    for (name, asset), rows in pillars.groupby(["kind", "asset"], sort=False):
        labels = [f"{number(time, 4)} y" for time in rows["time"]]
        yield _bars(
            f"The portfolio's {_title(name)} by date{f': {asset}' if asset else ''}", rows.assign(label=labels), name
        )


def _table(rows: pd.DataFrame) -> str:
    names = [
        texts("Trade" if level == "trade" else "Greek", rows.index.get_level_values(str(level)))
        for level in rows.index.names
    ]
    return table([*names, *estimate_columns(rows, "value"), texts("Method", rows["method"])])


def greeks(run: Results) -> str:
    if run.greeks.empty:
        return ""
    html = charts.grid([*_surfaces(run.portfolio_greeks), *islice(_bar_charts(run), MOST_BAR_CHARTS)])
    if len(run.portfolio_greeks) and list(run.trades["quantity"]) != [1]:
        html += note("The portfolio's Greeks. Their errors allow for hedges.") + _table(run.portfolio_greeks)
    return html + note("Each trade's Greeks, per unit.") + _table(run.greeks)
