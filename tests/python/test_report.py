"""The report's HTML. test_browser.py checks what a browser makes of it."""

import re
from pathlib import Path

import pytest
from jobs import CONFIGS, job, vanilla_book

import pathfold
from pathfold.commands import report_command
from pathfold.formatting import with_error

ALWAYS = {"Prices", "Ranks", "Job"}


def page_of(run):
    return run.report("report.html").read_text()


def sections_of(run):
    return set(re.findall("<h2>(.*?)</h2>", page_of(run)))


def test_it_shows_only_what_the_run_has():
    assert sections_of(pathfold.run(CONFIGS / "binomial.toml")) == ALWAYS | {"Greeks"}
    assert sections_of(pathfold.run(job(paths=1))) == ALWAYS
    full = pathfold.run(job(paths=300_000, sample_paths=30, cash_flows=True))
    assert sections_of(full) == ALWAYS | {"Convergence", "Payoffs", "Paths", "Cash flows"}


def test_errors_are_split_into_sampling_bias_and_rounding():
    settings = {"simulation.paths": 1e5, "simulation.precision": "single"}
    run = pathfold.run(CONFIGS / "heston.toml", settings=settings, verbose=True)
    assert "Time steps" in sections_of(run)
    assert {"Standard error", "Step bias", "Rounding"} <= set(re.findall("<text.*>(.*)</text>", page_of(run)))


def test_trades_that_are_worth_nothing_or_end_today():
    run = pathfold.run(
        job([{"id": "far", "strike": 1e6, "maturity": 0, "quantity": 0}], sample_paths=3, cash_flows=True)
    )
    assert ">far<" in page_of(run)


def test_a_large_book_has_few_elements_and_all_its_trades():
    book = vanilla_book(5000).assign(netting_set=lambda rows: "S" + rows["id"].str[-2:])
    book.loc[7, "option"] = "cal"
    with pytest.warns(pathfold.PathfoldWarning):
        page = page_of(pathfold.run({"simulation": {"paths": 100}, "book": {"bad_rows": "skip"}}, book))
    assert page.count("<") < 4000
    assert '"T4999"' in page
    assert "leave out 1 bad row" in page


@pytest.mark.parametrize(
    ("value", "error", "expected"),
    [
        (5.78123, 0.00084, ("5.78123", "0.00084")),
        (-1234567.0, 2345.0, ("-1,234,600", "2,300")),
        (-0.0001, 0.5, ("0.00", "0.50")),
        (1.518261642e-14, 2.61e-16, ("1.518e-14", "2.6e-16")),
        (10.25, 0.0, ("10.25", "0")),
        (3.0, float("nan"), ("3", "n/a")),
    ],
)
def test_a_value_is_rounded_as_its_error(value, error, expected):
    assert with_error(value, error) == expected


def test_the_command_replaces_only_a_report(capsys):
    pathfold.run(job(paths=10), output="run.h5")
    assert report_command(["run.h5"]) == 0
    first = Path("run.html").read_bytes()
    assert report_command(["run.h5"]) == 0
    assert Path("run.html").read_bytes() == first
    assert report_command(["run.h5", "-o", "run.h5"]) == 2
    assert "run.h5: exists and is not a report" in capsys.readouterr().err
    assert len(pathfold.open("run.h5").trades) == 2
