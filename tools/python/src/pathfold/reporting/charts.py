"""The report's pictures, as inline SVG. Each draws a bounded number of marks, however large the run is."""

import contextlib
import io
import warnings
from collections.abc import Iterator, Mapping, Sequence
from html import escape

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, FuncFormatter, MaxNLocator, NullFormatter

from pathfold.formatting import number
from pathfold.storage import Array

BLUE, ORANGE, GREEN, INK, GREY = "#2563a8", "#d9772b", "#3f9468", "#1c2733", "#5b6877"
# Standard errors in half of a 95% interval.
HALF_WIDTH = 1.96
MOST_POINTS = 300
LONGEST_LABEL = 24

STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "pathfold",
    "text.parse_math": False,  # an id may hold dollar signs
    "font.size": 9,
    "font.sans-serif": ["DejaVu Sans"],
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#c5ced9",
    "axes.labelcolor": GREY,
    "axes.axisbelow": True,
    "grid.color": "#e9edf2",
    "xtick.color": GREY,
    "ytick.color": GREY,
    "legend.frameon": False,
}


@contextlib.contextmanager
def style() -> Iterator[None]:
    """Draw within this. It ignores the user's own settings, and leaves them as they were."""
    with matplotlib.style.context(["default", STYLE]), warnings.catch_warnings():
        # The browser draws the text, with its own fonts.
        warnings.filterwarnings("ignore", message="Glyph .* missing|Matplotlib currently does not support")
        yield


def new_axes(height: float = 3.0) -> Axes:
    axes = Figure(figsize=(5.8, height), layout="constrained").add_subplot()
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 2.5, 5, 10]))
        axis.set_major_formatter(FuncFormatter(lambda value, _: number(value, 9)))
    return axes


def legend_above(axes: Axes) -> None:
    axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=3, borderpad=0, borderaxespad=0.1)


def finish(axes: Axes, caption: str) -> str:
    text = io.StringIO()
    axes.figure.savefig(text, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))
    svg = text.getvalue().partition("<svg")[2]
    title = escape(caption)
    return f'<figure><figcaption>{title}</figcaption><svg role="img" aria-label="{title}"{svg}</figure>'


def grid(figures: Sequence[str]) -> str:
    return f'<div class="charts">{"".join(figures)}</div>'


def _shortened(label: str) -> str:
    # Ids often differ only at their ends.
    half = LONGEST_LABEL // 2
    return label if len(label) <= LONGEST_LABEL else f"{label[: half - 1]}…{label[-half:]}"


def _bar_axes(labels: Sequence[str]) -> Axes:
    axes = new_axes(0.85 + 0.25 * len(labels))
    axes.set_yticks(range(len(labels)), [_shortened(label) for label in labels], color=INK)
    axes.set_ylim(len(labels) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="x")
    return axes


def bars(caption: str, labels: Sequence[str], values: Array, half_widths: Array, unit: str) -> str:
    axes = _bar_axes(labels)
    rows = np.arange(len(labels))
    axes.barh(rows, values, 0.62, color=[ORANGE if value < 0 else BLUE for value in values], alpha=0.85)
    uncertain = half_widths > 0
    if uncertain.any():
        axes.errorbar(
            values[uncertain], rows[uncertain], xerr=half_widths[uncertain], fmt="none", color=INK, capsize=3, lw=1
        )
    axes.axvline(0, color=GREY, lw=0.8)
    axes.set_xlabel(unit)
    return finish(axes, caption)


def stacked_bars(caption: str, labels: Sequence[str], parts: Mapping[str, Array], unit: str) -> str:
    axes = _bar_axes(labels)
    left = np.zeros(len(labels))
    for (name, values), colour in zip(parts.items(), [BLUE, ORANGE, GREEN], strict=False):
        if np.any(values > 0):
            axes.barh(range(len(labels)), np.nan_to_num(values), 0.62, left=left, color=colour, alpha=0.85, label=name)
            left = left + np.nan_to_num(values)
    axes.set_xlim(0, 1.05 * left.max())
    axes.set_xlabel(unit)
    legend_above(axes)
    return finish(axes, caption)


def _thinned(count: int) -> Array:
    return np.unique(np.linspace(0, count - 1, MOST_POINTS).round().astype(int))


def _path_axes() -> Axes:
    axes = new_axes()
    axes.set_xscale("log")
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.set_xlabel("Paths")
    axes.grid()
    return axes


def _label_short_range(axes: Axes, paths: Array) -> None:
    if paths[-1] < 30 * paths[0]:
        axes.set_xticks(np.unique([float(f"{count:.2g}") for count in np.geomspace(paths[0], paths[-1], 4)]))


def convergence_band(caption: str, paths: Array, prices: Array, errors: Array) -> str:
    axes = _path_axes()
    low, high = prices - HALF_WIDTH * errors, prices + HALF_WIDTH * errors
    axes.fill_between(paths, low, high, color=BLUE, alpha=0.16, lw=0, label="95% band")
    axes.plot(paths, prices, color=BLUE, marker="o", markersize=3, label="Estimate")
    axes.axhline(prices[-1], color=GREY, lw=0.8, ls="--", label="Final")
    _label_short_range(axes, paths)
    legend_above(axes)
    return finish(axes, caption)


def error_decay(caption: str, paths: Array, errors: Array) -> str:
    axes = _path_axes()
    axes.set_yscale("log")
    is_narrow = errors.max() < 30 * errors.min()
    labels = FuncFormatter(lambda value, _: number(value, 2) if f"{value:e}"[0] in "125" else "")
    axes.yaxis.set_major_formatter(labels)
    axes.yaxis.set_minor_formatter(labels if is_narrow else NullFormatter())
    axes.plot(paths, errors, color=BLUE, marker="o", markersize=3, label="Standard error")
    axes.plot(paths, errors[0] * np.sqrt(paths[0] / paths), color=GREY, lw=0.8, ls="--", label="1 / √paths")
    _label_short_range(axes, paths)
    legend_above(axes)
    return finish(axes, caption)


def fan(caption: str, times: Array, spots: Array) -> str:
    """`spots` has a row for each path."""
    kept = _thinned(len(times))
    times, spots = times[kept], spots[:, kept]
    axes = new_axes()
    axes.plot(times, spots[:12].T, color=GREY, lw=0.6, alpha=0.55)
    if len(spots) >= 20:
        low, lower, median, upper, high = np.quantile(spots, [0.05, 0.25, 0.5, 0.75, 0.95], axis=0)
        axes.fill_between(times, low, high, color=BLUE, alpha=0.13, lw=0, label="5% to 95%")
        axes.fill_between(times, lower, upper, color=BLUE, alpha=0.28, lw=0, label="25% to 75%")
        axes.plot(times, median, color=BLUE, lw=1.8, label="Median")
        legend_above(axes)
    axes.margins(x=0)
    axes.set_xlabel("Years")
    axes.grid()
    return finish(axes, caption)


def flows_in_time(caption: str, times: Array, amounts: Array) -> str:
    axes = new_axes()
    span = max(times.max(), 1e-3)
    slots = 60
    if len(times) > slots:
        amounts, edges = np.histogram(times, slots, (0, span), weights=amounts)
        times = (edges[:-1] + edges[1:]) / 2
        caption += f", in periods of {span / slots:.2g} years"
    axes.bar(times, amounts, 0.85 * span / slots, color=[ORANGE if amount < 0 else BLUE for amount in amounts])
    axes.axhline(0, color=GREY, lw=0.8)
    axes.set_xlim(-0.02 * span, 1.03 * span)
    axes.set_xlabel("Years to payment")
    axes.grid(axis="y")
    return finish(axes, caption)
