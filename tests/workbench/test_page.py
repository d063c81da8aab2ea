"""The workbench in headless Chromium."""

import os

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.workbench.drivers import PATIENCE, SLOW, find_browser, launch_browser, serving

TEXT = 'max-distance 1\nclass wave {\n  S -> "ud"+\n  accepts "udud"\n}\n'


@pytest.fixture(scope="module")
def browser():
    if not find_browser():
        stop = pytest.fail if os.environ.get("STRUCTPR_NEEDS_BROWSER") else pytest.skip
        stop("neither Chromium nor Chrome is on the PATH")
    expect.set_options(timeout=PATIENCE * 1000)
    with sync_playwright() as playwright, launch_browser(playwright) as browser:
        yield browser


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    path = tmp_path_factory.mktemp("page") / "g.spr"
    path.write_text(TEXT)
    return path


@pytest.fixture(scope="module")
def served(path):
    with serving(path, "--timeout", "60") as server:
        yield server


@pytest.fixture
def page(browser, served, path):
    path.write_text(TEXT)
    with browser.new_page() as page:
        faults, requests = [], []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda request: requests.append(request.url))
        page.on("dialog", lambda dialog: dialog.accept())
        page.goto(served.address)
        expect(page.locator("#summary")).to_have_text("No problems; decide nearest")
        yield page
    assert faults == []
    assert [url for url in requests if not url.startswith((served.address, "blob:"))] == []


def append(page, text):
    page.focus("#text")
    page.keyboard.press("Control+End")
    page.keyboard.type(text)


def test_type_mend_classify_step_and_save_by_keyboard(page, path):
    append(page, 'class flat {S->"😀" aSb|"f"}')
    expect(page.locator("#findings")).to_contain_text('6:20 error aSb has no rulewrite "a" S "b"')
    expect(page.locator("#paint .error")).to_have_text("aSb")
    page.keyboard.press("F8")
    page.keyboard.type("S")
    expect(page.locator("#summary")).to_have_text("No problems; decide nearest")
    expect(page.locator("#paint .class")).to_have_text(["wave", "flat"])
    expect(page.locator("#picture svg")).to_contain_text("flat")

    page.focus("#rows input")
    page.keyboard.press("Enter")
    page.keyboard.type("udxud")
    row = page.locator("#rows tr").nth(1)
    expect(row.locator("td")).to_have_text(["", "wave", "1", "uuddx–uudd"])
    expect(page.locator("#step-text")).to_have_text('5 of 5: read "d"')
    current = page.locator("#picture .node.current")
    expect(current).to_contain_text("wave")
    page.keyboard.press("PageUp")
    expect(current).not_to_contain_text("wave")
    page.keyboard.press("PageUp")
    expect(page.locator("#step-text")).to_have_text('3 of 5: extra "x" at 2, cost 1')
    expect(row.locator(".current")).to_have_text("x–")
    expect(page.locator("#picture .edge.passed")).to_have_count(2)

    page.keyboard.press("Alt+Shift+F")
    tidy = TEXT + 'class flat { S -> "😀" S | "f" }\n'
    expect(page.locator("#text")).to_have_value(tidy)
    assert path.read_text("utf-8") == TEXT
    page.keyboard.press("Control+S")
    expect(page.locator("#state")).to_have_text("Saved")
    assert path.read_text("utf-8") == tidy


def test_markup_stays_text(page):
    markup = "<b>&amp;</b>"
    page.fill("#text", f'symbols words\nclass "<i>c</i>" {{ S -> "{markup}"; accepts "<u>" }}')
    page.fill("#rows input", markup)
    expect(page.locator("#findings")).to_contain_text('the class "<i>c</i>" rejects "<u>"')
    expect(page.locator("#rows td")).to_have_text(["", "<i>c</i>", "1", markup * 2])
    for part in ("#paint", "#picture svg", "#step-text"):
        expect(page.locator(part)).to_contain_text(markup)
    expect(page.locator("b:not(.error), i, u")).to_have_count(0)


def test_the_picture_can_be_downloaded(page):
    for name, mark in {"SVG": b"<svg", "PNG": b"\x89PNG"}.items():
        with page.expect_download(timeout=PATIENCE * 1000) as waited:
            page.get_by_label(f"Download as {name}").click()
        assert waited.value.suggested_filename == f"g.{name.lower()}"
        assert mark in waited.value.path().read_bytes()


def test_unsaved_text_outlasts_a_reload_and_a_change_on_disk(page, path):
    append(page, "# mine")
    page.fill("#rows input", "ud")
    path.write_text(TEXT + "# theirs")
    page.reload()
    expect(page.locator("#text")).to_have_value(TEXT + "# mine")
    expect(page.locator("#rows input")).to_have_value("ud")
    with page.expect_response("**/save") as waited:
        page.click("#save")
    assert (waited.value.status, path.read_text()) == (409, TEXT + "# theirs")
    page.click("#take-disk")
    expect(page.locator("#text")).to_have_value(TEXT + "# theirs")

    append(page, ", and mine")
    path.write_text("# theirs again")
    page.click("#save")
    page.click("#keep-mine")
    expect(page.locator("#state")).to_have_text("Saved")
    assert path.read_text() == TEXT + "# theirs, and mine"


def test_the_page_stays_usable_while_a_grammar_takes_too_long(page, path):
    page.fill("#text", SLOW)
    expect(page.locator("#summary")).to_contain_text("Working")
    page.keyboard.press("Control+S")
    expect(page.locator("#state")).to_have_text("Saved")
    assert path.read_text() == SLOW
    page.fill("#text", "S -> T")
    expect(page.locator("#findings")).to_contain_text("T has no rule")


def test_light_and_dark(page):
    for scheme, paper in {"dark": "rgb(20, 23, 28)", "light": "rgb(255, 255, 255)"}.items():
        page.emulate_media(color_scheme=scheme)
        expect(page.locator("body")).to_have_css("background-color", paper)
