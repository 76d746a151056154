"""What is installed works on its own: the program, the C++ library and the wheel."""

import re
import sys
import zipfile
from pathlib import Path

import pytest
from jobs import BUILD, PROGRAM, ROOT, command, job

import pathfold


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    for component in ("program", "library"):
        command("cmake", "--install", BUILD, "--prefix", folder, "--component", component)
    return folder


def test_the_installed_program_prices_its_example(prefix):
    example = prefix / "share/pathfold/configs/asian.toml"
    runs = [
        pathfold.run(example, settings={"simulation.paths": 1000}, program=one)
        for one in (prefix / "bin/pathfold", PROGRAM)
    ]
    assert runs[0].trades.equals(runs[1].trades)


def test_the_cpp_example_gives_the_programs_prices(prefix):
    command("cmake", "-S", ROOT / "examples/cpp", "-B", "build", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}")
    command("cmake", "--build", "build")
    asian = pathfold.run(job([{"type": "asian", "fixings": 252, "strike": 110}], paths=1e5, seed=42)).portfolio
    assert f"strike 110: {asian['price']:.3f} +- {asian['std_error']:.3f}\n" in command("build/price_ladder").stdout


def test_the_wheel_holds_every_file_and_has_the_programs_version():
    command(
        sys.executable, "-m", "pip", "wheel", "--no-deps", "--no-build-isolation", "--no-index", ROOT / "tools/python"
    )
    version = re.search(r"pathfold (\S+)", command(PROGRAM, "--version").stdout)[1]
    source = ROOT / "tools/python/src"
    wanted = {str(path.relative_to(source)) for path in source.rglob("*.*") if path.suffix != ".pyc"}
    assert wanted <= set(zipfile.ZipFile(Path(f"pathfold-{version}-py3-none-any.whl")).namelist())


def test_the_installed_manuals_links_lead_somewhere(prefix):
    pages = list((prefix / "share/doc/pathfold").rglob("*.md"))
    links = [page.parent / to for page in pages for to in re.findall(r"\]\(([\w./-]+\.\w+)[#)]", page.read_text())]
    assert len(links) > 100
    assert [link for link in links if not link.exists()] == []
