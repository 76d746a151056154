"""Scenarios and distributions as tables, in xarray and in the report."""

import numpy as np
import pandas as pd
import pytest
import xarray
from jobs import CONFIGS, job, shown

import pathfold

TABLES = ["scenarios", "scenario_shifts", "trade_scenarios", "value_at_risk", "trade_value_at_risk"]
TABLES += ["distribution", "quantiles", "histogram", "point_masses"]


@pytest.fixture(scope="module")
def run():
    return pathfold.run(CONFIGS / "scenarios.toml", settings={"simulation.paths": 4000, "distribution.bins": 8})


def test_scenario_tables_hold_what_the_program_shows(run):
    expected = shown(run.path)["scenarios"]
    assert list(run.scenarios.index) == [scenario["name"] for scenario in expected["results"]]
    for scenario in expected["results"][::20]:
        name = scenario["name"]
        assert run.scenarios.loc[name, "pnl"] == scenario["pnl"]
        assert run.scenario_shifts.loc[name].dropna().to_dict() == scenario["shifts"]
        for trade, profit in scenario["trades"].items():
            assert run.trade_scenarios.loc[(name, trade), "std_error"] == profit["std_error"]
    for level in expected["value_at_risk"]:
        confidence, trades = level.pop("confidence"), level.pop("trades")
        assert run.value_at_risk.loc[confidence].to_dict() == level
        assert run.trade_value_at_risk.loc[("worst-of", confidence)].to_dict() == trades["worst-of"]
    by_trade = run.trade_scenarios["pnl"].unstack()
    assert by_trade.sum(axis=1)[run.scenarios.index].to_numpy() == pytest.approx(run.scenarios["pnl"].to_numpy())


def test_value_at_risk_is_numpys_quantile_of_the_losses(run):
    losses = -run.scenarios.query("kind == 'historical'")["pnl"]
    for confidence, risk in run.value_at_risk.iterrows():
        assert (
            risk["value_at_risk"]
            == np.quantile(losses, confidence, method="inverted_cdf")
            == losses[risk["at_scenario"]]
        )


def test_distribution_tables_hold_what_the_program_shows(run):
    for subject in shown(run.path)["distribution"]["results"]:
        name = subject["name"]
        assert run.distribution.loc[name, "mean"] == subject["mean"]
        assert list(run.quantiles.loc[name, "expected_shortfall"]) == [
            q["expected_shortfall"] for q in subject["quantiles"]
        ]
        assert list(run.histogram.loc[name, "count"]) == [one["count"] for one in subject["histogram"]]
        assert run.point_masses.loc[[name]].to_dict("records") == subject["point_masses"]
    assert (run.histogram["count"].groupby("subject").sum() == run.info["distribution_paths"]).all()


def test_groups_open_in_xarray_with_labelled_axes(run):
    with xarray.open_dataset(run.path, group="scenarios", engine="h5netcdf") as found:
        assert found["trade_pnl"].dims == ("scenario", "trade")
        crash = found["trade_pnl"].sel(scenario=b"crash", trade=b"knock-out").item()
        assert crash == run.trade_scenarios.loc[("crash", "knock-out"), "pnl"]
    with xarray.open_dataset(run.path, group="distribution", engine="h5netcdf") as found:
        assert found["quantile_value"].sel(level=0.01).values[0] == run.quantiles.loc[("portfolio", 0.01), "value"]


def test_a_run_without_them_has_empty_tables_of_the_same_form(run):
    plain = pathfold.run(job(paths=10))
    for name in TABLES:
        assert getattr(plain, name).empty
        assert getattr(plain, name).index.names == getattr(run, name).index.names


def test_a_data_frame_of_shifts_and_odd_cases_reach_the_report(tmp_path):
    pd.DataFrame({"spot": [0.0, 0.0]}, pd.date_range("2026-01-05", periods=2)).to_csv("days.csv")
    tables = job([{"id": "portfolio"}, {"id": "never", "quantity": 0}], paths=500)
    tables["scenarios"] = {"history": "days.csv", "confidence": 0.5, "ladder": [{"rate": 0.01}]}
    tables["distribution"] = {"quantiles": 0.5, "bins": 2}
    odd = pathfold.run(tables)
    assert list(odd.scenarios.index) == ["rate +0.01", "2026-01-05", "2026-01-06"]
    assert list(odd.distribution.index) == ["portfolio", "trade:portfolio", "never"]
    page = odd.report(tmp_path / "odd.html").read_text()
    for caption in ("Ladder: rate", "2 historical scenarios", "trade:portfolio", "never"):
        assert f"<figcaption>{caption}</figcaption>" in page
