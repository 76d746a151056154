"""Runs the examples of the manual's tutorial pages, in order and in one folder."""

import re
import shutil

import pytest
from jobs import ROOT, command

# These need a network or a cluster.
NOT_RUN = ("pip install", "sbatch")


@pytest.mark.parametrize("page", ["first-job.md", "python.md"])
def test_the_examples_run(page):
    assert shutil.which("pathfold-report")
    blocks = re.findall(r"^```(sh|python)\n(.*?)^```", (ROOT / "docs" / page).read_text(), re.DOTALL | re.MULTILINE)
    assert len(blocks) >= 4
    names = {}
    for language, code in blocks:
        if language == "python":
            exec(code, names)
        elif not code.startswith(NOT_RUN):
            command("bash", "-e", "-c", code)
