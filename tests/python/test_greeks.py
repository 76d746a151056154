"""Greeks in every form of output, with their labels and methods."""

import io

import numpy as np
import pandas as pd
import pytest
import xarray
from jobs import PROGRAM, command, job, risk_job, shown

import pathfold


@pytest.fixture(scope="module")
def run():
    return pathfold.run(risk_job())


def test_the_file_the_json_and_the_csv_hold_the_same(run):
    expected = shown(run.path)["portfolio"]["greeks"]
    text = command(PROGRAM, "show", run.path, "--greeks-csv").stdout
    rows = pd.read_csv(io.StringIO(text), converters={"value": float, "std_error": float})
    for column in ("value", "std_error", "method"):
        found = run.portfolio_greeks[column].to_dict()
        assert found == {name: greek[column] for name, greek in expected.items()}
        assert found == rows[rows["of"] == "portfolio"].set_index("greek")[column].to_dict()
        assert run.greeks[column].to_dict() == rows[rows["of"] == "trade"].set_index(["id", "greek"])[column].to_dict()
    totals = run.greeks["value"].mul(run.trades["quantity"].rename_axis("trade"), level="trade").groupby("name").sum()
    assert run.portfolio_greeks["value"].to_dict() == pytest.approx(totals.to_dict(), rel=1e-6, abs=1e-8)


def test_show_prints_what_run_did_and_a_long_table_says_where_the_rest_are(run):
    command(PROGRAM, "show", run.path, "--extract", "again")
    table = command(PROGRAM, "run", "again/job.toml", "-o", "again.h5").stdout
    assert table == command(PROGRAM, "show", "again.h5").stdout
    assert "--greeks-csv" in table
    assert "cross_gamma:SPX:NDX" in table
    assert "vega:SPX:0.5:100" not in table


def test_matrices_have_labelled_axes(run):
    surface = run.vega_surface()
    assert surface.shape == (5, 7)
    assert surface.loc[0.5, 100] == run.portfolio_greeks.loc["vega:SPX:0.5:100", "value"]
    assert surface.to_numpy().sum() == pytest.approx(run.portfolio_greeks.loc["vega:SPX", "value"], rel=0.02)
    assert xarray.DataArray(surface).dims == ("time", "strike")
    gammas = run.gamma_matrix("basket", "std_error")
    errors = run.greeks.loc["basket", "std_error"]
    assert gammas.loc["NDX", "SPX"] == gammas.loc["SPX", "NDX"] == errors["cross_gamma:SPX:NDX"]
    assert gammas.loc["NDX", "NDX"] == errors["gamma:NDX"]
    correlations = run.correlation_matrix()
    assert correlations.loc["NDX", "SPX"] > 0
    assert np.isnan(correlations.loc["SPX", "SPX"])
    with pytest.raises(KeyError, match="no vega surface"):
        run.vega_surface("NDX")
    with xarray.open_dataset(run.path, group="portfolio_greeks") as stored:
        assert stored["strike"].dims == stored["value"].dims == ("greek",)


def test_trees_alone_have_every_greek():
    tree = {"method": "binomial", "quantity": -2}
    tables = job([tree], greeks="all")
    tables["market"]["rate"] = {"times": [0.5, 1], "values": [0.05, 0.05]}
    greeks = pathfold.run(tables).portfolio_greeks["value"] / -2
    expected = {"delta:SPX": 0.636831, "gamma:SPX": 0.018762, "vega:SPX": 37.52403, "rho": 53.23248, "theta": -6.414028}
    expected |= {"dividend_rho:SPX": -63.68307, "rho:0.5": 0, "rho:1": 53.23248}
    assert greeks[list(expected)].to_dict() == pytest.approx(expected, rel=1e-4, abs=1e-3)


def test_compare_matches_greeks_and_scenarios():
    tables = job(greeks=["delta", "vega"]) | {"scenarios": {"stress": [{"name": "crash", "spot": -0.3}]}}
    tables["distribution"] = {}
    first = pathfold.run(tables)
    assert pathfold.compare(first, pathfold.run(tables, settings={"simulation.seed": 2}))
    flagged = pathfold.compare(first, pathfold.run(tables, settings={"asset.SPX.vol": 0.4})).flagged.index
    assert {("portfolio greek", "", "delta:SPX"), ("scenario", "crash", "pnl of call")} <= set(flagged)
    assert "distribution" in flagged.get_level_values("kind")


def test_fresh_starts_again():
    pathfold.run(job(), output="a.h5")
    assert pathfold.run(job(), output="a.h5").info["resumed_paths"] > 0
    assert pathfold.run(job(), output="a.h5", fresh=True).info["resumed_paths"] == 0
