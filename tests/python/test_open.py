"""pathfold.open, against what `pathfold show` reads from the same file."""

import random
from pathlib import Path

import h5py
import numpy as np
import pytest
import xarray
from jobs import CONFIGS, job, shown

import pathfold

ESTIMATE = ["std_error", "ci_low", "ci_high"]


@pytest.mark.parametrize("name", ["portfolio", "book", "binomial", "custom_ou", "autocall"])
def test_tables_hold_what_the_program_shows(name):
    settings = {"simulation.paths": 3000, "simulation.cash_flows": name == "autocall"}
    run = pathfold.run(CONFIGS / f"{name}.toml", settings={} if name == "binomial" else settings)
    expected = shown(run.path)
    assert list(run.trades.index) == [trade["id"] for trade in expected["trades"]]
    assert run.portfolio["price"] == expected["portfolio"]["price"]
    assert run.info["seed"] == expected["run"]["seed"]
    for trade in expected["trades"]:
        for column in ["type", "quantity", "price", *ESTIMATE]:
            assert run.trades.loc[trade["id"], column] == trade[column]
    for table in ("greeks", "outputs"):
        values = {(t["id"], key): one["value"] for t in expected["trades"] for key, one in t.get(table, {}).items()}
        assert getattr(run, table)["value"].to_dict() == values
    flows = [(trade["id"], flow["amount"]) for trade in expected["trades"] for flow in trade.get("cash_flows", [])]
    assert list(run.cash_flows["amount"].items()) == flows
    assert run.netting_sets["price"].to_dict() == {
        one["name"]: one["price"] for one in expected.get("netting_sets", [])
    }
    assert run.input.text == (CONFIGS / f"{name}.toml").read_text()
    assert run.input.files == ({"book.csv": (CONFIGS / "book.csv").read_bytes()} if name == "book" else {})


def test_convergence_ends_at_the_prices():
    run = pathfold.run(job(paths=300_000))
    assert len(run.convergence) > 1
    assert run.convergence.loc[300_000, "price"] == run.portfolio["price"]
    assert run.trade_convergence.xs(300_000, level="paths")["price"].to_dict() == run.trades["price"].to_dict()


def test_exercise_rules_have_their_trades_ids():
    run = pathfold.run(job([{"id": "plain"}, {"id": "bermudan", "option": "put", "exercise": 4}], paths=2000))
    assert list(run.exercise.index.unique("trade")) == ["bermudan"]
    assert {0.25, 0.5, 0.75} <= set(run.exercise.index.unique("time"))


def test_sampled_paths_give_the_price():
    two = job([{"asset": "B"}], paths=50, sample_paths=50)
    two["asset"]["B"] = {"model": "black_scholes", "spot": 110, "vol": 0.3}
    two["trade"].append(two["trade"][0] | {"id": "early", "asset": "SPX", "maturity": 0.5})
    two["market"]["correlation"] = 0.2
    run = pathfold.run(two)
    payoffs = (run.paths.xs(1.0, level="time")["B"] - 100).clip(lower=0)
    assert payoffs.mean() * np.exp(-0.05) == pytest.approx(run.trades.loc["call", "price"], rel=1e-12)
    assert run.paths.to_xarray()["B"].dims == ("path", "time")


def test_groups_open_in_xarray_with_named_dimensions():
    run = pathfold.run(job(sample_paths=5))
    with xarray.open_dataset(run.path, group="sample", engine="h5netcdf") as sample:
        assert sample["spot"].dims == ("path", "time", "asset")
        assert sample["spot"].sel(path=3, time=0.5).item() == run.paths.loc[(3, 0.5), "SPX"]
        assert pathfold.open(run.path).trades.equals(run.trades)
    with xarray.open_dataset(run.path, group="convergence", engine="h5netcdf") as convergence:
        assert convergence["price"].dims == ("batch", "trade")


def test_text_of_very_unequal_lengths_and_ids_that_look_like_numbers():
    ids = ["é" * 100, "NA", "007", *map(str, range(20))]
    assert list(pathfold.run(job([{"id": name} for name in ids], paths=10)).trades.index) == ids


def test_foreign_newer_and_edited_files_are_refused():
    Path("text.h5").write_text("price")
    h5py.File("other.h5", "w").close()
    for name in ("newer.h5", "edited.h5"):
        pathfold.run(job(), output=name)
    with h5py.File("newer.h5", "r+") as file:
        file.attrs["format_version"] = 99
    with h5py.File("edited.h5", "r+") as file:
        file["trades/price"][0] = 1
    causes = {"text": "not an HDF5", "other": "not a results file", "newer": "version 99", "edited": "/trades/price"}
    for name, cause in causes.items():
        with pytest.raises(pathfold.InputError, match=f"{name}.h5: .*{cause}"):
            pathfold.open(f"{name}.h5")
    with pytest.raises(FileNotFoundError):
        pathfold.open("missing.h5")


def test_damage_never_changes_a_price():
    run = pathfold.run(job())
    whole = run.path.read_bytes()
    pick = random.Random(5)
    refused = 0
    for case in range(30):
        place = pick.randrange(len(whole))
        Path(f"{case}.h5").write_bytes(whole[:place] + (b"" if case % 5 == 0 else bytes(64) + whole[place + 64 :]))
        try:
            assert pathfold.open(f"{case}.h5").trades.equals(run.trades)
        except pathfold.InputError:
            refused += 1
    assert refused >= 6
