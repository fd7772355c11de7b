"""The HTML pages, in a real browser."""

import json
import shutil

import pytest
from playwright.sync_api import sync_playwright

from .util import invoke, make_pipeline

BROWSER = shutil.which("chromium")
QUIET = ["--disable-quic", "--disable-background-networking", "--disable-component-update"]
LABEL = "<u>&amp;</u>"
MARKUP = "</p><img src=x onerror=alert(1)> <script>alert(1)</script> &lt;"
TEXT = f"warfarin {MARKUP}"
pytestmark = pytest.mark.skipif(not BROWSER, reason="chromium is not installed")


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=BROWSER, args=QUIET)


@pytest.fixture(scope="module")
def model(tiny, tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    make_pipeline(tiny, examples=[(TEXT, [(0, 8, LABEL)])])[0].to_disk(folder)
    return folder


def open_page(browser, path):
    page, requested = browser.new_page(offline=True), []
    page.on("request", lambda request: requested.append(request.url))
    page.goto(path.as_uri())
    assert requested == [path.as_uri()]
    assert page.locator("img, script, u").count() == 0
    return page


def test_tagged_text_stays_text(browser, model, tmp_path):
    invoke("tag", "-", "--model", model, "--output", tmp_path / "a.html", stdin=TEXT)
    page = open_page(browser, tmp_path / "a.html")
    assert page.locator("mark").inner_text().split() == ["warfarin", LABEL]
    assert MARKUP in page.locator("section").inner_text()


def test_the_report_shows_scores_errors_and_near_examples_as_text(browser, model, tmp_path):
    (test := tmp_path / "a.jsonl").write_text(json.dumps({"text": TEXT, "label": [[0, 8, "<u>"]]}))
    invoke("check", "--model", model, "--test", test, "--report", tmp_path / "a.html")
    page = open_page(browser, tmp_path / "a.html")
    assert page.locator("td:first-child").all_inner_texts() == ["<u>", LABEL, "All"]
    assert page.locator("section mark.marked").inner_text() == "warfarin<u>"
    assert page.locator("section mark.found").inner_text() == f"warfarin{LABEL}"
    assert page.locator("li").inner_text().endswith(f"warfarin{LABEL} {MARKUP}")
    assert f"<u> tagged as {LABEL}: 1" in page.inner_text("body")
