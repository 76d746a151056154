"""Runs Pathfold's jobs, and reads, compares and reports their results. All pricing is done by the program."""

from importlib import metadata

from pathfold.comparison import Comparison, compare
from pathfold.errors import InputError, PathfoldError, PathfoldWarning, RunError
from pathfold.results import Results, open
from pathfold.running import run

__version__ = metadata.version("pathfold")

__all__ = [
    "Comparison",
    "InputError",
    "PathfoldError",
    "PathfoldWarning",
    "Results",
    "RunError",
    "compare",
    "open",
    "run",
]
