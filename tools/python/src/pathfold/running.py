"""Drives the program."""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import warnings
import weakref
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from pathfold import results
from pathfold.book_text import book_csv
from pathfold.errors import InputError, PathfoldWarning, RunError
from pathfold.job_text import job_toml, toml_value
from pathfold.results import Results, StrPath

BAD_INPUT_STATUS = 2
BOOK_NAME = "book.csv"


def _find_program(program: StrPath | None) -> str:
    name = os.path.expanduser(program or os.environ.get("PATHFOLD") or "pathfold")
    found = shutil.which(name)
    if found is None:
        raise RunError(
            f"cannot find the program {name!r}, which is installed apart from this package; put it on PATH, "
            "or name it with PATHFOLD or program="
        )
    return os.path.abspath(found)


def _launch_words(ranks: int | None, launcher: str | Sequence[str] | None) -> list[str]:
    if launcher is None:
        words = [] if ranks is None else ["mpirun", "--bind-to", "none"]
    else:
        words = shlex.split(launcher) if isinstance(launcher, str) else list(launcher)
    if ranks is not None and ranks < 1:
        raise InputError(f"ranks: expected 1 or more, found {ranks}")
    return words if ranks is None else [*words, "-n", str(ranks)]


def _expect(name: str, value: object, kinds: Any, expected: str) -> None:
    if not isinstance(value, kinds):
        raise InputError(f"{name}: expected {expected}, found {type(value).__name__}")


def _write(path: Path, text: str) -> None:
    # The program then says where any text is that UTF-8 cannot hold.
    path.write_bytes(text.encode(errors="surrogatepass"))


def _job_words(job: Mapping[str, Any] | StrPath, book: pd.DataFrame | StrPath | None, scratch: Path) -> list[str]:
    if isinstance(job, Mapping):
        _write(scratch / "job.toml", job_toml(job))
        words = [str(scratch / "job.toml"), "--folder", os.getcwd()]
    else:
        # The dot keeps a name that starts with a dash from being an option.
        name = os.path.expanduser(job)
        words = ["./" + name if name.startswith("-") else name]
    if book is None:
        return words
    if isinstance(book, pd.DataFrame):
        _write(scratch / BOOK_NAME, book_csv(book))
        words += ["--set", "book.decimal=point"]
        name, book = BOOK_NAME, scratch / BOOK_NAME
    else:
        name = Path(book).name.lstrip("-")
    place = os.path.abspath(os.path.expanduser(book))
    return [*words, "--set", f"book.file={toml_value(name, 'book')}", "--file", name, place]


def _run_process(command: list[str], printed: Path, echo: bool) -> tuple[int, str]:
    """The exit status and the messages."""
    with printed.open("wb") as stdout:
        try:
            process = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=subprocess.PIPE,
                errors="replace",
                encoding="utf-8",
            )
        except OSError as error:
            raise RunError(f"cannot start {command[0]}: {error.strerror}") from error
    lines = []
    with process:
        try:
            for line in process.stderr or ():
                lines.append(line)
                if echo:
                    print(line, end="", file=sys.stderr, flush=True)
        except BaseException:
            # A notebook's interrupt does not reach the program.
            process.terminate()
            process.wait()
            raise
    return process.returncode, "".join(lines).strip()


def _failure(status: int, messages: str, printed: Path, has_frame: bool) -> InputError | RunError:
    # What comes before the program's error is its progress, and what follows a rule is mpirun's advice.
    _, marker, problem = ("\n" + messages).partition("\nerror: ")
    text = problem.split("\n" + "-" * 40)[0].strip() if marker else messages
    if status == BAD_INPUT_STATUS and marker:
        if has_frame and f"{BOOK_NAME}:" in text:
            text += f"\n{BOOK_NAME} is the DataFrame; its first row is line 2"
        return InputError(text)
    if not marker:
        text = f"the run ended with {f'signal {-status}' if status < 0 else f'status {status}'}\n{text}".strip()
    return RunError(text, status, printed.read_text(encoding="utf-8", errors="replace"))


def run(
    job: Mapping[str, Any] | StrPath,
    book: pd.DataFrame | StrPath | None = None,
    *,
    output: StrPath | None = None,
    fresh: bool = False,
    settings: Mapping[str, Any] | None = None,
    backend: Literal["auto", "cuda", "cpu"] = "auto",
    threads: int | None = None,
    ranks: int | None = None,
    launcher: str | Sequence[str] | None = None,
    program: StrPath | None = None,
    verbose: bool = False,
) -> Results:
    """Prices a job, given as a path or as a dict with the tables of a job file.

    `book` takes the place of the job's own. `settings` overrides keys, as in {"simulation.paths": 1e6}. `ranks` starts
    that many under mpirun, or under `launcher`, such as "srun --mpi=pmix". Without `output`, the results file is a
    temporary one that lasts as long as the returned object. An `output` that holds the same job is continued, unless
    `fresh` is true; an earlier file is never lost. `verbose` shows the program's notes and progress.

    Raises InputError or RunError with the program's own message.
    """
    _expect("job", job, Mapping | str | os.PathLike, "a dict or a path")
    _expect("book", book, pd.DataFrame | str | os.PathLike | None, "a DataFrame or a path")
    _expect("settings", settings, Mapping | None, 'a dict such as {"simulation.paths": 1e6}')
    if output is not None and os.fspath(output) == os.devnull:
        output = None  # the results come back through a file
    launch = _launch_words(ranks, launcher)
    command = [*launch, _find_program(program), "run"]
    # A launcher may start the first rank on another node, which shares the current folder but not /tmp.
    shared = os.getcwd() if launch and os.access(".", os.W_OK) else None
    scratch = Path(tempfile.mkdtemp(prefix=".pathfold-", dir=shared))
    try:
        target = scratch / "results.h5" if output is None else Path(output).expanduser().absolute()
        command += [*_job_words(job, book, scratch), "--output", str(target), "--backend", backend, "--csv"]
        for key, value in (settings or {}).items():
            command += ["--set", f"{key}={toml_value(value, key)}"]
        command += [] if threads is None else ["--threads", str(threads)]
        command += ["--fresh"] if fresh else []
        command += [] if verbose else ["--quiet"]
        # Otherwise a Python that is itself one of several tasks would pass its launcher on.
        command += [] if launch else ["--alone"]

        status, messages = _run_process(command, scratch / "printed.csv", verbose)
        messages = messages.replace(f"{scratch}{os.sep}", "")
        if status != 0:
            raise _failure(status, messages, scratch / "printed.csv", isinstance(book, pd.DataFrame))
        if messages and not verbose:
            warnings.warn(messages, PathfoldWarning, stacklevel=2)
        found = results.open(target)
    except BaseException:
        shutil.rmtree(scratch, ignore_errors=True)
        raise
    cleanup = weakref.finalize(found, shutil.rmtree, scratch, ignore_errors=True)
    if output is not None:
        cleanup()
    return found
