"""Whole commands through each interface, from 1,000 paths to 1e11 and from one trade to a million."""

import importlib.util
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import books
from overheads import HERE, Command, timed
from sweep import children_seconds

HEADER = ["Job", "Command line", "mpirun, 2 ranks", "Python", "C++ library"]
BOOK_PATHS = 4096
PYTHON = (
    "import sys, pathfold; program, job, output, paths = sys.argv[1:]; "
    "pathfold.run(job, output=output, program=program, settings={'simulation.paths': int(paths)}).trades"
)
JobMaker = Callable[[Path, int], tuple[Path, int]]  # from a folder and a size, to a job and its paths


def exotic_book(folder: Path, count: int) -> Path:
    return books.write_book(folder, books.exotic_market(), books.EXOTIC_HEADER, books.exotic_rows(count))


def bermudan_book(folder: Path, count: int) -> Path:
    rows = [f"{i},vanilla,put,100,{90 + i / 50},1,0.2,0.05,12" for i in range(count)]
    return books.write_book(folder, "", "id,type,option,spot,strike,maturity,vol,rate,exercise", rows)


LADDERS: dict[str, tuple[list[int], JobMaker]] = {
    "`european`, {:,} paths": ([10**3, 10**7, 10**9, 10**11], lambda _, size: (HERE / "jobs/european.toml", size)),
    "{:,} vanillas": ([1, 10**4, 10**6], lambda folder, size: (books.vanilla_book(folder, size), BOOK_PATHS)),
    "{:,} exotics": ([100, 10**4], lambda folder, size: (exotic_book(folder, size), BOOK_PATHS)),
    "{:,} Bermudan puts": ([10, 100], lambda folder, size: (bermudan_book(folder, size), BOOK_PATHS)),
}


def commands(program: Path, job: Path, output: Path, paths: int, has_gpu: bool) -> list[Command | None]:
    """None for an interface that is not installed or built. Ranks would share the one GPU, so it gets no mpirun."""
    setting = f"simulation.paths={paths}"
    line: Command = [program, "run", job, "-o", output, "--quiet", "--set", setting]
    library = program.with_name("pathfold_api_price")
    return [
        line,
        ["mpirun", "-n", "2", "--oversubscribe", "--bind-to", "none", *line]
        if shutil.which("mpirun") and not has_gpu
        else None,
        [sys.executable, "-c", PYTHON, program, job, output, str(paths)]
        if importlib.util.find_spec("pathfold")
        else None,
        [library, job, output, setting] if library.exists() else None,
    ]


def rows(program: Path, has_gpu: bool, budget: float) -> Iterator[list[str | float]]:
    """Each ladder gets an equal share of the budget, and ends at the size that would probably pass it."""
    clock = time.monotonic if has_gpu else children_seconds
    for name, (sizes, make_job) in LADDERS.items():
        left = budget / len(LADDERS)
        last: list[tuple[int, float]] = []
        for size in sizes:
            if len(last) > 1 and (last[-1][1] - last[-2][1]) * size / last[-1][0] > left:
                break
            cells: list[str | float] = []
            with tempfile.TemporaryDirectory() as folder:
                job, paths = make_job(Path(folder), size)
                output = Path(folder, "out.h5")
                started = time.monotonic()
                for command in commands(program, job, output, paths, has_gpu):
                    before = clock()
                    if command:
                        timed(command)
                    cells.append(clock() - before if command else "")
                    output.unlink(missing_ok=True)
            last.append((size, time.monotonic() - started))
            left -= last[-1][1]
            yield [name.format(size), *cells]
