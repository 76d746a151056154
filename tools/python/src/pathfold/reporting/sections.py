"""What the report says. Each section gives its HTML, or nothing if the run has nothing for it."""

from collections.abc import Callable
from html import escape

import pandas as pd

from pathfold.formatting import counted, number, rounded_for, with_error
from pathfold.reporting import charts, greek_sections, study_sections
from pathfold.reporting.estimates import doubts, estimate_columns, largest, share, uncertainty, weighted_bars
from pathfold.reporting.tables import note, numbers, rounded, table, texts
from pathfold.results import Results

MOST_CHARTS = 6
MOST_NOTICES = 10
MOST_JOB_CHARACTERS = 100_000
ERROR_PARTS = {"std_error": "Standard error", "bias": "Step bias", "rounding": "Rounding"}


def summary(run: Results) -> str:
    total, info, ranks = run.portfolio, run.info, run.ranks
    value, error = with_error(total["price"], total["std_error"])
    interval = ""
    if total["std_error"] > 0:
        value += f" ± {error}"
        interval = "95% interval {} to {}".format(
            *(rounded_for(total[end], total["std_error"]) for end in ("ci_low", "ci_high"))
        )
    elif (bias := (run.trades["quantity"] * run.trades["bias"]).abs().sum()) > 0:
        value, interval = rounded_for(total["price"], bias), f"step bias about {number(bias, 2)}"
    if total["doubtful"]:
        interval = "doubtful: too few paths carry it"
    sets = counted(len(run.netting_sets), "netting set") if len(run.netting_sets) else ""
    cards = [("Portfolio", value, interval), ("Trades", f"{len(run.trades):,}", sets)]
    if info["paths"]:
        cards.append(("Paths", f"{info['paths']:,}", f"{info['precision']} precision, seed {info['seed']}"))
    hardware = f"{counted(len(ranks), 'rank')}, {ranks['backend'].iloc[0]} back end"
    cards.append(("Time", f"{number(info['total_seconds'], 3)} s", hardware))
    items = (
        f"<div><dt>{name}</dt><dd>{escape(text)}<small>{escape(more)}</small></dd></div>" for name, text, more in cards
    )
    return f'<dl class="cards">{"".join(items)}</dl>'


def notices(run: Results) -> str:
    lines = run.warnings[:MOST_NOTICES]
    if len(run.warnings) > MOST_NOTICES:
        lines.append(f"`pathfold show` lists {counted(len(run.warnings) - MOST_NOTICES, 'more warning')}.")
    if len(run.left_out):
        lines.append(f"The totals leave out {counted(len(run.left_out), 'bad row')} of the book.")
    return "".join(f'<p class="notice">{escape(line)}</p>' for line in lines)


def _price_charts(trades: pd.DataFrame) -> list[str]:
    """A single bar would say nothing."""
    size = trades["quantity"].abs()
    figures = []
    if len(trades) > 1:
        shown = largest(trades, trades["price"] * size)
        unit = "Price × quantity" + (", with its 95% interval" if (shown["std_error"] > 0).any() else "")
        figures.append(weighted_bars("Positions" + share(shown, trades), list(shown.index), shown, "price", unit))
    # An interval may include the bias, so it would not do for the sampling error.
    errors = trades[list(ERROR_PARTS)].rename(columns=ERROR_PARTS).mul(size, axis=0)
    if (errors > 0).to_numpy().sum() > 1:
        worst = largest(errors, errors.sum(axis=1))
        parts = {str(name): column.to_numpy() for name, column in worst.items()}
        caption = "Errors" + share(worst, errors)
        figures.append(charts.stacked_bars(caption, list(worst.index), parts, "Error × quantity"))
    return figures


def prices(run: Results) -> str:
    trades = run.trades
    size = trades["quantity"].abs()
    columns = [texts("Trade", trades.index), texts("Type", trades["type"]), texts("Netting set", trades["netting_set"])]
    columns += [numbers("Quantity", trades["quantity"].tolist(), 12), *estimate_columns(trades, "price")]
    titles = {"bias": "Step bias", "bias_error": "Its error", "rounding": "Rounding"}
    columns += [numbers(title, trades[name].tolist(), 2) for name, title in titles.items()]
    position = (trades["price"] * trades["quantity"]).tolist()
    columns.append(rounded("Position", position, (uncertainty(trades) * size).tolist()))
    columns.append(doubts(trades))
    return (
        note("A price is per unit. A position is the price times the quantity.")
        + charts.grid(_price_charts(trades))
        + table(columns)
    )


def left_out(run: Results) -> str:
    rows = run.left_out
    if rows.empty:
        return ""
    return table([texts("Trade", rows["id"]), numbers("Line", rows.index), texts("Reason", rows["reason"])])


def netting_sets(run: Results) -> str:
    sets = run.netting_sets
    if sets.empty:
        return ""
    sizes = run.trades["netting_set"].value_counts().reindex(sets.index)
    columns = [texts("Netting set", sets.index), numbers("Trades", sizes), *estimate_columns(sets, "price")]
    columns.append(doubts(sets))
    return note("A set's error comes from its total on each path, so it allows for hedges.") + table(columns)


def convergence(run: Results) -> str:
    points = run.convergence[run.convergence["std_error"] > 0]
    if len(points) < 2:
        return ""
    paths, price, error = points.index.to_numpy(float), points["price"].to_numpy(), points["std_error"].to_numpy()
    band = charts.convergence_band("The portfolio's value", paths, price, error)
    return charts.grid([band, charts.error_decay("Its standard error", paths, error)])


def time_steps(run: Results) -> str:
    if run.levels.empty:
        return ""
    rows = run.levels.reset_index()
    columns = [texts("Trade", rows["trade"]), numbers("Steps", rows["steps"])]
    columns += [numbers("Coarse steps", rows["coarse_steps"].where(rows["coarse_steps"] > 0))]
    columns += [numbers("Paths", rows["paths"]), rounded("Mean", rows["mean"], rows["std_error"])]
    columns.append(rounded("Std error", rows["std_error"], rows["std_error"]))
    use = "A price is the sum of its rows." if run.info["multilevel"] else "The step bias is estimated from them."
    return note(f"The price on a grid less that on a coarser one, along the same paths. {use}") + table(columns)


def payoffs(run: Results) -> str:
    random = run.trades[run.trades["std_dev"] > 0]
    # A multilevel run has only the moments of its coarsest grid.
    if random.empty or run.info["multilevel"]:
        return ""
    shown = largest(random, random["std_dev"] * random["quantity"])
    titles = {"std_dev": "Std deviation", "skewness": "Skewness", "excess_kurtosis": "Excess kurtosis"}
    columns = [texts("Trade", shown.index), rounded("Mean", shown["price"], shown["std_error"])]
    columns += [numbers(title, shown[name], 3) for name, title in titles.items()]
    return note(f"The moments of one sample's discounted value, per unit{share(shown, random)}.") + table(columns)


def paths(run: Results) -> str:
    if run.paths.empty:
        return ""
    times = run.paths.index.unique("time").to_numpy()
    if len(times) < 2:
        return ""
    assets = run.paths.columns
    figures = [
        charts.fan(name, times, run.paths[name].to_numpy().reshape(-1, len(times))) for name in assets[:MOST_CHARTS]
    ]
    text = f"The spot along the first {counted(len(run.paths) // len(times), 'path')} of the run"
    text += f", for {MOST_CHARTS} of {len(assets):,} assets." if len(assets) > MOST_CHARTS else "."
    return note(text) + charts.grid(figures)


def _with_quantities(rows: pd.DataFrame, run: Results) -> pd.DataFrame:
    return rows.reset_index().join(run.trades["quantity"], on="trade")


def outputs(run: Results) -> str:
    rows = run.outputs
    if rows.empty:
        return ""
    names = [texts("Trade", rows.index.get_level_values("trade")), texts("Output", rows.index.get_level_values("name"))]
    return table(names + estimate_columns(rows, "value"))


def cash_flows(run: Results) -> str:
    if run.cash_flows.empty:
        return ""
    rows = _with_quantities(run.cash_flows, run)
    totals = (rows["amount"] * rows["quantity"]).groupby(rows["payment_time"]).sum()
    chart = charts.flows_in_time("The portfolio's expected flows", totals.index.to_numpy(), totals.to_numpy())
    columns = [texts("Trade", rows["trade"]), texts("Payment date", rows["payment_date"])]
    columns += [numbers("Fixing time", rows["fixing_time"], 4), numbers("Payment time", rows["payment_time"], 4)]
    columns += [
        numbers("Discount factor", rows["discount_factor"]),
        rounded("Amount", rows["amount"], rows["std_error"]),
    ]
    columns.append(rounded("Std error", rows["std_error"], rows["std_error"]))
    return note("Amounts are not discounted. The table's are per unit.") + charts.grid([chart]) + table(columns)


def ranks(run: Results) -> str:
    rows = run.ranks
    seconds = rows[["simulate_seconds", "compile_seconds"]].set_axis(["Simulate", "Compile"], axis=1)
    columns = [texts("Rank", rows.index), texts("Host", rows["host"]), texts("Device", rows["device"])]
    columns += [numbers("Threads", rows["threads"].where(rows["threads"] > 0)), numbers("Paths", rows["paths"])]
    columns += [numbers(f"{name} (s)", column, 3) for name, column in seconds.items()]
    if len(rows) == 1 or not (seconds > 0).any(axis=None):
        return table(columns)
    shown = largest(seconds, seconds.sum(axis=1))
    labels = [f"Rank {rank}" for rank in shown.index]
    parts = {str(name): column.to_numpy() for name, column in shown.items()}
    shares = {"Paths": rows["paths"][shown.index].to_numpy(float)}
    figures = [charts.stacked_bars("Time" + share(shown, seconds), labels, parts, "Seconds")]
    if shares["Paths"].any():
        figures.append(charts.stacked_bars("Work", labels, shares, "Paths"))
    return charts.grid(figures) + table(columns)


def job(run: Results) -> str:
    source = run.input
    text = source.text[:MOST_JOB_CHARACTERS] + ("\n…" if len(source.text) > MOST_JOB_CHARACTERS else "")
    html = note(
        f"Priced by Pathfold {run.info['version']} (commit {run.info['commit']}). "
        "The command “pathfold show FILE.h5 --extract FOLDER” gives back all that is needed to repeat the run."
    )
    html += f"<pre>{escape(text)}</pre>"
    if source.settings:
        html += note("These settings changed the job:") + "<pre>{}</pre>".format(escape("\n".join(source.settings)))
    if source.files:
        html += table([texts("File", source.files), numbers("Bytes", map(len, source.files.values()))])
    return html


SECTIONS: list[tuple[str, Callable[[Results], str]]] = [
    ("Prices", prices),
    ("Rows left out", left_out),
    ("Netting sets", netting_sets),
    ("Greeks", greek_sections.greeks),
    ("Scenarios", study_sections.scenarios),
    ("Value at risk", study_sections.value_at_risk),
    ("Distribution", study_sections.distribution),
    ("Convergence", convergence),
    ("Time steps", time_steps),
    ("Payoffs", payoffs),
    ("Paths", paths),
    ("Outputs", outputs),
    ("Cash flows", cash_flows),
    ("Ranks", ranks),
    ("Job", job),
]
