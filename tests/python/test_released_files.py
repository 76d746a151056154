"""Each archive holds files that a release wrote, with what its `pathfold show --json` printed for them."""

import json
import subprocess
from pathlib import Path

import pytest

import pathfold

ARCHIVES = sorted(Path(__file__).parent.glob("format_version_*.tar.xz"))


def assert_contains(now, then):
    if isinstance(then, dict):
        for key, value in then.items():
            assert_contains(now[key], value)
    elif isinstance(then, list):
        for mine, theirs in zip(now, then, strict=True):
            assert_contains(mine, theirs)
    else:
        assert now == then


@pytest.mark.parametrize("archive", ARCHIVES, ids=lambda path: path.name)
def test_a_released_file_opens_whole(archive):
    subprocess.run(["tar", "xf", archive], check=True)
    files = sorted(Path().glob("*.h5"))
    assert len(files) >= 6
    for file in files:
        then = json.loads(file.with_suffix(".json").read_text())
        shown = subprocess.run(["pathfold", "show", file, "--json"], capture_output=True, check=True)
        assert_contains(json.loads(shown.stdout), then)
        subprocess.run(["pathfold", "show", file, "--extract", file.stem], capture_output=True, check=True)
        run = pathfold.open(file)
        assert list(run.trades["price"]) == [trade["price"] for trade in then["trades"]]
        greeks = {(t["id"], name): one["value"] for t in then["trades"] for name, one in t.get("greeks", {}).items()}
        assert run.greeks["value"].to_dict() == greeks
        assert [path.read_text() for path in Path(file.stem).glob("*.toml")] == [run.input.text]
