"""The pictures of scenarios and distributions."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from pathfold.reporting.charts import BLUE, GREY, HALF_WIDTH, INK, ORANGE, finish, legend_above, new_axes
from pathfold.storage import Array

MOST_MARKERS = 40
HISTORY_BINS = 40


def ladder(caption: str, factor: str, is_relative: bool, curves: Mapping[str, pd.DataFrame], other: str) -> str:
    """Each curve has `pnl` and `std_error` by shift. `other` is the factor that tells several apart."""
    axes = new_axes()
    colours = [BLUE] if len(curves) == 1 else list(colormaps["viridis"](np.linspace(0.1, 0.8, len(curves))))
    for (label, curve), colour in zip(curves.items(), colours, strict=True):
        shifts, values = curve.index.to_numpy(float), curve["pnl"].to_numpy()
        reach = HALF_WIDTH * curve["std_error"].to_numpy()
        axes.fill_between(shifts, values - reach, values + reach, color=colour, alpha=0.2, lw=0)
        axes.plot(
            shifts, values, color=colour, marker="o" if len(curve) <= MOST_MARKERS else "", markersize=3, label=label
        )
    axes.axhline(0, color=GREY, lw=0.8)
    if is_relative:
        axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.set_xlabel(f"Shift of {factor}")
    axes.set_ylabel("Profit and loss")
    axes.grid()
    if other:
        axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), title=other)
    return finish(axes, caption)


def _mark(axes: Axes, lines: Mapping[str, float]) -> None:
    for (label, place), style in zip(lines.items(), ["--", ":"], strict=False):
        axes.axvline(place, color=INK, lw=1, ls=style, label=label)
    legend_above(axes)


def history(caption: str, profits: Array, lines: Mapping[str, float]) -> str:
    axes = new_axes()
    # Bins between equal ends would have no width.
    reach = max(np.ptp(profits), 1e-9 * np.abs(profits).max()) or 1.0
    counts, edges = np.histogram(profits, HISTORY_BINS, (profits.min() - reach / 100, profits.max() + reach / 100))
    middles = (edges[:-1] + edges[1:]) / 2
    axes.bar(middles, counts, 0.9 * np.diff(edges), color=[ORANGE if at < 0 else BLUE for at in middles], alpha=0.85)
    axes.set_xlabel("Profit and loss")
    axes.set_ylabel("Scenarios")
    axes.grid(axis="y")
    _mark(axes, lines)
    return finish(axes, caption)


def payoff(caption: str, bins: pd.DataFrame, masses: pd.DataFrame, lines: Mapping[str, float]) -> str:
    """A mass would flatten the bars around it, so masses are taken out of them and have a scale of their own."""
    shares = bins["probability"].to_numpy().copy()
    edges = bins["low"].to_numpy()[1:]
    # A mass that rounding has put just below an edge is counted above it.
    holders = np.searchsorted(edges, masses["value"].to_numpy() + 1e-4 * (edges[1] - edges[0]), side="right")
    np.subtract.at(shares, holders, masses["probability"].to_numpy())
    shares = np.where(shares > 1e-12, shares, 0)[1:-1]

    axes = new_axes()
    axes.set_xlabel("Discounted payoff")
    if shares.any():
        axes.stairs(shares, edges, fill=True, color=BLUE, alpha=0.6)
        axes.set_ylabel("Share in a bin", color=BLUE)
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    if len(masses):
        stems = axes.twinx() if shares.any() else axes
        stems.vlines(masses["value"], 0, masses["probability"], color=ORANGE, lw=1.5)
        stems.plot(masses["value"], masses["probability"], "o", color=ORANGE, markersize=4)
        stems.set_ylim(0, 1.15 * masses["probability"].max())
        stems.set_ylabel("Share at one value", color=ORANGE)
        stems.yaxis.set_major_formatter(PercentFormatter(1))
    _mark(axes, lines)
    return finish(axes, caption)
