"""The failures that reach the user."""


class PathfoldError(Exception):
    """The base of this package's errors."""


class InputError(PathfoldError, ValueError):
    """A job, book or results file is bad. The text lists every problem."""


class RunError(PathfoldError, RuntimeError):
    """The program could not start or did not finish.

    `status` is its exit status, if it ran. `output` holds the prices as CSV if only the writing of the file failed.
    """

    def __init__(self, message: str, status: int | None = None, output: str = "") -> None:
        super().__init__(message)
        self.status = status
        self.output = output


class PathfoldWarning(UserWarning):
    """What the program says even in a quiet run, such as the rows of a book that it skipped."""
