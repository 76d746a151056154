"""The report in headless Chromium."""

import shutil

import pandas as pd
import pytest
from jobs import MARKUP_IDS, job, risk_job, vanilla_book

import pathfold

BROWSER = next(filter(None, map(shutil.which, ["chromium", "google-chrome"])), None)
pytestmark = pytest.mark.skipif(BROWSER is None, reason="neither chromium nor google-chrome is on PATH")


@pytest.fixture(scope="module")
def browser():
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=BROWSER, args=["--host-resolver-rules=MAP * ~NOTFOUND"])


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a run's report. At the end, the page must have raised no error and asked for no other file."""
    page = browser.new_page()
    troubles, requests = [], []
    page.on("pageerror", troubles.append)
    page.on("console", lambda message: troubles.append(message.text))
    page.on("request", lambda request: requests.append(request.url))

    def open_report(run):
        page.goto(run.report(tmp_path / "report.html").as_uri())
        return page

    yield open_report
    page.close()
    assert troubles == []
    assert requests == [(tmp_path / "report.html").as_uri()]


def first_cells(page):
    return page.locator("#prices tbody td:first-child").all_text_contents()


@pytest.mark.parametrize("others", [0, 25], ids=["short table", "paged table"])
def test_markup_stays_text(visit, others):
    trades = [{"id": name, "netting_set": name, "quantity": 9} for name in MARKUP_IDS]
    tables = job(trades + [{"id": i} for i in range(others)], paths=500, sample_paths=3, cash_flows=True)
    tables["asset"] = {MARKUP_IDS[1]: tables["asset"]["SPX"]}
    page = visit(pathfold.run(tables))
    assert first_cells(page)[: len(MARKUP_IDS)] == MARKUP_IDS
    assert set(MARKUP_IDS[1:]) <= set(page.locator("#prices svg text").all_text_contents())
    assert page.locator("#paths figcaption").text_content() == MARKUP_IDS[1]
    assert page.locator("img, b, i").count() == 0
    assert page.title() == "job.toml · Pathfold"


def test_scenarios_and_distributions_are_drawn_and_their_names_stay_text(visit):
    tables = job([{"id": name} for name in MARKUP_IDS[:2]], paths=2000)
    ladder = {"name": MARKUP_IDS[4], "spot": [-0.1, 0.1], "vol": [0, 0.1]}
    tables["scenarios"] = {"ladder": [ladder], "stress": [{"name": MARKUP_IDS[1], "spot": -0.3}]}
    tables["distribution"] = {}
    page = visit(pathfold.run(tables))
    assert page.locator("#scenarios figcaption").first.text_content() == f"Ladder: {MARKUP_IDS[4]}"
    assert page.locator("#scenarios tbody td:first-child").last.text_content() == MARKUP_IDS[1]
    assert page.locator("#distribution figcaption").all_text_contents() == ["portfolio", *MARKUP_IDS[:2]]
    assert page.locator("img, b, i").count() == 0


def test_greeks_have_a_heat_map_and_the_portfolios_bars(visit):
    page = visit(pathfold.run(risk_job()))
    captions = page.locator("#greeks figcaption").all_text_contents()
    assert captions[:2] == ["The portfolio's vega by node: SPX", "The portfolio's delta"]
    assert {"Strike", "130", "0.75"} <= set(page.locator("#greeks svg").first.locator("text").all_text_contents())
    assert page.locator("#greeks tbody td").first.text_content() == "delta:SPX"


def test_doubtful_totals_are_marked(visit):
    far = job([{"strike": 400, "netting_set": "far"}], importance_sampling=False)
    with pytest.warns(pathfold.PathfoldWarning):
        page = visit(pathfold.run(far))
    assert "doubtful" in page.locator(".cards dd").first.text_content()
    assert page.locator("#netting-sets td").last.text_content() == "doubtful"
    assert "95% low" not in page.locator("th").all_text_contents()


def test_a_long_table_pages_filters_and_sorts(visit):
    run = pathfold.run({"simulation": {"paths": 5000}}, vanilla_book(3000))
    page = visit(run)
    page.click("#prices button:text('Next')")
    assert first_cells(page)[0] == "T20"
    page.click("#prices th:text('Quantity')")
    assert first_cells(page) == list(run.trades["quantity"].mul(-1).sort_values(kind="stable").index[:20])
    page.fill("#prices input", "t2999")
    assert first_cells(page) == ["T2999"]
    cells = pd.Series(*(page.locator(f"#prices {tag}").all_text_contents() for tag in ("td", "th")))
    trade = run.trades.loc["T2999"]
    assert float(cells["Price"]) == pytest.approx(trade["price"], abs=trade["std_error"] / 10)


def test_it_fits_a_phone(visit):
    page = visit(pathfold.run(job(paths=300_000, sample_paths=30)))
    page.set_viewport_size({"width": 380, "height": 800})
    assert page.evaluate("() => document.documentElement.scrollWidth") <= 380
    widths = [chart.bounding_box()["width"] for chart in page.locator("figure svg").all()]
    assert len(widths) == 5
    assert min(widths) > 300
