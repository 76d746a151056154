"""pathfold.compare and pathfold-compare"""

import io
from pathlib import Path

import pandas as pd
import pytest
from jobs import CONFIGS, PROGRAM, command, job, vanilla_book

import pathfold
from pathfold.commands import compare_command


def flags(comparison):
    return comparison.flagged["flag"].to_dict()


def test_other_seeds_agree_and_their_differences_have_the_stated_spread():
    runs = [pathfold.run(job(seed=seed, paths=5000)) for seed in range(40)]
    comparisons = [pathfold.compare(first, second) for first, second in zip(runs[::2], runs[1::2], strict=True)]
    assert all(comparisons)
    rows = pd.concat([comparison.table for comparison in comparisons])
    assert 0.6 < (rows["difference"] / rows["std_error"]).std() < 1.4


def test_one_changed_trade_is_found_in_a_large_book():
    book = vanilla_book(2000)
    first = pathfold.run({"simulation": {"paths": 10_000, "seed": 1}}, book)
    book.loc[1234, "vol"] = 0.4
    comparison = pathfold.compare(first, pathfold.run({"simulation": {"paths": 10_000, "seed": 2}}, book))
    assert flags(comparison) == {("trade", "T1234", "price"): "differs"}
    # The normal quantile of 0.001 / (2 * 2001).
    assert comparison.threshold == pytest.approx(5.0264, abs=1e-3)


def test_trades_are_matched_by_id_and_quantities_exactly():
    first = pathfold.run(job([{"id": "a"}, {"id": "b", "strike": 90}, {"id": "gone", "quantity": 0}]))
    second = pathfold.run(
        job([{"id": "new", "quantity": 0}, {"id": "b", "strike": 90}, {"id": "a", "quantity": 1.001}])
    )
    assert flags(pathfold.compare(first, second)) == {
        ("trade", "gone", "price"): "only in the first",
        ("trade", "new", "price"): "only in the second",
        ("trade", "a", "quantity"): "differs",
    }


def test_a_tree_is_judged_by_its_bias():
    def tree(steps, strike=100):
        trade = {"option": "put", "exercise": "american", "method": "binomial", "steps": steps, "strike": strike}
        return pathfold.run(job([trade]) | {"simulation": None})

    assert pathfold.compare(tree(256), tree(2048))
    assert not pathfold.compare(tree(2048, strike=100.01), tree(2048))
    european = pathfold.run(job([{"method": "binomial"}]) | {"simulation": None})
    assert pathfold.compare(european, pathfold.run(job([{}])))


def test_a_measured_step_bias_explains_a_difference():
    settings = {"simulation.paths": 1e6}
    coarse, fine = (
        pathfold.run(CONFIGS / "heston.toml", settings=settings | {"simulation.steps_per_year": steps}, verbose=True)
        for steps in (2, 16)
    )
    comparison = pathfold.compare(coarse, fine)
    errors = (coarse.trades["std_error"] ** 2 + fine.trades["std_error"] ** 2) ** 0.5
    assert ((coarse.trades["price"] - fine.trades["price"]).abs() > comparison.threshold * errors).any()
    assert comparison


def test_sobol_runs_are_judged_by_students_quantile():
    first, second = (pathfold.run(job([{}], sampler="sobol", paths=32768, seed=seed)) for seed in (1, 2))
    assert pathfold.compare(first, second)
    # From tables, for 31 degrees of freedom and 0.0005 in each tail; the run has two figures.
    assert pathfold.compare(first, second, false_alarm=0.002).threshold == pytest.approx(3.633, abs=0.005)


def test_a_short_run_that_missed_a_rare_payment_agrees_with_a_long_one():
    rare = [{"type": "digital", "strike": 200, "cash": 1}]
    with pytest.warns(pathfold.PathfoldWarning, match="rare paths"):
        short = pathfold.run(job(rare, paths=100, importance_sampling=False))
    long = pathfold.run(job(rare, paths=2e6, seed=2, importance_sampling=False))
    assert short.portfolio["price"] == 0
    assert long.portfolio["price"] > 10 * long.portfolio["std_error"]
    assert pathfold.compare(short, long)


def rare_runs(trades, **simulation):
    """With plain paths, and with those that the program chooses."""
    with pytest.warns(pathfold.PathfoldWarning, match="rare paths"):
        plain = pathfold.run(job(trades, importance_sampling=False, **simulation))
    return plain, pathfold.run(job(trades, seed=2, **simulation))


@pytest.mark.parametrize("others", [0, 40], ids=["small job", "book"])
def test_a_missed_rare_payment_is_not_judged_by_the_error_of_importance_sampling(others):
    tree = {"id": "tree", "method": "binomial", "quantity": 0}
    trades = [tree, *({"id": i, "quantity": 0} for i in range(others)), {"strike": 300, "netting_set": "far"}]
    plain, shifted = rare_runs(trades, greeks=["delta"])
    assert list(shifted.trades.query("importance_sampled").index) == ["call"]
    assert not plain.trades["importance_sampled"].any()
    assert plain.trades.loc["call", "price"] == 0
    for comparison in (pathfold.compare(plain, shifted), pathfold.compare(shifted, plain)):
        assert comparison
        assert "Not judged" in str(comparison)


def test_a_trade_that_has_become_rare_is_still_flagged():
    for far in rare_runs([{"strike": 300}]):
        assert ("trade", "call", "price") in flags(pathfold.compare(pathfold.run(job([{}], seed=3)), far))


def test_the_rounding_that_a_perfect_control_leaves_is_no_difference():
    book = vanilla_book(1).assign(strike=72.9, maturity=0.76, vol=0.34, netting_set="set")
    settings = {"paths": 4096, "control_variate": True, "antithetic": True}
    runs = [pathfold.run({"simulation": settings | {"seed": seed}}, book) for seed in range(1, 7)]
    assert all(pathfold.compare(runs[0], run) for run in runs)


def test_a_part_is_named_as_such():
    pathfold.run(job(), output="whole.h5")
    Path("job.toml").write_text(pathfold.open("whole.h5").input.text)
    command(PROGRAM, "run", "job.toml", "--part", "1/2", "-o", "part.h5")
    assert "The second run is not complete" in str(pathfold.compare("whole.h5", "part.h5"))
    assert repr(pathfold.open("part.h5")).endswith(", partial>")


def test_one_path_has_no_error_to_judge_by():
    first, second = (pathfold.run(job([{"strike": 1}], paths=1, seed=seed)) for seed in (1, 2))
    assert set(flags(pathfold.compare(first, second)).values()) == {"has no error to judge by"}


@pytest.mark.parametrize("name", ["book", "custom_ou", "autocall", "binomial"])
def test_a_run_agrees_with_itself_in_every_figure(name):
    settings = {} if name == "binomial" else {"simulation.paths": 1000, "simulation.cash_flows": name == "autocall"}
    run = pathfold.run(CONFIGS / f"{name}.toml", settings=settings)
    comparison = pathfold.compare(run, run)
    assert comparison
    tables = (run.trades, run.netting_sets, run.greeks, run.portfolio_greeks, run.outputs, run.cash_flows)
    assert len(comparison.table) == 1 + sum(map(len, tables))


def test_the_command(capsys):
    pathfold.run(job([{"id": "=1+1"}]), output="a.h5")
    pathfold.run(job([{"id": "=1+1", "strike": 110}]), output="b.h5")
    assert compare_command(["a.h5", "a.h5"]) == 0
    assert "All 2 figures agree" in capsys.readouterr().out
    assert compare_command(["a.h5", "b.h5"]) == 1
    assert "differ in 2 of 2 figures" in capsys.readouterr().out
    assert compare_command(["a.h5", "b.h5", "--csv"]) == 1
    assert pd.read_csv(io.StringIO(capsys.readouterr().out))["name"][1] == "'=1+1"
    assert compare_command(["a.h5", "c.h5"]) == 2
    assert capsys.readouterr().err == "error: c.h5: No such file or directory\n"
