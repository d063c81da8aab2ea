"""The workbench in headless Chromium, and its editing in Firefox too."""

import os
import signal
from contextlib import ExitStack
from functools import cache
from pathlib import Path

import pytest
from playwright.sync_api import Error, expect, sync_playwright

import structpr
from structpr.draw.report import html_report
from structpr.learn import evaluate
from tests.workbench.drivers import BROWSERS, PATIENCE, SLOW, find_browser, launch_browser, serving
from tests.workbench.test_pictures import PUSHDOWN, TURING

GRAMMARS = Path(__file__).parents[2] / "grammars"
TEXT = 'max-distance 1\nclass wave {\n  S -> "ud"+\n  accepts "udud"\n}\n'
in_firefox_too = pytest.mark.parametrize("page", BROWSERS, indirect=True)


def lacking(what):
    (pytest.fail if os.environ.get("STRUCTPR_NEEDS_BROWSER") else pytest.skip)(what)


@pytest.fixture(scope="module")
def new_context():
    """Opens a context in a browser, which is started when it is first wanted."""
    expect.set_options(timeout=PATIENCE * 1000)
    with sync_playwright() as playwright, ExitStack() as running:
        launch = cache(lambda name: running.enter_context(launch_browser(playwright, name)))

        def new(name):
            if not find_browser(name):
                lacking(f"{name} is not on the PATH")
            try:
                return launch(name).new_context(viewport={"width": 1280, "height": 800})
            except Error as error:
                if "unknown command" not in error.message:
                    raise
                return lacking(f"this Playwright needs a newer {name}; .ci/run has one that works")

        yield new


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
def page(request, new_context, served, path):
    path.write_text(TEXT)
    with new_context(getattr(request, "param", "chromium")) as context:
        page = context.new_page()
        faults, requests = [], []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda request: requests.append(request.url))
        page.requests = requests
        page.on("dialog", lambda dialog: dialog.accept())
        page.goto(served.address)
        expect(page.locator("#summary")).to_have_text("No problems; decide nearest")
        expect(page.locator("#rows .edit")).to_have_count(4)
        yield page
    assert faults == []
    assert [url for url in requests if not url.startswith((served.address, "blob:"))] == []


def append(page, text):
    page.focus("#text")
    page.keyboard.press("Control+End")
    page.keyboard.type(text)


@in_firefox_too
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
    expect(page.locator("#picture .edge path[stroke='#0b5cad']")).to_have_count(2)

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


def test_a_download_is_the_picture_on_the_page_and_that_of_draw(page, path, tmp_path):
    page.select_option("#shown", "class wave")
    structpr.load(path).draw(tmp_path / "drawn.svg", form="dfa", trace="udud")
    name, picture = downloaded(page, page.get_by_label("Download as SVG"))
    assert name == "g-wave-minimal-automaton-udud-step-4.svg"
    assert picture == (tmp_path / "drawn.svg").read_bytes()

    page.fill("#rows input", "uxud")
    expect(page.locator("#picture svg")).to_contain_text("uxud")
    page.keyboard.press("PageUp")
    expect(page.locator("#picture .current")).not_to_have_id("state-2")
    name, picture = downloaded(page, page.get_by_label("Download as SVG"))
    is_same = """(shown, text) => shown.isEqualNode(
        new DOMParser().parseFromString(text, "image/svg+xml").querySelector(".graph"))"""
    assert page.locator("#picture .graph").evaluate(is_same, picture.decode())
    assert (name, b"#b8390e" in picture) == ("g-wave-minimal-automaton-uxud-step-3.svg", True)
    assert downloaded(page, page.get_by_label("Download as PNG"))[1].startswith(b"\x89PNG")


def test_no_text_of_a_shipped_grammar_is_under_ten_pixels(page):
    sizes = "all => all.map(each => each.getAttribute('font-size') * each.getScreenCTM().a)"
    for file in sorted(GRAMMARS.glob("*.spr")):
        page.click("#help")
        with page.expect_response("**/diagram", timeout=PATIENCE * 1000) as waited:
            page.locator("#examples").get_by_text(file.stem, exact=True).click()
        answer = waited.value.json()
        if "has no railroad diagram" in answer.get("error", ""):
            continue
        expect(page.locator("#caption")).to_have_text(answer["caption"])
        assert min(page.locator("#picture text").evaluate_all(sizes)) >= 10, file.name


def test_the_view_and_the_drawn_part_follow_the_marked_state_and_zoom(page):
    page.fill("#text", "class long = /a{40}/")
    page.fill("#rows input", "a" * 40)
    current = page.locator("#picture .current")
    for key, state in [
        ("End", "q40"),
        ("PageUp", "q39"),
        ("PageDown", "q40"),
        ("PageDown", "long"),
    ]:
        page.keyboard.press(key)
        expect(current.locator("text")).to_have_text(state)
        expect(current).to_be_in_viewport(ratio=0.9)
    for button, fits in {"#fit": True, "#zoom-in": False}.items():
        page.click(button)
        assert page.evaluate("picture.scrollWidth <= picture.clientWidth") == fits


@in_firefox_too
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


def downloaded(page, button):
    with page.expect_download(timeout=PATIENCE * 1000) as waited:
        button.click()
    return waited.value.suggested_filename, waited.value.path().read_bytes()


def test_a_draft_outlasts_its_server_and_its_tab(page, served, path):
    append(page, "# mine")
    page.route("**/*", lambda route: route.abort())
    page.click("#save")
    assert downloaded(page, page.locator("#lost button")) == ("g.spr", f"{TEXT}# mine".encode())
    later = page.context.new_page()
    page.close()
    later.goto(served.address)
    expect(later.locator("#text")).to_have_value(TEXT)
    later.click("#restore-draft")
    later.click("#save")
    expect(later.locator("#state")).to_have_text("Saved")
    assert path.read_text() == TEXT + "# mine"
    assert later.evaluate("localStorage.length") == 0


def test_a_deleted_file_is_reported_and_a_conflict_shows_its_differences(page, path):
    path.unlink()
    page.evaluate("dispatchEvent(new Event('focus'))")
    expect(page.locator("#state")).to_have_text("Not on disk")
    expect(page.locator("#take-disk")).to_be_hidden()
    page.click("#save-again")
    expect(page.locator("#state")).to_have_text("Saved")
    assert path.read_text() == TEXT
    append(page, "# mine")
    path.write_text(TEXT + "# theirs")
    page.click("#save")
    expect(page.locator("#differences .removed")).to_have_text("-# theirs")
    expect(page.locator("#differences .added")).to_have_text("+# mine")


@in_firefox_too
def test_undo_goes_by_words_and_leaves_the_trial_strings_alone(page):
    append(page, "class b=/b/ # two words")
    page.fill("#rows input", "ud")
    page.click("#format")
    expect(page.locator("#text")).to_have_value(TEXT + "class b = /b/  # two words\n")
    page.keyboard.press("Control+Z")
    page.keyboard.press("Control+Z")
    page.keyboard.type("x")
    expect(page.locator("#text")).to_have_value(TEXT + "class b=/b/ # two x")
    for key in ["Control+Z"] * 9 + ["Control+Shift+Z"]:
        page.keyboard.press(key)
    expect(page.locator("#text")).to_have_value(TEXT + "class ")
    expect(page.locator("#rows input")).to_have_value("ud")


def test_formatting_a_long_file_is_one_edit(page):
    page.evaluate("text.value = 'S->\"a\"\\n' + '  # note\\n'.repeat(1000)")
    page.requests.clear()
    page.click("#format")
    expect(page.locator("#text")).to_have_value('S -> "a"\n' + "# note\n" * 1000)
    assert sum(url.endswith("/check") for url in page.requests) <= 1


def test_a_suspended_server_is_told_from_a_busy_one_and_heals(page, served):
    if not hasattr(signal, "SIGSTOP"):
        pytest.skip("processes cannot be suspended here")
    served.process.send_signal(signal.SIGSTOP)
    try:
        append(page, "#")
        expect(page.locator("#summary")).to_have_text("The server does not answer")
    finally:
        served.process.send_signal(signal.SIGCONT)
    expect(page.locator("#lost")).to_be_hidden()
    expect(page.locator("#summary")).to_contain_text("No problems")


@in_firefox_too
def test_the_cursor_stays_in_view_and_the_keys_work_in_any_layout(page, path):
    page.evaluate("text.value = '#\\n'.repeat(60) + 'S -> ' + '\"a\" '.repeat(30) + 'Lost'")
    append(page, " ")
    expect(page.locator("#paint .error")).to_have_text("Lost")
    page.keyboard.press("Control+Home")
    page.keyboard.press("F8")
    expect(page.locator("#paint .error")).to_be_in_viewport(ratio=1)
    number = "getComputedStyle(paint.lastChild, '::before').left == text.scrollLeft + 'px'"
    assert page.evaluate(number)
    append(page, "\n\n\n\nclass b {\n}")
    expect(page.locator("#paint > div").last).to_be_in_viewport()
    page.dispatch_event("#text", "keydown", {"key": "ы", "code": "KeyS", "ctrlKey": True})
    expect(page.locator("#state")).to_have_text("Saved")
    assert path.read_text().endswith("class b {\n}")


def test_a_narrow_window_hides_no_alert_and_cuts_nothing_off(page, path):
    page.set_viewport_size({"width": 480, "height": 700})
    append(page, "#")
    page.fill("#rows input", "ud" * 30)
    expect(page.locator("#rows .edit")).to_have_count(60)
    path.write_text("# theirs")
    page.keyboard.press("Control+S")
    expect(page.locator("#keep-mine")).to_be_in_viewport(ratio=1)
    for part in ("html", "#trials", "#step-text"):
        assert page.locator(part).evaluate("part => part.scrollWidth <= part.clientWidth")


def test_a_slow_repair_costs_only_its_own_alignment(page):
    held = []
    page.route(
        "**/trials",
        lambda route: held.append(route) if "xxx" in route.request.post_data else route.fallback(),
    )
    page.click("#add")
    with page.expect_request(lambda sent: sent.url.endswith("/trials") and "xxx" in sent.post_data):
        page.keyboard.insert_text("xxx")
    cells = page.locator("#rows td")
    first = ["", "wave", "0", "uudduudd"]
    expect(cells).to_have_text([*first, "", "rejected", "", ""])
    held[-1].fulfill(json={"error": "too slow"})
    expect(cells).to_have_text([*first, "", "rejected", "", "too slow"])


def test_pasted_rows_are_trimmed_one_tab_stop_and_can_be_cleared_and_undone(page):
    page.focus("#rows input")
    paste = """input => {
        const clipboardData = new DataTransfer();
        clipboardData.setData("text", " ud \\r\\n".repeat(200));
        input.dispatchEvent(Object.assign(new Event("paste"), { clipboardData }));
    }"""
    page.locator("#rows input").evaluate(paste)
    inputs = page.locator("#rows input")
    expect(inputs.nth(200)).to_have_value("ud")
    page.keyboard.press("ArrowUp")
    page.keyboard.press("Tab")
    expect(page.locator("#add")).to_be_focused()
    assert page.locator("tr.chosen").evaluate("row => row.sectionRowIndex") == 199
    page.click("#clear")
    expect(inputs).to_have_value("")
    page.keyboard.press("Control+Z")
    expect(inputs).to_have_count(201)
    page.keyboard.press("Control+Z")
    expect(inputs).to_have_value("udud")


def test_a_tree_is_given_its_distance_though_it_has_no_alignment(page):
    page.fill("#text", 'objects trees; S -> "f"<"x">')
    page.fill("#rows input", "{f{y}}")
    expect(page.locator("#rows .aside")).to_have_text("1 from g")


def test_fields_stand_beside_a_trial_string_and_a_failed_condition_is_named(page):
    page.fill("#text", 'max-distance 2; S -> year:"2024" "-" month:/0[1-9]/')
    page.fill("#rows input", "2O24-0x")
    expect(page.locator("#rows .field")).to_have_text(["year 2024", "month ambiguous"])
    page.fill("#text", (GRAMMARS / "figures.spr").read_text("utf-8"))
    page.fill("#rows input", "0{length=4}2{length=1}4{length=2}6{length=1}")
    failed = "as box it fails Box: abs(bottom.length - top.length) < 0.2 * width"
    expect(page.locator("#rows .aside")).to_have_text(failed)


def test_the_slider_steps_through_a_run_with_its_stack_or_tape(page):
    page.fill("#text", PUSHDOWN)
    page.fill("#rows input", "aabb")
    expect(page.locator("#step-text")).to_contain_text("5 of 5")
    for _ in range(3):
        page.keyboard.press("PageUp")
    expect(page.locator("#strips dd")).to_have_text(["aabb", "AAZ"])
    expect(page.locator("#picture .current text")).to_have_text("up")
    page.fill("#text", TURING)
    page.fill("#rows input", "aaa")
    expect(page.locator("#strips dd")).to_have_text(["XXX□"])
    page.keyboard.press("PageUp")
    page.keyboard.press("PageUp")
    expect(page.locator("#strips .current")).to_have_text("a")
    page.select_option("#form", "run")
    expect(page.locator("#caption")).to_have_text("t: run, 4 moves")
    expect(page.locator("#strips dd")).to_have_count(0)


def test_a_model_of_750_kb_opens_and_only_the_lines_in_view_are_painted(page, path):
    rules = "".join(f'  N{n} -> "a" N{n + 1} | "b"  # {"note " * 300}\n' for n in range(500))
    path.write_text(f'class long {{\n{rules}  N500 -> "c"\n  accepts "ab"\n}}')
    assert path.stat().st_size > 750_000
    page.reload()
    expect(page.locator("#classes dt")).to_have_text("long")
    expect(page.locator("#paint .keyword")).to_have_text("class")
    page.keyboard.press("Control+End")
    expect(page.locator("#paint .keyword")).to_have_text("accepts")
    expect(page.locator("#paint .keyword")).to_be_in_viewport()
    assert page.locator("#paint > div").count() < 40


def test_the_marked_state_keeps_its_ring_and_an_extra_symbol_stays_red(page):
    page.fill("#rows input", "udxud")
    expect(page.locator("#step-text")).to_contain_text("5 of 5")
    expect(page.locator("#picture .current ellipse[stroke='#b8390e']")).to_have_count(2)


def test_a_report_shows_a_long_string_whole_within_the_window(new_context):
    string = "ACGT" * 100
    result = evaluate(structpr.loads("class a = /A+/"), [string], ["a"], ids=["read 1"])
    with new_context("chromium") as context:
        page = context.new_page()
        page.set_content(html_report(result.to_dict(curves=True)))
        expect(page.get_by_role("heading", name="Commonest confusions")).to_be_visible()
        shown = page.get_by_text(string)
        shown.scroll_into_view_if_needed()
        expect(shown).to_be_in_viewport(ratio=0.99)


def test_a_newcomer_starts_from_no_file_and_opens_an_example(page, path):
    path.unlink()
    page.reload()
    expect(page.locator("#state")).to_have_text("New file")
    expect(page.locator("#summary")).to_have_text("Write a rule, or open an example")
    card = structpr.loads(page.inner_text("#syntax"))
    assert not card.check().diagnostics
    page.click("#examples >> text=remainders")
    expect(page.locator("#picture svg")).to_contain_text("zero")
    page.click("#save")
    expect(page.locator("#state")).to_have_text("Saved")
    assert path.read_text("utf-8") == (GRAMMARS / "remainders.spr").read_text("utf-8")


@in_firefox_too
def test_completion_and_hover(page):
    page.fill("#text", '# 😀\nWord -> "w" | "v"\nS -> Wo')
    page.keyboard.press("Control+Space")
    expect(page.locator("#choices li")).to_have_text(["Wordnonterminal"])
    page.keyboard.press("Enter")
    expect(page.locator("#text")).to_have_value('# 😀\nWord -> "w" | "v"\nS -> Word')
    page.hover("#text", position={"x": 65, "y": 38})
    expect(page.locator("#tip")).to_have_text('All strings of this nonterminal"v" "w"')


def test_light_and_dark(page):
    for scheme, paper in {"dark": "rgb(20, 23, 28)", "light": "rgb(255, 255, 255)"}.items():
        page.emulate_media(color_scheme=scheme)
        expect(page.locator("body")).to_have_css("background-color", paper)
