"""The commands pathfold-report and pathfold-compare."""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path

from pathfold import results
from pathfold.comparison import compare
from pathfold.errors import InputError
from pathfold.formatting import printable


def _with_messages(work: Callable[[], int]) -> int:
    try:
        return work()
    except InputError as error:
        problem = str(error)
    except BrokenPipeError:
        return 2
    except OSError as error:
        problem = f"{error.filename}: {error.strerror}" if error.filename else str(error)
    print(f"error: {printable(problem)}", file=sys.stderr)
    return 2


def report_command(words: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="pathfold-report", description="Write a results file as one HTML page.")
    parser.add_argument("file", type=Path, metavar="FILE.h5", help="the results of `pathfold run`")
    parser.add_argument("-o", "--output", type=Path, metavar="FILE.html", help="default: beside the results")
    options = parser.parse_args(words)

    def work() -> int:
        written = results.open(options.file).report(options.output or options.file.with_suffix(".html"))
        print(f"Wrote {printable(str(written))}", file=sys.stderr)
        return 0

    return _with_messages(work)


def _spreadsheet_text(text: str) -> str:
    # A spreadsheet would run such a cell as a formula; the apostrophe keeps it text.
    return ("'" if text.lstrip().startswith(("=", "+", "-", "@")) else "") + printable(text)


def compare_command(words: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="pathfold-compare",
        description="List the differences between two results files that their errors do not explain.",
        epilog="Exit status: 0 they agree, 1 they differ, 2 a file cannot be used.",
    )
    parser.add_argument("first", type=Path, metavar="FIRST.h5")
    parser.add_argument("second", type=Path, metavar="SECOND.h5")
    parser.add_argument(
        "--false-alarm",
        type=float,
        default=0.001,
        metavar="CHANCE",
        help="of any flag between two correct runs (default: %(default)s)",
    )
    parser.add_argument("--csv", action="store_true", help="print every figure with all its digits")
    options = parser.parse_args(words)

    def work() -> int:
        comparison = compare(options.first, options.second, false_alarm=options.false_alarm)
        if options.csv:
            comparison.table.rename(index=_spreadsheet_text).to_csv(sys.stdout)
        else:
            print(comparison)
        return 0 if comparison.agrees else 1

    return _with_messages(work)
