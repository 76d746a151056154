"""pathfold.run"""

import contextlib
import datetime
import enum
import gc
import os
import random
import tomllib
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from jobs import CONFIGS, job, vanilla_book

import pathfold
from pathfold.job_text import job_toml


def test_a_call_has_its_black_scholes_price():
    call = pathfold.run(job(paths=200_000)).trades.loc["call"]
    assert abs(call["price"] - 10.450583572185565) < 4 * call["std_error"]


@pytest.mark.parametrize("path", sorted(CONFIGS.glob("*.toml")), ids=lambda path: path.stem)
def test_any_example_as_a_dict_is_written_back_unchanged(path):
    tables = tomllib.loads(path.read_text())
    assert tomllib.loads(job_toml(tables)) == tables


def test_any_text_stays_text_in_toml():
    pick = random.Random(3)
    for _ in range(200):
        text = "".join(pick.choices("a.\"'\\\n\t\x00\x7f#=[]{} é𝄞", k=pick.randrange(8)))
        tables = {"asset": {text: {text: [text, {text: text}]}}}
        assert tomllib.loads(job_toml(tables)) == tables


def test_a_dict_finds_its_files_from_the_current_folder(monkeypatch):
    settings = {"simulation.paths": np.int64(2000)}
    from_path = pathfold.run(CONFIGS / "book.toml", settings=settings)
    monkeypatch.chdir(CONFIGS)
    assert pathfold.run(tomllib.loads(from_path.input.text), settings=settings).trades.equals(from_path.trades)


def test_a_frame_prices_as_its_csv():
    book = pd.read_csv(CONFIGS / "book.csv", index_col="id", parse_dates=["maturity"])
    book["assets"] = book["assets"].str.split("|")
    book["weights"] = [np.array([1.0, -2.0]) if name == "spread" else None for name in book.index]
    book["type"] = book["type"].astype("category")
    book["quantity"] = book["quantity"].astype("Int64")
    settings = {"simulation.paths": 2000}
    expected = pathfold.run(CONFIGS / "book.toml", settings=settings).trades
    assert pathfold.run(CONFIGS / "book.toml", book, settings=settings).trades.equals(expected)
    Path("my book.csv").write_bytes((CONFIGS / "book.csv").read_bytes())
    assert pathfold.run(CONFIGS / "book.toml", "my book.csv", settings=settings).trades.equals(expected)


def test_counts_with_gaps_and_awkward_ids_survive_a_frame():
    tables = job(seed=2**64 - 1)
    tables["trade"][0]["id"] = 'a,"b"; c'
    tables["market"]["valuation_date"] = datetime.date(2027, 1, 4)
    expected = pathfold.run(tables)
    found = pathfold.run(tables | {"trade": None}, pd.DataFrame(tables["trade"]))
    assert list(found.trades.index) == list(expected.trades.index)
    assert found.info["seed"] == 2**64 - 1
    assert pathfold.compare(found, expected)


class Option(enum.Enum):
    CALL = "call"


SMALL_JOB = {"simulation": {"paths": 500}}
SAME_BOOKS = {
    "nullable": lambda book: book.convert_dtypes(),
    "float32": lambda book: book.astype({"strike": "float32", "vol": "Float32"}),
    "categories": lambda book: book.astype("category"),
    "categorical index": lambda book: book.astype({"id": "category"}).set_index("id").rename_axis(None),
    "unsigned ids": lambda book: book.assign(id=np.array([int(text) for text in book["id"]], "uint64")),
    "from a database": lambda book: book.assign(
        id=book["id"].map(Decimal), strike=book["strike"].map(str).map(Decimal)
    ),
    "from h5py": lambda book: book.assign(id=book["id"].map(str.encode)),
    "enums": lambda book: book.assign(option=Option.CALL),
}


@pytest.mark.parametrize("kind", SAME_BOOKS)
def test_a_columns_type_changes_no_price_or_id(kind):
    book = vanilla_book(2).assign(id=["7", str(2**63 + 1)], strike=[90.1, 100.3], vol=0.2)
    assert pathfold.run(SMALL_JOB, SAME_BOOKS[kind](book)).trades.equals(pathfold.run(SMALL_JOB, book).trades)


@pytest.mark.filterwarnings("error")
def test_unused_columns_may_hold_anything_and_are_named():
    book = vanilla_book(2).assign(age=pd.Timedelta("3D"), bucket=lambda rows: pd.cut(rows["strike"], 2))
    with pytest.warns(pathfold.PathfoldWarning, match="not used: age, bucket"):
        pathfold.run(SMALL_JOB, book)
    pathfold.run(SMALL_JOB | {"book": {"ignore_columns": ["age", "bucket"]}}, book)
    with pytest.raises(pathfold.InputError, match="book.csv:2: maturity: .*3 days"):
        pathfold.run(SMALL_JOB, book.assign(maturity=book["age"]))


def test_what_is_labelled_with_the_assets_follows_their_order():
    names = pd.Series(["A", "B", "C"]).unique()
    matrix = pd.DataFrame([[1, 0.1, 0.2], [0.1, 1, 0.3], [0.2, 0.3, 1]], names, names)
    weights = pd.Series([1.0, 2.0, 3.0], names)
    table = {"assets": names, "matrix": matrix.iloc[[2, 0, 1], [1, 0, 2]], "weights": weights.iloc[::-1]}
    expected = {"assets": ["A", "B", "C"], "matrix": matrix.to_numpy().tolist(), "weights": [1, 2, 3]}
    assert tomllib.loads(job_toml({"table": table})) == {"table": expected}


def test_arguments_of_the_wrong_kind_are_named():
    for name, wrong in {"job": None, "book": [{"type": "vanilla"}], "settings": ["simulation.seed=3"]}.items():
        with pytest.raises(pathfold.InputError, match=f"^{name}: expected"):
            pathfold.run(**{"job": job(), name: wrong})
    with pytest.raises(pathfold.InputError, match="UTF-8"):
        pathfold.run(job([{"id": "\udcff"}]))
    assert len(pathfold.run(job(), output=os.devnull).trades) == 2


def test_ranks_give_the_same_bits_and_leave_nothing_behind():
    tables, book = {"simulation": {"paths": 30_000}}, vanilla_book(5)
    run = pathfold.run(tables, book, ranks=2, backend="cpu", threads=1, output="two.h5")
    assert len(run.ranks) == 2
    assert run.trades.equals(pathfold.run(tables, book, backend="cpu").trades)
    assert os.listdir() == ["two.h5"]


@pytest.mark.parametrize("ranks", [None, 2])
def test_bad_input_raises_the_programs_message(ranks):
    with pytest.raises(pathfold.InputError) as raised:
        pathfold.run(job([{"option": "cal"}]), ranks=ranks, backend="cpu")
    assert str(raised.value).startswith("job.toml:")
    assert str(raised.value).endswith('did you mean "call"?')
    assert os.listdir() == []


def test_bad_rows_are_refused_or_reported():
    book = vanilla_book(3).assign(option=["call", "cal", "put"])
    with pytest.raises(pathfold.InputError, match=r"(?s)book.csv:3: option.*first row is line 2"):
        pathfold.run({"simulation": {"paths": 10}}, book)
    with pytest.warns(pathfold.PathfoldWarning, match="cal"):
        run = pathfold.run({"simulation": {"paths": 10}, "book": {"bad_rows": "skip"}}, book)
    assert run.left_out["id"].to_dict() == {3: "T1"}


def test_other_failures_name_their_cause():
    with pytest.raises(pathfold.RunError, match="no/such") as raised:
        pathfold.run(job(), output="no/such/folder.h5")
    assert raised.value.status == 1
    with pytest.raises(pathfold.RunError, match="PATHFOLD"):
        pathfold.run(job(), program="./absent")
    with pytest.raises(pathfold.RunError, match="cannot start ./absent"):
        pathfold.run(job(), launcher="./absent -x")
    with pytest.raises(pathfold.InputError, match=r"trade\[1\].strike: .*found set"):
        pathfold.run(job([{"strike": {1}}]))


def test_an_interrupt_stops_the_program_and_cleans_up(monkeypatch, tmp_path):
    class Interrupting:
        def write(self, _text):
            raise KeyboardInterrupt

    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    # The run would take days, so the test ends only if the program is stopped.
    with pytest.raises(KeyboardInterrupt), contextlib.redirect_stderr(Interrupting()):
        pathfold.run(job(paths=1e15), verbose=True, threads=1)
    assert os.listdir() == []


def test_a_temporary_file_lasts_as_long_as_its_results(capsys):
    run = pathfold.run(job(), verbose=True)
    assert "Back end" in capsys.readouterr().err
    path = run.path
    assert path.is_file()
    del run
    gc.collect()
    assert not path.parent.exists()
