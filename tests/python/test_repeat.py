"""`pathfold show --job`, `show --extract` and `init`."""

import os
from pathlib import Path

import pytest
from jobs import CONFIGS, PROGRAM, command, job, shown

import pathfold
from pathfold.job_text import job_toml

BOOK = b"\xef\xbb\xbfid,type,option,strike,maturity\r\nrow,vanilla,put,95,0.5\r\n"


def files_under(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "name", ["book.csv", "./data/it's $HOME.csv", "../book.csv", "data/../../x.csv", "ABSOLUTE", "repeat.sh", "moved/1"]
)
def test_an_extracted_job_repeats_the_run_and_stays_in_its_folder(name, tmp_path):
    name = name.replace("ABSOLUTE", str(tmp_path / "elsewhere.csv"))
    book = Path("first/jobs") / name
    for folder in ("first/jobs/data", "first/jobs/moved", "second"):
        os.makedirs(folder)
    book.write_bytes(BOOK)
    text = "# é\r\n" + job_toml(job() | {"book": {"file": name}})
    Path("first/jobs/-my job.toml").write_bytes(text.encode())
    settings = ["--set", "simulation.paths=999", "--set", 'trade.call.netting_set="it\'s `pwd` $(pwd)"']
    command(PROGRAM, "run", "first/jobs/-my job.toml", "-o", "run.h5", *settings)
    book.unlink()

    before = files_under(".")
    command(PROGRAM, "show", "run.h5", "--extract", "second/out")
    written = files_under("second/out")
    assert files_under(".") == before | written
    assert written[Path("second/out/-my job.toml")] == text.encode()
    assert BOOK in written.values()
    command("sh", "second/out/repeat.sh", "-o", tmp_path / "again.h5")
    assert shown("again.h5")["trades"] == shown("run.h5")["trades"]
    assert pathfold.open("again.h5").input.files == {name: BOOK}


def test_a_multilevel_run_repeats_too():
    run = pathfold.run(CONFIGS / "custom_cev.toml", output="run.h5")
    assert run.info["multilevel"]
    command(PROGRAM, "show", "run.h5", "--extract", "out")
    command("sh", "out/repeat.sh")
    assert pathfold.open("out/custom_cev.h5").levels.equals(run.levels)


def test_extracting_needs_an_empty_folder():
    pathfold.run(job(), output="run.h5")
    before = files_under(".")
    for target in (".", "run.h5"):
        assert "new or empty folder" in command(PROGRAM, "show", "run.h5", "--extract", target, status=2).stderr
    assert files_under(".") == before


def test_show_prints_the_job_and_names_the_settings():
    pathfold.run(CONFIGS / "vanilla.toml", settings={"simulation.paths": 10}, output="run.h5")
    finished = command(PROGRAM, "show", "run.h5", "--job")
    assert finished.stdout == (CONFIGS / "vanilla.toml").read_text()
    assert "--set simulation.paths=10" in finished.stderr
    command(PROGRAM, "show", "run.h5", "--job", "--csv", status=2)


def test_a_moved_file_must_be_one_that_the_job_names():
    finished = command(PROGRAM, "check", "--file", "bok.csv", "x.csv", CONFIGS / "book.toml", status=2)
    assert 'names no file "bok.csv"' in finished.stderr


@pytest.mark.parametrize("name", ["mine", *(path.stem for path in sorted(CONFIGS.glob("*.toml")))])
def test_init_writes_a_valid_commented_job(name):
    command(PROGRAM, "init", name)
    assert Path(f"{name}.toml").read_text() == (CONFIGS / f"{name.replace('mine', 'starter')}.toml").read_text()
    assert Path(f"{name}.toml").read_text().startswith("# ")
    command(PROGRAM, "check", f"{name}.toml")


def test_init_replaces_nothing():
    Path("book.csv").write_text("mine")
    os.symlink("nowhere", "link.toml")
    assert "book.csv: already exists" in command(PROGRAM, "init", "a", "--example", "book", status=2).stderr
    command(PROGRAM, "init", "link.toml", status=2)
    assert "heston" in command(PROGRAM, "init", "a", "--example", "hestn", status=2).stderr
    assert sorted(os.listdir()) == ["book.csv", "link.toml"]
    assert Path("book.csv").read_text() == "mine"
